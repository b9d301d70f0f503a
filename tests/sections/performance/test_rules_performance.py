"""The rules on discrimination, calibration, grades and stability, each raised and not raised."""

import numpy as np
import pytest
from scipy import stats

from tests.support.by_hand import Risks
from tests.support.runs import found, run
from tests.support.scenarios import (
    LATER,
    assert_not_raised,
    assert_raised,
    brief,
    counts,
    given,
    interval,
    p_is,
    parts,
    ranked,
    scaled,
    scored,
    showing,
    sloped,
    steps,
)

MAIN = {"model": "primary", "sample": "main"}
IN_LATER = {"model": "primary", "sample": "later"}
DISCRIMINATION = showing("discrimination")
CALIBRATION = showing("calibration")
WEAK = "Weak ranking. The model tells cases with and without the event apart poorly."
WORSE = "Ranking has worsened. The model tells cases apart less well than when it was built."
OFF = "Risks are off. The model gives risks that differ from what happened by more than chance."


def by_hand(frame):
    return Risks(frame.y, frame.p)


# Discrimination


def test_discrimination_under_an_auc_of_seven_tenths():
    assert_not_raised("discrimination", given(ranked(0.701), diagnostics=DISCRIMINATION), passes_with=0.701)
    assert_raised(
        "discrimination",
        given(ranked(0.699), diagnostics=DISCRIMINATION),
        "warn",
        "The AUC is 0.699 in the main sample. The model separates events from non-events poorly.",
        plain=WEAK,
        **MAIN,
        value=0.699,
        threshold=0.7,
    )


@pytest.mark.parametrize(
    ("auc", "rows", "status", "advice"),
    [
        (12 / 19, 19, "note", "There are too few events to say more."),
        (12 / 20, 20, "warn", "The model separates events from non-events poorly."),
        (10 / 19, 19, "warn", "The model separates events from non-events poorly."),
    ],
)
def test_discrimination_is_a_note_where_very_few_events_leave_it_open(auc, rows, status, advice):
    report = given(ranked(auc, rows), diagnostics=DISCRIMINATION)
    message = f"The AUC is {auc:.3f} in the main sample. {advice}"
    assert_raised("discrimination", report, status, message, plain=WEAK, **MAIN, value=auc, threshold=0.7)


@pytest.mark.parametrize(
    ("criterion", "settled"),
    [
        ({"metric": "auc", "min": 0.6}, "That meets the author's criterion."),
        ({"metric": "gini", "min": 0.2}, "The author's criterion on Gini is met."),
        ({"metric": "ks", "warn_min": 0.2}, "The author's criterion on KS is met."),
        ({"metric": "auc", "min": 0.6, "warn_min": 0.66}, None),
        ({"metric": "auc", "max": 0.9}, None),
        ({"metric": "brier", "min": 0.1}, None),
    ],
)
def test_discrimination_defers_to_a_lower_bound_that_is_met(criterion, settled):
    advice = settled or "The model separates events from non-events poorly."
    assert_raised(
        "discrimination",
        given(ranked(0.65, 200), diagnostics=DISCRIMINATION, acceptance=[criterion]),
        "note" if settled else "warn",
        f"The AUC is 0.650 in the main sample. {advice}",
        plain=WEAK,
        **MAIN,
        value=0.65,
        threshold=0.7,
    )


def test_reversed_only_where_the_whole_interval_is_under_a_half():
    def backwards(auc):
        return ranked(auc).assign(p=lambda frame: 1 - frame.p)

    assert by_hand(backwards(0.523)).auc[2] < 0.5 < by_hand(backwards(0.521)).auc[2]
    assert_not_raised("reversed", given(backwards(0.521), diagnostics=DISCRIMINATION))
    assert_raised(
        "reversed",
        given(backwards(0.523), diagnostics=DISCRIMINATION),
        "warn",
        "The AUC is below 0.5 in the main sample: events get the lower risks. "
        "Check the event and the direction of the score.",
        plain="Ranking reversed. The model rates cases with the event as safer than those without.",
        **MAIN,
    )


def test_reversed_without_any_overlap():
    report = given(counts("p", (0.2, 30, 30), (0.8, 30, 0)), diagnostics=DISCRIMINATION)
    assert found(report, "reversed")


