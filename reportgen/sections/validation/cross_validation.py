"""Performance on rows that each refit did not see."""

from collections.abc import Iterator

import numpy as np

from reportgen.document import untyped_plots as plots
from reportgen.document.blocks import Block, TableColumn, table
from reportgen.document.view import View
from reportgen.formula.syntax import quote
from reportgen.results.refits import record_trouble
from reportgen.results.results import Results
from reportgen.results.shared_rules import TROUBLED_REFITS
from reportgen.section import NotApplicableError, Section
from reportgen.study.options import CROSS_VALIDATED, MAIN, CrossValidationOptions
from reportgen.study.study import Study


def compute(study: Study, options: CrossValidationOptions, results: Results) -> None:
    if not study.out_of_fold:
        raise NotApplicableError("No model was fitted on this data.")
    results.add("samples", **results["samples"].where(sample=MAIN)[0] | {"sample": CROSS_VALIDATED})
    results.add(
        "folds", folds=len(np.unique(study.folds[0].fold)), repeats=len(study.folds), column=options.fold_column
    )
    for name, (_, refits) in study.out_of_fold.items():
        record_trouble(name, refits, "folds", "cross_validation", results)


def present(view: View) -> Iterator[Block]:
    models = view["refits"].where(kind="folds").column("model")
    first = {sample: view.metric("auc", sample, models[0]) for sample in (MAIN, CROSS_VALIDATED)}
    yield view.lead(
        folds=view["folds"][0],
        model=models[0],
        apparent=first[MAIN],
        auc=first[CROSS_VALIDATED],
        slope=view.metric("calibration_slope", CROSS_VALIDATED, models[0]),
    )
    yield table(
        "Apparent and cross-validated performance.",
        [
            {"model": model, "sample": sample}
            for model in (models[:1] if view.shows("comparison") else models)
            for sample in first
        ],
        TableColumn("Sample", view.of_sample),
        *map(view.measure, ("auc", "brier", "deviance_loss", "pearson_loss", "calibration_slope")),
        group=view.of_model,
    )
    # The calibration section already shows the primary model.
    shown = [model for model in models if model != "primary" or not view.shows("calibration")][:4]
    panels = [
        plots.calibration(
            view,
            sample,
            f"{view.of_model({'model': model})}, {'apparent' if sample == MAIN else 'cross-validated'}",
            model,
        )
        for model in shown
        for sample in first
    ]
    yield plots.grid("Calibration on the fitted rows and out of fold.", panels)


SECTION = Section(
    name="cross_validation",
    part="Validation",
    present=present,
    compute=compute,
    options=CrossValidationOptions,
    rules=[TROUBLED_REFITS],
    expressions=lambda options: [quote(options.fold_column)] if options.fold_column else [],
)
