"""Coefficients with their intervals, each predictor's ratios, and the model's equation."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from reportgen.document.blocks import Block, TableColumn, Text, table
from reportgen.document.charts import DISTINCT_COLOURS
from reportgen.document.view import DOUBLING, View
from reportgen.formats import is_absent
from reportgen.formula.design import Design, DesignColumn
from reportgen.formula.syntax import Call, parse
from reportgen.frame import Frame
from reportgen.models.fitted import FittedRegression
from reportgen.models.predictor import Predictor
from reportgen.models.profiles import natural_step
from reportgen.models.ratios import Ratios, ratio_name
from reportgen.models.structure import Structure
from reportgen.options import Options
from reportgen.results.results import Results
from reportgen.results.rules import Rule
from reportgen.results.untyped import OldRow, OldRows, from_columns
from reportgen.section import NotApplicableError, Section
from reportgen.sections.model.coefficients import equation, whole_predictors
from reportgen.stats.tails import Z95, two_sided
from reportgen.stats.weighted import correlation
from reportgen.study.models import Model
from reportgen.study.options import MAIN, PRIMARY
from reportgen.study.study import Study

SIGN_REVERSAL = Rule("sign_reversal", section="coefficients", status="note")

_CHALLENGER_ROWS = 40
_EQUATION_TERMS = 60


class CoefficientOptions(Options):
    interval: Literal["wald", "profile"] = "wald"
    """Profile-likelihood intervals are not available with clusters or the identity link."""


def _inference(model: Model, predictor: Predictor, profile: bool) -> dict[str, np.ndarray]:
    fitted, estimate = model.fitted, predictor.coefficients.copy()
    error, limits = np.full(len(estimate), np.nan), None
    if fitted and not fitted.fit.penalised:
        estimate[~fitted.fit.kept | fitted.fit.diverging | (fitted.fit.status == "failed")] = np.nan
    if fitted and fitted.has_inference:
        variance = np.diag(fitted.covariance)
        error = np.sqrt(np.where(fitted.fit.kept & (variance > 0), variance, np.nan))
        limits = fitted.fit.profile_intervals(error).T if profile else None
    low, high = (estimate - Z95 * error, estimate + Z95 * error) if limits is None else limits
    return {"estimate": estimate, "std_error": error, "p_value": two_sided(estimate / error), "low": low, "high": high}


def _parts(design: Design, column: DesignColumn) -> list[list[str | None]]:
    """Each variable, its level or place in a basis, and its reference level."""
    full = design.terms[column.term].all_levels if column.term is not None else ()
    levels = {text: design.variables[text].levels for text, _ in column.parts if text not in full}
    return [[text, suffix, (levels.get(text) or [None])[0]] for text, suffix in column.parts]


def _step(design: Design, text: str, frame: Frame, weights: np.ndarray) -> float:
    node = parse(text)
    if design.variables[text].levels:
        return 1
    if isinstance(node, Call) and node.function == "log" and len(node.arguments) == 1:
        return DOUBLING
    return natural_step(design.value(text, frame).values, weights)


def _steps(design: Design, frame: Frame, weights: np.ndarray) -> np.ndarray:
    """The increase that each coefficient's ratio is stated for; NaN where it would not mean what it seems to."""
    structure = Structure(design)
    steps = np.full(len(design.columns), np.nan)
    for index, term in enumerate(design.terms):
        if structure.is_plain(index):
            steps[design.masks[index]] = _step(design, term.name, frame, weights)
    return steps


def _reversals(fitted: FittedRegression, results: Results) -> None:
    """Terms that clearly point one way on their own, and the other way in the model."""
    design, rows = fitted.predictor.design, fitted.fit.likelihood
    structure = Structure(design)
    for index, (term, mask) in enumerate(zip(design.terms, design.masks, strict=True)):
        if mask.sum() == 1 and structure.is_plain(index) and fitted.fit.kept[j := int(np.argmax(mask))]:
            adjusted = fitted.fit.coefficients[j] / np.sqrt(fitted.covariance[j, j])
            alone = correlation(rows.x[j], rows.y, rows.weights) * np.sqrt(rows.total) if abs(adjusted) > Z95 else 0
            if alone * np.sign(adjusted) < -Z95:
                results.flag(SIGN_REVERSAL, model=PRIMARY, subject=term.name)


