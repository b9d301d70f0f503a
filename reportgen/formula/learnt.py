"""What calls such as mean() have learnt, in the form in which a reader is told it."""

from typing import Any

from reportgen.formula.evaluate import evaluate
from reportgen.formula.functions import bind
from reportgen.formula.learning import LOCATIONS
from reportgen.formula.scope import Scope, State
from reportgen.formula.syntax import Call, names, parse
from reportgen.frame import Frame


def function_of(term: str) -> str | None:
    node = parse(term)
    return node.function if isinstance(node, Call) else None


def readable(term: str, state: State, frame: Frame) -> Any:
    """A call's own part of `state`. The middle of some dates is given as a date, and not as a count of days."""
    call = parse(term)
    if not isinstance(call, Call) or call.function not in LOCATIONS:
        return state[term]
    if not any(frame[name].kind == "date" for name in names(call)):
        return state[term]
    column = evaluate(bind(call)[0]["x"], Scope(frame, state))
    return list(map(column.text, state[term])) if column.kind == "date" else state[term]
