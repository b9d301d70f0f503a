"""The report's words: the blocks of the files in templates/text."""

import re
from collections.abc import Callable, Hashable
from functools import cache, lru_cache
from typing import Any

import jinja2

from reportgen import templating
from reportgen.formats import Formats, is_absent, join

COMMON = "common"  # the file whose blocks and macros every other one can use
_STATUSES = ("pass", "note", "warn", "fail", "not_assessed", "no_criteria")

# A template's line breaks, and its spaces beside a tag, only lay out its source. Each run of them becomes one space,
# or none before a comma or a full stop. They are marked in the source, so that the spaces in users' text stay.
_GAP = "\x1f"  # white space to Python and to Jinja, and never printed
_BESIDE_A_TAG = re.compile(r"(?<=[}%#]\}) +| +(?=\{[{%#])")
_GAPS = re.compile(rf" *[\n{_GAP}][ \n{_GAP}]*")
_GAPS_BEFORE_A_STOP = re.compile(rf"{_GAPS.pattern}(?=[,.](?!\w))")


def _on_one_line(text: str) -> str:
    return _GAPS.sub(" ", _GAPS_BEFORE_A_STOP.sub("", text)).strip(" ")


class _MarkingGaps(jinja2.FileSystemLoader):
    def get_source(self, environment: jinja2.Environment, template: str) -> tuple[str, str, Callable[[], bool]]:
        source, file, is_current = super().get_source(environment, template)
        return _BESIDE_A_TAG.sub(_GAP, source), file, is_current


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


@jinja2.pass_context
def _formatted(context: jinja2.runtime.Context, value: Any, style: str = "s3") -> str:
    return str(context["formats"](value, style))


@cache
def _environment() -> jinja2.Environment:
    # These sentences are plain text. Each format escapes them as it needs.
    environment = templating.built_in("text", loading=_MarkingGaps, autoescape=False)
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
    return _on_one_line("".join(template.blocks[block](template.new_context(values))))


@lru_cache(maxsize=4096, typed=True)
def common(block: str, /, **values: Hashable) -> str:
    """A block of common.j2. It is remembered, because a report asks for the same names thousands of times."""
    return render(COMMON, block, **values)


def status_words() -> dict[str, str]:
    return {status: common("status_word", status=status) for status in _STATUSES}


def phrase(macro: str, *arguments: Any) -> str:
    """A macro of macros.j2."""
    return _on_one_line(_environment().globals[macro](*arguments))  # type: ignore[operator]
