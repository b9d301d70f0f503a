"""Where splines put their knots, and how they go on beyond them, against bases of truncated powers."""

import numpy as np
import pytest

from tests.support.by_hand import logistic, natural_spline
from tests.support.runs import people, run

MAIN = people().assign(n=lambda frame: 1 + 2 * (frame.age > 60))
WIDER = people(200, seed=8).assign(age=lambda frame: 1.2 * frame.age - 10, n=1)


def natural(x, inner, boundary):
    return natural_spline(x / 50, np.array([boundary[0], *inner, boundary[1]]) / 50)


def powers(degree):
    def basis(x, inner, _boundary):
        hinges = [((x - knot) / 50).clip(0) ** degree for knot in inner]
        return np.column_stack([np.vander(x / 50, degree + 1), *hinges])

    return basis


@pytest.mark.usefixtures("project")
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("term", "basis", "shares", "boundary"),
    [
        ("ns(age, df = 3)", natural, [1 / 3, 2 / 3], (20, 85)),
        ("ns(age, df = 3, Boundary.knots = c(25, 70))", natural, [1 / 3, 2 / 3], (25, 70)),
        ("ns(age, df = 2, Boundary.knots = c(0, 100))", natural, [1 / 2], (0, 100)),
        ("0 + ns(age, df = 4, intercept = TRUE)", natural, [1 / 3, 2 / 3], (20, 85)),
        ("bs(age, df = 4, Boundary.knots = c(25, 70))", powers(3), [1 / 2], (25, 70)),
        ("bs(age, df = 4, degree = 1, Boundary.knots = c(25, 70))", powers(1), [1 / 4, 1 / 2, 3 / 4], (25, 70)),
        ("0 + bs(age, df = 4, degree = 2, intercept = TRUE)", powers(2), [1 / 2], (20, 85)),
    ],
)
def test_knots_are_quantiles_of_the_fitted_people_within_the_boundary(term, basis, shares, boundary, weighted):
    WIDER.to_csv("wider.csv", index=False)
    data = {"weights": "n"} if weighted else {}
    report = run(MAIN, f"y ~ {term}", data=data, samples={"wider": {"path": "wider.csv"}})
    everyone = MAIN.loc[MAIN.index.repeat(MAIN.n)] if weighted else MAIN
    inner = np.quantile(everyone.age[everyone.age.between(*boundary)], shares)
    fit = logistic(everyone.y, basis(everyone.age, inner, boundary))
    for sample, frame in (("main", MAIN), ("wider", WIDER)):
        expected = fit.predict(basis(frame.age, inner, boundary))
        assert report.risks(sample).to_numpy() == pytest.approx(expected, rel=1e-5)
