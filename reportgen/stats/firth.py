"""Firth's (1993) penalised likelihood."""

import numpy as np

from reportgen.arrays import Array
from reportgen.stats.likelihood import ALIASED, Likelihood, cholesky_factor, cross_product, triangular_factor

_LARGEST_LEVERAGES = 200


class Firth(Likelihood):
    """The logit likelihood with Jeffreys' penalty, whose maximum is always finite."""

    @property
    def is_concave(self) -> bool:
        return False

    def _hat_root(self, eta: Array) -> tuple[Array, float]:
        """Q with Q'Q the hat matrix, and the information's log-determinant."""
        x = self.x[self.estimable]
        variance = self.weights * self.link.information(eta)
        factor = cholesky_factor(cross_product(x, variance))
        if factor is None:
            factor = triangular_factor(x, variance)
        diagonal = np.abs(np.diag(factor))
        if not (diagonal > ALIASED * np.linalg.norm(factor, axis=0)).all():  # singular, but for rounding error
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
        root, _ = self._hat_root(eta)
        leverage = np.einsum("ij,ij->j", root, root)
        # The penalty acts like `leverage` more observations in each row.
        as_observations = cross_product(self.x, (self.weights + leverage) * self.link.information(eta))
        # The leverages move too. That costs a term for each pair of rows, so only the largest are counted.
        top = np.argsort(leverage)[-_LARGEST_LEVERAGES:]
        hat = root[:, top].T @ root[:, top]
        skewed = self.x[:, top] * (1 - 2 * self.link.risk(eta[top]))
        information: Array = as_observations - skewed @ (np.diag(leverage[top]) - hat**2) @ skewed.T / 2
        return information
