"""The report's words: the blocks of the files in templates/text."""

import re
from functools import cache
from typing import Any

import jinja2

from reportgen import templating
from reportgen.formats import Formats, is_absent, join

COMMON = "common"  # the file whose blocks and macros every other one can use


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


@jinja2.pass_context
def _formatted(context: jinja2.runtime.Context, value: Any, style: str = "s3") -> str:
    return str(context["formats"](value, style))


@cache
def _environment() -> jinja2.Environment:
    # These sentences are plain text. Each format escapes them as it needs.
    environment = templating.built_in("text", autoescape=False)
    environment.filters |= {"f": _formatted, "and": join, "counted": Formats().counted, "sentence": sentence}
    environment.tests["known"] = lambda value: not is_absent(value)
    macros = vars(environment.get_template("macros.j2").module)
    environment.globals |= {name: macro for name, macro in macros.items() if not name.startswith("_")}
    return environment


@cache
def _template(file: str) -> jinja2.Template:
    return _environment().get_template(f"{file}.j2")


def has(file: str, block: str) -> bool:
    return block in _template(file).blocks


def render(file: str, block: str, /, **values: Any) -> str:
    """A block of a file, or else the common block of that name, on one line."""
    template = _template(file if has(file, block) else COMMON)
    if block not in template.blocks:
        raise LookupError(f"Neither {file}.j2 nor {COMMON}.j2 has a block called {block}.")
    text = "".join(template.blocks[block](template.new_context(values)))
    return re.sub(r" *\n[ \n]*", " ", text).strip(" ")


def phrase(macro: str, *arguments: Any) -> str:
    """A macro of macros.j2."""
    return str(_environment().globals[macro](*arguments))  # type: ignore[operator]
