"""The order in which the section's parts are computed and shown."""

from collections.abc import Iterator

from reportgen.document.blocks import Block, Text
from reportgen.document.view import View
from reportgen.results.findings import Finding
from reportgen.results.results import Results
from reportgen.results.shared_rules import DESIGN_UNKNOWN, FEW_EVENTS, SAMPLE_WITHHELD
from reportgen.results.tables.data import (
    DataSource,
    FlowStep,
    Imputation,
    Loss,
    OutcomeDefinition,
    ReadingNote,
    SampleCounts,
    SamplingDesign,
    Variable,
)
from reportgen.results.tables.models import FitSummary
from reportgen.section import Section
from reportgen.sections.data.source import design, flow, losses, reading, samples, treatments, variables
from reportgen.study.options import MAIN
from reportgen.study.study import Study


def compute(study: Study, _: None, results: Results) -> None:
    variables.record_variables(study, results)
    variables.record_outcome(study, results)
    reading.record(study, results)
    for sample in study.samples.values():
        flow.record(sample, results)
        samples.record(sample, results)
        losses.check_gaps(study, sample, results)
        losses.record(study, sample, results)
        samples.check_already_in_default(study, sample, results)
        samples.check_shared_clusters(study, sample, results)
        design.record(study, sample, results)
    design.check_against_development(study, results)
    design.check_frequencies(study, results)
    treatments.record_imputation(study, results)


def _lead(view: View) -> Text:
    sources = view[DataSource]
    read, *left_out, _ = view[FlowStep].of(sample=MAIN)
    return view.lead(
        only_source=sources[0] if len(sources) == 1 else None,
        read=read,
        any_left_out=bool(left_out),
        main=view[SampleCounts].of(sample=MAIN)[0],
        other_samples=view[FlowStep].where(FlowStep.sample != MAIN).distinct(FlowStep.sample),
        is_fitted=bool(view[FitSummary]),
        unknown_designs=view.results.raised(DESIGN_UNKNOWN).column(Finding.sample),
    )


def present(view: View) -> Iterator[Block]:
    yield _lead(view)
    if len(view[DataSource]) > 1:
        yield reading.sources_table(view)
    if view.results.provenance["profile"] == "clinical":
        yield flow.diagram(view)
    if len(view[FlowStep]) > 2:  # more than the rows read and the rows analysed
        yield flow.table(view)
    if view[SamplingDesign]:
        yield design.table(view)
    yield treatments.table(view)
    yield Text(view.say("limits", any_imputed=bool(view[Imputation])), "note")


SECTION = Section(
    name="data",
    essential=True,
    part="data",
    writes=[
        Variable,
        OutcomeDefinition,
        DataSource,
        ReadingNote,
        FlowStep,
        SampleCounts,
        SamplingDesign,
        Loss,
        Imputation,
    ],
    rules=[
        losses.DROPPED_ROWS,
        losses.DROPPED_EVENT_RATE,
        flow.UNSEEN_LEVEL,
        reading.LABELLED_CODE,
        reading.MERGED_LEVELS,
        reading.NA_LEVEL,
        reading.UNMATCHED_VALUE,
        samples.NO_OUTCOME,
        losses.MISSING_OUTCOME,
        reading.UNKNOWN_COUNTS,
        samples.ALREADY_IN_DEFAULT,
        FEW_EVENTS,
        samples.ONE_CLASS,
        SAMPLE_WITHHELD,
        samples.SHARED_CLUSTERS,
        design.FEW_CLUSTERS,
        design.LONELY_STRATUM,
        DESIGN_UNKNOWN,
        design.DESIGN_NOT_NAMED,
        design.WEIGHTS_NOT_FREQUENCIES,
    ],
    compute=compute,
    present=present,
)
