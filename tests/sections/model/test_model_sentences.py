"""What the sections on building and checking a model say, for good, poor, tied, single and missing results."""

import logging
import re
from dataclasses import replace

import numpy as np
import pytest
from scipy import special

from reportgen.models.procedure import Procedure
from reportgen.stats import regression
from tests.support.reading_back import Page, numbers, printed
from tests.support.runs import found, one, people, rows_of, run

GIVEN = {"(Intercept)": -3.4, "age": 0.03, "smoker": 0.7}
LATER = {"later": {"where": "fold > 3"}}


def read(section, *arguments, options=True, **spec):
    if None in arguments[1:2]:  # no formula to name the outcome
        spec["outcome"] = {"column": "y"}
    report = run(*arguments, diagnostics={section: options} | spec.pop("diagnostics", {}), **spec)
    page = Page.of(report)
    assert not report.crashed
    assert not re.search(r"—|\bnan\b|\b1 (groups|terms|tests|coefficients|rows|challengers)", page[section].lead)
    return report, page


def lead(section, *arguments, **spec):
    return read(section, *arguments, **spec)[1][section].lead


def model_lead(section, *arguments):
    """Of a section that a model's options bring."""
    report = run(*arguments)
    page = Page.of(report)
    assert not report.crashed
    return page[section].lead


def simulated(eta, rows=1500):
    frame = people(rows)
    return frame.assign(y=np.random.RandomState(3).binomial(1, special.expit(eta(frame))))


def with_true_risks(rows=3000):
    frame = simulated(lambda f: f.noise - 1, rows)
    return frame.assign(eta=frame.noise - 1, risk=special.expit(frame.noise - 1))


# Effects


def test_effects_name_the_widest_curve_or_say_that_all_are_flat():
    report, page = read("effects", None, "y ~ noise + smoker")
    low, high = rows_of(report, "effect_curves").where(variable="smoker").column("y")
    sentence = page["effects"].sentences[1]
    assert sentence.startswith("The risk varies most with smoker")
    assert sentence == printed(low, high)
    flat = lead("effects", None, "y ~ noise + smoker", {"penalty": "lasso", "lambda": 5})
    assert flat.endswith("The risk does not vary along any curve that is drawn.")
    assert "The risk varies with noise" in lead("effects", None, "y ~ noise + age", options={"variables": "noise"})


def test_effects_use_the_recorded_values_of_a_column_with_gaps():
    frame = people().assign(dose=lambda f: f.dose.where(f.noise < 0))
    report, page = read("effects", frame, "y ~ age * ifelse(is.na(dose), 0, dose)")
    assert float(one(report, "typical", variable="dose")["level"]) == frame.dose.quantile(0.5, interpolation="lower")
    stated = rows_of(report, "effect_curves").where(variable="age").distinct("at")
    assert list(map(float, stated)) == pytest.approx(frame.dose.quantile([0.25, 0.75]).tolist())
    assert "nan" not in page["effects"].text


# Sample size


@pytest.mark.parametrize(
    ("rows", "formula", "r2", "says", "consequences"),
    [
        (600, "y ~ age", 0.2, "All three are met.", []),
        (200, "y ~ age", 0.2, "misses the criterion for the overall risk, and meets the criteria", ["imprecisely"]),
        (600, "y ~ age + plan", 0.02, "misses the criterion for shrinkage, and meets", ["overfitting"]),
        (400, "y ~ (plan + area) * factor(fold)", 0.55, "misses the criterion for optimism, and", ["overstate"]),
        (
            100,
            "y ~ age + plan + area",
            0.1,
            "misses the criteria for shrinkage, optimism and the overall risk.",
            ["overfitting", "overstate", "imprecisely"],
        ),
        (200, "y ~ noise + fold", None, "too little signal", ["imprecisely"]),
    ],
)
def test_sample_size_names_the_missed_criteria_and_what_follows(rows, formula, r2, says, consequences):
    report, page = read("sample_size", people(rows), formula, options={"r2": r2})
    assert says in page["sample_size"].lead
    message = "".join(finding["message"] for finding in found(report, "sample_size"))
    assert re.findall("overfitting|overstate|imprecisely", message) == consequences
    assert page.table("Riley's criteria").column("Met").count("No") == len(consequences)


