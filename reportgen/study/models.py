"""A model under one link: fitted here, given as coefficients, or known only by its risks or points."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from reportgen.arrays import Array
from reportgen.errors import RefusedError, at
from reportgen.formula.evaluate import evaluate
from reportgen.formula.gaps import in_any
from reportgen.formula.scope import Scope, State
from reportgen.formula.syntax import names, parse, show
from reportgen.frame import Frame
from reportgen.models.fitted import FittedRegression
from reportgen.models.options import ModelOptions
from reportgen.models.predictor import Predictor, incomplete, typed_predictor
from reportgen.models.procedure import Procedure
from reportgen.stats.links import LINKS
from reportgen.study.inputs.inputs import Inputs
from reportgen.study.options import model_key
from reportgen.study.sample import Sample
from reportgen.study.saved import SavedOutcome

Kind = Literal["fitted", "given", "predictions", "score"]


@dataclass(frozen=True)
class Model:
    name: str
    kind: Kind
    options: ModelOptions
    predictor: Predictor | None = None
    fitted: FittedRegression | None = None

    @property
    def link(self) -> str | None:
        return self.predictor.link.name if self.predictor else None

    @property
    def inputs(self) -> list[str]:
        return self.predictor.design.inputs if self.predictor else []

    def risks(self, frame: Frame) -> Array:
        """NaN where there is none. Points are signed so that more is riskier."""
        with at(*model_key(self.name)):
            if self.fitted and self.fitted.fit.status == "failed":
                return np.full(frame.size, np.nan)
            return self.predictor.risks(frame) if self.predictor else self._from_column(frame, str(self.options.column))

    def _from_column(self, frame: Frame, name: str) -> Array:
        if name not in frame:
            return np.full(frame.size, np.nan)
        column = frame[name]
        if column.kind == "category":
            raise RefusedError(f"Column '{name}' must hold numbers, and holds text such as '{column.levels[0]}'.")
        valid = ~column.missing if self.options.score else (column.values >= 0) & (column.values <= 1)
        if (bad := np.flatnonzero(~valid & ~column.blank)).size:
            raise RefusedError(_unusable(name, column.values[bad[0]], frame.row_number(bad)[0]))
        return -column.values if self.options.score and self.options.score.higher == "safer" else column.values


def _unusable(name: str, value: float, row: int) -> str:
    if np.isnan(value):
        return (
            f"Column '{name}' is undefined in data row {row}, as 0/0 or the log of a negative number is. Correct the "
            "calculation, or leave such rows out with data.filter."
        )
    if np.isinf(value):
        return (
            f"Column '{name}' is infinite in data row {row}, and a risk lies between 0 and 1. If it holds log odds or "
            "weights of evidence, give it as model.score."
        )
    return (
        f"Column '{name}' is {value:g} in data row {row}, which is no risk between 0 and 1. Derive a column that "
        "divides percentages by 100, or give points as model.score."
    )


def _require_same_event(saved: SavedOutcome, inputs: Inputs, main: Sample) -> None:
    """A saved model's risks are of its own event. Judged against the other outcome, they would all run backwards."""
    if saved.coding is None or main.y is None or saved.expression != show(inputs.outcome):
        return
    if inputs.quantile_formula or inputs.saved_limit:
        return
    column = evaluate(inputs.outcome, Scope(main.frame, dict(inputs.outcome_state), main.weights))
    try:
        its_events = saved.coding.apply(saved.expression, column)
    except RefusedError:  # this file has other labels, so the spec's word is all there is
        return
    if (its_events == 1 - main.y).all():
        raise RefusedError(
            f"The saved model gives the risk of '{saved.coding.event}', but the event here is the other outcome. Set "
            f"outcome.event to '{saved.coding.event}', or fit the model again.",
            ("outcome", "event"),
        )


def prepare(name: str, inputs: Inputs, main: Sample, deciding: State) -> Model | tuple[Procedure, Array]:
    """A given model, or the procedure that will fit one and the rows that it can use. Nothing is fitted yet."""
    options, impute = inputs.options.models[name], inputs.options.data.impute
    if options.column:
        return Model(name, "score" if options.score else "predictions", options)
    if name in inputs.saved:
        _require_same_event(inputs.saved[name].outcome, inputs, main)
        return Model(name, "given", options, inputs.saved[name].predictor())
    formula = inputs.formulas[name]
    if isinstance(options.coefficients, dict):
        with at(*model_key(name), "coefficients"):
            frame = main.frame.only(names(*map(parse, formula.variables)))
            return Model(
                name,
                "given",
                options,
                typed_predictor(formula, options.coefficients, LINKS[options.links[0]], frame, impute),
            )
    with at(*model_key(name), "formula"):
        lost = incomplete(formula.variables, main.frame, impute, dict(deciding))
        usable = ~in_any(lost, main.frame.size)
        rows = main.take(usable)
        if rows.y is None or not 0 < rows.y.sum() < len(rows.y):
            found = "no outcome" if rows.y is None else "only events" if rows.y.any() else "no event"
            raise RefusedError(
                f"A model needs events and non-events to be fitted, and its {rows.total:,.0f} rows hold {found}."
            )
        return Procedure(options, formula, rows, impute, inputs.options.seed, deciding), usable


def fit(name: str, procedure: Procedure, usable: Array) -> list[Model]:
    """The model under each of its links, its own first."""
    own = procedure.estimate()
    estimates = [own, *(procedure.estimate(like=own, link=LINKS[link]) for link in procedure.options.links[1:])]
    fitted = [FittedRegression(procedure, estimated, *procedure.finish(estimated), usable) for estimated in estimates]
    return [Model(name, "fitted", procedure.options, each.predictor, each) for each in fitted]
