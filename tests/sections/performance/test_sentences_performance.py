"""What the sections on performance and validation say, each way that they can say it."""

import json

import numpy as np
import pytest
from scipy import stats

from tests.support.by_hand import Risks, central_grid, glm, harrell_knots, natural_spline
from tests.support.reading_back import Page, numbers
from tests.support.runs import people, run
from tests.support.scenarios import (
    LATER,
    counts,
    given,
    interval,
    p_is,
    parts,
    ranked,
    samples,
    scored,
    showing,
    sloped,
    steps,
)

MAIN, NEW = people(600), people(500, seed=3)
FORMULA = "y ~ age + smoker"
FOLDS = {"cross_validation": {"fold_column": "fold"}}


def section(name, frame, options=True, **spec):
    """Of a run on given risks."""
    return Page.of(given(frame, diagnostics={name: options}, **spec))[name]


def fitted(name, frame=MAIN, diagnostics=None, **spec):
    return Page.of(run(frame, FORMULA, diagnostics={name: True, **(diagnostics or {})}, **spec))[name]


def by_hand(frame):
    return Risks(frame.y, frame.p)


def risks_in(frame):
    return Risks(frame.y, glm(FORMULA, MAIN).predict(frame))


def out_of_fold():
    risks = MAIN.age * np.nan
    for _, held in MAIN.groupby("fold"):
        risks[held.index] = glm(FORMULA, MAIN.drop(held.index)).predict(held)
    return Risks(MAIN.y, risks)


# Discrimination


def test_the_auc_is_set_against_the_apparent_one_only_on_other_rows():
    apparent = risks_in(MAIN).auc
    assert fitted("discrimination").lead == f"The AUC is {interval(apparent, 3)} on the fitted rows."
    assert fitted("discrimination", parts(main=MAIN, later=NEW), samples=LATER).lead == (
        f"The AUC is {interval(risks_in(NEW).auc, 3)} in the later sample, against an apparent {apparent[0]:.3f}."
    )


def test_the_apparent_auc_follows_the_last_of_several_samples():
    frame = parts(main=MAIN, north=NEW, south=MAIN)
    assert fitted("discrimination", frame, samples=samples("north", "south")).lead == (
        f"The AUC is {interval(risks_in(NEW).auc, 3)} in the north sample. The AUC is "
        f"{interval(risks_in(MAIN).auc, 3)} in the south sample, against an apparent {risks_in(MAIN).auc[0]:.3f}."
    )


@pytest.mark.parametrize(("auc", "could_be_chance"), [(0.545, True), (0.55, False)])
@pytest.mark.parametrize("higher", ["riskier", "safer"])
def test_an_interval_that_holds_a_half_is_no_evidence(auc, could_be_chance, higher):
    frame = ranked(auc, 200)
    estimate = Risks(frame.y, frame.p if higher == "riskier" else -frame.p).auc
    report = scored(frame.assign(points=frame.p), higher, diagnostics=showing("discrimination"))
    doubt = " The data there does not show that the model ranks better than chance." if could_be_chance else ""
    assert Page.of(report)["discrimination"].lead == f"The AUC is {interval(estimate, 3)} in the main sample.{doubt}"


def test_an_auc_without_an_interval_says_so():
    assert section("discrimination", counts("p", (0.1, 30, 0), (0.9, 30, 30))).lead == (
        "The AUC is 1.000 in the main sample. "
        "The sample is too small, or its risks are all tied or do not overlap, so there is no interval."
    )


