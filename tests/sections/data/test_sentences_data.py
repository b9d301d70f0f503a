"""What the sections on the data, the outcome and the model's definition say, each way that they can say it."""

import numpy as np
import pandas as pd
import pytest

from tests.support.by_hand import glm
from tests.support.reading_back import Page
from tests.support.runs import people, run
from tests.support.scenarios import LATER, counts, given, parts, scaled, scored, showing

PLAIN = counts("x", (0, 200, 50), (1, 200, 100))
SOURCE = "The source is a table passed from Python, read as a data frame."
EVENTS = "That includes 150 events (37.5%). An event is y = 1."


def lead(report, section):
    return Page.of(report)[section].lead


# The data


def test_all_rows_or_only_some_are_analysed():
    assert lead(run(PLAIN, "y ~ x"), "data") == f"{SOURCE} All 400 rows are analysed. {EVENTS}"
    with_gaps = parts(whole=PLAIN, gaps=counts("x", (np.nan, 30, 20)))
    assert lead(run(with_gaps, "y ~ x"), "data") == f"{SOURCE} Of 430 rows read, the main sample has 400. {EVENTS}"


def test_the_event_is_the_value_that_the_spec_names():
    words = lead(run(PLAIN, "y ~ x", outcome={"event": 0}), "data")
    assert words.endswith("That includes 250 events (62.5%). An event is y = 0.")


def test_other_samples_are_kept_from_fitting_only_where_there_is_a_fit():
    frame = parts(main=PLAIN, later=PLAIN).assign(p=0.3)
    assert lead(run(frame, "y ~ x", samples=LATER), "data").endswith(f"{EVENTS} Kept apart from fitting: later.")
    assert lead(given(frame, samples=LATER), "data").endswith(f"{EVENTS} Assessed apart: later.")


def test_weights_count_as_rows():
    assert lead(run(PLAIN.assign(people=3), "y ~ x", data={"weights": "people"}), "data") == (
        f"{SOURCE} All 1,200 rows are analysed. That includes 450 events (37.5%). An event is y = 1. "
        "Each record counts as many times as its people."
    )


def test_a_populations_rate_is_stated_beside_the_samples():
    assert lead(run(PLAIN, "y ~ x", data={"population_rate": 0.025}), "data").endswith(
        f"{EVENTS} The population's event rate is stated as 2.5%. Risks, calibration and predictive values refer to "
        "that population; counts, tests and the width of intervals rest on the rows seen."
    )


@pytest.mark.parametrize("data", [{}, {"cluster": "family"}, {"impute": {"x": "median"}}])
def test_clusters_and_filled_gaps_carry_their_cautions(data):
    frame = PLAIN.assign(family=np.arange(400) % 50, x=PLAIN.x.mask(PLAIN.index < 5))
    page = Page.of(run(frame, "y ~ x", data=data))
    clusters = [
        "Rows are clustered by family.",
        "Every interval and test allows for this design.",
    ]
    gaps = "Each gap is filled with one value, learnt from the training rows only. Intervals do not allow for that"
    assert [words in page["data"].text for words in clusters] == ["cluster" in data] * 2
    assert ("within a sandwich that allows for the sampling design" in page.facts["Definition and fit"]) == (
        "cluster" in data
    )
    assert (gaps in page["data"].text) == ("impute" in data)


# The outcome


def below_quantile(frame, formula, **options):
    outcome = {"below_quantile": {"formula": formula, "quantile": 0.2, **options}}
    return Page.of(run(frame, "small ~ smoker", outcome=outcome))


def test_an_outcome_below_a_quantile_of_all_rows():
    """The 20% quantile of 1 to 200 is 40.8, and the normal one 51.8."""
    frame = pd.DataFrame({"weight": np.arange(1, 201), "smoker": np.arange(200) % 2})
    start = "An event is a value of weight at or below its 20% quantile."
    methods = "The 4 methods give between 40 and 51."
    assert below_quantile(frame, "weight ~ 1")["outcome"].lead == f"{start} That gives 40 events (20.0%). {methods}"
    normal = below_quantile(frame, "weight ~ 1", method="normal")
    assert normal["outcome"].lead == f"{start} That gives 51 events (25.5%). {methods}"


def test_an_outcome_below_a_quantile_that_depends_on_a_predictor():
    """In each week, ten weights occur ten times each. The 25% quantile is the third."""
    week, step = np.repeat([38, 39, 40], 100), np.tile(np.repeat(np.arange(10), 10), 3)
    frame = pd.DataFrame({"week": week, "weight": 100 * week + 10 * step, "smoker": np.arange(300) % 2})
    assert below_quantile(frame, "weight ~ week", quantile=0.25)["outcome"].lead.startswith(
        "An event is a value of weight at or below its 25% quantile for the row's week. "
        "That gives 90 events (30.0%), of which 30 lie exactly on the limit."
    )


