"""The effects section: the typical row, and the curves, averages and contrasts that start from it."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
from pydantic import Field

from reportgen.arrays import Array
from reportgen.document.blocks import Block, Text
from reportgen.document.view import View
from reportgen.errors import at
from reportgen.frame import Frame
from reportgen.models import profiles
from reportgen.models.effects import Effects
from reportgen.models.regression import Regression
from reportgen.options import OneOrMore, Options, Share
from reportgen.results.results import Results
from reportgen.results.table import Key, Row, Value
from reportgen.results.tables.models import Coefficient
from reportgen.section import NotApplicableError, Section
from reportgen.sections.model.effects import averages, contrasts, curves
from reportgen.sections.model.effects.averages import MarginalEffect
from reportgen.sections.model.effects.contrasts import Contrast, ProfileContrast, Translation
from reportgen.sections.model.effects.curves import EffectPoint
from reportgen.sections.model.effects.levels import level_text
from reportgen.stats.weighted import systematic
from reportgen.study.options import MAIN, PRIMARY
from reportgen.study.study import Study

_MOST_ROWS = 20_000  # to average over
_MOST_CELLS = 4_000_000  # in the model matrix of those rows
_MOST_QUOTED_CONTRASTS = 2


class EffectOptions(Options):
    variables: Annotated[list[str], OneOrMore] | None = None
    """The predictors to draw. Default: the twelve with the widest range of risk."""
    baselines: Annotated[list[Share], OneOrMore, Field(min_length=1, max_length=4)] = [0.01, 0.1, 0.3]
    """The risks from which an odds ratio is translated."""
    contrasts: dict[str, Contrast] = Field(default_factory=dict)
    """Pairs of profiles to compare, by name."""


class EffectBasis(Row, table="effects"):
    """The typical row's risk, and the number of rows averaged over where that is not all."""

    subsample: Value[int | None]
    typical_risk: Value[float]


class TypicalValue(Row, table="typical"):
    """A predictor's value in the typical row."""

    variable: Key[str]
    level: Key[str]


def _population(study: Study, regression: Regression) -> tuple[Frame, Array, Array]:
    """The main sample's predictors, weights that undo any undersampling, and a number that rises with the risk."""
    fitted = study.primary.fitted
    evaluation = study.evaluate(study.primary, MAIN)
    weights = evaluation.sampling.weights
    if evaluation.sampling.undersampling:
        weights = evaluation.sampling.population_weights(evaluation.y)
    if fitted:
        return fitted.frame, fitted.procedure.merge(weights), fitted.fit.eta
    return regression.filled(evaluation.sample.frame), weights, evaluation.risks


def _odds_ratios(results: Results) -> dict[str, float]:
    """Of the author's contrasts, or else of the clearest coefficients."""
    if stated := results[ProfileContrast]:
        return {contrast.name: contrast.ratio for contrast in stated}
    coefficients = results[Coefficient].of(model=PRIMARY).where(Coefficient.link == "logit")
    return {row.name: row.ratio for row in contrasts.clearest(coefficients)}


def compute(study: Study, options: EffectOptions, results: Results) -> None:
    model = study.primary
    fitted = model.fitted
    regression = model.regression
    if regression is None or not model.inputs or (fitted and fitted.fit.status in ("separated", "failed")):
        raise NotApplicableError("no_usable_predictor")
    frame, weights, ranking = _population(study, regression)
    typical = profiles.typical(frame, weights)
    with at("diagnostics", "effects", "variables"):
        for name in options.variables or ():
            contrasts.require_predictor(name, typical)

    most_rows = min(_MOST_ROWS, _MOST_CELLS // len(regression.coefficients))
    chosen, chosen_weights = systematic(ranking, weights, most_rows)
    inference = fitted.inference if fitted and fitted.has_inference else None
    effects = Effects(regression, inference, Frame(dict(frame.take(chosen)), len(chosen)), chosen_weights)

    subsample = len(chosen) if len(chosen) < frame.size else None
    results.add(EffectBasis(subsample=subsample, typical_risk=effects.risks(typical)[0, 0]))
    for name, column in typical.items():
        results.add(TypicalValue(variable=name, level=level_text(column, column.values[0])))
    with np.errstate(invalid="ignore"):
        results.extend(averages.marginal_effects(effects, model.inputs))
        drawn = options.variables or model.inputs
        results.extend(curves.points(effects, typical, drawn, only_widest=not options.variables))
    for name, contrast in options.contrasts.items():
        results.add(contrasts.compare(effects, typical, name, contrast))
    if model.link == "logit":
        for name, odds_ratio in _odds_ratios(results).items():
            results.extend(contrasts.translations(name, odds_ratio, options.baselines))


def _lead(view: View) -> Text:
    points = view[EffectPoint]
    widest = curves.widest_curves(points)
    scored = view[ProfileContrast].having(ProfileContrast.risk).having(ProfileContrast.reference_risk)
    return view.lead(
        typical_risk=view[EffectBasis][0].typical_risk,
        curve=widest[0] if widest else None,
        names=[view.label(name) for name in dict.fromkeys(curve[0].variable for curve in widest)],
        n_drawn=len(points.having(EffectPoint.y).distinct(EffectPoint.variable)),
        n_predictors=len(view[TypicalValue]),
        contrasts=scored[:_MOST_QUOTED_CONTRASTS],
    )


def present(view: View) -> Iterator[Block]:
    typical = [(view.label(row.variable), view.level(row.variable, row.level)) for row in view[TypicalValue]]
    yield _lead(view)
    yield curves.figure(view)
    yield averages.table(view, subsample=view[EffectBasis][0].subsample, typical=typical)
    yield contrasts.contrasts_table(view)
    yield contrasts.translations_table(view)


def method_facts(view: View) -> dict[str, bool]:
    return {"has_intervals": bool(view[MarginalEffect].having(MarginalEffect.low))}


SECTION = Section(
    name="effects",
    part="model",
    options=EffectOptions,
    reads=[Coefficient],
    writes=[EffectBasis, TypicalValue, MarginalEffect, EffectPoint, ProfileContrast, Translation],
    compute=compute,
    present=present,
    method_facts=method_facts,
)
