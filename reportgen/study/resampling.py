"""Cross-validation and the bootstrap: a learner's whole procedure, repeated on other people."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from reportgen import limits
from reportgen.arrays import Array
from reportgen.errors import RefusedError
from reportgen.evaluation.measure import Measure
from reportgen.evaluation.measures.calibration_line import CALIBRATION_SLOPE
from reportgen.evaluation.scored import Scored
from reportgen.models.protocols import Learner
from reportgen.sampling import splits
from reportgen.sampling.splits import Folds
from reportgen.stats.estimates import Estimate
from reportgen.stats.regression import Status
from reportgen.stats.weighted import mean_and_sd
from reportgen.study.options import CrossValidationOptions
from reportgen.study.outcomes import Outcome
from reportgen.study.parallel import Workers
from reportgen.study.sample import Sample

_DOUBT_IN_OPTIMISM = 0.5  # its standard error as a share of itself, which simulations bear out


@dataclass(frozen=True)
class Attempt:
    """How one fold or resample went. `unseen` counts the scored people with a level that it did not learn."""

    status: Status
    unseen: float
    terms: frozenset[int]


def _steady_repeats(main: Sample) -> int:
    """From seed to seed, one round of folds moves the AUC by about 1/events. Repeats bring that towards 0.002."""
    return min(math.ceil((500 / main.n_rarer_outcome) ** 2), 10)


def _given_folds(main: Sample, name: str) -> Folds:
    column = main.frame[name].as_category()
    rows = np.arange(main.frame.size)
    if column.missing.any():
        raise RefusedError(f"'{name}' gives no fold in data row {main.frame.row_number(rows[column.missing])[0]}.")
    if not 2 <= (n_folds := len(column.used_levels())) <= limits.FOLDS:
        raise RefusedError(f"'{name}' gives {n_folds:,} folds, and there must be 2 to {limits.FOLDS:,}.")
    if (clusters := main.sampling.clusters) is not None:
        fold_of_cluster = np.zeros(clusters.max() + 1, dtype=int)
        fold_of_cluster[clusters] = column.values
        if (is_split := fold_of_cluster[clusters] != column.values).any():
            raise RefusedError(
                f"'{name}' puts the cluster of data row {main.frame.row_number(rows[is_split])[0]} in more "
                "than one fold. Give each cluster one fold, or use random folds."
            )
    return Folds(rows, column.values, main.people)


def assign_folds(main: Sample, options: CrossValidationOptions, seed: int) -> list[Folds]:
    """The folds of each repeat."""
    assert main.y is not None
    if options.fold_column:
        return [_given_folds(main, options.fold_column)]
    streams = (splits.generator(seed, "folds", repeat) for repeat in range(options.repeats or _steady_repeats(main)))
    return [splits.stratified_folds(main.y, main.sampling, options.folds, rng) for rng in streams]


def _fold(learner: Learner, repeats: Sequence[Folds], task: tuple[int, int]) -> tuple[Array, Attempt]:
    repeat, fold = task
    folds = repeats[repeat]
    held_out = folds.held_out(fold, len(learner.y))
    training = learner.sampling.people - held_out
    refit = learner.refit(training, (0, repeat, fold), folds.row[folds.fold == fold], is_resample=False)
    unseen = learner.unseen(training, held_out) if refit.is_made else 0
    return refit.risks, Attempt(refit.status, unseen, refit.terms)


def _among(folds: Folds, usable: Array) -> Folds:
    """The pieces of the usable rows, which are counted afresh."""
    if usable.all():
        return folds
    kept = usable[folds.row]
    return Folds((np.cumsum(usable) - 1)[folds.row[kept]], folds.fold[kept], folds.people[kept])


def cross_validate(
    name: str, learner: Learner, usable: Array, repeats: Sequence[Folds], workers: Workers
) -> tuple[list[Array], list[Attempt]]:
    """Each repeat's out-of-fold risks, one for each piece of its folds. The learner has the `usable` rows."""
    own = [_among(folds, usable) for folds in repeats]
    tasks = [
        (repeat, int(fold)) for repeat, folds in enumerate(own) for fold in np.flatnonzero(np.bincount(folds.fold))
    ]
    done = workers.map(partial(_fold, learner, own), tasks, f"Cross-validating {name}", learner.n_distinct_rows)
    risks = [np.full(len(folds.row), np.nan) for folds in repeats]
    is_usable = [usable[folds.row] for folds in repeats]
    for (repeat, fold), (held_out_risks, _) in zip(tasks, done, strict=True):
        risks[repeat][is_usable[repeat] & (repeats[repeat].fold == fold)] = held_out_risks
    return risks, [attempt for _, attempt in done]


def _scored(outcome: Outcome, risks: Array, learner: Learner, people: Array) -> Scored:
    drawn = people > 0
    return outcome.take(drawn).score(risks[drawn], learner.sampling.with_people(people).take(drawn))


def _resample(learner: Learner, outcome: Outcome, seed: int, index: int) -> tuple[list[float], Attempt]:
    people = splits.resample(learner.sampling, splits.generator(seed, "bootstrap", index))
    refit = learner.refit(people, (1, index), None, is_resample=True)
    unseen = learner.unseen(people, learner.sampling.people) if refit.is_made else 0
    attempt = Attempt(refit.status, unseen, refit.terms)
    if refit.status == "failed":
        return [np.nan] * len(outcome.headline_measures), attempt
    in_resample = _scored(outcome, refit.risks, learner, people)
    in_sample = outcome.score(refit.risks, learner.sampling)
    optimisms = []
    for measure in outcome.headline_measures:
        apparent = 1 if measure is CALIBRATION_SLOPE and refit.slope_is_one else measure.of(in_resample)
        optimisms.append(apparent - measure.of(in_sample))
    return optimisms, attempt


def bootstrap(
    name: str, learner: Learner, outcome: Outcome, n_resamples: int, seed: int, workers: Workers
) -> tuple[Array, list[Attempt]]:
    """The optimism of each headline measure, in a row, in each resample (Harrell, Lee and Mark 1996)."""
    work = partial(_resample, learner, outcome, seed)
    done = workers.map(work, range(n_resamples), f"Bootstrapping {name}", learner.n_distinct_rows)
    return np.array([optimisms for optimisms, _ in done]).T, [attempt for _, attempt in done]


@dataclass(frozen=True)
class Corrected:
    """A measure less its mean optimism. `simulation_error` is what other resamples would move that mean by."""

    apparent: float
    optimism: float
    simulation_error: float
    n_resamples: int
    estimate: Estimate


def corrected(measure: Measure, apparent: Scored, optimisms: Array) -> Corrected:
    """The apparent value's interval moves with it (Noma and others 2021), and widens by the doubt in the correction.

    Without that, it covers only 85% of the time where a model is badly overfitted.
    """
    usable = optimisms[np.isfinite(optimisms)]
    optimism, spread = mean_and_sd(usable, np.ones(len(usable)))
    simulation_error = spread / np.sqrt(max(len(usable), 1))
    value = measure.of(apparent)
    # A slope's error shrinks with the slope, so the apparent one's is already wide enough.
    doubt = 0 if measure is CALIBRATION_SLOPE else _DOUBT_IN_OPTIMISM * optimism
    error = math.hypot(measure.error(apparent, value), simulation_error, doubt)
    estimate = measure.interval(value - optimism, error, apparent.df)
    return Corrected(value, optimism, simulation_error, len(usable), estimate)
