"""What the summary, the brief, the list of criteria and the history say, each way that they can say it."""

from unittest import mock

import numpy as np
import pytest
import statsmodels.api as sm

import reportgen
from tests.support.reading_back import Page
from tests.support.runs import people, run
from tests.support.scenarios import (
    LATER,
    brief,
    counts,
    given,
    parts,
    ranked,
    samples,
    scaled,
    scored,
    showing,
    sloped,
    summary,
)

GOOD = ranked(0.75, 200)
NO_DEPARTURE = "its risks show no clear departure from the observed rates."
NO_MISMATCH = "its risks show no clear mismatch with what happened."
WITH_X = counts("x", (0, 200, 50), (1, 200, 150)).assign(fold=np.arange(400) % 5)
FOLDS = {"cross_validation": {"fold_column": "fold"}}
SEPARATED = counts("x", (0, 200, 50), (1, 200, 200))

# On GOOD the AUC is 0.75, Gini and KS are 0.5, and the Brier score is 0.1875.
MET = {"metric": "auc", "min": 0.7}
MISSED = {"metric": "gini", "min": 0.51}
WARNED = {"metric": "ks", "min": 0.4, "warn_min": 0.51}
ALSO_MET = {"metric": "brier", "max": 0.19}
ALSO_MISSED = {"metric": "brier", "max": 0.18}


def about(report):
    return summary(report).paragraphs[1]


# The verdict


@pytest.mark.parametrize(
    ("criteria", "verdict", "words", "results"),
    [
        ([MET], "pass", "Pass. The model meets its criterion.", ["Pass"]),
        ([MET, ALSO_MET], "pass", "Pass. The model meets both its criteria.", ["Pass", "Pass"]),
        ([MISSED], "fail", "Fail. The model misses its criterion: Gini.", ["Fail"]),
        (
            [MISSED, ALSO_MISSED],
            "fail",
            "Fail. The model misses both its criteria: Gini and Brier score.",
            ["Fail"] * 2,
        ),
        ([MET, MISSED], "fail", "Fail. The model misses 1 of its 2 criteria: Gini.", ["Fail", "Pass"]),
        (
            [MET, WARNED, ALSO_MET],
            "warn",
            "Warning. The model meets all 3 criteria, with a warning on KS.",
            ["Warning", "Pass", "Pass"],
        ),
        (
            [WARNED, MISSED, ALSO_MISSED],
            "fail",
            "Fail. The model misses 2 of its 3 criteria: Gini and Brier score.",
            ["Fail", "Fail", "Warning"],
        ),
    ],
)
def test_the_verdict_follows_the_criteria(criteria, verdict, words, results):
    report = given(GOOD, acceptance=criteria)
    assert report.verdict == verdict
    assert summary(report).verdict == f"{words} In the main sample, its AUC is 0.750, and {NO_DEPARTURE}"
    for page in (Page.of(report), brief(report)):
        assert page.verdict.startswith(words.split(".")[0] + ". The model m")
        assert page.tables[0].column("Result") == results


@pytest.mark.parametrize(("criterion", "status"), [(MET, "pass"), (WARNED, "warn"), (MISSED, "fail")])
def test_the_verdict_has_the_colour_of_its_status(criterion, status):
    page = given(GOOD, acceptance=[criterion]).files("html")["report.html"].decode()
    assert f'class="verdict {status}"' in page


@pytest.mark.parametrize(
    ("bounds", "required", "result"),
    [
        ({"min": 0.75}, "At least 0.75", "Pass"),
        ({"min": 0.751}, "At least 0.751", "Fail"),
        ({"max": 0.75}, "At most 0.75", "Pass"),
        ({"max": 0.749}, "At most 0.749", "Fail"),
        ({"min": 0.7, "max": 0.8, "warn_min": 0.751}, "At least 0.7 and at most 0.8; warning below 0.751", "Warning"),
        ({"warn_max": 0.749}, "Warning above 0.749", "Warning"),
        ({"warn_min": 0.75, "warn_max": 0.75}, "Warning below 0.75 or above 0.75", "Pass"),
    ],
)
def test_a_criterion_is_shown_with_its_bounds(bounds, required, result):
    (row,) = summary(given(GOOD, acceptance=[{"metric": "auc", **bounds}])).tables[0].rows
    assert row == ["AUC", "Main", "0.750", required, result]


