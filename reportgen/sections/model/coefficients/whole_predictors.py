"""The part of the coefficients section that speaks of whole predictors: their ratios, tests and forest plots."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np

from reportgen.document import untyped_plots as plots
from reportgen.document.blocks import Block, Figure, TableColumn, Text, table
from reportgen.document.charts import Axis, Guide
from reportgen.document.view import View
from reportgen.formula.design import INTERCEPT
from reportgen.models.ratios import Comparison, Ratios, ratio_name
from reportgen.results.results import Results
from reportgen.results.untyped import OldRow, OldRows
from reportgen.study.models import Model
from reportgen.study.options import PRIMARY

_FOREST_ROWS = 24


def exponentials(estimate: Any, low: Any, high: Any, scale: Any) -> OldRow:
    with np.errstate(over="ignore"):
        return {"ratio": np.exp(estimate * scale), "ratio_low": np.exp(low * scale), "ratio_high": np.exp(high * scale)}


def _limits(comparison: Comparison, inference: dict[str, np.ndarray]) -> list[float]:
    """A multiple of one coefficient has that coefficient's interval, which may be from the profile likelihood."""
    if len(comparison.multiples) > 1:
        return [comparison.difference.low, comparison.difference.high]
    ((j, multiple),) = comparison.multiples.items()
    centre = comparison.difference.value
    return sorted(centre + multiple * (inference[end][j] - inference["estimate"][j]) for end in ("low", "high"))


def record(model: Model, ratios: Ratios, inference: dict[str, np.ndarray], results: Results) -> None:
    structure = ratios.structure
    key = {"model": model.name, "link": model.link}
    scale = 1 if ratio_name(model.link, ratios.predictor.odds_factor) else np.nan
    for text, terms in structure.terms.items():
        name = ratios.name(text)
        results.add("predictors", **key, variable=name, typical=ratios.typical(text), **asdict(ratios.test(text)))
        partners = structure.partners(text)
        for each in ratios.comparisons(text):
            low, high = _limits(each, inference)
            results.add(
                "ratios",
                **key,
                variable=name,
                kind=each.kind,
                level=each.level,
                against=each.against,
                at=each.at,
                others_typical=len(each.at) < len(partners),
                plain=structure.is_plain(terms[0]),
                estimate=each.difference.value,
                low=low,
                high=high,
                **exponentials(each.difference.value, low, high, scale),
            )


def ratio_of(view: View, model: str = PRIMARY) -> str | None:
    about = view["models"].where(model=model)[0]
    return ratio_name(about["link"], about["odds_factor"])


def with_interval(header: str, rows: OldRows) -> str:
    return f"{header} (95% CI)" if rows.having("low") else header


def _pair(view: View, row: OldRow) -> str:
    return " vs ".join(view.level(row["variable"], row[key]) for key in ("level", "against"))


def _conditions(view: View, pairs: list[list[str]]) -> str:
    return ", ".join(f"{view.variable(text)} = {view.level(text, level)}" for text, level in pairs)


def _comparison(view: View, row: OldRow) -> str:
    name = f"{view.variable(row['variable'])}: {_pair(view, row)}"
    return f"{name}, at {_conditions(view, row['at'])}" if row["at"] else name


def _measure(view: View) -> tuple[str, tuple[str, str, str]]:
    """The name of a comparison's result, and its columns."""
    if ratio := ratio_of(view):
        return ratio, ("ratio", "ratio_low", "ratio_high")
    return view.say("difference"), ("estimate", "low", "high")