def fitted_and_later(fitted_auc, later_auc, later_rows=1000):
    frame = parts(main=ranked(fitted_auc), later=ranked(later_auc, later_rows))
    return run(frame.assign(x=1 * (frame.p > 0.5)), "y ~ x", samples=LATER, diagnostics=DISCRIMINATION)


def test_auc_loss_above_five_hundredths():
    assert_not_raised("auc_loss", fitted_and_later(0.8, 0.751), passes_with=0.049)
    assert_not_raised("auc_loss", fitted_and_later(0.7, 0.8), passes_with=-0.1)
    assert_raised(
        "auc_loss",
        fitted_and_later(0.8, 0.749),
        "warn",
        "The AUC is 0.749 in the later sample, against 0.800 on the fitted rows. "
        "The apparent value overstates the model.",
        plain=f"{WORSE} (Sample: later.)",
        **IN_LATER,
        value=0.051,
        threshold=0.05,
    )


def test_auc_loss_within_the_interval_is_a_note():
    assert_raised(
        "auc_loss",
        fitted_and_later(0.8, 0.74, later_rows=50),
        "note",
        "The AUC is 0.740 in the later sample, against 0.800 on the fitted rows. The difference could be chance.",
        **IN_LATER,
        value=0.06,
        threshold=0.05,
    )


def with_x(frame):
    return frame.assign(x=1 * (frame.p > 0.5), fold=np.arange(len(frame)) % 5)


def monitored(folder, development, **diagnostics):
    """A model saved with an AUC of 0.8, in every fold too, on rows where its AUC is 0.72."""
    run(with_x(ranked(0.8)), "y ~ x", diagnostics=development).write(folder, "json")
    saved = {"coefficients": str(folder / "model.json")}
    return run(with_x(ranked(0.72)), None, saved, diagnostics=diagnostics)


CROSS_VALIDATED = {"cross_validation": {"fold_column": "fold"}}


@pytest.mark.parametrize(
    ("development", "words"),
    [
        ({}, "at development. That value was apparent, so the model was overfitted or has lost its edge."),
        (CROSS_VALIDATED, "in cross-validation at development. The model ranks less well than it did."),
    ],
)
def test_auc_loss_of_a_saved_model(tmp_path, development, words):
    report = monitored(tmp_path, development, discrimination=True)
    message = f"The AUC is 0.720 in the main sample, against 0.800 {words}"
    assert_raised("auc_loss", report, "warn", message, plain=WORSE, **MAIN, value=0.08, threshold=0.05)


# Calibration

TOO_EXTREME = "Risks too extreme. The model spreads its risks more widely than what happened bears out."
TOO_MODERATE = "Risks too moderate. The model keeps its risks closer together than what happened would justify."
WRONG_WAY = "Risks run the wrong way. The model gives higher risks where fewer events happened."
COULD_BE_CHANCE = "The sample is too small to tell this from chance."


@pytest.mark.parametrize("slope", [0.81, 1.19])
def test_calibration_slope_within_a_fifth_of_one(slope):
    assert_not_raised("calibration_slope", given(sloped(slope), diagnostics=CALIBRATION), passes_with=slope)


@pytest.mark.parametrize(
    ("slope", "rows", "status", "advice", "plain"),
    [
        (0.79, 1000, "warn", "The risks are too extreme.", TOO_EXTREME),
        (1.21, 1000, "warn", "The risks are too moderate.", TOO_MODERATE),
        (-0.5, 1000, "warn", "The risks run the wrong way.", WRONG_WAY),
        (0.79, 20, "note", COULD_BE_CHANCE, None),
        (1.21, 20, "note", COULD_BE_CHANCE, None),
    ],
)
def test_calibration_slope_says_which_way(slope, rows, status, advice, plain):
    frame = sloped(slope, rows)
    estimate = interval(by_hand_slope(frame), 2, label="")
    message = f"The calibration slope is {estimate} in the main sample. {advice}"
    report = given(frame, diagnostics=CALIBRATION)
    assert_raised("calibration_slope", report, status, message, plain=plain, **MAIN, value=slope, threshold=0.2)


def by_hand_slope(frame):
    line = by_hand(frame).line
    return line.params[1], *line.conf_int()[1]


