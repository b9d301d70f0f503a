"""A test of each term that can be dropped."""

import math
from collections.abc import Iterator

from reportgen.document.blocks import Block, Table, Text
from reportgen.document.tables import TableBuilder
from reportgen.document.view import View
from reportgen.formats import is_absent
from reportgen.formula.terms import movable
from reportgen.models.fitted import FittedRegression
from reportgen.models.structure import Structure
from reportgen.results.results import Results
from reportgen.results.rows import Rows
from reportgen.results.table import Key, Value
from reportgen.results.tables.models import ModelDefinition, ModelTerm, PredictorTest
from reportgen.results.tables.shapes import ChiSquareTest
from reportgen.section import NoOptions, NotApplicableError, Section, estimated
from reportgen.study.study import Study

_SIGNIFICANCE = 0.05
_MOST_TABLES = 4
_MOST_ROWS = 100


class TermTest(ChiSquareTest, table="term_tests"):
    """A term, and the fit without it. It is `one_of_several` where its predictor has other terms."""

    model: Key[str]
    term: Key[str]
    one_of_several: Value[bool]
    deviance: Value[float]


def _tests(model: str, fitted: FittedRegression) -> Iterator[TermTest]:
    design = fitted.regression.design
    fit = fitted.fit
    structure = Structure(design)
    droppable, _ = movable([term.variables for term in design.terms], frozenset(range(len(design.terms))))
    smaller_fits = fit.without([design.masks[index] for index in droppable])
    is_least_squares = fit.likelihood.link.name == "identity"
    for index, smaller in zip(droppable, smaller_fits, strict=True):
        term = design.terms[index]
        if is_least_squares:
            test = fitted.inference.wald_test(design.masks[index])
        else:
            test = fitted.inference.test_of_dropping(design.masks[index], smaller)
        yield TermTest(
            model=model,
            term=term.name,
            one_of_several=len(term.variables) == 1 and not structure.is_separate(index),
            deviance=math.nan if is_least_squares else smaller.deviance,
            statistic=test.statistic,
            df=test.df,
            p_value=test.p_value,
        )


def compute(study: Study, _: NoOptions, results: Results) -> None:
    if study.main.sampling.is_one_cluster:
        raise NotApplicableError("one_cluster")
    for model in study.models.values():
        if model.fitted and model.fitted.has_inference:
            tests = Rows(_tests(model.name, model.fitted))
            # The statistic orders the p-values that are too small to differ.
            results.extend(tests.ordered(TermTest.statistic, descending=True).ordered(TermTest.p_value))
    if not results[TermTest]:
        estimated(study)  # raises where the fit is the cause
        raise NotApplicableError("no_term")


def _lead(view: View, model: str, tests: Rows[TermTest]) -> Text:
    def labels(some: Rows[TermTest]) -> list[str]:
        return [view.term(test.term, model) for test in some]

    tested = tests.having(TermTest.p_value)
    clear = tested.where(lambda test: test.p_value < _SIGNIFICANCE)
    unclear = tested.where(lambda test: test.p_value >= _SIGNIFICANCE)
    return view.lead(
        model=model,
        link=view[ModelDefinition].of(model=model)[0].link,
        significance=_SIGNIFICANCE,
        clear=labels(clear),
        unclear=labels(unclear),
        untested=labels(tests.where(lambda test: is_absent(test.p_value))),
        are_overlapping=any(test.one_of_several for test in unclear),
        are_all_tested=len(tested) == len(view[ModelTerm].of(model=model).where(ModelTerm.used)),
    )


def _table(view: View, model: str, tests: Rows[TermTest], *, bulk: bool) -> Table:
    are_walds = view[ModelDefinition].of(model=model)[0].link == "identity"
    table = TableBuilder(tests, most=_MOST_ROWS)
    table.add(view.say("term"), lambda test: view.term(test.term, model))
    table.add(view.say("df"), TermTest.df, style="whole")
    table.add(view.say("deviance"), TermTest.deviance, style="f1")
    table.add(view.say("chi_square" if are_walds else "likelihood_chi_square"), TermTest.statistic, style="f2")
    table.add(view.say("p"), TermTest.p_value, style="p")
    note = view.say("under_wald_tests" if are_walds else "under_likelihood_tests")
    return table.build(view.say("caption", model=model), note=note, bulk=bulk)


def _note(view: View) -> Text:
    text = view.say(
        "closing_note",
        has_wald_tests=bool(view.own(PredictorTest).having(PredictorTest.p_value)),
        has_interactions=any(term.used and len(term.variables) > 1 for term in view[ModelTerm]),
    )
    return Text(text, "note")


def present(view: View) -> Iterator[Block]:
    by_model = view[TermTest].by(TermTest.model)
    first, *challengers = by_model
    yield _lead(view, first, by_model[first])
    yield _table(view, first, by_model[first], bulk=False)
    for model in challengers[: _MOST_TABLES - 1]:
        yield _table(view, model, by_model[model], bulk=True)
    if len(by_model) > _MOST_TABLES:
        yield Text(view.say("more_challengers"), "pointer")
    yield _note(view)


SECTION = Section(
    name="term_tests",
    part="model",
    options=NoOptions,
    writes=[TermTest],
    compute=compute,
    present=present,
)