@pytest.mark.parametrize("count", [5, 6])
def test_the_summary_shows_the_five_worst_criteria(count):
    page = Page.of(given(GOOD, acceptance=[*[MET] * (count - 1), MISSED]))
    assert page["summary"].tables[0].column("Result") == ["Fail", "Pass", "Pass", "Pass", "Pass"]
    assert ("These are 5 of 6 criteria, worst first." in page["summary"].text) == (count == 6)
    assert ("acceptance" in page) == (count == 6)


def with_later(later, **spec):
    return given(parts(main=GOOD, later=later), samples=LATER, **spec)


def in_later(metric):
    return {"metric": metric, "min": 0.1, "sample": "later"}


def in_main(criterion):
    return criterion | {"sample": "main"}


UNKNOWN = counts("p", (0.25, 200, None), (0.75, 200, None))
NOT_YET = "could not be assessed in the later sample, because no row there has an outcome yet."


@pytest.mark.parametrize(
    ("criteria", "words"),
    [
        ([in_later("auc")], f"Not assessed. The criterion on AUC {NOT_YET}"),
        (
            [in_later("auc"), in_main(MET)],
            f"Not assessed. The criterion on AUC {NOT_YET} The model meets the other.",
        ),
        (
            [in_later("auc"), in_main(MET), in_main(WARNED)],
            f"Not assessed. The criterion on AUC {NOT_YET} The model meets the 2 others, with a warning on KS "
            "in the main sample.",
        ),
        (
            [in_later("auc"), in_main(MET), in_main(MISSED)],
            f"Fail. The model misses 1 of its 3 criteria: Gini in the main sample. The criterion on AUC {NOT_YET}",
        ),
        (
            [in_later("auc"), in_later("ks")],
            "Not assessed. The criteria on AUC and KS could not be assessed, because no row there has an outcome yet.",
        ),
    ],
)
def test_a_criterion_without_a_value_is_not_assessed(criteria, words):
    assert summary(with_later(UNKNOWN, acceptance=criteria, headline="later")).verdict == words


@pytest.mark.parametrize(
    ("criteria", "words"),
    [
        ([MET], "Warning. The model meets its criterion. {} is too thin for a pass."),
        ([{"metric": "auc", "min": 0.9}], "Fail. The model misses its criterion: AUC. {} there is thin."),
        ([], "No criteria set. {} is too thin to judge the model."),
    ],
)
def test_nineteen_events_are_too_thin(criteria, words):
    thin = "With fewer than 20 events or non-events in the main sample, the evidence"
    assert summary(given(ranked(15 / 19, 19), acceptance=criteria)).verdict == words.format(thin)


def test_few_events_cast_no_doubt_on_a_psi():
    criteria = [{"metric": "psi", "max": 0.25}, in_later("auc")]
    table = summary(with_later(ranked(0.75, 16), acceptance=criteria, diagnostics=showing("stability"))).tables[0]
    assert (table.cell("PSI", "Result"), table.cell("AUC", "Result")) == ("Pass", "Warning")


@pytest.mark.parametrize(
    ("metric", "groups", "reason"),
    [
        ("auc", [(0.2, 50, 0), (0.4, 50, 0)], "all rows there have the same outcome"),
        ("observed_expected", [(0, 100, 30)], "the model expects no event"),
        ("p_auc_decline", [(0.2, 200, 40), (0.4, 200, 80)], "no initial AUC is given"),
    ],
)
def test_a_criterion_that_is_not_assessed_gives_its_own_reason(metric, groups, reason):
    report = with_later(counts("p", *groups), acceptance=[in_later(metric)], diagnostics=showing("grades"))
    assert f"could not be assessed in the later sample, because {reason}." in summary(report).verdict


def test_thin_evidence_in_several_samples():
    frame = parts(main=GOOD, north=ranked(15 / 19, 19), south=ranked(15 / 19, 19))
    verdict = summary(given(frame, samples=samples("north", "south"))).verdict
    assert "With fewer than 20 events or non-events in the north sample and elsewhere, the evidence" in verdict


