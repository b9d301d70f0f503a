"""From a stated population rate to the undersampling of each sample."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from reportgen.errors import RefusedError
from reportgen.sampling.design import Undersampling
from reportgen.study.options import MAIN, StudyOptions
from reportgen.study.sample import Sample


def _own_rate(sample: Sample, options: StudyOptions) -> float | None:
    """Of a sample with a source of its own."""
    rate = options.samples[sample.name].population_rate
    if rate is None and options.data.population_rate and sample.y is not None:
        problem = "data.population_rate is set, so give this sample's population_rate too: a number, or 'observed'."
        raise RefusedError(problem, ("samples", sample.name))
    return None if rate == "observed" else rate


def _undersampling(parts: Sequence[Sample], rate: float) -> Undersampling:
    events = sum(part.n_events for part in parts)
    non_events = sum(part.n_people for part in parts) - events
    if not (events > 0 and non_events > 0):
        raise RefusedError("A population rate needs both events and non-events.", ("data", "population_rate"))
    return Undersampling(events / non_events * (1 - rate) / rate, events, non_events)


def with_population_rate(sample: Sample, samples: Mapping[str, Sample], options: StudyOptions) -> Sample:
    """Samples cut from one file share its sampling, so one factor, from all its analysed rows, serves them."""
    of_main_source = [name for name in samples if name == MAIN or not options.samples[name].has_source]
    if sample.name in of_main_source:
        parts = [samples[name] for name in of_main_source]
        rate = options.data.population_rate
    else:
        parts = [sample]
        rate = _own_rate(sample, options)
    with_outcomes = [part for part in parts if part.y is not None]
    if not rate or not with_outcomes:
        return sample
    undersampling = _undersampling(with_outcomes, rate)
    if sample.sampling.sampling_weights is not None:
        problem = "Its sampling weights already lead to the population. Remove population_rate."
        raise RefusedError(problem, ("samples", sample.name))
    return replace(sample, sampling=replace(sample.sampling, undersampling=undersampling))
