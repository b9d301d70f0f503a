"""Under clusters and sampling weights, `min_cell` goes by people, and what it leaves is still right."""

import json
import math
from functools import cache

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen.study.bins import Bins, Distribution
from reportgen.study.blurring import blur
from tests.support.runs import found, metric, one, people, rows_of, run

LEAST = 11
PRIVATE = {"min_cell": LEAST}
WEIGHTED = {"sampling_weights": "w"}
LATER = {"later": {"where": "fold == 1"}}


def survey(n_rows=1500):
    return people(n_rows).assign(w=lambda frame: 1 + frame.visits + 4 * frame.smoker)


def model_of(report):
    return json.loads(report.files("json")["model.json"])


@cache
def graded(least):
    """Grade A has six people who weigh much. Grade E has 300 who weigh as little as three."""
    cells = [("A", 0.02, 6, 2, 100), ("B", 0.05, 300, 20, 1), ("C", 0.1, 300, 30, 1), ("D", 0.2, 300, 60, 1)]
    cells += [("E", 0.3, 300, 90, 0.01), ("F", 0.4, 300, 120, 1)]
    rows = [(grade, risk, int(i < events), w) for grade, risk, size, events, w in cells for i in range(size)]
    frame = pd.DataFrame(rows, columns=["grade", "pd", "y", "w"])
    spec = {"profile": "credit", "outcome": {"column": "y"}, "model": {"predictions": "pd"}, "data": WEIGHTED}
    spec |= {"diagnostics": {"grades": {"column": "grade"}, "decision_curve": {"thresholds": [0.03, 0.25]}}}
    report = reportgen.run(spec | {"document": {"min_cell": least}}, frame, jobs=1)
    assert not report.crashed
    return report


def test_a_grade_is_small_by_its_people_and_not_by_its_weight():
    heavy, light = (one(graded(LEAST), "grades", grade=grade) for grade in "AE")
    assert all(math.isnan(heavy[key]) for key in ("rows", "events", "observed", "effective_rows", "low", "high"))
    assert (light["rows"], light["events"], light["observed"]) == (300, 90, pytest.approx(0.3))
    assert light["effective_rows"] == round(one(graded(0), "grades", grade="E")["effective_rows"])


def test_weighted_events_and_limits_go_with_their_counts():
    hidden = rows_of(graded(LEAST), "hosmer_lemeshow_groups").where(withheld=True)
    assert hidden
    assert not hidden.having("weighted_events")
    assert not one(graded(0), "net_benefit", threshold=0.03).get("withheld")
    few_below, many_below = rows_of(graded(LEAST), "net_benefit")
    assert all(math.isnan(few_below[key]) for key in ("net_benefit", "low", "high"))
    assert many_below == one(graded(0), "net_benefit", threshold=0.25)


@pytest.mark.parametrize("table", ["roc_curve", "cap_curve"])
def test_a_curve_is_cut_by_people(table):
    def points(least):
        return {(row["x"], row["y"]) for row in rows_of(graded(least), table)}

    after_the_light_grade = sorted(points(0))[2]
    before_the_heavy_grade = sorted(points(0))[-2]
    assert after_the_light_grade in points(LEAST)
    assert before_the_heavy_grade not in points(LEAST)
    assert points(LEAST) < points(0)


def test_limits_are_rounded_with_their_measures():
    for name in ("brier", "scaled_brier", "nagelkerke", "ici"):
        exact, shown = (one(graded(least), "metrics", metric=name) for least in (0, LEAST))
        for key in ("value", "low", "high"):
            assert shown[key] == round(shown[key], 5) == pytest.approx(exact[key], abs=6e-4, nan_ok=True)


def test_corrected_measures_do_not_repeat_rounded_ones_in_full():
    frame = people().assign(plan=lambda f: f.plan.mask(f.index < 8, "Trial"))
    diagnostics = {"bootstrap": {"resamples": 5}, "calibration": True, "discrimination": True}
    report = run(frame, "y ~ plan", {"penalty": "firth"}, diagnostics=diagnostics, document=PRIVATE)
    assert one(report, "optimism", metric="auc")["apparent"] == metric(report, "auc") == round(metric(report, "auc"), 3)
    corrected = one(report, "metrics", metric="auc", sample="optimism_corrected")
    assert [corrected[key] for key in ("low", "high")] == [round(corrected[key], 3) for key in ("low", "high")]


def test_two_measures_do_not_give_the_rows_of_a_nearly_complete_challenger():
    frame = people().assign(noise=lambda f: f.noise.mask(f.index < 3))

    def rate_variance(least):
        report = run(frame, challengers={"more": {"formula": "y ~ age + noise"}}, document={"min_cell": least})
        return metric(report, "brier", model="more") / (1 - metric(report, "scaled_brier", model="more"))

    exact = pytest.approx(frame.y[3:].var(ddof=0), rel=1e-9)
    assert rate_variance(0) == exact
    assert rate_variance(LEAST) != exact


