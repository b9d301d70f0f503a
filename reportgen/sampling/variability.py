"""How much a weighted total would vary from sample to sample. Every design-based error comes from here.

An estimate behaves like the weighted total of its influence values: what one more unit of weight in a row would add to
it. The total's variance is that between the units of sampling, which are clusters or else people, within each stratum
(Binder 1983; Lumley 2010). Rows with the same influence are merged into one cell first.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from reportgen.arrays import Array
from reportgen.sampling.design import Sampling
from reportgen.stats.likelihood import cross_product

_DENSE_UP_TO = 4  # entries of a matrix for each row of data


def _sums(groups: Array, cells: Array, values: Array, shape: tuple[int, int]) -> Any:
    """A matrix with the sum of the values for each group and cell. It is sparse where most would be empty."""
    n_groups, n_cells = shape
    if n_groups * n_cells <= _DENSE_UP_TO * len(values):
        return np.bincount(groups.astype(np.intp) * n_cells + cells, values, n_groups * n_cells).reshape(shape)
    from scipy import sparse

    return sparse.csc_array((values, (groups, cells)), shape=shape)


def _small_sample_factors(sizes: Array) -> tuple[Array, Array]:
    """For each stratum: n/(n − 1), and what takes its mean out of the sum of squares.

    A stratum with one unit has no spread of its own. It is measured from zero, which errs on the wide side.
    """
    is_lonely = sizes <= 1
    rest = np.where(is_lonely, 1, sizes - 1)
    return np.where(is_lonely, 1, sizes / rest), np.where(is_lonely, 0, 1 / rest)


class Variability(ABC):
    """Of totals over some cells. An influence has one value for each cell, and several are the rows of a matrix."""

    is_simple = False

    @classmethod
    def of(cls, sampling: Sampling, cells: Array, n_cells: int) -> "Variability":
        """`cells` gives each row's cell."""
        if sampling.is_simple:
            return OfIndependentPeople(np.bincount(cells, sampling.people, n_cells))
        if sampling.clusters is None:
            return _OfWeightedPeople.of_survey(sampling, cells, n_cells)
        return _OfClusters.of_clusters(sampling, cells, n_cells)

    @property
    @abstractmethod
    def df(self) -> float:
        """The degrees of freedom of a variance. Under 1, there is none."""

    @abstractmethod
    def _covariance(self, influences: Array, factors: Array | float) -> Array: ...

    @abstractmethod
    def only(self, cells: Array) -> Self:
        """Of the part of the sample that is in some of the cells, given by position."""

    @property
    @abstractmethod
    def squares(self) -> tuple[float, float]:
        """The sum of the squared weights of the people, and of the units of sampling."""

    def covariance(self, influences: Array, factors: Array | float = 1) -> Array:
        """Of `influences` times `factors`, which saves a copy where the first is a model matrix."""
        if self.df < 1:
            return np.full((len(influences), len(influences)), np.nan)
        return self._covariance(influences, factors)

    def error(self, influence: Array) -> float:
        return float(np.sqrt(np.maximum(self.covariance(influence[None])[0, 0], 0)))


@dataclass(frozen=True)
class OfIndependentPeople(Variability):
    people: Array  # in each cell
    is_simple = True

    @cached_property
    def _n_people(self) -> float:
        return float(self.people.sum())

    @property
    def df(self) -> float:
        """Normal limits are the convention for independent rows."""
        return np.inf if self._n_people > 1 else 0

    def _covariance(self, influences: Array, factors: Array | float) -> Array:
        if len(influences) == 1 and np.ndim(factors) == 0:  # a measure's, which this sums without a copy
            totals = factors * (influences @ self.people)
            around_zero = factors**2 * np.einsum("ij,kj,j->ik", influences, influences, self.people)
        else:
            totals = influences @ (self.people * factors)
            around_zero = cross_product(influences, self.people * factors**2)
        covariance: Array = (self._n_people * around_zero - np.outer(totals, totals)) / (self._n_people - 1)
        return covariance

    def only(self, cells: Array) -> Self:
        return replace(self, people=self.people[cells])

    @property
    def squares(self) -> tuple[float, float]:
        return self._n_people, self._n_people