def test_sample_size_counts_the_rarer_outcome_and_never_passes_an_unknown_criterion():
    assert "non-events for its one candidate parameter" in lead("sample_size", None, "I(1 - y) ~ age")
    assert " events for each of 2 candidate parameters" in lead("sample_size", None, "y ~ plan")
    findings = run(None, "y ~ fold", diagnostics={"sample_size": True}).findings
    assert "sample_size" not in [finding["rule"] for finding in findings]


# Checklist


def covered(*arguments, **spec):
    table = read("checklist", *arguments, **spec)[1].table("Reporting topics")
    return {topic for topic, place in table.rows if place[0].isdigit()}


def test_the_checklist_claims_no_test_of_pds_for_a_score():
    tests = {"Predictive ability: Jeffreys and binomial tests by grade", "Overall calibration"}
    score = covered(None, None, {"score": {"column": "age", "higher": "riskier"}}, profile="credit")
    assert "Discriminatory power" in score
    assert not tests & score
    assert tests <= covered(with_true_risks(300), None, {"predictions": "risk"}, profile="credit")


def test_the_checklist_points_to_the_validation_that_ran():
    folds, resamples = "Internal validation by cross-validation", "Internal validation by the bootstrap"
    groups, shift = "Performance in subgroups", "Differences between development and evaluation data"
    topics = {folds, resamples, groups, shift}
    spec = {"profile": "clinical", "formula": "y ~ age + smoker"}
    assert covered(**spec, diagnostics={"bootstrap": False}) & topics == {folds}
    switched = {"cross_validation": False, "bootstrap": {"resamples": 3}, "subgroups": {"by": "plan"}}
    assert covered(**spec, diagnostics=switched, samples=LATER) & topics == {resamples, groups, shift}
    assert not covered(**spec, model={"coefficients": GIVEN}, samples=LATER) & topics


# Subgroups


def numbered(name, start=1):
    return people(1500).assign(**{name: start + np.arange(1500) % 29})


@pytest.mark.parametrize(
    ("name", "start", "by", "formula", "groups"),
    [
        ("hospital", 1, "hospital", "y ~ age", 29),
        ("krankenhaus", 1, "krankenhaus", "y ~ age", 29),
        ("siteID", 101, "siteID", "y ~ age", 29),
        ("x", 101, "factor(x)", "y ~ age", 29),
        ("x", 101, "x", "y ~ factor(x)", 29),
        ("x", 101, "x", "y ~ age", 4),
        ("x", 1, "x", "y ~ x", 4),
        ("days_in_hospital", 1, "days_in_hospital", "y ~ age", 4),
    ],
)
def test_codes_stay_whole_and_quartiles_are_announced(name, start, by, formula, groups, caplog):
    with caplog.at_level(logging.INFO, "reportgen"):
        report, page = read("subgroups", numbered(name, start), formula, options={"by": by})
    assert len(rows_of(report, "subgroups")) == groups
    cut = groups == 4
    assert (f"The groups of {name} are cut at its quartiles" in page["subgroups"].lead) == cut
    assert (f"write factor({name})" in caplog.text) == cut
    assert (f"write factor({name})" in page["methods"].facts["Subgroups"]) == cut
    assert "factor(" not in page["subgroups"].lead


def test_subgroups_run_from_the_lowest_auc_to_the_highest():
    frame = simulated(lambda f: 2 * f.noise * f.smoker - 1)
    report, page = read("subgroups", frame, "y ~ noise", options={"by": "smoker"})
    low, high = rows_of(report, "subgroups").column("auc")
    assert f"from {low:.3f} (smoker: 0) to {high:.3f} (smoker: 1)." in page["subgroups"].lead
    assert low < 0.6 < high


def test_subgroups_that_are_tied_single_or_too_small():
    tied = lead("subgroups", people().assign(risk=0.2), None, {"predictions": "risk"}, options={"by": "smoker"})
    assert tied.startswith("The AUC is 0.500 in each of the 2 groups")
    single = lead("subgroups", options={"by": "age > 84"})
    assert "nothing to compare" in single
    assert "1 group has too few" in single
    assert lead("subgroups", options={"by": "plan", "min_events": 500}).startswith("No group can be judged")


def test_among_many_groups_only_a_clear_misfit_is_a_warning():
    frame = with_true_risks(9000).assign(hospital=lambda f: 1 + f.index % 45)
    frame.loc[frame.hospital == 7, "risk"] /= 2
    report, _ = read("subgroups", frame, None, {"predictions": "risk"}, options={"by": "hospital"})
    statuses = {finding["subject"]: finding["status"] for finding in found(report, "subgroup_calibration")}
    assert statuses.pop("hospital = 7") == "warn"
    assert set(statuses.values()) == {"note"}


