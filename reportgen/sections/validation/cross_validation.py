"""Performance on rows that each refit did not see."""

from collections.abc import Iterator, Sequence

import numpy as np

from reportgen.document import plots
from reportgen.document.blocks import Block, Figure, Table, Text
from reportgen.document.tables import TableBuilder
from reportgen.document.view import View
from reportgen.formula.syntax import quote
from reportgen.results.refits import FOLDS, record_trouble
from reportgen.results.results import Results
from reportgen.results.shared_rules import TROUBLED_REFITS
from reportgen.results.tables.data import SampleCounts
from reportgen.results.tables.shapes import OfEvaluation
from reportgen.results.tables.validation import FoldPlan, RefitCounts
from reportgen.section import NotApplicableError, Section
from reportgen.study.options import CROSS_VALIDATED, MAIN, PRIMARY, CrossValidationOptions
from reportgen.study.study import Study

_SAMPLES = (MAIN, CROSS_VALIDATED)
_MEASURES = ("auc", "brier", "deviance_loss", "pearson_loss", "calibration_slope")
_WITH_INTERVALS = ("auc", "brier")  # a third would not fit the page
_MOST_MODELS_DRAWN = 4


def compute(study: Study, options: CrossValidationOptions, results: Results) -> None:
    if study.main.sampling.is_one_cluster and any(model.fitted for model in study.variants):
        raise NotApplicableError("one_cluster")
    if not study.out_of_fold:
        raise NotApplicableError("nothing_fitted")
    n_folds = len(np.unique(study.folds[0].fold))
    results.add(FoldPlan(folds=n_folds, repeats=len(study.folds), column=options.fold_column))
    main = results[SampleCounts].of(sample=MAIN)[0]
    results.add(
        SampleCounts(
            sample=CROSS_VALIDATED,
            rows=main.rows,
            events=main.events,
            rate=main.rate,
            population_rate=main.population_rate,
        )
    )
    for model, validated in study.out_of_fold.items():
        record_trouble(validated.attempts, results, model=model, kind=FOLDS, section="cross_validation")


def _table(view: View, models: Sequence[str]) -> Table:
    if view.shows("comparison"):  # it has the measures of all models
        models = models[:1]
    table = TableBuilder(OfEvaluation(model=model, sample=sample) for model in models for sample in _SAMPLES)
    table.add(view.say("sample"), view.of_sample)
    for metric in _MEASURES:
        view.add_measure(table, metric, interval=metric in _WITH_INTERVALS)
    return table.build(view.say("table_caption"), group=view.of_model)


def _figure(view: View, models: Sequence[str]) -> Figure:
    if view.shows("calibration"):  # it has the primary model's charts
        models = [model for model in models if model != PRIMARY]
    panels = []
    for model in models[:_MOST_MODELS_DRAWN]:
        for sample in _SAMPLES:
            title = view.say("panel_title", model=view.model(model), is_apparent=sample == MAIN)
            panels.append(plots.calibration(view, sample, title, model))
    return plots.grid(view.say("figure_caption"), panels)


def present(view: View) -> Iterator[Block]:
    plan = view[FoldPlan][0]
    models = view[RefitCounts].where(RefitCounts.kind == FOLDS).column(RefitCounts.model)
    first = models[0]
    yield view.lead(
        plan=plan,
        model=first,
        is_primary=first == PRIMARY,
        apparent=view.metric("auc", MAIN, first).value,
        auc=view.metric("auc", CROSS_VALIDATED, first).value,
        slope=view.metric("calibration_slope", CROSS_VALIDATED, first).value,
    )
    yield _table(view, models)
    yield _figure(view, models)
    yield Text(view.say("closing_note", plan=plan), "note")


SECTION = Section(
    name="cross_validation",
    part="validation",
    options=CrossValidationOptions,
    reads=[SampleCounts],
    writes=[FoldPlan, SampleCounts, RefitCounts],
    rules=[TROUBLED_REFITS],
    compute=compute,
    present=present,
    expressions=lambda options: [quote(options.fold_column)] if options.fold_column else [],
)
