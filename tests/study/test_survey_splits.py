"""Hold-outs, folds and resamples of a survey, in whole runs."""

import numpy as np
import pytest

from reportgen.models.procedure import Procedure
from tests.support.runs import refusal, run
from tests.support.small_survey import DESIGN, survey

SURVEY = survey()
FORMULA = "y ~ age + smoker"
CLUSTER = [SURVEY.area, SURVEY.block]


@pytest.fixture
def refits(monkeypatch):
    """How often each fold's or resample's fit counts each row."""
    seen = []
    refit = Procedure.refit

    def recorded(self, people, *arguments, **options):
        seen.append(SURVEY.assign(copies=people).copies)
        return refit(self, people, *arguments, **options)

    monkeypatch.setattr(Procedure, "refit", recorded)
    return seen


def by_cluster(copies):
    """The copies of each cluster, which all its rows must share."""
    assert (copies.groupby(CLUSTER).nunique() == 1).all()
    return copies.groupby(CLUSTER).first()


def held_out(data, seed=1):
    report = run(SURVEY, FORMULA, data=data, samples={"test": {"fraction": 0.25}}, seed=seed)
    return SURVEY.record.isin(report.risks("test").index)


def test_a_holdout_takes_its_share_of_whole_clusters():
    assert by_cluster(held_out(DESIGN)).sum() == 12


def test_a_holdout_keeps_the_weights_of_its_rows():
    report = run(SURVEY, FORMULA, data=DESIGN, samples={"test": {"fraction": 0.25}})
    for name, sample in report.study.samples.items():
        weights = SURVEY.w[report.risks(name).index]
        assert sample.sampling.weights == pytest.approx(weights / weights.mean())


def test_each_whole_cluster_is_left_out_of_one_fold(refits):
    run(SURVEY, FORMULA, data=DESIGN, diagnostics={"cross_validation": {"folds": 4, "repeats": 1}})
    assert (sum(1 - by_cluster(copies) for copies in refits) == 1).all()
    assert [by_cluster(copies).sum() for copies in refits] == [36] * 4


def test_given_folds_may_part_strata_but_not_clusters():
    by_area = {"cross_validation": {"fold_column": "area"}}
    assert len(run(SURVEY, FORMULA, data=DESIGN, diagnostics=by_area).study.out_of_fold["primary"].attempts) == 4
    message = refusal(SURVEY, FORMULA, data=DESIGN, diagnostics={"cross_validation": {"fold_column": "fold"}})
    assert "diagnostics.cross_validation: 'fold' puts the cluster of data row" in message


def test_a_resample_draws_whole_clusters_within_each_stratum(refits):
    run(SURVEY, FORMULA, data=DESIGN, diagnostics={"bootstrap": {"resamples": 10}})
    assert len(refits) == 10
    for copies in map(by_cluster, refits):
        assert copies.groupby("area").sum().tolist() == pytest.approx([12] * 4)
        assert copies.min() == 0


def test_a_resample_of_people_keeps_the_size_of_each_stratum_and_favours_no_weight(refits):
    run(SURVEY, FORMULA, data={"sampling_weights": "w", "strata": "area"}, diagnostics={"bootstrap": {"resamples": 20}})
    for copies in refits:
        assert copies.groupby(SURVEY.area).sum().tolist() == SURVEY.groupby("area").size().tolist()
    assert np.mean([copies[SURVEY.plan == "Plus"].mean() for copies in refits]) == pytest.approx(1, abs=0.07)


@pytest.mark.parametrize("seed", range(3))
def test_a_holdout_takes_its_share_of_each_stratum(seed):
    assert by_cluster(held_out(DESIGN, seed)).groupby("area").sum().between(2, 4).all()
    of_people = held_out({"strata": "area"}, seed).groupby(SURVEY.area)
    assert of_people.sum().tolist() == pytest.approx(list(of_people.size() / 4), abs=2)


def test_each_fold_takes_its_share_of_each_stratum(refits):
    run(SURVEY, FORMULA, data=DESIGN, diagnostics={"cross_validation": {"folds": 4, "repeats": 3}})
    for copies in refits:
        assert by_cluster(copies).groupby("area").sum().between(8, 10).all()
