"""The interval of a measure that is corrected for optimism."""

import numpy as np
import pytest

from reportgen.evaluation.measures.auc import AUC
from reportgen.evaluation.measures.calibration_line import CALIBRATION_SLOPE
from reportgen.evaluation.scored import Scored
from reportgen.sampling.design import Sampling
from reportgen.study.resampling import corrected


def scored():
    rng = np.random.default_rng(4)
    risks = rng.uniform(0.05, 0.6, 400)
    return Scored.of((rng.random(400) < risks).astype(float), risks, Sampling(np.ones(400)))


@pytest.mark.parametrize(("measure", "doubt"), [(AUC, 0.03), (CALIBRATION_SLOPE, 0)])
def test_it_moves_by_the_optimism_and_widens_by_the_doubt_in_it(measure, doubt):
    apparent = measure.estimate(scored())
    found = corrected(measure, scored(), np.array([0.04, 0.08, np.nan])).estimate
    simulation_error = 0.02
    margin = np.hypot(apparent.high - apparent.value, 1.959964 * np.hypot(simulation_error, doubt))
    centre = apparent.value - 0.06
    assert (found.low, found.value, found.high) == pytest.approx((centre - margin, centre, centre + margin))
