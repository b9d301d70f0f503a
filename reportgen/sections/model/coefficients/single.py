"""The part of the coefficients section that speaks of single coefficients."""

from collections.abc import Iterator

import numpy as np

from reportgen.arrays import Array
from reportgen.document.blocks import Block, Table, Text
from reportgen.document.charts import DISTINCT_COLOURS
from reportgen.document.tables import TableBuilder
from reportgen.document.view import DOUBLING, View
from reportgen.formats import is_absent
from reportgen.formula.design import Design, DesignColumn
from reportgen.formula.syntax import Call, parse
from reportgen.frame import Frame
from reportgen.models.profiles import natural_step
from reportgen.models.ratios import gives_ratios
from reportgen.models.regression import Regression
from reportgen.models.structure import Structure
from reportgen.results.rows import Rows
from reportgen.results.tables.models import Coefficient, ModelDefinition
from reportgen.sections.model.coefficients import whole_predictors
from reportgen.sections.model.coefficients.estimates import Estimates, as_ratio
from reportgen.stats.estimates import Estimate

_MOST_CHALLENGER_ROWS = 40  # of all challengers together


def _step(design: Design, text: str, frame: Frame, weights: Array) -> float:
    if design.variables[text].levels:
        return 1
    node = parse(text)
    if isinstance(node, Call) and node.function == "log" and len(node.arguments) == 1:
        return DOUBLING
    return natural_step(design.value(text, frame).values, weights)


def ratio_steps(design: Design, frame: Frame, weights: Array) -> Array:
    """The increase that each coefficient's ratio is stated for; NaN where it would not mean what it seems to."""
    structure = Structure(design)
    steps = np.full(len(design.columns), np.nan)
    for index, term in enumerate(design.terms):
        if structure.is_plain(index):
            steps[design.masks[index]] = _step(design, term.name, frame, weights)
    return steps


def _parts(design: Design, column: DesignColumn) -> list[list[str | None]]:
    """Each variable, its level or place in a basis, and its reference level."""
    without_reference = () if column.term is None else design.terms[column.term].all_levels
    parts = []
    for text, suffix in column.parts:
        levels = design.variables[text].levels
        reference = levels[0] if levels and text not in without_reference else None
        parts.append([text, suffix, reference])
    return parts


def coefficients(
    model: str, regression: Regression, estimates: Estimates, steps: Array, *, interval: str, digits: int
) -> Iterator[Coefficient]:
    has_ratios = gives_ratios(regression.link.name, regression.odds_factor)
    for index, column in enumerate(regression.design.columns):
        estimate = estimates.of(index)
        ratio = as_ratio(estimate, per=steps[index]) if has_ratios else Estimate()
        yield Coefficient(
            model=model,
            link=regression.link.name,
            interval=interval,
            digits=digits,
            name=column.name,
            estimate=estimate.value,
            std_error=estimates.std_error[index],
            p_value=estimates.p_value[index],
            low=estimate.low,
            high=estimate.high,
            per=steps[index],
            ratio=ratio.value,
            ratio_low=ratio.low,
            ratio_high=ratio.high,
            parts=_parts(regression.design, column),
        )


def _is_stepped(row: Coefficient) -> bool:
    return not is_absent(row.ratio) and row.per != 1


def _label(view: View, row: Coefficient) -> str:
    if _is_stepped(row):
        return view.say("stepped_term", name=view.coefficient(row), step=view.per(row))
    return view.coefficient(row)


def _table(view: View, rows: Rows[Coefficient], caption: str, *, bulk: bool) -> Table:
    ratio = whole_predictors.ratio_title(view, rows[0].model)
    some_lack_a_ratio = any(row.parts and is_absent(row.per) for row in rows.having(Coefficient.estimate))
    table = TableBuilder(rows)
    table.add(view.say("term"), lambda row: _label(view, row))
    table.add(view.say("estimate_header"), Coefficient.estimate, style="auto")
    table.add(view.say("std_error"), Coefficient.std_error, style="auto")
    if ratio is None or some_lack_a_ratio:
        table.add(view.say("interval_header"), Coefficient.low, Coefficient.high, style="auto")
    if ratio:
        header = view.say("with_interval", header=ratio) if rows.having(Coefficient.low) else ratio
        table.add(header, Coefficient.ratio, Coefficient.ratio_low, Coefficient.ratio_high, style="ratio")
    table.add(view.say("p"), Coefficient.p_value, style="p")
    note = view.say(
        "under_coefficients",
        some_are_stepped=any(map(_is_stepped, rows)),
        some_lack_a_ratio=some_lack_a_ratio,
        ratio=ratio,
    )
    return table.build(caption, note=note, bulk=bulk)


def primary_table(view: View) -> Table:
    return _table(view, view.own(Coefficient), view.say("primary_caption", link=view.primary.link), bulk=False)


def challenger_tables(view: View) -> Iterator[Block]:
    """Those that there is room for."""
    are_few = len(view[ModelDefinition]) <= DISTINCT_COLOURS
    room = _MOST_CHALLENGER_ROWS
    some_are_omitted = False
    for name in view[Coefficient].distinct(Coefficient.model)[1:]:
        nonzero = view.own(Coefficient, name).where(Coefficient.estimate != 0)
        if are_few and 0 < len(nonzero) <= room:
            room -= len(nonzero)
            yield _table(view, nonzero, view.say("challenger_caption", model=name, link=nonzero[0].link), bulk=True)
        else:
            some_are_omitted = True
    if some_are_omitted:
        yield Text(view.say("more_challengers"), "pointer")