@pytest.mark.parametrize("cross_validated", [False, True])
def test_a_saved_model_is_compared_with_its_development(tmp_path, cross_validated):
    run(MAIN, FORMULA, diagnostics=FOLDS if cross_validated else {}).write(tmp_path, "json")
    saved = {"coefficients": str(tmp_path / "model.json")}
    page = Page.of(run(NEW, None, saved, diagnostics=showing("discrimination", "grades", "stability")))
    apparent, held_out = f"{risks_in(MAIN).auc[0]:.3f}", f"{out_of_fold().auc[0]:.3f}"
    if cross_validated:
        earlier, in_summary = f"{held_out} in cross-validation", f"cross-validated AUC was {held_out}"
        initial = "The initial AUC is that of the risks in cross-validation at development."
    else:
        earlier, in_summary = f"an apparent {apparent}", f"apparent AUC was {apparent}"
        initial = "The initial AUC is that of the risks on the rows that the model was fitted on, which flatters it."
    assert page["discrimination"].lead == (
        f"The AUC is {interval(risks_in(NEW).auc, 3)} in the main sample, against {earlier} at development."
    )
    assert f"At development, on 600 rows, its {in_summary}." in page["summary"].text
    assert page["models"].lead.endswith(
        f"development sample of 600 rows, where the event rate was {MAIN.y.mean():.1%} and the apparent AUC {apparent}."
    )
    assert initial in page["grades"].text
    assert page["grades"].lead.endswith("so the groups are cut at the development sample's deciles.")
    assert page["stability"].lead.startswith("Against the development sample, the predicted risk shows little change")
    assert page["stability"].lead.endswith(f"The event rate is {NEW.y.mean():.1%}, against {MAIN.y.mean():.1%}.")


# Calibration

BY_CONSTRUCTION = "† On a logit model's own rows"
OUT_OF_FOLD = "‡ Out of fold, the same holds for the first two."


def distance(risks):
    return f"risks lie on average {100 * risks.value('ici'):#.2g} percentage points from the smoothed observed rate."


def distance_with_limits(risks, shown):
    """The lead gives in percentage points the limits that the table gives as shares."""
    _, low, high = (100 * number.value for number in numbers(shown.tables[0].column("ICI")[0]))
    limits = f"{low:.2g} to {high:.2g}"
    return distance(risks).replace("points from", f"points (95% CI {limits}) from")


def test_calibration_on_fitted_rows_is_untested():
    shown = fitted("calibration")
    assert (
        shown.lead == f"On the fitted rows, predicted {distance(risks_in(MAIN))} Calibration on new rows is untested."
    )
    assert BY_CONSTRUCTION in shown.text
    assert OUT_OF_FOLD not in shown.text


def test_calibration_out_of_fold_gives_the_slope_alone():
    shown, risks = fitted("calibration", diagnostics=FOLDS), out_of_fold()
    slope = interval(risks.metrics["calibration_slope"], 2)
    gap = distance_with_limits(risks, shown)
    assert shown.lead == f"In cross-validation, the calibration slope is {slope}. Predicted {gap}"
    assert OUT_OF_FOLD in shown.text


@pytest.mark.parametrize("factor", [0.7, 1.3])
def test_calibration_on_new_rows_gives_observed_over_expected(factor):
    frame = NEW.assign(p=factor * risks_in(NEW).p)
    shown, risks = section("calibration", frame), by_hand(frame)
    gap = distance_with_limits(risks, shown)
    assert shown.lead == (
        f"In the main sample, observed events are {interval(risks.observed_expected, 2)} times the expected, and the "
        f"calibration slope is {interval(risks.metrics['calibration_slope'], 2)}. Predicted {gap}"
    )
    assert BY_CONSTRUCTION not in shown.text
    assert "a slope under 1 means that the risks are too extreme. The ICI is the risks' mean distance" in shown.text


@pytest.mark.parametrize(
    ("groups", "reason"),
    [
        ([(0.2, 50, 0), (0.4, 50, 0)], "only one outcome occurs."),
        ([(0.3, 100, 30)], "the risks are all equal, or separate the outcomes."),
        ([(0, 50, 0), (0.3, 100, 30)], "the risks between 0 and 1 are too few or too alike, or separate the outcomes."),
    ],
)
def test_a_missing_curve_gives_its_reason(groups, reason):
    lead = section("calibration", counts("p", *groups)).lead
    assert lead.endswith(f"There is no smooth calibration curve in the main sample: {reason}")


