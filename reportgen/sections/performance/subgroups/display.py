"""The lead, the figures and the table of the groups."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from reportgen.document import plots
from reportgen.document.blocks import Block, Figure, Table, Text
from reportgen.document.charts import Axis, Guide
from reportgen.document.kinds_of_error import kinds_of_error
from reportgen.document.tables import TableBuilder
from reportgen.document.view import View
from reportgen.formats import is_absent
from reportgen.results.designs import is_weighted
from reportgen.results.rows import Rows
from reportgen.results.tables.models import EvaluationCounts
from reportgen.results.tables.performance import Subgroup
from reportgen.sections.performance.subgroups.grouping import CutAtQuartiles
from reportgen.study.options import CROSS_VALIDATED

_GROUPS_IN_A_FIGURE = 24
_MOST_FIGURES = 2
_COLUMN_IN_FACTOR = re.compile(r"(?:as\.)?factor\(`?([^(),`]+)`?\)")
_AUC = (Subgroup.auc, Subgroup.auc_low, Subgroup.auc_high)
_OBSERVED_EXPECTED = (Subgroup.observed_expected, Subgroup.observed_expected_low, Subgroup.observed_expected_high)


@dataclass(frozen=True)
class _NamedAuc:
    name: str
    auc: float


def present(view: View) -> Iterator[Block]:
    by_sample = _shown_rows(view)
    by_variable = Rows(row for rows in by_sample.by(Subgroup.variable).values() for row in rows)
    has_several_samples = len(by_sample.distinct(Subgroup.sample)) > 1
    yield _lead(view, by_variable)
    yield from _figures(view, _can_be_judged(by_sample), with_sample=has_several_samples)
    yield _table(view, by_variable, with_sample=has_several_samples)


def method_facts(view: View) -> dict[str, object]:
    has_ratios = bool(view[Subgroup].having(Subgroup.observed_expected))
    return {"has_ratios": has_ratios, "cut": view[CutAtQuartiles], **kinds_of_error(view)}


def _shown_rows(view: View) -> Rows[Subgroup]:
    """The sample under review comes first. Cross-validated risks stand in for those on the fitted rows."""
    rows = view.in_order(view[Subgroup])
    is_fitted = EvaluationCounts.role == "fitted"
    if not rows.of(sample=CROSS_VALIDATED) or view.under_review.where(is_fitted):
        return rows
    fitted = view.own(EvaluationCounts).where(is_fitted).column(EvaluationCounts.sample)
    return rows.without(Subgroup.sample.among(fitted))


def _can_be_judged(rows: Rows[Subgroup]) -> Rows[Subgroup]:
    return rows.without(Subgroup.too_small).without(Subgroup.withheld)


def _variable(view: View, expression: str) -> str:
    """A column's label, also inside factor()."""
    wrapped = _COLUMN_IN_FACTOR.fullmatch(expression)
    return view.label(wrapped[1] if wrapped else expression)


def _name(view: View, row: Subgroup, *, with_sample: bool) -> str:
    name = f"{_variable(view, row.variable)}: {view.level(row.variable, row.level)}"
    return f"{name} ({view.tag(row.sample)})" if with_sample else name


def _lead(view: View, shown: Rows[Subgroup]) -> Text:
    under_review = view.under_review.column(EvaluationCounts.sample)
    rows = shown.where(Subgroup.sample.among(under_review)) or shown
    samples = rows.distinct(Subgroup.sample)
    has_several_samples = len(samples) > 1
    judged = _can_be_judged(rows)
    ranked = judged.having(Subgroup.auc).ordered(Subgroup.auc)
    ends = ranked[:1] + ranked[-1:]
    n_withheld = len(rows.where(Subgroup.withheld))
    return view.lead(
        sample=None if has_several_samples else samples[0],
        n_ranked=len(ranked),
        ends=[_NamedAuc(_name(view, row, with_sample=has_several_samples), row.auc) for row in ends],
        ratios=sorted(judged.having(Subgroup.observed_expected).column(Subgroup.observed_expected)),
        n_withheld=n_withheld,
        n_small=len(rows) - len(judged) - n_withheld,
        n_in_one_cluster=len(judged.where(Subgroup.in_one_cluster)),
        cut=[_variable(view, row.variable) for row in view[CutAtQuartiles]],
    )


def _figures(view: View, judged: Rows[Subgroup], *, with_sample: bool) -> Iterator[Figure]:
    n_drawn = min(len(judged), _MOST_FIGURES * _GROUPS_IN_A_FIGURE)
    for start in range(0, n_drawn, _GROUPS_IN_A_FIGURE):
        rows = Rows(judged[start : start + _GROUPS_IN_A_FIGURE])
        names = [_name(view, row, with_sample=with_sample) for row in rows]
        panels = []
        if rows.having(Subgroup.auc):
            panels.append(plots.dots(rows, _AUC, names, Axis(view.say("auc"))))
        if rows.having(Subgroup.observed_expected):
            axis = Axis(view.say("observed_expected_axis"), log=True)
            panels.append(plots.dots(rows, _OBSERVED_EXPECTED, names, axis, Guide(x=1)))
        caption = view.say(
            "figure_caption",
            first=start + 1,
            last=start + len(rows),
            n_judged=len(judged),
            has_intervals=bool(rows.without(Subgroup.in_one_cluster)),
        )
        yield Figure(caption, panels, columns=len(panels), height=plots.dots_height(len(rows)))


def _table(view: View, rows: Rows[Subgroup], *, with_sample: bool) -> Table:
    def marked_level(row: Subgroup) -> str:
        level = view.level(row.variable, row.level)
        if row.too_small:
            level += " †"
        if row.in_one_cluster:
            level += " ‡"
        return level

    variables = rows.distinct(Subgroup.variable)
    table = TableBuilder(rows)
    table.add(view.say("subgroup") if len(variables) > 1 else _variable(view, variables[0]), marked_level)
    if with_sample:
        table.add(view.say("sample"), view.of_sample)
    table.add(view.say("rows"), Subgroup.rows, style="count")
    table.add(view.say("events"), Subgroup.events, style="count")
    table.add(view.say("with_interval", header=view.say("auc")), *_AUC, style="f3")
    table.add(view.say("with_interval", header=view.say("observed_expected")), *_OBSERVED_EXPECTED, style="f2")
    could_have_intervals = _can_be_judged(rows).without(Subgroup.in_one_cluster).having(Subgroup.auc)
    note = view.say(
        "under_table",
        some_are_small=bool(rows.where(Subgroup.too_small)),
        some_are_in_one_cluster=bool(rows.where(Subgroup.in_one_cluster)),
        some_aucs_lack_limits=any(is_absent(row.auc_low) for row in could_have_intervals),
        has_weights=any(is_weighted(view.results, sample) for sample in rows.distinct(Subgroup.sample)),
    )
    return table.build(view.say("table_caption"), group=lambda row: _variable(view, row.variable), note=note)
