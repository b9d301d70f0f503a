"""Random folds, holdouts and resamples. The people of a row may be split; a cluster stays whole."""

import zlib
from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Array
from reportgen.sampling.design import Sampling

_NUMPY_TOTAL = 10**9  # the most that NumPy's hypergeometric sampler draws from


def generator(seed: int, purpose: str, *numbers: int) -> np.random.Generator:
    """An independent stream for each use, so that asking for one analysis never changes another."""
    return np.random.default_rng([seed, zlib.crc32(purpose.encode()), *numbers])


@dataclass(frozen=True)
class Folds:
    """Pieces of rows, in row order. A row of one person is one piece; a row of several may be spread over folds."""

    row: Array
    fold: Array
    people: Array

    def held_out(self, fold: int, n_rows: int) -> Array:
        inside = self.fold == fold
        return np.bincount(self.row[inside], self.people[inside], n_rows)

    def each_held_out(self, n_rows: int) -> list[Array]:
        return [self.held_out(fold, n_rows) for fold in np.unique(self.fold)]


def _draw(counts: Array, size: int, rng: np.random.Generator) -> Array:
    """How many of each count are among `size` drawn without replacement."""
    size = min(size, counts.sum())
    if counts.sum() < _NUMPY_TOTAL:
        return rng.multivariate_hypergeometric(counts, size)
    # Each is drawn with the same chance, and the shortfall or excess is put right in the same way. That favours
    # nobody, so every set of the right size is equally likely.
    drawn = np.zeros_like(counts)
    while shortfall := size - drawn.sum():
        pool = counts - drawn if shortfall > 0 else drawn
        drawn = drawn + np.sign(shortfall) * rng.binomial(pool, abs(shortfall) / pool.sum())
    return drawn


def _alike(has_event: Array, strata: Array | None, counts: Array, rng: np.random.Generator) -> list[Array]:
    """The units with an event, and then the rest. Each is parted by stratum, with the strata in a random order."""
    by_outcome = [np.flatnonzero(alike & (counts > 0)) for alike in (has_event, ~has_event)]
    if strata is None:
        return by_outcome
    turn = rng.permutation(strata.max(initial=0) + 1)[strata]
    return [units[members] for units in by_outcome for members in _members(turn[units])]


def _deal_units(
    has_event: Array, strata: Array | None, counts: Array, shares: Array, rng: np.random.Generator
) -> Folds:
    """Deal `counts` copies of each unit into parts of the given shares, so that each part is like the whole."""
    pieces = []
    dealt = np.zeros(len(shares), dtype=np.int64)
    for units in _alike(has_event, strata, counts, rng):
        left = counts[units]
        # A part that has had less than its share so far is made up for now.
        due = np.maximum((dealt.sum() + left.sum()) * shares - dealt, 0)
        ends = np.rint(np.append(0, np.cumsum(due)) * left.sum() / max(due.sum(), 1e-9))
        sizes = np.diff(ends).astype(np.int64)
        dealt += sizes
        if (left == 1).all():
            pieces.append((units, rng.permutation(np.repeat(np.arange(len(shares)), sizes)), left))
            continue
        for part, size in enumerate(sizes):
            drawn = _draw(left, size, rng)
            left = left - drawn
            pieces.append((units[drawn > 0], np.full((drawn > 0).sum(), part), drawn[drawn > 0]))
    return Folds(*(np.concatenate(values) for values in zip(*pieces, strict=True)))


def _deal_people(y: Array, sampling: Sampling, shares: Array, rng: np.random.Generator) -> Folds:
    people = sampling.people
    dealt = _deal_units(y > 0, sampling.strata, people.astype(np.int64), shares, rng)
    order = np.argsort(dealt.row, kind="stable")
    is_one_a_row = len(order) == len(people) and (people == 1).all()
    counts = people if is_one_a_row else dealt.people[order].astype(float)
    return Folds(dealt.row[order].astype(np.int32), dealt.fold[order].astype(np.int16), counts)


