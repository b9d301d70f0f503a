"""Small counts among the bins of the section on stability, each of which counts a sample and its reference."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Array
from reportgen.evaluation.stability import psi
from reportgen.results.privacy import eligible
from reportgen.results.privacy.hiding import hide
from reportgen.results.privacy.partitions import hidden_grades
from reportgen.results.privacy.rankings import has_given_risks
from reportgen.results.results import Results
from reportgen.results.rows import Rows
from reportgen.results.table import ResultColumn
from reportgen.results.tables.data import SampleCounts
from reportgen.results.tables.models import BaselineSummary, ModelDefinition
from reportgen.results.tables.performance import ALL_GRADES, Grade
from reportgen.results.tables.validation import Shift, ShiftBin
from reportgen.stats.estimates import ratio
from reportgen.stats.small_cells import blurred, is_small, rescaled, to_hide
from reportgen.study.options import PRIMARY
from reportgen.study.study import RISK

_PRINTED_DECIMALS = 3  # of the index


@dataclass(frozen=True, eq=False)
class _Side:
    """One sample's side of a comparison."""

    sample: str
    bins: Rows[ShiftBin]
    count: ResultColumn[ShiftBin, float]
    share: ResultColumn[ShiftBin, float]

    @property
    def counts(self) -> Array:
        return np.array(self.bins.column(self.count), dtype=float)

    def mean_weights(self) -> Array:
        """Of the people in each bin. They are all 1 unless there are sampling weights."""
        shares = np.array(self.bins.column(self.share))
        weights = np.nan_to_num(ratio(shares * self.counts.sum(), self.counts), nan=1)
        return np.ones(len(shares)) if np.allclose(weights, 1) else weights

    @property
    def is_of_risks(self) -> bool:
        return self.bins[0].variable == RISK


def _between_hidden_grades(results: Results, full: Results, side: _Side) -> Array:
    """The bins of risk that end where one hidden grade meets the next. Points may run either way."""
    counts = side.counts
    hidden = hidden_grades(results, side.sample)
    grades = full[Grade].of(sample=side.sample).where(Grade.grade != ALL_GRADES)
    ends = np.cumsum(grades.column(Grade.rows))
    inner = [
        end
        for end, (safer, riskier) in zip(ends, itertools.pairwise(grades), strict=False)
        if safer.grade in hidden and riskier.grade in hidden
    ]
    if results[ModelDefinition].of(model=PRIMARY).where(ModelDefinition.higher == "safer"):
        inner = [counts.sum() - end for end in inner]
    upper = counts.cumsum()
    touching: Array = np.isin(upper, inner) | np.isin(upper - counts, inner)
    return touching & (counts > 0)


def _given_away(results: Results, full: Results, side: _Side, least: int) -> Array:
    """The bins that would give back what another table hides."""
    if side.is_of_risks and has_given_risks(results):
        return _between_hidden_grades(results, full, side)
    return eligible.exposed_bins(full, side.sample, side.bins, side.count, least)


def _baseline_total(results: Results, side: _Side, least: int) -> float | None:
    """A saved model's rows, where its bins count only a few more."""
    total = float(results[BaselineSummary][0].observations)
    return total if is_small(side.counts.sum() - total, least) else None


def _show_only_shares_of(weights: Array, side: _Side) -> None:
    """Hide every count, and work the shares out anew from rescaled ones, so that they do not tell the true total."""
    for row, weight in zip(side.bins, weights, strict=True):
        hide(row, side.count)
        side.share.put(row, float(weight / weights.sum()))


def _hide_side(side: _Side, total: float | None, given_away: Array, least: int) -> Array:
    """With a `total`, the bins must seem to add up to that. Returns weights that are safe to compute with."""
    counts = side.counts
    mean_weights = side.mean_weights()
    if not side.is_of_risks:  # a saved model hides these, whatever else is hidden
        given_away = given_away | to_hide(counts[None], least)
    hidden = to_hide(counts[None], least, given_away)
    if total and total != counts.sum():
        _show_only_shares_of(rescaled(counts * mean_weights, total), side)
        counts = rescaled(counts, total)
    for index in np.flatnonzero(hidden):
        hide(side.bins[index], side.count, side.share)
    safe = blurred(counts, least)
    if hidden.sum() == 2 and np.array_equal(safe, counts):  # the index would be enough to solve for both
        safe = counts.copy()
        safe[hidden] += np.array([1, -1]) * min(least, counts[hidden][1]) / 2
    return np.asarray(safe * mean_weights)


def _hide_index(shift: Shift, safe_before: Array, safe_after: Array) -> None:
    """The index may stay, as it is printed, only where the safe counts give the same."""
    printed = round(shift.psi, _PRINTED_DECIMALS)
    hide(shift, Shift.psi, Shift.p_value)
    if round(psi(safe_before, safe_after), _PRINTED_DECIMALS) == printed:
        shift.psi = printed


def hide_bins(results: Results, full: Results, sizes: Mapping[str, SampleCounts], least: int, *, rescale: bool) -> None:
    """With `rescale`, the bins may not add up to the eligible rows, because few more are eligible than analysed."""
    totals = {name: size.rows for name, size in sizes.items()} if rescale else {}
    for shift in results[Shift]:
        bins = results[ShiftBin].of(sample=shift.sample).where(ShiftBin.variable == shift.variable)
        after = _Side(shift.sample, bins, ShiftBin.rows, ShiftBin.share)
        before = _Side(shift.reference, bins, ShiftBin.records, ShiftBin.reference_share)
        is_saved_model = shift.reference not in sizes
        total_before = _baseline_total(results, before, least) if is_saved_model else totals.get(before.sample)
        given_away_after = _given_away(results, full, after, least)
        given_away_before = _given_away(results, full, before, least)
        safe_after = _hide_side(after, totals.get(after.sample), given_away_after, least)
        safe_before = _hide_side(before, total_before, given_away_before, least)
        if bins.where(ShiftBin.withheld):
            _hide_index(shift, safe_before, safe_after)
