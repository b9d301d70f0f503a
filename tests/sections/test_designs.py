"""What the reader is told under clusters, strata and sampling weights."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.support import by_hand, shown
from tests.support.reading_back import printed
from tests.support.runs import people
from tests.support.scenarios import brief, given, scaled, showing, summary
from tests.support.stored import Run, covers

FORMULA = "y ~ age + smoker + plan"
SECTIONS = showing(
    *"descriptives coefficients effects term_tests residuals influence collinearity specification".split(),
    *"replication comparison recalibration sample_size stability calibration".split(),
)
DESIGNS = {
    "independent": {},
    "clusters": {"cluster": "site"},
    "strata": {"strata": "area"},
    "weights": {"sampling_weights": "w"},
    "survey": {"cluster": "site", "strata": "area", "sampling_weights": "w"},
}


def sampled(rows, seed, n_sites=40):
    """Events were the likelier to be drawn, so the weights matter."""
    frame = people(rows, seed)
    return frame.assign(site=frame.index % n_sites + 100 * seed, w=(1 + frame.visits) * (3 - 2 * frame.y))


MAIN, LATER = sampled(500, seed=1), sampled(400, seed=2)


@cache
def study(design, n_sites=40):
    frame = pd.concat([sampled(500, 1, n_sites).assign(later=0), sampled(400, 2, n_sites).assign(later=1)])
    return Run(
        frame,
        data=DESIGNS[design],
        model={"formula": FORMULA},
        challengers={"rival": {"formula": "y ~ smoker"}},
        samples={"later": {"where": "later == 1"}},
        diagnostics=SECTIONS | {"bootstrap": {"resamples": 3}},
    )


def weighted_rate(frame):
    return np.average(frame.y, weights=frame.w)


# The data


def design_by_hand(frame):
    """Of the event rate, with Korn and Graubard's effective size."""
    rate, df = weighted_rate(frame), frame.site.nunique() - 1
    totals = (frame.w * (frame.y - rate) / frame.w.sum()).groupby(frame.site).sum()
    size = min(rate * (1 - rate) / (len(totals) * totals.var()), len(frame))
    return {"clusters": df + 1, "df": df, "effective_rows": size * (by_hand.Z / stats.t.ppf(0.975, df)) ** 2}


@covers("sampling")
def test_the_table_of_the_design():
    frame = MAIN.assign(area="all")
    run = Run(frame, data=DESIGNS["survey"], model={"formula": FORMULA})
    design = design_by_hand(frame)
    run.holds("sampling", design | {"sample": "main", "weighted": True, "strata": 1})
    columns = {"Sample": "Main", "Rows": 500, "Clusters": 40, "Strata": 1, "df": 39}
    columns |= {"Effective rows": design["effective_rows"], "Weighted event rate": weighted_rate(frame)}
    shown.assert_shows(run.page.table("How the rows were sampled"), {name: [cell] for name, cell in columns.items()})


def test_strata_cost_degrees_of_freedom_and_labels_are_read_within_them():
    frame = MAIN.assign(site=MAIN.index % 2)
    run = Run(frame, data=DESIGNS["survey"], model={"formula": FORMULA})
    run.holds("sampling", {"clusters": 8, "strata": 4, "df": 4})


def test_a_count_of_events_is_not_mistaken_for_the_populations_rate():
    page = study("weights").page
    seen, weighted = f"{MAIN.y.mean():.1%}", f"{weighted_rate(MAIN):.1%}"
    assert f"{MAIN.y.sum()} events ({seen} unweighted, {weighted} weighted)." in page["data"].lead
    assert seen in page.table("What became of every row").column("Event rate, unweighted")
    assert f"with {MAIN.y.sum()} events (a weighted rate of {weighted})." in page["summary"].text
    assert f"The weighted event rate is {weighted_rate(LATER):.1%}, against {weighted}." in page["stability"].lead


def test_descriptives_have_weighted_shares_beside_the_rows_seen():
    table = study("weights").page.table("Counts are of the rows seen; means, shares and differences are weighted.")
    events = MAIN[MAIN.y == 1]
    share = np.average(events.smoker, weights=events.w)
    assert table.cell("smoker: 1", "Event") == printed(events.smoker.sum(), share)