@pytest.mark.parametrize("events", [98, 102])
def test_a_slope_near_nought_is_not_said_to_run_the_wrong_way(events):
    frame = counts("p", (0.2, 200, events), (0.8, 200, 200 - events))
    _, low, high = by_hand_slope(frame)
    assert low < 0 < high
    report = given(frame, diagnostics=CALIBRATION)
    (finding,) = found(report, "calibration_slope")
    assert finding["message"].endswith("The risks are too extreme, and show no clear relation to the outcome.")
    assert "Risks say little. The model gives risks that have no clear link to what happened." in brief(report).text


TOO_HIGH = "Risks too high. The model expected more events than happened."
TOO_LOW = "Risks too low. The model expected fewer events than happened."


@pytest.mark.parametrize("ratio", [0.91, 1.09])
def test_observed_expected_within_a_tenth_of_one(ratio):
    assert_not_raised("observed_expected", given(scaled(ratio), diagnostics=CALIBRATION), passes_with=ratio)


def observed_expected_message(frame, advice, model="the model"):
    estimate = interval(by_hand(frame).observed_expected, 2, label="")
    return f"Observed events are {estimate} times the number that {model} expects in the main sample. {advice}"


@pytest.mark.parametrize(
    ("ratio", "rows", "status", "advice", "plain"),
    [
        (0.89, 2000, "warn", "It overestimates the risk.", TOO_HIGH),
        (1.11, 2000, "warn", "It underestimates the risk.", TOO_LOW),
        (0.89, 200, "note", COULD_BE_CHANCE, None),
        (1.11, 200, "note", COULD_BE_CHANCE, None),
    ],
)
def test_observed_expected_says_which_way(ratio, rows, status, advice, plain):
    frame = scaled(ratio, rows)
    report = given(frame, diagnostics=CALIBRATION)
    message = observed_expected_message(frame, advice)
    assert_raised("observed_expected", report, status, message, plain=plain, **MAIN, value=ratio, threshold=0.1)


@pytest.mark.parametrize(
    ("ratio", "bound", "status", "advice", "plain"),
    [
        (1.2, {"max": 1.3}, "note", "That meets the author's criterion.", None),
        (0.8, {"min": 0.7}, "note", "That meets the author's criterion.", None),
        (1.2, {"min": 0.7}, "warn", "It underestimates the risk.", TOO_LOW),
        (0.8, {"max": 1.3}, "warn", "It overestimates the risk.", TOO_HIGH),
    ],
)
def test_observed_expected_defers_only_to_a_bound_on_its_own_side(ratio, bound, status, advice, plain):
    frame = scaled(ratio)
    report = given(frame, diagnostics=CALIBRATION, acceptance=[{"metric": "observed_expected", **bound}])
    message = observed_expected_message(frame, advice)
    assert_raised("observed_expected", report, status, message, plain=plain, **MAIN, value=ratio, threshold=0.1)


def with_rival(own, rival, **diagnostics):
    return given(own.assign(q=rival.p), challengers={"rival": {"predictions": "q"}}, diagnostics=diagnostics)


def test_a_challenger_that_is_clearly_off_is_named():
    assert_not_raised("observed_expected", with_rival(scaled(1, 200), scaled(1.11, 200), calibration=True))
    assert_raised(
        "observed_expected",
        with_rival(scaled(1), scaled(1.3), calibration=True),
        "warn",
        observed_expected_message(scaled(1.3), "It underestimates the risk.", "the challenger 'rival'"),
        plain="Risks too low. The alternative model ‘rival’ expected fewer events than happened.",
        model="rival",
        sample="main",
        value=1.3,
        threshold=0.1,
    )
    assert_raised(
        "calibration_slope",
        with_rival(sloped(1), sloped(0.5), calibration=True),
        "warn",
        f"The calibration slope of the challenger 'rival' is {interval(by_hand_slope(sloped(0.5)), 2, label='')} "
        "in the main sample. The risks are too extreme.",
        plain=TOO_EXTREME.replace("The model", "The alternative model ‘rival’"),
        model="rival",
        sample="main",
        value=0.5,
        threshold=0.2,
    )


# The Hosmer-Lemeshow test


def with_test(frame, **options):
    return given(frame, diagnostics={"hosmer_lemeshow": options or True})


