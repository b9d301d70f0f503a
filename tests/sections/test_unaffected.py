"""What is said and drawn of one model, link and sample does not depend on which others are in the report.

The other tests check the simple report by hand. Here the extra model, link or sample is very different, so a sentence
or a chart that took its numbers would change.
"""

import re
from functools import cache

import numpy as np
import pytest

from tests.support.reading_back import Page
from tests.support.runs import people, run
from tests.support.scenarios import brief, parts, samples, scored, showing

MAIN = people(500, seed=21)
LATER = people(400, seed=22).assign(age=lambda frame: frame.age + 12)
ODD = people(300, seed=23).assign(y=lambda frame: 1 - frame.y, dose=lambda frame: 3 * frame.dose)
FORMULA = "y ~ age + dose + smoker"
RIVAL = {"formula": "y ~ noise + smoker"}
PERFORMANCE = ["discrimination", "calibration", "hosmer_lemeshow", "classification", "decision_curve", "gains"]
OF_A_SAMPLE = [*PERFORMANCE, "grades", "subgroups", "stability", "recalibration"]
OF_THE_FIT = ["descriptives", "coefficients", "effects", "term_tests", "residuals", "influence", "collinearity"]
SECTIONS = [*OF_A_SAMPLE, *OF_THE_FIT, "sample_size", "specification"]


def study(frames=None, model=None, **spec):
    frames = frames or {"later": LATER}
    diagnostics = showing(*SECTIONS, "comparison") | {"subgroups": {"by": "plan"}}
    frame = parts(main=MAIN, **frames)
    return run(frame, FORMULA, model, samples=samples(*frames), diagnostics=diagnostics, **spec)


REPORTS = {
    "alone": study,
    "challenged": lambda: study(challengers={"rival": RIVAL}),
    "more links": lambda: study(
        model={"links": ["logit", "cloglog"]}, challengers={"rival": RIVAL | {"links": ["logit", "cloglog"]}}
    ),
    "another sample": lambda: study({"odd": ODD, "later": LATER}, challengers={"rival": RIVAL}, headline="later"),
}


@cache
def report(name):
    return REPORTS[name]()


@cache
def page(name):
    return Page.of(report(name))


def drawn(chart):
    return chart.texts, [(mark.kind, mark.places.tolist()) for mark in chart.marks()]


def charts(section):
    return [(figure.caption, *drawn(chart)) for figure in section.figures for chart in figure.panels]


def tables(section):
    return [(table.caption, table.headers, table.rows, table.note) for table in section.tables]


def content(section):
    return section.lead, tables(section), charts(section)


def findings(section):
    return [re.sub(r" §.*", "", finding.text) for finding in section.findings]


@pytest.mark.parametrize("name", [name for name in SECTIONS if name != "decision_curve"])
def test_a_challenger_changes_nothing_that_a_section_shows_of_the_primary_model(name):
    assert content(page("challenged")[name]) == content(page("alone")[name])


def test_a_challenger_only_adds_its_line_to_the_decision_curve():
    alone, challenged = page("alone")["decision_curve"], page("challenged")["decision_curve"]
    assert (challenged.lead, tables(challenged)) == (alone.lead, tables(alone))
    for chart, other in zip(alone.figures[0].panels, challenged.figures[0].panels, strict=True):
        assert drawn(other)[1][:-1] == drawn(chart)[1]


@pytest.mark.parametrize("name", [*SECTIONS, "comparison"])
def test_a_further_link_changes_no_other_section(name):
    with_links, without = page("more links")[name], page("challenged")[name]
    assert content(with_links) == content(without)
    assert findings(with_links) == findings(without)


@pytest.mark.parametrize("name", ["challenged", "more links", "another sample"])
def test_the_summary_and_the_brief_keep_to_the_primary_model_in_the_sample_under_review(name):
    summary, alone = page(name)["summary"], page("alone")["summary"]
    assert (summary.cards, charts(summary)) == (alone.cards, charts(alone))
    assert summary.paragraphs[1] == alone.paragraphs[1]
    assert summary.verdict.startswith(alone.verdict)

    def frequencies(told):
        (paragraph,) = (paragraph for paragraph in told.paragraphs if paragraph.startswith("Of every"))
        return paragraph, charts(told)

    assert frequencies(brief(report(name))) == frequencies(brief(report("alone")))


@pytest.mark.parametrize("name", [*SECTIONS, "comparison"])
def test_each_section_leads_with_the_sample_under_review_though_another_is_listed_first(name):
    assert page("another sample")[name].lead.startswith(page("challenged")[name].lead)


@pytest.mark.parametrize("name", [*SECTIONS, "comparison"])
def test_what_is_shown_of_one_sample_is_of_the_one_under_review(name):
    """A table or figure of a single sample names it in brackets."""
    several, single = page("another sample")[name], page("challenged")[name]
    for caption, *rest in tables(single):
        if "(later sample)" in caption:
            assert (caption, *rest) in tables(several)
    for chart in charts(single):
        caption, texts, _ = chart
        if "(later sample)" in caption and "Main (apparent)" not in texts:
            assert chart in charts(several)


@pytest.mark.parametrize("name", ["calibration", "decision_curve", "grades"])
def test_the_first_panel_is_that_of_the_sample_under_review(name):
    first, alone = (page(each)[name].figures[0].panels[0] for each in ("another sample", "challenged"))
    assert first.title == "Later"
    kind = "line" if name == "decision_curve" else "dots"
    assert first.marks(kind)[0].y[-1] == pytest.approx(alone.marks(kind)[0].y[-1], abs=0.005)


def test_the_perfect_cap_curve_has_the_event_rate_of_the_sample_under_review():
    chart = page("another sample")["gains"].figures[0].panel("CAP curve")
    assert chart.mark("line", "Perfect model").lands_on([0, LATER.y.mean(), 1], [0, 1, 1])


@pytest.mark.parametrize("name", OF_THE_FIT)
def test_the_fit_is_described_on_the_main_sample_alone(name):
    assert content(page("another sample")[name]) == content(page("challenged")[name])


def test_points_give_the_same_ranking_whichever_way_they_run():
    frame = parts(main=MAIN, later=LATER)
    points = np.round(2 * frame.age + 30 * frame.smoker + frame.noise, 3)
    spec = {
        "samples": samples("later"),
        "diagnostics": showing("discrimination", "gains") | {"subgroups": {"by": "plan"}},
    }
    riskier = Page.of(scored(frame.assign(points=points), "riskier", **spec))
    safer = Page.of(scored(frame.assign(points=900 - points), "safer", **spec))
    for name in ("summary", "gains", "subgroups"):
        assert content(safer[name]) == content(riskier[name])
    assert tables(safer["discrimination"]) == tables(riskier["discrimination"])
