"""What each analysed sample holds, and what limits its use."""

import math

import numpy as np

from reportgen.results.results import Results
from reportgen.results.rules import Rule
from reportgen.results.tables.data import SampleCounts
from reportgen.stats.estimates import ratio
from reportgen.study.options import MAIN
from reportgen.study.sample import Sample
from reportgen.study.study import Study

NO_OUTCOME = Rule("no_outcome", section="data", status="note")
ONE_CLASS = Rule("one_class", section="data")
ALREADY_IN_DEFAULT = Rule("already_in_default", section="data")
SHARED_CLUSTERS = Rule("shared_clusters", section="data", status="note")


def _population_rate(sample: Sample) -> float:
    if sample.y is None:
        return math.nan
    weights = sample.sampling.population_weights(sample.y)
    return float(weights @ sample.y / weights.sum())


def record(sample: Sample, results: Results) -> None:
    results.add(
        SampleCounts(
            sample=sample.name,
            rows=sample.n_people,
            events=sample.n_events,
            rate=ratio(sample.n_events, sample.n_people),
            population_rate=_population_rate(sample),
        )
    )
    if sample.y is None:
        results.flag(NO_OUTCOME, sample=sample.name)
    elif sample.n_rarer_outcome == 0:
        results.flag(ONE_CLASS, sample=sample.name)


def check_already_in_default(study: Study, sample: Sample, results: Results) -> None:
    if left_out := sum(step.people for step in sample.flow if step.reason == "defaulted"):
        results.flag(ALREADY_IN_DEFAULT, sample=sample.name, status="note", rows=left_out, are_kept=False)
    elif kept := sample.people @ study.built.already_in_default(sample):
        results.flag(ALREADY_IN_DEFAULT, sample=sample.name, rows=kept, are_kept=True)


def check_shared_clusters(study: Study, sample: Sample, results: Results) -> None:
    """Only for a sample that was set aside from the main data."""
    own, of_main = sample.sampling.clusters, study.main.sampling.clusters
    if sample.name == MAIN or sample.name in study.inputs.tables or own is None or of_main is None:
        return
    shared = np.intersect1d(own, of_main)
    if len(shared):
        results.flag(SHARED_CLUSTERS, sample=sample.name, rows=len(shared))
