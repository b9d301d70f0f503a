"""`init` writes the spec that its user would have, and that spec runs."""

import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import special

import reportgen
from reportgen.spec import tree
from tests.support.runs import estimates, metric, one, people, rows_of, run

pytestmark = pytest.mark.usefixtures("project")
PEOPLE = people(300)
BASE = PEOPLE[["y", "age"]]
ORDINARY = PEOPLE[["y", "age", "dose", "smoker", "plan"]]
LOG_ODDS = -3.2 + 0.03 * PEOPLE.age + 0.3 * PEOPLE.dose + 0.7 * PEOPLE.smoker
RISK = special.expit(LOG_ODDS).round(4)
POINTS = (500 - 30 * LOG_ODDS).round()
GRADE = pd.qcut(RISK, 4, ["A", "B", "C", "D"])
FIRST_ROWS = PEOPLE.index < 7
QUICK = {"profile": "custom"}


@pytest.fixture
def start(invoke):
    """The spec's values, and the report that it gives."""

    def starting(frame, *options, data="new.csv", **saving):
        if frame is not None:
            frame.to_csv(data, index=False, **saving)
        done = invoke("init", data, "--outcome", "y", *options)
        assert done.exit_code == 0, done.stderr
        report = reportgen.run({"extends": "new.yaml", **QUICK}, jobs=1)
        assert not report.crashed
        return tree.parse(Path("new.yaml").read_bytes(), "the spec").values, report

    return starting


def rows(report):
    return one(report, "samples", sample="main")["rows"]


@pytest.mark.parametrize("stray", ["?", "-", "unknown", "Not recorded", "4o"])
def test_a_stray_among_amounts_becomes_a_missing_value(start, stray):
    spec, report = start(BASE.assign(dose=PEOPLE.dose.astype(object).mask(FIRST_ROWS, stray)))
    assert spec["data"]["missing_values"] == {"dose": [stray]}
    assert list(estimates(report)) == ["(Intercept)", "age", "dose"]
    assert rows(report) == 293
    assert ("may stand for real values" in Path("new.yaml").read_text()) == (stray == "4o")


def test_an_open_end_of_an_amount_costs_no_rows_unless_it_is_rare(start):
    spec, report = start(ORDINARY.assign(age=PEOPLE.age.astype(object).mask(PEOPLE.age >= 80, "80+")))
    assert "missing_values" not in spec["data"]
    assert rows(report) == 300
    assert "'80+'" in Path("new.yaml").read_text()
    Path("new.yaml").unlink()
    spec, report = start(BASE.assign(dose=PEOPLE.dose.astype(object).mask(PEOPLE.index < 2, "<0.1")))
    assert spec["data"]["missing_values"] == {"dose": ["<0.1"]}


@pytest.mark.parametrize(
    ("column", "term"), [(PEOPLE.plan, "xNone"), (PEOPLE.smoker.astype(bool), "xTRUE")], ids=["words", "logical"]
)
def test_a_question_mark_is_missing_in_any_kind_of_column(start, column, term):
    spec, report = start(BASE.assign(x=column.astype(object).mask(FIRST_ROWS, "?")))
    assert spec["data"]["missing_values"] == {"x": ["?"]}
    assert rows(report) == 293
    assert term in estimates(report)


def test_a_constant_is_no_challenger(start):
    spec, _ = start(BASE.assign(pd=RISK, pd_floor=0.0003))
    assert spec["model"]["predictions"] == "pd"
    assert "challengers" not in spec


def test_an_open_class_makes_a_category_in_the_order_of_its_numbers(start):
    children = PEOPLE.fold.map({1: "<2", 2: "2", 3: "9", 4: "10", 5: "11+"}).mask(FIRST_ROWS, "?")
    spec, report = start(BASE.assign(children=children))
    assert spec["data"]["categorical"] == {"children": {"levels": ["<2", "2", "9", "10", "11+"]}}
    assert list(estimates(report))[2:] == ["children2", "children9", "children10", "children11+"]
    assert rows(report) == 293


