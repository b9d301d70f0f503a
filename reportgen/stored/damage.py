"""What a user is told of a file that does not follow its schema."""

from pydantic import ValidationError

# What parsing or migrating can raise on content of another shape.
MALFORMED = (ValueError, KeyError, TypeError, AttributeError, RecursionError)
# pydantic speaks of these in Python's terms.
_PLAINER = {"unexpected_keyword_argument": "There is no such key", "dataclass_type": "Input should be a mapping"}


def first_fault(error: ValidationError) -> str:
    """Such as `outcome.expression: Field required`."""
    fault = error.errors()[0]
    place = ".".join(map(str, fault["loc"]))
    message = _PLAINER.get(fault["type"], fault["msg"])
    return f"{place}: {message}"
