"""Separation: rows that a fit predicts perfectly, and the coefficients that run off to infinity to do so."""

from dataclasses import replace

import numpy as np

from reportgen.arrays import Array
from reportgen.stats.likelihood import Likelihood, cross_product

_CERTAIN = 1e-6
_CERTAIN_AT_ANY_WEIGHT = 1e-10


def certain_rows(likelihood: Likelihood, eta: Array) -> Array:
    """Those whose own outcome is predicted with near certainty."""
    y = likelihood.y
    link = likelihood.link
    is_certain: Array = (y == 0) & (eta < link.scale(_CERTAIN))
    if link.name != "log":
        is_certain |= (y == 1) & (eta > link.scale(1 - _CERTAIN))
    # A row that stands for many is certain only if hardly any of them is expected to go the other way.
    heavy = np.flatnonzero(is_certain & (likelihood.weights > 1))
    miss = np.abs(y[heavy] - link.risk(eta[heavy]))
    is_certain[heavy] = miss < np.maximum(_CERTAIN / likelihood.weights[heavy], _CERTAIN_AT_ANY_WEIGHT)
    return is_certain


def known_only_from(rows: Array, likelihood: Likelihood, kept: Array) -> Array:
    """The kept columns whose coefficients the other rows leave undetermined."""
    if not rows.any():
        return np.zeros(len(kept), dtype=bool)
    if likelihood.weights.max() > 1:  # one light row is enough to hold an estimate, beside any heavy ones
        likelihood = replace(likelihood, weights=np.sign(likelihood.weights))
    conditioned, free, transform = likelihood.conditioned(kept)
    within = np.ix_(free, free)
    whitening = np.linalg.inv(np.linalg.cholesky(conditioned.gram[within]))
    gram_of_rest = cross_product(conditioned.x, conditioned.weights * ~rows)[within]
    # The share of each direction's sum of squares that lies in the other rows.
    shares, directions = np.linalg.eigh(whitening @ gram_of_rest @ whitening.T)
    is_undetermined = shares < min(1e-8, 0.01 / likelihood.total)
    undetermined = transform[:, free] @ whitening.T @ directions[:, is_undetermined]
    loadings = np.linalg.norm(undetermined, axis=1) * np.sqrt(np.diag(likelihood.gram))
    takes_part: Array = loadings > 1e-5 * loadings.max(initial=0)
    return takes_part
