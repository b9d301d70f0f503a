"""The rows that move the estimates most."""

from collections.abc import Iterator

import numpy as np

from reportgen.arrays import Array
from reportgen.document.blocks import Block
from reportgen.document.tables import TableBuilder
from reportgen.document.view import View
from reportgen.models.fitted import FittedRegression
from reportgen.results.results import Results
from reportgen.results.rules import Rule
from reportgen.results.tables.diagnostics import InfluenceRefit, InfluentialRow
from reportgen.results.tables.models import Coefficient
from reportgen.section import NoOptions, Section, estimated
from reportgen.stats.regression import Fit
from reportgen.stats.weighted import significant
from reportgen.study.options import PRIMARY
from reportgen.study.study import Study

INFLUENCE = Rule("influence", section="influence", breach="above", threshold=0.5)
LEVERAGE = Rule("leverage", section="influence")

_MOST_ROWS = 10
_DIGITS_RANKED = 9  # so that rounding errors do not break ties
_NEAR_THE_THRESHOLD = 5  # a distance within this factor of it keeps the table in the body


def _largest(distance: Array) -> Array:
    """The rows with the largest distances, in order, among those that have one."""
    defined = np.flatnonzero(np.isfinite(distance))
    ranked = significant(distance[defined], _DIGITS_RANKED)
    if len(defined) > _MOST_ROWS:
        near_top = ranked >= np.partition(ranked, -_MOST_ROWS)[-_MOST_ROWS]
        defined = defined[near_top]
        ranked = ranked[near_top]
    return defined[np.argsort(-ranked, kind="stable")[:_MOST_ROWS]]


def _shifts(fitted: FittedRegression, left_out: Array) -> Array:
    """How many standard errors each coefficient moves without those rows. NaN unless all can still be estimated."""
    fit = fitted.fit
    shifts = np.full(len(fit.kept), np.nan)
    people = fitted.sampling.people.copy()
    people[left_out] -= 1
    weights = people * fitted.sampling.person_weights
    if len(left_out) and weights.any():
        refit = Fit.of(fit.likelihood.reweighted(fitted.procedure.merge(weights)), fit.kept, fit.start)
        if refit.status == "ok" and refit.rank == fit.rank:
            errors = np.sqrt(np.diag(fitted.inference.covariance)[fit.kept])
            shifts[fit.kept] = np.abs(refit.coefficients - fit.coefficients)[fit.kept] / errors
    return shifts


def _refit_without(fitted: FittedRegression, left_out: Array) -> InfluenceRefit:
    shifts = _shifts(fitted, left_out)
    most_moved = int(np.argmax(np.nan_to_num(shifts)))
    return InfluenceRefit(
        name=fitted.regression.design.columns[most_moved].name,
        shift=shifts[most_moved],
        mean_leverage=fitted.fit.rank / fitted.fit.likelihood.total,
    )


def compute(study: Study, _: NoOptions, results: Results) -> None:
    fitted = estimated(study)
    row_numbers = study.main.take(fitted.usable).frame.row_number
    leverage, distance = fitted.influence()
    decisive = np.flatnonzero(leverage == 1)
    most_distant = _largest(distance)
    listed = np.concatenate([decisive[:_MOST_ROWS], most_distant])
    for index, number in zip(listed, row_numbers(listed), strict=True):
        results.add(InfluentialRow(model=PRIMARY, row=number, cooks_distance=distance[index], leverage=leverage[index]))
    if len(most_distant):
        results.check(INFLUENCE, distance[most_distant[0]], model=PRIMARY, row=row_numbers(most_distant)[0])
    if len(decisive):
        results.flag(LEVERAGE, model=PRIMARY, row=row_numbers(decisive)[0])
    results.add(_refit_without(fitted, most_distant))


def present(view: View) -> Iterator[Block]:
    rows = view[InfluentialRow]
    refit = view[InfluenceRefit][0]
    measured = rows.having(InfluentialRow.cooks_distance)
    decisive = rows.where(InfluentialRow.leverage == 1)
    most_moved = view.own(Coefficient).where(Coefficient.name == refit.name)[0]
    yield view.lead(rows=measured, decisive=decisive, refit=refit, name=view.coefficient(most_moved))

    largest = max(measured.column(InfluentialRow.cooks_distance), default=0)
    is_remarkable = bool(decisive) or view.results.breaches(INFLUENCE, _NEAR_THE_THRESHOLD * largest)
    table = TableBuilder(rows)
    table.add(view.say("data_row"), InfluentialRow.row, style="whole")
    table.add(view.say("cooks_distance"), InfluentialRow.cooks_distance, style="auto")
    table.add(view.say("leverage"), InfluentialRow.leverage, style="auto")
    table.add(view.say("relative_leverage"), lambda row: row.leverage / refit.mean_leverage, style="f1")
    yield table.build(view.say("caption"), bulk=not is_remarkable)


SECTION = Section(
    name="influence",
    part="diagnostics",
    options=NoOptions,
    writes=[InfluentialRow, InfluenceRefit],
    rules=[INFLUENCE, LEVERAGE],
    compute=compute,
    present=present,
)
