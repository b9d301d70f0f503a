"""Sentences that only an unusual model or sample calls for."""

import re

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

from tests.support.by_hand import glm, logistic
from tests.support.reading_back import Page, numbers, printed
from tests.support.runs import people, run
from tests.support.scenarios import LATER, brief, counts, given, parts, ranked, samples, scored, showing

PEOPLE = people(600)
SMALL = {"min_cell": 11}


def section(name, formula, frame=PEOPLE, model=None, options=True, **spec):
    return Page.of(run(frame, formula, model, diagnostics={name: options}, **spec))[name]


# What a reader needs to compute a risk


@pytest.mark.parametrize(
    ("link", "words", "inverse"),
    [
        ("probit", "Φ(η)", stats.norm.cdf),
        ("cloglog", "1 − exp(−exp(η))", lambda eta: 1 - np.exp(-np.exp(eta))),
        ("loglog", "exp(−exp(−η))", lambda eta: np.exp(-np.exp(-eta))),
        ("cauchit", "½ + arctan(η)/π", stats.cauchy.cdf),
        ("log", "exp(η)", np.exp),
        ("identity", "η", lambda eta: eta),
    ],
)
def test_the_equation_of_each_link_gives_the_observed_rates(link, words, inverse):
    shown = section("coefficients", "y ~ x", counts("x", (0, 100, 20), (1, 100, 45)), {"links": [link]})
    assert f"A row's risk is {words}." in shown.paragraphs
    (equation,) = (text for text in shown.paragraphs if text.startswith("η ="))
    intercept, slope = (number.value for number in numbers(equation.replace("− ", "−")))
    assert [inverse(intercept), inverse(intercept + slope)] == pytest.approx([0.2, 0.45], abs=1e-4)


def test_least_squares_compares_quartiles_by_a_difference_in_risk():
    table = section("coefficients", "y ~ age", model={"links": ["identity"]}).table("between two values")
    high, low = (number.value for number in numbers(table.cell("age", "Comparison")))
    slope = np.polyfit(PEOPLE.age, PEOPLE.y, 1)[0]
    assert numbers(table.cell("age", "Difference in risk"))[0].stands_for(slope * (high - low))


def test_an_equation_under_another_link_says_how_to_reach_the_population():
    frame = counts("x", (0, 100, 20), (1, 100, 60))
    shown = section("coefficients", "y ~ x", frame, {"links": ["probit"]}, data={"population_rate": 0.04})
    factor = (0.04 / 0.96) / (0.4 / 0.6)
    assert re.search(r"odds then multiplied by (\S+) to refer to the population", shown.text)[1] == printed(factor)


def test_the_equation_keeps_its_offset():
    shown = section("coefficients", "y ~ offset(log(dose)) + age")
    fit = logistic(PEOPLE.y, sm.add_constant(PEOPLE.age), np.log(PEOPLE.dose))
    (equation,) = (text for text in shown.paragraphs if text.startswith("η ="))
    assert equation.endswith("× age + offset(log(dose))")
    assert equation.replace("− ", "−") == printed(*fit.params)


def test_what_was_learnt_from_the_data_is_stated():
    facts = section("coefficients", "y ~ scale(dose) + cut(age, 2) + as.numeric(factor(plan))").facts
    assert facts["scale(dose)"] == printed(PEOPLE.dose.mean(), PEOPLE.dose.std())
    assert facts["cut(age, 2)"] == printed(20 - 0.065, 52.5, 85 + 0.065)
    assert facts["as.numeric(factor(plan))"] == "Basic = 1, None = 2, Plus = 3."


# Coefficients and tests


def test_one_clear_predictor_is_counted_and_robust_errors_are_claimed_only_with_clusters():
    plain = section("coefficients", "y ~ age + noise")
    assert plain.lead.startswith("Of 2 predictors, each tested with all its terms, 1 has a p-value below 0.05")
    assert "Intervals are Wald's." in plain.text
    clustered = section("coefficients", "y ~ age + noise", data={"cluster": "family"})
    assert "They allow for the sampling design, and use Student's t." in clustered.text


def test_equally_clear_predictors_share_the_lead():
    frame = counts("a b", (0, 0, 200, 20), (1, 0, 200, 60), (0, 1, 200, 60), (1, 1, 200, 120))
    lead = section("coefficients", "y ~ a + b", frame).lead
    assert lead.endswith("The clearest associations, equally so, are with a and b (p < 0.001).")
    assert "a and b, equally" in section("effects", "y ~ a + b", frame).lead


