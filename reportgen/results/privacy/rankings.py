"""Small counts along a model's ranking of the rows. Groups, thresholds and curves each cut it in their own places."""

import itertools
from collections.abc import Iterator, Sequence

from reportgen.results.metrics import own_link
from reportgen.results.privacy import measures
from reportgen.results.privacy.hiding import hide, hide_all, outcome_counts, remove, rows_of, tables_of, thin
from reportgen.results.results import Results
from reportgen.results.table import Row
from reportgen.results.tables.diagnostics import ResidualBin
from reportgen.results.tables.models import EvaluationCounts, ModelDefinition
from reportgen.results.tables.performance import (
    ALL_GRADES,
    AtThreshold,
    Bar,
    CalibrationGroup,
    CalibrationPoint,
    CapPoint,
    DecisionPoint,
    Grade,
    HosmerLemeshowGroup,
    HosmerLemeshowTest,
    LiftGroup,
    LogOddsBar,
    RatingScale,
    RiskBar,
    RocPoint,
)
from reportgen.results.tables.shapes import Drawn, OfEvaluation, Tally
from reportgen.stats.small_cells import Cut, Ledger, to_hide
from reportgen.study.options import PRIMARY

_GROUPS_AND_CURVES: tuple[type[OfEvaluation], ...] = (
    *(CalibrationGroup, HosmerLemeshowGroup, LiftGroup, ResidualBin),
    *(RiskBar, LogOddsBar),
    *(RocPoint, CapPoint, DecisionPoint),
)
_LONGEST_SCALE = 40  # distinct risks
_SHORTEST_RUN = 3  # hidden grades


def _threshold_tables(results: Results) -> list[type[AtThreshold]]:
    """Whichever section declares them. A curve's points are thinned instead."""
    return [type(rows[0]) for rows in tables_of(results, AtThreshold) if not isinstance(rows[0], Drawn)]


def ranked_tables(results: Results) -> list[type[OfEvaluation]]:
    return [*_GROUPS_AND_CURVES, *_threshold_tables(results)]


def has_given_risks(results: Results) -> bool:
    """Whether the primary model is only a column of risks or points, so that no model.json needs its bins."""
    return results[ModelDefinition].of(model=PRIMARY)[0].kind in ("predictions", "score")


def remove_evaluation(results: Results, table: type[OfEvaluation], evaluation: EvaluationCounts) -> None:
    remove(results[table], lambda row: row.model == evaluation.model and row.sample == evaluation.sample)


def _counts(tally: Tally) -> Cut:
    return round(tally.events), round(tally.rows - tally.events)


def _cuts(riskiest_first: Sequence[Tally]) -> list[Cut]:
    """Before the first group, and after each."""
    cuts = [(0, 0)]
    for events, non_events in map(_counts, riskiest_first):
        events_above, non_events_above = cuts[-1]
        cuts.append((events_above + events, non_events_above + non_events))
    return cuts


def _hide_groups(riskiest_first: Sequence[Tally], ledger: Ledger) -> None:
    for group, ends in zip(riskiest_first, itertools.pairwise(_cuts(riskiest_first)), strict=True):
        if not ledger.allows(*ends):
            hide_all(group)


def _hide_thresholds(thresholds: Sequence[Tally], ledger: Ledger) -> None:
    for threshold in thresholds:
        if not ledger.allows(_counts(threshold)):
            hide_all(threshold)


def _close_around_small_groups(riskiest_first: Sequence[Tally], ledger: Ledger, least: int) -> None:
    """Between only two hidden grades, even rounded measures tell how the events are shared. So a third joins them."""
    cuts = _cuts(riskiest_first)
    trial = Ledger(cuts[-1], least)
    shown = [trial.allows(*ends) for ends in itertools.pairwise(cuts)]
    for is_shown, run in itertools.groupby(range(len(shown)), key=shown.__getitem__):
        if is_shown:
            continue
        places = list(run)
        start = places[0]
        end = places[-1] + 1
        while end - start < min(_SHORTEST_RUN, len(shown)):
            if end < len(shown):  # a safer grade has fewer events, so less is lost with it
                end += 1
            else:
                start -= 1
        ledger.close(cuts[start], cuts[end])


def _hide_named_grades(riskiest_first: Sequence[Grade], ledger: Ledger, least: int) -> None:
    """As the levels of any column are hidden. Then no other table may cut between the hidden ones."""
    cuts = _cuts(riskiest_first)
    safest_first = outcome_counts(riskiest_first[::-1])
    hidden = to_hide(safest_first, least)[::-1].nonzero()[0].tolist()
    if hidden:
        ledger.close(cuts[hidden[0]], cuts[hidden[-1] + 1])
    for cut in cuts:
        ledger.allows(cut)
    for index in hidden:
        hide_all(riskiest_first[index])


def _grades(results: Results, evaluation: EvaluationCounts) -> list[Grade]:
    """Riskiest first."""
    return rows_of(results, Grade, evaluation).where(Grade.grade != ALL_GRADES)[::-1]


