"""Small counts among whole samples: rows that left, samples with few events, and rows that a model could not score."""

from collections.abc import Mapping

from reportgen.results.privacy.hiding import hide, hide_all, remove
from reportgen.results.privacy.rankings import RANKED_TABLES
from reportgen.results.results import Results
from reportgen.results.shared_rules import SAMPLE_WITHHELD
from reportgen.results.untyped import OldRow
from reportgen.stats.small_cells import has_few_outcomes, is_small
from reportgen.study.options import MAIN

# These say nothing of a sample's outcomes.
_WITHOUT_OUTCOMES = ("sources", "reading", "flow", "samples", "review", "stability", "stability_bins", "losses")


def hide_flow(results: Results, least: int) -> bool:
    """A small step takes the number of rows read with it. Returns whether the number of eligible rows must go too."""
    flow = results["flow"]
    small = [row for row in flow if is_small(row["rows"], least) or is_small(row["records"], least)]
    hidden = list(small)
    for sample in {row["sample"] for row in small}:
        hidden += flow.where(sample=sample, reason="source")
        if set_aside := flow.where(sample=MAIN, reason="sample", subject=sample):
            hidden += [*set_aside, *flow.where(sample=MAIN, reason="source")]
    for row in hidden:
        hide_all(row)
    for row in results["losses"]:
        counts = (row["with_outcome"], row["events"], row["with_outcome"] - row["events"])
        if flow.where(sample=row["sample"], withheld=True) or any(is_small(count, least) for count in counts):
            hide_all(row)
    for row in results["missing_values"] if small else ():
        hide(row, "share")
    return any(row["reason"] in ("missing", "unseen") for row in small)


def hide_small_samples(results: Results, least: int) -> None:
    """Every measure and curve of a sample with so few events or non-events would give their number away."""
    for counts in results["samples"]:
        name = counts["sample"]
        if not (is_small(counts["events"], least) or is_small(counts["rows"] - counts["events"], least)):
            continue
        hide(counts, "events", "rate", "population_rate")
        for table in [table for table in results.tables if table not in _WITHOUT_OUTCOMES]:
            remove(results, table, sample=name)
        for finding in results.findings.where(sample=name):
            if finding["section"] != "stability" and finding["value"] is not None:
                finding.withhold()
        results.flag(SAMPLE_WITHHELD, sample=name)


def hide_small_baseline(results: Results, least: int) -> None:
    """A given model's event rate, times its rows, is its events."""
    for row in results["baseline"].having("rate"):
        if has_few_outcomes(row["observations"], row["rate"], least):
            hide(row, "rate")


def hide_nearly_complete_models(results: Results, sizes: Mapping[str, OldRow], least: int) -> None:
    """Where a challenger scores all but a few rows, the number that it does score must go."""
    for evaluation in results["evaluations"]:
        model, sample = evaluation["model"], evaluation["sample"]
        if not is_small(sizes[sample]["rows"] - evaluation["rows"], least):
            continue
        hide(evaluation, "rows", "events")
        for row in [*results["comparison"].where(sample=sample), *results["auc_tests"].where(sample=sample)]:
            hide(row, "rows")
        for row in results["fit"].where(model=model) if sample == MAIN else ():
            hide_all(row)
        for table in RANKED_TABLES:
            remove(results, table, model=model, sample=sample)