def _ratios_table(view: View, rows: OldRows) -> Block:
    """A plain category's ratios are already among the coefficients."""
    rows = OldRows(row for row in rows if not (row["plain"] and row["kind"] == "level"))
    measure, keys = _measure(view)
    partners = {text for row in rows.where(others_typical=True) for text, _ in row["at"]}
    typical = [[row["variable"], row["typical"]] for row in view.own("predictors") if row["variable"] in partners]
    return table(
        view.say("ratios_caption", measure=measure),
        rows,
        TableColumn("Predictor", lambda row: view.variable(row["variable"])),
        TableColumn("Comparison", lambda row: _pair(view, row)),
        TableColumn("At", lambda row: _conditions(view, row["at"]), shown=any(rows.column("at"))),
        TableColumn(with_interval(measure, rows), keys, "ratio" if ratio_of(view) else "auto"),
        note=view.say("under_ratios", rows=rows, typical=_conditions(view, typical)),
        most=100,
    )


def _strength(row: OldRow) -> float:
    width = row["high"] - row["low"]
    return float(abs(row["estimate"]) / (width if width > 0 else 1))


def _forests(view: View, rows: OldRows) -> Iterator[Figure]:
    """One for each kind of comparison, so that an axis holds one kind of unit."""
    measure, keys = _measure(view)
    is_ratio = bool(ratio_of(view))
    for kind, candidates in OldRows(row for row in rows.having(keys[0]) if row["estimate"] != 0).by("kind").items():
        if len(candidates) < 2:
            continue
        strongest = sorted(candidates, key=_strength, reverse=True)[:_FOREST_ROWS]
        shown = OldRows(row for row in candidates if row in strongest)
        labels = [_comparison(view, row) for row in shown]
        axis = Axis(view.say("forest_axis", measure=measure, kind=kind), log=is_ratio)
        panel = plots.dots(shown, keys, labels, axis, Guide(1 if is_ratio else 0))
        caption = view.say("forest", measure=measure, kind=kind, shown=shown, candidates=len(candidates))
        yield Figure(caption, [panel], 1, plots.dots_height(len(shown)))


def _evidence(test: OldRow) -> float:
    """Wilson and Hilferty's normal deviate, which tells apart p-values that are too small to hold."""
    spread = 2 / (9 * test["df"])
    return float(((test["statistic"] / test["df"]) ** (1 / 3) - 1 + spread) / np.sqrt(spread))


def _clearest(tests: OldRows) -> OldRows:
    """Several where they are tied."""
    best = min(tests, key=lambda test: (test["p_value"], -_evidence(test)), default=None)
    return OldRows(test for test in tests if best and np.isclose(_evidence(test), _evidence(best), rtol=1e-7))


def lead(view: View, *, usable: bool) -> Text:
    tests = view.own("predictors").having("p_value")
    clear = OldRows(test for test in tests if test["p_value"] < 0.05)
    clearest = _clearest(clear)
    # One ratio can speak for a predictor only where it has one coefficient.
    single = OldRows()
    if len(clearest) == 1 and clearest[0]["df"] == 1:
        single = view.own("ratios").where(variable=clearest[0]["variable"], plain=True).having("ratio")
    return view.lead(
        usable=usable,
        slopes=[row for row in view.own("coefficients") if row["name"] != INTERCEPT],
        tests=tests,
        clear=clear,
        clearest=clearest,
        names=[view.variable(test["variable"]) for test in clearest],
        single=[(row, _pair(view, row)) for row in single],
        ratio=ratio_of(view),
    )


def _tests_table(view: View) -> Block:
    """Left empty where it would repeat the p-values of the coefficients."""
    tests = view.own("predictors").having("p_value")
    return table(
        "Wald tests of whole predictors, each with all the terms that it is in.",
        tests.ordered("p_value") if any(test["df"] > 1 for test in tests) else [],
        TableColumn("Predictor", lambda row: view.variable(row["variable"])),
        TableColumn("df", "df", "whole"),
        TableColumn("χ²", "statistic", "f2"),
        TableColumn("p", "p_value", "p"),
        bulk=True,
        most=100,
    )


def present(view: View) -> Iterator[Block]:
    yield _ratios_table(view, view.own("ratios"))
    yield from _forests(view, view.own("ratios"))
    yield _tests_table(view)
