"""Which level of a factor, or of labelled codes, `outcome.event` names."""

from pathlib import Path

import pandas as pd
import pyreadstat
import pytest
import rdata

from tests.support.runs import one, people, refusal, rows_of, run

pytestmark = pytest.mark.usefixtures("project")
PEOPLE = people(120)[["y", "age"]]
COUNTS = dict.fromkeys(["yes", "dead"], PEOPLE.y.sum()) | dict.fromkeys(["no", "alive"], (1 - PEOPLE.y).sum())
AMBIGUOUS = "ambiguous"
ABSENT = "never has the event value"


def labels(levels):
    return PEOPLE.y.map({0: "no", 1: "yes"} if "yes" in levels else {0: "alive", 1: "dead"})


def r_factor(levels):
    rdata.write_rds("factor.rds", PEOPLE.assign(y=pd.Categorical(labels(levels), levels)))
    return {"path": "factor.rds"}


def labelled(codes, suffix="dta"):
    write = pyreadstat.write_dta if suffix == "dta" else pyreadstat.write_sav
    frame = PEOPLE.assign(y=labels(codes.values()).map({label: code for code, label in codes.items()}))
    write(frame, f"codes.{suffix}", variable_value_labels={"y": codes})
    return {"path": f"codes.{suffix}"}


def check(data, event, expected):
    spec = {"formula": "y ~ age", "data": data, "outcome": {"event": event}}
    if expected in COUNTS:
        assert one(run(**spec), "samples")["events"] == COUNTS[expected]
    else:
        assert expected in refusal(**spec)


@pytest.mark.parametrize("levels", [["no", "yes"], ["yes", "no"]])
def test_a_factor_of_no_and_yes_is_read_by_its_words(levels):
    data = r_factor(levels)
    for event in (None, 1, "1", True, "yes"):
        check(data, event, "yes")
    for event in (0, False, "no"):
        check(data, event, "no")


@pytest.mark.parametrize(
    ("event", "expected"), [(1, AMBIGUOUS), (True, ABSENT), (0, ABSENT), (2, "dead"), ("alive", "alive")]
)
def test_the_first_level_of_a_factor_is_not_taken_for_1_or_true(event, expected):
    check(r_factor(["alive", "dead"]), event, expected)


@pytest.mark.parametrize("suffix", ["dta", "sav"])
@pytest.mark.parametrize(
    ("codes", "by_number", "by_true"),
    [
        ({1: "no", 2: "yes"}, {0: "no", 1: AMBIGUOUS, 2: "yes"}, "yes"),
        ({1: "yes", 2: "no"}, {0: "no", 1: "yes", 2: "no"}, "yes"),
        ({0: "no", 1: "yes"}, {0: "no", 1: "yes"}, "yes"),
        ({0: "yes", 1: "no"}, {0: AMBIGUOUS, 1: AMBIGUOUS}, "yes"),
        ({0: "alive", 1: "dead"}, {0: "alive", 1: "dead"}, "dead"),
        ({1: "dead", 2: "alive"}, {0: ABSENT, 1: "dead", 2: "alive"}, ABSENT),
    ],
)
def test_a_labelled_code_is_the_event_unless_its_label_says_the_opposite(codes, by_number, by_true, suffix):
    data = labelled(codes, suffix)
    for event, expected in by_number.items():
        check(data, event, expected)
    check(data, True, by_true)


def test_the_event_holds_in_other_samples_and_for_the_saved_model():
    PEOPLE.to_csv("bare.csv", index=False)
    others = {"bare": {"path": "bare.csv"}, "stata": labelled({1: "no", 2: "yes"})}
    others["spss"] = labelled({1: "yes", 2: "no"}, "sav")
    report = run(None, "y ~ age", data=r_factor(["no", "yes"]), outcome={"event": 1}, samples=others)
    assert rows_of(report, "samples").column("events") == [COUNTS["yes"]] * 4
    Path("model.json").write_bytes(report.files("json")["model.json"])
    for data in others.values():
        assert one(run(None, None, {"coefficients": "model.json"}, data), "samples")["events"] == COUNTS["yes"]


def test_a_saved_model_is_not_judged_against_the_opposite_event():
    data, model = r_factor(["no", "yes"]), {"coefficients": "model.json"}
    of_no = run(None, "y ~ age", data=data, outcome={"event": "no"})
    Path("model.json").write_bytes(of_no.files("json")["model.json"])
    assert one(run(None, None, model, data), "samples")["events"] == COUNTS["no"]
    assert one(run(None, None, model, data, outcome={"event": False}), "samples")["events"] == COUNTS["no"]
    assert "gives the risk of 'no'" in refusal(None, None, model, data, outcome={"event": 1})
