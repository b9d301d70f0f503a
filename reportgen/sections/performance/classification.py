"""Sensitivity, specificity and predictive values over thresholds."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
from pydantic import Field

from reportgen.document.blocks import Block, TableColumn, table
from reportgen.document.view import View
from reportgen.errors import RefusedError
from reportgen.evaluation.classification import rates
from reportgen.formats import join
from reportgen.options import Distinct, OneOrMore, Options
from reportgen.results.results import Results
from reportgen.results.untyped import OldRows, from_columns
from reportgen.section import Section, scored
from reportgen.stats.weighted import quantiles, with_finite_ends
from reportgen.study.study import Study


class ClassificationOptions(Options):
    thresholds: Annotated[list[float], OneOrMore, Distinct, Field(min_length=1, max_length=100)] | None = None
    """Risks, or points for a score. Default: round values that flag about 75, 50, 25, 10 and 5% of the rows."""


def compute(study: Study, options: ClassificationOptions, results: Results) -> None:
    evaluations, score = scored(study, risks=False, both_outcomes=True), study.primary.options.score
    sign, first = -1 if score and score.higher == "safer" else 1, evaluations[0].scored
    if not score and not all(0 <= value <= 1 for value in options.thresholds or ()):
        raise RefusedError("Thresholds are risks between 0 and 1.", ("diagnostics", "classification", "thresholds"))
    spread = sign * quantiles(with_finite_ends(first.risk), first.rows, [0.25, 0.5, 0.75, 0.9, 0.95])
    thresholds = np.unique(options.thresholds or [float(f"{value:.{3 if score else 2}g}") for value in spread])[::sign]
    for evaluation in evaluations:
        rows = evaluation.scored
        events, others = rows.at_or_above(sign * thresholds)
        flagged = (events + others * rows.inflation) / rows.population.total
        columns = {
            "threshold": thresholds,
            "rows": events + others,
            "events": events,
            "missed": rows.total_events - events,
            "flagged": flagged,
        }
        for name, values in rates(rows, sign * thresholds).items():
            columns |= dict(zip((name, f"{name}_low", f"{name}_high"), values, strict=True))
        results.extend("classification", from_columns(**columns), **evaluation.key)


def _per_cent(title: str, key: str) -> TableColumn:
    return TableColumn(title, lambda row: tuple(100 * row[key + end] for end in ("", "_low", "_high")), "f1")


def present(view: View) -> Iterator[Block]:
    everything = view["classification"]
    sample = view.leading(everything)
    own, style = everything.where(sample=sample), "short" if view.primary["kind"] == "score" else "share"
    shown = own.having("sensitivity") or own
    yield view.lead(row=shown[len(shown) // 2], style=style)
    names = {"sensitivity": "Sensitivity", "specificity": "Specificity", "ppv": "PPV", "npv": "NPV"}
    for rows in (own, OldRows(row for row in everything if row["sample"] != sample)):
        yield table(
            "Classification at each threshold, in per cent with 95% intervals "
            f"({join(map(view.tag, rows.distinct('sample')))}).",
            rows,
            TableColumn("Threshold", "threshold", style),
            TableColumn("Flagged", lambda row: 100 * row["flagged"], "f1"),
            *(_per_cent(title, key) for key, title in names.items()),
            group=view.of_sample,
            bulk=rows is not own,
        )


SECTION = Section(
    name="classification", part="Performance", present=present, compute=compute, options=ClassificationOptions
)
