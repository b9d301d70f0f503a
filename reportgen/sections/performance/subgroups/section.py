"""Measure each group, and find those whose risks are off."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from reportgen.arrays import Array
from reportgen.data.options import Expression
from reportgen.errors import at
from reportgen.evaluation.measures.auc import AUC
from reportgen.evaluation.measures.observed_expected import OBSERVED_EXPECTED
from reportgen.formats import is_absent
from reportgen.formula.evaluate import evaluate
from reportgen.formula.scope import Scope
from reportgen.formula.syntax import Name, names, parse
from reportgen.options import Distinct, OneOrMore, Options
from reportgen.progress import log
from reportgen.results.results import Results
from reportgen.results.shared_rules import SUBGROUP_CALIBRATION
from reportgen.results.table import plain
from reportgen.results.tables.conclusions import Review
from reportgen.results.tables.performance import Subgroup
from reportgen.section import NotApplicableError, Section, scored
from reportgen.sections.performance.subgroups.display import method_facts, present
from reportgen.sections.performance.subgroups.grouping import CutAtQuartiles, as_groups, members, quartiles_of
from reportgen.stats.estimates import critical_value, holm, two_sided
from reportgen.study.evaluation import Evaluation
from reportgen.study.study import Study

_SIGNIFICANCE = 0.05
_MANY_GROUPS = 10  # among more, a warning has to survive Holm's correction


class SubgroupOptions(Options):
    by: Annotated[list[Expression], OneOrMore, Distinct] = Field(default_factory=list)
    """Columns or expressions. A date is grouped by `period`, and a number with over 20 values by the main sample's
    quartiles, unless its values are plainly codes. `factor(name)` keeps any column whole.
    """
    period: Literal["year", "quarter", "month"] = "year"
    """How dates are grouped."""
    min_events: Annotated[int, Field(ge=1)] = 10
    """A group with fewer events or non-events is marked as too small to judge."""


@dataclass(frozen=True)
class _Group:
    row: Subgroup
    df: float  # of its errors


def compute(study: Study, options: SubgroupOptions, results: Results) -> None:
    if not options.by:
        raise NotApplicableError("no_groups_named")
    evaluations = scored(study, risks=False)
    with at("diagnostics", "subgroups", "by"):
        for expression in options.by:
            _add_variable(expression, study, evaluations, options, results)
    if not results[Subgroup]:
        raise NotApplicableError("no_sample_with_groups")


def _add_variable(
    expression: str, study: Study, evaluations: list[Evaluation], options: SubgroupOptions, results: Results
) -> None:
    node = parse(expression)
    variable = node.name if isinstance(node, Name) else expression
    main_scope = Scope(study.main.frame, {}, study.main.people)
    quartiles = quartiles_of(expression, evaluate(node, main_scope), study)
    if quartiles:
        results.add(CutAtQuartiles(variable=variable, expression=expression))
        log.info(
            "Subgroups of %s are cut at its quartiles. For a group of each value, write factor(%s) in "
            "diagnostics.subgroups.by.",
            variable,
            expression,
        )
    for evaluation in evaluations:
        frame = evaluation.sample.frame
        if not all(name in frame for name in names(node)):
            continue
        column = evaluate(node, Scope(frame, main_scope.state))
        groups = [
            _measured(evaluation, variable, level, positions, options.min_events)
            for level, positions in members(as_groups(expression, column, quartiles, options.period))
        ]
        results.extend(group.row for group in groups)
        if evaluation.has_risks and results.judges(evaluation.whole.name):
            _judge(evaluation, groups, results)


def _measured(evaluation: Evaluation, variable: str, level: str, positions: Array, min_events: int) -> _Group:
    group = evaluation.scored_among(positions)
    discrimination = AUC.estimate(group)
    row = Subgroup(
        model=evaluation.model.name,
        sample=evaluation.whole.name,
        variable=variable,
        level=level,
        rows=group.people.total,
        events=group.people.total_events,
        too_small=min(group.sampling.distinct_outcomes(group.y)) < min_events,
        auc=discrimination.value,
        auc_low=discrimination.low,
        auc_high=discrimination.high,
    )
    if group.sampling.clusters is not None and group.df < 1:
        row.in_one_cluster = True
    if evaluation.has_risks:
        ratio = OBSERVED_EXPECTED.estimate(group)
        row.observed_expected = plain(ratio.value)
        row.observed_expected_low = plain(ratio.low)
        row.observed_expected_high = plain(ratio.high)
    return _Group(row, group.df)


def _p_value(group: _Group, overall: float) -> float:
    """That a group's O/E lies beyond both 1 and that of its whole sample, by the same t as its interval."""
    ratio = group.row.observed_expected
    nearest = np.clip(ratio, min(overall, 1), max(overall, 1))
    error = np.log(group.row.observed_expected_high / ratio) / critical_value(group.df)
    return float(two_sided(np.log(ratio / nearest) / error, group.df))


def _judge(evaluation: Evaluation, groups: list[_Group], results: Results) -> None:
    # A group that is only as far off as its whole sample is no finding of its own.
    overall = OBSERVED_EXPECTED.of(evaluation.scored)
    judged = [group for group in groups if not group.row.too_small and not is_absent(group.row.observed_expected_high)]
    p_values = np.array([_p_value(group, overall) for group in judged])
    for group, p_value, adjusted in zip(judged, p_values, holm(p_values), strict=True):
        row = group.row
        if p_value < _SIGNIFICANCE:
            can_be_chance = len(judged) > _MANY_GROUPS and adjusted >= _SIGNIFICANCE
            results.check(
                SUBGROUP_CALIBRATION,
                row.observed_expected,
                status="note" if can_be_chance else None,
                model=row.model,
                sample=row.sample,
                subject=f"{row.variable} = {row.level}",
                rests_on=[row],
                estimate=(row.observed_expected, row.observed_expected_low, row.observed_expected_high),
                can_be_chance=can_be_chance,
            )


SECTION = Section(
    name="subgroups",
    part="performance",
    options=SubgroupOptions,
    reads=[Review],
    writes=[Subgroup, CutAtQuartiles],
    rules=[SUBGROUP_CALIBRATION],
    compute=compute,
    present=present,
    method_facts=method_facts,
    expressions=lambda options: options.by,
)
