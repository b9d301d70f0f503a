"""The few runs that many tests share, each beside the same study worked out by hand."""

from functools import cache

import numpy as np
import pandas as pd
from scipy import special

from tests.support.by_hand import Risks, glm
from tests.support.runs import people
from tests.support.stored import Run

# A model developed on `main`, cross-validated in given folds, and tried on an older population with the same outcomes.

MAIN = people(800, seed=11)
LATER = people(500, seed=12).assign(age=lambda frame: frame.age + 9)
FORMULAS = {"primary": "y ~ age + dose + smoker + plan", "rival": "y ~ age + smoker"}
SAMPLES = {"later": "Later", "cross_validated": "Cross-validated", "main": "Main (apparent)"}
EVALUATIONS = [(model, sample) for model in FORMULAS for sample in SAMPLES]
AGE = "Age in years"
THRESHOLDS = [0.15, 0.25, 0.4]


def with_later(main=MAIN, later=LATER):
    return pd.concat([main.assign(later=0), later.assign(later=1)], ignore_index=True)


DEVELOPMENT = {
    "data": {"labels": {"age": AGE}},
    "model": {"formula": FORMULAS["primary"]},
    "challengers": {"rival": {"formula": FORMULAS["rival"]}},
    "samples": {"later": {"where": "later == 1"}},
    "diagnostics": {
        "cross_validation": {"fold_column": "fold"},
        "classification": {"thresholds": THRESHOLDS},
        "decision_curve": {"thresholds": THRESHOLDS},
        "hosmer_lemeshow": {"g": [6, 8, 10, 12]},
        "subgroups": {"by": ["area", "smoker"]},
        **dict.fromkeys(["descriptives", "coefficients", "effects", "term_tests", "discrimination"], True),
        **dict.fromkeys(["calibration", "gains", "grades", "residuals", "influence", "collinearity"], True),
        **dict.fromkeys(["specification", "replication", "comparison", "stability", "recalibration"], True),
        "sample_size": True,
    },
}


@cache
def development():
    return Run(with_later(), **DEVELOPMENT)


@cache
def fitted(model="primary"):
    return glm(FORMULAS[model], MAIN)


@cache
def risks(sample, model="primary"):
    if sample == "cross_validated":
        folds = (glm(FORMULAS[model], MAIN[MAIN.fold != fold]).predict(held) for fold, held in MAIN.groupby("fold"))
        return Risks(MAIN.y, pd.concat(folds).sort_index())
    frame = MAIN if sample == "main" else LATER
    return Risks(frame.y, fitted(model).predict(frame))


# Given risks, on data that kept only some of its non-events. It has over a thousand events.

POPULATION_RATE = 0.06
UNDERSAMPLED = people(4600, seed=13).assign(
    risk=lambda frame: special.expit(-5.6 + 0.04 * frame.age + 0.5 * frame.smoker + 0.1 * frame.noise).round(5)
)
LOW_THRESHOLDS = [0.03, 0.08]


@cache
def undersampled():
    return Run(
        UNDERSAMPLED,
        data={"population_rate": POPULATION_RATE},
        outcome={"column": "y"},
        model={"predictions": "risk"},
        diagnostics={
            "calibration": {"groups": 25},
            "classification": {"thresholds": LOW_THRESHOLDS},
            "decision_curve": {"thresholds": LOW_THRESHOLDS},
            "hosmer_lemeshow": {"g": 10},
            "grades": {"edges": LOW_THRESHOLDS},
            "subgroups": {"by": "plan"},
            **dict.fromkeys(["discrimination", "gains", "recalibration"], True),
        },
    )


@cache
def undersampled_risks():
    r = np.exp(special.logit(UNDERSAMPLED.y.mean()) - special.logit(POPULATION_RATE))
    return Risks(UNDERSAMPLED.y, UNDERSAMPLED.risk, r)


# Points that only rank, of which more are safer.

SCORED = MAIN.assign(points=lambda frame: 700 - 2.03 * frame.age - 41 * frame.smoker + frame.noise)


@cache
def scorecard():
    return Run(
        SCORED,
        outcome={"column": "y"},
        model={"score": {"column": "points", "higher": "safer"}},
        diagnostics={"classification": {"thresholds": [550, 600]}, "discrimination": True, "gains": True},
    )
