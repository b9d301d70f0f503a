"""Which samples the models are compared in, and what is said of them first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reportgen.document.blocks import Block, Text
from reportgen.document.view import View
from reportgen.results.results import Results
from reportgen.results.rows import Rows
from reportgen.results.tables.models import EvaluationCounts, MetricValue, ModelDefinition
from reportgen.results.tables.validation import AucTest, SideBySide
from reportgen.section import NoOptions, NotApplicableError, Section
from reportgen.sections.validation.comparison import figures, shared_rows, tables
from reportgen.sections.validation.comparison.nesting import NestedTest, add_nested_tests
from reportgen.sections.validation.comparison.shared_rows import CHALLENGER_BETTER, RiskCell, RiskPair
from reportgen.study.evaluation import Evaluation
from reportgen.study.options import CROSS_VALIDATED, MAIN, PRIMARY
from reportgen.study.study import Study

_INTERNAL = (MAIN, CROSS_VALIDATED)
_SIGNIFICANCE = 0.05
_SAME_AUC = 1e-12


def _comparable(study: Study) -> dict[str, list[Evaluation]]:
    """The evaluations in each sample that has the primary model's, which comes first, and a challenger's."""
    by_sample = Rows(study.evaluations(*study.models.values())).by(lambda each: each.whole.name)
    return {name: found for name, found in by_sample.items() if len(found) > 1 and found[0].model is study.primary}


def compute(study: Study, _: NoOptions, results: Results) -> None:
    by_sample = _comparable(study)
    if not by_sample:
        raise NotApplicableError("nothing_to_compare")
    add_nested_tests(study, results)
    for evaluations in by_sample.values():
        shared_rows.add_side_by_side(evaluations, results)
        primary, *challengers = evaluations
        for challenger in challengers:
            shared_rows.add_auc_test(challenger, primary, results)
    shared_rows.add_risk_pairs(by_sample.get(MAIN, []), results)


@dataclass(frozen=True)
class _Ranking:
    """How the challengers' AUCs stand in one sample. The `leaders` share the highest."""

    sample: str
    is_fitted: bool
    is_first_repeat: bool
    tests: Sequence[AucTest]
    leaders: Sequence[str]
    ties_with_primary: bool


def _best_first(view: View, sample: str) -> Rows[AucTest]:
    return view[AucTest].of(sample=sample).ordered(AucTest.difference, descending=True)


def _quoted(view: View, models: Sequence[str]) -> list[str]:
    return [view.say("quoted", name=model) for model in models]


def _ranking(view: View, sample: str) -> _Ranking:
    tests = _best_first(view, sample).having(AucTest.difference)
    leaders = [test.model for test in tests if test.difference >= tests[0].difference - _SAME_AUC]
    return _Ranking(
        sample,
        is_fitted=bool(view[EvaluationCounts].of(sample=sample).where(EvaluationCounts.role == "fitted")),
        is_first_repeat=sample == CROSS_VALIDATED and view.repeats > 1,
        tests=tests,
        leaders=_quoted(view, leaders),
        ties_with_primary=bool(tests) and abs(tests[0].difference) < _SAME_AUC,
    )


def _lead(view: View, samples: Sequence[str]) -> Text:
    clear = view[NestedTest].where(lambda test: test.p_value < _SIGNIFICANCE)
    return view.lead(
        rankings=[_ranking(view, sample) for sample in samples],
        n_challengers=len(view[ModelDefinition]) - 1,
        better=_quoted(view, clear.where(NestedTest.larger != PRIMARY).column(NestedTest.model)),
        worse=_quoted(view, clear.where(NestedTest.larger == PRIMARY).column(NestedTest.model)),
    )


def _grouped(samples: Sequence[str], first: str) -> list[list[str]]:
    """The samples of each table. The internal ones share one."""
    groups = [[name] for name in samples if name not in _INTERNAL]
    if internal := [name for name in samples if name in _INTERNAL]:
        groups.insert(0, internal)
    return sorted(groups, key=lambda group: first not in group)


def present(view: View) -> Iterator[Block]:
    samples = view[SideBySide].distinct(SideBySide.sample)
    reviewed = [row.sample for row in view.under_review if row.sample in samples]
    leading = reviewed or [view.leading(view[SideBySide])]
    first = leading[0]
    yield _lead(view, leading)
    for group in _grouped(samples, first):
        yield tables.measures(view, group)
    yield tables.against_primary(view, first)
    yield figures.curves(view, first, _best_first(view, first).column(AucTest.model))
    yield figures.risk_pairs(view)
    yield figures.log_odds(view)


SECTION = Section(
    name="comparison",
    part="validation",
    options=NoOptions,
    reads=[MetricValue, ModelDefinition],
    writes=[SideBySide, AucTest, NestedTest, RiskPair, RiskCell],
    rules=[CHALLENGER_BETTER],
    compute=compute,
    present=present,
    applies=lambda spec: bool(spec.challengers),
)
