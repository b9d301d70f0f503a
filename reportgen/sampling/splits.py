"""Random folds, holdouts and resamples of weighted rows. Counts are split; a cluster stays whole."""

import zlib
from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Array

_NUMPY_TOTAL = 10**9  # the most that NumPy's hypergeometric sampler draws from


def generator(seed: int, purpose: str, *numbers: int) -> np.random.Generator:
    """An independent stream for each use, so that asking for one analysis never changes another."""
    return np.random.default_rng([seed, zlib.crc32(purpose.encode()), *numbers])


@dataclass(frozen=True)
class Folds:
    """Pieces of rows, in row order. A row of weight one is one piece; a heavier row may be spread over folds."""

    row: Array
    fold: Array
    count: Array

    def held_out(self, fold: int, rows: int) -> Array:
        inside = self.fold == fold
        return np.bincount(self.row[inside], self.count[inside], rows)

    def each_held_out(self, rows: int) -> list[Array]:
        return [self.held_out(fold, rows) for fold in np.unique(self.fold)]


def _units(y: Array, weights: Array, clusters: Array | None) -> tuple[Array, Array, Array]:
    """Each row's unit of sampling, and each unit's stratum and count."""
    if clusters is None:
        return np.arange(len(y)), y > 0, weights.astype(np.int64)
    unit = np.unique(clusters, return_inverse=True)[1]
    return unit, np.bincount(unit, y * weights) > 0, (np.bincount(unit, weights) > 0).astype(np.int64)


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


def _deal(y: Array, weights: Array, clusters: Array | None, shares: Array, rng: np.random.Generator) -> Folds:
    """Deal the units into parts of the given shares, within each outcome."""
    unit, stratum, counts = _units(y, weights, clusters)
    pieces, dealt, done = [], np.zeros(len(shares), dtype=np.int64), 0
    for members in (np.flatnonzero(stratum & (counts > 0)), np.flatnonzero(~stratum & (counts > 0))):
        left = counts[members]
        done += left.sum()
        due = np.maximum(done * shares - dealt, 0)
        sizes = np.diff(np.rint(np.append(0, np.cumsum(due)) * left.sum() / max(due.sum(), 1e-9))).astype(np.int64)
        dealt += sizes
        if (left == 1).all():
            pieces.append((members, rng.permutation(np.repeat(np.arange(len(shares)), sizes)), left))
            continue
        for part, size in enumerate(sizes):
            drawn = _draw(left, size, rng)
            left = left - drawn
            pieces.append((members[drawn > 0], np.full((drawn > 0).sum(), part), drawn[drawn > 0]))
    units, fold, count = (np.concatenate(values) for values in zip(*pieces, strict=True))
    if clusters is None:
        order = np.argsort(units, kind="stable")
        whole = len(order) == len(weights) and (weights == 1).all()
        return Folds(
            units[order].astype(np.int32),
            fold[order].astype(np.int16),
            weights if whole else count[order].astype(float),
        )
    of_unit = np.zeros(len(counts), dtype=np.int16)
    of_unit[units] = fold
    rows = np.flatnonzero(weights)
    return Folds(rows, of_unit[unit[rows]], weights[rows])


def stratified_folds(y: Array, weights: Array, clusters: Array | None, folds: int, rng: np.random.Generator) -> Folds:
    return _deal(y, weights, clusters, np.full(folds, 1 / folds), rng)


def resampled_folds(y: Array, weights: Array, resampled: Array, folds: int, rng: np.random.Generator) -> list[Array]:
    """The weights that each fold holds of a resample. All copies of one person are in one fold.

    `weights` counts the people in each row, and `resampled` how often any of them was drawn.
    """
    if (weights == 1).all():
        return stratified_folds(y, resampled, np.arange(len(y)), folds, rng).each_held_out(len(y))
    # The people are dealt, and then each draw from a row falls on one of its people at random.
    people = np.array(stratified_folds(y, weights * (resampled > 0), None, folds, rng).each_held_out(len(y)))
    drawn = np.flatnonzero(resampled)
    copies = np.zeros(people.shape)
    copies[:, drawn] = rng.multinomial(resampled[drawn].astype(np.int64), (people[:, drawn] / weights[drawn]).T).T
    return [fold for fold in copies if fold.any()]


def holdout(y: Array, weights: Array, clusters: Array | None, fraction: float, rng: np.random.Generator) -> Array:
    """The weight of each row that is held out."""
    return _deal(y, weights, clusters, np.array([fraction, 1 - fraction]), rng).held_out(0, len(y))


def resample(weights: Array, clusters: Array | None, rng: np.random.Generator) -> Array:
    """The weights of one bootstrap resample."""
    if clusters is None:
        return rng.multinomial(round(weights.sum()), weights / weights.sum()).astype(float)
    distinct, unit = np.unique(clusters, return_inverse=True)
    drawn: Array = weights * np.bincount(rng.integers(len(distinct), size=len(distinct)), minlength=len(distinct))[unit]
    return drawn
