"""The Hosmer-Lemeshow test, over several numbers of groups."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
from pydantic import Field

from reportgen import limits
from reportgen.document.blocks import Block, Cell, Figure, Table, Text
from reportgen.document.charts import Axis, Guide, Line, Mark, Panel, Points
from reportgen.document.kinds_of_error import kinds_of_error
from reportgen.document.tables import TableBuilder
from reportgen.document.view import View
from reportgen.evaluation.hosmer_lemeshow import HosmerLemeshow, hosmer_lemeshow
from reportgen.evaluation.scored import RiskGroups
from reportgen.formats import is_absent
from reportgen.options import Distinct, OneOrMore, Options
from reportgen.results.designs import design_of, is_one_cluster
from reportgen.results.metrics import own_link
from reportgen.results.results import Results
from reportgen.results.rows import Rows
from reportgen.results.rules import Rule
from reportgen.results.shared_rules import HOSMER_LEMESHOW, SMALL_EXPECTED
from reportgen.results.tables.models import ModelDefinition
from reportgen.results.tables.performance import HosmerLemeshowGroup, HosmerLemeshowTest
from reportgen.section import Section, scored
from reportgen.study.evaluation import Evaluation
from reportgen.study.options import CROSS_VALIDATED, MAIN
from reportgen.study.study import Study

DEPENDS_ON_G = Rule("depends_on_g", section="hosmer_lemeshow", status="note")
FEW_GROUPS = Rule(
    "few_groups", section="hosmer_lemeshow", status="note", breach="below", threshold=6, value_style="whole"
)

GroupCount = Annotated[int, Field(ge=2, le=limits.GROUPS)]
Tests = Rows[HosmerLemeshowTest]
_USUAL_G = 10
_LARGE_SAMPLE = 25_000
_MOST_LINES = 3  # with more samples than this, only one is drawn
_MOST_TESTS_BESIDE_THE_GROUPS = 5  # with more, the table of groups goes to the appendix


class HosmerLemeshowOptions(Options):
    g: Annotated[list[GroupCount], OneOrMore, Distinct, Field(min_length=1, max_length=100)] = list(range(6, 16))
    """The numbers of groups to try."""
    declared: GroupCount | None = None
    """The one G that decides the finding. Default: 10, or the listed G nearest to it."""


def compute(study: Study, options: HosmerLemeshowOptions, results: Results) -> None:
    declared_g = options.declared or min(options.g, key=lambda g: (abs(g - _USUAL_G), g))
    for evaluation in study.evaluations(*study.variants):
        if not evaluation.has_risks:
            continue
        for g in sorted({*options.g, declared_g}):
            found = hosmer_lemeshow(evaluation.scored, g, evaluation.parameters)
            results.add(_test_row(evaluation, g, found, is_declared=g == declared_g))
            if g == declared_g and evaluation.model is study.primary:
                _add_groups(evaluation, g, found.groups, results)
    for evaluation in scored(study):
        _judge(evaluation, results)


def _test_row(evaluation: Evaluation, g: int, found: HosmerLemeshow, *, is_declared: bool) -> HosmerLemeshowTest:
    groups = found.groups
    weights = groups.tallies.weights
    return HosmerLemeshowTest(
        model=evaluation.model.name,
        sample=evaluation.whole.name,
        link=evaluation.model.link,
        g=g,
        groups=groups.tallies.n_groups,
        statistic=found.test.statistic,
        df=found.test.df,
        p_value=found.test.p_value,
        p_large_sample=found.p_large_sample,
        large=found.effective_size >= _LARGE_SAMPLE,
        declared=is_declared,
        smallest_expected=found.smallest_expected,
        largest_gap=np.abs((weights.events - groups.expected) / weights.both).max(),
    )


def _add_groups(evaluation: Evaluation, g: int, groups: RiskGroups, results: Results) -> None:
    tallies = groups.tallies
    for place in range(tallies.n_groups):
        group = HosmerLemeshowGroup(
            **evaluation.key,
            g=g,
            group=place + 1,
            rows=tallies.people.both[place],
            events=tallies.people.events[place],
            expected=groups.expected[place],
            predicted=groups.predicted[place],
            lowest=groups.lowest[place],
            highest=groups.highest[place],
        )
        if evaluation.sampling.sampling_weights is not None:
            group.weighted_events = float(tallies.weights.events[place])
        results.add(group)


def _are_weighted(groups: Rows[HosmerLemeshowGroup]) -> bool:
    return bool(groups.having(HosmerLemeshowGroup.weighted_events))


def _observed(group: HosmerLemeshowGroup) -> float:
    return group.events if is_absent(group.weighted_events) else group.weighted_events


def _deciding_p(test: HosmerLemeshowTest) -> float:
    return test.p_large_sample if test.large else test.p_value


def _judge(evaluation: Evaluation, results: Results) -> None:
    model = evaluation.model.name
    sample = evaluation.whole.name
    tests = own_link(results, HosmerLemeshowTest).of(sample=sample)
    declared = tests.where(HosmerLemeshowTest.declared)[0]
    results.check(
        HOSMER_LEMESHOW, _deciding_p(declared), model=model, sample=sample, g=declared.g, is_large=declared.large
    )
    if evaluation.role == "out_of_fold":
        return
    defined = tests.having(_deciding_p)
    rejecting = [test.g for test in defined if results.breaches(HOSMER_LEMESHOW, _deciding_p(test))]
    if 0 < len(rejecting) < len(defined):
        results.flag(DEPENDS_ON_G, model=model, sample=sample, rejecting=rejecting)
    if declared.df >= 1 and evaluation.scored.df >= 1:
        fewest_groups = min(tests.column(HosmerLemeshowTest.groups))
        results.check(FEW_GROUPS, fewest_groups, model=model, sample=sample, shows_misfit=bool(rejecting))
        is_effective = not evaluation.sampling.is_simple
        results.check(SMALL_EXPECTED, declared.smallest_expected, model=model, sample=sample, is_effective=is_effective)


def present(view: View) -> Iterator[Block]:
    tests = view.own(HosmerLemeshowTest)
    # Out of fold the test is conservative, so the fitted rows speak for it.
    leading = view.leading(tests)
    fitted_rows_stand_in = leading == CROSS_VALIDATED
    sample = MAIN if fitted_rows_stand_in else leading
    yield _lead(view, tests, sample, fitted_rows_stand_in=fitted_rows_stand_in)
    yield _figure(view, tests, sample)
    yield _tests_table(view, tests, sample)
    yield _groups_table(view, sample, bulk=len(tests.of(sample=sample)) > _MOST_TESTS_BESIDE_THE_GROUPS)
    needs_caveat = bool(tests.of(sample=CROSS_VALIDATED)) and not fitted_rows_stand_in  # or else the lead has it
    yield Text(view.say("closing_note", needs_caveat=needs_caveat), "note")


def _declared_elsewhere(tests: Tests, sample: str) -> Tests:
    return tests.where(HosmerLemeshowTest.declared, HosmerLemeshowTest.sample != sample)


def _lead(view: View, tests: Tests, sample: str, *, fitted_rows_stand_in: bool) -> Text:
    level = view.results.threshold(HOSMER_LEMESHOW)
    own = tests.of(sample=sample)
    defined = own.having(HosmerLemeshowTest.p_value)
    elsewhere = _declared_elsewhere(tests, sample)
    return view.lead(
        level=level,
        declared=own.first(HosmerLemeshowTest.declared),
        is_one_cluster=is_one_cluster(view.results, sample),
        tried=sorted(defined.column(HosmerLemeshowTest.g)),
        smallest_p=min(defined.column(HosmerLemeshowTest.p_value), default=None),
        n_rejecting=sum(test.p_value < level for test in defined),
        rejecting_elsewhere=[test for test in elsewhere if test.p_value < level],
        out_of_fold=elsewhere.of(sample=CROSS_VALIDATED).first() if fitted_rows_stand_in else None,
    )


def _figure(view: View, tests: Tests, sample: str) -> Figure:
    groups = view[HosmerLemeshowGroup].of(sample=sample)
    has_p_values = bool(tests.of(sample=sample).having(HosmerLemeshowTest.p_value))
    has_counts = bool(groups.having(HosmerLemeshowGroup.events))
    panels = []
    if has_p_values:
        panels.append(_p_values_panel(view, tests, sample))
    if has_counts:
        panels.append(_events_panel(view, groups))
    caption = view.say("figure_caption", has_p_values=has_p_values, has_counts=has_counts, sample=sample)
    return Figure(caption, panels, height=52)


def _g_and_p(tests: Tests) -> tuple[list[int], list[float]]:
    return tests.column(HosmerLemeshowTest.g), tests.column(HosmerLemeshowTest.p_value)


def _p_values_panel(view: View, tests: Tests, sample: str) -> Panel:
    drawn = [sample, *_declared_elsewhere(tests, sample).column(HosmerLemeshowTest.sample)]
    if len(drawn) > _MOST_LINES:
        drawn = [sample]
    marks: list[Mark] = [Guide(y=view.results.threshold(HOSMER_LEMESHOW))]
    for place, name in enumerate(drawn):
        g, p_values = _g_and_p(tests.of(sample=name))
        marks.append(Line(g, p_values, label=view.sample(name), colour="ink" if place else 0, dash=place))
    marks.append(Points(*_g_and_p(tests.of(sample=sample))))
    x = Axis(view.say("number_of_groups"), whole=True)
    y = Axis(view.say("p_value"), limits=(0, 1.02))
    return Panel(marks, x, y, view.say("p_against_g"))


def _events_panel(view: View, groups: Rows[HosmerLemeshowGroup]) -> Panel:
    numbers = groups.column(HosmerLemeshowGroup.group)
    marks = [
        Points(numbers, groups.column(HosmerLemeshowGroup.expected), label=view.say("expected"), hollow=True),
        Points(numbers, groups.column(_observed), label=view.say("observed"), colour="ink"),
    ]
    x = Axis(view.say("group_of_risk"), whole=True)
    y = Axis(view.say("weighted_events") if _are_weighted(groups) else view.say("events"), limits=(0, None))
    return Panel(marks, x, y, view.say("events_at_g", g=groups[0].g))


def _tests_table(view: View, tests: Tests, sample: str) -> Table:
    own = [] if is_one_cluster(view.results, sample) else list(tests.of(sample=sample))  # the lead says why
    elsewhere = _declared_elsewhere(tests, sample)

    def sample_once(test: HosmerLemeshowTest) -> str:
        is_repeat = test.sample == sample and test is not own[0]
        return "" if is_repeat else view.of_sample(test)

    table = TableBuilder([*own, *elsewhere])
    if elsewhere:
        table.add(view.say("sample"), sample_once)
    table.add(view.say("g"), lambda test: Cell(test.g, "whole", chosen=test.declared))
    if any(test.groups != test.g for test in tests):
        table.add(view.say("groups_formed"), HosmerLemeshowTest.groups, style="whole")
    table.add(view.say("chi_square"), HosmerLemeshowTest.statistic, style="f2")
    if tests.having(HosmerLemeshowTest.p_value):
        table.add(view.say("df"), HosmerLemeshowTest.df, style="whole")
    table.add(view.say("p"), HosmerLemeshowTest.p_value, style="p")
    if any(test.large for test in tests):
        table.add(view.say("large_sample_p"), HosmerLemeshowTest.p_large_sample, style="p")
    made = Rows(table.rows).having(HosmerLemeshowTest.p_value)
    note = view.say(
        "under_tests",
        is_corrected=any(design_of(view.results, test.sample) for test in made),
        in_one_cluster=[test.sample for test in elsewhere if is_one_cluster(view.results, test.sample)],
    )
    return table.build(view.say("tests_caption", has_own=bool(own), has_other_samples=bool(elsewhere)), note=note)


def _groups_table(view: View, sample: str, *, bulk: bool) -> Table:
    def expected(group: HosmerLemeshowGroup) -> Cell:
        return Cell(group.expected, "s2" if group.expected < 1 else "f1")

    groups = view[HosmerLemeshowGroup].of(sample=sample)
    table = TableBuilder(groups)
    table.add(view.say("group"), HosmerLemeshowGroup.group, style="whole")
    table.add(view.say("risk"), HosmerLemeshowGroup.lowest, HosmerLemeshowGroup.highest, style="percent")
    table.add(view.say("rows"), HosmerLemeshowGroup.rows, style="count")
    if _are_weighted(groups):
        table.add(view.say("events"), HosmerLemeshowGroup.events, style="count")
        table.add(view.say("weighted_observed"), HosmerLemeshowGroup.weighted_events, style="f1")
        table.add(view.say("weighted_expected"), expected)
        note = view.say("under_weights")
    else:
        table.add(view.say("observed"), HosmerLemeshowGroup.events, style="count")
        table.add(view.say("expected"), expected)
        note = ""
    return table.build(view.say("groups_caption", sample=sample), note=note, bulk=bulk)


SECTION = Section(
    name="hosmer_lemeshow",
    part="performance",
    options=HosmerLemeshowOptions,
    reads=[ModelDefinition],
    writes=[HosmerLemeshowTest, HosmerLemeshowGroup],
    rules=[HOSMER_LEMESHOW, DEPENDS_ON_G, FEW_GROUPS, SMALL_EXPECTED],
    compute=compute,
    present=present,
    method_facts=kinds_of_error,
    always_computed=True,
)