def test_the_brief_speaks_of_the_population():
    assert (
        "are weighted to stand for the population that they were drawn from. "
        f"Of every 100 there, {100 * weighted_rate(LATER):.0f} had the event."
    ) in brief(study("weights").report).text


def test_the_rows_left_out_are_compared_by_weighted_rates():
    is_lost = (MAIN.y == 1) & (MAIN.fold < 3) | (MAIN.index < 20)
    run = Run(MAIN.assign(age=MAIN.age.mask(is_lost)), data=DESIGNS["weights"], model={"formula": FORMULA})
    lost, kept = weighted_rate(MAIN[is_lost]), weighted_rate(MAIN[~is_lost])
    assert f"have a weighted event rate of {lost:.1%}, against {kept:.1%}" in run.page["data"].text


# The names of tests and methods


@pytest.mark.parametrize("design", DESIGNS)
def test_each_test_has_the_name_of_what_was_done(design):
    page, has_design = study(design).page, design != "independent"
    assert ("Every interval and test allows for this design." in page["data"].lead) == has_design
    assert ("Source and analysed rows" in page.facts) == has_design
    assert ("Design effect" in page.table("The fit of the primary").headers) == has_design
    assert ("DeLong p" in page.table("Each model against the primary").headers) != has_design
    assert ("DeLong" in page["comparison"].text + page.facts["Comparison of models"]) != has_design
    for name in ("term_tests", "comparison"):
        assert ("Rao–Scott likelihood-ratio" in page[name].lead) == has_design
    for caption in ("Dropping each term from the primary", "tests of the specification"):
        assert ("Adjusted χ²" in page.table(caption).headers) == has_design
    for method in ("Tests of terms", "Recalibration", "Population stability"):
        assert ("Rao and Scott" in page.facts[method]) == has_design
    assert ("weighted maximum likelihood" in page["models"].lead) == ("sampling_weights" in DESIGNS[design])


@pytest.mark.parametrize(
    ("design", "resamples", "in_summary"),
    [
        ("clusters", "A resample draws whole clusters. A", "Intervals allow for clustering by site."),
        ("strata", "A resample draws rows within each stratum. A", "Intervals allow for the strata of the sample."),
        ("weights", "1996). Rows keep their sampling weights.", "Results are weighted to stand for the population"),
        ("survey", "whole clusters within each stratum, one fewer than it has", "allow for the sampling design."),
    ],
)
def test_the_design_is_named_in_the_bootstrap_and_the_summary(design, resamples, in_summary):
    assert resamples in study(design).page.facts["Bootstrap"]
    assert in_summary in study(design).page["summary"].text


# Design effects


def copied(frame, times, **model):
    rows = pd.concat([frame.assign(person=frame.index)] * times)
    diagnostics = showing("sample_size", *model)
    return Run(rows, data={"cluster": "person"}, model={"formula": FORMULA, **model}, diagnostics=diagnostics)


