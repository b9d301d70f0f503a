"""A test of each term that can be dropped."""

from collections.abc import Iterator
from dataclasses import asdict

from reportgen.document.blocks import Block, TableColumn, Text, table
from reportgen.document.view import View
from reportgen.formats import is_absent
from reportgen.formula.terms import movable
from reportgen.models.fitted import FittedRegression
from reportgen.models.structure import Structure
from reportgen.results.results import Results
from reportgen.results.untyped import OldRow, OldRows
from reportgen.section import NoOptions, NotApplicableError, Section, estimated
from reportgen.stats.model_tests import joint_wald_test, likelihood_ratio
from reportgen.study.study import Study

_TABLES = 4


def _tests(fitted: FittedRegression) -> Iterator[OldRow]:
    design, fit = fitted.predictor.design, fitted.fit
    droppable = movable([term.variables for term in design.terms], frozenset(range(len(design.terms))))[0]
    structure = Structure(design)
    least_squares = fit.likelihood.link.name == "identity"
    for i, smaller in zip(droppable, fit.without([design.masks[i] for i in droppable]), strict=True):
        row = {
            "term": design.terms[i].name,
            "one_of_several": len(design.terms[i].variables) == 1 and not structure.is_separate(i),
            "deviance": smaller.deviance,
            **asdict(likelihood_ratio(smaller, fit.solution)),
        }
        if least_squares or fitted.procedure.clusters is not None:
            wald = joint_wald_test(fit, fitted.covariance, design.masks[i])
            row |= {**asdict(wald), "deviance": None} if least_squares else {"p_robust": wald.p_value}
        yield row


def compute(study: Study, _: NoOptions, results: Results) -> None:
    for model in study.models.values():
        if model.fitted and model.fitted.has_inference:
            rows = OldRows(_tests(model.fitted)).ordered("statistic", descending=True).ordered("p_value")
            results.extend("term_tests", rows, model=model.name)
    if not results["term_tests"]:
        estimated(study)
        raise NotApplicableError("The model has no term to test.")


def _lead(view: View, model: str, rows: OldRows) -> Text:
    key = "p_robust" if rows.having("p_robust") else "p_value"
    tested = rows.having(key).ordered(key)
    return view.lead(
        model=model,
        clear=[view.term(row["term"], model) for row in tested if row[key] < 0.05],
        unclear=[view.term(row["term"], model) for row in tested if row[key] >= 0.05],
        overlapping=any(row["one_of_several"] and row[key] >= 0.05 for row in tested),
        untested=[view.term(row["term"], model) for row in rows if is_absent(row.get(key))],
        all_terms=len(tested) == len(view["terms"].where(model=model, used=True)),
        robust=key == "p_robust",
    )


def present(view: View) -> Iterator[Block]:
    for i, (name, rows) in enumerate(list(view["term_tests"].by("model").items())[:_TABLES]):
        if i == 0:
            yield _lead(view, name, rows)
        yield table(
            "Dropping each term from the " + ("primary model." if name == "primary" else f"challenger ‘{name}’."),
            rows,
            TableColumn("Term", lambda row: view.term(row["term"], row["model"])),
            TableColumn("df", "df", "whole"),
            TableColumn("Deviance without it", "deviance", "f1"),
            TableColumn("χ²", "statistic", "f2"),
            TableColumn("p", "p_value", "p"),
            TableColumn("Cluster-robust p", "p_robust", "p"),
            bulk=i > 0,
            most=100,
        )
    if len(view["term_tests"].by("model")) > _TABLES:
        yield Text("The tests of every challenger are in results.json.", "pointer")


SECTION = Section(name="term_tests", part="Model", present=present, compute=compute, options=NoOptions)