def test_a_separated_or_penalised_fit_has_no_intervals_and_says_so():
    separated = section("coefficients", "y ~ x", counts("x", (0, 100, 30), (1, 40, 40)))
    assert separated.lead.startswith("The fit is not usable.")
    assert "η =" not in separated.text
    assert section("coefficients", "y ~ age + dose", model={"penalty": "ridge"}).lead == (
        "The coefficients carry no intervals."
    )


def test_a_number_with_equal_quartiles_is_not_said_to_be_compared_at_them():
    frame = PEOPLE.assign(rare=PEOPLE.dose * (PEOPLE.family % 7 == 0), seldom=PEOPLE.age * (PEOPLE.family % 8 == 1))
    shown = section("coefficients", "y ~ rare + seldom", frame)
    note = shown.table("between two values").note
    assert note == "A number whose quartiles are equal is compared over a wider range."
    assert shown.figures[0].caption.startswith("Odds ratio over the stated range of each number whose quartiles")


def test_the_terms_that_matter_are_told_from_those_that_do_not():
    whole = glm("y ~ age + noise + fold", PEOPLE)
    p_values = [
        stats.chi2.sf(glm(f"y ~ {rest}", PEOPLE).deviance - whole.deviance, 1)
        for rest in ("noise + fold", "age + fold", "age + noise")
    ]
    assert [p_value < 0.05 for p_value in p_values] == [True, False, False]
    assert section("term_tests", "y ~ age + noise + fold").lead == (
        "Dropping age makes the fit clearly worse (likelihood-ratio p < 0.05). "
        "Dropping any one of noise and fold makes no clear difference."
    )


def test_only_with_clusters_are_likelihood_ratios_said_to_be_corrected():
    spec = {"challengers": {"rival": {"formula": "y ~ age"}}, "diagnostics": showing("comparison", "specification")}
    for data in ({}, {"cluster": "family"}):
        page = Page.of(run(PEOPLE, "y ~ age + smoker", data=data, **spec))
        for name in ("comparison", "specification"):
            assert any("By Rao and Scott's correction" in table.note for table in page[name].tables) == bool(data)


def test_only_a_large_sample_excuses_a_departure_from_the_specification():
    def lead(weight):
        frame = counts("x", *((x, 50, 5 + 2 * (x - 3) ** 2 + x) for x in range(7))).assign(n=weight)
        return section("specification", "y ~ x", frame, data={"weights": "n"}).lead

    assert "A curve fits x better" in lead(71)
    assert "In so large a sample" not in lead(71)
    assert "In so large a sample" in lead(72)


def test_two_rows_that_each_decide_an_estimate_are_both_reported():
    frame = PEOPLE.assign(first=(PEOPLE.index == 4).astype(int), second=(PEOPLE.index == 9).astype(int))
    lead = section("influence", "y ~ age + first + second", frame, {"penalty": "firth"}).lead
    assert lead.startswith("Several rows have a leverage of 1, the first being data row 5.")


def test_a_link_without_an_aic_is_left_out_of_the_ranking():
    frame = PEOPLE.assign(y=(PEOPLE.age + 8 * PEOPLE.noise > 70).astype(int))
    lead = section("links", "y ~ age", frame, {"links": ["logit", "probit", "identity"]}).lead
    aics = [glm("y ~ age", frame, link).aic for link in (None, sm.families.links.Probit())]
    assert re.match(r"Among \w+ and \w+, the choice of link", lead)
    assert re.search(r"the AIC spans (\S+),", lead)[1] == printed(np.ptp(aics))
    assert "The identity link has no AIC" in lead


def test_selection_in_a_challenger_is_not_credited_to_the_model():
    challengers = {"short": {"formula": "y ~ age + noise", "select": "backward"}}
    shown = Page.of(run(PEOPLE, "y ~ age + noise", challengers=challengers))["selection"]
    assert re.match(r"In the challenger .short., selection kept 1 of 2 terms. It dropped noise, taking", shown.lead)
    assert shown.lead.partition("taking")[2] == printed(glm("y ~ age + noise", PEOPLE).aic, glm("y ~ age", PEOPLE).aic)


# Challengers


def compared(**columns):
    frame = counts("p", (0.2, 100, 20), (0.5, 100, 50), (0.8, 100, 80))
    challengers = {name: {"predictions": name} for name in columns}
    return Page.of(given(frame.assign(**columns), challengers=challengers, diagnostics=showing("comparison")))


