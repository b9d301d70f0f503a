import numpy as np
import pytest

from reportgen.evaluation import grades
from reportgen.evaluation.stability import psi
from reportgen.evaluation.tallies import Rate


@pytest.mark.parametrize(("correlation", "critical"), [(0, 19), (0.05, 35), (0.1, 49)])
def test_critical_defaults_of_basel_working_paper_14(correlation, critical):
    def p_value(defaults):
        return grades.binomial_p(Rate(defaults / 1000, 1000), 0.01, correlation)

    assert p_value(critical) <= 0.01 < p_value(critical - 1)


def test_an_empty_bin_counts_as_half_a_row():
    assert psi(np.array([50, 50]), np.array([100, 0])) == pytest.approx(0.5 * np.log(2) + 0.495 * np.log(100))
