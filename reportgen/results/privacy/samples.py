"""Small counts among whole samples: rows that left, samples with few events, and rows that a model could not score."""

from collections.abc import Mapping

from reportgen.results.privacy.eligible import LEFT_AFTER_ELIGIBLE
from reportgen.results.privacy.hiding import hide, hide_all, remove, tables_of
from reportgen.results.privacy.rankings import ranked_tables, remove_evaluation
from reportgen.results.results import Results
from reportgen.results.rows import Rows
from reportgen.results.shared_rules import PSI, SAMPLE_WITHHELD
from reportgen.results.table import Row
from reportgen.results.tables.conclusions import Review
from reportgen.results.tables.data import (
    DataSource,
    FlowStep,
    Loss,
    MissingValues,
    ReadingNote,
    SampleCounts,
    SamplingDesign,
)
from reportgen.results.tables.models import BaselineSummary, EvaluationCounts, FitSummary
from reportgen.results.tables.validation import AucTest, Shift, ShiftBin, SideBySide
from reportgen.stats.small_cells import has_few_outcomes, is_small
from reportgen.study.options import MAIN

# These stay where a sample's outcomes are withheld. Any other table with a column `sample` loses that sample's rows.
_WITHOUT_OUTCOMES = (DataSource, ReadingNote, FlowStep, SampleCounts, SamplingDesign, Review, Shift, ShiftBin, Loss)


def _totals_of(sample: str, flow: Rows[FlowStep]) -> list[FlowStep]:
    """The steps that a sample's other steps add up to. One that was set aside from the main file has three."""
    sources = flow.where(FlowStep.reason == "source")
    set_aside = flow.of(sample=MAIN).where(FlowStep.reason == "sample", FlowStep.subject == sample)
    if set_aside:
        return [*sources.of(sample=sample), *set_aside, *sources.of(sample=MAIN)]
    return sources.of(sample=sample)


def _hide_losses(results: Results, least: int) -> None:
    for loss in results[Loss]:
        counts = (loss.with_outcome, loss.events, loss.with_outcome - loss.events)
        has_hidden_steps = results[FlowStep].of(sample=loss.sample).where(FlowStep.withheld)
        if has_hidden_steps or any(is_small(count, least) for count in counts):
            hide_all(loss)


def hide_flow(results: Results, least: int) -> bool:
    """A small step takes the number of rows read with it. Returns whether the number of eligible rows must go too."""
    flow = results[FlowStep]
    small = flow.where(lambda step: is_small(step.rows, least) or is_small(step.records, least))
    for step in small:
        hide_all(step)
        for total in _totals_of(step.sample, flow):
            hide_all(total)
    _hide_losses(results, least)
    if small:
        for row in results[MissingValues]:
            hide(row, MissingValues.share)
    return any(step.reason in LEFT_AFTER_ELIGIBLE for step in small)


def _withhold_findings_on(sample: str, results: Results) -> None:
    for finding in results.findings.of(sample=sample):
        if finding.section != PSI.section and finding.value is not None:
            finding.withhold()


def _hide_design(sample: str, results: Results) -> None:
    """Its clusters and its degrees of freedom may count its rows."""
    for design in results[SamplingDesign].of(sample=sample):
        hide_all(design)
        _withhold_findings_on(sample, results)


def _withhold_sample(counts: SampleCounts, results: Results) -> None:
    def is_of_the_sample(row: Row) -> bool:
        return vars(row).get(SampleCounts.sample.name) == counts.sample

    hide(counts, SampleCounts.events, SampleCounts.rate, SampleCounts.population_rate)
    for design in results[SamplingDesign].of(sample=counts.sample):
        hide(design, SamplingDesign.effective_rows)
    for table in tables_of(results, Row):
        if not isinstance(table[0], _WITHOUT_OUTCOMES):
            remove(table, is_of_the_sample)
    _withhold_findings_on(counts.sample, results)
    results.flag(SAMPLE_WITHHELD, sample=counts.sample)


def hide_small_samples(results: Results, least: int) -> None:
    """Every measure and curve of a sample with so few events or non-events would give their number away."""
    for counts in results[SampleCounts]:
        if is_small(counts.rows, least):
            _hide_design(counts.sample, results)
        if has_few_outcomes(counts.rows, counts.events, least):
            _withhold_sample(counts, results)


def hide_small_baseline(results: Results, least: int) -> None:
    """A given model's event rate tells how many events it had."""
    for baseline in results[BaselineSummary]:
        if has_few_outcomes(baseline.observations, baseline.events_seen, least):
            hide(baseline, BaselineSummary.rate)


def _hide_rows_scored(evaluation: EvaluationCounts, results: Results) -> None:
    hide(evaluation, EvaluationCounts.rows, EvaluationCounts.events)
    evaluation.rounded = True  # the Brier score and its scaled form give the event rate, and that is a fraction
    for compared in results[SideBySide].of(sample=evaluation.sample):
        hide(compared, SideBySide.rows)
    for test in results[AucTest].of(sample=evaluation.sample):
        hide(test, AucTest.rows)
    if evaluation.sample == MAIN:
        for fit in results[FitSummary].of(model=evaluation.model):
            hide_all(fit)
    for table in ranked_tables(results):
        remove_evaluation(results, table, evaluation)


def hide_nearly_complete_models(results: Results, sizes: Mapping[str, SampleCounts], least: int) -> None:
    """Where a challenger scores all but a few rows, the number that it does score must go."""
    for evaluation in results[EvaluationCounts]:
        if is_small(sizes[evaluation.sample].rows - evaluation.rows, least):
            _hide_rows_scored(evaluation, results)
