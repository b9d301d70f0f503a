"""Pearson residuals against the fit and each numeric predictor; their local variance; binned residuals."""

from collections.abc import Iterator

import numpy as np

from reportgen.document import untyped_plots as plots
from reportgen.document.blocks import Block, Figure
from reportgen.document.charts import Axis, Band, Guide, Mark, Panel, Points
from reportgen.document.view import View
from reportgen.evaluation.grades import binomial_p
from reportgen.results.results import Results
from reportgen.results.rules import Rule
from reportgen.results.untyped import from_columns
from reportgen.section import NoOptions, NotApplicableError, Section
from reportgen.stats.links import LINKS
from reportgen.stats.regression import Fit
from reportgen.stats.smooth import smooth
from reportgen.stats.tails import Z95, ratio
from reportgen.stats.weighted import grid_counts, quantile_groups
from reportgen.study.options import MAIN, PRIMARY
from reportgen.study.study import Study

BINNED_RESIDUALS = Rule("binned_residuals", section="residuals", breach="below", threshold=0.01, value_style="p")

_ETA = "(linear predictor)"
_PREDICTORS = 7


def _bins(fit: Fit, results: Results) -> None:
    weights, y = fit.likelihood.weights, fit.likelihood.y
    group = quantile_groups(fit.eta, weights, int(np.clip(np.sqrt(fit.likelihood.total) / 2, 5, 40)))
    rows = np.bincount(group, weights)

    def mean(values: np.ndarray) -> np.ndarray:
        return np.bincount(group, weights * values) / rows

    residual, margin = mean(y - fit.risk), Z95 * np.sqrt(mean((fit.risk * (1 - fit.risk)).clip(0)) / rows)
    variance = ratio((mean(fit.pearson**2) - mean(fit.pearson) ** 2) * rows, rows - 1)
    outside = np.abs(residual) > margin
    columns = from_columns(
        rows=rows,
        events=mean(y) * rows,
        predicted=mean(fit.risk),
        residual=residual,
        margin=margin,
        variance=variance,
        outside=outside,
    )
    results.extend("binned_residuals", columns, model=PRIMARY, sample=MAIN)
    results.check(
        BINNED_RESIDUALS,
        binomial_p(len(rows), outside.sum(), 0.05),
        model=PRIMARY,
        outside=outside.sum(),
        bins=len(rows),
    )


def compute(study: Study, _: NoOptions, results: Results) -> None:
    fitted = study.primary.fitted
    if fitted is None or fitted.fit.status != "ok":
        raise NotApplicableError("Residuals need a regular fit on this data.")
    fit, weights = fitted.fit, fitted.fit.likelihood.weights
    _bins(fit, results)
    curves = []
    for name in [_ETA, *(name for name in fitted.frame if fitted.frame[name].kind == "number")]:
        x = fit.eta if name == _ETA else fitted.frame[name].values
        curved = ((x > x.min()) & (x < x.max())).any()
        if curved and (found := smooth(x, fit.pearson, weights, LINKS["identity"], 4)):
            grid, (y, low, high) = found[1:]
            curves.append(
                (
                    name,
                    from_columns(x=grid, y=y, low=low, high=high),
                    grid_counts(x, fit.pearson, weights, 32),
                    float(np.abs(ratio(y, (high - y))).max()),
                )
            )
    worst = sorted(curves, key=lambda curve: -np.inf if curve[0] == _ETA else -curve[3])[: _PREDICTORS + 1]
    for name, rows, cells, _departure in (curve for curve in curves if curve in worst):
        results.extend("residual_smooths", rows, variable=name)
        results.extend("residual_cloud", cells, variable=name)
    results.add("residual_plots", drawn=len(worst), possible=len(curves))


def present(view: View) -> Iterator[Block]:
    bins, smooths = view["binned_residuals"], view["residual_smooths"].by("variable")
    names = {name: "Linear predictor" if name == _ETA else view.label(name) for name in smooths}
    yield view.lead(
        outside=len(bins.where(outside=True)),
        bins=len(bins),
        plots=view["residual_plots"][0],
        largest=max((abs(row["y"]) for row in view["residual_smooths"]), default=None),
    )
    risk, x, margins = Axis("Fitted risk", "percent"), bins.column("predicted"), bins.column("margin")
    binned: list[Mark] = [
        Band(x, [-m for m in margins], margins, colour="grey"),
        Guide(y=0),
        Points(x, bins.column("residual")),
    ]
    yield Figure(
        "In bins of fitted risk: the mean residual with its 95% range of chance, and the variance of the Pearson "
        "residuals.",
        [
            Panel(binned, risk, Axis("Observed − fitted", "percent"), "Binned residuals"),
            Panel(
                [Guide(y=1), Points(x, bins.column("variance"))],
                risk,
                Axis("Variance", limits=(0, None)),
                "Local variance",
            ),
        ],
        height=50,
    )
    panels = [
        Panel(
            [plots.cloud(view["residual_cloud"].where(variable=name)), Guide(y=0), *plots.curve(rows)],
            Axis(names[name]),
            Axis("Pearson residual"),
        )
        for name, rows in smooths.items()
    ]
    yield plots.grid(
        "Pearson residuals, with a smooth curve and its 95% interval. Darker cells hold more rows.", panels, 42
    )


SECTION = Section(
    name="residuals", part="Diagnostics", present=present, compute=compute, options=NoOptions, rules=[BINNED_RESIDUALS]
)
