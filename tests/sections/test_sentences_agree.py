"""Sentences agree with their numbers and with each other: plurals, the names of tests, and repeats of the folds."""

import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from tests.support.reading_back import Page
from tests.support.runs import metric, one, people, run
from tests.support.scenarios import LATER, counts, given, p_is, parts, scored, showing, steps

SMALL = people(150)
UNAVERAGED = ("hosmer_lemeshow", "classification", "decision_curve", "subgroups")


def repeated(repeats, frame=SMALL, other="y ~ age"):
    diagnostics = showing(*UNAVERAGED, "gains", "recalibration", "comparison")
    diagnostics |= {"cross_validation": {"folds": 3, "repeats": repeats}, "subgroups": {"by": ["plan", "area"]}}
    return run(frame, "y ~ age + smoker", diagnostics=diagnostics, challengers={"other": {"formula": other}})


@pytest.fixture(scope="module")
def thrice():
    return repeated(3)


# Repeats of cross-validation


def test_recalibration_sets_its_slope_against_the_mean(thrice):
    first, mean = one(thrice, "recalibration")["slope"], metric(thrice, "calibration_slope", "cross_validated")
    assert f"{first:.2f}" != f"{mean:.2f}"
    section = Page.of(thrice)["recalibration"]
    assert section.lead.startswith(
        f"In the first repeat of cross-validation, the best update multiplies the log-odds by {first:.2f}"
    )
    assert section.lead.endswith(f"Over all 3 repeats, the mean slope is {mean:.2f}.")
    assert "The constant alone is the mean of 3 repeats. The other columns are from the first." in section.text


def test_each_section_says_what_is_from_the_first_repeat(thrice):
    page = Page.of(thrice)
    for name in UNAVERAGED:
        assert "Cross-validated results here are from the first of 3 repeats." in page[name].text
    assert "the accuracy ratio is the mean of 3 repeats, while the curve and the lift are from" in page["gains"].text
    assert page["comparison"].lead.startswith("In the first repeat of cross-validation, the challenger")
    assert "Cross-validated measures are means of 3 repeats, while tests" in page["comparison"].text


def test_one_repeat_is_never_called_the_first():
    page = Page.of(repeated(1))
    for name in (*UNAVERAGED, "gains", "recalibration", "comparison"):
        assert "repeat" not in page[name].text


def test_measures_on_shared_rows_say_so_in_a_sentence():
    frame = SMALL.assign(dose=SMALL.dose.mask(SMALL.index < 10))
    assert (
        "Each measure is taken on the 140 rows that every model can score. In cross-validation, a model that can "
        "score further rows is measured on the first repeat alone."
    ) in Page.of(repeated(2, frame, "y ~ dose"))["comparison"].text


# The Hosmer-Lemeshow test


def test_the_lead_says_why_the_fitted_rows_come_first(thrice):
    lead = Page.of(thrice)["hosmer_lemeshow"].lead
    p_value = one(thrice, "hosmer_lemeshow", model="primary", sample="cross_validated", g=10)["p_value"]
    assert lead.startswith("Out of fold the test is conservative, so the fitted rows come first. At G = 10")
    assert lead.endswith(f"In cross-validation the test does not reject ({p_is(p_value)}).")


def test_a_misfit_that_the_large_sample_test_rejects_is_not_called_trivial():
    report = given(steps(750, rows=2500), diagnostics={"hosmer_lemeshow": {"g": 10}})
    assert Page.of(report)["hosmer_lemeshow"].lead.endswith(
        "in the main sample (p < 0.001). The largest gap in any group is 30 percentage points. "
        "The large-sample test, which decides the finding, also rejects (p < 0.001)."
    )


# Plurals


@pytest.mark.parametrize(
    ("quantile", "words"),
    [
        (0.001, "That gives 1 event (0.99%). "),
        (0.01, "That gives 2 events (2.0%), of which 1 lies exactly on the limit. "),
    ],
)
def test_one_event_or_one_tie(quantile, words):
    frame = pd.DataFrame({"weight": np.arange(101), "p": 0.1})
    outcome = {"below_quantile": {"formula": "weight ~ 1", "quantile": quantile}}
    assert words in Page.of(run(frame, "small ~ 1", outcome=outcome))["outcome"].lead


@pytest.mark.parametrize(
    ("term", "words"),
    [
        ("ns(age, knots = 50)", "A knot at 50;"),
        ("ns(age, knots = c(40, 60))", "Knots at 40 and 60;"),
        ("bs(age)", "No inner knot;"),
    ],
)
def test_knots_are_counted(term, words):
    page = Page.of(run(people(), f"y ~ {term}", diagnostics=showing("coefficients")))
    assert page["coefficients"].facts[term] == f"{words} boundary knots at 20 and 85."


# What a number covers


def test_a_splines_table_names_the_range_that_it_covers():
    frame = people(600).assign(age=lambda each: each.age.mask(each.index == 0, 1))
    table = Page.of(run(frame, "y ~ ns(age, df = 3)", diagnostics=showing("coefficients"))).table(
        "What ns(age, df = 3) adds"
    )
    assert table.headers[1] == f"{frame.age.quantile(0.005):.3g}"
    assert table.caption.endswith("over the central 99% of the data.")


@pytest.mark.parametrize(
    ("formula", "corrected"),
    [("y ~ age + dose + smoker", "curves and interactions"), ("y ~ age + dose", "curves")],
)
def test_holms_correction_is_claimed_only_for_the_tests_that_have_it(formula, corrected):
    lead = Page.of(run(people(), formula, diagnostics=showing("specification")))["specification"].lead
    assert f"or an omitted interaction. The tests of {corrected} are judged after Holm's correction. " in lead


def test_a_score_is_not_called_a_risk():
    main = counts("points", (500, 400, 150), (600, 400, 50))
    later = counts("points", (500, 100, 40), (600, 700, 90))
    report = scored(parts(main=main, later=later), "safer", samples=LATER, diagnostics=showing("stability", "gains"))
    page = Page.of(report)
    assert "The PSI of the score is" in page["stability"].text
    assert "The score, against the main sample." in page["stability"].text
    assert "risk" not in page["stability"].text
    assert "Equal scores share a group" in page["gains"].text


# Excel


def test_sheets_have_whole_words_as_names_and_no_header_twice(thrice):
    book = openpyxl.load_workbook(io.BytesIO(thrice.files("xlsx")["tables.xlsx"]))
    titles = {name.split(" ", 2)[-1] for name in book.sheetnames}
    assert {"Hosmer-Lemeshow test", "Classification", "Cross-validation", "Subgroups"} <= titles
    for sheet in book.worksheets[1:]:
        headers = [cell.value for cell in sheet[3] if cell.value]
        assert len(set(headers)) == len(headers), sheet.title
