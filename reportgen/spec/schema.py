"""The spec's JSON Schema, described by the docstrings of its fields."""

import ast
import inspect
import itertools
import textwrap
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from reportgen.document import words
from reportgen.options import Options
from reportgen.spec.model import Diagnostics, Spec


def _descriptions(model: type) -> dict[str, str]:
    """pydantic can read these itself, but does so at import, which costs every run a tenth of a second."""
    found = {}
    for base in (base for base in model.__mro__ if issubclass(base, Options) and base is not Diagnostics):
        body = ast.parse(textwrap.dedent(inspect.getsource(base))).body[0].body  # type: ignore[attr-defined]
        for field, after in itertools.pairwise(body):
            if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr):
                found[ast.unparse(field.target).rstrip("_")] = " ".join(ast.literal_eval(after.value).split())
    return found


class _Described(GenerateJsonSchema):
    def model_schema(self, schema: Any) -> dict[str, Any]:
        described = super().model_schema(schema)
        for name, text in _descriptions(schema["cls"]).items():
            described["properties"][name]["description"] = text
        return described


def json_schema() -> dict[str, Any]:
    schema = Spec.model_json_schema(schema_generator=_Described)
    data = schema["properties"]["data"]
    data["anyOf"] = [{"$ref": data.pop("$ref")}, {"type": "string"}]
    for name, switch in schema["$defs"][Diagnostics.__name__]["properties"].items():
        switch["description"] = words.render(name, "title") + "."
    del schema["required"]  # a spec may take its model from the one that it extends
    return {"$schema": _Described.schema_dialect, **schema, "title": "reportgen spec"}
