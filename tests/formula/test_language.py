"""Each operator, function and argument gives R's value. tests/reference/language.R stores R's answers."""

import json
from pathlib import Path

import pandas as pd
import pytest

from reportgen.data.load import derive, load
from reportgen.data.options import DataOptions
from reportgen.data.reading import Wanted
from tests.support.runs import TESTS, estimates, refusal, run

R = json.loads((TESTS / "reference" / "language.json").read_text())
SMALL = pd.DataFrame(R["small"]).assign(day=lambda frame: pd.to_datetime(frame.day))
MAIN, LATER = pd.DataFrame(R["main"]), pd.DataFrame(R["later"])


def derived(text, **rules):
    data = DataOptions(derive={"made": text}, **rules)
    table = load(data, data, Wanted(list(SMALL)), Path(), frame=SMALL)
    derive(table, data, ["made"], {}, (), main=True)
    return table.frame["made"]


def cells(column):
    read = {"number": float, "logical": bool}.get(column.kind, column.text)
    return [None if gap else read(value) for value, gap in zip(column.values, column.missing, strict=True)]


@pytest.mark.parametrize("text", R["expressions"])
def test_an_expression_has_the_value_that_r_gives(text):
    column, expected = derived(text), R["expressions"][text]
    assert cells(column) == [
        pytest.approx(value) if isinstance(value, float) else value for value in expected["values"]
    ]
    if "levels" in expected:
        assert list(column.levels) == expected["levels"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('cut(day, "year")', ["1969", *["2024"] * 5, None, "2025"]),
        ('cut(day, "quarter")', ["1969-Q4", "2024-Q1", "2024-Q1", "2024-Q2", "2024-Q3", "2024-Q4", None, "2025-Q1"]),
        ('cut(day, "month")', ["1969-12", "2024-01", "2024-03", "2024-04", "2024-09", "2024-12", None, "2025-02"]),
        ("x > 0 && z > 2 || x < -2", [True, False, False, False, True, False, True, None]),
        ('g == "A"', [False, True, False, None, True, False, False, True]),
    ],
)
def test_where_the_language_differs_from_r(text, expected):
    assert cells(derived(text)) == expected


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("as.numeric(g)", {"reference": "c"}, [2, 1, 3, None, 1, 2, 3, 1]),
        ("as.numeric(g)", {"levels": ["c", "a", "b"]}, [3, 2, 1, None, 2, 3, 1, 2]),
        ('g < "b"', {"reference": "c"}, [False, True, False, None, True, False, False, True]),
        ('g > "a"', {"levels": ["c", "a", "b"]}, [True, False, False, None, False, True, False, False]),
        ('"a" > g', {"levels": ["c", "a", "b"]}, [False, False, True, None, False, False, True, False]),
    ],
)
def test_listed_levels_set_codes_and_order_and_a_reference_changes_neither(text, options, expected):
    assert cells(derived(text, categorical={"g": options})) == expected


@pytest.mark.usefixtures("project")
@pytest.mark.parametrize(("kind", "right"), [(kind, right) for kind in ("formulas", "weighted") for right in R[kind]])
def test_a_formula_has_the_coefficients_and_later_risks_that_r_gives(kind, right):
    LATER.to_csv("later.csv", index=False)
    data = {"weights": "n"} if kind == "weighted" else {}
    report = run(MAIN, f"y ~ {right}", data=data, samples={"later": {"path": "later.csv"}})
    expected = R[kind][right]
    assert list(estimates(report)) == list(expected["coefficients"])
    assert estimates(report) == pytest.approx(expected["coefficients"], rel=1e-5, abs=1e-8)
    assert report.risks("later").to_numpy() == pytest.approx(expected["later"], rel=1e-5)


@pytest.mark.usefixtures("project")
@pytest.mark.parametrize("in_derive", [False, True])
@pytest.mark.parametrize(
    "term",
    [
        "scale(x)",
        "cut(x, 3)",
        "as.numeric(g)",
        'factor(g, labels = c("first", "second", "third"))',
        'relevel(g, "c")',
        "relevel(g, 2)",
    ],
)
def test_a_row_has_one_risk_whatever_else_its_file_holds(term, in_derive):
    part = MAIN.query("g != 'a' and x > 4")
    part.to_csv("part.csv", index=False)
    formula, data = ("y ~ made", {"derive": {"made": term}}) if in_derive else (f"y ~ {term}", {})
    report = run(MAIN, formula, data=data, samples={"part": {"path": "part.csv"}})
    Path("model.json").write_bytes(report.files("json")["model.json"])
    saved = run(part, None, {"coefficients": "model.json"})
    expected = report.risks()[part.index].to_numpy()
    assert report.risks("part").to_numpy() == pytest.approx(expected)
    assert saved.risks().to_numpy() == pytest.approx(expected)


def test_a_formula_learns_from_the_fitted_rows_and_derive_from_the_whole_file():
    fitted = MAIN.query("x > 3")
    slope = estimates(run(fitted, "y ~ x"))["x"]
    data = {"filter": "x > 3", "derive": {"made": "scale(x)"}}
    assert estimates(run(MAIN, "y ~ scale(x)", data=data))["scale(x)"] == pytest.approx(slope * fitted.x.std())
    assert estimates(run(MAIN, "y ~ made", data=data))["made"] == pytest.approx(slope * MAIN.x.std())


@pytest.mark.parametrize(
    ("spec", "says"),
    [
        ({"data": {"filter": "n"}}, "must be true or false"),
        ({"data": {"filter": "1 < x < 5"}}, "cannot be chained"),
        ({"data": {"filter": "g > 1"}}, "cannot be compared with a number"),
        ({"data": {"filter": 'g < "bb"', "categorical": {"g": {"levels": ["c", "a", "b"]}}}}, "no place in the order"),
        ({"data": {"categorical": {"g": {"levels": ["a", "b"]}}}}, "not listed: c"),
        ({"data": {"categorical": {"g": {"reference": "d"}}}}, "no level 'd'"),
        ({"formula": "y ~ poly(x, 2.5)"}, "whole number"),
        ({"formula": "y ~ poly(n, 3)"}, "distinct values"),
        ({"formula": "y ~ ns(x, knots = 20)"}, "must lie inside"),
        ({"formula": "y ~ log(x, bas = 2)"}, "no argument 'bas'"),
        ({"formula": "y ~ sqrt(x, 2)"}, "wrong number of arguments"),
        ({"formula": "y ~ x + offset(log(n - 1))"}, "infinite or undefined"),
    ],
)
def test_what_has_no_clear_value_is_refused(spec, says):
    assert says in refusal(MAIN, **{"formula": "y ~ x + g"} | spec)
