"""A distribution as model.json may hold it under `min_cell`."""

from dataclasses import replace

import numpy as np

from reportgen.arrays import Array
from reportgen.sampling.corrections import ShareEffect
from reportgen.stats.small_cells import blurred, coarsened, rescaled, to_hide
from reportgen.stats.weighted import significant
from reportgen.study.bins import Distribution

_DIGITS = 3


def _rounded(distribution: Distribution) -> Distribution:
    """A mean weight or a design effect is a fraction, and all its digits would tell the count that it divides by."""
    effect = distribution.design_effect
    mean, evenness = significant(np.array([effect.mean, effect.evenness], dtype=float), _DIGITS).tolist()
    rounded = replace(distribution, design_effect=ShareEffect(mean, evenness))
    if distribution.mean_weights is None:
        return rounded
    return replace(rounded, mean_weights=tuple(significant(np.array(distribution.mean_weights), _DIGITS).tolist()))


def _with_pooled_weights(distribution: Distribution, hidden: Array) -> Distribution:
    """The hidden bins share one mean weight. That of a few people would be close to their own weights."""
    if distribution.mean_weights is None or not hidden.any():
        return distribution
    pooled = distribution.weights[hidden].sum() / np.array(distribution.counts)[hidden].sum()
    return replace(distribution, mean_weights=tuple(np.where(hidden, pooled, distribution.mean_weights).tolist()))


def blur(distribution: Distribution, least: int, *, total: float | None = None, coarse: bool = False) -> Distribution:
    """With a `total`, the bins must seem to add up to that. If `coarse`, they become multiples of `least`."""
    counts = np.array(distribution.counts)
    if total is not None:
        counts = rescaled(counts, total)
    hidden = to_hide(counts[None], least)
    counts = blurred(counts, least)
    if coarse:
        counts = coarsened(counts, least)
    safe_counts = tuple(counts.tolist())
    if safe_counts == distribution.counts and (not hidden.any() or distribution == _rounded(distribution)):
        return distribution  # it has nothing to hide, or was blurred before
    return replace(_rounded(_with_pooled_weights(distribution, hidden)), counts=safe_counts)
