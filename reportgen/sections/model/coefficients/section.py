"""Coefficients with their intervals, each predictor's ratios, and the model's equation."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from reportgen.arrays import Array
from reportgen.document.blocks import Block, Text
from reportgen.document.view import View
from reportgen.frame import Frame
from reportgen.models.fitted import FittedRegression
from reportgen.models.ratios import Ratios
from reportgen.models.regression import Regression
from reportgen.models.structure import Structure
from reportgen.options import Options
from reportgen.results.results import Results
from reportgen.results.rows import Rows
from reportgen.results.rules import Rule
from reportgen.results.tables.models import Coefficient, FitSummary, PredictorTest
from reportgen.section import NotApplicableError, Section
from reportgen.sections.model.coefficients import equation, single, whole_predictors
from reportgen.sections.model.coefficients.estimates import infer
from reportgen.stats.estimates import critical_value, ratio
from reportgen.study.model import Model
from reportgen.study.options import MAIN, PRIMARY
from reportgen.study.study import Study

SIGN_REVERSAL = Rule("sign_reversal", section="coefficients", status="note")

_USABLE = ("ok", "boundary")  # the statuses of a fit whose estimates all exist
_MOST_IN_AN_EQUATION = 60  # coefficients


class CoefficientOptions(Options):
    interval: Literal["wald", "profile"] = "wald"
    """Profile-likelihood intervals are not available with clusters, strata, sampling weights or the identity link."""


def _is_reversed(fitted: FittedRegression, column: int) -> bool:
    """Whether a column clearly points one way on its own, and the other way in the model."""
    inference = fitted.inference
    critical = critical_value(inference.df)
    adjusted = ratio(fitted.fit.coefficients[column], np.sqrt(max(inference.covariance[column, column], 0)))
    return bool(abs(adjusted) > critical and inference.association_alone(column) * np.sign(adjusted) < -critical)


def _flag_reversals(fitted: FittedRegression, results: Results) -> None:
    design = fitted.regression.design
    structure = Structure(design)
    for index, (term, mask) in enumerate(zip(design.terms, design.masks, strict=True)):
        if mask.sum() != 1 or not structure.is_plain(index):
            continue
        column = int(np.argmax(mask))
        if fitted.fit.kept[column] and _is_reversed(fitted, column):
            results.flag(SIGN_REVERSAL, model=PRIMARY, subject=term.name)


def _main_sample(study: Study, model: Model, regression: Regression) -> tuple[Frame, Array, Array]:
    """The predictors with their gaps filled, the weights, and a number that rises with the risk."""
    if model.fitted:
        return model.fitted.frame, model.fitted.fit.likelihood.weights, model.fitted.fit.eta
    evaluation = study.evaluate(model, MAIN)
    return regression.filled(evaluation.sample.frame), evaluation.sampling.weights, evaluation.risks


def compute(study: Study, options: CoefficientOptions, results: Results) -> None:
    steps: dict[str, Array] = {}  # a model's links share them
    for model in study.variants:
        regression = model.regression
        if regression is None or not regression.design.columns:
            continue
        frame, weights, risks = _main_sample(study, model, regression)
        if model.name not in steps:
            steps[model.name] = single.ratio_steps(regression.design, frame, weights)
        can_profile = model.link != "identity" and study.main.sampling.is_simple
        interval = options.interval if can_profile else "wald"
        estimates = infer(regression, model.fitted, profile=interval == "profile")
        digits = equation.digits(regression, frame)
        results.extend(
            single.coefficients(model.name, regression, estimates, steps[model.name], interval=interval, digits=digits)
        )
        if model is study.primary:
            results.extend(equation.learnt(regression, frame))
            results.extend(equation.spline_values(regression, frame, weights))
        is_usable = model.fitted is None or model.fitted.fit.status in _USABLE
        if model.name == PRIMARY and is_usable and frame.size:
            whole_predictors.record(model, Ratios(regression, model.fitted, frame, weights, risks), estimates, results)
    primary = study.primary
    if primary.regression is None:
        raise NotApplicableError("only_a_column")
    if not primary.regression.design.columns:
        raise NotApplicableError("no_coefficient")
    if primary.fitted and primary.fitted.has_inference:
        _flag_reversals(primary.fitted, results)


def _note(view: View, rows: Rows[Coefficient]) -> Text:
    text = view.say(
        "closing_note",
        has_slopes=any(row.parts for row in rows.having(Coefficient.estimate)),
        has_interactions=any(len(row.parts) > 1 for row in rows),
        has_intervals=bool(rows.having(Coefficient.low)),
        is_profiled=any(row.interval == "profile" for row in rows),
    )
    return Text(text, "note")


def present(view: View) -> Iterator[Block]:
    rows = view.own(Coefficient)
    fit = view.own(FitSummary).first()
    is_usable = fit is None or fit.status in _USABLE
    yield whole_predictors.lead(view, is_usable=is_usable)
    if rows.having(Coefficient.estimate):
        yield single.primary_table(view)
    yield from whole_predictors.present(view)
    if is_usable and len(rows) <= _MOST_IN_AN_EQUATION:
        yield from equation.present(view, rows)
    yield from single.challenger_tables(view)
    yield _note(view, rows)


def method_facts(view: View) -> dict[str, bool]:
    ratios = view.own(whole_predictors.Ratio)
    return {
        "has_tests": bool(view.own(PredictorTest).having(PredictorTest.p_value)),
        "has_comparisons": bool(ratios),
        "has_interactions": any(ratio.at for ratio in ratios),
    }


SECTION = Section(
    name="coefficients",
    part="model",
    options=CoefficientOptions,
    writes=[Coefficient, equation.Learnt, equation.SplineValue, PredictorTest, whole_predictors.Ratio],
    rules=[SIGN_REVERSAL],
    always_computed=True,
    compute=compute,
    present=present,
    method_facts=method_facts,
)
