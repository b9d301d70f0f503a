"""A saved model reads new data as its development did."""

from pathlib import Path

import pytest

from tests.support.runs import people, run

PEOPLE = people()
SOME = PEOPLE.visits > 2


@pytest.mark.usefixtures("project")
@pytest.mark.parametrize(
    ("rules", "frame"),
    [
        ({"missing_values": {"dose": [-999]}}, PEOPLE.assign(dose=PEOPLE.dose.mask(SOME, -999))),
        ({"numeric": ["age"]}, PEOPLE.assign(age=PEOPLE.age.map("{:03d}".format))),
        ({"categorical": ["age"]}, PEOPLE.assign(age=PEOPLE.age // 30)),
        ({"derive": {"dose": "log(amount)"}}, PEOPLE.rename(columns={"dose": "amount"})),
        ({"impute": {"dose": "median"}}, PEOPLE.assign(dose=PEOPLE.dose.mask(SOME))),
    ],
)
def test_each_rule_for_a_column_is_saved_with_the_model(rules, frame):
    frame.to_csv("coded.csv", index=False)
    developed = run(data={"path": "coded.csv", **rules})
    Path("model.json").write_bytes(developed.files("json")["model.json"])
    again = run(None, None, {"coefficients": "model.json"}, {"path": "coded.csv"})
    assert again.risks().to_numpy() == pytest.approx(developed.risks().to_numpy())
