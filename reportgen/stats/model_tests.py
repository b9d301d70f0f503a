"""Tests and diagnostics that compare a fit with other models."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from reportgen.arrays import Array
from reportgen.stats.estimates import ChiSquare, chi_square
from reportgen.stats.likelihood import Likelihood, Solution
from reportgen.stats.regression import Fit
from reportgen.stats.solver import Start, solve_many


def likelihood_ratio(small: Solution, large: Solution) -> ChiSquare:
    statistic = small.deviance - large.deviance if small.converged and large.converged else np.nan
    return chi_square(statistic, int(large.kept.sum() - small.kept.sum()))


def _batches(blocks: Iterable[Array], n_columns: int) -> Iterator[list[Array]]:
    batch: list[Array] = []
    for block in blocks:
        batch.append(block)
        if sum(map(len, batch)) >= n_columns:
            yield batch
            batch = []
    if batch:
        yield batch


def addition_tests(fit: Fit, additions: Iterable[Array]) -> Iterator[tuple[Array, ChiSquare]]:
    """Each block of columns, with the likelihood-ratio test of adding it alone to a fit."""
    x = fit.likelihood.x if fit.kept.all() else fit.likelihood.x[fit.kept]
    # A few blocks at a time share one pass over the rows, and the matrix stays narrow.
    for batch in _batches(additions, max(fit.rank // 2, 16)):
        wide = replace(fit.likelihood, x=np.vstack([x, *batch]))
        block_of_column = np.repeat(np.arange(-1, len(batch)), [fit.rank, *map(len, batch)])  # -1 for the fit's own
        point = np.append(fit.coefficients[fit.kept], np.zeros(len(block_of_column) - fit.rank))
        near = Start(point, wide.information(point)) if fit.start else None
        masks = (block_of_column < 0) | (block_of_column == np.arange(len(batch))[:, None])
        solutions = solve_many(wide, masks, near, tolerance=1e-6)
        del wide  # its memory is free before the next blocks are made
        for block, solution in zip(batch, solutions, strict=True):
            yield block, likelihood_ratio(fit.solution, solution)
        del batch


def gvif(covariance: Array, groups: Sequence[Array]) -> list[float]:
    """Fox and Monette's (1992) generalised variance inflation factor of each group of coefficients."""
    used = np.logical_or.reduce(groups)
    scale = np.sqrt(np.diag(covariance)[used])
    correlation = covariance[np.ix_(used, used)] / np.outer(scale, scale)
    inverse = np.linalg.inv(correlation)

    def inflation(group: Array) -> float:
        block = np.ix_(group[used], group[used])
        return float(np.exp(np.linalg.slogdet(correlation[block])[1] + np.linalg.slogdet(inverse[block])[1]))

    return [inflation(group) for group in groups]


def spans(large: Array, small: Array, weights: Array) -> bool:
    """Whether the columns of `large` determine every column of `small`."""
    both = Likelihood(np.vstack([large, small]), y=np.zeros(len(weights)), weights=weights)  # outcomes play no part
    return not both.estimable[len(large) :].any()
