"""Whether predicted risks agree with observed rates."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from reportgen import limits
from reportgen.document import plots
from reportgen.document.blocks import Block, Table, Text
from reportgen.document.further_measures import further_measures
from reportgen.document.kinds_of_error import kinds_of_error
from reportgen.document.tables import TableBuilder
from reportgen.document.view import View
from reportgen.evaluation.calibration import n_certain
from reportgen.evaluation.calibration_curve import calibration_curve
from reportgen.options import Options
from reportgen.results.designs import is_one_cluster, is_weighted, unweighted
from reportgen.results.metrics import by_construction, measure_in
from reportgen.results.results import Results
from reportgen.results.rows import Rows
from reportgen.results.rules import Rule
from reportgen.results.shared_rules import CALIBRATION_SLOPE, OBSERVED_EXPECTED, RISKS_OUTSIDE
from reportgen.results.table import Count
from reportgen.results.tables.conclusions import Review
from reportgen.results.tables.models import EvaluationCounts, MetricValue, ModelDefinition
from reportgen.results.tables.performance import CalibrationGroup, CalibrationPoint
from reportgen.results.tables.shapes import OfEvaluation
from reportgen.section import Section, scored
from reportgen.stats.estimates import Z95
from reportgen.study.evaluation import Evaluation
from reportgen.study.options import PRIMARY
from reportgen.study.study import Study

Departure = Literal["untested", "chance", "negative", "near_zero", "under_1", "over_1"]
_MOST_SAMPLES_IN_THE_LEAD = 3


class CalibrationOptions(Options):
    groups: Annotated[int, Field(ge=2, le=limits.GROUPS)] = 10
    """Groups of risk in the figure."""


class CertainRisks(OfEvaluation, table="certain_risks"):
    """The rows of a sample with a risk of exactly 0 or 1, which the slope and the curve leave out."""

    rows: Count


def compute(study: Study, options: CalibrationOptions, results: Results) -> None:
    for evaluation in study.evaluations(*study.models.values()):
        if not evaluation.has_risks:
            continue
        _add_groups(evaluation, options.groups, results)
        _add_curve(evaluation, results)
        if certain := n_certain(evaluation.scored):
            results.add(CertainRisks(**evaluation.key, rows=certain))
        _judge(CALIBRATION_SLOPE, "calibration_slope", evaluation, results)
        _judge(OBSERVED_EXPECTED, "observed_expected", evaluation, results)
    scored(study)  # last, because challengers may have risks where the primary model has none


def _add_groups(evaluation: Evaluation, n_groups: int, results: Results) -> None:
    risks = evaluation.scored
    groups = risks.groups(n_groups)
    tallies = groups.tallies
    for place in range(tallies.n_groups):
        rate = tallies.event_rate(np.array([place]))
        observed = rate.estimate()
        mean_risk = groups.expected[place] / tallies.weights.both[place]
        with np.errstate(over="ignore"):  # the log link can give a new row any risk at all
            margin = Z95 * np.sqrt(np.maximum(mean_risk * (1 - mean_risk), 0) / rate.effective_size)
        if not rate.has_error:
            margin = np.nan
        chance_low, chance_high = risks.rate_in_population(np.clip([mean_risk - margin, mean_risk + margin], 0, 1))
        results.add(
            CalibrationGroup(
                **evaluation.key,
                group=place + 1,
                rows=tallies.people.both[place],
                events=tallies.people.events[place],
                share=tallies.population.both[place] / tallies.population.total,
                predicted=groups.predicted[place],
                observed=observed.value,
                low=observed.low,
                high=observed.high,
                chance_low=chance_low,
                chance_high=chance_high,
            )
        )


def _add_curve(evaluation: Evaluation, results: Results) -> None:
    if curve := evaluation.scored.once(calibration_curve):
        for x, y, low, high in zip(curve.predicted, *curve.observed, strict=True):
            results.add(CalibrationPoint(**evaluation.key, x=x, y=y, low=low, high=high))


def _departure(measure: MetricValue) -> Departure:
    """How a measure that should be 1 stands to it."""
    is_clear = measure.low > 1 or measure.high < 1
    if not is_clear:
        return "chance"
    if measure.high < 0:
        return "negative"
    if measure.metric == "calibration_slope" and measure.low <= 0:
        return "near_zero"
    return "over_1" if measure.value > 1 else "under_1"


def _judge(rule: Rule, metric: str, evaluation: Evaluation, results: Results) -> None:
    """A challenger gets a finding only where it is clearly off, and only in a sample that is judged."""
    if by_construction(metric, evaluation.role):
        return
    measure = measure_in(results, metric, evaluation.whole.name, evaluation.model.name)
    # A single cluster cannot show that a miss is chance, so there the value alone decides.
    departure = _departure(measure) if evaluation.scored.df >= 1 else "untested"
    is_clearly_off = departure not in ("chance", "untested") and results.breaches(rule, measure.value)
    if measure.model == PRIMARY or (is_clearly_off and results.judges(measure.sample)):
        results.check(
            rule,
            measure.value,
            status="note" if departure == "chance" else None,
            model=measure.model,
            sample=measure.sample,
            estimate=(measure.value, measure.low, measure.high),
            departure=departure,
        )


@dataclass(frozen=True)
class _InTheLead:
    """What the lead says of one sample."""

    counts: EvaluationCounts
    observed_expected: MetricValue
    slope: MetricValue
    ici: MetricValue
    certain: CertainRisks | None
    has_risks_outside: bool
    is_one_cluster: bool


def _in_the_lead(view: View, counts: EvaluationCounts) -> _InTheLead:
    outside = view.results.raised(RISKS_OUTSIDE).of(model=PRIMARY, sample=counts.sample)
    return _InTheLead(
        counts=counts,
        observed_expected=view.metric("observed_expected", counts.sample),
        slope=view.metric("calibration_slope", counts.sample),
        ici=view.metric("ici", counts.sample),
        certain=view.own(CertainRisks).of(sample=counts.sample).first(),
        has_risks_outside=any(finding.subject is None for finding in outside),  # a subject is another link
        is_one_cluster=is_one_cluster(view.results, counts.sample),
    )


def present(view: View) -> Iterator[Block]:
    samples = view.in_order(view.own(EvaluationCounts))
    spoken_of = view.under_review[:_MOST_SAMPLES_IN_THE_LEAD] or samples[:1]
    yield view.lead(
        samples=[_in_the_lead(view, counts) for counts in spoken_of],
        has_only_fitted_rows=all(counts.role == "fitted" for counts in samples),
    )
    panels = [plots.calibration(view, counts.sample, view.of_sample(counts)) for counts in samples]
    has_intervals = not all(is_one_cluster(view.results, counts.sample) for counts in samples)
    drawn = samples.column(EvaluationCounts.sample)
    caption = view.say(
        "figure_caption",
        has_intervals=has_intervals,
        has_weights=any(is_weighted(view.results, sample) for sample in drawn),
        unweighted=unweighted(view.results, drawn),
    )
    yield plots.grid(caption, panels, height=54)
    yield _table(view, samples)
    yield _accuracy_table(view, samples)
    yield further_measures(view, drawn, of_risks=True)
    yield Text(view.say("closing_note", has_intervals=has_intervals), "note")


def _table(view: View, samples: Rows[EvaluationCounts]) -> Table:
    table = TableBuilder(samples)
    table.add(view.say("sample"), lambda row: view.say("marked_sample", name=view.of_sample(row), role=row.role))
    view.add_measure(table, "observed_expected", view.say("observed_over_expected"), interval=True)
    view.add_measure(table, "calibration_in_the_large", view.say("in_the_large"), interval=True)
    view.add_measure(table, "calibration_slope", view.say("slope"), interval=True)
    view.add_measure(table, "ici", interval=True)
    note = view.say("by_construction", roles=samples.column(EvaluationCounts.role))
    return table.build(view.say("table_caption"), note=note)


def _accuracy_table(view: View, samples: Rows[EvaluationCounts]) -> Table:
    table = TableBuilder(samples)
    table.add(view.say("sample"), view.of_sample)
    for metric in ("brier", "scaled_brier", "nagelkerke"):
        view.add_measure(table, metric, interval=True)
    return table.build(view.say("accuracy_caption"), note=view.say("under_accuracy"))


SECTION = Section(
    name="calibration",
    part="performance",
    options=CalibrationOptions,
    reads=[ModelDefinition, MetricValue, Review],
    writes=[CalibrationGroup, CalibrationPoint, CertainRisks],
    rules=[CALIBRATION_SLOPE, OBSERVED_EXPECTED],
    compute=compute,
    present=present,
    method_facts=kinds_of_error,
    always_computed=True,
    in_summary=True,
)