def test_withholding_changes_no_conclusion_about_a_subgroup():
    frame = with_true_risks().assign(ward=lambda f: np.where(f.index < 45, "a", np.where(f.index % 2, "b", "c")))
    frame.loc[:44, "risk"] = 0.05
    spec = {"model": {"predictions": "risk"}, "options": {"by": "ward"}}
    open_report, _ = read("subgroups", frame, None, **spec)
    report, page = read("subgroups", frame, None, **spec, document={"min_cell": 25})
    for each in (open_report, report):
        assert [finding["subject"] for finding in found(each, "subgroup_calibration")] == ["ward = a"]
    assert "are withheld to protect small counts" in page["subgroups"].lead
    assert "too few" not in page["subgroups"].lead


# Selection and penalties


@pytest.mark.parametrize(
    ("formula", "direction", "says"),
    [
        ("y ~ age + noise", "backward", "Selection kept 1 of 2 terms. It dropped noise, taking the AIC from"),
        ("y ~ age + noise", "forward", "Selection kept 1 of 2 terms. It added age, taking the AIC from"),
        ("y ~ age", "backward", "Selection kept the only term. No change lowered the AIC"),
        ("y ~ noise", "backward", "Selection left out the only term."),
        ("y ~ noise + fold", "forward", "Selection kept none of 2 terms."),
        ("y ~ age + I(2 * age)", "backward", "which left the AIC at"),
    ],
)
def test_selection_says_what_it_did(formula, direction, says):
    text = model_lead("selection", None, formula, {"select": direction})
    assert says in text
    if "taking" in says:
        before, after = numbers(text)[-2:]
        assert before.value > after.value
        assert after.stands_for(one(run(None, "y ~ age"), "fit")["aic"])


@pytest.mark.parametrize(
    ("formula", "penalty", "size", "says"),
    [
        ("y ~ age + noise", "lasso", 0.04, "keeps 1 of 2 coefficients, in age."),
        ("y ~ age + noise", "lasso", 5, "keeps none of the 2 coefficients."),
        ("y ~ age", "lasso", 0.01, "keeps the only coefficient."),
        ("y ~ age", "lasso", 5, "removes the only coefficient."),
        ("y ~ age", "ridge", 1, "shrinks the only coefficient."),
        ("y ~ age + plan", "ridge", 1, "shrinks all 3 coefficients."),
    ],
)
def test_a_penalty_says_what_it_kept(formula, penalty, size, says):
    assert model_lead("penalty", None, formula, {"penalty": penalty, "lambda": size}).endswith(says)


def test_a_penalty_sets_its_loss_against_none():
    report = run(None, "y ~ age + noise", {"penalty": "ridge", "lambda": "1se"})
    used = one(report, "penalty", used=True)
    assert Page.of(report)["penalty"].sentences[1] == printed(used["loss"], used["unpenalised"])


# Links


def test_the_choice_of_link_matters_or_not_or_is_tied():
    curved = simulated(lambda f: special.logit(-np.expm1(-np.exp(np.minimum(2 * f.noise, 3)))), 3000)
    text = lead("links", curved, "y ~ noise", {"links": ["loglog", "cloglog"]})
    assert "link matters: " in text
    assert "lowest for cloglog" in text
    assert "matters little" in lead("links", None, "y ~ age", {"links": ["logit", "probit"]})
    tied = lead("links", None, "y ~ smoker", {"links": ["logit", "probit"]})
    assert re.fullmatch(r"The AIC is the same for \w+ and \w+\. The fitted risks are the same as under logit\.", tied)


def test_separated_links_are_not_ranked():
    text = lead("links", people().assign(marker=lambda f: f.y), "y ~ marker", {"links": ["logit", "probit"]})
    assert text.startswith("The links cannot be compared")
    assert text.endswith("The fit is separated under logit and probit.")


# Tests of terms, collinearity and specification


