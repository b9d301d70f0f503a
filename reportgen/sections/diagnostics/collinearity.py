"""Generalised variance inflation factors."""

import math
from collections.abc import Iterator

from reportgen.document.blocks import Block
from reportgen.document.tables import TableBuilder
from reportgen.document.view import View
from reportgen.models.structure import Structure
from reportgen.results.results import Results
from reportgen.results.rules import Rule
from reportgen.results.table import Key, Row, Value
from reportgen.section import NoOptions, NotApplicableError, Section, estimated
from reportgen.stats.model_tests import gvif
from reportgen.study.options import PRIMARY
from reportgen.study.study import Study

COLLINEARITY = Rule("collinearity", section="collinearity", breach="above", threshold=10, value_style="f1")
_MOST_IN_THE_BODY = 6  # terms, where none is high


class Inflation(Row, table="collinearity"):
    """A term of the primary model."""

    model: Key[str]
    term: Key[str]
    gvif: Value[float]
    df: Value[int]
    per_coefficient: Value[float]


def compute(study: Study, _: NoOptions, results: Results) -> None:
    fitted = estimated(study)
    design = fitted.regression.design
    kept = fitted.fit.kept
    masks = {
        term.name: mask & kept for term, mask in zip(design.terms, design.masks, strict=True) if (mask & kept).any()
    }
    if len(masks) < 2 or not design.intercept:
        raise NotApplicableError("too_few_terms")
    factors = gvif(fitted.fit.model_covariance(), list(masks.values()))
    for (term, mask), factor in zip(masks.items(), factors, strict=True):
        df = int(mask.sum())
        results.add(Inflation(model=PRIMARY, term=term, gvif=factor, df=df, per_coefficient=factor ** (1 / df)))
    if not results[Inflation].having(Inflation.per_coefficient):
        raise NotApplicableError("too_much_overlap")
    _judge(Structure(design), results)


def _judge(structure: Structure, results: Results) -> None:
    """A product or a power is collinear with its parts by its nature, which harms nothing."""
    rows = results[Inflation].ordered(Inflation.per_coefficient, descending=True)
    separate = [term.name for index, term in enumerate(structure.design.terms) if structure.is_separate(index)]
    harmful = rows.first(
        Inflation.term.among(separate), lambda row: results.breaches(COLLINEARITY, row.per_coefficient)
    )
    worst = harmful or rows[0]
    results.check(
        COLLINEARITY,
        worst.per_coefficient,
        status="warn" if harmful else "note",
        model=PRIMARY,
        term=worst.term,
        is_harmful=bool(harmful),
    )


def present(view: View) -> Iterator[Block]:
    rows = view[Inflation].ordered(Inflation.per_coefficient, descending=True)
    largest = rows[0].per_coefficient
    is_high = view.results.breaches(COLLINEARITY, largest)
    worst = [view.term(row.term) for row in rows if math.isclose(row.per_coefficient, largest, rel_tol=1e-6)]
    yield view.lead(largest=largest, worst=worst, is_high=is_high, limit=view.results.threshold(COLLINEARITY))

    table = TableBuilder(rows, most=50)
    table.add(view.say("term"), lambda row: view.term(row.term))
    table.add(view.say("df"), Inflation.df, style="whole")
    table.add(view.say("gvif"), Inflation.gvif, style="f2")
    if any(row.df > 1 for row in rows):
        table.add(view.say("per_coefficient"), Inflation.per_coefficient, style="f2")
    yield table.build(view.say("caption"), bulk=not is_high and len(rows) > _MOST_IN_THE_BODY)


SECTION = Section(
    name="collinearity",
    part="diagnostics",
    options=NoOptions,
    writes=[Inflation],
    rules=[COLLINEARITY],
    compute=compute,
    present=present,
)
