"""How well the model ranks events above non-events."""

from collections.abc import Iterator
from typing import TypeVar

import numpy as np
from scipy import special

from reportgen.arrays import Array
from reportgen.document import plots
from reportgen.document.blocks import Block, Figure, Table
from reportgen.document.charts import Axis
from reportgen.document.further_measures import further_measures
from reportgen.document.kinds_of_error import kinds_of_error
from reportgen.document.tables import TableBuilder
from reportgen.document.view import View
from reportgen.evaluation.ranking import histogram, roc_curve
from reportgen.results.designs import is_one_cluster, is_weighted, unweighted
from reportgen.results.metrics import measure_in
from reportgen.results.results import Results
from reportgen.results.rows import Rows
from reportgen.results.rules import Rule
from reportgen.results.shared_rules import DISCRIMINATION, REVERSED
from reportgen.results.tables.conclusions import Review
from reportgen.results.tables.models import BaselineSummary, EvaluationCounts, MetricValue, ModelDefinition
from reportgen.results.tables.performance import Bar, LogOddsBar, RiskBar, RocPoint
from reportgen.section import NoOptions, Section, scored
from reportgen.stats.estimates import ratio
from reportgen.stats.weighted import with_finite_ends
from reportgen.study.evaluation import Evaluation
from reportgen.study.options import MAIN, PRIMARY
from reportgen.study.study import RISK, Study

B = TypeVar("B", bound=Bar)

AUC_LOSS = Rule("auc_loss", section="discrimination", breach="above", threshold=0.05)
_AUC_OF_GUESSING = 0.5
_LEAST_RISK_DRAWN = 1e-3  # as log-odds, of which a risk of 0 or 1 has none
_MOST_SAMPLES_IN_THE_LEAD = 3


def compute(study: Study, _: NoOptions, results: Results) -> None:
    for evaluation in study.evaluations(*study.models.values()):
        if evaluation.scored.has_both_outcomes:
            _add_roc_curve(evaluation, results)
        _add_risk_histogram(evaluation, results)
        if len(study.models) > 1 and evaluation.has_risks and evaluation.whole.name == MAIN:
            _add_log_odds_histogram(evaluation, results)
    for evaluation in scored(study, risks=False, both_outcomes=True):
        if not results.judges(evaluation.whole.name):
            continue
        auc = measure_in(results, "auc", evaluation.whole.name)
        _judge_size(auc, results)
        if evaluation.role == "new":
            _judge_direction(auc, results)
        if evaluation.role != "fitted":
            _judge_loss(study, auc, results)


def _add_roc_curve(evaluation: Evaluation, results: Results) -> None:
    for x, y, riskier in roc_curve(evaluation.scored):
        results.add(RocPoint(**evaluation.key, x=x, y=y, riskier=riskier))


def _bars(table: type[B], evaluation: Evaluation, values: Array, *, sign: int = 1) -> Iterator[B]:
    bars = histogram(values, evaluation.scored)
    share_of_events = ratio(bars.weights.events, bars.weights.total_events)
    share_of_non_events = ratio(bars.weights.non_events, bars.weights.total_non_events)
    for place in range(len(share_of_events)):
        yield table(
            model=evaluation.model.name,
            sample=evaluation.whole.name,
            from_=sign * bars.edges[place],
            to=sign * bars.edges[place + 1],
            rows=bars.people.both[place],
            events=bars.people.events[place],
            bins=1,
            share_of_events=share_of_events[place],
            share_of_others=share_of_non_events[place],
        )


def _add_risk_histogram(evaluation: Evaluation, results: Results) -> None:
    risks = evaluation.scored.risk
    has_infinite = np.isinf(risks).any()
    for bar in _bars(RiskBar, evaluation, with_finite_ends(risks), sign=evaluation.model.sign_of_points):
        if has_infinite:
            bar.has_infinite = True
        results.add(bar)


def _add_log_odds_histogram(evaluation: Evaluation, results: Results) -> None:
    risks = evaluation.scored.risk.clip(_LEAST_RISK_DRAWN, 1 - _LEAST_RISK_DRAWN)
    results.extend(_bars(LogOddsBar, evaluation, special.logit(risks)))


