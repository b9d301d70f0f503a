"""A survey's design in the commands, in a saved model and in the Python API."""

import json
from pathlib import Path

import pytest

from tests.support.reading_back import Page
from tests.support.runs import FORMULA, one, people, refusal, rows_of, run
from tests.support.scenarios import assert_not_raised, assert_raised

pytestmark = pytest.mark.usefixtures("project")
SURVEY = people().assign(w=lambda frame: 1.5 + 4 * frame.smoker, psu=lambda frame: frame.family % 10)
DESIGN = {"sampling_weights": "w", "strata": "area", "cluster": "psu"}


@pytest.mark.parametrize("link", ["logit", "probit", "identity"])
@pytest.mark.parametrize("data", [DESIGN, {"cluster": "family"}, {"sampling_weights": "w"}])
def test_the_statsmodels_form_has_the_reports_errors(data, link):
    report = run(SURVEY, model={"links": link}, data=data, diagnostics={"coefficients": True})
    refit = report.to_statsmodels()
    own = rows_of(report, "coefficients")
    assert refit.params.tolist() == pytest.approx(own.column("estimate"), abs=1e-6)
    assert refit.bse.tolist() == pytest.approx(own.column("std_error"))
    assert refit.pvalues.tolist() == pytest.approx(own.column("p_value"), rel=1e-4)
    assert refit.conf_int()[0].tolist() == pytest.approx(own.column("low"), abs=1e-6)
    assert "design-based" in str(refit.summary())


def test_check_prints_how_each_sample_was_drawn(invoke):
    SURVEY.to_csv("survey.csv", index=False)
    spec = {"data": DESIGN | {"path": "survey.csv"}, "model": {"formula": FORMULA}}
    Path("spec.yaml").write_text(json.dumps(spec | {"samples": {"other": {"path": "people.csv"}}}))
    main, other = invoke("check", "spec.yaml").output.split("Sample other")
    for line in ("Sampling weights (w): 1.5 to 5.5", "Strata (area): 4", "Clusters (psu): 40"):
        assert line in main
    assert "no column 'w', so data.sampling_weights does not apply" in other
    assert "Strata (area): 4" in other


def started(invoke, **columns):
    SURVEY[["y", "age"]].assign(**columns).to_csv("new.csv", index=False)
    assert invoke("init", "new.csv", "--outcome", "y").exit_code == 0
    return Path("new.yaml").read_text()


@pytest.mark.parametrize("name", ["sampling_weight", "SurveyWeight", "pweight", "WTMEC2YR", "_LLCPWT", "fnlwgt"])
def test_init_makes_no_predictor_of_a_sampling_weight(invoke, name):
    text = started(invoke, **{name: SURVEY.w})
    assert "formula: y ~ age\n" in text
    assert name in text.split("# sampling_weights: ")[1].splitlines()[0]


@pytest.mark.parametrize("name", ["weight", "birth_weight", "final_weight", "stratum"])
def test_init_keeps_what_may_be_a_measurement(invoke, name):
    assert f"formula: y ~ age + {name}\n" in started(invoke, **{name: SURVEY.dose})


def test_the_lines_that_init_suggests_can_be_used(invoke):
    text = started(invoke, weight=SURVEY.w, stratum=SURVEY.area, psu=SURVEY.psu)
    for key in DESIGN:
        text = text.replace(f"# {key}:", f"{key}:")
    Path("new.yaml").write_text(text)
    assert "Clusters (psu): 40" in invoke("check", "new.yaml").output


def test_a_saved_model_is_the_same_reference_as_the_sample_that_it_came_from():
    spec = {"diagnostics": {"stability": True}}
    later = SURVEY.assign(age=SURVEY.age + 3)
    later.to_csv("later.csv", index=False)
    together = run(SURVEY, data=DESIGN, samples={"later": {"path": "later.csv"}}, **spec)
    together.write("developed", "json")
    monitored = run(later, None, {"coefficients": "developed/model.json"}, DESIGN, **spec)
    for key in ("psi", "p_value"):
        expected = one(together, "stability", variable="age")[key]
        assert one(monitored, "stability", variable="age")[key] == pytest.approx(expected)


def test_monitoring_says_where_it_leaves_out_the_design_of_development():
    run(SURVEY, data=DESIGN).write("developed", "json")
    saved = {"coefficients": "developed/model.json"}
    forgetful = run(SURVEY, None, saved, {"strata": "area"})
    assert_raised(
        "design_not_named",
        forgetful,
        "warn",
        "The model's development allowed for w and psu, which the data has too, but this run does not. "
        "If these rows were drawn in the same way, set sampling_weights and cluster under data.",
        plain="Sampling may have been ignored. The way in which cases were drawn was allowed for when the model was "
        "built, but not now, so the results may mislead.",
        sample="main",
    )
    assert "where the weighted event rate was" in Page.of(forgetful)["models"].lead
    assert_not_raised("design_not_named", run(SURVEY, None, saved, DESIGN))
    assert_not_raised("design_not_named", run(SURVEY.drop(columns=list(DESIGN.values())), None, saved))


@pytest.mark.parametrize("weights", [[1.0], [1.0, -1.0, 1.0, 1.0]])
def test_damaged_mean_weights_are_refused(weights):
    model = json.loads(run(SURVEY, data=DESIGN).files("json")["model.json"])
    model["baseline"]["distributions"]["smoker"]["mean_weights"] = weights
    Path("model.json").write_text(json.dumps(model))
    assert "baseline.distributions.smoker" in refusal(SURVEY, None, {"coefficients": "model.json"})