def test_the_design_effect_is_that_of_a_sandwich():
    frame = MAIN.assign(person=MAIN.index // 5)
    frame[["y", "age"]] = frame.groupby("person")[["y", "age"]].transform("first")
    run = Run(frame, data={"cluster": "person"}, model={"formula": "y ~ age + smoker"})
    sandwich = {"cov_type": "cluster", "cov_kwds": {"groups": frame.person, "use_correction": False}}
    robust, assumed = by_hand.glm("y ~ age + smoker", frame, **sandwich), by_hand.glm("y ~ age + smoker", frame)
    effect = ((robust.bse / assumed.bse)[["age", "smoker"]] ** 2).mean() * 100 / 99
    run.holds("fit", {"design_effect": effect})
    assert run.page.table("The fit of the primary").column("Design effect") == [printed(effect)]


def test_copies_of_a_person_add_no_events_per_parameter():
    run = copied(people(100), times=5)
    per_parameter = 5 * people(100).y.sum() / 4 / run.rows("fit").design_effect[0]
    assert per_parameter == pytest.approx(people(100).y.sum() / 4, rel=0.15)
    assert f"Allowing for the design effect, the rarer outcome occurs {per_parameter:.1f} times" in run.page.text
    assert f"with the equivalent of {per_parameter:.1f} independent events" in run.page["sample_size"].lead


def test_the_overall_risk_needs_more_rows_where_only_the_outcome_is_clustered():
    frame = MAIN.assign(y=MAIN.groupby("site").y.transform("first"))
    run = Run(frame, data=DESIGNS["clusters"], model={"formula": "y ~ noise"}, diagnostics=showing("sample_size"))
    totals = (frame.y - frame.y.mean()).groupby(frame.site).sum()
    variance_of_one_row = len(totals) * totals.var() / len(frame)
    needed = run.rows("sample_size", test="overall_risk").needed[0]
    assert needed == pytest.approx(variance_of_one_row * (1.96 / 0.05) ** 2, rel=0.01)


def test_a_gap_between_links_is_judged_by_the_design_effect():
    run = copied(MAIN, times=5, links=["logit", "cauchit"])
    fits = run.rows("fit")
    gap = np.ptp(fits.aic)
    assert f"the AIC spans {gap:.1f}, or {gap / fits.design_effect[0]:.1f} when divided by" in run.page["links"].lead


# Very few clusters


def test_one_cluster_leaves_out_what_needs_a_test():
    page = study("clusters", n_sites=1).page
    for title in ("Tests of terms", "Specification", "Residuals", "Bootstrap"):
        assert page.facts[title].startswith("The rows are all in one cluster")
    assert page["coefficients"].lead.startswith("The rows are all in one cluster, so the coefficients carry no")
    assert page["influence"].lead.count(". ") == 0
    assert "LR p" not in page.table("Each model against the primary").headers
    assert "Intervals allow" not in page["summary"].text


def test_one_cluster_does_not_vouch_for_the_calibration():
    frame = scaled(1).assign(site=1)
    assert "no clear departure" in summary(given(frame)).text
    assert "no clear departure" not in summary(given(frame, data={"cluster": "site"})).text


def test_two_clusters_cannot_test_two_coefficients_at_once():
    lead = study("clusters", n_sites=2).page["coefficients"].lead
    assert lead.endswith("The design has too few degrees of freedom for Wald's test of plan.")


@pytest.mark.parametrize(
    ("data", "unit"), [({"cluster": "person", "strata": "ward"}, "cluster"), ({"strata": "person"}, "row")]
)
def test_strata_of_one_cannot_be_resampled(data, unit):
    run = Run(
        MAIN.assign(person=MAIN.index, ward=MAIN.index),
        data=data,
        model={"formula": FORMULA},
        diagnostics={"bootstrap": True},
    )
    assert run.page.facts["Bootstrap"] == f"Each stratum has only one {unit}, so every resample would be the same."


def test_a_shift_in_one_cluster_is_judged_by_its_size():
    new_site = LATER.assign(site=0, age=LATER.age + 30, later=1)
    spec = {"data": {"cluster": "site"}, "model": {"formula": FORMULA}, "samples": {"later": {"where": "later == 1"}}}
    run = Run(pd.concat([MAIN.assign(later=0), new_site]), **spec, diagnostics=showing("stability"))
    run.holds("stability", {"size": "large", "p_value": None}, variable="age")
    lead = run.page["stability"].lead
    assert "age has moved, with a PSI above 0.1. With all rows of a sample in one cluster, no shift can be" in lead


def test_rows_lost_in_one_cluster_are_not_tested():
    frame = MAIN.assign(age=MAIN.age.mask(MAIN.index < 100))
    for n_sites, n_findings in ((40, 1), (1, 0)):
        run = Run(frame.assign(site=frame.index % n_sites), data={"cluster": "site"}, model={"formula": FORMULA})
        assert sum(finding["rule"] == "dropped_event_rate" for finding in run.report.findings) == n_findings


def test_risks_that_equal_the_outcomes_leave_no_interval_for_their_ratio():
    run = Run(MAIN.assign(age=MAIN.y), data={"cluster": "site"}, model={"formula": "y ~ age"})
    run.holds("metrics", {"low": None, "high": None}, metric="observed_expected")


def test_stability_says_where_only_the_reference_is_weighted(tmp_path):
    LATER.drop(columns="w").to_csv(tmp_path / "later.csv", index=False)
    spec = {"data": {"sampling_weights": "w"}, "samples": {"later": {"path": str(tmp_path / "later.csv")}}}
    lead = Run(MAIN, **spec, model={"formula": FORMULA}, diagnostics=showing("stability")).page["stability"].lead
    weighted = np.average(MAIN.y, weights=MAIN.w)
    assert lead.endswith(f"The event rate is {LATER.y.mean():.1%}, against a weighted {weighted:.1%}.")
