"""Causes of poor fit: the link, the shape of numeric terms, and omitted interactions."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from reportgen.arrays import Array
from reportgen.document.blocks import Block, Table, Text
from reportgen.document.tables import TableBuilder
from reportgen.document.view import View
from reportgen.formula.design import Design
from reportgen.formula.syntax import names, parse
from reportgen.models.inference import Inference
from reportgen.options import Options
from reportgen.results.results import Results
from reportgen.results.rows import Rows
from reportgen.results.rules import Rule
from reportgen.results.table import Row, Value
from reportgen.results.tables.diagnostics import SpecificationTest
from reportgen.results.tables.models import FitSummary
from reportgen.sampling.variability import OfIndependentPeople
from reportgen.section import NotApplicableError, Section, estimated
from reportgen.stats import smooth
from reportgen.stats.estimates import ChiSquare, holm
from reportgen.stats.regression import Fit
from reportgen.stats.weighted import systematic
from reportgen.study.options import PRIMARY
from reportgen.study.study import Study

LINK_TEST = Rule("link_test", section="specification", breach="below", threshold=0.05, value_style="p")
NONLINEAR = Rule("nonlinear", section="specification", breach="below", threshold=0.05, value_style="p")
OMITTED_INTERACTION = Rule(
    "omitted_interaction", section="specification", breach="below", threshold=0.05, value_style="p"
)

_SPLINE = "spline"
_INTERACTION = "interaction"
_STORED_SUBJECTS = {"link": "Pregibon's link test", "stukel": "Stukel's test"}  # they identify findings across runs

_MOST_ROWS = 1_000_000
_LARGEST_DF = 30
_BUDGET = 2e10  # rows × coefficients² over all the tests of one kind
_TYPICAL_ADDED_COLUMNS = 5
_ALWAYS_AFFORDABLE = 5  # tests of one kind
_KNOTS = 4
_FEWEST_VALUES_TO_BEND = 5
_MOST_FINDINGS = 3  # of each kind
_MOST_SHOWN = 5  # of each kind
_LARGE_SAMPLE = 25_000


class SpecificationOptions(Options):
    interactions: Annotated[int, Field(ge=0, le=1000)] = 45
    """The most pairs of terms to screen, strongest terms first. Fewer are tried on very large models."""


class Screening(Row, table="specification"):
    """How many of the possible interactions and splines were tried, and on how many rows where not on all."""

    pairs: Value[int]
    pairs_tried: Value[int]
    splines: Value[int]
    splines_tried: Value[int]
    subsample: Value[int | None]


def _main_effects(design: Design, fit: Fit) -> list[int]:
    return [
        index
        for index, term in enumerate(design.terms)
        if len(term.variables) == 1 and (design.masks[index] & fit.kept).any()
    ]


def _is_bendable(design: Design, fit: Fit, index: int) -> bool:
    """A single numeric column with many values, that no other term already bends."""
    uses = [name for variable in design.variables for name in names(parse(variable))]
    is_alone = all(uses.count(name) == 1 for name in names(parse(design.terms[index].name)))
    mask = design.masks[index]
    return is_alone and mask.sum() == 1 and len(np.unique(fit.likelihood.x[mask])) >= _FEWEST_VALUES_TO_BEND


def _omitted_pairs(design: Design, main_effects: Sequence[int]) -> list[tuple[int, int]]:
    """The pairs of terms on different columns whose product is not in the model."""
    in_model = [set(term.variables) for term in design.terms]
    pairs = []
    for first, second in itertools.combinations(main_effects, 2):
        first_name = design.terms[first].name
        second_name = design.terms[second].name
        if {first_name, second_name} not in in_model and names(parse(first_name)) != names(parse(second_name)):
            pairs.append((first, second))
    return pairs


def _curved_columns(fit: Fit, mask: Array) -> Array:
    """A spline's basis without its constant and its line."""
    values = fit.likelihood.x[mask][0]
    return smooth.basis(values, smooth.knots_for(values, fit.likelihood.weights, _KNOTS))[2:]


