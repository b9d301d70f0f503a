"""Harrell's correction for optimism, and how often each term is selected."""

from collections.abc import Iterator, Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from reportgen import limits
from reportgen.document import plots
from reportgen.document.blocks import Block, Figure, Table
from reportgen.document.charts import Axis
from reportgen.document.tables import TableBuilder
from reportgen.document.view import View
from reportgen.evaluation.measure import Measure
from reportgen.evaluation.measures.calibration_line import CALIBRATION_SLOPE
from reportgen.models.fitted import FittedRegression
from reportgen.options import Options
from reportgen.results.metrics import METRICS
from reportgen.results.refits import RESAMPLES, record_trouble
from reportgen.results.results import Results
from reportgen.results.rows import Rows
from reportgen.results.rules import Rule
from reportgen.results.shared_rules import TROUBLED_REFITS
from reportgen.results.tables.models import MetricValue
from reportgen.results.tables.validation import Optimism, RefitCounts, SelectionFrequency
from reportgen.sampling.design import Sampling
from reportgen.section import NotApplicableError, Section
from reportgen.study import resampling
from reportgen.study.options import MAIN, OPTIMISM_CORRECTED, PRIMARY
from reportgen.study.study import Study

OPTIMISM = Rule(
    "optimism", section="bootstrap", breach="below", threshold=0.9, value_style="f2", criteria=("calibration_slope",)
)

_STEADY_SHARE = 0.7  # of the resamples, that select a term
_MOST_TERMS_DRAWN = 24


class BootstrapOptions(Options):
    resamples: Annotated[int, Field(ge=2, le=limits.RESAMPLES)] = 200
    """Each repeats imputation, selection and the choice of lambda."""


def _add_corrected(measure: Measure, found: resampling.Corrected, link: str | None, results: Results) -> None:
    estimate = found.estimate
    results.add(
        Optimism(
            model=PRIMARY,
            metric=measure.name,
            apparent=found.apparent,
            optimism=found.optimism,
            corrected=estimate.value,
            simulation_error=found.simulation_error,
            resamples=found.n_resamples,
        )
    )
    results.add(
        MetricValue(
            model=PRIMARY,
            sample=OPTIMISM_CORRECTED,
            link=link,
            metric=measure.name,
            value=estimate.value,
            low=estimate.low,
            high=estimate.high,
        )
    )
    if measure is CALIBRATION_SLOPE:
        results.check(OPTIMISM, estimate.value, model=PRIMARY, sample=OPTIMISM_CORRECTED)


def _add_selection(fitted: FittedRegression, refits: Sequence[resampling.Attempt], results: Results) -> None:
    for index, term in enumerate(fitted.procedure.base.design.terms):
        share = sum(index in refit.terms for refit in refits) / len(refits)
        is_selected = index in fitted.training.terms
        results.add(SelectionFrequency(model=PRIMARY, term=term.name, share=share, selected=is_selected))


def _require_a_choice(sampling: Sampling) -> None:
    """Without one, every resample is the sample itself, and the model seems to have no optimism."""
    if sampling.is_one_cluster:
        raise NotApplicableError("one_cluster")
    if sampling.strata is None:
        return
    if sampling.clusters is None:
        in_strata = np.bincount(sampling.strata, sampling.people)
    else:
        in_strata = np.bincount(sampling.numbered_clusters[1])
    if in_strata.max() < 2:
        raise NotApplicableError("strata_of_one", of_clusters=sampling.clusters is not None)


def compute(study: Study, options: BootstrapOptions, results: Results) -> None:
    model = study.primary
    fitted = model.fitted
    if fitted is None or fitted.fit.status in ("failed", "separated"):
        raise NotApplicableError("no_usable_fit")
    _require_a_choice(fitted.sampling)
    apparent = study.evaluate(model, MAIN)
    outcome = apparent.outcome
    seed = study.options.seed
    optimisms, refits = resampling.bootstrap(PRIMARY, fitted.procedure, outcome, options.resamples, seed, study.workers)
    record_trouble(refits, results, model=PRIMARY, kind=RESAMPLES, section="bootstrap")
    for measure, own in zip(outcome.headline_measures, optimisms, strict=True):
        _add_corrected(measure, resampling.corrected(measure, apparent.scored, own), model.link, results)
    if model.options.select or model.options.penalty == "lasso":
        _add_selection(fitted, refits, results)


def _table(view: View) -> Table:
    def corrected(row: Optimism) -> tuple[float, float, float]:
        estimate = view.metric(row.metric, OPTIMISM_CORRECTED)
        return row.corrected, estimate.low, estimate.high

    table = TableBuilder(view[Optimism])
    table.add(view.say("measure"), lambda row: METRICS[row.metric].title)
    table.add(view.say("apparent"), Optimism.apparent, style="f4")
    table.add(view.say("optimism"), Optimism.optimism, style="f4")
    table.add(view.say("corrected"), corrected, style="f4")
    table.add(view.say("simulation_error"), Optimism.simulation_error, style="f4")
    table.add(view.say("resamples"), Optimism.resamples, style="whole")
    return table.build(view.say("table_caption"))


def _selection_figure(view: View, terms: Rows[SelectionFrequency]) -> Figure:
    drawn = terms[:_MOST_TERMS_DRAWN]
    labels = [view.term(row.term) if row.selected else f"{view.term(row.term)} †" for row in drawn]
    axis = Axis(view.say("share_selecting"), "percent", (0, 1.02))
    panel = plots.dots(drawn, [SelectionFrequency.share], labels, axis)
    all_selected = all(row.selected for row in drawn)
    caption = view.say("figure_caption", n_drawn=len(drawn), n_terms=len(terms), all_selected=all_selected)
    return Figure(caption, [panel], columns=1, height=plots.dots_height(len(drawn)))


def present(view: View) -> Iterator[Block]:
    terms = view[SelectionFrequency].ordered(SelectionFrequency.share, descending=True)
    selected = terms.where(SelectionFrequency.selected)
    yield view.lead(
        auc=view[Optimism].first(Optimism.metric == "auc"),
        slope=view[Optimism].first(Optimism.metric == "calibration_slope"),
        corrected_auc=view.metric("auc", OPTIMISM_CORRECTED),
        corrected_slope=view.metric("calibration_slope", OPTIMISM_CORRECTED),
        n_resamples=view[RefitCounts].where(RefitCounts.kind == RESAMPLES)[0].refits,
        candidates=terms,
        selected=selected,
        unsteady=[view.term(row.term) for row in selected if row.share < _STEADY_SHARE],
        steady_share=_STEADY_SHARE,
    )
    yield _table(view)
    if terms:
        yield _selection_figure(view, terms)


SECTION = Section(
    name="bootstrap",
    part="validation",
    options=BootstrapOptions,
    writes=[Optimism, MetricValue, RefitCounts, SelectionFrequency],
    rules=[OPTIMISM, TROUBLED_REFITS],
    compute=compute,
    present=present,
)