def test_risks_outside_the_unit_interval_have_no_curve_and_no_test():
    frame = parts(main=counts("x", (0, 200, 50), (1, 200, 100)), later=counts("x", (0, 50, 10), (1, 50, 25), (4, 9, 5)))
    diagnostics = showing("calibration", "hosmer_lemeshow")
    page = Page.of(run(frame, "y ~ x", {"links": "identity"}, samples=LATER, diagnostics=diagnostics))
    assert page["calibration"].lead.endswith("curve in the later sample: some risks lie outside 0 to 1.")
    assert (
        page["hosmer_lemeshow"].lead
        == "There is no test at G = 10 in the later sample: some risks are not probabilities."
    )


def test_risks_of_nought_and_one_are_counted_as_left_out():
    frame = parts(usual=sloped(1, 100), certain=counts("p", (0, 7, 0), (1, 5, 5)))
    assert section("calibration", frame).lead.endswith(
        "The slope and the curve leave out 12 rows with a risk of exactly 0 or 1."
    )


# The Hosmer-Lemeshow test

AGREEMENT = "the agreement of observed and expected events in the main sample"


def p_value(frame, g=10):
    return by_hand(frame).hosmer_lemeshow(g, 0)["p_value"]


@pytest.mark.parametrize(
    ("excess", "declared", "verb", "others"),
    [
        (21, 10, "does not reject", "Nor does any other G tried, from 2 to 10; the smallest p is {smallest:.3f}."),
        (21, 2, "does not reject", "Nor does any other G tried, from 2 to 10; the smallest p is {smallest:.3f}."),
        (22, 10, "rejects", "The conclusion depends on G: 1 of the 3 values tried rejects."),
        (22, 5, "does not reject", "The conclusion depends on G: 1 of the 3 values tried rejects."),
        (25, 10, "rejects", "The conclusion depends on G: 2 of the 3 values tried reject."),
        (45, 10, "rejects", "So does every G tried, from 2 to 10."),
    ],
)
def test_the_test_rejects_or_does_not(excess, declared, verb, others):
    frame = steps(excess)
    others = others.format(smallest=min(p_value(frame, g) for g in (2, 5, 10)))
    assert section("hosmer_lemeshow", frame, {"g": [2, 5, 10], "declared": declared}).lead == (
        f"At G = {declared} the test {verb} {AGREEMENT} ({p_is(p_value(frame, declared))}). {others}"
    )


@pytest.mark.parametrize(
    ("main", "later", "words"),
    [(10, 21, ""), (10, 22, " It does reject {}"), (22, 21, ""), (25, 22, " It also rejects {}")],
)
def test_a_rejection_in_another_sample_is_named(main, later, words):
    frame = parts(main=steps(main), later=steps(later))
    lead = section("hosmer_lemeshow", frame, {"g": 10}, samples=LATER, headline="main").lead
    elsewhere = words.format(f"in the later sample ({p_is(p_value(steps(later)))}).")
    assert lead.endswith(f"{AGREEMENT} ({p_is(p_value(steps(main)))}).{elsewhere}")


def test_a_large_sample_is_explained_only_where_the_test_rejects():
    frame = steps(-107, rows=2500)
    assert section("hosmer_lemeshow", frame, {"g": 10}).lead.endswith(
        "So large a sample makes even a trivial misfit significant. The largest gap in any group is 4.3 percentage "
        "points. The large-sample test, which decides the finding, does not reject "
        f"({p_is(by_hand(frame).hosmer_lemeshow(10, 0)['p_large_sample'])})."
    )
    assert "So large" not in section("hosmer_lemeshow", frame.iloc[1:], {"g": 10}).lead
    assert "So large" not in section("hosmer_lemeshow", steps(50, rows=2500), {"g": 10}).lead


def test_two_groups_of_fitted_risks_allow_no_test():
    page = Page.of(run(MAIN, "y ~ smoker", diagnostics=showing("hosmer_lemeshow")))
    assert page["hosmer_lemeshow"].lead == (
        "There is no test at G = 10 in the main sample: the risks form too few distinct groups."
    )


