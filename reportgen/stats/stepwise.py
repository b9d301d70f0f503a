"""Stepwise selection of whole terms by an information criterion."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from reportgen.arrays import Array
from reportgen.stats.likelihood import Likelihood
from reportgen.stats.regression import Fit, objective
from reportgen.stats.solver import DEVIANCE, Solution, Start, solve_many

Direction = Literal["backward", "forward", "both"]
_ROUGH = 0.01  # in deviance


@dataclass(frozen=True)
class Candidate:
    step: int
    term: int | None  # None: no change
    added: bool
    df: int
    deviance: float
    criterion: float
    chosen: bool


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
    """`columns` masks each term, `movable` says which terms may leave and enter a given model, and `penalties` is what
    each column adds to the criterion.

    Forward starts from the kept terms; backward and both start from all of them. Unless the candidates are `recorded`,
    they are ranked from rough fits, and only those near the best are fitted in full.
    """
    masks = np.array(columns, dtype=bool).reshape(len(columns), len(likelihood.x))
    terms = keep if direction == "forward" else frozenset(range(len(columns)))
    inside = ~np.asarray(masks[[i for i in range(len(masks)) if i not in terms]].any(axis=0))
    tolerance = DEVIANCE if recorded or likelihood.link.name in ("identity", "cauchit", "log") else _ROUGH
    fit = Fit(likelihood, solve_many(likelihood, inside[None], near)[0])
    history: list[Candidate] = []

    def criteria(solutions: list[Solution]) -> Array:
        return np.array([objective(likelihood, s.deviance) + penalties @ s.kept for s in solutions])

    for step in range(1, 10 * len(columns) + 2):
        leave, enter = movable(terms)
        moves = [i for i in leave if i not in keep] if direction != "forward" else []
        moves += enter if direction != "backward" else []
        trials = np.vstack([inside, inside ^ masks[moves]])
        solutions = [fit.solution, *solve_many(likelihood, trials[1:], fit.start, tolerance=tolerance)]
        values = criteria(solutions)
        if not recorded and len(close := np.flatnonzero(values < np.nanmin(values, initial=np.inf) + 20 * _ROUGH)) > 1:
            for i, solution in zip(close, solve_many(likelihood, trials[close], fit.start), strict=True):
                solutions[i] = solution
            values = criteria(solutions)
        ranks = [int(np.count_nonzero(solution.kept)) for solution in solutions]
        best = int(np.argmax(values <= np.nanmin(values, initial=np.inf) + 1e-7))
        # As in R, a term that adds nothing to the others leaves first.
        idle = [i for i, term in enumerate(moves, 1) if term in terms and ranks[i] == ranks[0]]
        best = idle[-1] if idle else best
        history += [
            Candidate(step, term, term not in terms, abs(rank - ranks[0]), solution.deviance, value, i == best)
            for i, (term, solution, rank, value) in enumerate(
                zip([None, *moves], solutions, ranks, values, strict=True)
            )
        ]
        if best == 0:
            break
        terms, inside, fit = terms ^ {moves[best - 1]}, trials[best], Fit(likelihood, solutions[best])
    return Fit.of(likelihood, inside, fit.start), terms, history if recorded else []
