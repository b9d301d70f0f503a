"""Cross-validation and the bootstrap: the whole procedure, repeated on other weights."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from reportgen import limits
from reportgen.arrays import Array
from reportgen.errors import RefusedError
from reportgen.evaluation import calibration, discrimination
from reportgen.evaluation.scored import Scored
from reportgen.models.fitted import FittedRegression
from reportgen.models.procedure import Procedure, TooFewFoldsError
from reportgen.sampling import splits
from reportgen.sampling.splits import Folds
from reportgen.stats.regression import Status
from reportgen.study.options import CrossValidationOptions
from reportgen.study.parallel import Workers
from reportgen.study.sample import Sample

OPTIMISM_METRICS = ("auc", "calibration_slope", "brier")


@dataclass(frozen=True)
class Refit:
    """One fold or resample: `values` are the held-out risks, or the optimism of each measure."""

    values: Array
    status: Status
    unseen: float
    terms: frozenset[int]


def _steady_repeats(main: Sample) -> int:
    """From seed to seed, one round of folds moves the AUC by about 1/events. Repeats bring that towards 0.002."""
    return min(math.ceil((500 / main.rarer_outcome) ** 2), 10)


def assign_folds(main: Sample, options: CrossValidationOptions, seed: int) -> list[Folds]:
    """The folds of each repeat."""
    assert main.y is not None
    if not options.fold_column:
        repeats = options.repeats or _steady_repeats(main)
        streams = (splits.generator(seed, "folds", repeat) for repeat in range(repeats))
        return [splits.stratified_folds(main.y, main.weights, main.clusters, options.folds, rng) for rng in streams]
    column, rows = main.frame[options.fold_column].as_category(), np.arange(main.frame.size)
    if column.missing.any():
        raise RefusedError(
            f"'{options.fold_column}' gives no fold in data row {main.frame.row_number(rows[column.missing])[0]}."
        )
    if not 2 <= (count := len(column.used_levels())) <= limits.FOLDS:
        raise RefusedError(f"'{options.fold_column}' gives {count:,} folds, and there must be 2 to {limits.FOLDS:,}.")
    if main.clusters is not None:
        fold_of = np.zeros(main.clusters.max() + 1, dtype=int)
        fold_of[main.clusters] = column.values
        if (split := fold_of[main.clusters] != column.values).any():
            raise RefusedError(
                f"'{options.fold_column}' puts the cluster of data row {main.frame.row_number(rows[split])[0]} in more "
                "than one fold. Give each cluster one fold, or use random folds."
            )
    return [Folds(rows, column.values, main.weights)]


def _failed(n_values: int) -> Refit:
    return Refit(np.full(n_values, np.nan), "failed", 0, frozenset())


def _fold(procedure: Procedure, repeats: list[Folds], task: tuple[int, int]) -> Refit:
    repeat, fold = task
    folds = repeats[repeat]
    held_out = folds.held_out(fold, len(procedure.y))
    training, rows = procedure.weights - held_out, folds.row[folds.fold == fold]
    if not training.any():
        return _failed(len(rows))
    try:
        estimated = procedure.estimate(training, (0, repeat, fold))
    except TooFewFoldsError:
        return _failed(len(rows))
    risks = (
        procedure.risks(estimated, rows) if np.isfinite(estimated.fit.solution.deviance) else np.full(len(rows), np.nan)
    )
    return Refit(risks, estimated.fit.status, procedure.unseen(training, held_out), estimated.terms)


def cross_validate(
    name: str, fitted: FittedRegression, repeats: list[Folds], workers: Workers
) -> tuple[list[Array], list[Refit]]:
    """Each repeat's out-of-fold risks, one for each piece of its folds, and what happened in each fold."""
    own_row, usable = np.cumsum(fitted.usable) - 1, [fitted.usable[folds.row] for folds in repeats]
    own = [
        f if u.all() and fitted.usable.all() else Folds(own_row[f.row[u]], f.fold[u], f.count[u])
        for f, u in zip(repeats, usable, strict=True)
    ]
    tasks = [
        (repeat, int(fold)) for repeat, folds in enumerate(own) for fold in np.flatnonzero(np.bincount(folds.fold))
    ]
    refits = workers.map(
        partial(_fold, fitted.procedure, own), tasks, f"Cross-validating {name}", fitted.procedure.frame.size
    )
    risks = [np.full(len(folds.row), np.nan) for folds in repeats]
    for (repeat, fold), refit in zip(tasks, refits, strict=True):
        risks[repeat][usable[repeat] & (repeats[repeat].fold == fold)] = refit.values
    return risks, [Refit(np.empty(0), refit.status, refit.unseen, refit.terms) for refit in refits]


def _measures(procedure: Procedure, risks: Array, weights: Array, slope: bool = True) -> Array:
    used = weights > 0
    scored = Scored.of(procedure.y[used], risks[used], weights[used], 1 / procedure.odds_factor)
    line = calibration.calibration_line(scored).slope.value if slope else 1
    return np.array([discrimination.auc_and_error(scored)[0], line, calibration.brier(scored)])


def _resample(procedure: Procedure, index: int) -> Refit:
    weights = splits.resample(
        procedure.weights, procedure.clusters, splits.generator(procedure.seed, "bootstrap", index)
    )
    try:
        estimated = procedure.estimate(weights, (1, index), resampled=True)
    except TooFewFoldsError:
        return _failed(len(OPTIMISM_METRICS))
    fit, optimism = estimated.fit, np.full(len(OPTIMISM_METRICS), np.nan)
    if fit.status != "failed":
        risks = procedure.risks(estimated)
        # An unpenalised logit's slope on its own rows is 1 by its score equations.
        plain = fit.likelihood.link.name == "logit" and not procedure.options.penalty and fit.likelihood.offset is None
        optimism = _measures(procedure, risks, weights, not plain) - _measures(procedure, risks, procedure.weights)
    return Refit(optimism, fit.status, procedure.unseen(weights, procedure.weights), estimated.terms)


def bootstrap(name: str, fitted: FittedRegression, resamples: int, workers: Workers) -> tuple[Array, list[Refit]]:
    """The apparent measures, and each resample's optimism (Harrell, Lee and Mark 1996)."""
    procedure = fitted.procedure
    refits = workers.map(partial(_resample, procedure), range(resamples), f"Bootstrapping {name}", procedure.frame.size)
    return _measures(procedure, procedure.risks(fitted.estimated), procedure.weights), refits