def test_the_test_is_called_conservative_only_out_of_fold():
    shown = fitted("hosmer_lemeshow", diagnostics=FOLDS)
    assert shown.text.count("Out of fold the test is conservative") == 1
    beside_later = fitted("hosmer_lemeshow", parts(main=MAIN, later=NEW), FOLDS, samples=LATER)
    assert "Out of fold the test is conservative." in beside_later.text
    assert "conservative" not in beside_later.lead
    assert f"{AGREEMENT} ({p_is(risks_in(MAIN).hosmer_lemeshow(10, 2)['p_value'])})." in shown.lead
    assert "conservative" not in fitted("hosmer_lemeshow").text


# Classification, gains and the decision curve

THREE = counts("p", (0.1, 600, 60), (0.3, 300, 90), (0.5, 100, 50))


def test_the_middle_threshold_flags_and_catches():
    assert section("classification", THREE, {"thresholds": [0.05, 0.3, 0.4]}).lead == (
        "A threshold of 30% flags 40.0% of the rows and catches 70.0% of the events in the main sample. "
        "Of those flagged, 35.0% have the event."
    )
    assert section("classification", THREE, {"thresholds": 0.6}).lead == (
        "A threshold of 60% flags 0.0% of the rows and catches 0.0% of the events in the main sample."
    )


@pytest.mark.parametrize(
    ("higher", "flagged", "caught", "with_event"), [("riskier", 40, 70, 35), ("safer", 90, 75, 100 / 6)]
)
def test_a_threshold_in_points_flags_the_risky_side(higher, flagged, caught, with_event):
    report = scored(THREE.assign(points=1000 * THREE.p), higher, diagnostics={"classification": {"thresholds": 300}})
    assert Page.of(report)["classification"].lead == (
        f"A threshold of 300 flags {flagged:.1f}% of the rows and catches {caught:.1f}% of the events in the main "
        f"sample. Of those flagged, {with_event:.1f}% have the event."
    )


def test_gains_speak_of_the_riskiest_group():
    ratio = interval(by_hand(THREE).ranking_metrics["gini"], 3)
    page = Page.of(given(THREE, diagnostics=showing("gains")))
    assert page["gains"].lead == (
        "The riskiest 10.0% of the rows in the main sample hold 25.0% of the events, a lift of 2.5. "
        f"The accuracy ratio is {ratio}."
    )
    assert page.table("Lift by").caption == (
        "Lift by group of risk, riskiest first (main sample). Equal risks share a group, so there are fewer than ten."
    )
    deciles = Page.of(given(steps(0), diagnostics=showing("gains")))
    assert deciles.table("Lift by").caption == "Lift by decile, riskiest first (main sample)."


def test_gains_of_equal_risks():
    assert section("gains", counts("p", (0.3, 100, 30))).lead == (
        "So many rows share the highest risk in the main sample that they form a single group. "
        "The accuracy ratio is 0.000."
    )


@pytest.mark.parametrize("formula", ["y ~ weak + strong", "y ~ strong + weak"])
def test_gains_name_the_most_informative_predictor(formula):
    frame = counts("strong weak", (0, 0, 100, 15), (0, 1, 100, 25), (1, 0, 100, 75), (1, 1, 100, 85))
    assert Page.of(run(frame, formula, diagnostics=showing("gains")))["gains"].lead.endswith(
        f"On its own, strong carries the most information in the main sample ({1.2 * np.log(4):.2f})."
    )


@pytest.mark.parametrize(
    ("frame", "thresholds", "words"),
    [
        (THREE, [0.2, 0.4], "every threshold examined"),
        (THREE, [0.05, 0.6], "none of the thresholds examined"),
        (THREE, [0.05, 0.2], "a threshold of 20%, but not at the other one examined"),
        (THREE, [0.05, 0.2, 0.6], "a threshold of 20%, but not at the others examined"),
        (THREE, [0.05, 0.2, 0.4, 0.6], "thresholds of 20% and 40%, but not at the others examined"),
        (THREE.assign(p=0.6 - THREE.p), [0.15, 0.4], "none of the thresholds examined"),
    ],
)
def test_the_decision_curve_says_where_the_model_does_better(frame, thresholds, words):
    assert section("decision_curve", frame, {"thresholds": thresholds}).lead == (
        f"In the main sample, acting on the model does better than acting on everyone or no one at {words}."
    )


