"""Discrimination and calibration by group or by period."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from reportgen import limits
from reportgen.data.options import Expression
from reportgen.document import untyped_plots as plots
from reportgen.document.blocks import Block, Figure, TableColumn, table
from reportgen.document.charts import Axis, Guide
from reportgen.document.view import View
from reportgen.errors import RefusedError, at
from reportgen.evaluation.calibration import observed_expected
from reportgen.evaluation.discrimination import auc
from reportgen.evaluation.scored import Scored
from reportgen.formula.categories import period
from reportgen.formula.evaluate import evaluate
from reportgen.formula.scope import Scope
from reportgen.formula.syntax import Name, names, parse
from reportgen.frame import Column
from reportgen.models.predictor import MISSING_LEVEL
from reportgen.models.structure import Structure
from reportgen.options import Distinct, OneOrMore, Options
from reportgen.progress import log
from reportgen.results.results import Results
from reportgen.results.shared_rules import SUBGROUP_CALIBRATION
from reportgen.results.untyped import OldRow, OldRows
from reportgen.section import NotApplicableError, Section, scored
from reportgen.stats.tails import Z95, holm, two_sided
from reportgen.stats.weighted import quantiles, significant, with_finite_ends
from reportgen.study.bins import Bins
from reportgen.study.codes import are_codes
from reportgen.study.options import CROSS_VALIDATED
from reportgen.study.study import Evaluation, Study

_PLOTTED = 24
_FIGURES = 2
_FEW_VALUES = 20
_MANY_GROUPS = 10


class SubgroupOptions(Options):
    by: Annotated[list[Expression], OneOrMore, Distinct] = Field(default_factory=list)
    """Columns or expressions. A date is grouped by `period`, and a number with over 20 values by the main sample's
    quartiles, unless its values are plainly codes. `factor(name)` keeps any column whole.
    """
    period: Literal["year", "quarter", "month"] = "year"
    """How dates are grouped."""
    min_events: Annotated[int, Field(ge=1)] = 10
    """A group with fewer events or non-events is marked as too small to judge."""


def _holds_codes(text: str, column: Column, study: Study) -> bool:
    """The way in which the spec uses a column decides. Failing that, its name and values do."""
    node, predictor = parse(text), study.primary.predictor
    if not isinstance(node, Name):
        return False
    if node.name in study.primary.inputs and predictor:
        return Structure(predictor.design).is_recoded(text)
    return are_codes(node.name, column)


def _quartiles(text: str, main: Column, study: Study) -> Bins | None:
    """None where each value is a group of its own."""
    known = ~main.missing
    if main.kind != "number" or len(np.unique(main.values[known])) <= _FEW_VALUES or _holds_codes(text, main, study):
        return None
    edges = significant(quantiles(with_finite_ends(main.values[known]), study.main.weights[known], [0.25, 0.5, 0.75]))
    return Bins(edges=tuple(np.unique(edges).tolist()))


def _groups(text: str, column: Column, quartiles: Bins | None, unit: str) -> Column:
    if column.kind == "date":
        return period(column, unit)
    if quartiles and column.kind == "number":
        return Column(np.where(column.missing, -1, quartiles.index(column)), "category", tuple(quartiles.labels))
    column = column.as_category()
    if len(column.used_levels()) > limits.LEVELS:
        raise RefusedError(f"{text} gives more than {limits.LEVELS:,} groups, which is the limit.")
    return column


def _measures(evaluation: Evaluation, rows: np.ndarray, least: int) -> OldRow:
    own = Scored.of(
        evaluation.y[rows], evaluation.risks[rows], evaluation.sample.weights[rows], evaluation.sample.inflation
    )
    row = {
        "rows": own.total,
        "events": own.total_events,
        "too_small": min(own.total_events, own.total - own.total_events) < least,
    }
    for name, estimate in {
        "auc": auc(own),
        **({"observed_expected": observed_expected(own)} if evaluation.has_risks else {}),
    }.items():
        row |= {name: estimate.value, f"{name}_low": estimate.low, f"{name}_high": estimate.high}
    return row


def _record(evaluation: Evaluation, variable: str, groups: Column, least: int, results: Results) -> OldRows:
    order = np.argsort(groups.values, kind="stable")
    recorded = OldRows()
    for rows in np.split(order, np.flatnonzero(np.diff(groups.values[order])) + 1):
        index = groups.values[rows[0]]
        level = groups.levels[index] if index >= 0 else MISSING_LEVEL
        measures = _measures(evaluation, rows, least)
        recorded.append(results.add("subgroups", **evaluation.key, variable=variable, level=level, **measures))
    return recorded


def _p_value(row: OldRow, overall: float) -> float:
    """That a group's O/E lies beyond both 1 and that of its whole sample."""
    ratio = row["observed_expected"]
    nearest = np.clip(ratio, min(overall, 1), max(overall, 1))
    error = np.log(row["observed_expected_high"] / ratio) / Z95
    return float(two_sided(np.log(ratio / nearest) / error))


def _judge(evaluation: Evaluation, rows: OldRows, results: Results) -> None:
    # A group that is only as far off as its whole sample is no finding of its own.
    overall = observed_expected(evaluation.scored).value
    judged = rows.where(too_small=False).having("observed_expected_high")
    p_values = np.array([_p_value(row, overall) for row in judged])
    for row, p_value, adjusted in zip(judged, p_values, holm(p_values), strict=True):
        if p_value < 0.05:
            estimate = tuple(row[f"observed_expected{end}"] for end in ("", "_low", "_high"))
            facts = {"subject": f"{row['variable']} = {row['level']}", "estimate": estimate}
            if len(judged) > _MANY_GROUPS and adjusted >= 0.05:
                facts |= {"status": "note", "advice": "Among this many groups, that can be chance."}
            results.check(SUBGROUP_CALIBRATION, estimate[0], **evaluation.key, **facts, rests_on=[row])


