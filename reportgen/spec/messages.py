"""pydantic's errors, in a user's words."""

from collections.abc import Iterator
from typing import Any, cast, get_args

from pydantic import BaseModel, ValidationError

from reportgen.errors import SpecKey, suggest
from reportgen.spec.model import Spec
from reportgen.spec.secrets import is_sensitive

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


def explain(error: ValidationError, values: Any) -> Iterator[tuple[SpecKey, str]]:
    by_key: dict[SpecKey, list[str]] = {}
    for problem in error.errors(include_url=False):
        kind, location, given = problem["type"], problem["loc"], problem["input"]
        key = _written(location, values)
        if kind == "extra_forbidden":
            message = f"Unknown key '{location[-1]}'. {suggest(str(location[-1]), _keys_at(location[:-1]))}"
            message += " Inside [ ] or { }, put text that holds a comma in quotes." * (given is None)
        elif kind == "missing":
            message = f"The key '{location[-1]}' is missing."
        elif kind == "value_error":
            message = problem["msg"].removeprefix("Value error, ")
        elif kind == "literal_error":
            choices = [choice.strip("' ") for choice in problem["ctx"]["expected"].replace(" or ", ", ").split(",")]
            message = f"'{str(given)[:60]}' is not allowed. {suggest(str(given), choices)}"
        else:
            wanted = (
                "Input should be a mapping of keys to values" if kind in ("model_type", "dict_type") else problem["msg"]
            )
            shown = (
                "nothing"
                if given is None
                else repr(given)[:60]
                if isinstance(given, str | int | float)
                else f"a {type(given).__name__}"
            )
            wanted = _PATTERNS.get(str(location[-1]), wanted) if location else wanted
            message = wanted.replace("Input should", "It should") + ("." if is_sensitive(key) else f"; found {shown}.")
        by_key.setdefault(key, []).append(message)
    for key, messages in by_key.items():
        yield key, " ".join(dict.fromkeys(messages))