def test_a_sample_with_few_events_keeps_only_its_clusters():
    spec = {"data": WEIGHTED | {"cluster": "family"}, "samples": {"young": {"where": "age < 22"}}}
    full, cut = (run(survey(), **spec, document={"min_cell": least}) for least in (0, LEAST))
    assert 0 < one(full, "samples", sample="young")["events"] < LEAST
    design = one(cut, "sampling", sample="young")
    assert design["clusters"] == one(full, "sampling", sample="young")["clusters"]
    assert math.isnan(design["effective_rows"])
    assert math.isnan(one(cut, "samples", sample="young")["population_rate"])
    assert b"nan" not in cut.files("html")["report.html"].split(b"<body")[1].lower().split()


@pytest.mark.parametrize("columns", [["y"], []], ids=["with an outcome", "without"])
def test_the_design_of_a_tiny_sample_does_not_count_its_rows(project, columns):
    frame = survey().assign(person=range(1500))
    frame.loc[:6, ["age", "w", "person", *columns]].to_csv("tiny.csv", index=False)
    spec = {"data": WEIGHTED | {"cluster": "person"}, "samples": {"tiny": {"path": "tiny.csv"}}}
    report = run(frame, "y ~ age", **spec, document=PRIVATE)
    design = one(report, "sampling", sample="tiny")
    assert math.isnan(design["clusters"])
    assert math.isnan(design["df"])
    assert [each["value"] for each in found(report, "few_clusters")] == [None]
    assert report.files("html")


def test_degrees_of_freedom_do_not_count_the_few_rows_that_left():
    frame = survey().assign(stratum=lambda f: f.index % 20, dose=lambda f: f.dose.mask(f.index < 3))
    cut = run(frame, data={"strata": "stratum"}, document={"min_cell": LEAST})
    assert one(cut, "sampling")["df"] == one(cut, "samples")["rows"] - 20


def test_shares_of_bins_stay_weighted_and_tell_no_total():
    frame = survey().assign(dose=lambda f: f.dose.mask((f.index < 4) & (f.fold > 1)))
    spec = {"data": WEIGHTED, "samples": LATER, "diagnostics": {"stability": True}}
    full, cut = (run(frame, **spec, document={"min_cell": least}) for least in (0, LEAST))
    exact, shown = (rows_of(report, "stability_bins").where(variable="smoker") for report in (full, cut))
    assert not shown.having("records")
    assert shown.column("reference_share") == pytest.approx(exact.column("reference_share"), abs=1e-3)
    analysed = one(cut, "samples", sample="main")["rows"]
    as_rows = np.array(shown.column("reference_share")) * analysed
    assert as_rows == pytest.approx(as_rows.round())
    psi = one(full, "stability", variable="smoker")["psi"]
    assert one(cut, "stability", variable="smoker")["psi"] == round(psi, 3)


def on_trial(n_people):
    """Whoever is on the plan Trial would otherwise be on Plus."""
    frame = survey()
    frame.loc[frame.query("plan == 'Plus'").index[:n_people], "plan"] = "Trial"
    return frame


def developed(frame, least, **data):
    return run(frame, "y ~ plan + age", {"penalty": "firth"}, WEIGHTED | data, document={"min_cell": least})


def test_a_saved_model_has_the_same_weights_whatever_a_small_level_holds():
    first, second = (model_of(developed(on_trial(n), LEAST))["baseline"]["distributions"]["plan"] for n in (2, 9))
    assert (first["counts"], first["mean_weights"]) == (second["counts"], second["mean_weights"])
    assert np.dot(first["counts"], first["mean_weights"]) == pytest.approx(1500, rel=0.005)
    for number in (*first["mean_weights"], *first["design_effect"].values()):
        assert number == float(f"{number:.3g}")


def test_a_given_weighted_model_is_blurred_as_a_developed_one_and_only_once(project):
    frame = on_trial(7)
    developed(frame, 0).write("full", "json")
    developed(frame, LEAST).write("blurred", "json")
    for folder in ("full", "blurred"):
        report = run(survey(), None, {"coefficients": f"{folder}/model.json"}, WEIGHTED, document=PRIVATE)
        assert model_of(report) == json.loads((project / "blurred/model.json").read_text())
        assert report.results.provenance.get("model_blurred", False) == (folder == "full")


@pytest.mark.parametrize(("n_events", "weight", "is_withheld"), [(8, 20, True), (200, 0.02, False)])
def test_a_given_models_event_rate_is_judged_by_its_people(project, n_events, weight, is_withheld):
    frame = people().assign(y=lambda f: (f.index < n_events) * 1, w=lambda f: np.where(f.y, weight, 1))
    run(frame, "y ~ age", data=WEIGHTED).write("developed", "json")
    report = run(people(), None, {"coefficients": "developed/model.json"}, document=PRIVATE)
    baseline = model_of(report)["baseline"]
    assert (baseline["event_rate"] is None) == ("events" not in baseline) == is_withheld
    assert math.isnan(one(report, "baseline")["rate"]) == is_withheld


def test_blurring_again_pools_no_further_bin():
    """The second smallest bin takes up so much of the small one that it is no longer the second smallest."""
    once = blur(Distribution(Bins(levels=("a",)), (9, 28, 30), (3.0, 1.0, 0.4)), LEAST)
    assert (once.counts, once.mean_weights) == ((5.5, 31.5, 30), (1.49, 1.49, 0.4))
    assert blur(once, LEAST) == once
