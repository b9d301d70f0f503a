"""Harrell's bootstrap, repeated with statsmodels on the same resamples."""

import zlib

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import special, stats
from sklearn.metrics import brier_score_loss, roc_auc_score

from tests.sections.model.test_selection import stepwise
from tests.support import by_hand, shown
from tests.support.by_hand import Risks
from tests.support.runs import people
from tests.support.stored import Run, covers

FRAME = people(300, seed=3)
TERMS = ["age", "smoker", "dose", "noise"]
METRICS = {"auc": "AUC", "calibration_slope": "Calibration slope", "brier": "Brier score"}
RESAMPLES, SEED = 6, 5


def resamples(cluster=None):
    """A seed has to give the same resamples in every release, or an earlier report would not verify."""
    for index in range(RESAMPLES):
        rng = np.random.default_rng([SEED, zlib.crc32(b"bootstrap"), index])
        if cluster:
            members = [rows for _, rows in FRAME.groupby(cluster)]
            yield pd.concat([members[i] for i in rng.integers(len(members), size=len(members))], ignore_index=True)
        else:
            times = rng.multinomial(len(FRAME), np.full(len(FRAME), 1 / len(FRAME)))
            yield FRAME.loc[FRAME.index.repeat(times)].reset_index(drop=True)


def measures(fit, frame):
    p = fit.predict(frame).round(13)
    return np.array([roc_auc_score(frame.y, p), Risks(frame.y, p).line.params[1], brier_score_loss(frame.y, p)])


def optimism(fit, refits):
    gaps = [measures(refit, refit.model.data.frame) - measures(refit, FRAME) for refit in refits]
    apparent, mean = measures(fit, FRAME), np.mean(gaps, axis=0)
    columns = {"apparent": apparent, "optimism": mean, "corrected": apparent - mean}
    return pd.DataFrame({"metric": list(METRICS), **columns, "simulation_error": stats.sem(gaps)})


def bootstrapped(data, **model):
    model = {"formula": "y ~ " + " + ".join(TERMS), **model}
    return Run(FRAME, seed=SEED, data=data, model=model, diagnostics={"bootstrap": {"resamples": RESAMPLES}})


@covers("optimism")
@pytest.mark.parametrize("cluster", [None, "family"])
def test_optimism(cluster):
    formula, run = "y ~ " + " + ".join(TERMS), bootstrapped({"cluster": cluster})
    rows = optimism(by_hand.glm(formula, FRAME), [by_hand.glm(formula, frame) for frame in resamples(cluster)])
    run.holds("optimism", rows.assign(resamples=RESAMPLES))
    run.holds("metrics", {"metric": rows.metric, "value": rows.corrected}, sample="optimism_corrected")
    run.holds("refits", {"kind": "resamples", "refits": RESAMPLES, "separated": 0, "failed": 0})
    columns = {
        "Measure": METRICS.values(),
        "Apparent": rows.apparent,
        "Optimism": rows.optimism,
        "Corrected (95% CI)": shown.cells(run.rows("metrics", sample="optimism_corrected"), "value", "low", "high"),
        "Simulation error": rows.simulation_error,
        "Resamples": [RESAMPLES] * 3,
    }
    shown.assert_shows(run.page.table("corrected for optimism"), columns)


@covers("selection_frequency")
def test_each_resample_selects_its_own_terms():
    run, final = bootstrapped({}, select="backward"), stepwise(FRAME, TERMS, "backward")
    searches = [stepwise(frame, TERMS, "backward") for frame in resamples()]
    run.holds("optimism", optimism(final.fit, [search.fit for search in searches]))
    rows = pd.DataFrame(
        {"term": term, "share": np.mean([term in each.terms for each in searches]), "selected": term in final.terms}
        for term in TERMS
    )
    assert rows.selected.nunique() == 2
    run.holds("selection_frequency", rows)
    (chart,) = run.page["bootstrap"].figure("How often terms are selected").panels
    rows = rows.sort_values("share", ascending=False, kind="stable")
    shown.assert_axes(chart, "Resamples that select the term", "")
    shown.assert_named_rows(chart, rows.term.where(rows.selected, rows.term + " †"), rows.share)


# Only a plain logit has a slope of 1 on its own rows. Each of these fits a frame and returns its risks for any rows.

RIDGE = 0.2
FORMULA = "y ~ " + " + ".join(TERMS)


def ridge(frame):
    def standardised(rows):
        return sm.add_constant((rows[TERMS] - frame[TERMS].mean()) / frame[TERMS].std(ddof=0)).to_numpy()

    x, beta = standardised(frame), np.zeros(len(TERMS) + 1)
    penalty = len(frame) * RIDGE * np.diag([0] + [1] * len(TERMS))
    for _ in range(50):
        p = special.expit(x @ beta)
        beta += np.linalg.solve(x.T * p * (1 - p) @ x + penalty, x.T @ (frame.y.to_numpy() - p) - penalty @ beta)
    return lambda rows: special.expit(standardised(rows) @ beta)


def firth(frame):
    x, beta = sm.add_constant(frame[TERMS]).to_numpy(), np.zeros(len(TERMS) + 1)
    for _ in range(50):
        p = special.expit(x @ beta)
        covariance = np.linalg.inv(x.T * p * (1 - p) @ x)
        leverage = p * (1 - p) * (x @ covariance * x).sum(axis=1)
        beta += covariance @ x.T @ (frame.y.to_numpy() - p + leverage * (0.5 - p))
    return lambda rows: special.expit(sm.add_constant(rows[TERMS]) @ beta)


def cloglog(frame):
    return by_hand.glm(FORMULA, frame, sm.families.links.CLogLog()).predict


def with_offset(frame):
    fit = sm.GLM.from_formula(FORMULA, frame, family=sm.families.Binomial(), offset=frame.visits).fit()
    return lambda rows: fit.predict(rows, offset=rows.visits)


@pytest.mark.parametrize(
    ("fitted", "model"),
    [
        (ridge, {"penalty": "ridge", "lambda": RIDGE}),
        (firth, {"penalty": "firth"}),
        (cloglog, {"links": "cloglog"}),
        (with_offset, {"formula": f"{FORMULA} + offset(visits)"}),
    ],
)
def test_the_slope_on_a_resamples_own_rows_is_measured_where_it_is_not_1(fitted, model):
    def slope(risks, rows):
        return Risks(rows.y, risks(rows)).line.params[1]

    refits = [(fitted(frame), frame) for frame in resamples()]
    gap = np.mean([slope(risks, frame) - slope(risks, FRAME) for risks, frame in refits])
    apparent = slope(fitted(FRAME), FRAME)
    expected = {"apparent": apparent, "optimism": gap, "corrected": apparent - gap}
    bootstrapped({}, **model).holds("optimism", expected, tolerance=1e-4, metric="calibration_slope")
