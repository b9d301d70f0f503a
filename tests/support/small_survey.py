"""A survey of 12 clusters in each of four areas, whose weights depend on the outcome and on the predictors."""

import numpy as np

from tests.support.runs import people

DESIGN = {"sampling_weights": "w", "cluster": "block", "strata": "area"}


def survey():
    """The blocks are numbered afresh in each area. Those with the Plus plan were heavily oversampled."""
    frame = people()
    weights = (20 + 30 * (1 - frame.y) + frame.age * frame.smoker + 10 * frame.dose).round(1)
    return frame.assign(
        w=np.where(frame.plan == "Plus", weights / 100, weights),
        block=frame.family % 12,
        record=frame.index,
        trials=frame.fold + 1,
        events=np.minimum(frame.visits + frame.y, frame.fold + 1),
        patchy=frame.age.mask(frame.index % 7 == 0),
    )