@pytest.mark.parametrize(
    ("formula", "says"),
    [
        (
            "y ~ age + noise",
            "Dropping age makes the fit clearly worse (likelihood-ratio p < 0.05). "
            "Dropping noise makes no clear difference.",
        ),
        ("y ~ age + smoker", "Dropping any one term makes the fit clearly worse (likelihood-ratio p < 0.05)."),
        (
            "y ~ noise + fold",
            "Dropping any one term makes no clear difference to the fit, by the likelihood-ratio test.",
        ),
        ("y ~ age * noise", "Dropping age × noise makes no clear difference to the fit, by the likelihood-ratio test."),
        (
            "y ~ smoker + age + I(2 * age)",
            "Dropping any one of the tested terms makes the fit clearly worse (likelihood-ratio p < 0.05). "
            "There is no test of 2 * age",
        ),
    ],
)
def test_tests_of_terms_speak_only_of_what_was_tested(formula, says):
    assert lead("term_tests", None, formula).startswith(says)


@pytest.mark.parametrize(
    ("spec", "test"),
    [
        ({"model": {"links": "identity"}}, "robust Wald"),
        ({"data": {"cluster": "family"}}, "Rao–Scott likelihood-ratio"),
    ],
)
def test_a_less_usual_test_of_terms_is_named(spec, test):
    assert f"clearly worse ({test} p < 0.05)." in lead("term_tests", None, "y ~ age + smoker", **spec)


def test_a_predictor_is_not_dismissed_because_its_terms_overlap():
    assert "the predictor may matter all the same" in lead("term_tests", None, "y ~ age + I(age^2)")
    assert "may matter" not in lead("term_tests", None, "y ~ age + noise")


def test_collinearity_is_high_or_low_and_names_tied_terms():
    frame = people().assign(twin=lambda f: f.age + f.noise)
    report, page = read("collinearity", frame, "y ~ age + twin")
    assert page["collinearity"].lead.startswith("Overlap between the terms is high")
    assert re.search(r"for (age and twin|twin and age)\.", page["collinearity"].lead)
    assert numbers(page["collinearity"].lead)[-1].stands_for(one(report, "collinearity", term="age")["gvif"] ** 0.5)
    assert lead("collinearity", frame, "y ~ age + noise").startswith("No term's variance inflation passes")


@pytest.mark.parametrize(
    ("formula", "status"), [("y ~ age + twin + smoker * dose", "warn"), ("y ~ age + I(age^2)", "note")]
)
def test_an_interaction_excuses_only_its_own_collinearity(formula, status):
    report = run(people().assign(twin=lambda f: f.age + f.noise), formula, diagnostics={"collinearity": True})
    assert [finding["status"] for finding in found(report, "collinearity")] == [status]


def test_specification_names_what_it_found_and_only_what_it_sought():
    curved = lead("specification", simulated(lambda f: f.noise**2 + f.noise - 2), "y ~ noise + age")
    assert "The shape of the link is in doubt. A curve fits noise better" in curved
    crossed = lead("specification", simulated(lambda f: 1.5 * f.noise * f.smoker - 1), "y ~ noise + smoker")
    assert "an interaction that the model omits: noise × smoker" in crossed
    right = lead("specification", with_true_risks(), "y ~ noise")
    assert right.startswith("None of the 3 tests finds a clear sign of a wrong link or a curve.")
    assert lead("specification", None, "y ~ smoker") == "No test of the specification was possible for this model."


# The independent refit


def test_the_refit_reproduces_a_right_fit():
    report, page = read("replication")
    assert "the model is reproduced" in page["replication"].lead
    assert not found(report, "replication")


def test_a_model_without_a_coefficient_has_nothing_to_refit():
    report = run(people().assign(zero=0), "y ~ 0 + zero", diagnostics={"replication": True})
    assert one(report, "sections", name="replication")["reason"] == "The model has no coefficient."


def test_the_refit_catches_a_solver_that_is_slightly_off(monkeypatch):
    finish = Procedure.finish

    def slightly_off(*arguments):
        predictor, fit = finish(*arguments)
        solution = replace(fit.solution, coefficients=fit.coefficients * 1.001)
        return replace(predictor, coefficients=solution.coefficients), replace(fit, solution=solution)

    monkeypatch.setattr(Procedure, "finish", slightly_off)
    report, page = read("replication")
    assert "the model is not reproduced" in page["replication"].lead
    assert found(report, "replication")


def test_the_refit_catches_wrong_standard_errors(monkeypatch):
    covariance = regression.Fit.model_covariance
    monkeypatch.setattr(regression.Fit, "model_covariance", lambda fit: 1.1 * covariance(fit))
    report, page = read("replication")
    assert "the model is not reproduced" in page["replication"].lead
    assert found(report, "replication")


# The bootstrap and recalibration


