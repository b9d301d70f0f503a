"""Dates and periods as people write them in a spec, and the order of a history."""

import datetime
import json
import random
from pathlib import Path

import pytest

from reportgen import RefusedError
from reportgen.spec import periods
from reportgen.spec.load import load

pytestmark = pytest.mark.usefixtures("project")


def spec_with(text):
    Path("own.yaml").write_text(f"extends: spec.yaml\n{text}\n")
    return load("own.yaml").spec


@pytest.mark.parametrize(
    "text",
    [
        *("2026-03-31", "2026-03-31T00:00:00Z", "20260331", "2026/03/31", "31.03.2026", "31/3/2026", "3/31/2026"),
        *("31 March 2026", "31st March 2026", "31 Mar 2026", "31-MAR-26", "31MAR2026", "March 31, 2026"),
    ],
)
def test_every_date_key_takes_the_usual_spellings(text):
    finding = f"  findings:\n    - title: Fix it\n      severity: low\n      due: {text}"
    document = spec_with(f"document:\n  date: {text}\n{finding}").document
    assert document.date == document.findings[0].due == datetime.date(2026, 3, 31)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("01/02/2026", "2026-01-02 for 2 January 2026 or 2026-02-01 for 1 February 2026"),
        ("31 February 2026", "is not a date"),
        ("March 2026", "Give the day, month and year"),
        ("2026", "Give the day, month and year"),
        ("true", "is not a date"),
    ],
)
def test_a_day_is_never_guessed(text, says):
    with pytest.raises(RefusedError, match=r"line 3: document\.date") as caught:
        spec_with(f"document:\n  date: {text}")
    assert says in str(caught.value)


@pytest.mark.parametrize(
    ("text", "label"),
    [
        *((text, text) for text in ("2026", "2026-3", "2026.10", "2026Q1", "202603", "2025-26")),
        *((text, "2026-Q1") for text in ("Q1 2026", "2026 Q1", "2026-q1", "Q1/2026")),
        *((text, "2026-03") for text in ("March 2026", "Mar-2026", "03/2026", "2026/3")),
        ("31 March 2026", "2026-03-31"),
    ],
)
def test_a_period_gets_a_label_that_starts_with_its_year(text, label):
    assert spec_with(f"period: {text}").period == label


@pytest.mark.parametrize("text", ["baseline", "spring 2026", "01/02/2026", "../2026"])
def test_a_period_without_a_place_in_time_is_refused(text):
    with pytest.raises(RefusedError, match="line 2: period"):
        spec_with(f"period: {text}")


@pytest.mark.parametrize(
    "in_order",
    [
        "2025 2026-01 2026-02 2026-03 2026-Q1 2026-04 2026Q2 2026-H1 2026-7 2026-10 2026-Q4 2026-H2 2026 2027-01",
        "2026-W01 202601 2026_02_14 2026M02 20260315 2026-W13 2026.3.31 2026-03 2026-Q1 2026-Q1-2 2026-04-01",
        "2025-2 2025-12 2025-13 2025-52 2026-02 2026-Q1",
        "2024-25 2025-26 2026-27",
    ],
)
def test_periods_go_by_their_last_day_and_the_shorter_first(in_order):
    labels = in_order.split()
    shuffled = random.Random(1).sample(labels, len(labels))
    assert sorted(shuffled, key=periods.places(shuffled).get) == labels


def run_period(invoke, period):
    return invoke("run", "spec.yaml", "--format", "json", "--set", "history=past", "--set", f"period={period}")


def looked_back_on():
    return [row["period"] for row in json.loads(Path("reports/spec/results.json").read_text())["tables"]["history"]]


def test_a_history_of_months_and_quarters_looks_back_by_date(invoke):
    for period in ("2026-04", "2026-02", "March 2026", "2026-Q1"):
        assert run_period(invoke, period).exit_code == 0
    assert looked_back_on() == ["2026-02", "2026-03", "2026-Q1"]
    run_period(invoke, "2026-05")
    assert looked_back_on() == ["2026-02", "2026-03", "2026-Q1", "2026-04", "2026-05"]


@pytest.mark.parametrize(
    ("stored", "new", "says"),
    [("2026-03", "2026-3", "set period to 2026-03"), ("2026-17", "2026-Q2", "before or after 2026-17")],
)
def test_a_period_whose_order_would_be_a_guess_is_refused(invoke, stored, new, says):
    run_period(invoke, stored)
    done = run_period(invoke, new)
    assert done.exit_code == 2
    assert says in done.stderr
    assert [path.stem for path in Path("past").glob("*.json")] == [stored]


def test_a_history_that_already_mixes_such_labels_opens_whole(invoke):
    run_period(invoke, "2026-03")
    for label in ("2026-3", "2026-Q1", "2026-17"):
        Path(f"past/{label}.json").write_bytes(Path("past/2026-03.json").read_bytes())
    assert run_period(invoke, "2026-18").exit_code == 0
    assert looked_back_on() == ["2026-Q1", "2026-03", "2026-3", "2026-17", "2026-18"]
