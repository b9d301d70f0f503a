"""A source's Sampling, from the columns that the spec names for it."""

import numpy as np

from reportgen.arrays import Array
from reportgen.data.options import DataOptions
from reportgen.errors import RefusedError
from reportgen.frame import Column, Frame
from reportgen.sampling.design import Sampling
from reportgen.study.sample import Sample

_LARGEST_FREQUENCY = 1e12
_LARGEST_SAMPLING_WEIGHT = 1e15  # more is a code for a gap, and would leave the other rows to rounding error
_LARGEST_SHARE = 0.9  # of all the sampling weight, for one person
_ENOUGH_TO_SHARE = 20  # people


def _column(frame: Frame, name: str | None) -> Column | None:
    """Another source need not have been sampled as the main one was."""
    return frame[name] if name and name in frame else None


def _sampling_weights(column: Column, name: str | None) -> Array:
    """Impossible values are refused later, in the rows that a filter keeps."""
    if column.kind != "number":
        raise RefusedError(f"The sampling weights '{name}' are not numbers.", ("data", "sampling_weights"))
    return np.asarray(np.nan_to_num(column.values, posinf=0).clip(0, _LARGEST_SAMPLING_WEIGHT))


def _codes(column: Column) -> Array:
    """From 0, with one more for all the gaps."""
    if column.kind == "number":  # which would take long to label
        return np.unique(column.values, return_inverse=True)[1]
    category = column.as_category()
    return np.where(category.missing, len(category.levels), category.values)


def _clusters(column: Column, strata: Array | None) -> Array:
    """A label is read within its stratum. A row without one is a cluster of its own, until it leaves."""
    codes = _codes(column)
    if strata is not None:
        pairs = strata.astype(np.int64) * (codes.max(initial=0) + 1) + codes
        _, codes = np.unique(pairs, return_inverse=True)
    return np.where(column.missing, codes.max(initial=0) + np.cumsum(column.missing), codes)


def _stratum_sizes(people: Array, clusters: Array | None, strata: Array | None) -> Array:
    """How many clusters, or else people, each stratum holds."""
    strata = np.zeros(len(people), dtype=np.intp) if strata is None else strata
    n_strata = int(strata.max(initial=0)) + 1
    if clusters is None:
        return np.bincount(strata, people, n_strata)
    first_rows = np.unique(clusters[people > 0], return_index=True)[1]
    return np.bincount(strata[people > 0][first_rows], minlength=n_strata).astype(float)


def sampling_of(frame: Frame, people: Array, data: DataOptions) -> Sampling:
    """Of a whole source, before any row leaves."""
    of_weights = _column(frame, data.sampling_weights)
    of_clusters = _column(frame, data.cluster)
    of_strata = _column(frame, data.strata)
    weights = None if of_weights is None else _sampling_weights(of_weights, data.sampling_weights)
    strata = None if of_strata is None else _codes(of_strata)
    clusters = None if of_clusters is None else _clusters(of_clusters, strata)
    if weights is None and strata is None:
        return Sampling(people, clusters=clusters)
    was_drawn = np.ones(frame.size, dtype=bool)
    for column in (of_weights, of_clusters):
        if column is not None:
            was_drawn &= ~column.missing
    return Sampling(people, weights, clusters, strata, _stratum_sizes(people * was_drawn, clusters, strata))


def _require_frequencies(frame: Frame, name: str) -> None:
    values = frame[name].values
    is_impossible = (values < 0) | (values > _LARGEST_FREQUENCY) | (np.floor(values) < values)
    if (bad := np.flatnonzero(is_impossible)).size:
        raise RefusedError(
            f"Weights must be whole-number frequencies, but '{name}' is {values[bad[0]]:g} in data row "
            f"{frame.row_number(bad)[0]}. For a survey's weights, use data.sampling_weights. For undersampled "
            "data, use data.population_rate.",
            ("data", "weights"),
        )


def _require_sampling_weights(frame: Frame, name: str) -> None:
    values = frame[name].values
    if (bad := np.flatnonzero((values < 0) | (values > _LARGEST_SAMPLING_WEIGHT))).size:
        raise RefusedError(
            f"Sampling weights must lie between 0 and {_LARGEST_SAMPLING_WEIGHT:g}, but '{name}' is "
            f"{values[bad[0]]:g} in data row {frame.row_number(bad)[0]}. Correct it, or list it in "
            "data.missing_values if it means missing.",
            ("data", "sampling_weights"),
        )


def _refuse_a_dominant_weight(sample: Sample, name: str) -> None:
    """The sample would be one person, who shows no spread, so its intervals would have almost no width."""
    if sample.n_people < _ENOUGH_TO_SHARE:
        return
    shares = np.asarray(sample.sampling.person_weights) / sample.n_people
    if (heavy := np.flatnonzero(shares > _LARGEST_SHARE)).size:
        raise RefusedError(
            f"The sampling weight '{name}' is {sample.frame[name].values[heavy[0]]:g} in data row "
            f"{sample.frame.row_number(heavy)[0]}, which is over {_LARGEST_SHARE:.0%} of all the weight, so that row "
            "alone would decide every result. Correct it, or list it in data.missing_values if it means missing.",
            ("data", "sampling_weights"),
        )


def without_weightless_rows(sample: Sample, data: DataOptions) -> Sample:
    """A weight of zero or a gap costs the row, and an impossible weight is refused."""
    if name := data.weights:
        _require_frequencies(sample.frame, name)
        sample = sample.drop(~(sample.frame[name].values > 0), "no_weight", name)
    if (name := data.sampling_weights) and name in sample.frame:
        _require_sampling_weights(sample.frame, name)
        sample = sample.drop(~(sample.frame[name].values > 0), "no_sampling_weight", name)
        _refuse_a_dominant_weight(sample, name)
    return sample


def gaps_in_design(frame: Frame, data: DataOptions) -> dict[str, Array]:
    """The rows without a cluster, and those without a stratum."""
    return {name: frame[name].missing for name in (data.cluster, data.strata) if name and name in frame}
