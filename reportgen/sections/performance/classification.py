"""Sensitivity, specificity and predictive values over thresholds."""

from collections.abc import Callable, Iterator
from typing import Annotated

import numpy as np
from pydantic import Field

from reportgen.arrays import Array
from reportgen.document.blocks import Block, Table
from reportgen.document.kinds_of_error import kinds_of_error
from reportgen.document.tables import TableBuilder
from reportgen.document.view import View
from reportgen.errors import RefusedError
from reportgen.evaluation.classification import cuts
from reportgen.options import Distinct, OneOrMore, Options
from reportgen.results.designs import is_one_cluster, is_weighted
from reportgen.results.results import Results
from reportgen.results.rows import Rows
from reportgen.results.tables.performance import Classification
from reportgen.section import Section, scored
from reportgen.stats.weighted import quantiles, with_finite_ends
from reportgen.study.evaluation import Evaluation
from reportgen.study.study import Study

_DEFAULT_QUANTILES = [0.25, 0.5, 0.75, 0.9, 0.95]
_DIGITS_OF_A_RISK = 2
_DIGITS_OF_POINTS = 3


class ClassificationOptions(Options):
    thresholds: Annotated[list[float], OneOrMore, Distinct, Field(min_length=1, max_length=100)] | None = None
    """Risks, or points for a score. Default: round values that flag about 75, 50, 25, 10 and 5% of the rows."""


def compute(study: Study, options: ClassificationOptions, results: Results) -> None:
    evaluations = scored(study, risks=False, both_outcomes=True)
    stated = options.thresholds or []
    if not study.primary.options.score and not all(0 <= value <= 1 for value in stated):
        raise RefusedError("Thresholds are risks between 0 and 1.", ("diagnostics", "classification", "thresholds"))
    ascending = np.unique(stated or _round_thresholds(evaluations[0]))
    safest_first = ascending[:: study.primary.sign_of_points]
    for evaluation in evaluations:
        _add_thresholds(evaluation, safest_first, results)


def _round_thresholds(evaluation: Evaluation) -> list[float]:
    risks = evaluation.scored
    exact = evaluation.model.sign_of_points * quantiles(
        with_finite_ends(risks.risk), risks.weights.both, _DEFAULT_QUANTILES
    )
    digits = _DIGITS_OF_POINTS if evaluation.model.options.score else _DIGITS_OF_A_RISK
    return [float(f"{value:.{digits}g}") for value in exact]


def _add_thresholds(evaluation: Evaluation, thresholds: Array, results: Results) -> None:
    sign = evaluation.model.sign_of_points
    for threshold, cut in zip(thresholds, cuts(evaluation.scored, sign * thresholds), strict=True):
        sensitivity = cut.sensitivity
        specificity = cut.specificity
        ppv = cut.positive_predictive_value
        npv = cut.negative_predictive_value
        results.add(
            Classification(
                **evaluation.key,
                threshold=threshold,
                rows=cut.n_flagged,
                events=cut.n_caught,
                missed=cut.n_missed,
                flagged=cut.share_flagged,
                sensitivity=sensitivity.value,
                sensitivity_low=sensitivity.low,
                sensitivity_high=sensitivity.high,
                specificity=specificity.value,
                specificity_low=specificity.low,
                specificity_high=specificity.high,
                ppv=ppv.value,
                ppv_low=ppv.low,
                ppv_high=ppv.high,
                npv=npv.value,
                npv_low=npv.low,
                npv_high=npv.high,
            )
        )


def present(view: View) -> Iterator[Block]:
    rows = view[Classification]
    sample = view.leading(rows)
    own = rows.of(sample=sample)
    shown = own.having(Classification.sensitivity) or own
    yield view.lead(
        row=shown[len(shown) // 2],
        style=_threshold_style(view),
        is_weighted=is_weighted(view.results, sample),
        is_one_cluster=is_one_cluster(view.results, sample),
    )
    yield _table(view, own, bulk=False)
    yield _table(view, rows.where(Classification.sample != sample), bulk=True)


def _threshold_style(view: View) -> str:
    return "short" if view.primary.kind == "score" else "share"


def _in_per_cent(column: Callable[[Classification], float]) -> Callable[[Classification], float]:
    return lambda row: 100 * column(row)


def _table(view: View, rows: Rows[Classification], *, bulk: bool) -> Table:
    table = TableBuilder(rows)

    def add_rate(header: str, *columns: Callable[[Classification], float]) -> None:
        table.add(header, *map(_in_per_cent, columns), style="f1")

    table.add(view.say("threshold"), Classification.threshold, style=_threshold_style(view))
    add_rate(view.say("flagged"), Classification.flagged)
    add_rate(
        view.say("sensitivity"),
        Classification.sensitivity,
        Classification.sensitivity_low,
        Classification.sensitivity_high,
    )
    add_rate(
        view.say("specificity"),
        Classification.specificity,
        Classification.specificity_low,
        Classification.specificity_high,
    )
    add_rate(view.say("ppv"), Classification.ppv, Classification.ppv_low, Classification.ppv_high)
    add_rate(view.say("npv"), Classification.npv, Classification.npv_low, Classification.npv_high)
    samples = rows.distinct(Classification.sample)
    has_intervals = bool(rows.having(Classification.sensitivity_low))
    caption = view.say("caption", samples=[view.tag(sample) for sample in samples], has_intervals=has_intervals)
    has_weights = any(is_weighted(view.results, sample) for sample in samples)
    return table.build(caption, group=view.of_sample, note=view.say("under_weights") if has_weights else "", bulk=bulk)


SECTION = Section(
    name="classification",
    part="performance",
    options=ClassificationOptions,
    writes=[Classification],
    compute=compute,
    present=present,
    method_facts=kinds_of_error,
)
