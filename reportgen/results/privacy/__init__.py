"""Withhold small counts, and the numbers from which they could be worked out. Conclusions stay as they are."""

from reportgen.results.privacy import bins, eligible, partitions, rankings, samples
from reportgen.results.privacy.hiding import hide, tables_of, thin
from reportgen.results.results import Results
from reportgen.results.table import Count, FromCount, Row
from reportgen.results.tables.conclusions import SectionStatus
from reportgen.results.tables.data import Descriptive, FlowStep, Imputation, SampleCounts
from reportgen.results.tables.performance import Grade, Subgroup
from reportgen.results.tables.shapes import CloudCell
from reportgen.stats.small_cells import is_small

_HELD_AGAINST: tuple[type[Row], ...] = (SampleCounts, FlowStep, Imputation, Descriptive, Subgroup, Grade)


def _full_counts(results: Results) -> Results:
    """A copy of the tables that other tables are held against, before anything in them is hidden."""
    full = Results()
    for table in _HELD_AGAINST:
        full.extend(table.from_stored(row.published()) for row in results[table])
    return full


def _shade(count: float, least: int) -> int:
    """The largest of `least`, twice that, four times that, and so on, that a count reaches."""
    return least << (int(count // least).bit_length() - 1)


def _hide_clouds(results: Results, least: int) -> None:
    """A small cell goes whole, because its place is an individual's value. The others keep only their shade."""
    clouds = list(tables_of(results, CloudCell))
    for cloud in clouds:
        for cell in cloud:
            if cell.rows < least:
                hide(cell, CloudCell.rows)
        thin(cloud)
        for cell in cloud:
            cell.at_least = _shade(cell.rows, least)
            hide(cell, CloudCell.rows)


def _hide_single_counts(results: Results, least: int) -> None:
    """Whatever the table, no small count is left in it."""
    for table in tables_of(results, Row):
        counts = table[0].marked(Count)
        for row in table:
            if small := [count for count in counts if is_small(count(row) or 0, least)]:
                hide(row, *small, *row.marked(FromCount))


def _withhold_findings(results: Results) -> None:
    for finding in results.findings:
        if any(row.withheld for row in finding.rests_on):
            finding.withhold()


def _leave_out_emptied_sections(results: Results) -> None:
    for section in results[SectionStatus].where(SectionStatus.status == "shown"):
        if section.main_table and not results.tables[section.main_table]:
            section.status = "left_out"
            section.cause = "withheld"


def withhold(results: Results, least: int) -> None:
    """Each step reads the full counts of the tables that it hides, so their order matters."""
    full = _full_counts(results)
    sizes = {row.sample: row for row in full[SampleCounts]}
    eligible.hide_missing_counts(results, least)
    gaps_are_small = samples.hide_flow(results, least)
    samples.hide_small_baseline(results, least)
    samples.hide_small_samples(results, least)
    samples.hide_nearly_complete_models(results, sizes, least)
    rankings.hide_cuts(results, least)
    partitions.hide_levels(results, full, sizes, least)
    partitions.hide_migration(results, least)
    bins.hide_bins(results, full, sizes, least, rescale=gaps_are_small)
    _hide_clouds(results, least)
    _hide_single_counts(results, least)
    _withhold_findings(results)
    _leave_out_emptied_sections(results)
