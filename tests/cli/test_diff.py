"""`reportgen diff` lists what either run has and the other lacks."""

import json
from pathlib import Path

import pytest

from tests.support.runs import run

pytestmark = pytest.mark.usefixtures("project")


@pytest.mark.parametrize(
    ("first", "second", "change"),
    [("smaller", "larger", "(absent) → present"), ("larger", "smaller", "present → (absent)")],
)
def test_a_coefficient_that_only_one_run_has_is_listed(invoke, first, second, change):
    run(None, "y ~ age").write("smaller", "json")
    run(None, "y ~ age + dose").write("larger", "json")
    lines = invoke("diff", first, second).output.splitlines()
    assert f"coefficients model=primary link=logit name=dose row: {change}" in lines


def listed_after(invoke, edit):
    """What `diff --all` says between a run and a copy whose tables were edited."""
    run(diagnostics={"calibration": True}).write("out", "json")
    content = json.loads(Path("out/results.json").read_text())
    edit(content["tables"])
    Path("edited.json").write_text(json.dumps(content))
    return invoke("diff", "out", "edited.json", "--all").output.splitlines()


def test_rows_are_matched_by_their_keys_wherever_they_stand(invoke):
    def drop_the_first_group_and_reverse(tables):
        tables["calibration_groups"] = tables["calibration_groups"][:0:-1]

    expected = "calibration_groups model=primary sample=main group=1 row: present → (absent)"
    assert listed_after(invoke, drop_the_first_group_and_reverse) == [expected]


def test_the_rows_of_an_unknown_table_are_numbered(invoke):
    lines = listed_after(invoke, lambda tables: tables.update(novel=[{"model": "a"}, {"model": "b"}]))
    assert lines == [f"novel #{number} row: (absent) → present" for number in (1, 2)]
