import pytest

from reportgen.stats import sample_size
from reportgen.stats.estimates import wilson


def test_rileys_chagas_example():
    """The example in the manual of the pmsampsize package."""
    assert sample_size.riley(24, 0.174, 0.288) == {"shrinkage": 623, "optimism": 662, "overall_risk": 221}


def test_wilson_interval_of_newcombe_1998():
    interval = wilson(81 / 263, 263)
    assert (interval.low, interval.high) == pytest.approx((0.2553, 0.3662), abs=5e-5)