def test_twenty_events_can_pass():
    assert summary(given(ranked(0.8, 20), acceptance=[MET])).verdict.startswith(
        "Pass. The model meets its criterion. In"
    )


def test_an_unusable_fit_is_all_that_is_said():
    separated = run(SEPARATED, "y ~ x", acceptance=[MET])
    words = "Fail. The model cannot be used: a predictor separates the outcomes, so its estimates do not exist."
    assert summary(separated).verdict == brief(separated).verdict == words
    assert "The model is about ‘y’. It gives no figures that can be relied on." in brief(separated).paragraphs
    assert "Of every" not in brief(separated).text
    failed = run(WITH_X.assign(x=2 * WITH_X.x - 1), "y ~ 0 + x", {"links": "log"})
    assert summary(failed).verdict == "Fail. The model could not be fitted."


def test_a_crash_is_said_first():
    spec = {"profile": "custom", "model": {"formula": "y ~ x"}, "diagnostics": showing("replication")}
    with mock.patch.object(sm.GLM, "fit", side_effect=ZeroDivisionError):
        report = reportgen.run(spec, WITH_X, jobs=1)
    assert summary(report).verdict.startswith("Fail. This run failed, and the report is incomplete.")


# Performance in words


def backwards(frame):
    return frame.assign(p=1 - frame.p)


@pytest.mark.parametrize(
    ("auc", "words", "plain", "weak"),
    [
        (0.5, "no better than chance", "no better than guessing", True),
        (0.505, "hardly better than chance", "hardly better than guessing", True),
        (0.545, "hardly better than chance", "hardly better than guessing", True),
        (0.555, "poorly", "poorly", True),
        (0.695, "poorly", "poorly", True),
        (0.705, "acceptably", "acceptably", False),
        (0.795, "acceptably", "acceptably", False),
        (0.805, "well", "well", False),
    ],
)
def test_the_word_for_the_auc(auc, words, plain, weak):
    report, start = given(ranked(auc, 200)), "No criteria set. In the main sample, the model"
    assert summary(report).verdict == f"{start} discriminates {words}, {'although' if weak else 'and'} {NO_DEPARTURE}"
    assert brief(report).verdict == f"{start} tells cases apart {plain}, and {NO_MISMATCH}"


DEPARTS = "its risks depart from the observed rates."
MISMATCH = "its risks do not match what happened."


@pytest.mark.parametrize(
    ("frame", "words", "plain"),
    [
        (sloped(0.5, 200).iloc[1:], f"well, but {DEPARTS}", f"tells cases apart well, but {MISMATCH}"),
        (GOOD.assign(p=GOOD.p / 2), f"acceptably, but {DEPARTS}", f"tells cases apart acceptably, but {MISMATCH}"),
        (
            ranked(0.6).assign(p=lambda rows: rows.p / 2),
            f"poorly, and {DEPARTS}",
            f"tells cases apart poorly, and {MISMATCH}",
        ),
        (backwards(GOOD), f"in the wrong direction, and {DEPARTS}", f"ranks cases the wrong way round, and {MISMATCH}"),
        (
            scaled(1.15, 100),
            "acceptably, and its calibration is in doubt.",
            "tells cases apart acceptably, and it is unclear whether its risks match what happened.",
        ),
    ],
)
def test_the_words_for_calibration(frame, words, plain):
    report, start = given(frame), "No criteria set. In the main sample, the model"
    assert summary(report).verdict == f"{start} discriminates {words}"
    assert brief(report).verdict == f"{start} {plain}"


def test_no_adjective_contradicts_a_criterion():
    poor = ranked(0.6, 200)
    on_ranking = given(poor, acceptance=[{"metric": "auc", "min": 0.55}])
    assert summary(on_ranking).verdict.endswith(f"In the main sample, its AUC is 0.600, and {NO_DEPARTURE}")
    assert brief(on_ranking).verdict.endswith(f"criterion. In the main sample, {NO_MISMATCH}")
    on_level = given(scaled(1.15, 100), acceptance=[{"metric": "observed_expected", "max": 1.3}])
    assert summary(on_level).verdict.endswith("criterion. In the main sample, it discriminates acceptably.")
    assert brief(on_level).verdict.endswith("criterion. In the main sample, the model tells cases apart acceptably.")


