"""Each model's definition and fit, the tests of its terms, and other links."""

import itertools
from functools import cache

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import special, stats
from statsmodels.genmod.families import links

from tests.support import by_hand, shown
from tests.support.by_hand import Risks
from tests.support.stored import Run, covers
from tests.support.studies import AGE, FORMULAS, MAIN, development, fitted


def likelihood(fit):
    return {
        "observations": fit.nobs,
        "parameters": len(fit.params),
        "df_residual": fit.df_resid,
        "deviance": fit.deviance,
        "null_deviance": fit.null_deviance,
        "aic": fit.aic,
        "bic": fit.bic_llf,
        "mcfadden_r2": fit.pseudo_rsquared("mcf"),
        "cox_snell_r2": fit.pseudo_rsquared("cs"),
        "nagelkerke_r2": fit.pseudo_rsquared("cs") / (1 - np.exp(2 * fit.llnull / fit.nobs)),
    }


@covers("fit")
def test_the_fit():
    for model in FORMULAS:
        development().holds("fit", likelihood(fitted(model)) | {"status": "ok", "link": "logit"}, model=model)
    headers = {
        "Parameters": "parameters",
        "Null deviance": "null_deviance",
        "Deviance": "deviance",
        "AIC": "aic",
        "BIC": "bic",
        "McFadden R²": "mcfadden_r2",
        "Nagelkerke R²": "nagelkerke_r2",
    }
    columns = {header: [likelihood(fitted())[name]] for header, name in headers.items()}
    shown.assert_shows(development().page.table("The fit of the primary model"), columns)


@covers("models")
def test_the_models():
    expected = {"model": list(FORMULAS), "formula": list(FORMULAS.values()), "kind": "fitted", "odds_factor": 1}
    development().holds("models", expected)
    definitions = [f"{formula} (fitted by maximum likelihood)" for formula in FORMULAS.values()]
    columns = {"Model": ["Primary", "Rival"], "Definition": definitions}
    shown.assert_shows(development().page["models"].table("The models."), columns)


def test_a_fit_on_undersampled_rows_is_moved_to_the_population():
    run = Run(MAIN, data={"population_rate": 0.05}, model={"formula": FORMULAS["primary"]})
    factor = np.exp(special.logit(0.05) - special.logit(MAIN.y.mean()))
    run.holds("models", {"odds_factor": factor})
    own = Risks(MAIN.y, by_hand.times_odds(fitted().fittedvalues, factor), 1 / factor)
    run.holds("calibration_groups", own.calibration_groups())


def dropping_terms(model):
    terms, rows = FORMULAS[model].removeprefix("y ~ ").split(" + "), []
    for term in terms:
        smaller = by_hand.glm(f"{FORMULAS[model]} - {term}", MAIN)
        rows.append({"term": term, "deviance": smaller.deviance} | by_hand.likelihood_ratio(smaller, fitted(model)))
    return pd.DataFrame(rows).sort_values("p_value")


def term_columns(rows, statistic="χ²"):
    columns = {"Term": rows.term, "df": rows.df, "Deviance without it": rows.deviance}
    return columns | {statistic: rows.statistic, "p": rows.p_value}


@covers("term_tests")
@pytest.mark.parametrize("model", FORMULAS)
def test_dropping_each_term(model):
    rows = dropping_terms(model)
    development().holds("term_tests", rows, model=model, one_of_several=False)
    caption = {"primary": "term from the primary model", "rival": "term from the challenger ‘rival’"}[model]
    shown.assert_shows(development().page.table(caption), term_columns(rows.replace({"term": {"age": AGE}})))


def wald_tests(fit, covariance):
    rows = {}
    for term in FORMULAS["primary"].removeprefix("y ~ ").split(" + "):
        own = fit.params.index.str.startswith(term)
        statistic = fit.params[own] @ np.linalg.solve(np.asarray(covariance)[np.ix_(own, own)], fit.params[own])
        rows[term] = {"statistic": statistic, "df": own.sum(), "p_value": stats.chi2.sf(statistic, own.sum())}
    return pd.DataFrame.from_dict(rows, orient="index")


