"""Whether there were enough rows to develop the model."""

import math
from collections.abc import Iterator

import numpy as np

from reportgen.document.blocks import Block, TableColumn, table
from reportgen.document.view import View
from reportgen.formats import is_absent
from reportgen.options import Options, Share
from reportgen.results.metrics import own_link
from reportgen.results.results import Results
from reportgen.results.rules import Rule
from reportgen.results.untyped import OldRow, OldRows
from reportgen.section import NotApplicableError, Section
from reportgen.stats.sample_size import riley
from reportgen.study.options import PRIMARY
from reportgen.study.study import Study

SAMPLE_SIZE = Rule(
    "sample_size", section="sample_size", breach="below", threshold=1, threshold_style="share", value_style="share"
)

_CRITERIA = {
    "shrinkage": "Coefficients need shrinking by at most 10%",
    "optimism": "Nagelkerke's R² is optimistic by at most 0.05",
    "overall_risk": "The overall risk is known to within 5 percentage points",
}
_IF_MISSED = {
    "shrinkage": "The criterion for shrinkage is missed: expect overfitting, with risks that are too extreme.",
    "optimism": "The criterion for optimism is missed: expect the apparent R² to overstate the fit.",
    "overall_risk": "The criterion for the overall risk is missed: the average risk is estimated imprecisely.",
}


class SampleSizeOptions(Options):
    r2: Share | None = None
    """The anticipated Cox-Snell R². Default: this fit's, shrunk for optimism."""


def _missed(rows: OldRows) -> OldRows:
    return OldRows(row for row in rows.having("needed") if row["needed"] > row["observations"])


def _judge(rows: OldRows, results: Results) -> None:
    known, missed = rows.having("needed"), _missed(rows)
    if len(known) < len(rows) and not missed:
        return  # a criterion that is unknown has not been met
    needed = max(known.column("needed"))
    # Rounded down, so that a sample just short of the need does not reach it.
    share = math.floor(1000 * rows[0]["observations"] / needed) / 1000
    advice = " ".join(_IF_MISSED[row["test"]] for row in missed)
    results.check(SAMPLE_SIZE, share, model=PRIMARY, needed=needed, advice=advice)


def compute(study: Study, options: SampleSizeOptions, results: Results) -> None:
    fitted, fit = study.primary.fitted, own_link(results, "fit").first()
    design = fitted.procedure.base.design if fitted else None
    parameters = len(design.columns) - design.intercept if design else 0
    if fitted is None or fit is None or fit["status"] == "failed" or not parameters:
        raise NotApplicableError("It applies to a model with predictors that was developed on this data.")
    rows = fitted.fit.likelihood
    events = rows.y @ rows.weights
    gain = fit["null_deviance"] - fit["deviance"]
    shrunk_r2 = fit["cox_snell_r2"] * (1 - parameters / gain) if gain > parameters else np.nan
    r2 = options.r2 or shrunk_r2
    needed = riley(parameters, events / rows.total, r2)
    about = {
        "observations": round(rows.total),
        "parameters": parameters,
        "events_per_parameter": min(events, rows.total - events) / parameters,
        "events_are_rarer": bool(2 * events <= rows.total),
        "r2": r2,
        "stated": bool(options.r2),
    }
    results.extend(
        "sample_size", ({"test": name, "needed": value} for name, value in needed.items()), model=PRIMARY, **about
    )
    _judge(results["sample_size"], results)


def _met(row: OldRow) -> str:
    if is_absent(row["needed"]):
        return "Unknown"
    return "Yes" if row["needed"] <= row["observations"] else "No"


def present(view: View) -> Iterator[Block]:
    rows = view["sample_size"]
    known = rows.having("needed")
    yield view.lead(
        about=rows[0],
        fit=view.own("fit")[0],
        needed=max(known.column("needed"), default=None),
        missed=_missed(rows).column("test"),
        met=[row["test"] for row in known if row not in _missed(rows)],
        unknown=[row["test"] for row in rows if row not in known],
    )
    yield table(
        "The rows that each of Riley's criteria asks for.",
        rows,
        TableColumn("Criterion", lambda row: _CRITERIA[row["test"]]),
        TableColumn("Rows needed", "needed", "whole"),
        TableColumn("Met", _met),
    )


SECTION = Section(
    name="sample_size",
    part="Validation",
    present=present,
    compute=compute,
    options=SampleSizeOptions,
    rules=[SAMPLE_SIZE],
)
