"""Small counts among the levels of a variable, which add up to a sample."""

import itertools
from collections.abc import Mapping, Sequence

import numpy as np

from reportgen.arrays import Array
from reportgen.evaluation.stability import psi
from reportgen.results.privacy import eligible
from reportgen.results.privacy.hiding import hide, hide_all, outcome_counts
from reportgen.results.privacy.rankings import has_given_risks
from reportgen.results.results import Results
from reportgen.results.untyped import OldRow, OldRows
from reportgen.stats.small_cells import blurred, is_small, rescaled, to_hide
from reportgen.study.options import MAIN


def _hidden_grades(results: Results, full: Results, sample: str) -> list[OldRow]:
    """With their full counts."""
    hidden = results["grades"].where(sample=sample, withheld=True).column("grade")
    return [row for row in full["grades"].where(sample=sample) if row["grade"] in hidden]


def _hide_among(levels: OldRows, whole: OldRow, least: int, grades: Sequence[OldRow] = ()) -> None:
    """The rows of the sample that are in no level count as one more cell. Levels that are hidden `grades` go too."""
    hidden_grades = {(row["grade"], row["rows"], row["events"]) for row in grades}
    already = np.array([*((row["level"], row["rows"], row["events"]) in hidden_grades for row in levels), False])
    counts = outcome_counts(levels)
    rest = outcome_counts([whole]) - counts.sum(axis=1, keepdims=True)
    for row, hidden in zip(levels, to_hide(np.hstack([counts, rest]), least, already), strict=False):
        if hidden and row["level"] is None:
            hide(row, "rows", "events")
        elif hidden:
            hide_all(row)


def hide_levels(results: Results, full: Results, sizes: Mapping[str, OldRow], least: int) -> None:
    for levels in results["descriptives"].by("variable").values():
        _hide_among(levels, sizes[MAIN], least)
    for sample, rows in results["subgroups"].by("sample").items():
        grades = _hidden_grades(results, full, sample) if has_given_risks(results) else []
        for levels in rows.by("variable").values():
            _hide_among(levels, sizes[sample], least, grades)
    hidden = {row["variable"] for name in ("descriptives", "subgroups") for row in results[name].where(withheld=True)}
    for row in results["information_value"]:
        if row["variable"] in hidden:
            hide(row, "value")


def _newcomers(moves: OldRows, grades: OldRows) -> OldRows:
    """Those without a previous grade are one more cell in each grade, which its total would tell."""
    cells = OldRows()
    for grade in grades.having("rows"):
        arrived = sum(moves.where(grade=grade["grade"]).column("rows"))
        if 0 < arrived < grade["rows"]:
            cells.append({"previous": None, "grade": grade["grade"], "rows": grade["rows"] - arrived})
    return cells


def hide_migration(results: Results, least: int) -> None:
    """Moves add up both by the grade that they leave and by the one that they reach."""
    for sample, listed in results["migration"].by("sample").items():
        moves = OldRows([*listed, *_newcomers(listed, results["grades"].where(sample=sample))])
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


def _between_hidden_grades(results: Results, full: Results, sample: str, counts: Array) -> Array:
    """The bins of risk that end where one hidden grade meets the next. Points may run either way."""
    hidden = {row["grade"] for row in _hidden_grades(results, full, sample)}
    grades = [row for row in full["grades"].where(sample=sample) if row["grade"] != "(all)"]
    ends = np.cumsum([row["rows"] for row in grades])
    inner = [
        end
        for end, (safer, riskier) in zip(ends, itertools.pairwise(grades), strict=False)
        if {safer["grade"], riskier["grade"]} <= hidden
    ]
    if results["models"].where(model="primary", higher="safer"):
        inner = [counts.sum() - end for end in inner]
    upper = counts.cumsum()
    touching: Array = np.isin(upper, inner) | np.isin(upper - counts, inner)
    return touching & (counts > 0)


def _given_away(results: Results, full: Results, sample: str, bins: OldRows, count: str, least: int) -> Array:
    """The bins that would give back what another table hides."""
    if bins[0]["variable"] == "(risk)" and has_given_risks(results):
        return _between_hidden_grades(results, full, sample, np.array(bins.column(count), dtype=float))
    return eligible.exposed_bins(full, sample, bins, count, least)


def _baseline_total(results: Results, bins: OldRows, least: int) -> float | None:
    """A saved model's rows, where its bins count only a few more."""
    rows = float(results["baseline"][0]["observations"])
    return rows if is_small(sum(bins.column("records")) - rows, least) else None


def _hide_side(bins: OldRows, count: str, share: str, total: float | None, given_away: Array, least: int) -> Array:
    """One sample's side of a comparison. Returns counts that are safe to compute with."""
    counts = np.array(bins.column(count), dtype=float)
    if bins[0]["variable"] != "(risk)":  # a saved model hides these, whatever else is hidden
        given_away = given_away | to_hide(counts[None], least)
    hidden = to_hide(counts[None], least, given_away)
    if total and total != counts.sum():
        counts = rescaled(counts, total)
        for row, scaled in zip(bins, counts, strict=True):
            hide(row, count)
            row[share] = float(scaled / counts.sum())
    for index in np.flatnonzero(hidden):
        hide(bins[index], count, share)
    safe = blurred(counts, least)
    if hidden.sum() == 2 and np.array_equal(safe, counts):  # the index would be enough to solve for both
        safe = counts.copy()
        safe[hidden] += np.array([1, -1]) * min(least, counts[hidden][1]) / 2
    return safe


def hide_bins(results: Results, full: Results, sizes: Mapping[str, OldRow], least: int, *, rescale: bool) -> None:
    """With `rescale`, the bins may not add up to the eligible rows, because few more are eligible than analysed."""
    for row in results["stability"]:
        bins = results["stability_bins"].where(sample=row["sample"], variable=row["variable"])
        totals = [
            sizes[name]["rows"] if rescale and name in sizes else None for name in (row["sample"], row["reference"])
        ]
        if row["reference"] not in sizes:
            totals[1] = _baseline_total(results, bins, least)
        in_sample = _given_away(results, full, row["sample"], bins, "rows", least)
        in_reference = _given_away(results, full, row["reference"], bins, "records", least)
        after = _hide_side(bins, "rows", "share", totals[0], in_sample, least)
        before = _hide_side(bins, "records", "reference_share", totals[1], in_reference, least)
        if bins.where(withheld=True):
            # The index may stay, as it is printed, only where the hidden counts make no difference to that.
            printed = round(row["psi"], 3)
            hide(row, "psi", "p_value")
            if round(psi(before, after), 3) == printed:
                row["psi"] = printed
