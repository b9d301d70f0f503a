"""Which functions learn numbers from the training rows. Those numbers are kept, and serve for all other rows."""

from reportgen.formula.scope import State
from reportgen.formula.syntax import Call, Node, calls, show

LOCATIONS = ("mean", "median", "quantile")  # of dates, these are dates
SUMMARIES = (*LOCATIONS, "sd")
_LEARNING = (*SUMMARIES, "ns", "bs", "poly", "rcs", "scale", "cut")


def summary_calls(node: Node) -> list[Call]:
    """The calls that give one value for all the rows, or a list of quantiles."""
    return calls(node, *SUMMARIES)


def can_learn(node: Node) -> bool:
    """It may still learn nothing, as a spline does whose knots are all stated."""
    return bool(calls(node, *_LEARNING))


def learnt_numbers(node: Node, state: State) -> State:
    """The centres, quantiles, knots and breaks that an expression has learnt. `state` also holds levels."""
    keys = map(show, calls(node, *_LEARNING))
    return {key: state[key] for key in keys if key in state}
