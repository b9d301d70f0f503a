"""The likelihood of weighted rows, and which of its columns can be estimated."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from reportgen.arrays import Array
from reportgen.stats.links import LOGIT, Link
from reportgen.stats.threads import over_rows

ALIASED = 1e-10  # a column's length left after the earlier ones, as a share of its own
_WELL_CONDITIONED = 3e-4  # the same share, above which cross-products keep nine digits


def cross_product(x: Array, weights: Array | Callable[[slice], Array]) -> Array:
    """x W x', where each row of x is one column of the model matrix. The weights may be made block by block."""

    def block(rows: slice) -> Array:
        part = x[:, rows]
        own_weights = weights(rows) if callable(weights) else weights[rows]
        if own_weights.min(initial=0) < 0:
            product: Array = (part * own_weights) @ part.T
        else:  # a matrix times its own transpose takes half the work
            part = part * np.sqrt(own_weights)
            product = part @ part.T
        return product

    return sum(over_rows(block, x.shape[1]), np.zeros((len(x), len(x))))


def triangular_factor(x: Array, weights: Array) -> Array:
    """R with R'R = x W x', by blocked QR, which keeps the digits that the cross-product loses."""

    def block(rows: slice) -> Array:
        return np.asarray(np.linalg.qr((x[:, rows] * np.sqrt(weights[rows])).T, mode="r"))

    parts = over_rows(block, x.shape[1], block=8192)
    return np.asarray(np.linalg.qr(np.vstack(parts), mode="r"))


def cholesky_factor(gram: Array) -> Array | None:
    """R with R'R = gram, or None where the cross-products have lost too many digits."""
    try:
        factor = np.linalg.cholesky(gram).T
    except np.linalg.LinAlgError:
        return None
    return factor if (np.diag(factor) > _WELL_CONDITIONED * np.sqrt(np.diag(gram))).all() else None


def inverse_within(matrices: Array, free: Array) -> Array:
    """The inverse of each symmetric matrix over its free rows and columns, with zeros elsewhere."""
    diagonal = np.abs(np.diagonal(matrices, axis1=-2, axis2=-1))
    scale = free / np.sqrt(np.maximum(diagonal, 1e-150))
    scales = scale[..., :, None] * scale[..., None, :]
    unit = matrices * scales
    index = np.arange(free.shape[-1])
    unit[..., index, index] = 1 + 1e-15 * len(index)
    inverse: Array = np.linalg.inv(unit) * scales
    return inverse


def binomial_deviance(y: Array, risk: Array, weights: Array) -> Any:
    """Of the risks, or of each row of them. Undefined where a risk is no probability, or an outcome impossible."""
    chance = np.where(y == 1, risk, 1 - risk)
    return -2 * np.log(np.where((chance > 0) & (chance <= 1), chance, np.nan)) @ weights


class Conditioned(NamedTuple):
    """A well-conditioned form of a likelihood. `transform` turns its coefficients into those of the original."""

    likelihood: "Likelihood"
    free: Array
    transform: Array


class Screened(NamedTuple):
    kept: Array
    is_well_conditioned: bool


@dataclass(frozen=True)
class Solution:
    coefficients: Array  # zero where not kept
    kept: Array
    deviance: float
    converged: bool


