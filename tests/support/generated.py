"""Random data sets and specs, from tidy to barely usable. A seed always gives the same pair."""

import numpy as np
import pandas as pd
from scipy.special import expit

TERMS = [
    *("x", "z", "count", "flag", "kind", "rare", "peak", "log(size)", "ns(x, 3)", "poly(z, 2)", "I(x^2)"),
    *("x:z", "x * kind", "flag * kind", "ns(z, 2) * flag", "cut(x, 3)", "factor(count > 1)", "scale(size)"),
    *("offset(z / 5)", "twin", "constant"),
]
LINKS = ["logit", "probit", "cloglog", "loglog", "cauchit", "log", "identity"]
METRICS = ["auc", "gini", "ks", "brier", "deviance_loss", "observed_expected", "calibration_slope", "ici"]
SWITCHES = ["gains", "decision_curve", "recalibration", "sample_size", "checklist", "classification", "residuals"]


class Dice:
    """The legacy generator never changes."""

    def __init__(self, seed):
        self.rng = np.random.RandomState(seed)

    def chance(self, probability):
        return self.rng.rand() < probability

    def pick(self, *choices):
        return choices[self.rng.randint(len(choices))]

    def some(self, choices, most):
        return [choices[i] for i in self.rng.permutation(len(choices))[: self.rng.randint(1, most + 1)]]


