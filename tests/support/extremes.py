"""Good models and bad ones, for the tests of the document and for checks/test_rendering.py."""

import numpy as np
import pandas as pd

from tests.support.runs import FORMULA, people

LONG = "A label of sixty characters that goes on and on to its end {}"
NASTY = "<script>alert(1)</script> {{ 7*7 }} $5 and $10 [red] =1+1 Ωμέγα Привет 北京"


def _spec(formula=FORMULA, profile="standard", model=None, **rest):
    return {"profile": profile, "model": ({"formula": formula} if formula else {}) | (model or {}), **rest}


def _wide():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.normal(size=(4000, 199))).add_prefix("x")
    return frame.assign(y=rng.binomial(1, 1 / (1 + np.exp(1 - frame.x0 - frame.x1))))


def _given(**columns):
    return people(2000).assign(**columns)


OUTCOME = {"outcome": {"column": "y"}}
SAMPLES = {f"sample_number_{i}": {"fraction": 0.12} for i in range(1, 6)}
RIVALS = {
    f"rival_{i}": {"formula": f"y ~ ns(age, {i % 5 + 1}) + {['dose', 'plan', 'area', 'smoker'][i % 4]}"}
    for i in range(16)
}
LONG_LABELS = {name: LONG.format(i) for i, name in enumerate(["age", "dose", "smoker", "plan", "y"])}
WORDS = f"# Heading\n\n**Bold** and *slanted* [[auc]]. {NASTY}\n\n1. one\n2. two\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n![x](http://localhost/x.png)"
AUTHORED = dict.fromkeys(("id", "author", "organisation", "classification", "footer"), NASTY) | {
    "purpose": WORDS,
    "opinion": WORDS,
}
AUTHORED |= {
    "sections": [{"title": NASTY, "text": WORDS, "after": "calibration"}],
    "commentary": {"models": WORDS},
    "draft": True,
}
AUTHORED |= {
    "findings": [{"title": NASTY, "severity": "high", "text": WORDS, "owner": NASTY}],
    "sign_off": [NASTY],
    "paper": "letter",
}
STRICT = [
    {"metric": "auc", "min": 0.9},
    {"metric": "calibration_slope", "min": 0.99, "max": 1.01},
    {"metric": "psi", "max": 0.02},
]

# Each gives a spec and its data.
EXTREMES = {
    "useless": lambda: (_spec("y ~ noise + area", "clinical"), people()),
    "miscalibrated": lambda: (
        _spec(
            None, "credit", {"predictions": "risk"}, **OUTCOME, acceptance=[{"metric": "observed_expected", "max": 1.2}]
        ),
        _given(risk=lambda f: (f.age / 100) ** 4),
    ),
    "separated": lambda: (_spec("y ~ age + marker", "clinical"), people().assign(marker=lambda f: f.y * (f.noise > 1))),
    "sixty_rows": lambda: (_spec(profile="credit", samples={"holdout": {"fraction": 0.1}}), people(60)),
    "many_coefficients": lambda: (_spec("y ~ ."), _wide()),
    "long_labels": lambda: (
        _spec(
            "y ~ age * plan + ns(dose, 3) + smoker",
            "credit",
            {"links": ["logit", "probit", "cloglog", "loglog", "cauchit", "log", "identity"]},
            title=LONG * 2,
            data={"labels": LONG_LABELS},
            diagnostics={"subgroups": {"by": ["plan"]}},
        ),
        people().assign(plan=lambda f: f.plan.map(LONG.format)),
    ),
    "five_samples": lambda: (
        _spec(
            profile="credit",
            samples=SAMPLES,
            acceptance=STRICT,
            document={"paper": "letter"},
            diagnostics={"subgroups": {"by": ["area"]}, "decision_curve": True},
        ),
        people(3000),
    ),
    "seventeen_models": lambda: (_spec(challengers=RIVALS, samples={"holdout": {"fraction": 0.3}}), people()),
    "own_words": lambda: (
        _spec(
            "y ~ age + plan",
            title=NASTY,
            document=AUTHORED,
            data={"labels": {"age": NASTY}},
            challengers={NASTY: {"formula": "y ~ age"}},
        ),
        people().assign(plan=lambda f: f.plan.replace({"None": NASTY, "Plus": "=SUM(1)"})),
    ),
    "score": lambda: (
        _spec(
            None,
            "credit",
            {"score": {"column": "points", "higher": "safer"}},
            **OUTCOME,
            samples={"north": {"where": 'area == "north"'}},
            diagnostics={"subgroups": {"by": ["age"]}},
        ),
        _given(points=lambda f: 900 - 3 * f.age),
    ),
    "small_cells": lambda: (
        _spec(
            profile="credit",
            document={"min_cell": 11},
            samples={"few": {"where": "age > 84"}},
            diagnostics={"subgroups": {"by": ["area", "visits"]}, "decision_curve": True},
        ),
        people().assign(dose=lambda f: f.dose.mask(f.noise > 2.5)),
    ),
    "intercept_only": lambda: (_spec("y ~ 1", "clinical"), people(200)),
    "constant_risk": lambda: (
        _spec(None, "clinical", {"predictions": "risk"}, **OUTCOME),
        people(100).assign(risk=0.0),
    ),
    "one_class_sample": lambda: (
        _spec(profile="credit", samples={"safe": {"where": "y == 0 & fold == 1"}, "unknown": {"where": "is.na(y)"}}),
        people().assign(y=lambda f: f.y.mask(f.fold == 2)),
    ),
    "penalised": lambda: (
        _spec(
            "y ~ noise + area",
            "clinical",
            {"penalty": "lasso", "lambda": 5},
            challengers={
                "ridge": {"formula": FORMULA, "penalty": "ridge"},
                "firth": {"formula": FORMULA, "penalty": "firth"},
            },
            diagnostics={"bootstrap": {"resamples": 5}, "cross_validation": {"folds": 2}},
        ),
        people(300),
    ),
    "clustered_identity": lambda: (
        _spec(
            "y ~ age * dose + cut(noise, 3) + factor(visits > 1)",
            "clinical",
            {"links": ["identity"], "select": "forward", "criterion": "bic"},
            data={"cluster": "family", "population_rate": 0.05},
        ),
        people(),
    ),
}
