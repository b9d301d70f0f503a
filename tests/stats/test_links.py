import numpy as np
import pytest

from reportgen.stats.links import LINKS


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
