import numpy as np
import pytest

from reportgen.stats.weighted import Ordered, cut_points, quantiles, tally

SHARES = np.linspace(0, 1, 21)
VALUES = np.random.default_rng(0).normal(size=61).round(2)


def test_each_kind_of_quantile_is_numpys_of_the_repeated_rows():
    people = np.arange(len(VALUES)) % 4
    expected = pytest.approx(np.quantile(np.repeat(VALUES, people), SHARES))
    assert quantiles(VALUES, people, SHARES) == expected
    assert Ordered(VALUES, people).quantiles(SHARES) == expected
    assert cut_points(*tally(VALUES, people), 20) == expected


@pytest.mark.parametrize("weight", [1 - 1e-14, 1 + 1e-14])
def test_weights_that_are_one_but_for_rounding_give_the_plain_quantiles(weight):
    assert quantiles(VALUES, np.full(len(VALUES), weight), SHARES) == pytest.approx(np.quantile(VALUES, SHARES))
