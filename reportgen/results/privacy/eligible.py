"""Small counts between two counts of one thing: one among the eligible rows, and one among the analysed.

Stability bins, a saved model's bins and the numbers of missing values count the eligible rows. The rest do not.
"""

import re

import numpy as np

from reportgen.arrays import Array
from reportgen.results.privacy.hiding import hide, hide_all
from reportgen.results.results import Results
from reportgen.results.untyped import OldRows
from reportgen.stats.small_cells import is_small
from reportgen.study.options import MAIN


def _steps(results: Results, sample: str) -> list[float]:
    """The rows that left between the eligible and the analysed, for each reason."""
    return [row["rows"] for row in results["flow"].where(sample=sample) if row["reason"] in ("missing", "unseen")]


def _has_a_small_step(results: Results, sample: str, least: int) -> bool:
    return any(is_small(rows, least) for rows in _steps(results, sample))


def _dropped(results: Results, sample: str, variable: str) -> float:
    """A row with several gaps is counted under the first."""
    return float(sum(results["flow"].where(sample=sample, reason="missing", subject=variable).column("rows")))


def _filled(results: Results, sample: str, variable: str) -> float:
    return float(sum(results["imputed"].where(variable=variable).column("missing"))) if sample == MAIN else 0


def _gaps(results: Results, sample: str, variable: str) -> list[float]:
    """Each table's count of a variable's missing values among the eligible rows."""
    bins = results["stability_bins"].where(variable=variable, kind="missing")
    counts = bins.where(sample=sample).column("rows")
    if results["stability"].where(reference=sample):
        counts += bins.column("records")
    if sample == MAIN:
        counts += results["missing_values"].where(variable=variable).column("missing")
    return counts


def _nearly(count: float, other: float, least: int) -> bool:
    return count > 0 and other > 0 and is_small(abs(count - other), least)


def _analysed_levels(results: Results, sample: str, variable: str) -> dict[str, float]:
    """The analysed rows of each level of a variable, as far as any table has them."""
    named = re.compile(rf"(?<![\w.]){re.escape(variable)}(?![\w.])")
    rows = [row for row in results["subgroups"].where(sample=sample) if named.search(row["variable"])]
    if sample == MAIN:
        rows += results["descriptives"].where(variable=variable).having("level")
    return {row["level"]: row["rows"] for row in rows}


def counted_by_level(results: Results) -> set[str]:
    """The main sample's predictors whose analysed rows some table counts level by level."""
    return {name for name in results["variables"].column("name") if _analysed_levels(results, MAIN, name)}


def exposed_bins(results: Results, sample: str, bins: OldRows, count: str, least: int) -> Array:
    """The bins that may hold only a few rows more than other tables show of them."""
    exposed = np.zeros(len(bins), dtype=bool)
    variable, left = bins[0]["variable"], sum(_steps(results, sample))
    if variable == "(risk)" or left < least:  # so few that the bins are rescaled
        return exposed
    levels = _analysed_levels(results, sample, variable)
    filled = _filled(results, sample, variable)
    dropped = 0 if _has_a_small_step(results, sample, least) else _dropped(results, sample, variable)
    left_with_a_value = left + filled - sum(bins.where(kind="missing").column(count))
    has_other_groups = bool(levels.keys() - bins.column("level"))
    for place, row in enumerate(bins):
        if row["kind"] == "missing":
            exposed[place] = _nearly(row[count], dropped + filled, least)
        elif row["level"] in levels:
            exposed[place] = _nearly(row[count], levels[row["level"]], least)
        else:  # it may be the sum of several groups
            exposed[place] = has_other_groups and row[count] > 0 and left_with_a_value > 0
    return exposed


def hide_missing_counts(results: Results, least: int) -> None:
    """Of two counts of a variable's missing values that nearly agree, one goes."""
    for row in results["reading"].where(kind="missing").having("rows"):
        about = (results, row["sample"], row["variable"])
        if any(_nearly(row["rows"], count, least) for count in (_dropped(*about), _filled(*about), *_gaps(*about))):
            hide(row, "rows")
    # Where the flow has lost its total already, to hide one more step costs least.
    for step in results["flow"].where(reason="missing"):
        repeated = any(_nearly(step["rows"], count, least) for count in _gaps(results, step["sample"], step["subject"]))
        if repeated and step["rows"] >= least and _has_a_small_step(results, step["sample"], least):
            hide_all(step)
    for row in results["missing_values"]:
        about = (results, MAIN, row["variable"])
        if _nearly(row["missing"], _dropped(*about) + _filled(*about), least):
            hide(row, "missing", "share")
