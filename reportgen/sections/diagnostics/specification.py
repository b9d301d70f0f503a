"""Causes of poor fit: the link, the shape of numeric terms, and omitted interactions."""

import itertools
from collections.abc import Iterator
from dataclasses import asdict
from typing import Annotated

import numpy as np
from pydantic import Field

from reportgen.arrays import Array
from reportgen.document.blocks import Block, TableColumn, table
from reportgen.document.view import View
from reportgen.formula.design import Design
from reportgen.formula.syntax import names, parse
from reportgen.options import Options
from reportgen.results.results import Results
from reportgen.results.rules import Rule
from reportgen.results.untyped import OldRow, OldRows
from reportgen.section import NotApplicableError, Section, estimated
from reportgen.stats import smooth
from reportgen.stats.model_tests import addition_tests, joint_wald_test, link_test, stukel_test
from reportgen.stats.regression import Fit
from reportgen.stats.tails import ChiSquare, holm
from reportgen.stats.weighted import systematic
from reportgen.study.options import PRIMARY
from reportgen.study.study import Study

LINK_TEST = Rule("link_test", section="specification", breach="below", threshold=0.05, value_style="p")
NONLINEAR = Rule("nonlinear", section="specification", breach="below", threshold=0.05, value_style="p")
OMITTED_INTERACTION = Rule(
    "omitted_interaction", section="specification", breach="below", threshold=0.05, value_style="p"
)

_ROWS, _LARGEST_DF = 1_000_000, 30
_BUDGET = 2e10  # rows × coefficients² over all the tests of one kind


class SpecificationOptions(Options):
    interactions: Annotated[int, Field(ge=0, le=1000)] = 45
    """The most pairs of terms to screen, strongest terms first. Fewer are tried on very large models."""


def _curved(fit: Fit, mask: Array) -> Array:
    values = fit.likelihood.x[mask][0]
    return smooth.basis(values, smooth.knots_for(values, fit.likelihood.weights, 4))[2:]


def _product(fit: Fit, first: Array, second: Array) -> Array:
    a, b = (x - x.mean(axis=1, keepdims=True) for x in (fit.likelihood.x[first], fit.likelihood.x[second]))
    product: Array = (a[:, None] * b[None]).reshape(-1, a.shape[1])
    return product


def _record(kind: str, terms: list[list[str]], tests: list[ChiSquare], results: Results) -> None:
    rule = {"spline": NONLINEAR, "interaction": OMITTED_INTERACTION}[kind]
    rows = OldRows()
    for pair, test, adjusted in zip(terms, tests, holm(np.array([test.p_value for test in tests])), strict=True):
        if test.df:
            rows.append(
                results.add(
                    "specification_tests",
                    model=PRIMARY,
                    test=f"{kind} {':'.join(pair)}",
                    kind=kind,
                    terms=pair,
                    **asdict(test),
                    p_holm=adjusted,
                )
            )
    for i, row in enumerate(rows.ordered("statistic", descending=True).ordered("p_holm")[:3]):
        if i == 0 or results.breaches(rule, row["p_holm"]):
            results.check(rule, row["p_holm"], model=PRIMARY, subject=":".join(row["terms"]))


def _bendable(design: Design, fit: Fit, index: int) -> bool:
    """A single numeric column with many values, that no other term already bends."""
    text, uses = design.terms[index].name, [name for other in design.variables for name in names(parse(other))]
    alone = all(uses.count(name) == 1 for name in names(parse(text)))
    return alone and design.masks[index].sum() == 1 and len(np.unique(fit.likelihood.x[design.masks[index]])) >= 5