def compute(study: Study, options: SubgroupOptions, results: Results) -> None:
    if not options.by:
        raise NotApplicableError("No groups are named in diagnostics.subgroups.by.")
    evaluations = scored(study, risks=False)
    with at("diagnostics", "subgroups", "by"):
        for text in options.by:
            node = parse(text)
            variable = node.name if isinstance(node, Name) else text
            scope = Scope(study.main.frame, {}, study.main.weights)
            quartiles = _quartiles(text, evaluate(node, scope), study)
            if quartiles:
                results.add("subgroup_quartiles", variable=variable, expression=text)
                log.info(
                    "Subgroups of %s are cut at its quartiles. For a group of each value, write factor(%s) in "
                    "diagnostics.subgroups.by.",
                    variable,
                    text,
                )
            for evaluation in evaluations:
                frame = evaluation.sample.frame
                if not all(name in frame for name in names(node)):
                    continue
                groups = _groups(text, evaluate(node, Scope(frame, scope.state)), quartiles, options.period)
                rows = _record(evaluation, variable, groups, options.min_events, results)
                if evaluation.has_risks and results.judges(evaluation.whole.name):
                    _judge(evaluation, rows, results)
    if not results["subgroups"]:
        raise NotApplicableError("No sample with outcomes has the columns that define the groups.")


def _shown_rows(view: View) -> OldRows:
    """The sample under review comes first. Cross-validated risks stand in for those on the fitted rows."""
    rows = view.in_order(view["subgroups"])
    if not rows.where(sample=CROSS_VALIDATED) or view.under_review.where(role="fitted"):
        return rows
    fitted = view.own("evaluations").where(role="fitted").column("sample")
    return OldRows(row for row in rows if row["sample"] not in fitted)


def _variable(view: View, text: str) -> str:
    """A column's label, also inside factor()."""
    wrapped = re.fullmatch(r"(?:as\.)?factor\(`?([^(),`]+)`?\)", text)
    return view.label(wrapped[1] if wrapped else text)


def _level(view: View, row: OldRow) -> str:
    return view.level(row["variable"], row["level"])


def _name(view: View, row: OldRow, *, with_sample: bool) -> str:
    name = f"{_variable(view, row['variable'])}: {_level(view, row)}"
    return f"{name} ({view.tag(row['sample'])})" if with_sample else name


def _can_be_judged(rows: OldRows) -> OldRows:
    return OldRows(row for row in rows if not row["too_small"] and not row.get("withheld"))


def _lead(view: View, rows: OldRows) -> Block:
    reviewed = view.under_review.column("sample")
    rows = OldRows(row for row in rows if row["sample"] in reviewed) or rows
    samples = rows.distinct("sample")
    judged = _can_be_judged(rows)
    withheld = OldRows(row for row in rows if row.get("withheld"))
    return view.lead(
        samples=samples,
        judged=judged,
        ranked=judged.having("auc").ordered("auc"),
        ratios=judged.having("observed_expected").ordered("observed_expected"),
        withheld=len(withheld),
        small=len(rows) - len(judged) - len(withheld),
        cut=[_variable(view, text) for text in view["subgroup_quartiles"].column("variable")],
        name=partial(_name, view, with_sample=len(samples) > 1),
    )


def _figures(view: View, judged: OldRows, *, with_sample: bool) -> Iterator[Figure]:
    for start in range(0, min(len(judged), _FIGURES * _PLOTTED), _PLOTTED):
        part = OldRows(judged[start : start + _PLOTTED])
        labels = [_name(view, row, with_sample=with_sample) for row in part]
        panels = [
            plots.dots(part, [key, f"{key}_low", f"{key}_high"], labels, axis, *guides)
            for key, axis, guides in (
                ("auc", Axis("AUC"), []),
                ("observed_expected", Axis("Observed/expected", log=True), [Guide(1)]),
            )
            if part.having(key)
        ]
        caption = view.say("figure", first=start + 1, last=start + len(part), judged=len(judged))
        yield Figure(caption, panels, len(panels), plots.dots_height(len(part)))


def present(view: View) -> Iterator[Block]:
    ordered = _shown_rows(view).by("variable").values()
    rows = OldRows(row for part in ordered for row in part)
    several = len(rows.by("sample")) > 1
    yield _lead(view, rows)
    yield from _figures(view, _can_be_judged(_shown_rows(view)), with_sample=several)
    variables = rows.distinct("variable")
    yield table(
        "Performance by group.",
        rows,
        TableColumn(
            "Subgroup" if len(variables) > 1 else _variable(view, variables[0]),
            lambda row: f"{_level(view, row)} †" if row["too_small"] else _level(view, row),
        ),
        TableColumn("Sample", view.of_sample, shown=several),
        TableColumn("Rows", "rows", "count"),
        TableColumn("Events", "events", "count"),
        TableColumn("AUC (95% CI)", ("auc", "auc_low", "auc_high"), "f3"),
        TableColumn("O/E (95% CI)", ("observed_expected", "observed_expected_low", "observed_expected_high"), "f2"),
        group=lambda row: _variable(view, row["variable"]),
        note="† Too small to judge." if rows.where(too_small=True) else "",
    )


SECTION = Section(
    name="subgroups",
    part="Performance",
    present=present,
    compute=compute,
    options=SubgroupOptions,
    rules=[SUBGROUP_CALIBRATION],
    expressions=lambda options: options.by,
)
