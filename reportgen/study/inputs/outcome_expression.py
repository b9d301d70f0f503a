"""The expression that gives a study's outcome, and what saved models have learnt for it."""

from collections.abc import Mapping

from reportgen.errors import RefusedError, at
from reportgen.formula import terms
from reportgen.formula.evaluate import check
from reportgen.formula.learning import learnt_numbers
from reportgen.formula.scope import State
from reportgen.formula.syntax import Name, Node, parse, show
from reportgen.frame import fold
from reportgen.study.inputs.derived import disagreement
from reportgen.study.options import PRIMARY, StudyOptions, model_key
from reportgen.study.saved import SavedModel, SavedOutcome


def _named(column: str) -> Node:
    """A model without a formula can be judged on counts too."""
    if not column.startswith("cbind("):
        return Name(column)
    with at("outcome", "column"):
        check(node := parse(column))
    return node


def outcome_of(options: StudyOptions, saved: SavedOutcome | None) -> Node:
    column = options.outcome.column
    sides = {name: terms.sides(model.formula)[0] for name, model in options.models.items() if model.formula}
    outcome = _named(column) if column else sides.get(PRIMARY)
    if outcome is None:
        outcome = parse(saved.expression) if saved else next(iter(sides.values()), None)
    if outcome is None and options.outcome.below_quantile is None:
        raise RefusedError("Name the outcome with outcome.column.", ("model",))
    outcome = outcome or Name("below_quantile")
    for name, side in sides.items():
        if fold(show(side)) != fold(show(outcome)):
            problem = f"The formula predicts {show(side)}, but the outcome is {show(outcome)}."
            raise RefusedError(problem, (*model_key(name), "formula"))
    return outcome


def require_one_outcome(outcome: Node, state: State, saved: Mapping[str, SavedModel]) -> None:
    """Above one median and above another are two events, although they are written alike."""
    for name, model in saved.items():
        if call := disagreement(learnt_numbers(outcome, state), model.state_of_outcome()):
            raise RefusedError(
                f"The saved model '{name}' predicts {model.outcome.expression} with another value of {call} than the "
                "outcome has here. Write the number that you mean in the outcome, or validate that model apart.",
                (*model_key(name), "coefficients"),
            )