def halved(frame):
    return frame.p / 2


def coarse(frame):
    return frame.p.clip(upper=0.5)


def test_tied_challengers_are_named_together():
    assert compared(a=halved, b=halved, c=coarse)["comparison"].lead.endswith(
        "‘a’ and ‘b’ have the same AUC as the primary model, and no challenger has a higher one."
    )
    lost = (80 * 50 - 50 * 20) / 2 / 150**2
    assert compared(a=coarse, b=coarse)["comparison"].lead.endswith(f"The nearest, ‘a’ and ‘b’, are {lost:.3f} lower.")


def test_the_verdict_counts_criteria_across_models_without_blaming_one():
    frame = ranked(0.75, 200).assign(other=lambda frame: 1 - frame.p)
    acceptance = [
        {"metric": "auc", "min": 0.5, "model": "rival"},
        {"metric": "brier", "max": 0.2, "model": "rival"},
        {"metric": "brier", "max": 0.2},
    ]
    report = given(frame, challengers={"rival": {"predictions": "other"}}, acceptance=acceptance)
    assert Page.of(report).verdict.startswith("Fail. 2 of the 3 criteria are missed: AUC of")
    assert "the primary model tells cases apart acceptably" in brief(report).verdict


# Scores, rare events and small counts


def test_several_samples_of_a_score_have_roc_curves_alone():
    part = counts("points", (1, 100, 20), (2, 100, 60))
    report = scored(parts(main=part, first=part, second=part), "riskier", samples=samples("first", "second"))
    (figure,) = Page.of(report)["summary"].figures
    assert (figure.caption, len(figure.panels)) == ("ROC curves, by sample.", 1)


def test_the_brief_counts_a_very_rare_event_in_a_hundred_thousand():
    frame = counts("p n", (0.0002, 1, 30, 30), (0.0002, 10_000, 10, 0))
    text = brief(given(frame, data={"weights": "n"})).text
    assert "Of every 100,000 cases that it was checked on, 30 had the event. The model expected 20." in text


def test_withheld_thresholds_and_groups_are_said_to_be_withheld():
    frame = counts("p site", (0.1, "a", 200, 3), (0.5, "b", 200, 100))
    diagnostics = {"classification": {"thresholds": 0.3}, "subgroups": {"by": "site"}}
    page = Page.of(given(frame, diagnostics=diagnostics, document=SMALL))
    assert page["classification"].lead == "The counts in the main sample are withheld at every threshold."
    assert page["subgroups"].lead == (
        "No group's performance can be shown in the main sample. "
        "The values of 2 groups are withheld to protect small counts."
    )


def test_the_few_certain_risks_are_not_counted():
    frame = counts("p", (0, 4, 0), *((risk / 100, 100, risk) for risk in range(20, 80)))
    lead = Page.of(given(frame, diagnostics=showing("calibration"), document=SMALL))["calibration"].lead
    assert "leave out the few rows with a risk of exactly 0 or 1" in lead


def test_a_sample_of_a_few_rows_is_not_counted_in_the_summary():
    frame = parts(main=ranked(0.75, 200), later=counts("p", (0.25, 7, 2)))
    text = Page.of(given(frame, samples=LATER, document=SMALL))["summary"].text
    assert "Under review is the later sample: only a few rows. Its measures are withheld" in text


# Criteria without a value


@pytest.mark.parametrize(
    ("metric", "later", "reason"),
    [
        ("hosmer_lemeshow", counts("p q", (0.2, 0.2, 100, 20), (0.6, 1.2, 100, 60)), "some risks lie outside 0 to 1"),
        ("auc", counts("p q", (0.2, np.nan, 100, 20), (0.6, np.nan, 100, 60)), "the model gives no risk there"),
    ],
)
def test_a_criterion_on_a_challenger_gives_the_challengers_reason(metric, later, reason):
    main = counts("p q", (0.2, 0.2, 100, 20), (0.4, 0.4, 100, 40), (0.6, 0.6, 100, 60))
    report = given(
        parts(main=main, later=later),
        samples=LATER,
        challengers={"rival": {"coefficients": {"(Intercept)": 0, "q": 1}, "formula": "y ~ q", "links": ["identity"]}},
        acceptance=[{"metric": metric, "min": 0.01, "model": "rival"}],
    )
    assert f"could not be assessed in the later sample, because {reason}." in Page.of(report).verdict
