"""A report of version 0.1.0 verifies, and a corrected convention excuses only what it can change."""

import datetime
from functools import cache
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pypdf
import pytest

from reportgen.pipeline import analysis
from reportgen.pipeline.verify import conventions, verify
from reportgen.pipeline.verify.change import Change
from reportgen.pipeline.verify.released_spec import ReleasedSpec
from reportgen.results.differences import ABSENT, Difference
from reportgen.results.results import Results
from reportgen.results.tables.data import OutcomeDefinition
from tests.support.pdf_edits import replace_in_attachment
from tests.support.runs import FORMULA, ROOT, people, run

pytestmark = pytest.mark.usefixtures("project")
# Its spec is attached. It has repeated folds now, an interaction, a peak in `capped`, min_cell and a bare quote.
RELEASED = ROOT / "tests/stored/conventions-0.1.0.pdf"


def altered(old, new, name="results.json"):
    writer = pypdf.PdfWriter(clone_from=RELEASED)
    replace_in_attachment(writer, name, old, new)
    writer.write("altered.pdf")
    return verify(Path("altered.pdf"))


def test_it_verifies_and_each_convention_is_named(invoke):
    done = invoke("verify", RELEASED)
    assert done.exit_code == 0
    assert done.output.count("A convention was corrected") == 4
    for words in ("inside an interaction", "a bin of its own", "repeats: 1", 'headline: "north"', "the verdict stands"):
        assert words in done.output


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        (
            b'"cross_validated", "link": "logit", "metric": "auc", "value": 0.',
            b'"cross_validated", "link": "logit", "metric": "auc", "value": 1.',
            "metric=auc",
        ),
        (
            b'"variable": "age", "reference": "main", "psi": 0.',
            b'"variable": "age", "reference": "main", "psi": 1.',
            "variable=age",
        ),
        (b'"reference": "auc", "value": 0.', b'"reference": "auc", "value": 1.', "quotes"),
        (b'"verdict": "pass"', b'"verdict": "warn"', "verdict"),
    ],
)
def test_an_altered_value_is_a_plain_difference(old, new, says):
    difference = altered(old, new).differences[0]
    assert says in difference
    assert "convention" not in difference


def test_a_verdict_that_a_convention_changes_is_a_difference_with_its_reason():
    found = verify(RELEASED, ["acceptance.1.max=0.0001"])
    assert "verdict: the report has pass, recomputed fail, because of a convention" in found.differences[0]
    assert "a bin of its own" in found.differences[0]


def test_a_spec_is_read_as_the_release_read_it():
    frame = people().assign(who=[f"Person {i % 12}" for i in range(600)], risk=0.2)
    frame["y"] = pd.Categorical.from_codes(frame.y, ["no", "yes"])
    frame = frame[["y", "age", "who", "risk"]]
    stored = Results()
    stored.add(OutcomeDefinition.from_stored({"event": "no"}))
    values = {
        "profile": "credit",
        "data": {"impute": {"risk": 0.5}},
        "outcome": {"column": "y", "event": 1},
        "model": {"predictions": "risk"},
        "challengers": {"all": {"formula": "y ~ ."}},
    }
    released = ReleasedSpec(values, [], stored)
    spec = released.load(frame).spec
    assert (spec.data.keep_defaulted, spec.data.impute, spec.outcome.event) == (True, {}, "no")
    assert spec.challengers["all"].formula == "y ~ . + who"
    assert sum("would now be refused" in note for note in released.notes) == 2


ROW = np.arange(600)
FRAME = people().assign(
    risk=lambda frame: frame.age / 100 + frame.noise / 100,
    floored=lambda frame: frame.risk.clip(lower=0.5),
    certain=lambda frame: frame.risk.mask(ROW == 0, 0),
    grade=lambda frame: np.where(frame.age < 40, "A", np.where(frame.age < 60, "B", "C")),
    gappy=lambda frame: frame.dose.mask(ROW % 10 == 1),
    alone=(ROW == 0) * 1.0,
    hospital=ROW % 29,
)
SECTIONS = {"hosmer_lemeshow": True, "stability": True, "influence": True, "coefficients": True}
SECTIONS |= {"grades": {"column": "grade"}, "subgroups": {"by": "age"}}


def given(column):
    return {"formula": None, "model": {"predictions": column}, "outcome": {"column": "y"}}


