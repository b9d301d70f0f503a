"""Small counts that a reader could solve for: from a product, from whole-sample measures, or from two tables."""

import hashlib
import itertools
import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import special

import reportgen
from reportgen.document.blocks import Figure, Table
from reportgen.pipeline.verify import verify
from tests.support.runs import people, rows_of, run

LEAST = 11
PRIVATE = {"min_cell": LEAST}
GRADES = list("ABCDEFGH")
PDS = np.array([0.002, 0.005, 0.01, 0.02, 0.04, 0.08, 0.16, 0.3])
ROWS = (70, 204, 431, 780, 902, 650, 291, 118)
DEFAULTS = (0, 2, 6, 25, 57, 86, 74, 47)


@cache
def master_scale(rows=ROWS, events=DEFAULTS, least=LEAST, auc_at_least=0.7):
    cells = [
        (grade, risk, y, count)
        for grade, risk, size, defaults in zip(GRADES, PDS, rows, events, strict=True)
        for y, count in ((1, defaults), (0, size - defaults))
    ]
    frame = pd.DataFrame(cells, columns=["grade", "pd", "y", "n"])
    frame = frame.loc[frame.index.repeat(frame.n)].reset_index(drop=True)
    frame = pd.concat([frame.assign(part="now"), frame.assign(part="then")], ignore_index=True)
    spec = {
        "profile": "credit",
        "outcome": {"column": "y"},
        "model": {"predictions": "pd"},
        "samples": {"then": {"where": 'part == "then"'}},
        "diagnostics": {"grades": {"column": "grade"}, "subgroups": {"by": "grade"}},
        "acceptance": [{"metric": "auc", "min": auc_at_least}, {"metric": "brier", "max": 0.1}],
        "document": {"min_cell": least, "opinion": "[[brier sample=main]] and [[observed_expected sample=main]]"},
    }
    made = reportgen.run(spec, frame, jobs=1)
    assert not made.crashed
    return made


def stored(made):
    files = made.files("json")
    return json.loads(files["results.json"]), json.loads(files["model.json"])


def numbers(value):
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from numbers(part)
    elif isinstance(value, int | float) and not isinstance(value, bool):
        yield value


def test_no_stored_number_is_a_small_grade_times_its_pd():
    rows = (6, *ROWS[1:])
    assert pytest.approx(6 * PDS[0]) in numbers(stored(master_scale(rows, least=0))[0])
    results = stored(master_scale(rows))[0]
    assert pytest.approx(6 * PDS[0]) not in numbers(results)
    found = [row for row in results["findings"] if row["rule"] == "small_expected"]
    assert {row["status"] for row in found} == {"note"}
    assert not any("0.012" in row["message"] for row in found)


def test_the_rows_of_a_withheld_grade_are_in_no_file():
    hidden = rows_of(master_scale(), "grades").where(sample="main", withheld=True).column("grade")
    sizes = {ROWS[GRADES.index(grade)] for grade in hidden}
    assert not sizes & set(numbers(list(stored(master_scale()))))
    assert hidden == ["B", "C", "D"]


def test_the_other_grades_keep_their_numbers_in_every_table():
    made = master_scale()
    for table in ("grades", "calibration_groups", "subgroups", "stability_bins"):
        assert set(ROWS[4:]) <= set(rows_of(made, table).column("rows"))


def measures_of(rows, defaults):
    """Of each guess at the rows and defaults of all grades."""
    others, total, events = rows - defaults, rows[0].sum(), defaults[0].sum()
    auc = (defaults * (others.cumsum(axis=1) - others / 2)).sum(axis=1) / (events * (total - events))
    expected = rows * PDS
    brier = (defaults @ (1 - PDS) ** 2 + others @ PDS**2) / total
    brier_error = np.sqrt(((defaults @ (1 - PDS) ** 4 + others @ PDS**4) / total - brier**2) / (total - 1))
    deviance = -2 * (defaults @ np.log(PDS) + others @ np.log1p(-PDS)) / total
    rate = events / total
    null_deviance = -2 * (rate * np.log(rate) + (1 - rate) * np.log1p(-rate))
    brier_low, brier_high = brier + np.outer([-1, 1], 1.959964 * brier_error)
    return {
        "auc": auc,
        "gini": 2 * auc - 1,
        "ks": (others.cumsum(axis=1) / (total - events) - defaults.cumsum(axis=1) / events).max(axis=1),
        "brier": brier,
        "brier_low": brier_low,
        "brier_high": brier_high,
        "scaled_brier": 1 - brier / (rate * (1 - rate)),
        "deviance_loss": deviance,
        "nagelkerke": np.expm1(deviance - null_deviance) / np.expm1(-null_deviance),
        "pearson_loss": (defaults @ (1 / PDS - 1) + others @ (PDS / (1 - PDS))) / total,
        "observed_expected": events / expected.sum(axis=1),
        "statistic": ((defaults - expected) ** 2 / (expected * (1 - PDS))).sum(axis=1),
        "variation": np.sqrt(8 * ((rows / total - 1 / 8) ** 2).sum(axis=1)),
    }