# Grades


def grades(*groups, data=None, **options):
    return section("grades", counts("grade p", *groups), {"column": "grade", **options}, data=data)


@pytest.mark.parametrize(
    ("defaults", "too_low", "order"),
    [
        ((20, 40, 60, 80), "none of the 4 grades", "The default rate never falls from one grade to the next."),
        ((10, 10, 60, 84), "none of the 4 grades", "The default rate never falls from one grade to the next."),
        ((20, 50, 62, 80), "1 of the 4 grades (B)", "The default rate never falls from one grade to the next."),
        ((20, 49, 48, 80), "none of the 4 grades", "Grade C has a lower default rate than the safer grade before."),
        (
            (45, 40, 90, 80),
            "2 of the 4 grades (A and C)",
            "Grades B and D have a lower default rate than the safer grade before.",
        ),
    ],
)
def test_grades_with_too_low_a_pd_or_out_of_order(defaults, too_low, order):
    groups = zip("ABCD", (0.1, 0.2, 0.3, 0.4), [200] * 4, defaults, strict=True)
    total = sum(defaults)
    jeffreys = stats.beta.cdf(0.25, total + 0.5, 800 - total + 0.5)
    assert grades(*groups).lead == (
        f"The default rate in the main sample is {100 * (total / 800):.1f}%, against a mean PD of 25.0% "
        f"(Jeffreys {p_is(jeffreys)}). At the 5% level, the test finds the PD too low in {too_low}. {order}"
    )


@pytest.mark.parametrize(("levels", "words"), [("ABC", "grades A and C"), ("AB", "grade A")])
def test_grades_that_nobody_holds(levels, words):
    lead = grades(("B", 0.2, 200, 40), data={"categorical": {"grade": {"levels": list(levels)}}}).lead
    assert lead.endswith(f"). Only one grade is in use. Nobody there holds {words}.")


def test_without_a_scale_grades_are_called_groups():
    shown = section("grades", THREE)
    assert shown.lead.endswith(
        "too low in none of the 3 groups. The default rate never falls from one group to the next. "
        "No rating scale was given, so the groups are cut at the main sample's deciles."
    )
    assert "Groups run from the safest to the riskiest." in shown.text
    assert shown.figures[0].caption == "The default rate of each group, with its 95% interval, beside the mean PD."


def test_a_score_has_no_pd_to_test():
    shown = Page.of(scored(THREE.assign(points=-THREE.p), "safer", diagnostics=showing("grades")))["grades"]
    assert shown.lead.startswith("The default rate in the main sample is 20.0%. The default rate never falls")
    assert "PD" not in shown.text


def test_a_pd_outside_the_unit_interval_is_not_tested():
    frame = parts(main=counts("x", (0, 200, 50), (1, 200, 100)), later=counts("x", (0, 50, 10), (1, 50, 25), (4, 9, 5)))
    report = run(frame, "y ~ x", {"links": "identity"}, samples=LATER, diagnostics={"grades": {"edges": [0.3, 0.6]}})
    untested = "There is no test where the mean PD lies outside 0 to 1."
    assert f"in none of the 2 grades. {untested}" in Page.of(report)["grades"].lead
    assert untested not in section("grades", THREE).lead


def test_the_note_on_grades_follows_the_options():
    groups = [("A", 0.1, 200, 20), ("B", 0.3, 200, 60)]
    order = "Grades run from the safest to the riskiest."
    sides = (
        "The tests are one-sided: a small p says that the PD is too low, and a PD that is too high is not tested here."
    )
    assert f"{order} {sides} Both take defaults as independent." in grades(*groups).paragraphs
    assert (
        f"{order} Grading loses some discrimination, so the initial AUC is a fair standard only if it was measured on "
        f"grades too. {sides} The binomial test allows an asset correlation of 12%; the Jeffreys test takes defaults "
        "as independent."
    ) in grades(*groups, correlation=0.12, initial_auc=0.6).paragraphs


