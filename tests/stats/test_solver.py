"""A fit converges wherever a maximum exists, and gives up quickly where none does.

The likelihoods here are SciPy's distributions, and existence is decided by a linear programme.
For a long run: FITS=3000 pytest tests/stats/test_solver.py
"""

import os
from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize, special, stats

from reportgen.evaluation import calibration
from reportgen.evaluation.scored import Scored
from reportgen.sampling.design import Sampling
from reportgen.stats import penalised, stepwise
from reportgen.stats.firth import Firth
from reportgen.stats.likelihood import Likelihood
from reportgen.stats.links import LINKS
from reportgen.stats.profile_intervals import profile_intervals
from reportgen.stats.regression import Fit
from tests.support.awkward import KINDS, awkward, census, grouped
from tests.support.runs import estimates, one, run

# Seeds that give a risk at 1, a heavy tail, log-odds past 700, light rows among heavy ones, skewed profiles.
HARD = [65, 71, 97, 110, 179, 322, 436, 1471, 1531]
SEEDS = [*range(int(os.environ.get("FITS", 3))), *HARD]
DISTRIBUTIONS = {
    "logit": stats.logistic,
    "probit": stats.norm,
    "cloglog": stats.gumbel_l,
    "loglog": stats.gumbel_r,
    "cauchit": stats.cauchy,
}


@pytest.fixture
def evaluations(monkeypatch):
    """Gains an item each time that the likelihood is evaluated at a point."""
    points = []
    evaluate = Likelihood.evaluate

    def counted(self, coefficients):
        points.extend(coefficients)
        return evaluate(self, coefficients)

    monkeypatch.setattr(Likelihood, "evaluate", counted)
    return points


def has_maximum(rows):
    """False where some direction improves a row's likelihood for ever, and harms none (Konis 2007)."""
    signed = (rows.x / np.abs(rows.x).max(axis=1, keepdims=True) * (2 * rows.y - 1)).T
    held = signed[(rows.y == 1) & (rows.link.name == "log")]  # under this link an event's risk cannot rise for ever
    best = optimize.linprog(
        -signed.sum(axis=0), -signed, np.zeros(len(signed)), held, np.zeros(len(held)), bounds=(-1, 1)
    )
    return -best.fun < 1e-7


def row_scores(rows, coefficients):
    """The derivative of each row's log-likelihood in its linear predictor."""
    eta = coefficients @ rows.x
    if rows.link.name == "identity":
        return rows.weights * (rows.y - eta)
    with np.errstate(all="ignore"):
        if rows.link.name == "log":
            return rows.weights * np.where(rows.y == 1, 1, -1 / np.expm1(-eta))
        curve = DISTRIBUTIONS[rows.link.name]
        if rows.link.name != "cauchit":
            eta = eta.clip(-600, 600)  # SciPy's tails underflow beyond this
        log_chance = np.where(rows.y == 1, curve.logcdf(eta), curve.logsf(eta))
        size = np.nan_to_num(np.exp(curve.logpdf(eta) - log_chance), nan=0, posinf=0)
    return rows.weights * (2 * rows.y - 1) * size


def imbalance(rows, scores):
    """How far the score equations are from zero, beside the size of their terms."""
    return np.max(np.abs(rows.x @ scores) / (np.abs(rows.x) @ (np.abs(scores) + 1e-2)))


def firth_scores(rows, coefficients):
    eta = coefficients @ rows.x
    root = np.sqrt(rows.weights * special.expit(eta) * special.expit(-eta))
    leverage = (np.linalg.qr((rows.x * root).T)[0] ** 2).sum(axis=1)
    return row_scores(rows, coefficients) + leverage * (0.5 - special.expit(eta))


def check_maximum(fit):
    rows = fit.likelihood
    if rows.link.name != "identity" and not has_maximum(rows):
        assert fit.status == "separated"
        return
    scores = row_scores(rows, fit.coefficients)
    if fit.status == "boundary":
        # Rows at a risk of 1 push back, by amounts that cannot be negative.
        at_one = fit.eta > -1e-5
        scale = np.abs(rows.x) @ np.abs(scores)
        push = optimize.nnls(rows.x[:, at_one] / scale[:, None], rows.x @ scores / scale)
        assert push[1] < 1e-4
        return
    assert fit.status == "ok"
    assert imbalance(rows, scores) < 1e-6


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("link", LINKS)
def test_a_fit_finds_the_maximum_or_soon_says_that_there_is_none(link, kind, evaluations):
    for seed in SEEDS:
        evaluations.clear()
        check_maximum(Fit.of(replace(awkward(kind, seed), link=LINKS[link])))
        assert len(evaluations) < (1200 if link == "log" else 300)  # the log link is fitted in stages


@pytest.mark.parametrize("kind", KINDS)
def test_firths_fit_always_solves_its_equations(kind, evaluations):
    for seed in SEEDS:
        evaluations.clear()
        rows = awkward(kind, seed)
        fit = Fit.of(Firth(rows.x, rows.y, rows.weights))
        assert fit.status == "ok"
        assert imbalance(rows, firth_scores(rows, fit.coefficients)) < 1e-4
        assert len(evaluations) < 300


