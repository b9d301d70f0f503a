"""The primary model refitted by an independent program."""

from collections.abc import Iterator

import numpy as np

from reportgen.document.blocks import Block
from reportgen.document.view import View
from reportgen.models.replicate import with_statsmodels
from reportgen.results.results import Results
from reportgen.results.rules import Rule
from reportgen.results.table import Key, Row, Value
from reportgen.section import NoOptions, NotApplicableError, Section, estimated
from reportgen.stats.regression import Fit
from reportgen.stats.weighted import systematic
from reportgen.study.options import PRIMARY
from reportgen.study.study import Study

REPLICATION = Rule("replication", section="replication", breach="above", threshold=0.001, value_style="s1")

_MOST_ROWS = 20_000
_MOST_CELLS = 1_500_000  # of the model matrix
_FEWEST_ROWS_PER_COEFFICIENT = 8
_ERROR_TOLERANCE = 0.01  # relative


class Replication(Row, table="replication"):
    """The largest gaps between the two programs' fits.

    That of the `estimates` is also given `in_errors`, and that of the `std_errors` is relative.
    """

    model: Key[str]
    subsample: Value[int | None]
    estimates: Value[float]
    in_errors: Value[float]
    std_errors: Value[float]
    deviance: Value[float]


def _subsample(fit: Fit) -> Fit:
    """Evenly spaced rows of each outcome, so that rare events stay well represented."""
    size = max(min(_MOST_ROWS, _MOST_CELLS // fit.rank), _FEWEST_ROWS_PER_COEFFICIENT * fit.rank)
    if len(fit.eta) <= size:
        return fit
    weights = np.zeros(len(fit.eta))
    for outcome in (0, 1):
        members = np.flatnonzero(fit.likelihood.y == outcome)
        chosen, _ = systematic(fit.eta[members], np.ones(len(members)), size // 2)
        weights[members[chosen]] = 1
    return Fit.of(fit.likelihood.reweighted(weights), fit.kept)


def _replicate(fit: Fit, *, is_subsample: bool) -> Replication:
    """statsmodels gets well-conditioned columns, and `transform` takes its answer back to the model's own."""
    likelihood, free, transform = fit.likelihood.conditioned(fit.kept)
    scale = np.sqrt(np.diag(likelihood.gram)[free] / likelihood.total)
    transform = (transform[:, free] / scale)[fit.kept]
    estimates = fit.coefficients[fit.kept]
    errors = np.sqrt(np.diag(fit.model_covariance()))[fit.kept]

    refit = with_statsmodels(likelihood, likelihood.x[free].T / scale, np.linalg.solve(transform, estimates))
    refit_errors = np.sqrt(np.diag(transform @ refit.normalized_cov_params @ transform.T))
    gaps = np.abs(transform @ refit.params - estimates)
    gaps_in_errors = gaps / errors
    error_gaps = np.abs(refit_errors / errors - 1)
    if not np.isfinite([gaps, gaps_in_errors, error_gaps]).all():
        raise NotApplicableError("no_second_fit")
    with np.errstate(over="ignore"):  # statsmodels lets exp() overflow where a risk is 0 or 1 to rounding
        deviance_gap = abs(refit.deviance - fit.solution.deviance)
    return Replication(
        model=PRIMARY,
        subsample=round(likelihood.total) if is_subsample else None,
        estimates=gaps.max(),
        in_errors=gaps_in_errors.max(),
        std_errors=error_gaps.max(),
        deviance=deviance_gap,
    )


def _estimates_agree(row: Replication, results: Results) -> bool:
    return not results.breaches(REPLICATION, row.in_errors)


def _errors_agree(row: Replication) -> bool:
    return row.std_errors <= _ERROR_TOLERANCE


def compute(study: Study, _: NoOptions, results: Results) -> None:
    whole = estimated(study).fit
    if study.primary.options.penalty:
        raise NotApplicableError("firth")
    if not whole.rank:
        raise NotApplicableError("no_coefficient")
    fit = _subsample(whole)
    if fit.status != "ok":
        raise NotApplicableError("irregular_subsample")
    row = results.add(_replicate(fit, is_subsample=fit is not whole))
    if _estimates_agree(row, results) and not _errors_agree(row):
        results.flag(REPLICATION, value=row.in_errors, model=PRIMARY, only_errors_disagree=True)
    else:
        results.check(REPLICATION, row.in_errors, model=PRIMARY, only_errors_disagree=False)


def present(view: View) -> Iterator[Block]:
    row = view[Replication][0]
    yield view.lead(row=row, agrees=_estimates_agree(row, view.results) and _errors_agree(row))


SECTION = Section(
    name="replication",
    part="diagnostics",
    options=NoOptions,
    writes=[Replication],
    rules=[REPLICATION],
    compute=compute,
    present=present,
)