# Residuals


@pytest.mark.parametrize(
    ("gaps", "words"), [({}, "none has"), ({4: -10}, "1 has"), ({2: 8, 4: -8, 5: -8, 7: 8}, "4 have")]
)
def test_bins_outside_the_range_of_chance_are_counted(gaps, words):
    frame = counts("x", *((x, 40, 11 + 2 * x + gaps.get(x, 0)) for x in range(10)))
    residuals = glm("y ~ x", frame).resid_pearson
    knots = harrell_knots(frame.x, 4)
    smooth = (
        natural_spline(central_grid(frame.x), knots) @ np.linalg.lstsq(natural_spline(frame.x, knots), residuals)[0]
    )
    assert Page.of(run(frame, "y ~ x", diagnostics=showing("residuals")))["residuals"].lead == (
        f"Of 10 bins of fitted risk, {words} a mean residual outside the 95% range of chance; 0.5 would be expected. "
        f"The smooth curves stay within {abs(smooth).max():.2f} of zero."
    )


def test_residuals_of_a_model_without_predictors():
    lead = Page.of(run(MAIN, "y ~ 1", diagnostics=showing("residuals")))["residuals"].lead
    assert lead == "The fitted risks are too alike to form more than one bin."


@pytest.mark.parametrize("predictors", [7, 8])
def test_residuals_say_when_predictors_are_not_drawn(predictors):
    columns = {f"x{i}": people(600, seed=i + 20).noise for i in range(predictors)}
    columns["x3"] = columns["x3"] * (1 + 2 * MAIN.y)  # events lie at both ends
    report = run(MAIN.assign(**columns), "y ~ " + " + ".join(columns), diagnostics=showing("residuals"))
    drawn = "The 7 predictors whose curves depart most are drawn."
    shown = Page.of(report)["residuals"]
    assert shown.lead.endswith(drawn) == (predictors == 8)
    assert "x3" in [panel.x.label for panel in shown.figure("Pearson residuals, with").panels]


# Cross-validation


def test_cross_validation_sets_its_auc_against_the_apparent_one():
    risks = out_of_fold()
    assert fitted("cross_validation", diagnostics=FOLDS).lead == (
        f"Over 5 folds given by fold, the AUC is {risks.auc[0]:.3f}, against an apparent {risks_in(MAIN).auc[0]:.3f}. "
        f"The calibration slope is {risks.value('calibration_slope'):.2f}."
    )


@pytest.mark.parametrize(
    ("repeats", "start"), [(1, "Over 3 folds, the AUC"), (2, "Over 3 folds, repeated 2 times, the")]
)
def test_repeats_are_mentioned_only_where_there_are_any(repeats, start):
    shown = fitted("cross_validation", diagnostics={"cross_validation": {"folds": 3, "repeats": repeats}})
    assert shown.lead.startswith(start)
    assert ("Measures are means over the repeats" in shown.text) == (repeats > 1)


def test_cross_validation_names_a_challenger():
    shown = section(
        "cross_validation", MAIN.assign(p=0.3), {"fold_column": "fold"}, challengers={"rival": {"formula": FORMULA}}
    )
    assert f"the AUC of the challenger 'rival' is {out_of_fold().auc[0]:.3f}, against an apparent" in shown.lead


# Stability


