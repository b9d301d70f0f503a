"""How each sample was drawn, and what its clusters and weights leave of its evidence."""

import math

import numpy as np

from reportgen.document.blocks import Table
from reportgen.document.tables import TableBuilder
from reportgen.document.view import View
from reportgen.document.words import sentence
from reportgen.evaluation.tallies import Tallies
from reportgen.formula.syntax import names, parse
from reportgen.results.results import Results
from reportgen.results.rules import Rule
from reportgen.results.shared_rules import DESIGN_UNKNOWN
from reportgen.results.tables.data import SampleCounts, SamplingDesign
from reportgen.sampling.variability import Variability
from reportgen.study.frequencies import resemblance
from reportgen.study.options import MAIN, PRIMARY
from reportgen.study.sample import Sample
from reportgen.study.study import Study

FEW_CLUSTERS = Rule("few_clusters", section="data", breach="below", threshold=30, value_style="whole")
LONELY_STRATUM = Rule("lonely_stratum", section="data", status="note")
DESIGN_NOT_NAMED = Rule("design_not_named", section="data")
WEIGHTS_NOT_FREQUENCIES = Rule("weights_not_frequencies", section="data")


def _design(sample: Sample) -> SamplingDesign:
    sampling = sample.sampling
    everyone = np.zeros(sample.frame.size, dtype=np.intp)
    effective_rows = math.nan
    if sample.y is not None:
        effective_rows = Tallies.of(everyone, 1, sample.y, sampling).event_rate(np.array([0])).effective_size
    return SamplingDesign(
        sample=sample.name,
        weighted=sampling.sampling_weights is not None,
        clusters=None if sampling.clusters is None else len(sampling.numbered_clusters[1]),
        strata=None if sampling.strata is None else len(np.unique(sampling.strata)),
        df=round(Variability.of(sampling, everyone, 1).df),
        effective_rows=effective_rows,
    )


def _check_lonely_strata(study: Study, sample: Sample, results: Results) -> None:
    sampling = sample.sampling
    if sampling.strata is None or sampling.stratum_sizes is None or sample.name not in study.inputs.tables:
        return
    if n_lonely := int((sampling.stratum_sizes[np.unique(sampling.strata)] <= 1).sum()):
        results.flag(LONELY_STRATUM, sample=sample.name, n_strata=n_lonely, of_clusters=sampling.clusters is not None)


def _check_absent_columns(study: Study, sample: Sample, results: Results) -> None:
    """Another source is taken as it comes, which is right only if it was not sampled as the main one was."""
    columns = study.options.data.sampling_columns
    absent = [name for name in columns.values() if name and name not in sample.frame]
    if absent:
        results.flag(DESIGN_UNKNOWN, sample=sample.name, columns=absent)


def record(study: Study, sample: Sample, results: Results) -> None:
    _check_absent_columns(study, sample, results)
    if sample.sampling.is_simple:
        return
    design = results.add(_design(sample))
    if design.clusters is not None:
        results.check(FEW_CLUSTERS, design.clusters, sample=sample.name, has_intervals=design.df >= 1)
    _check_lonely_strata(study, sample, results)


def check_against_development(study: Study, results: Results) -> None:
    """A saved model brings no design with it, because later rows may be drawn otherwise."""
    if study.baseline is None:
        return
    named = study.options.data.sampling_columns
    header = study.inputs.tables[MAIN].header
    unused = {key: name for key, name in study.baseline.sampled_by.items() if not named.get(key) and name in header}
    if unused:
        results.flag(DESIGN_NOT_NAMED, sample=MAIN, columns=list(unused.values()), spec_keys=list(unused))


def check_frequencies(study: Study, results: Results) -> None:
    column = study.options.data.weights
    main = study.main
    if not column or main.y is None or main.of_counts:
        return
    predictors = main.frame.only(names(*map(parse, study.inputs.variables(PRIMARY))))
    if kind := resemblance(main.frame[column].values, main.y, predictors):
        results.flag(WEIGHTS_NOT_FREQUENCIES, sample=MAIN, subject=column, kind=kind)


def table(view: View) -> Table:
    counts = {row.sample: row for row in view[SampleCounts]}

    def weighted_rate(design: SamplingDesign) -> float | None:
        return counts[design.sample].population_rate if design.weighted else None

    designs = TableBuilder(view[SamplingDesign])
    designs.add(view.say("sample"), lambda row: sentence(row.sample.replace("_", " ")))
    designs.add(view.say("rows"), lambda row: counts[row.sample].rows, style="count")
    designs.add(view.say("clusters"), SamplingDesign.clusters, style="whole")
    designs.add(view.say("strata"), SamplingDesign.strata, style="whole")
    designs.add(view.say("df"), SamplingDesign.df, style="whole")
    designs.add(view.say("effective_rows"), SamplingDesign.effective_rows, style="whole")
    if view.weighted:
        designs.add(view.say("weighted_rate"), weighted_rate, style="percent")
    return designs.build(view.say("design_caption"), note=view.say("under_design"))
