"""Clusters, strata and sampling weights, where they meet other samples, links and folds."""

import re
import warnings

import pytest

import reportgen
from tests.sections.performance.test_designs import DESIGNS, VISITS
from tests.support.generated import survey
from tests.support.reading_back import Page
from tests.support.runs import found, rows_of


def text_of(report, section):
    return " ".join(Page.of(report).sections[section].paragraphs)


def in_one_cluster(**spec):
    return reportgen.run({"data": DESIGNS["one cluster"], "model": {"formula": "y ~ eta"}, **spec}, VISITS, jobs=1)


def test_one_cluster_is_not_cross_validated():
    report = in_one_cluster()
    assert "cross_validation" not in Page.of(report).sections
    assert b"all in one cluster, so none can be held out" in report.files("html")["report.html"]
    assert not found(report, "troubled_refits")


def test_a_criterion_on_the_folds_of_one_cluster_does_not_pass():
    report = in_one_cluster(acceptance=[{"metric": "auc", "min": 0.5, "sample": "cross_validated"}])
    assert report.verdict == "fail"
    assert [row["sample"] for row in rows_of(report, "acceptance")] == ["cross_validated"]


def with_later_file(tmp_path, design, lacking):
    VISITS.drop(columns=lacking).to_csv(tmp_path / "later.csv", index=False)
    spec = {
        "profile": "credit",
        "data": DESIGNS[design],
        "outcome": {"column": "y"},
        "model": {"predictions": "p"},
        "samples": {"later": {"path": str(tmp_path / "later.csv")}},
    }
    return reportgen.run(spec, VISITS, jobs=1)


@pytest.mark.parametrize(("lacking", "is_said"), [(["w"], True), ([], False)])
def test_a_sample_without_the_weights_is_not_called_weighted(tmp_path, lacking, is_said):
    report = with_later_file(tmp_path, "weighted", lacking)
    for section in ("discrimination", "calibration"):
        assert ("Nothing is weighted in the later sample." in text_of(report, section)) == is_said
    assert ("The design is unknown in the later sample" in text_of(report, "grades")) == is_said


@pytest.mark.parametrize(("lacking", "is_said"), [(["site"], True), (["w"], False)])
def test_grade_tests_do_not_claim_clusters_that_a_sample_lacks(tmp_path, lacking, is_said):
    report = with_later_file(tmp_path, "survey", lacking)
    assert ("The clusters are unknown in the later sample" in text_of(report, "grades")) == is_said


@pytest.mark.parametrize("seed", [41, 75], ids=["negative expected events", "vast risks"])
def test_risks_outside_0_to_1_raise_no_warning_from_numpy(seed):
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always", RuntimeWarning)
        report = reportgen.run(*survey(seed), jobs=1)
    assert found(report, "risks_outside")
    assert [str(each.message) for each in raised if each.category is RuntimeWarning] == []


def test_the_ici_of_very_many_people_has_an_interval_with_a_width():
    frame = VISITS.assign(n=100_000, wrong=VISITS.p / 10)
    spec = {"data": {"weights": "n"}, "outcome": {"column": "y"}, "model": {"predictions": "wrong"}}
    lead = text_of(reportgen.run(spec, frame, jobs=1), "calibration")
    value, low, high = map(float, re.search(r"([\d.]+) percentage points \(95% CI (\S+) to (\S+)\)", lead).groups())
    assert low < high
    assert low <= value <= high
