"""Samples of one population, drawn in five ways. Each person's risk is the same in all of them."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from reportgen.sampling.design import Sampling

ROWS = 2000
TRUE_COEFFICIENTS = np.array([-1.8, 0.8, 0.5, 0.0])  # about 18% events; the last predictor is noise


@dataclass(frozen=True)
class Drawn:
    x: np.ndarray  # a constant and three predictors, one in each row
    y: np.ndarray
    sampling: Sampling

    @property
    def true_risk(self):
        return special.expit(TRUE_COEFFICIENTS @ self.x)

    @property
    def wrong_risk(self):
        """Too extreme, and too high."""
        return special.expit(0.7 + 1.25 * (TRUE_COEFFICIENTS @ self.x))


def _people(clusters, likeness, rng):
    """Half of each predictor's variance is the cluster's. `likeness` is the cluster's share of the outcome's chance."""

    def normal(shared):
        own = rng.normal(size=len(clusters))
        return np.sqrt(shared) * rng.normal(size=clusters.max() + 1)[clusters] + np.sqrt(1 - shared) * own

    x = np.array([np.ones(len(clusters)), normal(0.5), normal(0.5), normal(0.5)])
    y = special.ndtr(normal(likeness)) < special.expit(TRUE_COEFFICIENTS @ x)
    return x, y.astype(float)


def independent(rng, rows=ROWS):
    return Drawn(*_people(np.arange(rows), 0, rng), Sampling(np.ones(rows)))


def _clustered(rng, n_clusters, likeness, rows=ROWS):
    clusters = rng.integers(n_clusters, size=rows)
    return Drawn(*_people(clusters, likeness, rng), Sampling(np.ones(rows), clusters=clusters))


def _unequally(pool, rng):
    """Events and high risks are oversampled, and so is whoever chance favours. The weights' CV is about 0.75."""
    chance = 0.28 * (1 + pool.y) * np.where(pool.x[1] > 0, 1.5, 0.75) * rng.choice([0.4, 1], len(pool.y))
    kept = rng.random(len(chance)) < chance
    sampling = replace(pool.sampling, sampling_weights=1 / chance).take(kept)
    return Drawn(pool.x[:, kept], pool.y[kept], sampling)


def weighted(rng):
    drawn = _unequally(independent(rng, round(3.7 * ROWS)), rng)
    return replace(drawn, sampling=replace(drawn.sampling, stratum_sizes=np.array([drawn.sampling.n_people])))


def survey(rng):
    drawn = _unequally(_clustered(rng, 100, 0.1, round(3.7 * ROWS)), rng)
    strata = drawn.sampling.clusters // 2
    return replace(drawn, sampling=replace(drawn.sampling, strata=strata, stratum_sizes=np.full(50, 2.0)))


DESIGNS = {
    "Independent": independent,
    "400 clusters": lambda rng: _clustered(rng, 400, 0.5),
    "30 clusters": lambda rng: _clustered(rng, 30, 0.1),
    "Weighted": weighted,
    "Survey": survey,
}
