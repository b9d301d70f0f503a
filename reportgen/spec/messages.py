"""pydantic's errors, in a user's words."""

from collections.abc import Iterator
from typing import Any, cast, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from reportgen.errors import SpecKey, suggest
from reportgen.spec.model import Spec
from reportgen.spec.secrets import is_sensitive

_LONGEST_QUOTE = 60
_PATTERNS = {
    "sha256": "Give all 64 hexadecimal digits",
    "colour": 'Write a colour in quotes, as in "#1f4e79"',
}


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)


def _keys_at(key: SpecKey) -> list[str]:
    """The keys that the mapping at `key` may have."""
    model: type[BaseModel] = Spec
    for part in key:
        if part in model.model_fields:
            model = _model_in(model.model_fields[str(part)].annotation) or model
    return [field.alias or name for name, field in model.model_fields.items()]


def _written(location: SpecKey, values: Any) -> SpecKey:
    """The part of an error's location that is in the spec; the rest names branches of a union."""
    for depth, part in enumerate(location):
        if not ((isinstance(values, dict) and part in values) or (isinstance(values, list) and isinstance(part, int))):
            return location[:depth]
        values = cast(Any, values)[part]
    return location


def _described(given: object) -> str:
    if given is None:
        return "nothing"
    if isinstance(given, str | int | float):
        return repr(given)[:_LONGEST_QUOTE]
    return f"a {type(given).__name__}"


def _wanted(problem: ErrorDetails) -> str:
    location = problem["loc"]
    if location and location[-1] in _PATTERNS:
        return _PATTERNS[str(location[-1])]
    if problem["type"] in ("model_type", "dict_type"):
        return "It should be a mapping of keys to values"
    return problem["msg"].replace("Input should", "It should")


def _message(problem: ErrorDetails, key: SpecKey) -> str:
    location = problem["loc"]
    given = problem["input"]
    match problem["type"]:
        case "extra_forbidden":
            message = f"Unknown key '{location[-1]}'. {suggest(str(location[-1]), _keys_at(location[:-1]))}"
            if given is None:
                message += " Inside [ ] or { }, put text that holds a comma in quotes."
            return message
        case "missing":
            return f"The key '{location[-1]}' is missing."
        case "value_error":
            return problem["msg"].removeprefix("Value error, ")
        case "literal_error":
            choices = [choice.strip("' ") for choice in problem["ctx"]["expected"].replace(" or ", ", ").split(",")]
            return f"'{str(given)[:_LONGEST_QUOTE]}' is not allowed. {suggest(str(given), choices)}"
    if is_sensitive(key):
        return f"{_wanted(problem)}."
    return f"{_wanted(problem)}; found {_described(given)}."


def explain(error: ValidationError, values: Any) -> Iterator[tuple[SpecKey, str]]:
    by_key: dict[SpecKey, list[str]] = {}
    for problem in error.errors(include_url=False):
        key = _written(problem["loc"], values)
        by_key.setdefault(key, []).append(_message(problem, key))
    for key, messages in by_key.items():
        yield key, " ".join(dict.fromkeys(messages))
