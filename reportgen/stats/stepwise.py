"""Stepwise selection of whole terms by an information criterion."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from reportgen.arrays import Array
from reportgen.stats.likelihood import Likelihood, Solution
from reportgen.stats.regression import Fit, objective
from reportgen.stats.solver import DEVIANCE_TOLERANCE, Start, solve_many

Direction = Literal["backward", "forward", "both"]
_ROUGH = 0.01  # in deviance
_TIE = 1e-7


@dataclass(frozen=True)
class Candidate:
    step: int
    term: int | None  # None: no change
    added: bool
    df: int
    deviance: float
    criterion: float
    chosen: bool = False


def _criteria(likelihood: Likelihood, solutions: list[Solution], penalties: Array) -> Array:
    return np.array([objective(likelihood, each.deviance) + penalties @ each.kept for each in solutions])


def _solutions(fit: Fit, trials: Array, penalties: Array, *, recorded: bool) -> list[Solution]:
    """One for each row of `trials`, of which the first is the model as it stands.

    Unless they are `recorded`, they are ranked from rough fits, and only those near the best are fitted in full.
    """
    likelihood = fit.likelihood
    is_rough = not recorded and likelihood.link.name not in ("identity", "cauchit", "log")
    tolerance = _ROUGH if is_rough else DEVIANCE_TOLERANCE
    solutions = [fit.solution, *solve_many(likelihood, trials[1:], fit.start, tolerance=tolerance)]
    if recorded:
        return solutions
    criteria = _criteria(likelihood, solutions, penalties)
    close = np.flatnonzero(criteria < np.nanmin(criteria, initial=np.inf) + 20 * _ROUGH)
    if len(close) > 1:
        for index, solution in zip(close, solve_many(likelihood, trials[close], fit.start), strict=True):
            solutions[index] = solution
    return solutions


def _moves(direction: Direction, leaving: list[int], entering: list[int], keep: frozenset[int]) -> list[int]:
    leaving = [term for term in leaving if term not in keep]
    return {"backward": leaving, "forward": entering, "both": leaving + entering}[direction]


def _best(candidates: list[Candidate]) -> int:
    """The first of those with the lowest criterion. As in R, a term that adds nothing to the others leaves first."""
    idle = [index for index, each in enumerate(candidates) if each.term is not None and not each.added and each.df == 0]
    if idle:
        return idle[-1]
    criteria = np.array([each.criterion for each in candidates])
    return int(np.argmax(criteria <= np.nanmin(criteria, initial=np.inf) + _TIE))


def select(
    likelihood: Likelihood,
    columns: Sequence[Array],
    movable: Callable[[frozenset[int]], tuple[list[int], list[int]]],
    keep: frozenset[int],
    direction: Direction,
    penalties: Array,
    near: Start | None = None,
    *,
    recorded: bool = True,
) -> tuple[Fit, frozenset[int], list[Candidate]]:
    """The chosen fit, its terms, and if they are `recorded`, the candidates of every step.

    `columns` masks each term, `movable` says which terms may leave and enter a given model, and `penalties` is what
    each column adds to the criterion. Forward starts from the kept terms; backward and both start from all of them.
    """
    masks = np.array(columns, dtype=bool).reshape(len(columns), len(likelihood.x))
    all_terms = frozenset(range(len(columns)))
    terms = keep if direction == "forward" else all_terms
    in_model = ~np.asarray(masks[list(all_terms - terms)].any(axis=0))
    fit = Fit(likelihood, solve_many(likelihood, in_model[None], near)[0])
    history: list[Candidate] = []
    for step in range(1, 10 * len(columns) + 2):
        moves = _moves(direction, *movable(terms), keep)
        trials = np.vstack([in_model, in_model ^ masks[moves]])
        solutions = _solutions(fit, trials, penalties, recorded=recorded)
        criteria = _criteria(likelihood, solutions, penalties)
        ranks = [int(np.count_nonzero(solution.kept)) for solution in solutions]
        candidates = [
            Candidate(step, term, term not in terms, abs(rank - ranks[0]), solution.deviance, criterion)
            for term, solution, rank, criterion in zip([None, *moves], solutions, ranks, criteria, strict=True)
        ]
        best = _best(candidates)
        if recorded:
            candidates[best] = replace(candidates[best], chosen=True)
            history += candidates
        if best == 0:
            break
        terms ^= {moves[best - 1]}
        in_model = trials[best]
        fit = Fit(likelihood, solutions[best])
    return Fit.of(likelihood, in_model, fit.start), terms, history
