"""Whether a column of frequencies looks like sampling weights that were rounded.

A table of counts has a record of events and one of non-events for each kind of person, unless events are so rare that
their counts are small. A survey has a record for each person, with a large weight whatever the outcome.
"""

from typing import Literal

import numpy as np

from reportgen.arrays import Array
from reportgen.frame import Frame
from reportgen.models.patterns import merge_identical

_FEWEST_RECORDS = 50
_LARGE_WEIGHT = 5
_ALIKE = 3  # as a ratio of the two outcomes' median weights
_PAIRED = 0.75  # a share of the records
_NEVER_EMPTY = 20  # where all counts are at least this, none was left out for being zero or small


def _share_paired(frame: Frame, y: Array) -> float:
    """Of the records, those that have a twin with the other outcome."""
    kind = merge_identical(frame, always=True)[0]
    return float(2 * np.minimum(np.bincount(kind, y), np.bincount(kind, 1 - y)).sum() / len(y))


def resemblance(frequencies: Array, y: Array, predictors: Frame) -> Literal["survey", "undersampling"] | None:
    of_events = frequencies[y == 1]
    of_non_events = frequencies[y == 0]
    if len(y) < _FEWEST_RECORDS or not (len(of_events) and len(of_non_events)):
        return None
    if np.ptp(of_events) == 0 and np.ptp(of_non_events) == 0 and of_events[0] != of_non_events[0]:
        return "undersampling"
    smaller, larger = sorted([np.median(of_events), np.median(of_non_events)])
    if smaller < _LARGE_WEIGHT or larger > _ALIKE * smaller:
        return None
    # A survey with a common outcome and few kinds of person has many twins by chance, but not one for everybody.
    paired_in_a_table = 1 if frequencies.min() >= _NEVER_EMPTY else _PAIRED
    return "survey" if _share_paired(predictors, y) < paired_in_a_table else None