@pytest.mark.parametrize(("labels", "stray"), [(("0", "1"), "?"), (("0", "1"), "pending"), (("no", "yes"), "unknown")])
def test_a_stray_in_the_outcome_becomes_a_missing_value(start, labels, stray):
    spec, report = start(BASE.assign(y=np.where(FIRST_ROWS, stray, np.take(labels, PEOPLE.y))))
    assert spec["data"]["missing_values"] == {"y": [stray]}
    assert one(report, "samples", sample="main")["events"] == PEOPLE.y[7:].sum()


def test_a_third_outcome_is_not_taken_for_missing(invoke):
    BASE.assign(y=np.where(FIRST_ROWS, "late", np.take(["good", "bad"], PEOPLE.y))).to_csv("new.csv", index=False)
    assert "must have two values" in invoke("init", "new.csv", "--outcome", "y").stderr
    assert not Path("new.yaml").exists()


def test_a_persons_name_among_numbers_is_not_copied_into_the_spec(start):
    spec, _ = start(BASE.assign(dose=PEOPLE.dose.astype(object).mask(FIRST_ROWS, "Dr Jones")))
    assert spec["model"] == {"formula": "y ~ age"}
    assert "Jones" not in Path("new.yaml").read_text()


def test_numbers_that_parquet_stores_as_text_are_repaired_too(start):
    BASE.assign(dose=PEOPLE.dose.astype(str).mask(FIRST_ROWS, "?")).to_parquet("new.parquet")
    _, report = start(None, data="new.parquet")
    assert list(estimates(report)) == ["(Intercept)", "age", "dose"]


def test_a_pd_a_grade_and_a_score_are_validated(start):
    spec, report = start(ORDINARY.assign(score=POINTS, old_rating=GRADE[::-1].values, rating=GRADE, PD=RISK))
    assert spec["profile"] == "credit"
    assert spec["model"] == {"predictions": "PD"}
    assert spec["challengers"] == {"score": {"score": {"column": "score", "higher": "safer"}}}
    assert spec["diagnostics"] == {"grades": {"column": "rating", "previous": "old_rating"}}
    assert rows_of(report, "grades").column("grade") == ["A", "B", "C", "D", "(all)"]
    assert metric(report, "observed_expected") == pytest.approx(PEOPLE.y.sum() / RISK.sum())
    assert "# formula: y ~ age + dose + smoker + plan\n" in Path("new.yaml").read_text()


@pytest.mark.parametrize(
    ("name", "values", "profile"),
    [
        ("risk", RISK, "clinical"),
        ("predictedRisk", RISK * 100, "clinical"),
        ("risk_10_years", RISK.map("{:.2%}".format), "clinical"),
        ("pd12m", RISK * 100, "credit"),
        ("PD (%)", RISK.map("{:.2%}".format), "credit"),
        ("prob", RISK, "standard"),
        ("model_score", RISK, "standard"),
    ],
)
def test_risks_are_found_by_name_and_put_on_their_scale(start, name, values, profile):
    spec, report = start(ORDINARY.assign(**{name: values}, grade=PEOPLE.fold))
    assert (spec["profile"], spec["model"]) == (profile, {"predictions": name})
    assert metric(report, "observed_expected") == pytest.approx(PEOPLE.y.sum() / RISK.sum())
    assert ("diagnostics" in spec) == (profile == "credit")  # elsewhere a grade must follow the risks


def test_further_pds_are_challengers_and_a_gap_in_one_is_declared(start):
    spec, _ = start(BASE.assign(pd_old=(RISK / 2).astype(object).mask(FIRST_ROWS, "-"), pd_model=RISK))
    assert spec["model"] == {"predictions": "pd_model"}
    assert spec["challengers"] == {"pd_old": {"predictions": "pd_old"}}


def test_a_score_takes_its_direction_from_the_pd_even_where_both_are_reversed(start):
    spec, report = start(BASE.assign(y=1 - PEOPLE.y, pd=RISK, score=POINTS))
    assert spec["challengers"]["score"]["score"]["higher"] == "safer"
    assert metric(report, "auc", model="score") < 0.5