def test_hosmer_lemeshow_at_the_declared_g():
    def p_value(excess):
        return stats.chi2.sf(excess**2 / (100 * 0.55 * 0.45), 10)

    assert_not_raised("hosmer_lemeshow", with_test(steps(21)), passes_with=p_value(21))
    assert_raised(
        "hosmer_lemeshow",
        with_test(steps(22)),
        "warn",
        f"The test gives {p_is(p_value(22))} in the main sample (G = 10). "
        "Observed and expected events differ by more than chance.",
        plain=OFF,
        **MAIN,
        value=p_value(22),
        threshold=0.05,
    )


def test_hosmer_lemeshow_uses_the_large_sample_test_from_25000_rows():
    def p_value(excess):
        return by_hand(steps(excess, rows=2500)).hosmer_lemeshow(10, 0)["p_large_sample"]

    assert_not_raised("hosmer_lemeshow", with_test(steps(107, rows=2500)), passes_with=p_value(107))
    assert stats.chi2.sf(107**2 / (2500 * 0.55 * 0.45), 10) < 0.05
    assert_raised(
        "hosmer_lemeshow",
        with_test(steps(110, rows=2500)),
        "warn",
        f"The large-sample test gives {p_is(p_value(110))} in the main sample (G = 10). "
        "Observed and expected events differ by more than chance.",
        plain=OFF,
        **MAIN,
        value=p_value(110),
        threshold=0.05,
    )


def test_depends_on_g_only_where_the_tests_disagree():
    assert [by_hand(steps(22)).hosmer_lemeshow(g, 0)["p_value"] < 0.05 for g in (2, 5, 10)] == [False, False, True]
    assert_not_raised("depends_on_g", with_test(steps(0), g=[2, 5, 10]))
    assert_not_raised("depends_on_g", with_test(steps(45), g=[2, 5, 10]))
    assert_raised(
        "depends_on_g",
        with_test(steps(22), g=[2, 5, 10]),
        "note",
        "The Hosmer-Lemeshow test in the main sample rejects at G = 10, and not at the others.",
        **MAIN,
    )


@pytest.mark.parametrize(("excess", "advice"), [(0, " So few groups rarely show a misfit."), (40, "")])
def test_few_groups_under_six(excess, advice):
    assert_not_raised("few_groups", with_test(steps(excess, groups=6)), passes_with=6)
    assert_raised(
        "few_groups",
        with_test(steps(excess, groups=5)),
        "note",
        f"The number of groups in the Hosmer-Lemeshow test in the main sample is 5.{advice}",
        **MAIN,
        value=5,
        threshold=6,
    )


def test_few_groups_goes_by_the_smallest_g():
    (finding,) = found(with_test(steps(0), g=[5, 10]), "few_groups")
    assert finding["value"] == 5


@pytest.mark.parametrize(("small", "enough", "events"), [(0.049, 0.051, 5), (0.951, 0.949, 95)])
def test_small_expected_events_or_non_events_under_five(small, enough, events):
    def report(risk):
        return with_test(counts("p", (risk, 100, events), (0.3, 100, 30), (0.5, 100, 50)))

    assert_not_raised("small_expected", report(enough), passes_with=5.1)
    assert_raised(
        "small_expected",
        report(small),
        "note",
        "The smallest expected count in a group is 4.9 in the main sample. The p-value is only approximate.",
        **MAIN,
        value=4.9,
        threshold=5,
    )


# Grades


def graded(*grades, data=None, **options):
    return given(counts("grade p", *grades), data=data, diagnostics={"grades": {"column": "grade", **options}})


def jeffreys(pd, rows, defaults):
    return stats.beta.cdf(pd, defaults + 0.5, rows - defaults + 0.5)


def test_grade_underestimated_in_one_grade():
    def report(defaults):
        return graded(("A", 0.05, 400, defaults), ("B", 0.2, 1000, 190))

    def message(defaults, advice):
        return (
            f"In grade A, the default rate is {defaults / 400:.1%} against a PD of 5.0% in the main sample "
            f"(Jeffreys {p_is(jeffreys(0.05, 400, defaults))}). {advice}"
        )

    assert jeffreys(0.05, 400, 30) < 0.025 < jeffreys(0.05, 400, 28) < 0.05 < jeffreys(0.05, 400, 27)
    about = {**MAIN, "subject": "A", "threshold": 0.05}
    assert_not_raised("grade_underestimated", report(27))
    assert_not_raised("grade_underestimated", report(2))
    assert_raised(
        "grade_underestimated",
        report(28),
        "note",
        message(28, "Among this many grades, that can be chance."),
        **about,
        value=jeffreys(0.05, 400, 28),
    )
    assert_raised(
        "grade_underestimated",
        report(32),
        "warn",
        message(32, "The PD is probably too low."),
        plain="Too many defaults in a grade. At least one grade had more defaults than the model expected.",
        **about,
        value=jeffreys(0.05, 400, 32),
    )


