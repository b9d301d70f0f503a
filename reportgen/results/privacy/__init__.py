"""Withhold small counts, and the numbers from which they could be worked out. Conclusions stay as they are."""

from reportgen.results.privacy import eligible, partitions, rankings, samples
from reportgen.results.privacy.hiding import hide, thin
from reportgen.results.results import COUNTS, Results
from reportgen.results.untyped import OldRows
from reportgen.stats.small_cells import is_small


def _single_counts(results: Results, least: int) -> None:
    """Whatever the table, no small count is left in it."""
    for rows in results.tables.values():
        for row in rows:
            if small := [key for key in COUNTS & row.keys() if is_small(row[key] or 0, least)]:
                hide(row, *small, "share", "rate")


def _clouds(results: Results, least: int) -> None:
    """A small cell goes whole, because its place is an individual's value. The others keep only their shade."""
    for name in [name for name in results.tables if name.endswith("_cloud")]:
        for cell in results[name]:
            if cell["rows"] < least:
                hide(cell, "rows")
        thin(results, name)
        for cell in results[name]:
            cell["at_least"] = least << ((cell["rows"] // least).bit_length() - 1)
            hide(cell, "rows")


def _full_counts(results: Results) -> Results:
    """A copy of the tables that other tables are held against, before anything in them is hidden."""
    names = ("flow", "imputed", "descriptives", "subgroups", "grades")
    return Results(tables={name: OldRows(type(row).from_stored(row) for row in results[name]) for name in names})


def withhold(results: Results, least: int) -> None:
    """Each step reads the full counts of the tables that it hides, so their order matters."""
    sizes = {row["sample"]: dict(row) for row in results["samples"]}
    full = _full_counts(results)
    eligible.hide_missing_counts(results, least)
    gaps_are_small = samples.hide_flow(results, least)
    samples.hide_small_baseline(results, least)
    samples.hide_small_samples(results, least)
    samples.hide_nearly_complete_models(results, sizes, least)
    rankings.hide_cuts(results, least)
    partitions.hide_levels(results, full, sizes, least)
    partitions.hide_migration(results, least)
    partitions.hide_bins(results, full, sizes, least, rescale=gaps_are_small)
    _clouds(results, least)
    _single_counts(results, least)
    for finding in results.findings:
        if any(row.get("withheld") for row in finding.rests_on):
            finding.withhold()