def compute(study: Study, options: SpecificationOptions, results: Results) -> None:
    fitted = estimated(study)
    fit, design = fitted.fit, fitted.predictor.design
    if fit.likelihood.link.name == "identity" or study.primary.options.penalty or fit.rank < 2:
        raise NotApplicableError("Its tests need a maximum-likelihood fit with at least one predictor.")
    tests = {"link": link_test(fit)}
    main = [i for i, term in enumerate(design.terms) if len(term.variables) == 1 and (design.masks[i] & fit.kept).any()]
    strength = {i: joint_wald_test(fit, fitted.covariance, design.masks[i]).statistic for i in main}
    rows, weights = systematic(fit.eta, fit.likelihood.weights, _ROWS)
    if subsample := len(rows) < len(fit.eta):
        fit = Fit.of(fit.likelihood.reweighted(np.bincount(rows, weights, len(fit.eta))), fit.kept)
    if fit.likelihood.link.name == "logit":
        tests["stukel"] = stukel_test(fit)
    for name, test in tests.items():
        results.add("specification_tests", model=PRIMARY, test=name, kind=name, terms=[], **asdict(test))
        results.check(
            LINK_TEST,
            test.p_value,
            model=PRIMARY,
            subject={"link": "Pregibon's link test", "stukel": "Stukel's test"}[name],
        )
    affordable = max(int(_BUDGET / (len(fit.eta) * (fit.rank + 5) ** 2)), 5)
    bendable = [i for i in sorted(main, key=lambda i: -strength[i]) if _bendable(design, fit, i)]
    bent = sorted(bendable[:affordable])
    _record(
        "spline",
        [[design.terms[i].name] for i in bent],
        addition_tests(fit, (_curved(fit, design.masks[i]) for i in bent)),
        results,
    )
    present_terms, columns = (
        [set(term.variables) for term in design.terms],
        {i: design.masks[i] & fit.kept for i in main},
    )
    pairs = [
        (i, j)
        for i, j in itertools.combinations(main, 2)
        if {design.terms[i].name, design.terms[j].name} not in present_terms
        and names(parse(design.terms[i].name)) != names(parse(design.terms[j].name))
    ]
    narrow = [(i, j) for i, j in pairs if columns[i].sum() * columns[j].sum() <= _LARGEST_DF]
    tried = sorted(narrow, key=lambda pair: -strength[pair[0]] * strength[pair[1]])[
        : min(options.interactions, affordable)
    ]
    found = addition_tests(fit, (_product(fit, columns[i], columns[j]) for i, j in tried))
    _record("interaction", [[design.terms[i].name for i in pair] for pair in tried], found, results)
    results.add(
        "specification",
        pairs=len(pairs),
        pairs_tried=len(tried),
        splines=len(bendable),
        splines_tried=len(bent),
        subsample=_ROWS if subsample else None,
    )


def present(view: View) -> Iterator[Block]:
    rows = view["specification_tests"].having("p_value")
    splines, pairs = (rows.where(kind=kind).ordered("p_value") for kind in ("spline", "interaction"))

    def name(row: OldRow) -> str:
        terms = " × ".join(map(view.term, row["terms"]))
        return terms or {"link": "Link test", "stukel": "Stukel's test"}[row["kind"]]

    links = OldRows(row for row in rows if not row["terms"])
    yield view.lead(
        link=[row for row in links if view.results.breaches(LINK_TEST, row["p_value"])],
        curved=[name(row) for row in splines if view.results.breaches(NONLINEAR, row["p_holm"])],
        crossed=[name(row) for row in pairs if view.results.breaches(OMITTED_INTERACTION, row["p_holm"])],
        tested={"link": len(links), "spline": len(splines), "interaction": len(pairs)},
        about=view["specification"][0],
    )
    headings = {"spline": "A spline in place of a line", "interaction": "An added interaction"}
    yield table(
        "Likelihood-ratio tests of the specification, with at most the five smallest p-values of each kind.",
        [*links, *splines[:5], *pairs[:5]],
        TableColumn("Test", name),
        TableColumn("df", "df", "whole"),
        TableColumn("χ²", "statistic", "f2"),
        TableColumn("p", "p_value", "p"),
        TableColumn("Holm's p", lambda row: row.get("p_holm", ""), "p", shown=bool(splines or pairs)),
        group=lambda row: headings.get(row["kind"], "The link"),
    )


SECTION = Section(
    name="specification",
    part="Diagnostics",
    present=present,
    compute=compute,
    options=SpecificationOptions,
    rules=[LINK_TEST, NONLINEAR, OMITTED_INTERACTION],
)