def test_a_grade_with_too_many_defaults_is_a_departure():
    frame = counts("p", (0.01, 300, 8), *((risk / 10, 300, 30 * risk) for risk in range(2, 10)))
    assert summary(given(frame)).verdict.endswith(NO_DEPARTURE)
    assert summary(given(frame, diagnostics={"grades": {"edges": [0.1]}})).verdict.endswith(DEPARTS)


@pytest.mark.parametrize(
    ("diagnostics", "words", "plain"),
    [
        ({}, "On the rows that it was fitted on,", "On the cases that it was built from,"),
        (FOLDS, "In cross-validation,", "On cases held back in turn,"),
    ],
)
def test_the_verdict_says_on_which_rows(diagnostics, words, plain):
    report = run(WITH_X, "y ~ x", diagnostics=diagnostics)
    assert summary(report).verdict.startswith(f"No criteria set. {words} the model discriminates acceptably")
    assert brief(report).verdict.startswith(f"No criteria set. {plain} the model tells cases apart acceptably")


def several(**spec):
    frame = parts(main=WITH_X, north=with_x(ranked(0.7, 400)), south=with_x(ranked(0.9, 400)), west=WITH_X)
    return run(frame, "y ~ x", samples=samples("west", "south", "north"), **spec)


def with_x(frame):
    return frame.assign(x=1 * (frame.p > 0.5))


def test_several_samples_give_a_range():
    page = summary(several())
    assert page.verdict == (
        "No criteria set. The AUC ranges from 0.700 in the north sample to 0.900 in the south sample. "
        "The risks depart from the observed rates in the south sample and elsewhere."
    )
    assert page.paragraphs[1].endswith("Under review are the samples west, south and north.")
    assert [cell.split()[0] for cell in page.tables[0].row("South")[1:]] == ["800", "400", "0.900", "1.00", "2.00"]
    assert page.figures[0].caption == "ROC curves and smooth calibration curves, by sample."


def test_a_departure_in_another_sample_is_named():
    frame = parts(main=WITH_X, south=with_x(ranked(0.9, 400)), west=WITH_X)
    verdict = summary(run(frame, "y ~ x", samples=samples("west", "south"), headline="west")).verdict
    assert verdict.endswith(f"{NO_DEPARTURE} Its risks depart from the observed rates in the south sample.")


def test_without_outcomes_the_report_only_describes():
    report = with_later(UNKNOWN, headline="later")
    words = "No criteria set. This report only describes the evidence."
    assert summary(report).verdict == brief(report).verdict == words
    assert about(report).endswith(
        "Under review is the later sample: 400 rows with no outcome yet. The measures below are from other samples."
    )
    assert (
        "No outcome is known yet in the later sample, so its predictions there cannot be checked." in brief(report).text
    )


def test_a_sample_too_small_to_show_says_why():
    report = with_later(counts("p", (0.25, 100, 2), (0.75, 100, 7)), document={"min_cell": 10})
    assert "Under review is the later sample: 200 rows. Its measures are withheld to protect small counts." in about(
        report
    )
    assert (
        "There are so few cases with the event, or without it, in the later sample that its figures are withheld."
        in brief(report).text
    )


@pytest.mark.parametrize("count", [6, 7])
def test_the_summary_shows_six_samples(count):
    names = [f"site{i}" for i in range(count)]
    page = summary(run(parts(main=WITH_X, **dict.fromkeys(names, WITH_X)), "y ~ x", samples=samples(*names)))
    assert len(page.tables[0].rows) == 6
    assert ("The first 6 are shown." in page.text) == (count == 7)


def test_a_card_says_that_its_value_is_apparent():
    assert summary(run(WITH_X, "y ~ x")).cards["AUC"][-1] == "apparent"
    report = run(people(200), diagnostics={"bootstrap": {"resamples": 5}})
    (row,) = report.tables["optimism"].query("metric == 'auc'").itertuples()
    value, _, remark, _ = summary(report).cards["AUC"]
    assert (value, remark) == (f"{row.apparent:.3f}", f"apparent; corrected {row.corrected:.3f}")


# What the model is