@covers("term_tests")
def test_terms_with_clusters():
    spec = {"data": {"cluster": "family"}, "model": {"formula": FORMULAS["primary"]}}
    run, families = Run(MAIN, **spec, diagnostics={"term_tests": True}), MAIN.family.nunique()
    sandwich = {"cov_type": "cluster", "cov_kwds": {"groups": MAIN.family, "use_correction": False}}
    fit, rows = by_hand.glm(FORMULAS["primary"], MAIN, **sandwich), dropping_terms("primary")
    assumed, robust = fitted().cov_params(), fit.cov_params() * families / (families - 1)
    for place, term in rows.term.items():
        own = fit.params.index[fit.params.index.str.startswith(term)]
        design_effects = np.linalg.solve(assumed.loc[own, own], robust.loc[own, own])
        rows.loc[place, "statistic"] /= np.diag(design_effects).mean()
    # The two design effects of `plan` are alike, so it loses no degree of freedom.
    rows["p_value"] = stats.f.sf(rows.statistic / rows.df, rows.df, rows.df * (families - 1))
    rows = rows.sort_values("p_value")
    run.holds("term_tests", rows, one_of_several=False)
    shown.assert_shows(run.page.table("Dropping each term"), term_columns(rows, "Adjusted χ²"))


def test_terms_of_least_squares():
    run = Run(MAIN, model={"formula": FORMULAS["primary"], "links": "identity"}, diagnostics={"term_tests": True})
    fit = smf.ols(FORMULAS["primary"], MAIN).fit(cov_type="HC1")
    run.holds("term_tests", wald_tests(fit, fit.cov_params()).sort_values("p_value").reset_index(names="term"))


LINKS = {"logit": links.Logit(), "probit": links.Probit(), "cloglog": links.CLogLog(), "loglog": links.LogLog()}
LINKED = "y ~ age + dose + smoker"
TERMS = ["Intercept", "age", "dose", "smoker"]


@cache
def with_links():
    return Run(MAIN, model={"formula": LINKED, "links": list(LINKS)}, diagnostics={"links": True})


@cache
def under(link):
    return by_hand.glm(LINKED, MAIN, LINKS[link])


def test_the_fit_under_each_link():
    with_links().holds("fit", [likelihood(under(link)) | {"link": link} for link in LINKS])
    own = [Risks(MAIN.y, under(link).fittedvalues) for link in LINKS]
    meanings = ["A log odds ratio", "A shift in normal deviates", "A log hazard ratio"]
    columns = {
        "Link": LINKS,
        "A coefficient is": [*meanings, "Minus the log of the power to which the risk is raised"],
        "Deviance": [under(link).deviance for link in LINKS],
        "AIC": [under(link).aic for link in LINKS],
        "Hosmer-Lemeshow p": [each.hosmer_lemeshow(10, spent=2)["p_value"] for each in own],
        "AUC": [each.auc[0] for each in own],
    }
    shown.assert_shows(with_links().page.table("The fit under each link"), columns)


def test_coefficients_under_each_link():
    estimates = {link: under(link).params for link in LINKS}
    shown.assert_shows(with_links().page.table("Coefficients under each link"), {"Term": TERMS} | estimates)
    intervals = {link: shown.cells(under(link).conf_int(), 0, 1) for link in list(LINKS)[1:]}
    shown.assert_shows(with_links().page.table("intervals under the other links"), {"Term": TERMS} | intervals)


@covers("link_curves")
@pytest.mark.parametrize("link", LINKS)
def test_the_curve_of_each_link(link):
    risks = np.linspace(0.01, 0.99, 50)
    with_links().holds("link_curves", {"x": LINKS[link](risks), "y": risks}, link=link)
    (chart,) = with_links().page["links"].figure("How each link turns").panels
    shown.assert_axes(chart, "Linear predictor", "Risk")
    shown.assert_lands(chart.mark("line", link), LINKS[link](risks), risks)


@covers("link_pairs", "link_cloud")
def test_risks_under_one_link_against_another():
    figure = with_links().page["links"].figure("under one link against another")
    charts = {(chart.x.label, chart.y.label): chart for chart in figure.panels}
    assert set(charts) == set(itertools.combinations(LINKS, 2))
    for (against, link), chart in charts.items():
        x, y = under(against).fittedvalues, under(link).fittedvalues
        expected = {"correlation": x.corr(y), "mean_gap": abs(x - y).mean(), "largest_gap": abs(x - y).max()}
        with_links().holds("link_pairs", expected, link=link, against=against)
        with_links().holds("link_cloud", by_hand.cloud(x, y, 40), link=link, against=against)
        assert chart.title == f"r = {x.corr(y):.4f}"
        shown.assert_cloud(chart, by_hand.cloud(x, y, 40))


def test_terms_that_share_a_column_are_marked():
    run = Run(MAIN, model={"formula": "y ~ age + I(age^2) + smoker"}, diagnostics={"term_tests": True})
    for term, shared in {"age": True, "I(age^2)": True, "smoker": False}.items():
        run.holds("term_tests", {"one_of_several": shared}, term=term)
