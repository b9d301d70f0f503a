"""`reportgen diff` lists what either run has and the other lacks."""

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
