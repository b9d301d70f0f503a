"""The rows that move the estimates most."""

from collections.abc import Iterator

import numpy as np

from reportgen.arrays import Array
from reportgen.document.blocks import Block, TableColumn, table
from reportgen.document.view import View
from reportgen.models.fitted import FittedRegression
from reportgen.results.results import Results
from reportgen.results.rules import Rule
from reportgen.results.untyped import from_columns
from reportgen.section import NoOptions, Section, estimated
from reportgen.stats.regression import Fit
from reportgen.stats.weighted import significant
from reportgen.study.options import PRIMARY
from reportgen.study.study import Study

INFLUENCE = Rule("influence", section="influence", breach="above", threshold=0.5)
LEVERAGE = Rule("leverage", section="influence")

_ROWS = 10


def _largest(distance: Array) -> Array:
    """The rows with the largest distances, in order, among those that have one."""
    defined = np.flatnonzero(np.isfinite(distance))
    ranked = significant(distance[defined], 9)
    if len(defined) > _ROWS:
        near_top = ranked >= np.partition(ranked, -_ROWS)[-_ROWS]
        defined, ranked = defined[near_top], ranked[near_top]
    return defined[np.argsort(-ranked, kind="stable")[:_ROWS]]


def _shifts(fitted: FittedRegression, left_out: Array) -> Array:
    """How many standard errors each coefficient moves without those rows. NaN unless all can still be estimated."""
    fit, procedure = fitted.fit, fitted.procedure
    shifts = np.full(len(fit.kept), np.nan)
    weights = procedure.weights.copy()
    weights[left_out] -= 1
    if len(left_out) and weights.any():
        refit = Fit.of(fit.likelihood.reweighted(procedure.merge(weights)), fit.kept, fit.start)
        if refit.status == "ok" and refit.rank == fit.rank:
            errors = np.sqrt(np.diag(fitted.covariance)[fit.kept])
            shifts[fit.kept] = np.abs(refit.coefficients - fit.coefficients)[fit.kept] / errors
    return shifts


def compute(study: Study, _: NoOptions, results: Results) -> None:
    fitted = estimated(study)
    fit = fitted.fit
    row_number = study.main.take(fitted.usable).frame.row_number
    leverage, distance = map(fitted.procedure.spread, fit.influence())
    decisive = np.flatnonzero(leverage == 1)
    top = _largest(distance)
    shown = np.concatenate([decisive[:_ROWS], top])
    rows = from_columns(row=row_number(shown), cooks_distance=distance[shown], leverage=leverage[shown])
    results.extend("influence", rows, model=PRIMARY)
    if len(top):
        results.check(INFLUENCE, distance[top[0]], model=PRIMARY, row=row_number(top)[0])
    if len(decisive):
        results.flag(LEVERAGE, model=PRIMARY, row=row_number(decisive)[0])
    shifts = _shifts(fitted, top)
    most = int(np.argmax(np.nan_to_num(shifts)))
    results.add(
        "influence_refit",
        name=fitted.predictor.design.columns[most].name,
        shift=shifts[most],
        mean_leverage=fit.rank / fit.likelihood.total,
    )


def present(view: View) -> Iterator[Block]:
    rows, refit = view["influence"], view["influence_refit"][0]
    measured = rows.having("cooks_distance")
    decisive = rows.where(leverage=1)
    coefficient = view.own("coefficients").where(name=refit["name"])[0]
    yield view.lead(rows=measured, decisive=decisive, refit=refit, name=view.coefficient(coefficient))
    largest = max(measured.column("cooks_distance"), default=0)
    unremarkable = not decisive and not view.results.breaches(INFLUENCE, 5 * largest)
    yield table(
        "The most influential rows, by their number among the file's data rows.",
        rows,
        TableColumn("Data row", "row", "whole"),
        TableColumn("Cook's distance", "cooks_distance", "auto"),
        TableColumn("Leverage", "leverage", "auto"),
        TableColumn("Leverage over the mean", lambda row: row["leverage"] / refit["mean_leverage"], "f1"),
        bulk=unremarkable,
    )


SECTION = Section(
    name="influence",
    part="Diagnostics",
    present=present,
    compute=compute,
    options=NoOptions,
    rules=[INFLUENCE, LEVERAGE],
)
