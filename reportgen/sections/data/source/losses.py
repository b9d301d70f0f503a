"""The rows that were lost to gaps or unseen levels: how many they are, and whether they differ from the rest."""

import numpy as np

from reportgen.arrays import Array
from reportgen.evaluation.tallies import Rate, Tallies
from reportgen.formula.syntax import show
from reportgen.results.results import Results
from reportgen.results.rules import Rule
from reportgen.results.tables.data import FlowStep, Loss
from reportgen.stats.estimates import chi_square, ratio
from reportgen.study.options import MAIN
from reportgen.study.sample import Sample
from reportgen.study.study import Study

DROPPED_ROWS = Rule(
    "dropped_rows", section="data", breach="above", threshold=0.1, threshold_style="share", value_style="percent"
)
MISSING_OUTCOME = Rule("missing_outcome", section="data", value_style="percent")
DROPPED_EVENT_RATE = Rule("dropped_event_rate", section="data", breach="below", threshold=0.05, value_style="p")

_FEW_UNKNOWN = 0.01  # a share of unknown outcomes that is only noted


def check_gaps(study: Study, sample: Sample, results: Results) -> None:
    """A row without an outcome falls under one rule, and a row with any other gap under another."""
    if sample.eligible is None:
        return
    outcome_columns = [show(study.inputs.outcome, str), *study.inputs.outcome_columns]
    gaps = [step for step in sample.flow if step.reason == "missing"]
    flow = results[FlowStep].of(sample=sample.name)
    if incomplete := sum(step.people for step in gaps if step.subject not in outcome_columns):
        results.check(DROPPED_ROWS, incomplete / sample.eligible.n_people, sample=sample.name, rests_on=flow)
    if unknown := sum(step.people for step in gaps if step.subject in outcome_columns):
        share = unknown / sample.eligible.n_people
        results.flag(
            MISSING_OUTCOME,
            sample=sample.name,
            rows=unknown,
            value=share,
            status="note" if share < _FEW_UNKNOWN else "warn",
            rests_on=flow,
        )


def _rates_by_design(study: Study, sample: Sample, eligible: Sample, y: Array) -> tuple[Rate, Rate]:
    """Random samples were drawn after the rows with gaps had left, so their rows were kept too."""
    kept = [sample]
    if sample.name == MAIN:
        kept += [study.samples[name] for name, options in study.options.samples.items() if options.fraction]
    is_kept = np.isin(eligible.places, np.concatenate([each.places for each in kept]))
    known = ~np.isnan(y)
    tallies = Tallies.of(is_kept[known].astype(int), 2, y[known], eligible.sampling.take(known))
    return tallies.event_rate(np.array([0])), tallies.event_rate(np.array([1]))


def _rates(study: Study, loss: Loss, sample: Sample) -> tuple[Rate, Rate]:
    """Among the rows that were lost, and among those that were kept."""
    eligible = sample.eligible
    if not sample.sampling.is_simple and eligible and eligible.y is not None:
        return _rates_by_design(study, sample, eligible, eligible.y)
    lost = Rate(loss.events / loss.with_outcome, loss.with_outcome)
    return lost, Rate(sample.n_events / sample.n_people, sample.n_people)


def _compare_event_rates(study: Study, loss: Loss, sample: Sample, results: Results) -> None:
    """Pearson's test of two proportions."""
    if sample.y is None or not loss.with_outcome:
        return
    lost, kept = _rates(study, loss, sample)
    if not (lost.has_error and kept.has_error):
        return
    pooled = (lost.effective_events + kept.effective_events) / (lost.effective_size + kept.effective_size)
    variance = pooled * (1 - pooled) * (ratio(1, lost.effective_size) + 1 / kept.effective_size)
    p_value = chi_square(ratio((lost.value - kept.value) ** 2, variance), 1).p_value
    results.check(
        DROPPED_EVENT_RATE,
        p_value,
        sample=sample.name,
        dropped=lost.value,
        kept=kept.value,
        are_weighted=sample.sampling.sampling_weights is not None,
        rests_on=[loss],
    )


def record(study: Study, sample: Sample, results: Results) -> None:
    steps = [step for step in sample.flow if step.reason in ("missing", "unseen")]
    if not steps:
        return
    loss = Loss(
        sample=sample.name,
        rows=sum(step.people for step in steps),
        with_outcome=sum(step.with_outcome for step in steps),
        events=sum(step.events for step in steps),
    )
    results.add(loss)
    _compare_event_rates(study, loss, sample, results)
