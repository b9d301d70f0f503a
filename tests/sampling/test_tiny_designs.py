"""Designs that are bad, or that hold almost no evidence."""

import numpy as np
import pytest

from reportgen.evaluation.stability import psi_p_value
from reportgen.sampling import splits
from reportgen.sampling.corrections import ShareEffect
from reportgen.sampling.design import Sampling
from tests.support.runs import FORMULA, estimates, one, refusal, rows_of, run
from tests.support.studies import DEVELOPMENT
from tests.support.surveys import SURVEY, survey

ROWS = survey(300)
EVERY_SECTION = DEVELOPMENT["diagnostics"] | {"cross_validation": False, "bootstrap": {"resamples": 2}}
TINY = {
    "one cluster": 1,
    "two clusters": ROWS.index % 2,
    "fewer clusters than coefficients": ROWS.index % 4,
    "all events in one cluster": ROWS.place.where(ROWS.y == 0, -1),
    "a cluster for each outcome": ROWS.y,
    "a subgroup in one cluster": ROWS.place.where(ROWS.area != "east", -1),
}
BETWEEN_0_AND_1 = {"auc", "brier", "ici"}


def clustered(name):
    spec = {"challengers": {"given": {"predictions": "risk"}}, "samples": {"later": {"where": "noise > 0.5"}}}
    return run(ROWS.assign(place=TINY[name]), data={"cluster": "place"}, diagnostics=EVERY_SECTION, **spec)


def has_interval(row, prefix=""):
    return bool(np.isfinite(row.get(f"{prefix}low", np.nan)))


def with_weight(value):
    return ROWS.assign(weight=[*ROWS.weight[:4], value, *ROWS.weight[5:]])


@pytest.mark.parametrize("name", TINY)
def test_a_tiny_design_gives_a_report_with_sound_intervals(name):
    report = clustered(name)
    assert report.files("html")
    for row in rows_of(report, "metrics").having("low"):
        assert row["low"] <= row["value"] <= row["high"], row
        assert row["high"] - row["low"] > 1e-3, row
        if row["metric"] in BETWEEN_0_AND_1:
            assert 0 <= row["low"] < row["high"] <= 1, row
    assert min(rows_of(report, "sampling").column("effective_rows")) >= 1
    assert len(rows_of(report, "metrics").having("low")) > 0 or name == "one cluster"


def test_one_cluster_allows_no_interval_and_no_test():
    report = clustered("one cluster")
    assert rows_of(report, "metrics").having("value")
    assert not rows_of(report, "metrics").having("low")
    for table in ("coefficients", "term_tests", "hosmer_lemeshow", "auc_tests", "recalibration"):
        assert not rows_of(report, table).having("p_value")


def test_events_in_one_cluster_leave_intervals_only_for_overall_levels():
    report = clustered("all events in one cluster")
    with_intervals = rows_of(report, "metrics").having("low").distinct("metric")
    assert set(with_intervals) == {"brier", "observed_expected", "calibration_in_the_large"}
    for table in ("auc_tests", "recalibration"):
        assert rows_of(report, table)
        assert not rows_of(report, table).having("p_value")


def test_a_subgroup_inside_one_cluster_has_no_interval():
    groups = rows_of(clustered("a subgroup in one cluster"), "subgroups").where(variable="area", sample="main")
    assert [group["level"] for group in groups if has_interval(group, "auc_")] == ["north", "south", "west"]


def test_more_coefficients_than_degrees_of_freedom_have_no_wald_test():
    frame = ROWS.assign(place=ROWS.index % 3)
    report = run(frame, "y ~ age + area", data={"cluster": "place"}, diagnostics={"coefficients": True})
    assert rows_of(report, "predictors").having("p_value").column("variable") == ["age"]


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (-1, "must lie between 0 and 1e+15, but 'weight' is -1 in data row 5"),
        (np.inf, "must lie between 0 and 1e+15, but 'weight' is inf in data row 5"),
        ("heavy", "'heavy' in data row 5"),
        (99_999_999, "'weight' is 1e+08 in data row 5, which is over 90% of all the weight"),
    ],
)
def test_an_impossible_weight_is_refused(value, cause):
    assert cause in refusal(with_weight(value), data=SURVEY)


def test_a_heavy_weight_is_kept():
    report = run(with_weight(ROWS.weight.sum()), data=SURVEY)
    assert one(report, "samples")["rows"] == len(ROWS)


@pytest.mark.parametrize(("column", "value"), [("weight", 0), ("weight", np.nan), ("site", np.nan), ("region", None)])
def test_a_row_without_its_place_in_the_design_is_counted_and_left_out(column, value):
    is_kept = ROWS.index % 50 > 0
    report = run(ROWS.assign(**{column: ROWS[column].where(is_kept, value)}), FORMULA, data=SURVEY)
    without = run(ROWS[is_kept], FORMULA, data=SURVEY)
    assert one(report, "flow", subject=column)["rows"] == 6
    assert estimates(report) == pytest.approx(estimates(without))
    errors, expected = (rows_of(each, "coefficients").column("std_error") for each in (report, without))
    assert errors == pytest.approx(expected)


def test_resamples_of_strata_of_two_people_vary_as_samples_do():
    rng = np.random.default_rng(0)
    values = rng.normal(size=40)
    sampling = Sampling(np.ones(40), strata=np.arange(40) // 2, stratum_sizes=np.full(20, 2.0))
    totals = [splits.resample(sampling, rng) @ values for _ in range(1000)]
    assert np.var(totals) == pytest.approx(((values[::2] - values[1::2]) ** 2).sum(), rel=0.15)


def test_the_folds_of_a_stratified_resample_hold_all_of_it():
    rng = np.random.default_rng(0)
    people = np.full(40, 2.0)
    resampled = splits.resample(Sampling(people, strata=np.arange(40) // 2, stratum_sizes=np.full(20, 4.0)), rng)
    folds = splits.resampled_folds(np.tile([0.0, 1], 20), people, resampled, 5, rng)
    assert np.sum(folds, axis=0) == pytest.approx(resampled)


def test_copies_do_not_make_an_empty_bin_more_significant():
    reference, other = np.array([50.0, 46, 4]), np.array([55.0, 45, 0])
    copied = psi_p_value(5 * reference, 5 * other, (ShareEffect(5), ShareEffect(5)))
    assert copied == pytest.approx(psi_p_value(reference, other))
