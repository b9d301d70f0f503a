"""Identifiers and free text stay out of a report unless the spec asks for them."""

import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from reportgen.data.typing.identifiers import suspicion
from reportgen.frame import Column
from tests.support.runs import estimates, found, people, refusal, run

pytestmark = pytest.mark.usefixtures("project")
CLEAN = people(400)[["age", "dose", "y"]]
SURNAMES = ["Okafor", "Lindqvist", "Tanaka", "Moreau", "Haddad"]
NAMES = [f"{given} {family}" for given, family in itertools.product(["Maria", "John", "Oyelaran", "Wei"], SURNAMES)]
CODES = ["".join(letters) for letters in itertools.product("BCDFGHJKLM", repeat=3)]
NOTES = [f"Called about the overdue payment, spoke to {name}" for name in NAMES]


def suspected(name, values, rows):
    cells = np.resize(values, rows)
    if cells.dtype.kind in "if":
        return suspicion(name, Column(cells.astype(float)))
    levels, positions = np.unique(cells, return_inverse=True)
    return suspicion(name, Column(positions, "category", tuple(levels.tolist())))


@pytest.mark.parametrize(
    ("name", "values", "rows"),
    [
        ("x", CODES[:200], 200),
        ("x", CODES[:100], 5000),
        ("x", CODES[:12], 12),
        ("x", NAMES, 400),
        ("x", [", ".join(reversed(name.split())) for name in NAMES], 400),
        ("x", [f"Dr {name}" for name in SURNAMES], 400),
        ("x", [f"Person {i}" for i in range(8)], 400),
        ("x", ["none", "a@example.org"], 400),
        ("x", ["123-45-6789", "987-65-4321"], 400),
        ("x", range(200), 200),
        ("x", 447_700_900_000 + np.arange(30) * 977, 400),
        ("patient", CODES[:15], 400),
        ("patient", range(30), 400),
        ("CustomerID", range(15), 400),
        ("Last name", SURNAMES, 400),
        ("home_address", CODES[:15], 400),
        ("loan_id", np.arange(200) * 977, 200),
        ("hospital", CODES[:300], 3000),
    ],
)
def test_an_identifier_is_recognised(name, values, rows):
    assert "identify" in suspected(name, values, rows)


@pytest.mark.parametrize(
    ("name", "values", "rows"), [("x", NOTES, 100), ("x", [*NOTES[:3], *["none"] * 97], 100), ("notes", NOTES[:2], 400)]
)
def test_free_text_is_recognised(name, values, rows):
    assert "free text" in suspected(name, values, rows)


@pytest.mark.parametrize(
    ("name", "values", "rows"),
    [
        ("hospital", [f"Hospital {i}" for i in range(29)], 60),
        ("hospital_name", ["John Radcliffe", "Mary Washington", "St Thomas"], 300),
        ("hospital_id", range(29), 600),
        ("addr_state", CODES[:50], 80),
        ("x", CODES[:50], 200),
        ("sub_grade", CODES[:35], 100),
        ("country", CODES[:120], 2000),
        ("x", ["United States", "South Korea", "Jordan", "El Salvador", "Hong Kong"], 50),
        ("education", [f"Left school after {n} years without a diploma" for n in range(8, 13)], 200),
        ("telephone", ["yes", "none"], 200),
        ("patient_type", CODES[:8], 200),
        ("age_of_patient", range(20, 80), 400),
        ("amount_paid", np.arange(200) * 977, 200),
        ("x", ["a", "b", "c"], 3),
    ],
)
def test_an_ordinary_column_is_not_suspected(name, values, rows):
    assert suspected(name, values, rows) is None


def test_the_dot_names_each_suspect_and_none_of_its_values():
    frame = CLEAN.assign(who=np.resize(NAMES, 400), notes=np.resize(NOTES, 400))
    said = refusal(frame, "y ~ .")
    assert "'. - who - notes'" in said
    assert not any(name in said for name in SURNAMES)
    assert "'. - who'" in refusal(frame, "y ~ . - notes - who:age")
    assert "'. - who'" in refusal(frame, "y ~ age", challengers={"all": {"formula": "y ~ . - notes"}})
    assert estimates(run(frame, "y ~ . - who - notes")) == estimates(run(CLEAN, "y ~ ."))
    assert "whoWei Tanaka" in estimates(run(frame, "y ~ . - notes + who"))


def test_a_column_that_the_dot_leaves_out_need_not_be_readable():
    CLEAN.assign(mrn=["K7781", *range(399)]).to_csv("mixed.csv", index=False)
    said = refusal(None, "y ~ .", data={"path": "mixed.csv"})
    assert ("mrn" in said, "K7781" in said) == (True, False)
    assert list(estimates(run(None, "y ~ . - mrn", data={"path": "mixed.csv"}))) == ["(Intercept)", "age", "dose"]
    assert "holds numbers" in refusal(None, "y ~ . - mrn", data={"path": "mixed.csv", "filter": "mrn > 3"})
    assert "holds numbers" in refusal(None, "y ~ . - mrn:age", data={"path": "mixed.csv"})
    assert "no column 'mnr'" in refusal(None, "y ~ . - mnr", data={"path": "mixed.csv"})


@pytest.mark.parametrize(
    ("values", "formula", "data"),
    [
        (NOTES, "y ~ . - x", {}),
        (SURNAMES, "y ~ . - x", {}),
        (SURNAMES, "y ~ age", {"cluster": "x"}),
        (NAMES, "y ~ age", {"filter": "!is.na(x)"}),
    ],
)
def test_merged_spellings_quote_no_name_or_free_text(values, formula, data):
    report = run(CLEAN.assign(x=np.resize([*values, values[0].upper()], 400)), formula, data=data)
    assert found(report, "merged_levels")
    for content in report.files("html,json").values():
        assert b"okafor" not in content.lower()


def test_merged_spellings_of_an_ordinary_category_are_quoted():
    report = run(CLEAN.assign(area=np.resize(["North", "south", "NORTH"], 400)), "y ~ .")
    assert "'NORTH'" in found(report, "merged_levels")[0]["message"]


def test_init_leaves_out_what_the_dot_would_refuse(invoke):
    extra = pd.DataFrame({"who": np.resize(NAMES, 400), "notes": np.resize(NOTES, 400)})
    CLEAN.join(extra).to_csv("visits.csv", index=False)
    invoke("init", "visits.csv", "--outcome", "y")
    spec = Path("visits.yaml").read_text()
    assert "formula: y ~ age + dose\n" in spec
    assert "who (seems to identify" in spec
    assert "notes (seems to hold free text)" in spec
    assert "Okafor" not in spec