@dataclass(frozen=True)
class Likelihood:
    """`x` holds one model column in each of its rows, so that columns are contiguous."""

    x: Array
    y: Array
    weights: Array
    link: Link = LOGIT
    offset: Array | None = None

    @cached_property
    def total(self) -> float:
        return float(self.weights.sum())

    @cached_property
    def gram(self) -> Array:
        return cross_product(self.x, self.weights)

    @property
    def is_concave(self) -> bool:
        return self.link.name != "cauchit"

    def rounding(self, deviance: Array | float) -> Array:
        """How much of a change in the deviance may be rounding error."""
        error: Array = 1e-12 * (np.abs(deviance) + 1) + 1e-15 * self.total
        return error

    def reweighted(self, weights: Array) -> Self:
        """Rows of weight zero are cut out, unless the copy would cost more than it saves."""
        used = weights > 0
        is_cheaper_to_keep = self.x.size > 1e6 and used.mean() > 0.75
        # Under the log link, a row without weight would still hold its own risk below 1.
        if used.all() or (is_cheaper_to_keep and self.link.name != "log"):
            return replace(self, weights=weights)
        offset = None if self.offset is None else self.offset[used]
        return replace(self, x=self.x.compress(used, axis=1), y=self.y[used], weights=weights[used], offset=offset)

    def eta(self, coefficients: Array, rows: slice = slice(None)) -> Array:
        eta: Array = coefficients @ self.x[:, rows]
        return eta if self.offset is None else eta + self.offset[rows]

    def evaluate(self, coefficients: Array) -> tuple[Array, Array]:
        """The deviance and the score of several coefficient vectors, in one pass over the rows."""

        def block(rows: slice) -> tuple[Array, Array]:
            loss, score = self.link.loss_and_score(self.eta(coefficients, rows), self.y[rows])
            score *= self.weights[rows]
            return 2 * (loss @ self.weights[rows]), score @ self.x[:, rows].T

        parts = over_rows(block, len(self.y), block=4096 if len(coefficients) > 3 else 16_384)
        if len(parts) == 1:
            return parts[0]
        deviances, scores = zip(*parts, strict=True)
        return np.add.reduce(deviances), np.add.reduce(scores)

    def at(self, coefficients: Array) -> tuple[float, Array]:
        """The deviance and the score of one coefficient vector."""
        deviances, scores = self.evaluate(coefficients[None])
        return float(deviances[0]), scores[0]

    def information(self, coefficients: Array, *, observed: bool = False) -> Array:
        def block(rows: slice) -> Array:
            y = self.y[rows] if observed else None
            return self.weights[rows] * self.link.information(self.eta(coefficients, rows), y)

        return cross_product(self.x, block)

    @cached_property
    def _factor(self) -> Array | None:
        """None in the usual case, where the columns that are not all zero are clearly independent."""
        used = np.diag(self.gram) > 0
        if cholesky_factor(self.gram[np.ix_(used, used)]) is not None:
            return None
        return triangular_factor(self.x, self.weights)

    @property
    def has_independent_columns(self) -> bool:
        return self._factor is None

    def screen(self, columns: Array) -> Screened:
        """The chosen columns that the earlier ones do not determine, and whether they are well conditioned."""
        kept = columns & (np.diagonal(self.gram) > 0)
        if self._factor is None:
            return Screened(kept, is_well_conditioned=True)
        basis = np.empty((kept.sum(), len(self._factor)))
        rank = 0
        shortest = 1.0
        for j in np.flatnonzero(kept):
            rest = self._factor[:, j] / np.linalg.norm(self._factor[:, j])
            for _ in range(2):  # Gram-Schmidt is exact to rounding when done twice
                rest = rest - (basis[:rank] @ rest) @ basis[:rank]
            length = float(np.linalg.norm(rest))
            if length < ALIASED:
                kept[j] = False
            else:
                basis[rank] = rest / length
                rank += 1
                shortest = min(shortest, length)
        return Screened(kept, is_well_conditioned=shortest > _WELL_CONDITIONED)

    @cached_property
    def estimable(self) -> Array:
        """The columns that the earlier ones do not determine."""
        return self.screen(np.ones(len(self.x), dtype=bool)).kept

    def orthonormal(self, columns: Array) -> tuple[Self, Array]:
        """The same model over orthonormal columns z, and the triangular R with x = R'z."""
        from scipy.linalg import solve_triangular

        factor = triangular_factor(self.x[columns], self.weights)
        return replace(self, x=np.ascontiguousarray(solve_triangular(factor, self.x[columns], trans="T"))), factor

    def conditioned(self, kept: Array) -> Conditioned:
        if self.screen(kept).is_well_conditioned:
            return Conditioned(self, kept, np.eye(len(kept)))
        other, factor = self.orthonormal(np.flatnonzero(kept))
        transform = np.zeros((len(kept), len(factor)))
        transform[kept] = np.linalg.inv(factor)
        return Conditioned(other, np.ones(len(factor), dtype=bool), transform)
