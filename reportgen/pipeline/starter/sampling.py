"""The columns that say how a file's rows were sampled, and so predict nothing."""

import re

import numpy as np

from reportgen.data.typing.identifiers import words_of
from reportgen.frame import Column, Frame

# These match a column's name in lower case, with one space between its words.
_WEIGHT = re.compile(
    r"(.* )?(sampl(e|ing)|samp|survey|svy|design|probability|inclusion|calibration|raking|expansion|person|household|"
    r"hh|analysis) ?(weights?|wgt|wt)( ?\d+)?|p ?(weight|wgt|wt)|ip[wt]w?"
    r"|wt(mec|int|saf)\w*(yr|prp)|wtfa( [ac])?|llcpwt|perwt|pwgtp|pspwght|dweight|anweight|finalwg?t|fnlwgt"
)
_PLAIN_WEIGHT = re.compile(r"weights?|wgt|wt")  # as often a body's, unless the file names a survey's units too
_STRATUM = re.compile(r"((sampl(e|ing)|survey|design) ?)?(strata|stratum)( id)?|sdmvstra|ststr|pstrat")
_CLUSTER = re.compile(r"(.* )?psu( id)?|sdmvpsu|ppsu")


def _holds_weights(column: Column) -> bool:
    return column.kind == "number" and not (column.values < 0).any() and not np.isinf(column.values).any()


def design_columns(frame: Frame) -> dict[str, str]:
    """For each such column, the key under `data` that it is for. Without weights, a stratum may well be a predictor."""

    def named(pattern: re.Pattern[str]) -> list[str]:
        return [name for name in frame if pattern.fullmatch(words_of(name))]

    clusters = named(_CLUSTER)
    weights = named(_WEIGHT)
    if clusters and not weights:
        weights = named(_PLAIN_WEIGHT)
    weights = [name for name in weights if _holds_weights(frame[name])]
    if not weights:
        return {}
    of_each_key = {"sampling_weights": weights, "strata": named(_STRATUM), "cluster": clusters}
    return {name: key for key, names in of_each_key.items() for name in names}
