"""The rows that were lost to gaps or unseen levels: how many they are, and whether they differ from the rest."""

from reportgen.formula.syntax import show
from reportgen.results.results import Results
from reportgen.results.rules import Rule
from reportgen.results.tables.data import FlowStep, Loss
from reportgen.stats.tails import chi_square, ratio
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
    if incomplete := sum(step.rows for step in gaps if step.subject not in outcome_columns):
        results.check(DROPPED_ROWS, incomplete / sample.eligible.total, sample=sample.name, rests_on=flow)
    if unknown := sum(step.rows for step in gaps if step.subject in outcome_columns):
        share = unknown / sample.eligible.total
        results.flag(
            MISSING_OUTCOME,
            sample=sample.name,
            rows=unknown,
            value=share,
            status="note" if share < _FEW_UNKNOWN else "warn",
            rests_on=flow,
        )


def _compare_event_rates(loss: Loss, sample: Sample, results: Results) -> None:
    """Pearson's test of two proportions."""
    if sample.y is None or not loss.with_outcome:
        return
    kept_events = sample.weights @ sample.y
    kept_rate = kept_events / sample.total
    lost_rate = loss.events / loss.with_outcome
    pooled_rate = (kept_events + loss.events) / (sample.total + loss.with_outcome)
    variance = pooled_rate * (1 - pooled_rate) * (1 / loss.with_outcome + 1 / sample.total)
    p_value = chi_square(ratio((lost_rate - kept_rate) ** 2, variance), 1).p_value
    results.check(DROPPED_EVENT_RATE, p_value, sample=sample.name, dropped=lost_rate, kept=kept_rate, rests_on=[loss])


def record(sample: Sample, results: Results) -> None:
    steps = [step for step in sample.flow if step.reason in ("missing", "unseen")]
    if not steps:
        return
    loss = Loss(
        sample=sample.name,
        rows=sum(step.rows for step in steps),
        with_outcome=sum(step.with_outcome for step in steps),
        events=sum(step.events for step in steps),
    )
    results.add(loss)
    _compare_event_rates(loss, sample, results)