@dataclass(frozen=True)
class _OfWeightedPeople(Variability):
    """Each matrix has a row for each stratum and a column for each cell."""

    people: Any
    weights: Any
    squared_weights: Any
    stratum_sizes: Array

    @classmethod
    def of_survey(cls, sampling: Sampling, cells: Array, n_cells: int) -> Self:
        assert sampling.stratum_sizes is not None
        strata = np.zeros(len(cells), dtype=np.intp) if sampling.strata is None else sampling.strata
        shape = (len(sampling.stratum_sizes), n_cells)
        return cls(
            people=_sums(strata, cells, sampling.people, shape),
            weights=_sums(strata, cells, sampling.weights, shape),
            squared_weights=_sums(strata, cells, sampling.weights * sampling.person_weights, shape),
            stratum_sizes=sampling.stratum_sizes,
        )

    @cached_property
    def df(self) -> float:
        return _degrees_of_freedom(self.people.sum(axis=1))

    def _covariance(self, influences: Array, factors: Array | float) -> Array:
        spread, centring = _small_sample_factors(self.stratum_sizes)
        stratum_totals = np.array([self.weights @ (influence * factors) for influence in influences])
        around_zero = cross_product(influences, spread @ self.squared_weights * factors**2)
        covariance: Array = around_zero - cross_product(stratum_totals, centring)
        return covariance

    def only(self, cells: Array) -> Self:
        return replace(
            self,
            people=self.people[:, cells],
            weights=self.weights[:, cells],
            squared_weights=self.squared_weights[:, cells],
        )

    @property
    def squares(self) -> tuple[float, float]:
        total = float(self.squared_weights.sum())
        return total, total


@dataclass(frozen=True)
class _OfClusters(Variability):
    """Outside a survey there are no `stratum_sizes`, and the clusters that are present are all that count."""

    weights: Any  # a row for each cluster, and a column for each cell
    squared_weights: Array  # of the people in each cell
    strata: Array  # of each cluster
    stratum_sizes: Array | None

    @classmethod
    def of_clusters(cls, sampling: Sampling, cells: Array, n_cells: int) -> Self:
        clusters, strata = sampling.numbered_clusters
        return cls(
            weights=_sums(clusters, cells, sampling.weights, (len(strata), n_cells)),
            squared_weights=np.bincount(cells, sampling.weights * sampling.person_weights, n_cells),
            strata=strata,
            stratum_sizes=sampling.stratum_sizes,
        )

    @cached_property
    def _cluster_weights(self) -> Array:
        return np.asarray(self.weights.sum(axis=1))

    @cached_property
    def _present(self) -> Array:
        """The clusters of each stratum that have rows here."""
        n_strata = 1 if self.stratum_sizes is None else len(self.stratum_sizes)
        return np.bincount(self.strata, self._cluster_weights > 0, n_strata)

    @property
    def _sizes(self) -> Array:
        return self._present if self.stratum_sizes is None else self.stratum_sizes

    @cached_property
    def df(self) -> float:
        return _degrees_of_freedom(self._present)

    def _covariance(self, influences: Array, factors: Array | float) -> Array:
        spread, centring = _small_sample_factors(self._sizes)
        cluster_totals = np.array([self.weights @ (influence * factors) for influence in influences])
        stratum_totals = np.array([np.bincount(self.strata, totals, len(spread)) for totals in cluster_totals])
        covariance: Array = cross_product(cluster_totals, spread[self.strata]) - cross_product(stratum_totals, centring)
        return covariance

    def only(self, cells: Array) -> Self:
        return replace(self, weights=self.weights[:, cells], squared_weights=self.squared_weights[cells])

    @property
    def squares(self) -> tuple[float, float]:
        return float(self.squared_weights.sum()), float(self._cluster_weights @ self._cluster_weights)


def _degrees_of_freedom(present: Array) -> float:
    """The units that have rows here, less their strata. A stratum with only one costs none."""
    within_strata = np.where(present > 1, present - 1, present).sum()
    return float(min(within_strata, present.sum() - 1))
