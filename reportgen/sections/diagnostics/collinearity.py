"""Generalised variance inflation factors."""

import math
from collections.abc import Iterator

from reportgen.document.blocks import Block, TableColumn, table
from reportgen.document.view import View
from reportgen.models.structure import Structure
from reportgen.results.results import Results
from reportgen.section import NoOptions, NotApplicableError, Section, estimated
from reportgen.stats.model_tests import gvif
from reportgen.study.options import PRIMARY
from reportgen.study.study import Study


def compute(study: Study, _: NoOptions, results: Results) -> None:
    fitted = estimated(study)
    design, fit = fitted.predictor.design, fitted.fit
    terms = {
        term: mask & fit.kept for term, mask in zip(design.terms, design.masks, strict=True) if (mask & fit.kept).any()
    }
    if len(terms) < 2 or not design.intercept:
        raise NotApplicableError("It needs an intercept and at least two terms.")
    for (term, mask), value in zip(terms.items(), gvif(fit.model_covariance(), list(terms.values())), strict=True):
        df = int(mask.sum())
        results.add("collinearity", model=PRIMARY, term=term.name, gvif=value, df=df, per_coefficient=value ** (1 / df))
    if not results["collinearity"].having("per_coefficient"):
        raise NotApplicableError("The terms overlap too closely for the inflation to be computed.")
    _judge(Structure(design), results)


def _judge(structure: Structure, results: Results) -> None:
    """A product or a power is collinear with its parts by its nature, which harms nothing."""
    rows = results["collinearity"].ordered("per_coefficient", descending=True)
    separate = {term.name for i, term in enumerate(structure.design.terms) if structure.is_separate(i)}
    for row in rows:
        if row["term"] in separate and results.breaches("collinearity", row["per_coefficient"]):
            results.check("collinearity", row["per_coefficient"], model=PRIMARY, term=row["term"])
            return
    softer = {"status": "note", "advice": "Interactions and powers inflate it by their nature."}
    results.check("collinearity", rows[0]["per_coefficient"], model=PRIMARY, term=rows[0]["term"], **softer)


def present(view: View) -> Iterator[Block]:
    rows = view["collinearity"].ordered("per_coefficient", descending=True)
    largest = rows[0]["per_coefficient"]
    high = view.results.breaches("collinearity", largest)
    worst = [view.term(row["term"]) for row in rows if math.isclose(row["per_coefficient"], largest, rel_tol=1e-6)]
    yield view.lead(largest=largest, worst=worst, high=high, limit=view.results.threshold("collinearity"))
    yield table(
        "Variance inflation of each term.",
        rows,
        TableColumn("Term", lambda row: view.term(row["term"])),
        TableColumn("df", "df", "whole"),
        TableColumn("GVIF", "gvif", "f2"),
        TableColumn("Per coefficient", "per_coefficient", "f2", shown=any(row["df"] > 1 for row in rows)),
        most=50,
        bulk=not high and len(rows) > 6,
    )


SECTION = Section("collinearity", "Collinearity", "Diagnostics", present, compute, NoOptions)