def test_grade_underestimated_goes_by_jeffreys_and_not_the_binomial_test():
    assert jeffreys(0.01, 100, 3) < 0.05 < stats.binom.sf(2, 100, 0.01)
    (finding,) = found(graded(("A", 0.01, 100, 3), ("B", 0.2, 1000, 190)), "grade_underestimated")
    assert finding["subject"] == "A"


def test_grade_underestimated_in_the_whole_portfolio():
    def report(defaults):
        return graded(("A", 0.1, 500, 60), ("B", 0.2, 500, defaults))

    assert_not_raised("grade_underestimated", report(108), passes_with=jeffreys(0.15, 1000, 168))
    assert_raised(
        "grade_underestimated",
        report(109),
        "warn",
        "In the whole portfolio, the default rate is 16.9% against a PD of 15.0% in the main sample "
        f"(Jeffreys {p_is(jeffreys(0.15, 1000, 169))}). The PD is probably too low.",
        plain="Too many defaults. The portfolio as a whole had more defaults than the model expected.",
        **MAIN,
        subject="(all)",
        value=jeffreys(0.15, 1000, 169),
        threshold=0.05,
    )


def test_scale_order_of_a_declared_scale():
    def report(*levels):
        grades = [("A", 0.05, 200, 10), ("B", 0.1, 200, 20), ("C", 0.2, 200, 40), ("D", 0.4, 200, 80)]
        return graded(*grades, data={"categorical": {"grade": {"levels": list(levels)}}})

    assert_not_raised("scale_order", report(*"ABCD"))
    assert_not_raised("scale_order", report(*"DCBA"))
    alike = [("A", 0.125, 200, 25), ("B", 0.125, 200, 25), ("C", 0.25, 200, 50)]
    assert_not_raised("scale_order", graded(*alike, data={"categorical": {"grade": {"levels": list("ABC")}}}))
    assert_raised(
        "scale_order",
        report(*"ACBD"),
        "warn",
        "By the mean PD in the main sample, the scale turns safer at grade B, where it should turn riskier. "
        "The grades do not follow their declared order; check how they were assigned.",
        plain="Scale out of order. The model rates a grade as safer than one that the scale declares to be safer.",
        **MAIN,
    )


def test_grade_order_where_a_fall_is_more_than_chance():
    def report(defaults):
        return graded(("A", 0.1, 300, 45), ("B", 0.2, 300, defaults), ("C", 0.4, 300, 120))

    def p_value(defaults):
        """With Holm's correction for two pairs."""
        return 2 * stats.fisher_exact([[45, 255], [defaults, 300 - defaults]], alternative="greater").pvalue

    assert_not_raised("grade_order", report(29), passes_with=p_value(29))
    assert_not_raised("grade_order", report(90))
    assert_raised(
        "grade_order",
        report(28),
        "warn",
        "The default rate of grade B is below that of the safer one before in the main sample "
        f"(smallest {p_is(p_value(28))}). Riskier grades should default more often.",
        plain="Grades out of order. A riskier grade had a lower default rate than a safer one.",
        **MAIN,
        value=p_value(28),
        threshold=0.05,
    )


def test_auc_decline_from_a_stated_auc():
    frame = ranked(0.75)

    def report(initial):
        return given(frame, diagnostics={"grades": {"edges": [0.5], "initial_auc": initial}})

    def p_value(initial):
        return stats.norm.sf((initial - 0.75) / by_hand(frame).auc_error)

    assert_not_raised("auc_decline", report(0.765), passes_with=p_value(0.765))
    assert_not_raised("auc_decline", report(0.7), passes_with=p_value(0.7))
    assert_raised(
        "auc_decline",
        report(0.767),
        "warn",
        f"The AUC on grades is 0.750 in the main sample, against an initial 0.767 ({p_is(p_value(0.767))}). "
        "Discrimination has fallen.",
        plain=WORSE,
        **MAIN,
        value=p_value(0.767),
        threshold=0.05,
    )


