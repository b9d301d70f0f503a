"""Small counts between two counts of one thing: one among the eligible rows, and one among the analysed.

Stability bins, a saved model's bins and the numbers of missing values count the eligible rows. The rest do not.
"""

import re
from collections.abc import Callable

import numpy as np

from reportgen.arrays import Array
from reportgen.results.privacy.hiding import hide, hide_all
from reportgen.results.results import Results
from reportgen.results.rows import Rows
from reportgen.results.tables.data import Descriptive, FlowStep, Imputation, MissingValues, ReadingNote, Variable
from reportgen.results.tables.performance import Subgroup
from reportgen.results.tables.validation import Shift, ShiftBin
from reportgen.stats.small_cells import is_small
from reportgen.study.options import MAIN
from reportgen.study.study import RISK

LEFT_AFTER_ELIGIBLE = ("missing", "unseen")  # the reasons for which an eligible row is not analysed


def _steps(results: Results, sample: str) -> list[float]:
    """The rows that left between the eligible and the analysed, for each reason."""
    return results[FlowStep].of(sample=sample).where(FlowStep.reason.among(LEFT_AFTER_ELIGIBLE)).column(FlowStep.rows)


def _has_a_small_step(results: Results, sample: str, least: int) -> bool:
    return any(is_small(count, least) for count in _steps(results, sample))


def _dropped(results: Results, sample: str, variable: str) -> float:
    """A row with several gaps is counted under the first."""
    steps = results[FlowStep].of(sample=sample).where(FlowStep.reason == "missing", FlowStep.subject == variable)
    return sum(steps.column(FlowStep.rows))


def _filled(results: Results, sample: str, variable: str) -> float:
    if sample != MAIN:
        return 0
    return sum(results[Imputation].where(Imputation.variable == variable).column(Imputation.missing))


def _gaps(results: Results, sample: str, variable: str) -> list[float]:
    """Each table's count of a variable's missing values among the eligible rows."""
    bins = results[ShiftBin].where(ShiftBin.variable == variable, ShiftBin.kind == "missing")
    counts = bins.of(sample=sample).column(ShiftBin.rows)
    if results[Shift].where(Shift.reference == sample):
        counts += bins.column(ShiftBin.records)
    if sample == MAIN:
        counts += results[MissingValues].where(MissingValues.variable == variable).column(MissingValues.missing)
    return counts


def _nearly(count: float, other: float, least: int) -> bool:
    return count > 0 and other > 0 and is_small(abs(count - other), least)


def _analysed_levels(results: Results, sample: str, variable: str) -> dict[str, float]:
    """The analysed rows of each level of a variable, as far as any table has them."""
    named = re.compile(rf"(?<![\w.]){re.escape(variable)}(?![\w.])")
    levels = {row.level: row.rows for row in results[Subgroup].of(sample=sample) if named.search(row.variable)}
    if sample == MAIN:
        described = results[Descriptive].where(Descriptive.variable == variable)
        levels |= {row.level: row.rows for row in described if row.level is not None}
    return levels


def counted_by_level(results: Results) -> set[str]:
    """The main sample's predictors whose analysed rows some table counts level by level."""
    return {row.name for row in results[Variable] if _analysed_levels(results, MAIN, row.name)}


def exposed_bins(
    results: Results, sample: str, bins: Rows[ShiftBin], count: Callable[[ShiftBin], float], least: int
) -> Array:
    """The bins that may hold only a few rows more than other tables show of them."""
    exposed = np.zeros(len(bins), dtype=bool)
    variable = bins[0].variable
    left = sum(_steps(results, sample))
    if variable == RISK or left < least:  # so few that the bins are rescaled
        return exposed
    levels = _analysed_levels(results, sample, variable)
    filled = _filled(results, sample, variable)
    dropped = 0 if _has_a_small_step(results, sample, least) else _dropped(results, sample, variable)
    left_with_a_value = left + filled - sum(bins.where(ShiftBin.kind == "missing").column(count))
    has_other_groups = bool(levels.keys() - bins.column(ShiftBin.level))
    for place, row in enumerate(bins):
        if row.kind == "missing":
            exposed[place] = _nearly(count(row), dropped + filled, least)
        elif row.level in levels:
            exposed[place] = _nearly(count(row), levels[row.level], least)
        else:  # it may be the sum of several groups
            exposed[place] = has_other_groups and count(row) > 0 and left_with_a_value > 0
    return exposed


def _hide_in_notes(results: Results, least: int) -> None:
    for note in results[ReadingNote].where(ReadingNote.kind == "missing").having(ReadingNote.rows):
        elsewhere = [
            _dropped(results, note.sample, note.variable),
            _filled(results, note.sample, note.variable),
            *_gaps(results, note.sample, note.variable),
        ]
        if any(_nearly(note.rows, count, least) for count in elsewhere):
            hide(note, ReadingNote.rows)


def _hide_in_flow(results: Results, least: int) -> None:
    """Where the flow has lost its total already, to hide one more step costs least."""
    for step in results[FlowStep].where(FlowStep.reason == "missing"):
        is_repeated = any(_nearly(step.rows, count, least) for count in _gaps(results, step.sample, step.subject))
        if is_repeated and step.rows >= least and _has_a_small_step(results, step.sample, least):
            hide_all(step)


def hide_missing_counts(results: Results, least: int) -> None:
    """Of two counts of a variable's missing values that nearly agree, one goes."""
    _hide_in_notes(results, least)
    _hide_in_flow(results, least)
    for row in results[MissingValues]:
        handled = _dropped(results, MAIN, row.variable) + _filled(results, MAIN, row.variable)
        if _nearly(row.missing, handled, least):
            hide(row, MissingValues.missing, MissingValues.share)