def test_about_a_fitted_model():
    frame = counts("x z", (0, 0, 200, 50), (1, 0, 100, 50), (1, 1, 100, 20)).assign(fold=np.arange(400) % 5)
    start = (
        "The model predicts the outcome ‘y’. It has 2 terms, and was fitted with the probit link on 400 rows with "
        "120 events (30.0%). Source: a table passed from Python."
    )

    def report(rows=frame, **spec):
        return run(rows, "y ~ x + z", {"links": "probit"}, **spec)

    assert about(report()) == (
        f"{start} The measures below are apparent: they come from the fitted rows, and so flatter the model."
    )
    assert about(report(diagnostics=FOLDS)) == (
        f"{start} The measures below are cross-validated; the model has not been tested on a separate sample."
    )
    both = parts(main=frame, later=frame.iloc[:200])
    assert about(report(both, samples=LATER)) == (
        f"{start} Under review is the later sample: 200 rows with 50 events (25.0%)."
    )
    assert about(report(both, samples=LATER, diagnostics=FOLDS, headline="cross_validated")) == (
        f"{start} The measures below are cross-validated."
    )


def test_about_a_given_model():
    frame = scaled(1, 100)
    assessed = (
        "It is assessed as given, without refitting, on 200 rows with 50 events (25.0%). "
        "Source: a table passed from Python."
    )
    assert about(given(frame)) == f"The model predicts the outcome ‘y’. {assessed}"
    assert (
        about(scored(frame.assign(points=frame.p), "riskier")) == f"The model ranks rows by the outcome ‘y’. {assessed}"
    )
    assert about(given(frame, data={"population_rate": 0.02})).endswith(
        "Risks refer to a population with an event rate of 2%."
    )


def test_a_named_event_is_stated():
    report = run(WITH_X.assign(y=WITH_X.y.map({0: "alive", 1: "dead"})), "y ~ x", outcome={"event": "dead"})
    assert about(report).startswith("The model predicts the outcome ‘y’, where the event is ‘dead’. It has 1 term,")
    assert "The model is about ‘y’, and the event is ‘dead’." in brief(report).paragraphs


def test_the_figure_is_captioned_for_what_it_holds():
    curve = "The further the curve bends towards the top left, the better the model tells cases apart."
    points = "The closer the points lie to the diagonal, the more its risks can be taken at face value."
    expected = [
        (run(WITH_X, "y ~ x"), "The ROC curve, and observed against predicted risk (apparent).", f"{curve} {points}"),
        (scored(GOOD.assign(points=GOOD.p), "riskier"), "The ROC curve (main sample).", curve),
        (with_later(GOOD.assign(y=0)), "Observed against predicted risk (later sample).", points),
    ]
    for report, caption, plain in expected:
        assert summary(report).figures[0].caption == caption
        assert brief(report).figures[0].caption == plain


# Findings


def test_no_warning_is_claimed_only_where_there_is_none():
    clean, warned = given(GOOD), given(ranked(0.6, 200))
    assert "No built-in check raised a warning." in summary(clean).text
    assert "No check raised a warning." in brief(clean).text
    assert "raised a warning" not in summary(warned).text + brief(warned).text


def test_findings_that_do_not_fit_are_counted():
    names = [f"site{i}" for i in range(6)]
    frame = parts(main=GOOD, **dict.fromkeys(names, backwards(ranked(0.75, 80))))
    own = [{"title": "Record income", "severity": "low"}, {"title": "Rebuild", "severity": "medium"}]
    report = given(frame, samples=samples(*names), document={"findings": own}, diagnostics=showing("hosmer_lemeshow"))
    page, statuses = summary(report), [finding["status"] for finding in report.findings]
    assert {finding.status for finding in page.findings} == {"Warning"}
    assert page.paragraphs[-1] == (
        f"The sections hold {statuses.count('warn') - len(page.findings)} more warnings "
        "(‘Few events’, ‘Discrimination’, ‘Ranking reversed’ and 2 more) and "
        f"{statuses.count('note')} more notes. The author raises 2 findings in the Sign-off part."
    )
    plain = brief(report)
    assert "It was checked on 6 samples, of which these are the first 4." in plain.text
    assert plain.text.count("Of every") == 4


