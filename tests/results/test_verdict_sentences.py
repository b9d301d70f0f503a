"""The verdict speaks of the model, the sample and the rows that it rests on."""

import numpy as np
import pandas as pd
import pytest

from tests.support import scenarios
from tests.support.reading_back import Page
from tests.support.runs import found, people, rows_of, run
from tests.support.scenarios import LATER, brief, counts, given, parts, ranked, samples, showing, summary

AUC = {"metric": "auc", "min": 0.7}


def verdict(report):
    return summary(report).paragraphs[0]


@pytest.mark.parametrize(
    ("criteria", "words"),
    [
        ([AUC | {"model": "rival"}], "Pass. The criterion is met. No criterion is set for the primary model."),
        (
            [{"metric": "auc", "min": 0.8, "model": "rival"}],
            "Fail. The criterion is missed: AUC of the challenger 'rival'. No criterion is set for the primary model.",
        ),
        ([AUC | {"model": "rival"}, AUC], "Fail. 1 of the 2 criteria is missed: AUC."),
    ],
)
def test_a_criterion_on_a_challenger_is_not_credited_to_the_model(criteria, words):
    frame = ranked(0.75, 200).assign(good=lambda each: each.p, p=0.5)
    report = given(frame, challengers={"rival": {"predictions": "good"}}, acceptance=criteria)
    assert verdict(report).startswith(f"{words} In the main sample, the primary model")


def test_a_miss_outside_the_sample_under_review_names_its_sample_and_its_source(tmp_path):
    ranked(0.6, 200).to_csv(tmp_path / "now.csv")
    ranked(0.75, 200).to_csv(tmp_path / "before.csv")
    earlier = {"earlier": {"path": str(tmp_path / "before.csv")}}
    report = given(None, data={"path": str(tmp_path / "now.csv")}, samples=earlier, acceptance=[AUC])
    assert verdict(report).startswith("Fail. The model misses its criterion: AUC in the main sample. In the earlier")
    assert "Sources: now.csv and before.csv." in summary(report).text


def test_a_result_on_too_few_events_is_not_called_the_worst():
    frame = parts(main=ranked(0.75, 200), small=ranked(0.8, 15))
    text = str(summary(given(frame, samples=samples("small"), acceptance=[AUC])).tables[0].rows)
    assert "Small (1 of 2; too few events)" in text


