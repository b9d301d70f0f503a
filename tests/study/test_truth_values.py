"""TRUE and FALSE in one file are 1 and 0 in another."""

from pathlib import Path

import pytest

from tests.support.runs import metric, people, refusal, rows_of, run

pytestmark = pytest.mark.usefixtures("project")
NUMBERS = people()
LOGICAL = NUMBERS.astype({"smoker": bool, "y": bool})


@pytest.mark.parametrize(("first", "later"), [(LOGICAL, NUMBERS), (NUMBERS, LOGICAL)], ids=["logical", "numbers"])
@pytest.mark.parametrize(
    ("right", "data"),
    [
        ("smoker * age", {}),
        ("factor(smoker)", {}),
        ("smoker", {"categorical": ["smoker"]}),
        ("interaction(smoker, plan)", {}),
        ("as.numeric(factor(smoker))", {}),
        ('factor(smoker, labels = c("no", "yes"))', {}),
        ("ifelse(smoker, dose, 0)", {}),
    ],
)
def test_a_later_file_has_the_same_risks_outcomes_and_distribution(first, later, right, data):
    first.to_csv("first.csv", index=False)
    later.to_csv("later.csv", index=False)
    stability = {"stability": {}}
    samples = {"later": {"path": "later.csv"}}
    report = run(None, f"y ~ {right}", data={"path": "first.csv", **data}, samples=samples, diagnostics=stability)
    Path("model.json").write_bytes(report.files("json")["model.json"])
    saved = run(None, None, {"coefficients": "model.json"}, {"path": "later.csv"}, diagnostics=stability)
    for other, sample in ((report, "later"), (saved, "main")):
        assert other.risks(sample).to_numpy() == pytest.approx(report.risks().to_numpy())
        assert metric(other, "brier", sample) == pytest.approx(metric(report, "brier"))
        assert rows_of(other, "stability").where(variable="smoker").column("psi") == pytest.approx([0])


@pytest.mark.parametrize("right", ["smoker", "ifelse(smoker, dose, 0)"])
def test_a_later_two_is_refused_by_name(right):
    later = NUMBERS.copy()
    later.loc[4, "smoker"] = 2
    later.to_csv("later.csv", index=False)
    Path("model.json").write_bytes(run(LOGICAL, f"y ~ {right}").files("json")["model.json"])
    for message in (
        refusal(LOGICAL, f"y ~ {right}", samples={"later": {"path": "later.csv"}}),
        refusal(later, None, {"coefficients": "model.json"}),
    ):
        assert "knows 'smoker' as TRUE or FALSE" in message
        assert "2 in data row 5" in message