@pytest.mark.parametrize("link", LINKS)
def test_each_group_gets_its_own_rate(link):
    for seed in SEEDS:
        rows, events, sizes = grouped(seed)
        if link == "cauchit" and (np.minimum(events, sizes - events) < 1e-4 * sizes).any():
            continue  # such a rate has an information of under 1e-10 a row, which rounding hides beside a large group
        fit = Fit.of(replace(rows, link=LINKS[link]))
        assert fit.risk[: len(sizes)] == pytest.approx(events / sizes, rel=1e-4)


def test_firths_fit_adds_a_half_to_each_cell():
    for seed in SEEDS:
        rows, events, sizes = grouped(seed)
        fit = Fit.of(Firth(rows.x, rows.y, rows.weights))
        assert fit.risk[: len(sizes)] == pytest.approx((events + 0.5) / (sizes + 1), rel=1e-5)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("penalty", ["lasso", "ridge"])
def test_a_penalised_fit_meets_the_conditions_of_its_minimum(penalty, kind):
    for seed in SEEDS:
        rows = awkward(kind, seed)
        strength = 10 ** np.random.default_rng(seed).uniform(-6, -1)
        fit = penalised.shrink(rows, penalty, strength, intercept=True)[0]
        assert fit.status == "ok"
        centred = rows.x[1:] - np.average(rows.x[1:], axis=1, weights=rows.weights)[:, None]
        spread = np.sqrt(np.average(centred**2, axis=1, weights=rows.weights))
        scores = row_scores(rows, fit.coefficients) / rows.total
        slopes = centred @ scores / spread
        standardised = fit.coefficients[1:] * spread
        pull = strength * standardised
        if penalty == "lasso":
            pull = np.where(standardised == 0, slopes.clip(-strength, strength), strength * np.sign(standardised))
        assert scores.sum() == pytest.approx(0, abs=1e-8)
        assert slopes == pytest.approx(pull, abs=1e-8)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("link", ["logit", "probit", "cloglog", "cauchit"])
def test_a_refit_from_another_fit_finds_its_own_maximum(link, kind):
    for seed in SEEDS:
        rows = replace(awkward(kind, seed), link=LINKS[link])
        weights = np.random.default_rng(seed).poisson(rows.weights).astype(float)
        resample = rows.reweighted(weights)
        if np.linalg.matrix_rank(resample.x) == len(rows.x):
            check_maximum(Fit.of(resample, near=Fit.of(rows).start))


@pytest.mark.parametrize("kind", KINDS)
def test_selection_from_rough_fits_chooses_as_from_separate_full_fits(kind):
    for seed in SEEDS:
        rows = awkward(kind, seed)
        columns = np.eye(len(rows.x), dtype=bool)
        everything = frozenset(range(len(columns)))

        def aic(terms, rows=rows, columns=columns):
            return round(Fit.of(rows, columns[list(terms)].any(axis=0)).solution.deviance + 2 * len(terms), 6)

        penalties = np.full(len(columns), 2)
        chosen = stepwise.select(
            rows,
            list(columns),
            lambda terms: (sorted(terms), []),
            frozenset([0]),
            "backward",
            penalties,
            recorded=False,
        )[1]
        terms = everything
        while (best := min([terms, *(terms - {term} for term in sorted(terms) if term)], key=aic)) != terms:
            terms = best
        assert aic(chosen) == pytest.approx(aic(terms), abs=1e-3)


@pytest.mark.parametrize("kind", KINDS)
def test_the_deviance_rises_by_the_right_amount_at_each_profile_limit(kind):
    for seed in SEEDS:
        rows = awkward(kind, seed)
        fit = Fit.of(rows)
        if fit.status != "ok":
            continue
        limits = profile_intervals(fit, np.sqrt(np.diag(fit.covariance())))[-1]
        assert limits[0] < fit.coefficients[-1] < limits[1]
        for limit in limits:
            held = Fit.of(replace(rows, x=rows.x[:-1], offset=limit * rows.x[-1]))
            assert held.solution.deviance - fit.solution.deviance == pytest.approx(stats.chi2.ppf(0.95, 1), abs=2e-3)


def test_the_calibration_line_is_found_from_risks_that_are_far_out():
    for seed in SEEDS:
        rows, events, sizes = grouped(seed)
        logits = np.random.default_rng(seed).uniform(-25, 12, len(sizes))
        scored = Scored.of(rows.y, special.expit(np.tile(logits, 2)), Sampling(rows.weights))
        line = calibration.recalibrate(scored)
        x = np.vstack([np.ones(len(rows.y)), np.tile(logits, 2)])
        point = np.array([line.intercept.value, line.slope.value])
        assert imbalance(replace(rows, x=x), row_scores(replace(rows, x=x), point)) < 1e-6
        shift = calibration.intercept_alone(scored).coefficients[0]
        assert sizes @ special.expit(logits + shift) == pytest.approx(events.sum(), rel=1e-6)


@pytest.mark.parametrize("penalty", [None, "firth"])
def test_a_file_with_rare_levels_of_high_risk_is_fitted_in_few_steps(penalty, evaluations):
    frame = census(6000, seed=1)
    report = run(frame, "y ~ age + gain + job + country + schooling", {"penalty": penalty})
    assert one(report, "fit")["status"] == "ok"
    assert estimates(report)["age"] == pytest.approx(0.03, abs=0.01)
    assert len(evaluations) < 200
