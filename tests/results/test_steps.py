from graphlib import CycleError

import pytest

from reportgen.pipeline.computing import in_order_of_need
from reportgen.results.results import Results
from reportgen.results.shared_rules import FEW_EVENTS, PSI
from reportgen.results.tables.conclusions import Quote, Review
from reportgen.results.tables.performance import ScaleGrade
from reportgen.section import SectionResults, Step
from tests.support.runs import rows_of, run


def order(*steps):
    return "".join(step.name for step in in_order_of_need(steps))


def test_steps_keep_their_order_unless_one_must_wait():
    assert order(Step(name="b"), Step(name="a")) == "ba"
    reader = Step(name="r", reads=[Review])
    assert order(reader, Step(name="a"), Step(name="w", writes=[Review]), Step(name="z")) == "awrz"


def test_a_step_waits_for_every_other_writer_of_what_it_reads():
    both = Step(name="r", reads=[Review], writes=[Review])
    assert order(Step(name="v", writes=[Review]), both, Step(name="w", writes=[Review])) == "vwr"


def test_steps_that_wait_for_each_other_are_named():
    with pytest.raises(CycleError, match="'a', 'b'"):
        order(Step(name="a", reads=[Review], writes=[Quote]), Step(name="b", reads=[Quote], writes=[Review]))


@pytest.fixture
def earlier():
    results = Results()
    results.add(ScaleGrade(grade="A", held=True))
    return results


def test_a_step_sees_earlier_rows_and_keeps_its_own_apart(earlier):
    own = SectionResults(Step(name="trial", writes=[ScaleGrade]), Results(), [earlier])
    own.add(ScaleGrade(grade="B", held=True))
    assert own[ScaleGrade].column(ScaleGrade.grade) == ["A", "B"]
    assert earlier[ScaleGrade].column(ScaleGrade.grade) == ["A"]


@pytest.mark.parametrize(
    ("use", "under"),
    [
        (lambda results: results[Review], "reads"),
        (lambda results: results.judges("main"), "reads"),
        (lambda results: results.add(ScaleGrade(grade="B", held=True)), "writes"),
        (lambda results: results.check(PSI, 0.5), "rules"),
    ],
)
def test_a_step_can_use_only_what_it_declares(earlier, use, under):
    step = Step(name="trial", reads=[ScaleGrade], writes=[Quote], rules=[FEW_EVENTS])
    with pytest.raises(TypeError, match=f"'trial' uses .* not among its `{under}`"):
        use(SectionResults(step, Results(), [earlier]))


def test_the_review_is_computed_but_is_no_section():
    report = run()
    assert rows_of(report, "review")
    assert "review" not in [row["name"] for row in rows_of(report, "sections")]


def test_cross_validation_of_a_challenger_alone_is_no_sample_of_the_review():
    challengers = {"lean": {"formula": "y ~ age"}}
    report = run(challengers=challengers, diagnostics={"cross_validation": {"models": ["lean"]}})
    assert "cross_validated" in rows_of(report, "samples").column("sample")
    assert rows_of(report, "review").column("sample") == ["main"]