def test_findings_on_the_model_come_before_those_on_a_challenger():
    frame = scaled(1.3).assign(q=scaled(0.7).p)
    report = given(frame, challengers={"rival": {"predictions": "q"}})
    on_the_level = [finding.text for finding in summary(report).findings if finding.rule == "observed_expected"]
    assert ["rival" in text for text in on_the_level] == [False, True]


def test_the_authors_gravest_findings_are_warnings():
    own = [{"title": "Record income.", "severity": "medium"}, {"title": "Rebuild.", "severity": "high"}]
    report = given(GOOD, document={"findings": own})
    assert summary(report).findings[0].text.startswith("Warning Author's finding (high). Rebuild.")
    assert "Record income" not in summary(report).text
    assert [finding.text for finding in brief(report).findings] == [
        "Warning Author's finding (high). Rebuild.",
        "Note Author's finding (medium). Record income.",
    ]


def test_the_brief_leaves_out_notes():
    report = given(scaled(1.15, 100), diagnostics=showing("calibration"))
    assert "Note" in [finding.status for finding in summary(report).findings]
    assert "Note" not in [finding.status for finding in brief(report).findings]


def test_the_brief_counts_the_findings_that_it_leaves_out():
    def last_words(count):
        own = [{"title": f"Item {i}", "severity": "low"} for i in range(count)]
        return brief(given(GOOD, document={"findings": own})).paragraphs[-1]

    assert last_words(10) == "The full report holds the evidence and the methods."
    assert last_words(11) == "These are 10 of 11. The full report holds the evidence and the methods."


@pytest.mark.parametrize(
    ("weak", "seen"),
    [
        (["main"], "(Sample: main.)"),
        (["north"], "(Sample: north.)"),
        (["north", "south"], "(Samples: north and south.)"),
        (["main", "south"], "(Samples: south and main.)"),
    ],
)
def test_the_brief_says_where_a_finding_was_seen(weak, seen):
    frames = {name: ranked(0.6 if name in weak else 0.75, 200) for name in ("main", "north", "south")}
    (finding,) = brief(given(parts(**frames), samples=samples("north", "south"))).findings
    assert finding.text.endswith(f"apart poorly. {seen}")


# The brief's frequencies


def frequencies(report):
    (text,) = (paragraph for paragraph in brief(report).paragraphs if paragraph.startswith("Of every"))
    return text


def test_frequencies_tell_expected_from_observed():
    frame = counts("p", (0.1, 600, 36), (0.3, 200, 64), (0.6, 200, 140))
    auc = (64 * 564 + 140 * 700 + (36 * 564 + 64 * 136 + 140 * 60) / 2) / (240 * 760)
    assert frequencies(with_later(frame.assign(p=frame.p * 1.25))) == (
        "Of every 100 cases in the later sample, 24 had the event. The model expected 30. "
        "Among the 20.0% of cases that it rated riskiest, it expected 75 in 100, and 70 had it. "
        "Among the 60.0% of cases that it rated safest, it expected 12 in 100, and 6 had it. "
        f"Given one case with the event and one without, it rated the first as riskier {100 * auc:.0f} times in 100, "
        "if a tie counts half. Guessing would manage 50."
    )


def test_frequencies_pool_the_safer_half_of_ten_groups():
    frame = counts("p", *((tenth / 100, 1000, 12 * tenth) for tenth in range(1, 11)))
    assert frequencies(given(frame)).startswith(
        "Of every 1,000 cases that it was checked on, 66 had the event. The model expected 55. "
        "Among the 10.0% of cases that it rated riskiest, it expected 100 in 1,000, and 120 had it. "
        "Among the 50.0% of cases that it rated safest, it expected 30 in 1,000, and 36 had it."
    )


def test_frequencies_of_a_rare_event():
    text = frequencies(given(counts("p", (0.002, 500, 0), (0.04, 500, 25))))
    assert text.startswith("Of every 10,000 cases that it was checked on, 250 had the event. The model expected 210.")
    assert "rated safest, it expected 20 in 10,000, and none had it." in text


def test_frequencies_do_not_round_up_to_perfection():
    assert "as riskier 99.6 times in 100," in frequencies(given(ranked(0.996, 250)))
    assert "as riskier 99 times in 100," in frequencies(given(ranked(0.992, 250)))