# Predictors by outcome


@pytest.mark.parametrize(("event", "sign"), [(1, "−"), (0, "")])
def test_the_largest_difference_leads_whatever_its_sign(event, sign):
    frame = people(400)
    frame = frame.assign(up=frame.noise + frame.y, down=frame.noise - 2 * frame.y, slight=frame.dose + frame.y / 3)
    frame["down"] += np.arange(400) % 2
    groups = frame.groupby("y").down
    difference = abs(groups.mean().diff()[1]) / np.sqrt(groups.var().mean())
    model = {"coefficients": {"(Intercept)": 0, "fold": 0, "slight": 0, "up": 1, "down": 0}}
    report = run(
        frame, "y ~ fold + slight + up + down", model, outcome={"event": event}, diagnostics=showing("descriptives")
    )
    assert lead(report, "descriptives") == (
        f"Events and non-events differ most in down (standardised difference {sign}{difference:.2f}), "
        "followed by up and slight. No predictor has a missing value."
    )


def test_predictors_with_gaps_are_named():
    frame = people(200)
    frame.loc[:3, "dose"] = np.nan
    words = lead(run(frame, "y ~ age + dose", diagnostics=showing("descriptives")), "descriptives")
    assert words.endswith(". Values are missing in dose.")


# The model's definition


def test_a_fitted_model_states_its_share_of_the_deviance():
    fit = glm("y ~ x", PLAIN)
    assert lead(run(PLAIN, "y ~ x"), "models") == (
        "The model is a logistic regression on x, fitted by maximum likelihood. "
        f"It accounts for {1 - fit.deviance / fit.null_deviance:.1%} of the null deviance."
    )


@pytest.mark.parametrize(
    ("formula", "model", "words"),
    [
        ("y ~ 1", {}, "logistic regression with no predictor, fitted by maximum likelihood"),
        (
            "y ~ age + dose + smoker + plan",
            {},
            "logistic regression on age, dose, smoker and plan, fitted by maximum likelihood",
        ),
        ("y ~ age + dose + smoker + plan + area", {}, "logistic regression with 5 terms, fitted by maximum likelihood"),
        ("y ~ age", {"links": "probit"}, "binary regression with the probit link on age, fitted by maximum likelihood"),
        ("y ~ age", {"links": "identity"}, "linear probability model on age, fitted by least squares"),
        ("y ~ age", {"penalty": "firth"}, "logistic regression on age, fitted by Firth's method"),
        ("y ~ age", {"penalty": "ridge", "lambda": 0.01}, "logistic regression on age, fitted with a ridge penalty"),
        ("y ~ age", {"penalty": "lasso", "lambda": 0.01}, "logistic regression on age, fitted with a lasso penalty"),
        (
            "y ~ age + noise",
            {"select": "backward"},
            "logistic regression on age, chosen by backward selection on the AIC",
        ),
        (
            "y ~ age + noise",
            {"select": "both", "criterion": "bic"},
            "logistic regression on age, chosen by two-way selection on the BIC",
        ),
        ("y ~ age", {"coefficients": {"(Intercept)": -3, "age": 0.03}}, "logistic regression on age, scored as given"),
    ],
)
def test_the_model_is_named_with_its_method(formula, model, words):
    page = Page.of(run(people(), formula, model))
    assert page["models"].lead.startswith(f"The model is a {words}.")
    method = page.facts["Definition and fit"]
    assert ("Jeffreys' penalty" in method) == (model.get("penalty") == "firth")
    assert ("least squares with HC1 errors" in method) == (model.get("links") == "identity")
    assert ("Newton steps" in method) == ("coefficients" not in model)


@pytest.mark.parametrize("higher", ["safer", "riskier"])
def test_a_score_says_what_more_points_mean(higher):
    assert lead(scored(PLAIN.assign(points=PLAIN.x), higher), "models") == (
        f"The model is a score, in the column points, on which higher is {higher}. It ranks rows and gives no risks."
    )


def test_given_risks_and_their_challengers():
    challengers = {name: {"predictions": "p"} for name in ("one", "two")}
    assert lead(given(scaled(1, 100), challengers=challengers), "models") == (
        "The model is known only by its risks, in the column p. It has 2 challengers."
    )