def slope_of(rows, defaults):
    x = np.column_stack([np.ones(8), special.logit(PDS)])
    line = np.array([0.0, 1.0])
    for _ in range(8):
        risk = special.expit(x @ line)
        line += np.linalg.solve(x.T * (rows * risk * (1 - risk)) @ x, x.T @ (defaults - rows * risk))
    return line[1]


def agrees(guess, published):
    """To the digits that the file has."""
    decimals = len(repr(published).partition(".")[2])
    return np.abs(guess - published) <= max(0.5 * 10.0**-decimals, 1e-10)


def splits(truth, hidden, reach):
    """Each way to share the hidden grades' total among them, within reach of the truth."""
    *free, last = hidden
    for moves in itertools.product(range(-reach, reach + 1), repeat=len(free)):
        guess = np.array(truth)
        guess[free] += moves
        guess[last] -= sum(moves)
        if guess.min() >= 0:
            yield guess


@pytest.mark.parametrize(
    ("true_rows", "true_defaults"),
    [(ROWS, DEFAULTS), ((700, 900, 900, *ROWS[3:]), (3, 12, 16, *DEFAULTS[3:]))],
    ids=["two small grades", "one small grade"],
)
def test_a_whole_number_search_finds_no_small_count(true_rows, true_defaults):
    results, model = stored(master_scale(true_rows, true_defaults))
    tables = {name: [row for row in rows if row.get("sample") == "main"] for name, rows in results["tables"].items()}
    published = {row["metric"]: row["value"] for row in tables["metrics"]}
    published |= {f"{row['metric']}_{end}": row[end] for row in tables["metrics"] for end in ("low", "high")}
    published["statistic"] = tables["hosmer_lemeshow"][-1]["statistic"]
    published["variation"] = tables["rating_scale"][0]["variation"]
    hidden = [place for place, row in enumerate(tables["grades"]) if row["events"] is None]
    rows_are_known = model["baseline"]["distributions"]["(risk)"]["counts"][:8] == list(true_rows)
    sizes = np.array(list(splits(true_rows, hidden, 0 if rows_are_known else 30)))
    solutions = set()
    for defaults in splits(true_defaults, hidden, 6):
        guessed = measures_of(sizes, np.broadcast_to(defaults, sizes.shape))
        fits = [agrees(guess, published[name]) for name, guess in guessed.items() if published[name] is not None]
        candidates = sizes[np.all(fits, axis=0)]
        if any(agrees(slope_of(rows, defaults), published["calibration_slope"]) for rows in candidates):
            solutions.add(tuple(defaults))
    assert true_defaults in solutions
    small = [place for place, count in enumerate(true_defaults) if 0 < count < LEAST]
    for places in [*([place] for place in small), small]:
        assert len({sum(each[place] for place in places) for each in solutions}) > 1


def test_no_criterion_finding_or_quote_repeats_a_measure_unrounded():
    exact = [row["value"] for row in rows_of(master_scale(least=0), "metrics")]
    assert not set(exact) & set(numbers(list(stored(master_scale()))))
    lead = "The AUC is {:.3f}".format(rows_of(master_scale(least=0), "metrics").first(metric="auc")["value"])
    assert lead.encode() in master_scale().files("html")["report.html"]


def test_rounding_leaves_a_value_on_its_side_of_a_bound():
    auc = rows_of(master_scale(least=0), "metrics").first(metric="auc")["value"]
    bound = round(auc, 3)
    row = rows_of(master_scale(auc_at_least=bound), "acceptance").first(metric="auc")
    assert row["status"] == ("pass" if auc > bound else "fail")
    assert np.sign(row["value"] - bound) == np.sign(auc - bound)


QUIET = dict.fromkeys(("cross_validation", "specification", "replication", "effects"), False)


@pytest.fixture
def monitoring(project):
    """A model that was developed without min_cell, on seven rows of the plan Trial."""
    frame = people(800)
    frame.loc[[*frame.query("y == 1").index[:3], *frame.query("y == 0").index[:4]], "plan"] = "Trial"
    run(frame, "y ~ age + plan", diagnostics=QUIET).write("developed", "json")
    people(600, 5).to_csv("later.csv", index=False)
    spec = {"data": "later.csv", "model": {"coefficients": "developed/model.json"}}
    return frame, spec