@pytest.mark.parametrize(("gaps", "told"), [(600, True), (300, False)])
def test_the_verdict_says_when_most_rows_were_left_out(gaps, told):
    frame = pd.concat([ranked(0.75, 200), counts("p", (np.nan, gaps, gaps // 2))])
    report = given(frame, acceptance=[AUC])
    for text in (verdict(report), brief(report).text):
        assert ("Only 40.0% of the eligible rows could be analysed." in text) == told
        assert ("eligible" in text) == told


def visits(patients_with_event):
    """Forty patients with thirty visits each."""
    frame = pd.DataFrame({"patient": np.repeat(np.arange(40), 30), "p": np.tile(np.linspace(0.1, 0.2, 30), 40)})
    frame["y"] = (frame.patient < patients_with_event) * 1
    return frame.assign(p=frame.p + 0.08 * frame.y)


@pytest.mark.parametrize(("patients", "expected"), [(4, "warn"), (20, "pass"), (21, "warn")])
def test_a_cluster_whose_rows_share_an_outcome_counts_once(patients, expected):
    report = given(visits(patients), data={"cluster": "patient"}, acceptance=[AUC])
    assert report.verdict == expected
    (finding,) = found(report, "few_events")
    assert finding["value"] == min(patients, 40 - patients)
    assert ("in the main sample, counted by cluster, the evidence" in verdict(report)) == (expected == "warn")


def test_a_few_large_clusters_with_both_outcomes_are_not_few_events():
    frame = ranked(0.75, 200).assign(hospital=np.arange(400) % 4)
    report = given(frame, data={"cluster": "hospital"}, acceptance=[AUC])
    assert report.verdict == "pass"
    assert not found(report, "few_events")


def test_a_small_number_of_clusters_with_the_event_is_withheld():
    report = given(visits(4), data={"cluster": "patient"}, document={"min_cell": 11})
    (finding,) = found(report, "few_events")
    assert finding["value"] is None
    assert np.isnan(rows_of(report, "review")[0]["distinct"])
    assert "4 events" not in Page.of(report).text


def test_cross_validation_is_not_called_in_order_where_its_rows_show_a_misfit():
    frame = counts("x", (0, 400, 80), (1, 400, 240), (2, 400, 240), (3, 400, 320)).assign(fold=np.arange(1600) % 5)
    diagnostics = {"cross_validation": {"fold_column": "fold"}, "hosmer_lemeshow": True}
    text = verdict(run(frame, "y ~ x", diagnostics=diagnostics))
    assert "depart from the observed rates" in text
    assert "no clear departure" not in text


def test_equal_aucs_are_no_range_and_all_six_samples_are_not_the_first_six():
    names = [f"site{i}" for i in range(6)]
    report = given(parts(**dict.fromkeys(["main", *names], ranked(0.75, 200))), samples=samples(*names))
    assert "The AUC is 0.750 in each sample." in verdict(report)
    assert "The first" not in summary(report).text


def test_warnings_on_performance_come_before_those_on_the_data_and_the_model():
    frame = people(1500).assign(twice=lambda each: 2 * each.age)
    frame.loc[:300, "dose"] = np.nan
    report = run(frame, "y ~ age + twice + dose", diagnostics=showing("discrimination"))
    warned = [finding["rule"] for finding in report.findings if finding["status"] == "warn"]
    assert [rule for rule in warned if rule != "dropped_event_rate"] == ["discrimination", "dropped_rows", "aliased"]


def test_the_brief_does_not_give_a_stated_rate_as_observed():
    text = brief(given(scenarios.scaled(1), data={"population_rate": 0.05})).text
    assert "are weighted to stand for the population that the author states. Of every" in text
    assert "cases that it was checked on," not in text


def test_the_event_rate_is_compared_with_that_of_the_named_reference():
    frame = parts(main=scenarios.scaled(1), later=counts("p", (0.1, 200, 20), (0.4, 200, 100)), base=ranked(0.75, 200))
    stability = {"stability": {"reference": "base"}}
    report = given(frame, samples=LATER | samples("base"), diagnostics=stability)
    assert "The event rate is 30.0%, against 50.0%." in Page.of(report)["stability"].text


@pytest.mark.parametrize(("bounds", "expected"), [({"min": 0.3}, "fail"), ({"warn_min": 0.3}, "warn")])
def test_a_reversed_ranking_does_not_meet_a_criterion_on_ks(bounds, expected):
    frame, criteria = ranked(0.75, 200), [{"metric": "ks", **bounds}]
    assert given(frame, acceptance=criteria).verdict == "pass"
    report = given(frame.assign(p=1 - frame.p), acceptance=criteria)
    assert report.verdict == expected
    assert "KS is 0.500 in the main sample, but in the wrong direction" in found(report, "acceptance")[0]["message"]
    assert "KS, in the wrong direction" in str(summary(report).tables[0].rows)
    assert found(report, "discrimination")[0]["status"] == "warn"


def test_a_narrow_interval_of_a_ratio_keeps_a_width():
    frame = counts("x", (0, 200, 50), (1, 200, 100)).assign(w=10**5)
    text = Page.of(run(frame, "y ~ x", data={"weights": "w"}, diagnostics=showing("coefficients"))).text
    assert "is 3.000 (95% CI 2.996 to 3.004)" in text


def test_a_criterion_on_the_psi_of_points_calls_them_a_score():
    frame = parts(main=ranked(0.75, 200), later=ranked(0.75, 200)).rename(columns={"p": "points"})
    criteria = [{"metric": "psi", "variable": "(risk)", "max": 0.1}]
    report = scenarios.scored(frame, "riskier", samples=LATER, diagnostics=showing("stability"), acceptance=criteria)
    assert "PSI, the score" in str(summary(report).tables[0].rows)