def test_frequencies_on_the_fitted_rows_carry_a_caution():
    caution = "These are the cases that the model was built from, so it will probably do somewhat worse on new ones."
    fitted = frequencies(run(WITH_X, "y ~ x"))
    assert fitted.endswith(f"75 times in 100, if a tie counts half. Guessing would manage 50. {caution}")
    assert "The model expected" not in fitted
    assert caution not in frequencies(run(WITH_X, "y ~ x", diagnostics=FOLDS))


# The list of criteria


@pytest.mark.parametrize(
    ("bounds", "words", "results"),
    [
        ({"min": 0.6}, "3 meet their", ["Pass", "Pass", "Pass"]),
        ({"min": 0.72, "warn_min": 0.8}, "1 meets its", ["Warning", "Pass", "Fail"]),
        ({"min": 0.95}, "none meets its", ["Fail", "Fail", "Fail"]),
    ],
)
def test_every_result_of_a_criterion_is_listed_and_the_worst_leads(bounds, words, results):
    page = Page.of(several(acceptance=[{"metric": "auc", **bounds}]))
    assert page["acceptance"].lead == f"Of 3 results, {words} criterion without a warning."
    table = page.table("Every acceptance criterion")
    assert table.column("Value") == ["0.750", "0.900", "0.700"]
    assert table.column("Result") == results
    (worst,) = page["summary"].tables[0].rows
    assert (worst[1], worst[2], worst[-1]) == ("North (worst of 3)", "0.700", results[-1])


# Since the last run


def since(folder, before, now):
    """The section's lead in 2026, after a run in 2025. Each is a frame and more of its spec."""

    def report(period, frame, spec):
        return run(frame, "y ~ x", history=str(folder / "history"), period=period, **spec)

    first = report("2025", *before)
    first.write(folder / "report", "json")
    assert Page.of(first)["changes"].lead == (
        "This is the first period in the history (2025), so there is nothing to compare yet."
    )
    return Page.of(report("2026", *now))["changes"]


@pytest.mark.parametrize(
    ("before", "now", "words"),
    [
        ([], [], "No criteria were set for 2026 or for 2025."),
        ([MET], [MET], "The verdict for 2026 is ‘Pass’, as it was for 2025."),
        ([MET], [MISSED], "The verdict went from ‘Pass’ in 2025 to ‘Fail’ in 2026."),
        ([MISSED], [WARNED], "The verdict went from ‘Fail’ in 2025 to ‘Warning’ in 2026."),
        (
            [MET],
            [{"metric": "hosmer_lemeshow", "min": 0.05}],
            "The verdict went from ‘Pass’ in 2025 to ‘Not assessed’ in 2026.",
        ),
        ([], [MET], "The verdict went from ‘No criteria set’ in 2025 to ‘Pass’ in 2026."),
    ],
)
def test_the_history_names_both_verdicts(tmp_path, before, now, words):
    lead = since(tmp_path, (WITH_X, {"acceptance": before}), (WITH_X, {"acceptance": now})).lead
    assert lead.startswith(f"{words} Findings opened:")


@pytest.mark.parametrize(
    ("before", "now", "opened", "closed"), [(0.75, 0.6, 1, 0), (0.6, 0.75, 0, 1), (0.6, 0.6, 0, 0)]
)
def test_the_history_counts_findings_opened_and_closed(tmp_path, before, now, opened, closed):
    spec = {"diagnostics": showing("coefficients")}
    section = since(tmp_path, (with_x(ranked(before, 200)), spec), (with_x(ranked(now, 200)), spec))
    unchanged = " The coefficients are unchanged." if before == now else ""
    assert section.lead.endswith(f"Findings opened: {opened}; closed: {closed}.{unchanged}")
    if before != now:
        assert section.table("opened and closed").column("Change") == ["Opened" if opened else "Closed"]


@pytest.mark.parametrize(("grades", "cut_anew"), [(True, True), ({"edges": [0.5]}, False)])
def test_the_history_says_when_groups_are_cut_anew(tmp_path, grades, cut_anew):
    period = (WITH_X, {"diagnostics": {"grades": grades}})
    assert ("The groups of risk are cut anew in each period" in since(tmp_path, period, period).lead) == cut_anew