def test_a_given_model_is_written_as_a_developed_one_would_be(monitoring):
    frame, spec = monitoring
    given = Path("developed/model.json").read_bytes()
    made = reportgen.run(spec | {"document": PRIVATE})
    results, model = stored(made)
    assert 7 in json.loads(given)["baseline"]["distributions"]["plan"]["counts"]
    assert model == stored(run(frame, "y ~ age + plan", diagnostics=QUIET, document=PRIVATE))[1]
    assert hashlib.sha256(given).hexdigest() not in json.dumps(results)  # it would confirm a guess
    psi = rows_of(reportgen.run(spec), "stability").first(variable="age")["psi"]
    assert rows_of(made, "stability").first(variable="age")["psi"] == psi


def test_a_given_model_is_not_changed_in_its_own_folder(monitoring, caplog):
    given = Path("developed/model.json").read_bytes()
    reportgen.run(monitoring[1] | {"document": PRIVATE}).write("developed", "json")
    assert Path("developed/model.json").read_bytes() == given
    assert "stays as it is, with its small counts" in caplog.text


def test_verify_needs_the_model_as_it_was_given(monitoring):
    reportgen.run(monitoring[1] | {"document": PRIVATE}).write("out", "pdf")
    pdf = Path("out/report.pdf")
    assert verify(pdf).differences == []
    Path("developed").rename("moved")
    with pytest.raises(reportgen.RefusedError, match=r"blurred.*--set model\.coefficients=FILE"):
        verify(pdf)
    assert verify(pdf, ["model.coefficients=moved/model.json"]).differences == []


def test_eligible_less_analysed_rows_of_a_bin_are_no_small_count():
    frame = people(3100).assign(nodes=lambda f: f.index % 24 * (f.index % 5 > 0))
    frame.loc[frame.query("fold > 1 & nodes == 0").index[:40], "y"] = np.nan
    frame.loc[frame.query("fold > 1 & nodes == 23").index[:6], "y"] = np.nan
    spec = {
        "samples": {"later": {"where": "fold == 1"}},
        "diagnostics": QUIET | {"subgroups": {"by": "factor(nodes)"}, "stability": True},
    }

    def differences(least):
        results, model = stored(run(frame, "y ~ nodes", **spec, document={"min_cell": least}))
        saved = model["baseline"]["distributions"]["nodes"]
        groups = [row for row in results["tables"]["subgroups"] if row["sample"] == "main"]
        analysed = sum(row["rows"] for row in groups if int(row["level"]) > saved["bins"]["edges"][-1])
        top = [row for row in results["tables"]["stability_bins"] if row["variable"] == "nodes"][-1]
        shared = top["reference_share"] and round(top["reference_share"] * sum(saved["counts"]))
        return [count - analysed for count in (top["records"], shared, saved["counts"][-3]) if count]

    assert differences(0) == [6, 6, 6]
    assert 6 not in differences(LEAST)


@pytest.mark.parametrize("without_age", [2, 40])
def test_two_counts_of_missing_values_differ_by_no_small_count(without_age):
    frame = people(1500)
    frame.loc[100 : 99 + without_age, "age"] = np.nan
    frame.loc[:101, "dose"] = np.nan

    def differences(least):
        made = run(frame, "y ~ age + dose", diagnostics=QUIET | {"descriptives": True}, document={"min_cell": least})
        dropped = rows_of(made, "flow").first(subject="dose")["rows"]
        saved = stored(made)[1]["baseline"]["distributions"]["dose"]["counts"][-1]
        return [rows_of(made, "missing_values").first(variable="dose")["missing"] - dropped, saved - dropped]

    assert differences(0) == [2, 2]
    assert 2 not in differences(LEAST)


def test_only_a_figure_or_table_that_lacks_something_says_so():
    spec = {"diagnostics": dict.fromkeys(("discrimination", "hosmer_lemeshow", "residuals", "effects"), True)}
    document = run(people(500), "y ~ age + dose", **spec, document=PRIVATE)._document

    def says(kind, caption):
        (block,) = [block for block in document.blocks(kind) if block.caption.startswith(caption)]
        return "small count" in (block.caption if kind is Figure else block.note)

    assert says(Figure, "The ROC curve, and how")
    assert says(Figure, "Pearson residuals")
    assert says(Figure, "In bins of fitted risk")
    assert not says(Figure, "Predicted risk over each predictor")
    assert says(Table, "Observed and expected events by group")
    assert not says(Table, "The test for each number of groups")
