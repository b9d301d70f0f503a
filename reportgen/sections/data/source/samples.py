"""What each analysed sample holds, and what limits its use."""

import math

import numpy as np

from reportgen.results.results import Results
from reportgen.results.rules import Rule
from reportgen.results.tables.data import SampleCounts
from reportgen.stats.tails import ratio
from reportgen.study.options import MAIN
from reportgen.study.sample import Sample
from reportgen.study.study import Study

NO_OUTCOME = Rule("no_outcome", section="data", status="note")
ONE_CLASS = Rule("one_class", section="data")
ALREADY_IN_DEFAULT = Rule("already_in_default", section="data")
SHARED_CLUSTERS = Rule("shared_clusters", section="data", status="note")


def record(sample: Sample, results: Results) -> None:
    events = math.nan if sample.y is None else float(sample.weights @ sample.y)
    non_events = sample.total - events
    results.add(
        SampleCounts(
            sample=sample.name,
            rows=sample.total,
            events=events,
            rate=ratio(events, sample.total),
            population_rate=ratio(events, events + non_events * sample.inflation),
        )
    )
    if sample.y is None:
        results.flag(NO_OUTCOME, sample=sample.name)
    elif events == 0 or non_events == 0:
        results.flag(ONE_CLASS, sample=sample.name)


def check_already_in_default(study: Study, sample: Sample, results: Results) -> None:
    if left_out := sum(step.rows for step in sample.flow if step.reason == "defaulted"):
        results.flag(ALREADY_IN_DEFAULT, sample=sample.name, status="note", rows=left_out, are_kept=False)
    elif kept := sample.weights @ study.built.already_in_default(sample):
        results.flag(ALREADY_IN_DEFAULT, sample=sample.name, rows=kept, are_kept=True)


def check_shared_clusters(study: Study, sample: Sample, results: Results) -> None:
    """Only for a sample that was set aside from the main data."""
    if sample.name == MAIN or sample.name in study.inputs.tables or sample.clusters is None:
        return
    column = str(study.options.data.cluster)
    shared = np.intersect1d(sample.frame[column].values, study.main.frame[column].values)
    if len(shared):
        results.flag(SHARED_CLUSTERS, sample=sample.name, rows=len(shared))