def test_the_bootstrap_goes_from_apparent_to_corrected():
    report, page = read("bootstrap", people(150), "y ~ age + area + plan + noise", options={"resamples": 20})
    auc, slope = (one(report, "optimism", metric=name) for name in ("auc", "calibration_slope"))
    corrected = [one(report, "metrics", metric=row["metric"], sample="optimism_corrected") for row in (auc, slope)]
    with_limits = [row[key] for row in corrected for key in ("value", "low", "high")]
    assert page["bootstrap"].lead.replace("95% CI", "") == printed(20, auc["apparent"], *with_limits)
    assert auc["corrected"] < auc["apparent"]
    assert "leaves the AUC at 0.500." in lead("bootstrap", None, "y ~ 1", options={"resamples": 3})


@pytest.mark.parametrize(
    ("rows", "formula", "says"),
    [
        (600, "y ~ age + noise", "Each selected term is chosen in at least 70%"),
        (600, "y ~ noise", "The final model has no term."),
        (100, "y ~ age + fold", "Selection is unsteady for"),
    ],
)
def test_the_bootstrap_says_whether_selection_is_steady(rows, formula, says):
    assert says in lead("bootstrap", people(rows), formula, {"select": "backward"}, options={"resamples": 20})


@pytest.mark.parametrize(
    ("slope", "shift", "says"),
    [
        (1, 0, "It is no clear improvement"),
        (1, 1, "and subtracts"),
        (1, -1, "and adds"),
        (2, 0, "It fits clearly better"),
        (-1, 0, "reverses the ranking"),
    ],
)
def test_recalibration_points_the_right_way(slope, shift, says):
    frame = with_true_risks().assign(risk=lambda f: special.expit(slope * f.eta + shift))
    text = lead("recalibration", frame, None, {"predictions": "risk"})
    assert says in text
    assert [number.value for number in numbers(text)[:2]] == pytest.approx([1 / slope, abs(shift)], abs=0.2)
    assert ("reverses" in text) == (slope < 0)


# Comparison


@pytest.mark.parametrize(
    ("challengers", "says"),
    [
        ({"A": "y ~ age + smoker"}, r"challenger ‘A’ has an AUC 0\.\d+ above .* what ‘A’ adds .* improves the fit"),
        ({"A": "y ~ noise"}, r"challenger ‘A’ has an AUC 0\.\d+ below the primary model's \(p [^)]*\)\.$"),
        ({"A": "y ~ 1"}, r"the primary model fits the main sample better than the smaller ‘A’"),
        ({"A": "y ~ log(age)"}, r"‘A’ has the same AUC as the primary model\.$"),
        ({"A": "y ~ noise", "B": "y ~ smoker"}, r"no challenger has a higher AUC .* The nearest, ‘B’, is 0\.\d+ lower"),
        ({"A": "y ~ noise", "B": "y ~ age + smoker"}, r"the best challenger, ‘B’, has an AUC 0\.\d+ above"),
        ({"A": "y ~ age + smoker", "B": "y ~ smoker + age"}, r"the best challengers, ‘A’ and ‘B’, have"),
    ],
)
def test_a_challenger_is_above_below_or_tied(challengers, says):
    models = {name: {"formula": formula} for name, formula in challengers.items()}
    assert re.search(says, lead("comparison", None, "y ~ age", challengers=models))


def test_a_comparison_without_events_says_so():
    frame = with_true_risks(100).assign(y=0)
    spec = {"challengers": {"old": {"predictions": "risk"}}}
    assert lead("comparison", frame, None, {"predictions": "risk"}, **spec).endswith("the AUCs cannot be compared.")


@pytest.mark.parametrize(
    ("section", "options"), [("comparison", True), ("recalibration", True), ("subgroups", {"by": "smoker"})]
)
@pytest.mark.parametrize("headline", ["first", "second", None])
def test_the_sample_under_review_leads(section, options, headline):
    samples = {"first": {"where": "fold == 1"}, "second": {"where": "fold == 2"}}
    spec = {"samples": samples, "headline": headline, "challengers": {"old": {"formula": "y ~ age"}}}
    report, page = read(section, people(2000), options=options, **spec)
    if headline or section != "subgroups":
        named = re.findall(r"the (\w+) sample", page[section].lead)
        assert [name for name in named if name != "main"] == ([headline] if headline else list(samples))
    else:
        aucs = [row["auc"] for row in rows_of(report, "subgroups") if row["sample"] != "main"]
        assert f"4 groups, the AUC ranges from {min(aucs):.3f} (smoker: " in page[section].lead
