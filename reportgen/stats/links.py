"""Link functions, and each one's binomial likelihood as a function of the linear predictor."""

from abc import ABC, abstractmethod
from typing import Any, Literal

import numpy as np
from scipy import special

from reportgen.arrays import Array

LinkName = Literal["logit", "probit", "cloglog", "loglog", "cauchit", "log", "identity"]
_EPSILON = np.finfo(float).eps
_LARGEST_EXPONENT = 700


class Link(ABC):
    name: LinkName

    @abstractmethod
    def scale(self, risk: Any) -> Any:
        """The linear predictor that gives a risk."""

    @abstractmethod
    def _parts(self, eta: Array) -> tuple[Array, Array, Array, Array, Array | float]:
        """With risk p, q = 1 - p and d = dp/deta: log p, log q, d/p, d/q and d'/d."""

    def risk(self, eta: Array) -> Array:
        """Kept one rounding error inside (0, 1), as in R."""
        risk: Array = np.clip(np.exp(self._parts(eta)[0]), _EPSILON, 1 - _EPSILON)
        return risk

    def slope(self, eta: Array) -> Array:
        log_p, _, up, _, _ = self._parts(eta)
        slope: Array = up * np.exp(log_p)
        return slope

    def loss_and_score(self, eta: Array, y: Array) -> tuple[Array, Array]:
        """Each row's negative log-likelihood, and the log-likelihood's derivative."""
        log_p, log_q, up, down, _ = self._parts(eta)
        return -y * log_p - (1 - y) * log_q, y * up - (1 - y) * down

    def information(self, eta: Array, y: Array | None = None) -> Array:
        """Each row's observed information, or its expected information where no outcomes are given."""
        _, _, up, down, bend = self._parts(eta)
        return up * down if y is None else y * up * (up - bend) + (1 - y) * down * (down + bend)


class Logit(Link):
    name = "logit"

    def scale(self, risk: Any) -> Any:
        return special.logit(risk)

    def _parts(self, eta: Array) -> tuple[Array, Array, Array, Array, Array]:
        p, q = special.expit(eta), special.expit(-eta)
        return special.log_expit(eta), special.log_expit(-eta), q, p, q - p

    # The canonical link's likelihood needs one exponential, and nearly all fitting time is spent here.
    def risk(self, eta: Array) -> Array:
        risk: Array = np.clip(special.expit(eta), _EPSILON, 1 - _EPSILON)
        return risk

    def loss_and_score(self, eta: Array, y: Array) -> tuple[Array, Array]:
        if eta.max(initial=0) > _LARGEST_EXPONENT:
            return super().loss_and_score(eta, y)
        odds = np.exp(eta)
        loss = odds + 1
        odds /= loss
        np.log(loss, out=loss)
        loss -= eta * y
        return loss, np.subtract(y, odds, out=odds)

    def information(self, eta: Array, y: Array | None = None) -> Array:
        odds = np.exp(-np.abs(eta))
        information: Array = odds / (1 + odds) ** 2
        return information


class Probit(Link):
    name = "probit"

    def scale(self, risk: Any) -> Any:
        return special.ndtri(risk)

    def _parts(self, eta: Array) -> tuple[Array, Array, Array, Array, Array]:
        eta = np.clip(eta, -1e4, 1e4)
        small = special.log_ndtr(-np.abs(eta))
        large = np.log1p(-np.exp(small))
        log_p, log_q = np.where(eta < 0, small, large), np.where(eta < 0, large, small)
        log_d = -(eta**2 + np.log(2 * np.pi)) / 2
        return log_p, log_q, np.exp(log_d - log_p), np.exp(log_d - log_q), -eta


class Cloglog(Link):
    name: LinkName = "cloglog"

    def scale(self, risk: Any) -> Any:
        return np.log(-np.log1p(-risk))

    def _parts(self, eta: Array) -> tuple[Array, Array, Array, Array, Array]:
        hazard = np.exp(np.clip(eta, -_LARGEST_EXPONENT, 25))
        p = -np.expm1(-hazard)
        log_p = np.log(p) + np.minimum(eta + _LARGEST_EXPONENT, 0)  # it goes on falling where p underflows
        return log_p, -hazard, hazard * np.exp(-hazard) / p, hazard, 1 - hazard


class Loglog(Cloglog):
    name = "loglog"

    def scale(self, risk: Any) -> Any:
        return -np.log(-np.log(risk))

    def _parts(self, eta: Array) -> tuple[Array, Array, Array, Array, Array]:
        log_q, log_p, down, up, bend = super()._parts(-eta)
        return log_p, log_q, up, down, -bend


class Cauchit(Link):
    name = "cauchit"

    def scale(self, risk: Any) -> Any:
        return np.tan(np.pi * (risk - 0.5))

    def _parts(self, eta: Array) -> tuple[Array, Array, Array, Array, Array]:
        p, q = np.arctan2(1, -eta) / np.pi, np.arctan2(1, eta) / np.pi
        d = 1 / (np.pi * (1 + eta**2))
        return np.log(p), np.log(q), d / p, d / q, -2 * np.pi * eta * d


class Log(Link):
    """The likelihood is undefined where a risk would reach 1, which keeps the solver inside the feasible region."""

    name = "log"

    def scale(self, risk: Any) -> Any:
        return np.log(risk)

    def _parts(self, eta: Array) -> tuple[Array, Array, Array, Array, float]:
        eta = np.where(eta < 0, eta, np.nan)
        q = -np.expm1(eta)
        return eta, np.log(q), np.ones_like(eta), np.exp(eta) / q, 1.0

    def risk(self, eta: Array) -> Array:
        risk: Array = np.exp(np.minimum(eta, _LARGEST_EXPONENT))
        return risk

    def slope(self, eta: Array) -> Array:
        return self.risk(eta)


class Identity(Link):
    """Least squares: twice the loss is the squared residual."""

    name = "identity"

    def scale(self, risk: Any) -> Any:
        return risk

    def _parts(self, eta: Array) -> tuple[Array, Array, Array, Array, float]:
        raise TypeError("least squares has no binomial likelihood")

    def risk(self, eta: Array) -> Array:
        return eta

    def slope(self, eta: Array) -> Array:
        return np.ones_like(eta)

    def loss_and_score(self, eta: Array, y: Array) -> tuple[Array, Array]:
        return (y - eta) ** 2 / 2, y - eta

    def information(self, eta: Array, y: Array | None = None) -> Array:
        return np.ones_like(eta)


LINKS: dict[str, Link] = {
    link.name: link for link in (Logit(), Probit(), Cloglog(), Loglog(), Cauchit(), Log(), Identity())
}
LOGIT = LINKS["logit"]


def shift_odds(risk: Any, factor: float) -> Any:
    """The risk whose odds are `factor` times as large."""
    return risk if factor == 1 else risk * factor / (risk * factor + 1 - risk)
