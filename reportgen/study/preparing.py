"""From a model's options to the model: given as it is, or ready to be fitted."""

from dataclasses import dataclass

from reportgen.arrays import Array
from reportgen.errors import RefusedError, at
from reportgen.formula.evaluate import evaluate
from reportgen.formula.gaps import in_any
from reportgen.formula.scope import Scope, State
from reportgen.formula.syntax import names, parse, show
from reportgen.models.fitted import FittedRegression
from reportgen.models.given import GivenRisks, GivenScore
from reportgen.models.imputation import incomplete
from reportgen.models.procedure import Procedure
from reportgen.models.protocols import Predictor
from reportgen.models.regression import typed_regression
from reportgen.stats.links import LINKS
from reportgen.study.inputs.inputs import Inputs
from reportgen.study.model import Model
from reportgen.study.options import model_key
from reportgen.study.sample import Sample
from reportgen.study.saved import SavedOutcome


@dataclass(frozen=True)
class Unfitted:
    """`usable` marks the rows of the main sample that the model has all its values for."""

    name: str
    procedure: Procedure
    usable: Array

    def fit(self) -> list[Model]:
        """The model under each of its links, its own first."""
        procedure = self.procedure
        own = procedure.train()
        trainings = [own, *(procedure.under_link(own, LINKS[link]) for link in procedure.options.links[1:])]
        fits = [FittedRegression(procedure, each, *procedure.finish(each), self.usable) for each in trainings]
        return [Model(self.name, procedure.options, fitted.regression, fitted) for fitted in fits]


def _require_same_event(saved: SavedOutcome, inputs: Inputs, main: Sample) -> None:
    """A saved model's risks are of its own event. Judged against the other outcome, they would all run backwards."""
    if saved.coding is None or main.y is None or saved.expression != show(inputs.outcome):
        return
    if inputs.quantile_formula or inputs.saved_limit:
        return
    column = evaluate(inputs.outcome, Scope(main.frame, dict(inputs.outcome_state), main.people))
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


def _given(name: str, inputs: Inputs, main: Sample) -> Predictor | None:
    options = inputs.options.models[name]
    if options.score:
        return GivenScore(options.score.column, higher_is_safer=options.score.higher == "safer")
    if options.predictions:
        return GivenRisks(options.predictions)
    if name in inputs.saved:
        _require_same_event(inputs.saved[name].outcome, inputs, main)
        return inputs.saved[name].regression()
    if not isinstance(options.coefficients, dict):
        return None
    formula = inputs.formulas[name]
    with at(*model_key(name), "coefficients"):
        frame = main.frame.only(names(*map(parse, formula.variables)))
        link = LINKS[options.links[0]]
        return typed_regression(formula, options.coefficients, link, frame, inputs.options.data.impute)


def _outcomes_to_fit(sample: Sample) -> Array:
    if sample.y is not None and 0 < sample.y.sum() < len(sample.y):
        return sample.y
    found = "no outcome"
    if sample.y is not None:
        found = "only events" if sample.y.any() else "no event"
    raise RefusedError(
        f"A model needs events and non-events to be fitted, and its {sample.n_people:,.0f} rows hold {found}."
    )


def prepare(name: str, inputs: Inputs, main: Sample, deciding: State) -> Model | Unfitted:
    """Everything is checked, and nothing is fitted yet."""
    spec = inputs.options
    options = spec.models[name]
    if predictor := _given(name, inputs, main):
        return Model(name, options, predictor)
    formula = inputs.formulas[name]
    with at(*model_key(name), "formula"):
        gaps = incomplete(formula.variables, main.frame, spec.data.impute, dict(deciding))
        usable = ~in_any(gaps, main.frame.size)
        sample = main.take(usable)
        y = _outcomes_to_fit(sample)
        procedure = Procedure(options, formula, sample.frame, y, sample.sampling, spec.data.impute, spec.seed, deciding)
    return Unfitted(name, procedure, usable)
