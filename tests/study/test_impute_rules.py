"""A rule for gaps is followed, refused or noted, and never ignored in silence."""

import pytest

from tests.support.runs import estimates, one, people, refusal, run

pytestmark = pytest.mark.usefixtures("project", "saved")
GAPPY = people().assign(risk=0.3)
GAPPY.loc[:19, "age"] = None
GAPPY.loc[20:29, "dose"] = None
GAPPY.loc[30:34, "plan"] = None
OWN = {"age": "median", "plan": "level"}
SAVED = {"coefficients": "first/model.json"}


@pytest.fixture
def saved(project):
    run(GAPPY, data={"impute": OWN}).write("first", "json")


@pytest.mark.parametrize("impute", [{}, OWN, {"age": GAPPY.dropna(subset="dose").age.median()}])
def test_a_spec_may_repeat_a_saved_models_own_rules(impute):
    assert one(run(GAPPY, None, SAVED, {"impute": impute}), "samples")["rows"] == 590


@pytest.mark.parametrize(
    ("impute", "says"),
    [
        ({"dose": 1}, "no rule for gaps in 'dose'"),
        ({"dose": "median"}, "no rule for gaps in 'dose'"),
        ({"age": 18}, "fills gaps in 'age' with"),
        ({"plan": "median"}, "with a level of their own"),
    ],
)
def test_any_other_rule_for_a_saved_model_is_refused(impute, says):
    assert says in refusal(GAPPY, None, SAVED, {"impute": impute})


def test_the_remedy_that_the_refusal_names_keeps_the_rows():
    report = run(GAPPY, None, SAVED, {"derive": {"dose": "ifelse(is.na(dose), 1, dose)"}})
    assert one(report, "samples")["rows"] == 600


def test_a_rule_serves_a_fitted_model_beside_a_saved_challenger():
    data = {"impute": OWN | {"dose": 1}}
    assert one(run(GAPPY, data=data, challengers={"old": SAVED}), "samples")["rows"] == 600
    assert "saved challenger 'old'" in refusal(GAPPY, "y ~ age", data=data, challengers={"old": SAVED})


def test_given_risks_take_no_rule_but_their_fitted_challenger_does():
    given = {"predictions": "risk"}
    assert "never filled" in refusal(GAPPY, None, given, {"impute": {"risk": 0.5}}, outcome={"column": "y"})
    assert "'age' changes nothing" in refusal(GAPPY, None, given, {"impute": {"age": 50}}, outcome={"column": "y"})
    challengers = {"new": {"formula": "y ~ age"}}
    report = run(GAPPY, None, given, {"impute": {"age": 50}}, outcome={"column": "y"}, challengers=challengers)
    assert estimates(report, "new") == pytest.approx(estimates(run(GAPPY.fillna({"age": 50}), "y ~ age")))


def test_a_rule_for_a_column_that_no_model_has_is_noted():
    report = run(GAPPY, None, SAVED, {"impute": {"noise": "median"}})
    assert b"Gaps not filled, as no model has it" in report.files("html")["report.html"]
