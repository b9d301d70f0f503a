"""Link functions, and each one's binomial likelihood as a function of the linear predictor."""

from abc import ABC, abstractmethod
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy import special

from reportgen.arrays import Array

LinkName = Literal["logit", "probit", "cloglog", "loglog", "cauchit", "log", "identity"]
LOG_OF_CERTAINTY = -1e-5  # under the log link, a linear predictor above it is at the boundary of a risk of 1
_EPSILON = np.finfo(float).eps
_LARGEST_EXPONENT = 700


class _Parts(NamedTuple):
    """Of a risk p, with q = 1 − p and the slope d = dp/dη."""

    log_p: Array
    log_q: Array
    d_over_p: Array
    d_over_q: Array
    bend: Array | float  # d′/d


class Link(ABC):
    name: LinkName

    @abstractmethod
    def scale(self, risk: Any) -> Any:
        """The linear predictor that gives a risk."""

    @abstractmethod
    def _parts(self, eta: Array) -> _Parts:
        """All that the likelihood needs, in forms that keep their digits far out in the tails."""

    def risk(self, eta: Array) -> Array:
        """Kept one rounding error inside (0, 1), as in R."""
        risk: Array = np.clip(np.exp(self._parts(eta).log_p), _EPSILON, 1 - _EPSILON)
        return risk

    def slope(self, eta: Array) -> Array:
        parts = self._parts(eta)
        slope: Array = parts.d_over_p * np.exp(parts.log_p)
        return slope

    def loss_and_score(self, eta: Array, y: Array) -> tuple[Array, Array]:
        """Each row's negative log-likelihood, and the log-likelihood's derivative."""
        parts = self._parts(eta)
        loss = -y * parts.log_p - (1 - y) * parts.log_q
        score = y * parts.d_over_p - (1 - y) * parts.d_over_q
        return loss, score

    def information(self, eta: Array, y: Array | None = None) -> Array:
        """Each row's observed information, or its expected information where no outcomes are given."""
        parts = self._parts(eta)
        if y is None:
            return np.asarray(parts.d_over_p * parts.d_over_q)
        of_events = y * parts.d_over_p * (parts.d_over_p - parts.bend)
        of_non_events = (1 - y) * parts.d_over_q * (parts.d_over_q + parts.bend)
        return np.asarray(of_events + of_non_events)


class Logit(Link):
    name = "logit"

    def scale(self, risk: Any) -> Any:
        return special.logit(risk)

    def _parts(self, eta: Array) -> _Parts:
        p = special.expit(eta)
        q = special.expit(-eta)
        return _Parts(special.log_expit(eta), special.log_expit(-eta), d_over_p=q, d_over_q=p, bend=q - p)

    # The canonical link's likelihood needs one exponential, and nearly all fitting time is spent here.
    def risk(self, eta: Array) -> Array:
        risk: Array = np.clip(special.expit(eta), _EPSILON, 1 - _EPSILON)
        return risk

    def loss_and_score(self, eta: Array, y: Array) -> tuple[Array, Array]:
        if eta.max(initial=0) > _LARGEST_EXPONENT:
            return super().loss_and_score(eta, y)
        # In place: the loss is log(1 + odds) − η·y, and the score y − risk.
        odds = np.exp(eta)
        loss = odds + 1
        risk = np.divide(odds, loss, out=odds)
        np.log(loss, out=loss)
        loss -= eta * y
        return loss, np.subtract(y, risk, out=risk)

    def information(self, eta: Array, y: Array | None = None) -> Array:
        odds = np.exp(-np.abs(eta))
        information: Array = odds / (1 + odds) ** 2
        return information


class Probit(Link):
    name = "probit"

    def scale(self, risk: Any) -> Any:
        return special.ndtri(risk)

    def _parts(self, eta: Array) -> _Parts:
        eta = np.clip(eta, -1e4, 1e4)
        small = special.log_ndtr(-np.abs(eta))
        large = np.log1p(-np.exp(small))
        log_p = np.where(eta < 0, small, large)
        log_q = np.where(eta < 0, large, small)
        log_d = -(eta**2 + np.log(2 * np.pi)) / 2
        return _Parts(log_p, log_q, d_over_p=np.exp(log_d - log_p), d_over_q=np.exp(log_d - log_q), bend=-eta)


class Cloglog(Link):
    name: LinkName = "cloglog"

    def scale(self, risk: Any) -> Any:
        return np.log(-np.log1p(-risk))

    def _parts(self, eta: Array) -> _Parts:
        hazard = np.exp(np.clip(eta, -_LARGEST_EXPONENT, 25))
        p = -np.expm1(-hazard)
        log_p = np.log(p) + np.minimum(eta + _LARGEST_EXPONENT, 0)  # it goes on falling where p underflows
        return _Parts(log_p, -hazard, d_over_p=hazard * np.exp(-hazard) / p, d_over_q=hazard, bend=1 - hazard)


class Loglog(Cloglog):
    name = "loglog"

    def scale(self, risk: Any) -> Any:
        return -np.log(-np.log(risk))

    def _parts(self, eta: Array) -> _Parts:
        mirrored = super()._parts(-eta)
        return _Parts(mirrored.log_q, mirrored.log_p, mirrored.d_over_q, mirrored.d_over_p, -mirrored.bend)


class Cauchit(Link):
    name = "cauchit"

    def scale(self, risk: Any) -> Any:
        return np.tan(np.pi * (risk - 0.5))

    def _parts(self, eta: Array) -> _Parts:
        p = np.arctan2(1, -eta) / np.pi
        q = np.arctan2(1, eta) / np.pi
        d = 1 / (np.pi * (1 + eta**2))
        return _Parts(np.log(p), np.log(q), d / p, d / q, bend=-2 * np.pi * eta * d)


class Log(Link):
    """The likelihood is undefined where a risk would reach 1, which keeps the solver inside the feasible region."""

    name = "log"

    def scale(self, risk: Any) -> Any:
        return np.log(risk)

    def _parts(self, eta: Array) -> _Parts:
        eta = np.where(eta < 0, eta, np.nan)
        q = -np.expm1(eta)
        return _Parts(eta, np.log(q), d_over_p=np.ones_like(eta), d_over_q=np.exp(eta) / q, bend=1.0)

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

    def _parts(self, eta: Array) -> _Parts:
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
