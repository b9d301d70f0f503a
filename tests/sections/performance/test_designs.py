"""What the sections on performance show and say under clusters, strata and sampling weights."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from tests.sections.performance.accuracy import accuracy, net_benefit, smooth_function_of_means
from tests.support import shown
from tests.support.reading_back import Page, printed
from tests.support.runs import found, one, rows_of
from tests.support.scenarios import assert_raised, counts, given, showing
from tests.support.stored import Run

THRESHOLDS = [0.1, 0.3]
DESIGNS = {
    "plain": {},
    "clustered": {"cluster": "site"},
    "weighted": {"sampling_weights": "w"},
    "stratified": {"strata": "region"},
    "survey": {"cluster": "site", "strata": "region", "sampling_weights": "w"},
    "one cluster": {"cluster": "country"},
}
WITH_ERRORS = [name for name in DESIGNS if name != "one cluster"]


def visits(rows=1500, sites=12):
    rng = np.random.RandomState(5)
    frame = pd.DataFrame({"site": rng.randint(0, sites, rows), "eta": rng.normal(-1.2, 1, rows), "country": 1})
    frame["p"] = special.expit(frame.eta)
    frame["y"] = rng.binomial(1, special.expit(frame.eta + rng.normal(0, 0.4, sites)[frame.site]))
    frame["w"] = rng.lognormal(4, 0.5, rows) * (2 - frame.y)
    frame["region"] = frame.site % 3
    frame["area"] = np.where(frame.site == 0, "island", "mainland")
    frame["grade"] = pd.cut(frame.p, [0, 0.15, 0.3, 1], labels=list("ABC")).astype(str)
    frame["before"] = frame.grade.mask(rng.uniform(size=rows) < 0.2, "B")
    return frame


VISITS = visits()
AS_A_SURVEY = {"weights": VISITS.w.to_numpy(), "clusters": VISITS.site, "strata": VISITS.region}
SECTIONS = showing("discrimination", "calibration", "gains") | {
    "hosmer_lemeshow": {"g": 10},
    "classification": {"thresholds": THRESHOLDS},
    "decision_curve": {"thresholds": THRESHOLDS},
    "grades": {"column": "grade", "previous": "before", "initial_auc": 0.75},
    "subgroups": {"by": "area"},
}


@cache
def study(design):
    spec = {"outcome": {"column": "y"}, "model": {"predictions": "p"}, "diagnostics": SECTIONS}
    return Run(VISITS, data=DESIGNS[design], **spec)


def with_methods(page):
    return " ".join([page.text, *page.facts.values()])


def note_of(design, caption):
    return study(design).page.table(caption).note or ""


@pytest.mark.parametrize("design", WITH_ERRORS)
def test_each_method_is_named_only_where_it_is_used(design):
    page, is_plain = study(design).page, design == "plain"
    for textbook in ("DeLong", "Both take defaults as independent", "Fisher's exact test"):
        assert (textbook in with_methods(page)) == is_plain, textbook
    assert ("Rao and Scott's correction" in note_of(design, "The test for each")) != is_plain
    assert ("Effective rows" in page.table("Back-testing").headers) != is_plain
    assert ("Both rest on the effective rows" in page["grades"].text) != is_plain
    assert ("Obuchowski" in with_methods(page)) == ("cluster" in DESIGNS[design])
    assert ("within a cluster" in page["grades"].text) == ("cluster" in DESIGNS[design])


@pytest.mark.parametrize("design", WITH_ERRORS)
def test_only_weighted_numbers_are_called_so(design):
    page, is_weighted = study(design).page, "sampling_weights" in DESIGNS[design]
    captions = ["Discrimination in", "Observed and expected", "Classification at", "Lift by", "Migration from"]
    for caption in [*captions, "Performance by group"]:
        assert ("weight" in note_of(design, caption)) == is_weighted, caption
    assert ("not the defaults over the rows" in note_of(design, "Back-testing")) == is_weighted
    assert ("of the population" in page["classification"].lead) == is_weighted
    assert ("of the population" in page["gains"].lead) == is_weighted
    assert ("100 of the population" in page["decision_curve"].text) == is_weighted


def test_the_accuracy_of_a_survey():
    expected = accuracy(VISITS.y, VISITS.p, **AS_A_SURVEY)
    table = study("survey").page.table("Overall accuracy")
    assert table.cell("Main", "Brier score") == printed(*expected["brier"])
    assert table.cell("Main", "Scaled Brier score") == printed(*expected["scaled_brier"])
    assert table.cell("Main", "Nagelkerke") == printed(*expected["nagelkerke"])


def test_the_net_benefit_of_a_survey():
    expected = [100 * np.array(net_benefit(VISITS.y, VISITS.p, threshold=each, **AS_A_SURVEY)) for each in THRESHOLDS]
    column = study("survey").page.table("Net benefit").column("Acting on the model (95% CI)")
    assert column == [printed(*each) for each in expected]


def test_weighted_expected_events_stand_beside_weighted_observed_ones():
    groups = study("survey").rows("hosmer_lemeshow_groups")
    weights = VISITS.w / VISITS.w.mean()
    parts = VISITS.assign(observed=weights * VISITS.y, expected=weights * VISITS.p)
    by_group = parts.groupby(np.searchsorted(groups.highest + 1e-9, VISITS.p))
    columns = {
        "Group": range(1, 11),
        "Risk": list(zip(by_group.p.min(), by_group.p.max(), strict=True)),
        "Rows": by_group.size(),
        "Events": by_group.y.sum(),
        "Observed, weighted": by_group["observed"].sum(),
        "Expected, weighted": by_group["expected"].sum(),
    }
    shown.assert_shows(study("survey").page.table("Observed and expected events"), columns)
    assert study("survey").page["hosmer_lemeshow"].figures[0].panels[1].y.label == "Weighted events"


def test_a_grade_is_tested_on_its_effective_rows():
    table = study("survey").page.table("Back-testing")
    for grade, own in VISITS.groupby("grade"):
        design = {"weights": own.w.to_numpy(), "clusters": own.site, "strata": own.region}
        rate, _, high = smooth_function_of_means(lambda means: means[0], own[["y"]].to_numpy(), **design)
        size = rate * (1 - rate) * (stats.norm.ppf(0.975) / (high - rate)) ** 2
        p_value = stats.beta.cdf(np.average(own.p, weights=own.w), size * rate + 0.5, size * (1 - rate) + 0.5)
        assert table.cell(grade, "Defaults") == printed(own.y.sum())
        assert table.cell(grade, "Default rate") == printed(rate)
        assert table.cell(grade, "Effective rows") == printed(size)
        assert table.cell(grade, "Jeffreys p") == printed(p_value)


def test_a_subgroup_within_one_cluster_has_no_interval_and_says_so():
    section = study("clustered").page["subgroups"]
    (table,) = section.tables
    island = VISITS.query("area == 'island'")
    assert table.cell("island ‡", "O/E") == printed(island.y.sum() / island.p.sum())
    assert " to " in table.cell("mainland", "O/E")
    assert table.note == "‡ Within one cluster, so without an interval."
    assert section.lead.endswith("There is no interval or test for the group that lies within one cluster.")
    assert "‡" not in study("plain").page["subgroups"].text


def wards(events_in_the_first):
    """Twelve groups of four clusters. In all but the first, about the expected 20 of 100 have the event."""
    events = [events_in_the_first, *[[18, 19, 21, 22]] * 11]
    cells = [(f"g{g:02}", 4 * g + c, 0.2, 100, events[g][c]) for g in range(12) for c in range(4)]
    return given(counts("group ward p", *cells), data={"cluster": "ward"}, diagnostics={"subgroups": {"by": "group"}})


@pytest.mark.parametrize(
    ("events", "statuses"), [([18, 26, 34, 42], []), ([30, 36, 44, 50], ["note"]), ([38, 39, 41, 42], ["warn"])]
)
def test_a_subgroup_is_judged_by_the_t_of_its_interval(events, statuses):
    report = wards(events)
    ratios = np.array(events) / 20
    overall = (ratios.mean() + 11) / 12
    p_value = 2 * stats.t.sf(np.log(ratios.mean() / overall) * ratios.mean() / stats.sem(ratios), 3)
    assert (p_value < 0.05, 12 * p_value < 0.05) == (bool(statuses), statuses == ["warn"])
    assert [finding["status"] for finding in found(report, "subgroup_calibration")] == statuses
    assert (one(report, "subgroups", level="g00")["observed_expected_low"] > overall) == bool(statuses)


@pytest.mark.parametrize("name", [name for name in SECTIONS if name not in ("gains", "subgroups")])
def test_a_single_cluster_has_no_intervals_or_tests_and_says_why(name):
    section = study("one cluster").page[name]
    assert "a single cluster" in section.text
    assert "95% interval" not in section.text
    assert "p =" not in section.lead
    for table in section.tables:
        for header in set(table.headers) - {"Risk"}:
            assert not any(" to " in cell for cell in table.column(header)), header
        assert not {"p", "Jeffreys p", "Binomial p", "p of a fall"} & set(table.headers)


@pytest.mark.parametrize("metric", ["hosmer_lemeshow", "p_jeffreys", "p_binomial", "p_auc_decline"])
def test_a_single_cluster_passes_no_criterion_on_a_test(metric):
    spec = {"diagnostics": {"grades": SECTIONS["grades"]}, "acceptance": [{"metric": metric, "min": 0.05}]}
    report = given(VISITS, data=DESIGNS["one cluster"], **spec)
    assert report.verdict == "fail"
    assert set(rows_of(report, "acceptance").column("reason")) == {
        "the rows there form a single cluster, which allows no test"
    }


def test_a_single_cluster_does_not_excuse_a_miss():
    frame = counts("p", (0.05, 500, 50), (0.2, 500, 200)).assign(site=1)
    assert_raised(
        "observed_expected",
        given(frame, data={"cluster": "site"}, diagnostics=showing("calibration")),
        "warn",
        "Observed events are 2.00 times the number that the model expects in the main sample. "
        "The rows form a single cluster, so this cannot be tested against chance.",
        plain="Risks too low. The model expected fewer events than happened.",
        model="primary",
        sample="main",
        value=2,
        threshold=0.1,
    )


def test_a_sample_without_the_design_is_not_called_weighted(tmp_path):
    VISITS[["p", "y"]].to_csv(tmp_path / "other.csv", index=False)
    spec = {"samples": {"other": {"path": str(tmp_path / "other.csv")}}, "headline": "other"}
    page = Page.of(given(VISITS, data=DESIGNS["survey"], diagnostics=showing("discrimination", "gains"), **spec))
    assert "of the rows in the other sample" in page["gains"].lead
    assert "In a sample whose design is unknown, it is that of DeLong" in with_methods(page)


def test_the_decision_curve_says_where_a_benefit_may_be_none():
    frame = counts("p", (0.1, 200, 20), (0.6, 20, 11))
    section = Page.of(given(frame, diagnostics={"decision_curve": {"thresholds": [0.2, 0.5, 0.9]}}))["decision_curve"]
    assert section.lead.endswith("At 50%, the interval of its net benefit includes 0.")
    assert section.tables[0].column("Acting on the model")[-1] == "0.00"
    assert section.tables[0].note == "Where no row reaches the threshold, the net benefit is 0 and has no interval."


def test_three_unlike_clusters_show_little():
    frame = counts("site p", (1, 0.2, 400, 20), (2, 0.2, 400, 80), (3, 0.2, 400, 160))
    run = given(frame, data={"cluster": "site"}, diagnostics={"grades": True, "decision_curve": {"thresholds": 0.1}})
    page = Page.of(run)
    size = page.table("Back-testing").cell("All", "Effective rows")
    assert f"rows is only {size}, so a test that finds nothing shows little." in page["grades"].lead
    assert "shows little" not in study("clustered").page["grades"].lead
    assert one(run, "net_benefit")["low"] == pytest.approx(-1 / 9)  # if every intervention were needless


def test_events_in_one_cluster_leave_the_auc_without_an_interval():
    frame = VISITS.assign(y=VISITS.y * (VISITS.site == 1))
    sections = {"discrimination": True, "subgroups": {"by": "country"}}
    page = Page.of(given(frame, data=DESIGNS["clustered"], diagnostics=sections))
    assert "One cluster holds all the events or all the non-events" in page["discrimination"].lead
    assert page["subgroups"].tables[0].note.startswith("An AUC has no interval where one cluster holds all")