@pytest.mark.parametrize(
    ("frame", "higher"),
    [
        (PEOPLE[["y"]].assign(score=POINTS), "safer"),
        (PEOPLE[["y"]].assign(score=-POINTS, loan_id=range(300)), "riskier"),
        (ORDINARY.assign(score=POINTS, grade=GRADE), "safer"),
    ],
)
def test_a_score_alone_or_with_its_grades_is_validated(start, frame, higher):
    assert start(frame)[0]["model"] == {"score": {"column": "score", "higher": higher}}


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("utilisation", RISK),
        ("score", POINTS),
        ("bureau_score", POINTS),
        ("grade", GRADE),
        ("risk", PEOPLE.fold),
        ("pd", PEOPLE.fold > 3),
        ("pd", (PEOPLE.fold > 3).astype(int)),
        ("risk_weight", RISK),
        ("country_risk", RISK / 10),
        ("years_at_risk", RISK * 100),
        ("fev1_pct_predicted", RISK * 100),
        ("PD_L1", RISK * 100),
    ],
)
def test_an_ordinary_predictor_is_not_taken_for_a_models_output(start, name, values):
    spec, _ = start(ORDINARY.assign(**{name: values}))
    assert spec["model"]["formula"] == f"y ~ age + dose + smoker + plan + {name}"


def test_odd_names_survive_yaml_and_the_formula(start):
    names = ["a: #1", "!b", "${HOME}", "null", "c\x7f\ufffe", "100%"]
    strayed = {name: PEOPLE.noise.sample(frac=1, random_state=i).values.astype(object) for i, name in enumerate(names)}
    frame = BASE.assign(**strayed)
    frame.loc[0, names] = "?"
    _, report = start(frame)
    assert len(estimates(report)) == 2 + len(names)


def test_a_file_without_a_header_takes_its_names_from_an_option(start, invoke):
    BASE.to_csv("new.data", index=False, header=False)
    assert "--columns" in invoke("init", "new.data", "--outcome", "y").stderr
    spec, report = start(None, "--columns", "y, age", data="new.data")
    assert spec["data"]["columns"] == ["y", "age"]
    assert rows(report) == 300


def test_a_folder_of_parquet_files_is_one_table(start):
    ORDINARY.to_parquet("new", partition_cols=["plan"])
    spec, report = start(None, data="new/")
    assert "plan" in spec["model"]["formula"]
    assert rows(report) == 300


@pytest.mark.parametrize(("decimal", "group"), [(".", ","), (",", ".")])
def test_the_decimal_mark_is_stated_where_only_a_column_that_is_left_out_shows_it(start, decimal, group):
    income = (PEOPLE.age * 1111).map("{:,}".format).str.replace(",", group)
    _, report = start(PEOPLE[["y"]].assign(income=income, leak=PEOPLE.y / 2), sep=";", decimal=decimal)
    assert estimates(report)["income"] * 1111 == pytest.approx(estimates(run(BASE, "y ~ age"))["age"])


def test_rare_events_do_not_make_every_column_a_leak(start):
    assert start(BASE.assign(y=PEOPLE.index.isin([3, 4])))[0]["model"]["formula"] == "y ~ age"


def test_enough_events_stay_complete_to_fit_on(start):
    is_event = PEOPLE.y == 1
    is_early = is_event.cumsum() < is_event.sum() / 3
    frame = BASE.assign(dose=PEOPLE.dose.mask(is_event & is_early), noise=PEOPLE.noise.mask(is_event & ~is_early))
    assert start(frame)[0]["model"] == {"formula": "y ~ age + dose"}


@pytest.mark.parametrize(("scale", "code"), [(1, -1), (1, 99), (100, 999)])
def test_a_number_that_stands_for_no_pd_becomes_a_missing_value(start, scale, code):
    _, report = start(BASE.assign(pd=(RISK * scale).mask(FIRST_ROWS, code)))
    assert metric(report, "observed_expected") == pytest.approx(PEOPLE.y[7:].sum() / RISK[7:].sum())


@pytest.mark.parametrize("name", ["my loans", "it's $HOME;(1)", "-loans"])
def test_the_next_command_can_be_pasted(invoke, name):
    BASE.to_csv(f"{name}.csv", index=False)
    printed = invoke("init", f"./{name}.csv", "--outcome", "y").stderr.partition("Next: ")[2]
    program, *arguments = shlex.split(printed)
    assert program == "reportgen"
    assert invoke(*arguments, "--format", "json", "--set", "profile=custom").exit_code == 0
    assert Path("reports", name, "results.json").exists()
