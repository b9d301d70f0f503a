"""What a user is told of a file that does not follow its schema."""

from pydantic import ValidationError

# What parsing or migrating can raise on content of another shape.
MALFORMED = (ValueError, KeyError, TypeError, AttributeError, RecursionError)


def first_fault(error: ValidationError) -> str:
    """Such as `outcome.expression: Field required`."""
    fault = error.errors()[0]
    place = ".".join(map(str, fault["loc"]))
    return f"{place}: {fault['msg']}" if place else fault["msg"]
