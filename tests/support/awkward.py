"""Seeded data that is hard to fit."""

import numpy as np
import pandas as pd
from scipy import special

from reportgen.stats.likelihood import Likelihood


def _indicators(group):
    return np.vstack([np.ones(len(group)), group == np.arange(1, group.max() + 1)[:, None]])


def grouped(seed):
    """Groups of 2 to a billion, each with both outcomes: their likelihood, events and sizes."""
    rng = np.random.default_rng(seed)
    count = rng.integers(2, 7)
    sizes = np.rint(10 ** rng.uniform(0.3, rng.choice([3, 6, 9]), count))
    events = np.rint(sizes * special.expit(rng.normal(-2, 4, count))).clip(1, sizes - 1)
    x = _indicators(np.tile(np.arange(count), 2))
    return Likelihood(x, np.repeat([1.0, 0.0], count), np.append(events, sizes - events)), events, sizes


def _tiny(rng):
    size = rng.integers(3, 13)
    x = np.vstack([np.ones(size), rng.normal(size=(rng.integers(1, 4), size)).round(rng.integers(0, 3))])
    return x, rng.integers(0, 2, size), np.ones(size)


def _uneven(rng):
    """Two crossed categories, as counts. Some cells are empty."""
    first, second, y = np.indices((rng.integers(2, 6), rng.integers(1, 4), 2)).reshape(3, -1)
    sizes = 10 ** (rng.uniform(0, 4, 6)[first] + rng.uniform(0, 2, 4)[second])
    eta = rng.normal(-2, 3, 6)[first] + rng.normal(0, 2, 4)[second]
    x = np.vstack([_indicators(first), _indicators(second)[1:]])
    return x, y, rng.poisson(sizes * special.expit(eta * (2 * y - 1)))


def _weighted(rng):
    """Skewed predictors in any unit, and weights from one to a million."""
    size = rng.integers(6, 40)
    x = rng.lognormal(0, 1.5, (rng.integers(1, 4), size)) * 10.0 ** rng.integers(-3, 5)
    return np.vstack([np.ones(size), x]), rng.random(size) < 0.3, np.rint(10 ** rng.uniform(0, 6, size))


def _nearly_separated(rng):
    """A line splits the outcomes, but for up to two rows close to it."""
    size = rng.integers(10, 150)
    x = np.vstack([np.ones(size), rng.normal(size=(rng.integers(1, 4), size))])
    distance = rng.normal(size=len(x)) @ x
    y = distance > 0
    y[rng.choice(np.argsort(np.abs(distance))[:6], rng.integers(0, 3))] ^= True
    return x, y, np.ones(size)


KINDS = {"tiny": _tiny, "uneven": _uneven, "weighted": _weighted, "nearly_separated": _nearly_separated}


def awkward(kind, seed):
    """A likelihood with an intercept, independent columns and both outcomes."""
    rng = np.random.default_rng(seed)
    while True:
        x, y, weights = (np.asarray(part, dtype=float) for part in KINDS[kind](rng))
        rows = Likelihood(x, y, weights).reweighted(weights)
        if len(set(rows.y)) == 2 and np.linalg.matrix_rank(rows.x) == len(x):
            return rows


def census(rows, seed, levels=8):
    """A rare outcome, a skewed amount, and categories whose rare levels have high risks."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"age": rng.integers(17, 90, rows)})
    frame["gain"] = np.rint(rng.lognormal(8, 1.2, rows)) * (rng.random(rows) < 0.08)
    eta = -6 + 0.03 * frame.age + 3e-4 * frame.gain
    for name in ("job", "country", "schooling"):
        shares = np.arange(1, levels + 1) ** -3.0 + 20 / rows
        level = rng.choice(levels, rows, p=shares / shares.sum())
        frame[name] = [f"{name[0]}{each:02}" for each in level]
        eta += np.append([0, 0.5], rng.uniform(2, 5, levels - 2))[level]
    frame["y"] = rng.binomial(1, special.expit(eta))
    return frame
