"""The primary model refitted by an independent program."""

from collections.abc import Iterator

import numpy as np

from reportgen.document.blocks import Block
from reportgen.document.view import View
from reportgen.models.replicate import with_statsmodels
from reportgen.results.results import Results
from reportgen.results.rules import Rule
from reportgen.results.untyped import OldRow
from reportgen.section import NoOptions, NotApplicableError, Section, estimated
from reportgen.stats.regression import Fit
from reportgen.stats.weighted import systematic
from reportgen.study.options import PRIMARY
from reportgen.study.study import Study

REPLICATION = Rule("replication", section="replication", breach="above", threshold=0.001, value_style="s1")

_ROWS, _CELLS = 20_000, 1_500_000
_ERROR_TOLERANCE = 0.01  # relative


def _subsample(fit: Fit) -> Fit:
    """Evenly spaced rows of each outcome, so that rare events stay well represented."""
    size, weights = max(min(_ROWS, _CELLS // fit.rank), 8 * fit.rank), np.zeros(len(fit.eta))
    if len(weights) <= size:
        return fit
    for outcome in (0, 1):
        rows = np.flatnonzero(fit.likelihood.y == outcome)
        weights[rows[systematic(fit.eta[rows], np.ones(len(rows)), size // 2)[0]]] = 1
    return Fit.of(fit.likelihood.reweighted(weights), fit.kept)


def compute(study: Study, _: NoOptions, results: Results) -> None:
    whole = estimated(study).fit
    if study.primary.options.penalty:
        raise NotApplicableError("statsmodels has no Firth regression.")
    if not whole.rank:
        raise NotApplicableError("The model has no coefficient.")
    if (fit := _subsample(whole)).status != "ok":
        raise NotApplicableError("The data is too large to refit whole, and a subsample has no regular fit.")
    rows, free, transform = fit.likelihood.conditioned(fit.kept)
    scale = np.sqrt(np.diag(rows.gram)[free] / rows.total)
    transform = (transform[:, free] / scale)[fit.kept]
    other = with_statsmodels(rows, rows.x[free].T / scale, np.linalg.solve(transform, fit.coefficients[fit.kept]))
    errors = np.sqrt(np.diag(fit.model_covariance()))[fit.kept]
    gaps = np.abs(transform @ other.params - fit.coefficients[fit.kept])
    other_errors = np.sqrt(np.diag(transform @ other.normalized_cov_params @ transform.T))
    values = {"estimates": gaps, "in_errors": gaps / errors, "std_errors": np.abs(other_errors / errors - 1)}
    if not all(np.isfinite(each).all() for each in values.values()):
        raise NotApplicableError("statsmodels found no fit to compare with.")
    with np.errstate(over="ignore"):  # statsmodels lets exp() overflow where a risk is 0 or 1 to rounding
        deviance_gap = abs(other.deviance - fit.solution.deviance)
    found = results.add(
        "replication",
        model=PRIMARY,
        subsample=None if fit is whole else round(rows.total),
        **{k: v.max() for k, v in values.items()},
        deviance=deviance_gap,
    )
    if _errors_agree(found) or results.breaches(REPLICATION, found["in_errors"]):
        results.check(REPLICATION, found["in_errors"], model=PRIMARY)
    else:
        advice = "Its standard errors disagree, however; do not rely on the intervals."
        results.flag(REPLICATION, value=found["in_errors"], model=PRIMARY, advice=advice)


def _errors_agree(row: OldRow) -> bool:
    return bool(row["std_errors"] <= _ERROR_TOLERANCE)


def present(view: View) -> Iterator[Block]:
    row = view["replication"][0]
    yield view.lead(row=row, agrees=_errors_agree(row) and not view.results.breaches(REPLICATION, row["in_errors"]))


SECTION = Section(
    name="replication", part="Diagnostics", present=present, compute=compute, options=NoOptions, rules=[REPLICATION]
)