@pytest.mark.parametrize(
    ("development", "status", "advice"),
    [
        ({}, "note", "The initial AUC is from the fitted rows, so some fall is to be expected."),
        (CROSS_VALIDATED, "warn", "Discrimination has fallen."),
    ],
)
def test_auc_decline_of_a_saved_model(tmp_path, development, status, advice):
    assert_raised(
        "auc_decline",
        monitored(tmp_path, development, grades=True),
        status,
        f"The AUC on risks is 0.720 in the main sample, against an initial 0.800 (p < 0.001). {advice}",
        plain=WORSE,
        **MAIN,
        value=stats.norm.sf(0.08 / by_hand(ranked(0.72)).auc_error),
        threshold=0.05,
    )


# Subgroups and challengers


def in_wards(events, rows=1000, others=1):
    """A ward with these events where 30% are expected, beside larger ones that are as expected."""
    usual = [(f"ward {i}", 0.3, 4000 // others, 1200 // others) for i in range(others)]
    return counts("ward p", ("acute", 0.3, rows, events), *usual)


def by_ward(frame):
    return given(frame, diagnostics={"subgroups": {"by": "ward"}})


@pytest.mark.parametrize(("within", "beyond"), [(357, 363), (243, 237)])
def test_subgroup_calibration_beyond_a_fifth(within, beyond):
    frame = in_wards(beyond)
    estimate = interval(by_hand(frame[frame.ward == "acute"]).observed_expected, 2, label="")
    assert_not_raised("subgroup_calibration", by_ward(in_wards(within)), passes_with=within / 300)
    assert_raised(
        "subgroup_calibration",
        by_ward(frame),
        "warn",
        f"For ward = acute, observed events are {estimate} times the expected in the main sample.",
        plain="Risks are off for a group. For ward = acute, the risks differ from what happened.",
        **MAIN,
        subject="ward = acute",
        value=beyond / 300,
        threshold=0.2,
    )


def test_subgroup_calibration_is_not_raised_by_chance_or_by_the_whole_sample():
    assert_not_raised("subgroup_calibration", by_ward(in_wards(37, rows=100)))
    assert_not_raised("subgroup_calibration", by_ward(in_wards(300).assign(p=0.2)))


def test_subgroup_calibration_among_many_groups_is_a_note():
    frame = in_wards(40, rows=100, others=20)
    estimate = interval(by_hand(frame[frame.ward == "acute"]).observed_expected, 2, label="")
    assert_raised(
        "subgroup_calibration",
        by_ward(frame),
        "note",
        f"For ward = acute, observed events are {estimate} times the expected in the main sample. "
        "Among this many groups, that can be chance.",
        **MAIN,
        subject="ward = acute",
        value=4 / 3,
        threshold=0.2,
    )


def test_subgroup_calibration_among_many_groups_warns_where_it_is_clear():
    (finding,) = found(by_ward(in_wards(50, rows=100, others=20)), "subgroup_calibration")
    assert finding["status"] == "warn"


def test_challenger_better_is_not_raised_on_fitted_rows():
    frame = counts("x z", (0, 0, 200, 20), (0, 1, 200, 100), (1, 0, 200, 60), (1, 1, 200, 160))
    rival = {"rival": {"formula": "y ~ x + z"}}
    assert_not_raised("challenger_better", run(frame, "y ~ x", challengers=rival, diagnostics=showing("comparison")))


def test_challenger_better_only_where_it_is_clearly_ahead():
    def frame(events):
        """The rival also tells apart the two halves of the safer group."""
        return counts("p q", (0.2, 0.1, 200, events), (0.2, 0.3, 200, 80 - events), (0.6, 0.6, 200, 120))

    def report(own, rival):
        return with_rival(own, rival, comparison=True)

    def as_rival(rows):
        return rows.assign(p=rows.q)

    def test(rows):
        return by_hand(as_rival(rows)).auc_test(by_hand(rows))

    close, clear = frame(33), frame(32)
    assert_not_raised("challenger_better", report(close, as_rival(close)), passes_with=test(close)["p_value"])
    assert_not_raised("challenger_better", report(as_rival(clear), clear))
    assert_raised(
        "challenger_better",
        report(clear, as_rival(clear)),
        "note",
        f"The challenger 'rival' has an AUC {test(clear)['difference']:.3f} above the primary model's "
        f"in the main sample ({p_is(test(clear)['p_value'])}).",
        **MAIN,
        subject="rival",
        value=test(clear)["p_value"],
        threshold=0.05,
    )


# Stability


def shifted(renters, rows=1000, **spec):
    """Of the main sample half rent, and a quarter each own or lodge. The others leave both alike."""
    main = counts("home", ("rent", 500, 200), ("own", 250, 25), ("lodge", 250, 50))
    rest = (rows - renters) // 2
    later = counts("home", ("rent", renters, renters // 3), ("own", rest, rest // 10), ("lodge", rest, rest // 5))
    return run(parts(main=main, later=later), "y ~ home", samples=LATER, diagnostics=showing("stability"), **spec)


def psi(share):
    return (share - 0.5) * np.log(share / 0.5) + (0.5 - share) * np.log((1 - share) / 0.5)


def shift_message(share):
    return (
        f"The PSI of home is {psi(share):.3f} in the later sample. "
        f"The largest part comes from the value ‘rent’: {share:.1%} of the rows, against 50.0%."
    )


def test_psi_above_a_quarter():
    assert psi(0.262) < 0.25 < psi(0.26)
    assert_not_raised("psi", shifted(262))
    assert_raised(
        "psi",
        shifted(260),
        "warn",
        f"{shift_message(0.26)} The population has changed substantially.",
        plain="The population has changed. The cases differ markedly from the earlier ones in home. (Sample: later.)",
        among_others=True,
        sample="later",
        subject="home",
        value=psi(0.26),
        threshold=0.25,
    )


def test_psi_moderate_between_a_tenth_and_a_quarter():
    assert psi(0.346) < 0.1 < psi(0.344)
    assert_not_raised("psi_moderate", shifted(346))
    assert_not_raised("psi_moderate", shifted(260))
    about = {"sample": "later", "subject": "home", "threshold": 0.1, "among_others": True}
    assert_raised("psi_moderate", shifted(344), "note", shift_message(0.344), **about, value=psi(0.344))
    assert_raised("psi_moderate", shifted(262), "note", shift_message(0.262), **about, value=psi(0.262))


@pytest.mark.parametrize(("rows", "by_chance"), [(16, True), (24, False)])
def test_psi_needs_more_than_chance(rows, by_chance):
    assert (stats.chi2.sf(psi(0.25) / (1 / 1000 + 1 / rows), 2) > 0.05) == by_chance
    raised = [each["rule"] for each in shifted(rows // 4, rows).findings if each["status"] != "pass"]
    assert ("psi" in raised) != by_chance
    assert "psi_moderate" not in raised


def test_psi_of_the_risk():
    main = counts("points", (600, 500, 200), (650, 250, 50), (700, 250, 25))
    later = counts("points", (600, 200, 80), (650, 400, 80), (700, 400, 40))
    assert_raised(
        "psi",
        scored(parts(main=main, later=later), "safer", samples=LATER, diagnostics=showing("stability")),
        "warn",
        f"The PSI of the score is {psi(0.2):.3f} in the later sample. The largest part comes from the value ‘600’: "
        "20.0% of the rows, against 50.0%. The population has changed substantially.",
        plain="The population has changed. The model's ratings are spread differently from before. (Sample: later.)",
        sample="later",
        subject="(risk)",
        value=psi(0.2),
        threshold=0.25,
    )


@pytest.mark.parametrize(
    ("value", "words"), [(None, "missing values"), ("boat", "values that the reference does not have")]
)
def test_psi_names_gaps_and_new_values(value, words):
    usual = [("rent", 500, 200), ("own", 500, 50)]
    frame = parts(main=counts("home", *usual), later=counts("home", *usual, (value, 250, 50)))
    index = 0.2 * np.log(0.5 / 0.4) + (0.2 - 0.0005) * np.log(0.2 / 0.0005)
    assert_raised(
        "psi",
        run(frame, "y ~ home", samples=LATER, diagnostics=showing("stability")),
        "warn",
        f"The PSI of home is {index:.3f} in the later sample. The largest part comes from {words}: "
        "20.0% of the rows, against 0.0%. The population has changed substantially.",
        plain="The population has changed. The cases differ markedly from the earlier ones in home. (Sample: later.)",
        sample="later",
        subject="home",
        value=index,
        threshold=0.25,
    )