def data(dice):
    rng, rows = dice.rng, dice.pick(12, 30, 60, 150, 400, 400, 1200)
    frame = pd.DataFrame(
        {
            "x": rng.normal(size=rows).round(dice.pick(0, 2, 6)),
            "z": rng.standard_t(dice.pick(2, 30), rows),
            "size": rng.lognormal(dice.pick(0, 12), 1, rows),
            "count": rng.poisson(1, rows),
            "flag": rng.binomial(1, dice.pick(0.03, 0.5), rows),
            "kind": rng.choice(["a", "b", "c"], rows, p=[0.6, 0.3, 0.1]),
            "rare": rng.choice(["usual", "seldom", "once"], rows, p=[0.96, 0.035, 0.005]),
            "peak": np.where(rng.rand(rows) < 0.9, 999, rng.randint(0, 30, rows)),
            "constant": 1,
            "year": rng.choice([2023, 2024, 2025], rows, p=[0.6, 0.3, 0.1]),
            "family": rng.randint(0, max(rows // 4, 2), rows),
            "n": rng.randint(1, dice.pick(3, 40, 100_000), rows),
        }
    )
    risk = expit(dice.pick(-3.5, -1.5, 0, 2) + dice.pick(0, 1, 1, 6) * frame.x + 0.5 * (frame.kind == "b"))
    frame["y"] = rng.binomial(1, risk).astype(float)
    frame["twin"] = 2 * frame.x + 1
    frame["risk"] = dice.pick(risk, risk, risk.round(1), risk.clip(lower=0.3), risk.clip(upper=0.05), 1 - risk, 0.2)
    frame["points"] = (600 - 40 * frame.x).round(dice.pick(0, -2))
    frame["grade"] = np.array(list("ABCDE"))[np.digitize(frame.x, [-1, 0, 1, 2.5])]
    frame["before"] = frame.grade.mask(rng.rand(rows) < 0.2, dice.pick("B", "Z", None))
    for name in ("x", "z", "kind", "risk", "grade", "y"):
        if dice.chance(0.15):
            frame[name] = frame[name].mask(rng.rand(rows) < dice.pick(0.02, 0.3))
    if dice.chance(0.15):
        frame["y"] = frame.y.mask(frame.year == 2025, dice.pick(np.nan, 0))
    return frame


def fitted_model(dice):
    model = {"formula": "y ~ " + dice.pick(*[" + ".join(dice.some(TERMS, 5))] * 12, "1", "0 + kind + x")}
    way = dice.pick("plain", "plain", "links", "select", "penalty")
    if way == "links":
        model["links"] = dice.some(LINKS, 3)
    elif way == "select":
        model |= {"select": dice.pick("backward", "forward", "both"), "criterion": dice.pick("aic", "bic")}
    elif way == "penalty":
        model["penalty"] = dice.pick("firth", "firth", "lasso", "ridge")
        if model["penalty"] != "firth":
            model["lambda"] = dice.pick(0.001, 0.05, 5, "1se")
    return model


def any_model(dice):
    typed = {"formula": "y ~ x * flag", "coefficients": {"(Intercept)": -1, "x": 1, "flag": 0.3, "x:flag": 0}}
    score = {"score": {"column": "points", "higher": dice.pick("safer", "riskier")}}
    return dice.pick(*[fitted_model(dice)] * 5, {"predictions": "risk"}, {"predictions": "risk"}, typed, score)


def diagnostics(dice, samples):
    chosen = {name: True for name in SWITCHES if dice.chance(0.3)}
    chosen["cross_validation"] = dice.pick(False, {"folds": 3, "repeats": 2}, {"folds": 5, "repeats": 1})
    chosen["bootstrap"] = dice.pick(False, False, {"resamples": 4})
    if dice.chance(0.4):
        chosen["subgroups"] = {"by": dice.some(["kind", "x", "year", "rare", "family", "peak"], 2)}
    if dice.chance(0.5):
        by_column = {"column": "grade", "previous": "before", "initial_auc": 0.75}
        chosen["grades"] = dice.pick(True, by_column, by_column, {"edges": [0.01, 0.1, 0.5], "correlation": 0.1})
    if samples:
        chosen["stability"] = {"reference": dice.pick("main", "main", *samples)}
    if dice.chance(0.15):
        chosen["coefficients"] = {"interval": "profile"}
    return chosen


def study(seed):
    """A spec and its data."""
    dice = Dice(seed)
    frame = data(dice)
    offered = {"later": {"where": "year == 2025"}, "middle": {"where": "year == 2024"}, "held": {"fraction": 0.3}}
    samples = {name: sample for name, sample in offered.items() if dice.chance(0.35)}
    options = {
        "weights": "n",
        "cluster": "family",
        "population_rate": 0.02,
        "categorical": {"grade": {"levels": list("EDCBA")}},
    }
    spec = {
        "profile": dice.pick("standard", "credit", "clinical", "custom"),
        "seed": seed,
        "data": {key: value for key, value in options.items() if dice.chance(0.18)},
        "outcome": {"column": "y"},
        "model": any_model(dice),
        "challengers": {f"rival_{i}": any_model(dice) for i in range(dice.pick(0, 0, 0, 1, 2))},
        "samples": samples,
        "diagnostics": diagnostics(dice, samples),
        "document": {"min_cell": dice.pick(0, 0, 0, 5, 11) if len(frame) > 100 else 0},
    }
    models = [spec["model"], *spec["challengers"].values()]
    if all("formula" in model and "coefficients" not in model for model in models) and dice.chance(0.3):
        spec["data"]["impute"] = {"x": "median", "kind": "level"}
    if dice.chance(0.5):
        metrics = METRICS[:3] if "score" in spec["model"] else METRICS
        spec["acceptance"] = [
            {"metric": name, dice.pick("min", "max"): 0.7, "sample": dice.pick(None, None, *samples)}
            for name in dice.some([*metrics, *(["psi"] if samples else [])], 3)
        ]
    if samples and dice.chance(0.2):
        spec["headline"] = dice.pick("main", *samples)
    return spec, frame


def survey(seed):
    """A study whose rows were drawn by a design: one or more of sampling weights, strata and clusters."""
    spec, frame = study(seed)
    dice = Dice([seed, 1])
    rng, rows = dice.rng, len(frame)
    uneven = rng.lognormal(dice.pick(-8, 0, 9), dice.pick(0.3, 1), rows)
    frame["pull"] = dice.pick(uneven, uneven, np.where(frame.y == 1, 1, 10), 2.5)
    frame["region"] = dice.pick(frame.family % 3, frame.family // 2, frame.year, frame.y.fillna(0))
    frame["unit"] = dice.pick(frame.family, frame.family, frame.family % 2, frame.family % 7)
    if dice.chance(0.15):
        frame["pull"] = frame.pull.mask(rng.rand(rows) < 0.1, dice.pick(0, np.nan))
    columns = {"sampling_weights": "pull", "strata": "region", "cluster": "unit"}
    spec["data"] |= {key: columns[key] for key in dice.some(list(columns), 3)}
    if "sampling_weights" in spec["data"]:
        spec["data"].pop("population_rate", None)
    spec["diagnostics"].pop("coefficients", None)
    return spec, frame
