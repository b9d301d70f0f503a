import pytest

from tests.support.runs import found, one, people, refusal, rows_of, run

HELD = {
    "samples": {"north": {"where": 'area == "north"'}},
    "diagnostics": {"cross_validation": True, "stability": True, "grades": True},
}


@pytest.mark.parametrize(
    ("bounds", "verdict"),
    [
        ({"min": 0.6}, "pass"),
        ({"min": 0.6, "warn_min": 0.95}, "warn"),
        ({"min": 0.95}, "fail"),
        ({"max": 0.6}, "fail"),
        ({"warn_max": 0.6}, "warn"),
    ],
)
def test_the_verdict_follows_the_bounds(bounds, verdict):
    assert run(acceptance=[{"metric": "auc", **bounds}]).verdict == verdict


def test_a_value_on_its_bound_passes_and_a_near_miss_shows_its_digits():
    frame = people().assign(risk=0.5, y=lambda f: (f.index % 2).astype(int))
    spec = {
        "model": {"predictions": "risk"},
        "outcome": {"column": "y"},
        "acceptance": [{"metric": "brier", "max": 0.25}],
    }
    assert run(frame, None, **spec).verdict == "pass"
    assert "0.250001" in run(frame.assign(risk=0.501), None, **spec).findings[0]["message"]


@pytest.mark.parametrize(
    ("name", "spec", "samples"),
    [
        ("auc", {}, ["main"]),
        ("auc", HELD, ["north", "cross_validated"]),
        ("hosmer_lemeshow", HELD, ["north", "cross_validated"]),
        ("observed_expected", HELD, ["north"]),
        ("psi", HELD, ["north"]),
    ],
)
def test_a_criterion_applies_to_the_rows_that_were_not_fitted(name, spec, samples):
    assert rows_of(run(acceptance=[{"metric": name, "min": 0}], **spec), "acceptance").distinct("sample") == samples


def test_what_cannot_be_computed_does_not_pass():
    frame = people().assign(y=lambda f: f.y * (f.area != "north"))
    report = run(frame, acceptance=[{"metric": "auc", "min": 0, "sample": "north"}], **HELD)
    assert report.verdict == "fail"
    assert (
        "is not assessed in the north sample, because all rows there have the same outcome"
        in report.findings[0]["message"]
    )


@pytest.mark.parametrize(
    ("criterion", "says"),
    [
        ({"metric": "acu"}, "'auc'"),
        ({"metric": "auc", "sample": "nrth"}, "'north'"),
        ({"metric": "auc", "model": "other"}, "no model"),
        ({"metric": "auc", "g": 10}, "does not apply"),
        ({"metric": "hosmer_lemeshow", "g": 40}, "no g"),
        ({"metric": "p_jeffreys", "grade": "Z"}, "no grade"),
        ({"metric": "psi", "variable": "agee"}, "'age'"),
        ({"metric": "calibration_slope", "sample": "main"}, "by construction"),
        ({"metric": "auc", "max": -1}, "must rise"),
    ],
)
def test_a_criterion_that_could_never_match_is_refused(criterion, says):
    assert says in refusal(acceptance=[{"min": 0, **criterion}], **HELD)


def test_the_spec_can_change_a_built_in_threshold():
    assert found(run(thresholds={"discrimination": 0.9}), "discrimination")[0]["threshold"] == 0.9
    assert not found(run(thresholds={"discrimination": 0.5}), "discrimination")


def test_findings_are_identified_by_rule_model_sample_and_subject():
    criteria = [{"metric": "auc", "min": 0.5}, {"metric": "auc", "max": 0.9}, {"metric": "psi", "max": 0.1}]
    findings = run(
        model={"links": ["logit", "identity", "log"]}, profile="credit", acceptance=criteria, **HELD
    ).findings
    assert len({(f["rule"], f["model"], f["sample"], f["subject"]) for f in findings}) == len(findings)


def test_a_large_sample_is_judged_by_the_large_sample_test():
    report = run(people().assign(n=2000), data={"weights": "n"}, diagnostics={"hosmer_lemeshow": True})
    (finding,) = [finding for finding in report.findings if finding["rule"] == "hosmer_lemeshow"]
    assert finding["value"] == one(report, "hosmer_lemeshow", g=10)["p_large_sample"]


@pytest.mark.parametrize("rarer_outcome", [0, 1])
@pytest.mark.parametrize(("count", "status"), [(19, "warn"), (20, "pass")])
def test_resampling_earns_no_pass_on_fewer_than_twenty_of_either_outcome(rarer_outcome, count, status):
    frame = people(150)
    is_rare = frame.age.add(20 * frame.noise).rank(method="first") <= count
    frame["y"] = (is_rare == rarer_outcome).astype(int)
    samples = ["main", "cross_validated", "optimism_corrected"]
    report = run(
        frame,
        "y ~ age",
        diagnostics={"cross_validation": {"folds": 3, "repeats": 1}, "bootstrap": {"resamples": 20}},
        acceptance=[{"metric": "auc", "min": 0.5, "sample": sample} for sample in samples],
    )
    assert {row["sample"]: row["status"] for row in rows_of(report, "acceptance")} == dict.fromkeys(samples, status)
    assert report.verdict == status