def _judge_size(auc: MetricValue, results: Results) -> None:
    has_few_events = bool(results[Review].of(sample=auc.sample).where(Review.too_few))
    is_unsure = has_few_events and not results.breaches(DISCRIMINATION, auc.high)
    results.check(
        DISCRIMINATION,
        auc.value,
        status="note" if is_unsure else None,
        model=auc.model,
        sample=auc.sample,
        is_unsure=is_unsure,
    )


def _judge_direction(auc: MetricValue, results: Results) -> None:
    # With no overlap at all there is no interval, and no doubt.
    if auc.high < _AUC_OF_GUESSING or auc.value == 0:
        results.flag(REVERSED, model=auc.model, sample=auc.sample)


def _earlier_auc(study: Study, results: Results) -> tuple[float, str | None]:
    """The AUC that other rows are compared with, and where it comes from."""
    if study.primary.fitted:
        return measure_in(results, "auc", MAIN).value, "fitted_here"
    if study.baseline:
        return study.baseline.fairest_auc
    return np.nan, None


def _judge_loss(study: Study, auc: MetricValue, results: Results) -> None:
    earlier, origin = _earlier_auc(study, results)
    is_clear = auc.high < earlier
    results.check(
        AUC_LOSS,
        earlier - auc.value,
        status=None if is_clear else "note",
        model=auc.model,
        sample=auc.sample,
        auc=auc.value,
        earlier=earlier,
        origin=origin,
        is_clear=is_clear,
    )


def present(view: View) -> Iterator[Block]:
    samples = view.in_order(view.own(EvaluationCounts).where(EvaluationCounts.both_outcomes))
    under_review = view.under_review.where(EvaluationCounts.both_outcomes)
    yield view.lead(
        samples=under_review[:_MOST_SAMPLES_IN_THE_LEAD] or samples[:1],
        in_one_cluster=[row.sample for row in samples if is_one_cluster(view.results, row.sample)],
        apparent=view.metric("auc", MAIN),
        baseline=view[BaselineSummary].having(BaselineSummary.auc).first(),
    )
    yield _figure(view, samples.column(EvaluationCounts.sample))
    yield _table(view, samples)
    yield further_measures(view, samples.column(EvaluationCounts.sample), of_risks=False)


def _figure(view: View, samples: list[str]) -> Figure:
    curves = plots.roc(view, plots.by_sample(view, RocPoint, samples), view.say("roc_curve"))
    bars = view[RiskBar].of(model=PRIMARY, sample=samples[0])
    axis = Axis(view.label(RISK), "number" if view.primary.kind == "score" else "percent")
    histograms = plots.by_outcome(view, bars, axis, view.say("by_outcome"))
    caption = view.say(
        "figure_caption",
        sample=samples[0],
        is_weighted=is_weighted(view.results, samples[0]),
        has_infinite=any(bar.has_infinite for bar in bars),
    )
    return Figure(caption, [curves, histograms], height=64)


def _table(view: View, samples: Rows[EvaluationCounts]) -> Table:
    table = TableBuilder(samples)
    table.add(view.say("sample"), view.of_sample)
    table.add(view.say("rows"), EvaluationCounts.rows, style="count")
    table.add(view.say("events"), EvaluationCounts.events, style="count")
    view.add_measure(table, "auc", interval=True)
    view.add_measure(table, "gini", interval=True)
    view.add_measure(table, "ks")
    has_weights = any(is_weighted(view.results, row.sample) for row in samples)
    note = view.say("under_weights", unweighted=unweighted(view.results, [row.sample for row in samples]))
    return table.build(view.say("table_caption"), note=note if has_weights else "")


SECTION = Section(
    name="discrimination",
    part="performance",
    options=NoOptions,
    reads=[ModelDefinition, MetricValue, Review],
    writes=[RocPoint, RiskBar, LogOddsBar],
    rules=[DISCRIMINATION, REVERSED, AUC_LOSS],
    compute=compute,
    present=present,
    method_facts=kinds_of_error,
    always_computed=True,
    in_summary=True,
)
