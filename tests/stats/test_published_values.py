import numpy as np
import pytest

from reportgen.evaluation import grades
from reportgen.evaluation.stability import psi
from reportgen.stats import sample_size
from reportgen.stats.links import LINKS
from reportgen.stats.tails import wilson


@pytest.mark.parametrize(("correlation", "critical"), [(0, 19), (0.05, 35), (0.1, 49)])
def test_critical_defaults_of_basel_working_paper_14(correlation, critical):
    assert (
        grades.binomial_p(1000, critical, 0.01, correlation)
        <= 0.01
        < grades.binomial_p(1000, critical - 1, 0.01, correlation)
    )


def test_rileys_chagas_example():
    """The example in the manual of the pmsampsize package."""
    assert sample_size.riley(24, 0.174, 0.288) == {"shrinkage": 623, "optimism": 662, "overall_risk": 221}


def test_wilson_interval_of_newcombe_1998():
    assert wilson(81, 263)[1:] == pytest.approx((0.2553, 0.3662), abs=5e-5)


def test_an_empty_bin_counts_as_half_a_row():
    assert psi(np.array([50, 50]), np.array([100, 0])) == pytest.approx(0.5 * np.log(2) + 0.495 * np.log(100))


@pytest.mark.parametrize("link", LINKS.values(), ids=LINKS)
def test_a_links_inverse_and_derivatives_agree(link):
    risk, h = np.array([0.001, 0.2, 0.5, 0.93]), 1e-6
    eta, y = link.scale(risk), np.array([1.0, 0, 1, 0])
    above, below = link.loss_and_score(eta + h, y), link.loss_and_score(eta - h, y)
    assert link.risk(eta) == pytest.approx(risk)
    assert link.slope(eta) == pytest.approx((link.risk(eta + h) - link.risk(eta - h)) / (2 * h), rel=1e-4)
    assert link.loss_and_score(eta, y)[1] == pytest.approx((below[0] - above[0]) / (2 * h), rel=1e-5)
    assert link.information(eta, y) == pytest.approx((below[1] - above[1]) / (2 * h), rel=1e-4, abs=1e-7)
    assert link.information(eta) == pytest.approx(link.information(eta, risk))