def halves(high, rows=1000):
    """`high` of the rows have the higher of two risks."""
    return counts("p", (0.2, rows - high, (rows - high) // 5), (0.6, high, 3 * high // 5))


def psi(share):
    return (share - 0.5) * np.log(share / (1 - share))


@pytest.mark.parametrize(
    ("high", "rows", "words"),
    [
        (650, 1000, "little change"),
        (660, 1000, "a moderate shift"),
        (735, 1000, "a moderate shift"),
        (740, 1000, "a large shift"),
        (260, 1000, "a large shift"),
        (15, 20, "a large shift"),
        (9, 12, "no more of a shift than chance could give"),
    ],
)
def test_the_size_of_a_shift_in_the_risk(high, rows, words):
    later = halves(high, rows)
    assert section("stability", parts(main=halves(500), later=later), samples=LATER).lead == (
        f"Against the main sample, the predicted risk shows {words} in the later sample (PSI {psi(high / rows):.3f}). "
        f"The event rate is {later.y.mean():.1%}, against 40.0%."
    )


@pytest.mark.parametrize(("rows", "doubt"), [(1000, ""), (12, ", which samples of this size could give by chance")])
def test_a_shift_with_a_criterion_gets_no_adjective(rows, doubt):
    frame = parts(main=halves(500), later=halves(3 * rows // 4, rows))
    lead = section("stability", frame, samples=LATER, acceptance=[{"metric": "psi", "max": 0.3}]).lead
    assert lead.startswith(
        f"Against the main sample, the PSI of the predicted risk in the later sample is 0.275{doubt}. "
    )


def test_the_worst_sample_leads_against_a_named_reference():
    frame = parts(main=halves(500), first=halves(500), near=halves(550), far=halves(800))
    lead = section("stability", frame, {"reference": "first"}, samples=samples("first", "near", "far")).lead
    assert lead.startswith(
        f"Against the first sample, the predicted risk shows a large shift in the far sample (PSI {psi(0.8):.3f})."
    )


def shifting(rows=1000, **shares):
    """Predictors that are 1 in half of the main sample, and in the given shares of the later one."""

    def frame(size, of_ones):
        random = np.random.RandomState(size)
        columns = {name: 1 * (random.permutation(size) < round(share * size)) for name, share in of_ones.items()}
        return people(size).assign(**columns)

    both = parts(main=frame(1000, dict.fromkeys(shares, 0.5)), later=frame(rows, shares))
    report = run(both, "y ~ " + " + ".join(shares), samples=LATER, diagnostics=showing("stability"))
    return Page.of(report)["stability"]


@pytest.mark.parametrize(
    ("shares", "names"),
    [
        ({"a": 0.55, "b": 0.7}, "b has"),
        ({"a": 0.7, "b": 0.55, "c": 0.2}, "c and a have"),
        ({"a": 0.7, "b": 0.75, "c": 0.8, "d": 0.85}, "d, c, b and a have"),
        ({"a": 0.7, "b": 0.75, "c": 0.8, "d": 0.85, "e": 0.9}, "e, d, c, b and others have"),
    ],
)
def test_predictors_that_moved_are_named_worst_first(shares, names):
    assert f"Among the predictors, {names} moved by more than chance, with a PSI above 0.1." in shifting(**shares).lead


def test_the_note_speaks_of_predictors_only_where_they_are_known():
    words = "Predictors are compared on all eligible rows"
    assert words in shifting(a=0.5).text
    assert words not in section("stability", parts(main=halves(500), later=halves(500)), samples=LATER).text


def test_where_no_predictor_moved_the_highest_is_named():
    assert f"The highest PSI of a predictor is {psi(0.6):.3f}, for b. " in shifting(a=0.55, b=0.6).lead
    assert (
        f"The highest PSI of a predictor is {psi(0.75):.3f}, for a, and could be chance. "
        in shifting(12, a=0.75, b=0.5).lead
    )


@pytest.mark.parametrize("counted_gaps", [True, False])
def test_gaps_look_new_only_to_a_model_that_did_not_count_them(tmp_path, counted_gaps):
    run(MAIN, FORMULA).write(tmp_path, "json")
    path = tmp_path / "model.json"
    saved = json.loads(path.read_text(encoding="utf-8"))
    saved["baseline"]["counts_gaps"] = counted_gaps
    path.write_text(json.dumps(saved), encoding="utf-8")
    with_gaps = NEW.assign(age=NEW.age.mask(NEW.index < 100))
    report = run(with_gaps, None, {"coefficients": str(path)}, diagnostics=showing("stability"))
    assert ("gaps that it left out at development now look new" in Page.of(report)["stability"].lead) != counted_gaps
