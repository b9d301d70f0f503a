"""Harrell's correction for optimism, and how often each term is selected."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
from pydantic import Field

from reportgen import limits
from reportgen.document import untyped_plots as plots
from reportgen.document.blocks import Block, Figure, TableColumn, table
from reportgen.document.charts import Axis
from reportgen.document.view import View
from reportgen.options import Options
from reportgen.results.metrics import METRICS
from reportgen.results.refits import record_trouble
from reportgen.results.results import Results
from reportgen.results.rules import Rule
from reportgen.results.shared_rules import TROUBLED_REFITS
from reportgen.results.untyped import OldRows
from reportgen.section import NotApplicableError, Section
from reportgen.stats.weighted import mean_and_sd
from reportgen.study import resampling
from reportgen.study.options import OPTIMISM_CORRECTED, PRIMARY
from reportgen.study.study import Study

OPTIMISM = Rule(
    "optimism", section="bootstrap", breach="below", threshold=0.9, value_style="f2", criteria=("calibration_slope",)
)


class BootstrapOptions(Options):
    resamples: Annotated[int, Field(ge=2, le=limits.RESAMPLES)] = 200
    """Each repeats imputation, selection and the choice of lambda."""


def compute(study: Study, options: BootstrapOptions, results: Results) -> None:
    model, fitted = study.primary, study.primary.fitted
    if fitted is None or fitted.fit.status in ("failed", "separated"):
        raise NotApplicableError("It needs a usable model that was fitted on this data.")
    apparent, refits = resampling.bootstrap(PRIMARY, fitted, options.resamples, study.workers)
    record_trouble(PRIMARY, refits, "resamples", "bootstrap", results)
    for metric, value, optimisms in zip(
        resampling.OPTIMISM_METRICS, apparent, np.array([r.values for r in refits]).T, strict=True
    ):
        usable = np.isfinite(optimisms)
        mean, spread = mean_and_sd(optimisms[usable], np.ones(usable.sum()))
        error = spread / np.sqrt(max(usable.sum(), 1))
        results.add(
            "optimism",
            model=PRIMARY,
            metric=metric,
            apparent=value,
            optimism=mean,
            corrected=value - mean,
            simulation_error=error,
            resamples=usable.sum(),
        )
        results.add(
            "metrics",
            model=PRIMARY,
            sample=OPTIMISM_CORRECTED,
            link=model.link,
            metric=metric,
            value=value - mean,
            low=np.nan,
            high=np.nan,
        )
        if metric == "calibration_slope":
            results.check(OPTIMISM, value - mean, model=PRIMARY, sample=OPTIMISM_CORRECTED)
    if model.options.select or model.options.penalty == "lasso":
        for i, term in enumerate(fitted.procedure.base.design.terms):
            share = np.mean([i in refit.terms for refit in refits])
            results.add(
                "selection_frequency", model=PRIMARY, term=term.name, share=share, selected=i in fitted.estimated.terms
            )


def present(view: View) -> Iterator[Block]:
    rows, shares = view["optimism"], view["selection_frequency"].ordered("share", descending=True)
    shaky = [view.term(row["term"]) for row in shares.where(selected=True) if row["share"] < 0.7]
    yield view.lead(
        auc=rows.first(metric="auc"),
        slope=rows.first(metric="calibration_slope"),
        refits=view["refits"].first(kind="resamples"),
        shares=shares,
        shaky=shaky,
    )
    names = {
        "apparent": "Apparent",
        "optimism": "Optimism",
        "corrected": "Corrected",
        "simulation_error": "Simulation error",
    }
    yield table(
        "Performance corrected for optimism.",
        rows,
        TableColumn("Measure", lambda row: METRICS[row["metric"]].title),
        *(TableColumn(title, key, "f4") for key, title in names.items()),
        TableColumn("Resamples", "resamples", "whole"),
    )
    if shown := OldRows(shares[:24]):
        labels = [view.term(row["term"]) + ("" if row["selected"] else " †") for row in shown]
        panel = plots.dots(shown, ["share"], labels, Axis("Resamples that select the term", "percent", (0, 1.02)))
        yield Figure(view.say("figure", shown=shown, terms=len(shares)), [panel], 1, plots.dots_height(len(shown)))


SECTION = Section(
    name="bootstrap",
    part="Validation",
    present=present,
    compute=compute,
    options=BootstrapOptions,
    rules=[OPTIMISM, TROUBLED_REFITS],
)