def _product_columns(fit: Fit, first_mask: Array, second_mask: Array) -> Array:
    def centred(mask: Array) -> Array:
        columns = fit.likelihood.x[mask]
        return np.asarray(columns - columns.mean(axis=1, keepdims=True))

    products: Array = centred(first_mask)[:, None] * centred(second_mask)[None]
    return products.reshape(-1, len(fit.eta))


def _subsample(whole: Inference) -> Inference:
    """A very large sample of independent people is refitted on rows that are evenly spaced in risk."""
    fit = whole.fit
    if len(fit.eta) <= _MOST_ROWS or not whole.variability.is_simple:
        return whole
    chosen, weights = systematic(fit.eta, fit.likelihood.weights, _MOST_ROWS)
    likelihood = fit.likelihood.reweighted(np.bincount(chosen, weights, len(fit.eta)))
    return Inference(Fit.of(likelihood, fit.kept), OfIndependentPeople(likelihood.weights))


def _add_link_test(kind: str, test: ChiSquare, results: Results) -> None:
    results.add(
        SpecificationTest(
            model=PRIMARY, test=kind, kind=kind, terms=[], statistic=test.statistic, df=test.df, p_value=test.p_value
        )
    )
    results.check(LINK_TEST, test.p_value, model=PRIMARY, subject=_STORED_SUBJECTS[kind], kind=kind)


def _add_screen(kind: str, subjects: Sequence[list[str]], tests: Sequence[ChiSquare], results: Results) -> None:
    """Each of the `subjects` is the terms that one test bends or crosses."""
    adjusted = holm(np.array([test.p_value for test in tests]))
    for terms, test, p_holm in zip(subjects, tests, adjusted, strict=True):
        if test.df:
            results.add(
                SpecificationTest(
                    model=PRIMARY,
                    test=f"{kind} {':'.join(terms)}",
                    kind=kind,
                    terms=terms,
                    statistic=test.statistic,
                    df=test.df,
                    p_value=test.p_value,
                    p_holm=p_holm,
                )
            )


def _judge_screen(kind: str, rule: Rule, results: Results) -> None:
    """The strongest test is recorded even where it passes."""
    rows = results[SpecificationTest].where(SpecificationTest.kind == kind)
    strongest_first = rows.ordered(SpecificationTest.statistic, descending=True).ordered(SpecificationTest.p_holm)
    for place, row in enumerate(strongest_first[:_MOST_FINDINGS]):
        if place == 0 or results.breaches(rule, row.p_holm):
            results.check(rule, row.p_holm, model=PRIMARY, subject=":".join(row.terms))


def _screen_splines(design: Design, inference: Inference, terms: Sequence[int], results: Results) -> None:
    tests = inference.tests_of_adding(_curved_columns(inference.fit, design.masks[index]) for index in terms)
    _add_screen(_SPLINE, [[design.terms[index].name] for index in terms], tests, results)
    _judge_screen(_SPLINE, NONLINEAR, results)


def _screen_interactions(
    design: Design, inference: Inference, pairs: Sequence[tuple[int, int]], results: Results
) -> None:
    fit = inference.fit
    masks = [mask & fit.kept for mask in design.masks]
    tests = inference.tests_of_adding(_product_columns(fit, masks[first], masks[second]) for first, second in pairs)
    _add_screen(_INTERACTION, [[design.terms[index].name for index in pair] for pair in pairs], tests, results)
    _judge_screen(_INTERACTION, OMITTED_INTERACTION, results)