def _deal_clusters(y: Array, sampling: Sampling, shares: Array, rng: np.random.Generator) -> Folds:
    people = sampling.people
    cluster, strata = sampling.numbered_clusters
    has_event = np.bincount(cluster, y * people) > 0
    is_present = np.bincount(cluster, people) > 0
    dealt = _deal_units(
        has_event, None if sampling.strata is None else strata, is_present.astype(np.int64), shares, rng
    )
    fold_of_cluster = np.zeros(len(is_present), dtype=np.int16)
    fold_of_cluster[dealt.row] = dealt.fold
    rows = np.flatnonzero(people)
    return Folds(rows, fold_of_cluster[cluster[rows]], people[rows])


def _deal(y: Array, sampling: Sampling, shares: Array, rng: np.random.Generator) -> Folds:
    if sampling.clusters is None:
        return _deal_people(y, sampling, shares, rng)
    return _deal_clusters(y, sampling, shares, rng)


def stratified_folds(y: Array, sampling: Sampling, n_folds: int, rng: np.random.Generator) -> Folds:
    return _deal(y, sampling, np.full(n_folds, 1 / n_folds), rng)


def resampled_folds(y: Array, people: Array, resampled: Array, n_folds: int, rng: np.random.Generator) -> list[Array]:
    """The people that each fold holds of a resample. All copies of one person are in one fold.

    `people` counts those in each row, and `resampled` how often any of them was drawn.
    """
    if (people == 1).all():
        copies_together = Sampling(resampled, clusters=np.arange(len(y)))
        return stratified_folds(y, copies_together, n_folds, rng).each_held_out(len(y))
    # The people are dealt, and then each draw from a row falls on one of its people at random.
    dealt = np.array(stratified_folds(y, Sampling(people * (resampled > 0)), n_folds, rng).each_held_out(len(y)))
    drawn = np.flatnonzero(resampled)
    n_draws = np.rint(resampled[drawn]).astype(np.int64)  # within strata, a draw counts a little over 1
    copies = np.zeros(dealt.shape)
    copies[:, drawn] = rng.multinomial(n_draws, (dealt[:, drawn] / people[drawn]).T).T * (resampled[drawn] / n_draws)
    return [fold for fold in copies if fold.any()]


def holdout(y: Array, sampling: Sampling, fraction: float, rng: np.random.Generator) -> Array:
    """The people of each row who are held out."""
    return _deal(y, sampling, np.array([fraction, 1 - fraction]), rng).held_out(0, len(y))


def _members(groups: Array) -> list[Array]:
    """The positions in each group."""
    order = np.argsort(groups, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)


def _resample_people(people: Array, rng: np.random.Generator) -> Array:
    return rng.multinomial(round(people.sum()), people / people.sum()).astype(float)


def _resample_stratum(people: Array, rng: np.random.Generator) -> Array:
    """One person fewer than there are, scaled up, as for clusters."""
    size = round(people.sum())
    if size <= 1:
        return people
    return np.asarray(rng.multinomial(size - 1, people / size) * size / (size - 1))


def _copies_within_strata(strata: Array, stratum_sizes: Array, rng: np.random.Generator) -> Array:
    """Rao and Wu (1988): n − 1 of a stratum's n clusters, scaled up. Drawing all n would halve the variance of two."""
    copies = np.ones(len(strata))
    for clusters in _members(strata):
        size = round(stratum_sizes[strata[clusters[0]]])
        if size > 1:
            drawn = np.bincount(rng.integers(size, size=size - 1), minlength=size)
            copies[clusters] = drawn[: len(clusters)] * size / (size - 1)
    return copies


def resample(sampling: Sampling, rng: np.random.Generator) -> Array:
    """The people of each row in one bootstrap resample, drawn as the sample was."""
    if sampling.clusters is None:
        if sampling.strata is None:
            return _resample_people(sampling.people, rng)
        people = np.zeros(len(sampling.people))
        for rows in _members(sampling.strata):
            people[rows] = _resample_stratum(sampling.people[rows], rng)
        return people
    cluster, strata = sampling.numbered_clusters
    if sampling.strata is None or sampling.stratum_sizes is None:
        copies = np.bincount(rng.integers(len(strata), size=len(strata)), minlength=len(strata))
    else:
        copies = _copies_within_strata(strata, sampling.stratum_sizes, rng)
    resampled: Array = sampling.people * copies[cluster]
    return resampled
