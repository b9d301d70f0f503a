"""What the summary and the brief both say: how each criterion came out, and what follows for the model."""

import math
from typing import Any

from reportgen.document.blocks import Block, Cell, TableColumn, table
from reportgen.document.view import View, sentence
from reportgen.formats import is_absent
from reportgen.results.acceptance import bounds_text
from reportgen.results.criteria import BOUNDS
from reportgen.results.metrics import METRICS
from reportgen.results.results import not_assessed, where, which
from reportgen.results.shared_rules import (
    ACCEPTANCE,
    CALIBRATION_SLOPE,
    DISCRIMINATION,
    HOSMER_LEMESHOW,
    OBSERVED_EXPECTED,
)
from reportgen.results.untyped import OldRow, OldRows
from reportgen.study.options import CROSS_VALIDATED, MAIN, PRIMARY

_WORST_FIRST = ("fail", "not_assessed", "warn", "pass")
_ELIGIBLE = ("missing", "unseen", "analysed")
_CALIBRATION_RULES = (CALIBRATION_SLOPE, OBSERVED_EXPECTED, HOSMER_LEMESHOW)
_CALIBRATION_MEASURES = {"ici", "p_jeffreys", "p_binomial"}.union(*(rule.criteria for rule in _CALIBRATION_RULES))


def _result(row: OldRow) -> str:
    return "not_assessed" if not_assessed(row) else str(row["status"])


def worst_of_each(view: View) -> OldRows:
    """One row for each criterion: its worst result, with the number of results that it stands for."""

    def badness(row: OldRow) -> tuple[int, bool, float]:
        nearest = min(abs(row["value"] - row[key]) for key in BOUNDS if row[key] is not None)
        margin = 0 if is_absent(nearest) else nearest
        return _WORST_FIRST.index(_result(row)), row["too_few"], margin if row["status"] == "pass" else -margin

    worst = [min(rows, key=badness) | {"of": len(rows)} for rows in view["acceptance"].by("criterion").values()]
    return OldRows(row | {"result": _result(row)} for row in sorted(worst, key=lambda row: badness(row)[0]))


def measure_name(metric: str, *, plain: bool) -> str:
    return METRICS[metric].plain if plain else METRICS[metric].title


def _on_challengers(view: View) -> bool:
    return any(model != PRIMARY for model in view["acceptance"].column("model"))


def _named(view: View, row: OldRow, *, plain: bool) -> str:
    """A criterion, with its model and its sample where those are not the ones that the verdict goes on to describe."""
    name = measure_name(row["metric"], plain=plain)
    if row["model"] != PRIMARY:
        name += f" of {which(row['model'])}"
    elsewhere = view.results.headline not in (None, row["sample"])
    return f"{name} {where(row['sample'])}" if elsewhere and row["result"] != "not_assessed" else name


def _share_analysed(view: View) -> float:
    """Of the rows under review that were eligible."""
    sample = MAIN if view.results.headline == CROSS_VALIDATED else view.results.headline
    steps = OldRows(row for row in view["flow"].where(sample=sample) if row["reason"] in _ELIGIBLE)
    eligible = sum(steps.column("rows"))
    return float(steps[-1]["rows"] / eligible) if steps else math.nan


def criteria_facts(view: View, *, plain: bool) -> dict[str, Any]:
    worst = worst_of_each(view)
    thin = view["review"].where(under_review=True, too_few=True)
    names = {
        result: [_named(view, row, plain=plain) for row in worst.where(result=result, too_few=False)]
        for result in _WORST_FIRST
    }
    return {
        "total": len(worst),
        "missed": names["fail"],
        "unassessed": names["not_assessed"],
        "warned": names["warn"],
        "on_challengers": _on_challengers(view),
        "analysed": _share_analysed(view),
        "reasons": worst.where(result="not_assessed"),
        "too_few": OldRows([*thin, *view["acceptance"].where(too_few=True)]).distinct("sample"),
    }


def _ranking(view: View, best: OldRow) -> str | None:
    """A word for the AUC. Where the author set a criterion, ours could only contradict it."""
    sample = best["sample"]
    auc = view.metric("auc", sample)["value"]
    stated = view["acceptance"].where(model=PRIMARY, sample=sample).column("metric")
    if is_absent(auc):
        return None
    if view.results.findings.where(rule="reversed", model=PRIMARY, sample=sample):
        return "reversed"
    if set(stated) & set(DISCRIMINATION.criteria):
        return "stated"
    if auc < 0.55:
        return "none" if auc <= 0.5 else "hardly"
    if view.results.breaches(DISCRIMINATION, auc):
        return "poor"
    return "acceptable" if auc < 0.8 else "good"


def _calibration(view: View, sample: str, findings: OldRows) -> str | None:
    statuses = findings.where(sample=sample).column("status")
    stated = view["acceptance"].where(model=PRIMARY, sample=sample).column("metric")
    if "warn" in statuses:
        return "off"
    if not statuses or _CALIBRATION_MEASURES & set(stated):
        return None
    if sample == CROSS_VALIDATED and findings.where(sample=MAIN, status="warn"):
        return None  # the same rows have shown a departure
    if "note" in statuses:
        return "doubtful"
    if view.results.findings.where(rule="grade_underestimated", sample=sample, status="warn"):
        return "off"
    return "unremarkable"


def performance_facts(view: View) -> dict[str, Any]:
    best = view.headline
    findings = view.results.raised(*_CALIBRATION_RULES).of(model=PRIMARY)
    facts = {"best": best, "departing": findings.where(status="warn").distinct("sample"), "ranking": None}
    if best is None or view.results.unusable_fit or view["review"].where(sample=best["sample"], too_few=True):
        return facts
    return facts | {
        "on_challengers": _on_challengers(view),
        "auc": view.metric("auc", best["sample"])["value"],
        "ranking": _ranking(view, best),
        "calibration": _calibration(view, best["sample"], findings),
    }


def criteria_table(view: View, rows: list[OldRow], caption: str, *, plain: bool = False) -> Block:
    def name(row: OldRow) -> str:
        measure = measure_name(row["metric"], plain=plain)
        if row["backwards"]:
            return f"{measure}, in the wrong direction"
        return f"{measure}, {view.label(row['subject'])}" if row["subject"] else measure

    def sample(row: OldRow) -> str:
        if row.get("of", 1) == 1:
            return view.of_sample(row)
        why = f"1 of {row['of']}; too few events" if row["too_few"] else f"worst of {row['of']}"
        return f"{view.of_sample(row)} ({why})"

    return table(
        caption,
        rows,
        TableColumn("Criterion", name),
        TableColumn("Model", view.of_model, shown=any(row["model"] != PRIMARY for row in rows)),
        TableColumn("Sample", sample),
        TableColumn("Value", lambda row: Cell(row["value"], row["style"])),
        TableColumn("Required", lambda row: sentence(bounds_text(row, view.results.formats))),
        TableColumn("Result", _result, "status"),
        TableColumn(
            "Reason", lambda row: sentence(row["reason"] or ""), shown=bool(caption and OldRows(rows).having("reason"))
        ),
    )


def open_findings(view: View) -> OldRows:
    """Worst first. Within a status, each rule comes once before any repeats."""
    ordered = OldRows()
    for status in ("fail", "warn", "note"):
        built_in = OldRows(
            row for row in view.results.findings.where(status=status) if row.definition is not ACCEPTANCE
        )
        firsts, repeats = built_in.capped("rule", 1)
        ordered += firsts + repeats
    return ordered