def _hide_grades(results: Results, evaluation: EvaluationCounts, ledger: Ledger, least: int) -> None:
    scale = rows_of(results, RatingScale, evaluation).first()
    if scale is None:
        return
    grades = _grades(results, evaluation)
    if outcome_counts(grades)[0].min() < least:
        hide(scale, RatingScale.variation, RatingScale.herfindahl)
    # Neighbours hide each other best, because no measure of the whole sample tells them apart well.
    # But a saved model's bins hide a column's smallest levels, and its grades must then agree with those.
    if scale.source == "column" and not has_given_risks(results):
        _hide_named_grades(grades, ledger, least)
    else:
        _hide_groups(grades, ledger)


def _join(bar: Bar, riskier: Bar) -> None:
    bar.rows += riskier.rows
    bar.events += riskier.events
    bar.share_of_events += riskier.share_of_events
    bar.share_of_others += riskier.share_of_others
    bar.bins += riskier.bins
    bar.to = riskier.to
    hide_all(riskier)


def _merge_bars(riskiest_first: Sequence[Bar], ledger: Ledger) -> None:
    """Neighbours are joined until the bar may be shown."""
    waiting = None
    for bar, cut in zip(riskiest_first, _cuts(riskiest_first)[1:], strict=True):
        if waiting is not None:
            _join(bar, waiting)
        waiting = None if ledger.allows(cut) else bar


def _curve_cuts(results: Results, evaluation: EvaluationCounts) -> Iterator[tuple[Drawn, Cut]]:
    for point in (*rows_of(results, RocPoint, evaluation), *rows_of(results, CapPoint, evaluation)):
        yield point, point.riskier
    for decision in rows_of(results, DecisionPoint, evaluation):
        yield decision, _counts(decision)


def _hide_tables(results: Results, evaluation: EvaluationCounts, ledger: Ledger, least: int) -> None:
    """The tables that matter most to a reader come first, and so lose least. Most have their safest row first."""
    _hide_grades(results, evaluation, ledger, least)
    _hide_groups(rows_of(results, CalibrationGroup, evaluation)[::-1], ledger)
    for table in _threshold_tables(results):
        _hide_thresholds(rows_of(results, table, evaluation), ledger)
    _hide_groups(rows_of(results, HosmerLemeshowGroup, evaluation)[::-1], ledger)
    _hide_groups(rows_of(results, LiftGroup, evaluation), ledger)
    _hide_groups(rows_of(results, ResidualBin, evaluation)[::-1], ledger)
    _merge_bars(rows_of(results, RiskBar, evaluation)[::-1], ledger)
    _merge_bars(rows_of(results, LogOddsBar, evaluation)[::-1], ledger)
    for point, cut in _curve_cuts(results, evaluation):
        if not ledger.allows(cut):
            hide_all(point)


def _groups(results: Results, evaluation: EvaluationCounts) -> list[Tally]:
    """The groups of risk of every table that has some."""
    return [
        *rows_of(results, CalibrationGroup, evaluation),
        *rows_of(results, HosmerLemeshowGroup, evaluation),
        *rows_of(results, LiftGroup, evaluation),
        *rows_of(results, ResidualBin, evaluation),
    ]


def _hides_a_grade(results: Results, evaluation: EvaluationCounts) -> bool:
    is_scale = rows_of(results, RatingScale, evaluation).where(RatingScale.scale)
    return bool(is_scale and rows_of(results, Grade, evaluation).where(Grade.withheld))


def _hide_ranking(results: Results, evaluation: EvaluationCounts, least: int) -> None:
    groups = _groups(results, evaluation)
    roc_curve = rows_of(results, RocPoint, evaluation)
    calibration_groups = rows_of(results, CalibrationGroup, evaluation)
    has_few_risks = evaluation.few_risks or 0 < len(roc_curve) <= _LONGEST_SCALE + 1
    has_a_small_group = any(group.rows < least for group in groups)

    ledger = Ledger(_counts(evaluation), least)
    if has_few_risks and has_given_risks(results):
        _close_around_small_groups(_grades(results, evaluation) or calibration_groups[::-1], ledger, least)
    _hide_tables(results, evaluation, ledger, least)

    if calibration_groups.where(Row.withheld):
        for test in rows_of(results, HosmerLemeshowTest, evaluation):
            hide(test, HosmerLemeshowTest.largest_gap)
    is_solvable = has_few_risks and any(row.withheld for row in (*groups, *roc_curve))
    if is_solvable:
        remove_evaluation(results, CalibrationPoint, evaluation)  # it passes close to each observed rate
        measures.hide_sharp(results, evaluation)
    if is_solvable or has_a_small_group or _hides_a_grade(results, evaluation):
        measures.hide_expected_counts(results, evaluation)
        evaluation.rounded = True


def hide_cuts(results: Results, least: int) -> None:
    for definition in results[ModelDefinition]:
        for evaluation in own_link(results, EvaluationCounts, definition.model).having(EvaluationCounts.rows):
            _hide_ranking(results, evaluation, least)
    for chart in tables_of(results, Drawn):
        thin(chart)
