"""The text of a first spec."""

import json
import os
import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from reportgen import templating
from reportgen.data.sources.urls import is_url
from reportgen.formats import printable
from reportgen.formula.syntax import quote
from reportgen.pipeline.starter import given, predictors, sampling
from reportgen.pipeline.starter.strays import Repair
from reportgen.pipeline.starter.survey import Survey

_PLAIN = re.compile(r"[^\W\d_]([\w ~+./-]*[\w.])?")


def _key(text: str) -> str:
    """JSON's quoting is also YAML's, which wants more characters escaped."""
    if _PLAIN.fullmatch(text) and text.lower() not in ("true", "false", "null"):
        return text
    quoted = json.dumps(text, ensure_ascii=False)
    return "".join(each if each.isprintable() else f"\\U{ord(each):08x}" for each in quoted)


def _value(text: str) -> str:
    return _key(text.replace("${", "$${"))


def _values(texts: Iterable[str]) -> str:
    return f"[{', '.join(map(_value, texts))}]"


def _comment(text: str) -> str:
    return " ".join(printable(text).split())


def _path(data: str, folder: Path) -> str:
    """As a spec in `folder` must give it."""
    if is_url(data) or Path(data).expanduser().is_absolute():
        return data
    return Path(os.path.relpath(data, folder)).as_posix()


def _decimal_to_state(survey: Survey, read: Collection[str | None]) -> str | None:
    """The columns that showed the mark may not be among those that the spec has `read`."""
    frame = survey.frame
    numbers = [name for name in frame if frame[name].kind == "number"]
    fractional = {name for name in numbers if np.nansum(np.abs(np.modf(frame[name].values)[0]))}
    is_evident = survey.decimal == "." and (not fractional or fractional & set(read))
    return None if is_evident else survey.decimal


def _repairs(survey: Survey, used: Collection[str | None], model: given.Given | None) -> dict[str, Repair]:
    repairs = {name: repair for name, repair in survey.repairs.items() if name in used}
    for output in model.outputs if model else ():
        if output.gap_code:
            earlier = repairs.get(output.column, Repair([]))
            repairs[output.column] = replace(earlier, doubtful=[*earlier.doubtful, output.gap_code])
    return repairs


def compose(survey: Survey, folder: Path) -> str:
    chosen = predictors.choose(survey)
    model = given.find(survey, chosen.kept)
    validated = [*(output.column for output in model.outputs), model.grade, model.previous_grade] if model else []
    terms = [name for name in chosen.kept if name not in validated]
    used = [survey.outcome, *validated, *terms]
    repairs = _repairs(survey, used, model)
    environment = templating.built_in("text", trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True)
    environment.filters.update(key=_key, value=_value, values=_values, comment=_comment, term=quote)
    return environment.get_template("starter.yaml.j2").render(
        survey=survey,
        decimal=_decimal_to_state(survey, validated or terms),
        path=_path(str(survey.source.path), folder),
        missing={name: repair for name, repair in repairs.items() if repair.missing},
        categories={name: repair.levels for name, repair in repairs.items() if repair.levels},
        numeric=[name for name in survey.numeric if name in used],
        design=sampling.design_columns(survey.frame),
        given=model,
        terms=terms,
        formula=f"{quote(survey.outcome)} ~ {' + '.join(map(quote, terms)) or 1}",
        left_out=chosen.left_out,
        codes=[] if model else predictors.possible_codes(survey.frame, terms),
        separated=not model and predictors.are_separated(survey, terms),
    )