def _main_rows(study: Study, model: Model, predictor: Predictor) -> tuple[Frame, np.ndarray, np.ndarray]:
    """The predictors with their gaps filled, the weights, and a number that rises with the risk."""
    if model.fitted:
        return model.fitted.frame, model.fitted.fit.likelihood.weights, model.fitted.fit.eta
    evaluation = study.evaluate(model, MAIN)
    return predictor.inputs(evaluation.sample.frame), evaluation.sample.weights, evaluation.risks


def compute(study: Study, options: CoefficientOptions, results: Results) -> None:
    steps: dict[str, np.ndarray] = {}
    for model in study.variants:
        predictor = model.predictor
        if predictor is None or not predictor.design.columns:
            continue
        design = predictor.design
        frame, weights, risks = _main_rows(study, model, predictor)
        if model.name not in steps:
            steps[model.name] = _steps(design, frame, weights)
        profile = options.interval == "profile" and model.link != "identity" and study.main.clusters is None
        inference = _inference(model, predictor, profile)
        scale = steps[model.name] if ratio_name(model.link, predictor.odds_factor) else np.nan
        rows = from_columns(
            name=[column.name for column in design.columns],
            **inference,
            per=steps[model.name],
            **whole_predictors.exponentials(inference["estimate"], inference["low"], inference["high"], scale),
            parts=[_parts(design, column) for column in design.columns],
        )
        about = {"interval": "profile" if profile else "wald", "digits": equation.digits(predictor, frame)}
        results.extend("coefficients", rows, model=model.name, link=model.link, **about)
        if model is study.primary:
            equation.record_curves(predictor, frame, weights, results)
        usable = model.fitted is None or model.fitted.fit.status in ("ok", "boundary")
        if model.name == PRIMARY and usable and frame.size:
            whole_predictors.record(model, Ratios(predictor, model.fitted, frame, weights, risks), inference, results)
    if not study.primary.predictor:
        raise NotApplicableError("The model is known only by its risks or points.")
    if not study.primary.predictor.design.columns:
        raise NotApplicableError("The model has no coefficient.")
    if study.primary.fitted and study.primary.fitted.has_inference:
        _reversals(study.primary.fitted, results)


def _is_stepped(row: OldRow) -> bool:
    return not is_absent(row["ratio"]) and row["per"] != 1


def _label(view: View, row: OldRow) -> str:
    name = view.coefficient(row)
    return f"{name} (ratio per {view.per(row)})" if _is_stepped(row) else name


def _table(view: View, rows: OldRows, caption: str, *, bulk: bool = False) -> Block:
    ratio = whole_predictors.ratio_of(view, rows[0]["model"])
    bare = [row for row in rows.having("estimate") if row["parts"] and is_absent(row["per"])]
    return table(
        caption,
        rows,
        TableColumn("Term", lambda row: _label(view, row)),
        TableColumn("Estimate", "estimate", "auto"),
        TableColumn("Std. error", "std_error", "auto"),
        TableColumn("95% CI", ("low", "high"), "auto", shown=not ratio or bool(bare)),
        TableColumn(whole_predictors.with_interval(ratio or "", rows), ("ratio", "ratio_low", "ratio_high"), "ratio"),
        TableColumn("p", "p_value", "p"),
        note=view.say("under_coefficients", stepped=any(map(_is_stepped, rows)), bare=bare, ratio=ratio),
        bulk=bulk,
    )


def present(view: View) -> Iterator[Block]:
    rows, fit = view.own("coefficients"), view.own("fit").first()
    usable = not fit or fit["status"] in ("ok", "boundary")
    yield whole_predictors.lead(view, usable=usable)
    if rows.having("estimate"):
        yield _table(view, rows, f"Coefficients of the primary model, on the {view.primary['link']} scale.")
    yield from whole_predictors.present(view)
    if usable and len(rows) <= _EQUATION_TERMS:
        yield from equation.present(view, rows)
    room, omitted = _CHALLENGER_ROWS, False
    for name in view["coefficients"].distinct("model")[1:]:
        own = OldRows(row for row in view.own("coefficients", name) if row["estimate"] != 0)
        if 0 < len(own) <= room and len(view["models"]) <= DISTINCT_COLOURS:
            room -= len(own)
            caption = f"Non-zero coefficients of the challenger ‘{name}’, on the {own[0]['link']} scale."
            yield _table(view, own, caption, bulk=True)
        else:
            omitted = True
    if omitted:
        yield Text("The coefficients of every challenger are in results.json.", "pointer")


SECTION = Section(
    name="coefficients",
    part="Model",
    present=present,
    compute=compute,
    options=CoefficientOptions,
    rules=[SIGN_REVERSAL],
    always_computed=True,
)