def compute(study: Study, options: SpecificationOptions, results: Results) -> None:
    fitted = estimated(study)
    whole = fitted.fit
    design = fitted.regression.design
    if whole.likelihood.link.name == "identity" or study.primary.options.penalty or whole.rank < 2:
        raise NotApplicableError("no_likelihood_fit")
    if fitted.sampling.is_one_cluster:
        raise NotApplicableError("one_cluster")

    _add_link_test("link", fitted.inference.link_test(), results)
    inference = _subsample(fitted.inference)
    fit = inference.fit
    if fit.likelihood.link.name == "logit":
        _add_link_test("stukel", inference.stukel_test(), results)

    main_effects = _main_effects(design, whole)
    # A term with more coefficients than the design has degrees of freedom has no statistic.
    strength = {
        index: np.nan_to_num(fitted.inference.wald_test(design.masks[index]).statistic) for index in main_effects
    }
    cost_of_a_test = len(fit.eta) * (fit.rank + _TYPICAL_ADDED_COLUMNS) ** 2
    affordable = max(int(_BUDGET / cost_of_a_test), _ALWAYS_AFFORDABLE)

    strongest_first = sorted(main_effects, key=lambda index: -strength[index])
    bendable = [index for index in strongest_first if _is_bendable(design, fit, index)]
    bent = sorted(bendable[:affordable])
    _screen_splines(design, inference, bent, results)

    pairs = _omitted_pairs(design, main_effects)
    df = [(mask & fit.kept).sum() for mask in design.masks]
    narrow = [(first, second) for first, second in pairs if df[first] * df[second] <= _LARGEST_DF]
    narrow.sort(key=lambda pair: -strength[pair[0]] * strength[pair[1]])
    crossed = narrow[: min(options.interactions, affordable)]
    _screen_interactions(design, inference, crossed, results)

    results.add(
        Screening(
            pairs=len(pairs),
            pairs_tried=len(crossed),
            splines=len(bendable),
            splines_tried=len(bent),
            subsample=None if fit is whole else _MOST_ROWS,
        )
    )


def _name(view: View, row: SpecificationTest) -> str:
    if row.terms:
        return " × ".join(map(view.term, row.terms))
    return view.say("test_of_the_link", kind=row.kind)


def _breaching(view: View, rule: Rule, rows: Rows[SpecificationTest]) -> list[str]:
    return [_name(view, row) for row in rows if view.results.breaches(rule, row.p_holm)]


def _table(view: View, rows: Sequence[SpecificationTest]) -> Table:
    table = TableBuilder(rows)
    table.add(view.say("test"), lambda row: _name(view, row))
    table.add(view.say("df"), SpecificationTest.df, style="whole")
    table.add(view.say("likelihood_chi_square"), SpecificationTest.statistic, style="f2")
    table.add(view.say("p"), SpecificationTest.p_value, style="p")
    if any(row.terms for row in rows):
        table.add(view.say("holms_p"), lambda row: row.p_holm if row.terms else "", style="p")
    return table.build(
        view.say("caption"),
        group=lambda row: view.say("heading", kind=row.kind),
        note=view.say("under_likelihood_tests"),
    )


def present(view: View) -> Iterator[Block]:
    rows = view[SpecificationTest].having(SpecificationTest.p_value)
    links = rows.without(SpecificationTest.terms)
    splines = rows.where(SpecificationTest.kind == _SPLINE).ordered(SpecificationTest.p_value)
    pairs = rows.where(SpecificationTest.kind == _INTERACTION).ordered(SpecificationTest.p_value)
    fit = view.own(FitSummary)[0]
    yield view.lead(
        n_links=len(links),
        n_splines=len(splines),
        n_pairs=len(pairs),
        link_in_doubt=any(view.results.breaches(LINK_TEST, row.p_value) for row in links),
        curved=_breaching(view, NONLINEAR, splines),
        crossed=_breaching(view, OMITTED_INTERACTION, pairs),
        screening=view[Screening][0],
        is_large=fit.observations / fit.design_effect >= _LARGE_SAMPLE,
    )
    yield _table(view, [*links, *splines[:_MOST_SHOWN], *pairs[:_MOST_SHOWN]])
    has_holm = bool(view[SpecificationTest].having(SpecificationTest.p_holm))
    yield Text(view.say("closing_note", has_holm=has_holm), "note")


SECTION = Section(
    name="specification",
    part="diagnostics",
    options=SpecificationOptions,
    writes=[SpecificationTest, Screening],
    rules=[LINK_TEST, NONLINEAR, OMITTED_INTERACTION],
    compute=compute,
    present=present,
)