def scale(*levels):
    return {"data": {"categorical": {"grade": {"levels": list(levels)}}}}


def runs_of(formula=FORMULA, diagnostics=None, samples=None, **spec):
    samples = samples or {"later": {"where": "fold <= 2"}}
    report = run(FRAME, formula, samples=samples, diagnostics=SECTIONS | (diagnostics or {}), **spec)
    return conventions.Runs(report.results, report.results, report._loaded.spec, report.study)


plain_runs = cache(runs_of)


def change(table, column, before=1.0, after=2.0, **about):
    return Change(Difference(table, "", column, before, after), about)


def dropped(table, **about):
    return change(table, "row", "present", ABSENT, **about)


@pytest.mark.parametrize(
    ("spec", "changed", "says"),
    [
        (given("floored"), change("hosmer_lemeshow", "statistic", g=10), "lowest risk"),
        (given("certain"), change("metrics", "value", metric="calibration_slope"), "risks of 0 or 1"),
        ({"formula": "y ~ age + gappy"}, change("stability", "psi", sample="later", variable="age"), "rows with gaps"),
        (scale("AA", "A", "B", "C"), change("rating_scale", "herfindahl"), "nobody holds"),
        (scale("A", "C", "B"), change("rating_scale", "auc"), "keeps its order"),
        ({"diagnostics": {"stability": {"reference": "later"}}}, dropped("acceptance", sample="later"), "reference"),
        ({"formula": "y ~ age * smoker"}, dropped("translated", name="age"), "interaction"),
        ({"diagnostics": {"subgroups": {"by": "hospital"}}}, dropped("subgroups", variable="hospital"), "codes"),
        (
            {"formula": "y ~ age + alone", "model": {"penalty": "firth"}, "samples": {"later": {"where": "age > 80"}}},
            change("influence", "cooks_distance"),
            "Cook",
        ),
        ({"formula": "y ~ gappy + is.na(gappy)", "data": {"impute": {"gappy": 1}}}, change("fit", "aic"), "is.na"),
        (
            {"samples": {"later": {"where": "age < 25"}}},
            change("acceptance", "status", "pass", "warn", sample="later"),
            "under 20 events",
        ),
    ],
)
def test_a_convention_explains_a_change_only_where_it_applies(spec, changed, says):
    unrelated = change("samples", "events")
    reason, other = conventions.explain(runs_of(**spec), [changed, unrelated])
    assert says in reason
    assert other is None
    assert conventions.explain(plain_runs(), [changed]) == [None]


@pytest.mark.parametrize(("low", "explained"), [(1.0, True), (0.9, False)])
def test_only_an_interval_of_no_width_may_have_gone(low, explained):
    gone = Change(Difference("metrics", "", "high", 1.0, np.nan), {}, [{"low": low, "high": 1.0}])
    assert (conventions.explain(plain_runs(), [gone]) != [None]) == explained


def test_other_rows_point_to_what_the_version_misread():
    assert not any("misread" in note for note in verify(RELEASED).notes)
    found = altered(b'"sample": "main", "rows": ', b'"sample": "main", "rows": 1')
    assert found.differences
    assert any("Check these models" in note for note in found.notes)


def test_the_version_took_utc_for_times_without_a_zone_and_read_hidden_sheets():
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Kept")
    sheet.sheet_state = "hidden"
    for row in [["y", "no_zone"], [0, datetime.date(2025, 1, 31)], [1, datetime.date(2025, 2, 1)]]:
        sheet.append(row)
    book.save("later.xlsx")
    values = {
        "data": {"path": str(ROOT / "tests/reference/classes.rds")},
        "samples": {"later": {"path": "later.xlsx"}},
        "model": {"formula": "y ~ no_zone"},
    }
    released = ReleasedSpec(values, [], Results())
    spec = released.load(None).spec
    assert (spec.data.time_zone, spec.samples["later"].sheet) == ("UTC", "Kept")
    assert sum("accepted what would now be refused" in note for note in released.notes) == 2


def test_the_version_let_typed_coefficients_take_their_centre_from_the_data():
    model = {"formula": "y ~ z", "coefficients": {"(Intercept)": -0.5, "z": 0.6}}
    released = ReleasedSpec({"data": {"derive": {"z": "scale(age)"}}, "model": model}, [], Results())
    assert analysis.open_study(released.load(people()), people()).main.n_people == 600
    assert "would have to learn scale(age)" in released.notes[-1]
