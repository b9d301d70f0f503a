"""A simulated survey: strata, clusters whose people are alike, and weights that are related to the outcome."""

import numpy as np
from scipy import special

from tests.support.runs import people

SURVEY = {"cluster": "site", "strata": "region", "sampling_weights": "weight"}


def survey(rows=900, seed=21):
    """Sites are numbered within their region, and `place` names each once. R's stored answers are for these rows."""
    rng = np.random.RandomState(seed)
    frame = people(rows, seed).drop(columns=["family", "fold"])
    place = rng.randint(0, 42, rows)
    frame["place"] = place
    frame["region"] = np.array(list("AAAABBBCCDEEEE"))[place // 3]
    frame["site"] = frame.groupby("region").place.rank(method="dense").astype(int)
    frame["district"] = frame.region.where(place != 41, "F")  # the last has one site
    frame["fold"] = place % 4
    frame["age"] += rng.randint(-8, 9, 42)[place]
    eta = -3.2 + 0.03 * frame.age + 0.3 * frame.dose + 0.7 * frame.smoker + 0.5 * (frame.plan == "None")
    frame["y"] = rng.binomial(1, special.expit(eta + rng.normal(0, 0.6, 42)[place]))
    frame["risk"] = special.expit(0.2 + 1.2 * eta + 0.3 * frame.noise).round(3)
    frame["weight"] = (rng.lognormal(5, 0.5, rows) * (1 + place // 14) / (1 + 0.5 * frame.y)).round(1)
    frame["n"] = rng.randint(1, 4, rows)
    frame["income"] = np.where(rng.uniform(size=rows) < 0.1, np.nan, rng.normal(size=rows).round(2))
    frame.loc[frame.place == 5, "income"] = np.nan
    return frame


def later_survey():
    return survey(600, seed=22)
