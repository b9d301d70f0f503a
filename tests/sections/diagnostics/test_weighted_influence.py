"""A record with a frequency stands for that many people, and influence is that of one of them."""

import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

from tests.support.runs import FORMULA, one, people, rows_of, run

RECORDS = people().assign(n=lambda frame: 2 + frame.family % 3 + 2 * (1 - frame.y))
REPEATED = RECORDS.loc[RECORDS.index.repeat(RECORDS.n)].reset_index(names="record")


def fit(frame):
    return smf.glm(FORMULA, frame, family=sm.families.Binomial()).fit()


def test_the_influence_refit_leaves_out_one_person_of_each_influential_record():
    whole = fit(REPEATED)
    persons = REPEATED.assign(distance=whole.get_influence().cooks_distance[0])
    top = persons.drop_duplicates("record").nlargest(10, "distance")
    shifts = abs(fit(REPEATED.drop(top.index)).params - whole.params) / whole.bse

    report = run(RECORDS, data={"weights": "n"}, diagnostics={"influence": True})
    assert rows_of(report, "influence").column("row") == list(top.record + 1)
    assert rows_of(report, "influence").column("cooks_distance") == pytest.approx(list(top.distance), rel=1e-4)
    refit = one(report, "influence_refit")
    assert refit["shift"] == pytest.approx(shifts.max(), rel=1e-4)
    assert refit["mean_leverage"] == pytest.approx(len(whole.params) / len(REPEATED))
