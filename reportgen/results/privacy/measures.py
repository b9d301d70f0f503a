"""Measures of a whole sample. Over a few grades or risks, each is an equation in the counts that are withheld."""

import math
from collections.abc import Collection, Mapping

from reportgen.formats import is_absent
from reportgen.results.criteria import BOUNDS
from reportgen.results.metrics import METRICS
from reportgen.results.privacy.hiding import hide
from reportgen.results.results import Results
from reportgen.results.shared_rules import HOSMER_LEMESHOW
from reportgen.results.untyped import OldRow

_ESTIMATE = ("value", "low", "high")
# How the pages print each table's columns. The ends of an interval go with their estimate.
_STYLES: Mapping[str, Mapping[tuple[str, ...], str]] = {
    "hosmer_lemeshow": {("statistic",): "f2", ("p_value", "p_large_sample"): "p", ("largest_gap",): "s2"},
    "rating_scale": {("auc", "compared_auc", "std_error", "variation", "herfindahl"): "f3", ("p_auc_decline",): "p"},
    "subgroups": {
        ("auc", "auc_low", "auc_high"): "f3",
        ("observed_expected", "observed_expected_low", "observed_expected_high"): "f2",
    },
    "recalibration": {
        ("intercept", "intercept_low", "intercept_high"): "f3",
        ("slope", "slope_low", "slope_high"): "f3",
        ("statistic",): "f0",
        ("p_value",): "p",
    },
    "comparison": {("auc", "brier", "deviance_loss", "pearson_loss"): "f4"},
    "auc_tests": {("difference", "low", "high"): "f4", ("p_value",): "p"},
}
_GRADE_STYLES: Mapping[tuple[str, ...], str] = {("predicted",): "percent", ("p_jeffreys", "p_binomial"): "p"}
_SECTIONS = ("discrimination", "calibration", "hosmer_lemeshow", "grades", "subgroups", "comparison")
# Sentences say on which side of these a number lies.
_P_LANDMARKS = (0.001, 0.05)
_LANDMARKS = (0, 0.5, 0.7, 0.8, 1)
_MOST_DIGITS = 12


def hide_sharp(results: Results, key: OldRow) -> None:
    """Even as printed, these are too exact. Most weigh an event by one over its risk, and so count a safe grade's."""
    for row in results["rating_scale"].where(**key) if results["grades"].where(**key, withheld=True) else ():
        hide(row, "variation", "herfindahl")
    for row in results["metrics"].where(**key, metric="pearson_loss"):
        hide(row, *_ESTIMATE)
    for row in results["comparison"].where(**key):
        hide(row, "pearson_loss")
    for row in results["hosmer_lemeshow"].where(**key):
        hide(row, "statistic")


def hide_expected_counts(results: Results, key: OldRow) -> None:
    """An expected count is a group's rows times its risk, and the risk is shown."""
    for row in results["hosmer_lemeshow"].where(**key):
        hide(row, "smallest_expected")
    for finding in results.findings.where(**key, rule="small_expected"):
        finding.withhold()


def _decimals(value: float, style: str) -> int:
    if style == "p":
        return 3
    if style == "percent":
        return 3 + sum(abs(value) < size for size in (0.01, 0.001))
    if style[0] == "s":
        return int(style[1:]) - 1 - math.floor(math.log10(abs(value) or 1))
    return int(style[1:])


def _as_printed(value: float, style: str, bounds: Collection[float]) -> float:
    """It keeps more digits only where it would otherwise reach or cross a bound."""

    def sides(number: float) -> list[tuple[bool, bool]]:
        return [(number < bound, number > bound) for bound in bounds]

    first = _decimals(value, style)
    candidates = (round(value, decimals) for decimals in range(first, first + _MOST_DIGITS))
    return next((each for each in candidates if sides(each) == sides(value)), value)


def _round(row: OldRow, styles: Mapping[tuple[str, ...], str], results: Results, own: Collection[float] = ()) -> None:
    for keys, usual in styles.items():
        style = usual
        if keys[-1].endswith("high"):
            style = results.formats.telling_apart(row.get(keys[-2]), row.get(keys[-1]), usual)
        bounds = [*own, *(_P_LANDMARKS if style == "p" else _LANDMARKS)]
        if style == "p":
            bounds.append(results.threshold(HOSMER_LEMESHOW))
        for key in keys:
            if isinstance(row.get(key), float) and not is_absent(row[key]):
                row[key] = _as_printed(row[key], style, bounds)


def _round_tables(results: Results, key: OldRow) -> None:
    for row in results["metrics"].where(**key):
        _round(row, {_ESTIMATE: METRICS[row["metric"]].style}, results)
    for table, styles in _STYLES.items():
        for row in results[table].where(**key):
            _round(row, styles, results)
    for row in results["grades"].where(**key):
        if row["grade"] == "(all)" or row.get("withheld"):
            _round(row, _GRADE_STYLES, results)
    for table in ("calibration_groups", "hosmer_lemeshow_groups", "binned_residuals"):
        for row in results[table].where(**key, withheld=True):
            _round(row, {("predicted",): "s3"}, results)


def _round_criteria(results: Results, key: OldRow) -> None:
    """A criterion's finding repeats the value of its row."""
    rounded = {}
    for row in results["acceptance"].where(**key).having("value"):
        exact = row["value"]
        _round(row, {("value",): row["style"]}, results, [row[name] for name in BOUNDS if row[name] is not None])
        rounded[exact] = row["value"]
    for finding in results.findings.where(**key, rule="acceptance").having("value"):
        finding["value"] = rounded[finding["value"]]


def _round_findings(results: Results, key: OldRow) -> None:
    for finding in results.findings.where(sample=key["sample"]):
        if finding["section"] in _SECTIONS and finding["model"] in (key["model"], None):
            rule = finding.definition
            style = METRICS[rule.criteria[0]].style if rule.criteria else "f3"
            if finding["rule"] == "subgroup_calibration":
                style = METRICS["observed_expected"].style
            bounds = [] if finding["threshold"] is None else [finding["threshold"]]
            _round(finding, {("value",): style}, results, bounds)


def round_measures(results: Results) -> None:
    """Leave no more digits in the results than the pages print. It comes last, when all that repeats them is there."""
    evaluations = results["evaluations"].where(rounded=True)
    for evaluation in evaluations:
        key = {"model": evaluation["model"], "sample": evaluation["sample"]}
        _round_tables(results, key)
        _round_criteria(results, key)
        _round_findings(results, key)
    if evaluations:
        for row in results["quotes"]:
            if row["style"] not in ("text", "count"):
                _round(row, {("value",): row["style"]}, results)
