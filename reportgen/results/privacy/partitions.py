"""Small counts among the levels of a variable, which add up to a sample."""

from collections.abc import Mapping

import numpy as np

from reportgen.arrays import Array
from reportgen.results.privacy.hiding import hide, hide_all, outcome_counts
from reportgen.results.results import Results
from reportgen.results.rows import Row, Rows
from reportgen.stats.small_cells import blurred, is_small, rescaled, to_hide
from reportgen.stats.stability import psi
from reportgen.study.options import MAIN


def _hide_among(levels: Rows, whole: Row, least: int) -> None:
    """The rows of the sample that are in no level count as one more cell."""
    counts = outcome_counts(levels)
    rest = outcome_counts([whole]) - counts.sum(axis=1, keepdims=True)
    for row, hidden in zip(levels, to_hide(np.hstack([counts, rest]), least), strict=False):
        if hidden and row["level"] is None:
            hide(row, "rows", "events")
        elif hidden:
            hide_all(row)


def hide_levels(results: Results, sizes: Mapping[str, Row], least: int) -> None:
    for levels in results["descriptives"].by("variable").values():
        _hide_among(levels, sizes[MAIN], least)
    for sample, rows in results["subgroups"].by("sample").items():
        for levels in rows.by("variable").values():
            _hide_among(levels, sizes[sample], least)
    hidden = {row["variable"] for name in ("descriptives", "subgroups") for row in results[name].where(withheld=True)}
    for row in results["information_value"]:
        if row["variable"] in hidden:
            hide(row, "value")


def hide_migration(results: Results, least: int) -> None:
    """Moves add up both by the grade that they leave and by the one that they reach."""
    for sample, moves in results["migration"].by("sample").items():
        counts = np.array(moves.column("rows"), dtype=float)
        lines = [np.array(moves.column(key)) == grade for key in ("previous", "grade") for grade in moves.distinct(key)]
        hidden = counts < least
        for grade in results["grades"].where(sample=sample, withheld=True).column("grade"):
            hidden |= np.array(moves.column("grade")) == grade
        while short := [line for line in lines if _gives_away(counts[line], hidden[line], least)]:
            free = np.flatnonzero(short[0] & ~hidden)
            hidden[free[np.argmin(counts[free])]] = True
        for index in np.flatnonzero(hidden):
            hide_all(moves[index])


def _gives_away(counts: Array, hidden: Array, least: int) -> bool:
    """Whether a line's total tells a hidden cell, and there is another cell left to hide."""
    return bool(not hidden.all() and (hidden.sum() == 1 or is_small(counts[hidden].sum(), least)))


def _hide_side(bins: Rows, count: str, share: str, total: float | None, least: int) -> Array:
    """One sample's side of a comparison. Returns counts that are safe to compute with."""
    counts = np.array(bins.column(count), dtype=float)
    hidden = to_hide(counts[None], least)
    if total and total != counts.sum():
        counts = rescaled(counts, total)
        for row, scaled in zip(bins, counts, strict=True):
            hide(row, count)
            row[share] = float(scaled / counts.sum())
    for index in np.flatnonzero(hidden):
        hide(bins[index], count, share)
    return blurred(counts, least)


def hide_bins(results: Results, sizes: Mapping[str, Row], least: int, *, rescale: bool) -> None:
    """With `rescale`, the bins may not add up to the eligible rows, because few more are eligible than analysed."""
    for row in results["stability"]:
        bins = results["stability_bins"].where(sample=row["sample"], variable=row["variable"])
        totals = [
            sizes[name]["rows"] if rescale and name in sizes else None for name in (row["sample"], row["reference"])
        ]
        after = _hide_side(bins, "rows", "share", totals[0], least)
        before = _hide_side(bins, "records", "reference_share", totals[1], least)
        if bins.where(withheld=True):
            # The index may stay, as it is printed, only where the hidden counts make no difference to that.
            printed = round(row["psi"], 3)
            hide(row, "psi", "p_value")
            if round(psi(before, after), 3) == printed:
                row["psi"] = printed
