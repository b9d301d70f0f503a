"""The likelihood of weighted rows, and which of its columns can be estimated."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from reportgen.arrays import Array
from reportgen.stats.links import LOGIT, Link
from reportgen.stats.threads import over_rows

_ALIASED = 1e-10  # a column's length left after the earlier ones, as a share of its own
_WELL_CONDITIONED = 3e-4  # the same share, above which cross-products keep nine digits
_FIRTH_ROWS = 200


def cross_product(x: Array, weights: Array | Callable[[slice], Array]) -> Array:
    """x W x', where each row of x is one column of the model matrix. The weights may be made block by block."""

    def block(rows: slice) -> Array:
        part, w = x[:, rows], weights(rows) if callable(weights) else weights[rows]
        if w.min(initial=0) < 0:
            product: Array = (part * w) @ part.T
        else:
            part = part * np.sqrt(w)
            product = part @ part.T
        return product

    return sum(over_rows(block, x.shape[1]), np.zeros((len(x), len(x))))


def triangular_factor(x: Array, weights: Array) -> Array:
    """R with R'R = x W x', by blocked QR, which keeps the digits that the cross-product loses."""
    parts = over_rows(lambda rows: np.linalg.qr((x[:, rows] * np.sqrt(weights[rows])).T, mode="r"), x.shape[1], 8192)
    return np.asarray(np.linalg.qr(np.vstack(parts), mode="r"))


def _cholesky_factor(gram: Array) -> Array | None:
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
    def concave(self) -> bool:
        return self.link.name != "cauchit"

    def rounding(self, deviance: Array) -> Array:
        """How much of a change in the deviance may be rounding error."""
        error: Array = 1e-12 * (np.abs(deviance) + 1) + 1e-15 * self.total
        return error

    def reweighted(self, weights: Array) -> Self:
        """Rows of weight zero are cut out, unless the copy would cost more than it saves."""
        used = weights > 0
        if used.all() or (used.mean() > 0.75 and self.x.size > 1e6 and self.link.name != "log"):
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

        parts = over_rows(block, len(self.y), 4096 if len(coefficients) > 3 else 16_384)
        if len(parts) == 1:
            return parts[0]
        return np.add.reduce([part[0] for part in parts]), np.add.reduce([part[1] for part in parts])

    def information(self, coefficients: Array, *, observed: bool = False) -> Array:
        def block(rows: slice) -> Array:
            y = self.y[rows] if observed else None
            return self.weights[rows] * self.link.information(self.eta(coefficients, rows), y)

        return cross_product(self.x, block)

    @cached_property
    def _factor(self) -> Array | None:
        """None in the usual case, where the columns that are not all zero are clearly independent."""
        used = np.diag(self.gram) > 0
        if _cholesky_factor(self.gram[np.ix_(used, used)]) is not None:
            return None
        return triangular_factor(self.x, self.weights)

    @property
    def independent(self) -> bool:
        return self._factor is None

    def screen(self, columns: Array) -> tuple[Array, bool]:
        """The chosen columns that the earlier ones do not determine, and whether they are well conditioned."""
        kept = columns & (np.diagonal(self.gram) > 0)
        if self._factor is None:
            return kept, True
        basis, rank, smallest = np.empty((kept.sum(), len(self._factor))), 0, 1.0
        for j in np.flatnonzero(kept):
            rest = self._factor[:, j] / np.linalg.norm(self._factor[:, j])
            for _ in range(2):  # Gram-Schmidt is exact to rounding when done twice
                rest = rest - (basis[:rank] @ rest) @ basis[:rank]
            length = float(np.linalg.norm(rest))
            if length < _ALIASED:
                kept[j] = False
            else:
                basis[rank], rank, smallest = rest / length, rank + 1, min(smallest, length)
        return kept, smallest > _WELL_CONDITIONED

    def orthonormal(self, columns: Array) -> tuple[Self, Array]:
        """The same model over orthonormal columns z, and the triangular R with x = R'z."""
        from scipy.linalg import solve_triangular

        factor = triangular_factor(self.x[columns], self.weights)
        return replace(self, x=np.ascontiguousarray(solve_triangular(factor, self.x[columns], trans="T"))), factor

    def conditioned(self, kept: Array) -> tuple[Self, Array, Array]:
        """A well-conditioned form of the kept columns, its free columns, and T with coefficients = T · its own."""
        if self.screen(kept)[1]:
            return self, kept, np.eye(len(kept))
        other, factor = self.orthonormal(np.flatnonzero(kept))
        transform = np.zeros((len(kept), len(factor)))
        transform[kept] = np.linalg.inv(factor)
        return other, np.ones(len(factor), dtype=bool), transform


class Firth(Likelihood):
    """The logit likelihood with Jeffreys' penalty, whose maximum is always finite (Firth 1993)."""

    @property
    def concave(self) -> bool:
        return False

    @cached_property
    def _kept(self) -> Array:
        return self.screen(np.ones(len(self.x), dtype=bool))[0]

    def _hat_root(self, eta: Array) -> tuple[Array, float]:
        """Q with Q'Q the hat matrix, and the information's log-determinant."""
        x = self.x[self._kept]
        variance = self.weights * self.link.information(eta)
        factor = _cholesky_factor(cross_product(x, variance))
        if factor is None:
            factor = triangular_factor(x, variance)
        diagonal = np.abs(np.diag(factor))
        if not (diagonal > _ALIASED * np.linalg.norm(factor, axis=0)).all():  # singular, but for rounding error
            return np.zeros(x.shape), -np.inf
        root = np.linalg.inv(factor).T @ x
        root *= np.sqrt(variance)
        return root, 2 * np.log(diagonal).sum()

    def evaluate(self, coefficients: Array) -> tuple[Array, Array]:
        deviance, score = super().evaluate(coefficients)
        for i, vector in enumerate(coefficients):
            eta = self.eta(vector)
            root, log_determinant = self._hat_root(eta)
            leverage = np.einsum("ij,ij->j", root, root)
            deviance[i] -= log_determinant
            score[i] += self.x @ (leverage * (0.5 - self.link.risk(eta)))
        return deviance, score

    def information(self, coefficients: Array, *, observed: bool = False) -> Array:
        if not observed:
            return super().information(coefficients)
        eta = self.eta(coefficients)
        root = self._hat_root(eta)[0]
        leverage = np.einsum("ij,ij->j", root, root)
        # The penalty acts like `leverage` more observations in each row.
        as_observations = cross_product(self.x, (self.weights + leverage) * self.link.information(eta))
        # The leverages move too. That costs a term for each pair of rows, so only the largest are counted.
        top = np.argsort(leverage)[-_FIRTH_ROWS:]
        hat = root[:, top].T @ root[:, top]
        skewed = self.x[:, top] * (1 - 2 * self.link.risk(eta[top]))
        information: Array = as_observations - skewed @ (np.diag(leverage[top]) - hat**2) @ skewed.T / 2
        return information
