"""How far two distributions over the same bins lie apart."""

import numpy as np
from scipy import special

from reportgen.arrays import Array
from reportgen.sampling.corrections import ShareEffect
from reportgen.stats.weighted import cut_points

_INDEPENDENT = (ShareEffect(), ShareEffect())


def deciles(ordered: Array, counts: Array) -> tuple[Array, Array]:
    """The distinct inner deciles, and the values that are several deciles, counting the minimum and the maximum."""
    points = cut_points(ordered, counts, 10)
    return np.unique(points[1:-1]), np.unique(points[1:][points[1:] == points[:-1]])


def contributions(reference: Array, other: Array) -> Array:
    """Each bin's part of the index. A bin that is empty on one side counts there as half a row, to stay finite."""
    if not (reference.any() and other.any()):
        return np.full(len(reference), np.nan)
    before, after = (np.where(counts > 0, counts, 0.5) / counts.sum() for counts in (reference, other))
    return np.where((reference > 0) | (other > 0), (after - before) * np.log(after / before), 0)


def psi(reference: Array, other: Array) -> float:
    """The population stability index of two sets of counts, which is also the information value of a predictor."""
    return float(contributions(reference, other).sum())


def psi_p_value(reference: Array, other: Array, effects: tuple[ShareEffect, ShareEffect] = _INDEPENDENT) -> float:
    """How often two samples of one population would differ as much (Yurdakul and Naranjo 2020).

    Each sample's size is divided by its design effect, and uneven effects cost degrees of freedom.
    """
    df = int(((reference > 0) | (other > 0)).sum()) - 1
    if not (reference.any() and other.any()) or df < 1 or not all(effect.evenness for effect in effects):
        return np.nan
    by_chance = np.array([effect.mean for effect in effects]) / [reference.sum(), other.sum()]
    evenness = 1 / np.average([1 / effect.evenness for effect in effects], weights=by_chance)
    # An empty bin then counts as half an effective row.
    index = psi(reference / effects[0].mean, other / effects[1].mean)
    statistic = max(index, 0) / by_chance.sum()
    return float(special.chdtrc(df * evenness, statistic * evenness))
