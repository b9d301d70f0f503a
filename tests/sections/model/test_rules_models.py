"""The rules on the fit and its diagnostics, each raised and not raised."""

import math
from unittest import mock

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import special, stats
from statsmodels.stats.multitest import multipletests

import reportgen
from tests.support.by_hand import glm, harrell_knots, likelihood_ratio, logistic, natural_spline
from tests.support.runs import found, people, run
from tests.support.scenarios import LATER, assert_not_raised, assert_raised, counts, given, p_is, parts, showing

PRIMARY = {"model": "primary"}
PLAIN = counts("x", (0, 200, 50), (1, 200, 100))
UNRELIABLE = "No reliable fit. The model could not be estimated reliably from this data"
LITTLE_DATA = "Little data for the model. The model was built from less data than is advised for one of its size."
OVERLAPPING = "Overlapping inputs. Some inputs say much the same, so their separate effects cannot be told apart."

# The fit


def with_rare_group(events):
    return counts("x rare", (0, 0, 200, 50), (1, 0, 200, 100), (1, 1, 10, events))


def test_separation_of_the_model_fails_the_run():
    assert_not_raised("separation", run(with_rare_group(9), "y ~ x + rare"))
    assert_not_raised("separation", run(with_rare_group(10), "y ~ x + rare", {"penalty": "firth"}))
    report = run(with_rare_group(10), "y ~ x + rare")
    assert report.verdict == "fail"
    assert_raised(
        "separation",
        report,
        "fail",
        "In the model, rare predicts some outcomes perfectly, so its estimate does not exist and inference is "
        "withheld. Merge its levels, drop it, or use penalty: firth.",
        plain=f"{UNRELIABLE}.",
        **PRIMARY,
        subject="rare",
    )


def test_separation_of_a_challenger_only_warns():
    report = run(with_rare_group(0), "y ~ x", challengers={"rival": {"formula": "y ~ x + rare"}})
    assert report.verdict == "no_criteria"
    assert_raised(
        "separation",
        report,
        "warn",
        "In the challenger 'rival', rare predicts some outcomes perfectly, so its estimate does not exist and "
        "inference is withheld. Merge its levels, drop it, or use penalty: firth.",
        plain="No reliable fit. The alternative model ‘rival’ could not be estimated reliably from this data.",
        model="rival",
        subject="rare",
    )


def test_fit_failed_where_no_coefficient_keeps_the_risks_under_one():
    frame = counts("x", (-1, 200, 50), (1, 200, 100))
    assert_not_raised("fit_failed", run(frame, "y ~ x", {"links": "log"}))
    report = run(frame, "y ~ 0 + x", {"links": "log"})
    assert report.verdict == "fail"
    message = "No maximum of the likelihood was found for the model{}, so it has no results."
    assert_raised("fit_failed", report, "fail", message.format(""), plain=f"{UNRELIABLE}.", **PRIMARY)
    assert_raised(
        "fit_failed",
        run(frame, "y ~ 0 + x", {"links": ["logit", "log"]}),
        "warn",
        message.format(" with the log link"),
        plain=f"{UNRELIABLE}, in at least one of the forms tried.",
        **PRIMARY,
        subject="log",
    )


def test_boundary():
    def report(events):
        return run(counts("x", (0, 100, 25), (1, 100, 50), (2, 100, events)), "y ~ x", {"links": "log"})

    assert_not_raised("boundary", report(95))
    assert_raised(
        "boundary",
        report(100),
        "warn",
        "In the model, a fitted risk reaches 1. Standard errors do not hold at that boundary and are withheld.",
        plain=f"{UNRELIABLE}.",
        **PRIMARY,
    )


def test_aliased_names_the_later_column():
    assert_not_raised("aliased", run(with_rare_group(5), "y ~ x + rare"))
    assert_raised(
        "aliased",
        run(PLAIN.assign(twice=2 * PLAIN.x), "y ~ x + twice"),
        "warn",
        "In the model, twice is constant or determined by earlier columns, and was dropped.",
        plain="A redundant part. A part of the model adds nothing to the others, and was left out.",
        **PRIMARY,
        subject="twice",
    )


def test_fewer_rows():
    def report(gaps):
        frame = PLAIN.assign(z=np.where(np.arange(400) < gaps, np.nan, np.arange(400) % 3))
        return run(frame, "y ~ x", challengers={"rival": {"formula": "y ~ z"}})

    assert_not_raised("fewer_rows", report(0))
    assert_raised(
        "fewer_rows",
        report(7),
        "note",
        "There is no risk from the challenger 'rival' for 7 rows in the main sample. "
        "Comparisons use the rows that the models share.",
        model="rival",
        sample="main",
    )


@pytest.mark.parametrize("event", [1, 0])
def test_events_per_parameter_counts_the_rarer_outcome(event):
    def report(events):
        frame = counts("x", ("a", 100, 5), ("b", 100, 5), ("c", 100, events))
        return run(frame, "y ~ x", outcome={"event": event})

    assert_not_raised("events_per_parameter", report(10), passes_with=10)
    assert_raised(
        "events_per_parameter",
        report(9),
        "warn",
        "The rarer outcome occurs 9.5 times for each candidate parameter. The estimates may be unstable.",
        plain=LITTLE_DATA,
        **PRIMARY,
        value=9.5,
        threshold=10,
    )


def test_events_per_parameter_counts_the_terms_that_selection_dropped():
    report = run(PLAIN.assign(z=np.arange(400) % 2), "y ~ x + z", {"select": "backward"})
    assert_not_raised("events_per_parameter", report, passes_with=150 / 2)


def test_risks_outside_under_a_link_for_comparison_is_a_note():
    frame = parts(main=PLAIN, later=counts("x", (0, 100, 25), (4, 4, 2)))
    assert_raised(
        "risks_outside",
        run(frame, "y ~ x", {"links": ["logit", "identity"]}, samples=LATER),
        "note",
        "For 4 rows in the later sample, the model with the identity link gives a risk outside 0 to 1. "
        "Nothing is clipped, and measures that need a probability are withheld.",
        **PRIMARY,
        sample="later",
        subject="identity",
    )


@pytest.mark.parametrize(("inside", "outside"), [(2.9, 3.1), (-0.9, -1.1)])
def test_risks_outside_on_either_side(inside, outside):
    """The fitted line is 0.25 + 0.25·x."""

    def report(x):
        frame = parts(main=PLAIN, later=counts("x", (0, 100, 25), (x, 4, 2)))
        return run(frame, "y ~ x", {"links": "identity"}, samples=LATER)

    assert_not_raised("risks_outside", report(inside))
    assert_raised(
        "risks_outside",
        report(outside),
        "warn",
        "For 4 rows in the later sample, the model gives a risk outside 0 to 1. "
        "Nothing is clipped, and measures that need a probability are withheld.",
        plain="Impossible risks. The model gives some cases a risk below 0% or above 100%. (Sample: later.)",
        **PRIMARY,
        sample="later",
    )


def test_impossible_outcome_counts_both_kinds():
    usual = [(0.2, 100, 20), (0.4, 100, 40)]
    assert_not_raised("impossible_outcome", given(counts("p", *usual, (0, 10, 0), (1, 10, 10))))
    assert_raised(
        "impossible_outcome",
        given(counts("p", *usual, (0, 10, 2), (1, 10, 9))),
        "warn",
        "For 3 rows in the main sample, the model gave the outcome that occurred a chance of zero. "
        "The deviance loss is infinite, and the calibration slope and curve leave such rows out.",
        plain="Too certain. The model ruled out some outcomes that then happened.",
        **PRIMARY,
        sample="main",
    )


def test_after_selection():
    assert_not_raised("after_selection", run(with_rare_group(5), "y ~ x + rare"))
    assert_raised(
        "after_selection",
        run(with_rare_group(5), "y ~ x + rare", {"select": "backward"}),
        "note",
        "The terms of the model were chosen on these rows, so its p-values are too small and its intervals too narrow.",
        **PRIMARY,
    )


@pytest.mark.parametrize("event", [1, 0])
def test_sign_reversal_in_simpsons_paradox(event):
    """Treatment lowers the risk in mild and in severe cases, and looks harmful if the severe cases get most of it."""

    def report(usual, unusual):
        mild = [(0, 0, usual, usual // 5), (0, 1, unusual, unusual // 10)]
        severe = [(1, 0, unusual, 8 * unusual // 10), (1, 1, usual, 6 * usual // 10)]
        frame = counts("severe treated", *mild, *severe)
        return run(frame, "y ~ severe + treated", outcome={"event": event}, diagnostics=showing("coefficients"))

    assert_not_raised("sign_reversal", report(250, 250))
    assert_not_raised("sign_reversal", report(320, 180))  # on its own it points the other way, but only by chance
    assert_raised(
        "sign_reversal",
        report(400, 100),
        "note",
        "The coefficient of treated has the opposite sign to its association with the outcome on its own. "
        "Other terms overlap with it; check that the sign makes sense.",
        **PRIMARY,
        subject="treated",
    )


def test_sign_reversal_needs_a_clear_coefficient():
    frame = counts("severe treated", (0, 0, 400, 80), (0, 1, 100, 19), (1, 0, 100, 61), (1, 1, 400, 240))
    assert_not_raised("sign_reversal", run(frame, "y ~ severe + treated", diagnostics=showing("coefficients")))


def test_link_choice_where_another_link_gains_ten():
    def frame(rows):
        return counts("x", *((x, rows, round(rows * -np.expm1(-np.exp(x)))) for x in (-3, -2, -1, 0, 1, 1.5)))

    def report(rows, *links):
        return run(frame(rows), "y ~ x", {"links": list(links)}, diagnostics=showing("links"))

    def gain(rows):
        return glm("y ~ x", frame(rows)).aic - glm("y ~ x", frame(rows), sm.families.links.CLogLog()).aic

    assert 9 < gain(100) < 10 < gain(110) < 11.5
    assert_not_raised("link_choice", report(100, "logit", "cloglog"), passes_with=gain(100))
    assert_not_raised("link_choice", report(110, "cloglog", "logit"), passes_with=-gain(110))
    assert_raised(
        "link_choice",
        report(110, "logit", "loglog", "cloglog"),
        "note",
        f"The best other link (cloglog) changes the AIC by −{gain(110):.1f}. That link fits clearly better.",
        **PRIMARY,
        value=gain(110),
        threshold=10,
    )


# Diagnostics


def test_binned_residuals_where_too_many_bins_are_outside():
    def report(*outside):
        """Ten bins of 40 rows. Those named are far off, in a pattern that leaves the fitted line alone."""
        gaps = dict(outside)
        frame = counts("x", *((x, 40, 11 + 2 * x + gaps.get(x, 0)) for x in range(10)))
        bins = frame.assign(p=glm("y ~ x", frame).fittedvalues).groupby("x").mean()
        assert list(bins.index[abs(bins.y - bins.p) > 1.96 * np.sqrt(bins.p * (1 - bins.p) / 40)]) == list(gaps)
        return run(frame, "y ~ x", diagnostics=showing("residuals"))

    three = [(2, 8), (4, -15), (6, 8)]
    assert_not_raised("binned_residuals", report(*three), passes_with=stats.binom.sf(2, 10, 0.05))
    assert_raised(
        "binned_residuals",
        report((2, 8), (4, -8), (5, -8), (7, 8)),
        "warn",
        "The mean residual is outside its 95% limits in 4 of 10 bins (p = 0.001). "
        "The risks are off in parts of their range.",
        plain="Risks are off. The model gives risks that differ from what happened by more than chance.",
        **PRIMARY,
        value=stats.binom.sf(3, 10, 0.05),
        threshold=0.01,
    )


def test_influence_above_a_half():
    def frame(x):
        return counts("x", (0, 50, 10), (x, 1, 0), (1, 50, 25), (2, 50, 35))

    def distance(x):
        return glm("y ~ x", frame(x)).get_influence().cooks_distance[0].max()

    def report(x):
        return run(frame(x), "y ~ x", diagnostics=showing("influence"))

    assert 0.45 < distance(5.5) < 0.5 < distance(5.6) < 0.56
    assert_not_raised("influence", report(5.5), passes_with=distance(5.5))
    assert_raised(
        "influence",
        report(5.6),
        "warn",
        f"The largest Cook's distance is {distance(5.6):.2f}, in data row 51. "
        "That row alone moves the estimates; check its values.",
        plain="Leaning on one case. A single case has a large effect on the model.",
        **PRIMARY,
        value=distance(5.6),
        threshold=0.5,
    )


def test_leverage_where_one_row_has_a_level_to_itself():
    """Under the identity link such a row does not separate the outcomes."""

    def report(rows):
        frame = counts("x", ("a", 100, 25), ("c", rows, 1), ("b", 100, 50))
        return run(frame, "y ~ x", {"links": "identity"}, diagnostics=showing("influence"))

    assert_not_raised("leverage", report(2))
    assert_raised(
        "leverage",
        report(1),
        "warn",
        "Data row 101 has a leverage of 1, so an estimate rests on that row alone, and it has no Cook's distance. "
        "Merge its level with another, or simplify the model.",
        plain="Leaning on one case. A single case has a large effect on the model.",
        **PRIMARY,
    )


def test_collinearity_above_ten():
    def report(apart):
        """The risk is the same everywhere, so the inflation is 1/(1 − r²)."""
        together = 400 - apart
        cells = [(0, 0, together), (1, 1, together), (0, 1, apart), (1, 0, apart)]
        frame = counts("a b", *((a, b, 2 * rows, rows) for a, b, rows in cells))
        frame = parts(one=frame.assign(c=0), other=frame.assign(c=1))
        return run(frame, "y ~ c + a + b", diagnostics=showing("collinearity"))

    def inflation(apart):
        return 1 / (1 - (1 - apart / 200) ** 2)

    assert_not_raised("collinearity", report(11), passes_with=inflation(11))
    raising = report(10)
    (term,) = (each["message"].split(", for ")[1][0] for each in raising.findings if each["rule"] == "collinearity")
    assert term in ("a", "b")  # they tie
    assert_raised(
        "collinearity",
        raising,
        "warn",
        f"The largest variance inflation per coefficient is 10.3, for {term}. "
        "Its separate effect is poorly determined.",
        plain=OVERLAPPING,
        **PRIMARY,
        value=inflation(10),
        threshold=10,
    )


def test_collinearity_of_a_product_with_its_parts_is_a_note():
    frame = counts("a b", *((a, b, 20, 10) for a in (9, 10) for b in (4, 5)))
    columns = np.array([frame.a, frame.b, frame.a * frame.b])
    inflation = np.linalg.inv(np.corrcoef(columns))[2, 2]
    assert_raised(
        "collinearity",
        run(frame, "y ~ a * b", diagnostics=showing("collinearity")),
        "note",
        f"The largest variance inflation per coefficient is {inflation:.1f}, for a:b. "
        "Interactions and powers inflate it by their nature.",
        **PRIMARY,
        value=inflation,
        threshold=10,
    )


def bent(bend):
    """The log-odds are x/2 + bend·x², beside a second predictor that does nothing."""
    cells = [(x, z) for x in np.arange(-3, 4) for z in range(5)]
    return counts("x z", *((x, z, 40, round(40 * special.expit(x / 2 - 0.5 + bend * x**2))) for x, z in cells))


def specified(frame, formula):
    return run(frame, formula, diagnostics=showing("specification"))


def adding(frame, formula, columns):
    """The p-value of the likelihood-ratio test."""
    small = glm(formula, frame)
    return likelihood_ratio(small, logistic(frame.y, np.column_stack([small.model.exog, columns(small)])))["p_value"]


def test_link_test_by_pregibon_and_by_stukel():
    def eta(fit):
        return special.logit(fit.fittedvalues)

    def pregibon(frame):
        return adding(frame, "y ~ x", lambda fit: eta(fit) ** 2)

    def stukel(frame):
        return adding(frame, "y ~ x", lambda fit: np.c_[eta(fit).clip(0) ** 2, eta(fit).clip(None, 0) ** 2])

    assert_not_raised("link_test", specified(bent(0.03), "y ~ x"), passes_with=pregibon(bent(0.03)))
    frame = bent(0.055)
    report = specified(frame, "y ~ x")
    for name, p_value in {"Pregibon's link test": pregibon(frame), "Stukel's test": stukel(frame)}.items():
        assert_raised(
            "link_test",
            report,
            "warn",
            f"{name} gives {p_is(p_value)}. A term may be missing, or another link may fit better.",
            plain="Shape of the model. The model's form does not suit the data well; something may be missing from it.",
            among_others=True,
            **PRIMARY,
            subject=name,
            value=p_value,
            threshold=0.05,
        )


def test_nonlinear_after_holms_correction():
    def p_value(frame):
        """The smaller of two, so it is doubled."""
        return 2 * adding(frame, "y ~ z + x", lambda _: natural_spline(frame.x, harrell_knots(frame.x, 4))[:, 2:])

    assert 0.05 < p_value(bent(0.045)) < 0.1
    assert_not_raised("nonlinear", specified(bent(0.045), "y ~ z + x"), passes_with=p_value(bent(0.045)))
    assert_raised(
        "nonlinear",
        specified(bent(0.055), "y ~ z + x"),
        "warn",
        f"A spline in x gives {p_is(p_value(bent(0.055)))} after Holm's correction. "
        "Its association is probably not of the modelled shape.",
        plain="Shape of an input. The risk probably does not follow x in the way that the model assumes.",
        **PRIMARY,
        subject="x",
        value=p_value(bent(0.055)),
        threshold=0.05,
    )


def test_nonlinear_names_each_term_that_bends():
    cells = [(x, z) for x in range(-2, 3) for z in range(-2, 3)]
    frame = counts("x z", *((x, z, 50, 10 + x + 3 * x**2 + 3 * z**2) for x, z in cells))
    assert {finding["subject"] for finding in found(specified(frame, "y ~ x + z"), "nonlinear")} == {"x", "z"}


def test_omitted_interaction_after_holms_correction():
    def frame(events):
        cells = [(0, 0, 20), (1, 0, 30), (0, 1, 25), (1, 1, events)]
        return counts("a b c", *((a, b, c, 100, own + 5 * c) for a, b, own in cells for c in (0, 1)))

    def p_value(rows):
        products = [rows.a * rows.b, rows.a * rows.c, rows.b * rows.c]
        each = [adding(rows, "y ~ a + b + c", lambda _, product=product: product) for product in products]
        return multipletests(each, method="holm")[1][0]

    quiet, raising = frame(54), frame(55)
    assert_not_raised("omitted_interaction", specified(quiet, "y ~ a + b + c"), passes_with=p_value(quiet))
    assert_raised(
        "omitted_interaction",
        specified(raising, "y ~ a + b + c"),
        "warn",
        f"Adding a:b gives {p_is(p_value(raising))} after Holm's correction. "
        "The association of one seems to depend on the other.",
        on_page=("a:b", "a × b"),
        plain="Inputs act together. How the risk varies with one input seems to depend on another, which the model "
        "ignores.",
        **PRIMARY,
        subject="a:b",
        value=p_value(raising),
        threshold=0.05,
    )


def refitted(shift=0, widening=1):
    """A run in which statsmodels' one estimate is off by `shift` standard errors, and its error is widened."""
    fit = sm.GLM.fit

    def fit_wrongly(*arguments, **options):
        result = fit(*arguments, **options)
        covariance = np.asarray(result.normalized_cov_params)
        params = result.params + shift * np.sqrt(np.diag(covariance))
        return mock.Mock(params=params, normalized_cov_params=covariance * widening**2, deviance=result.deviance)

    with mock.patch.object(sm.GLM, "fit", fit_wrongly):
        return run(PLAIN, "y ~ 1", diagnostics=showing("replication"))


NOT_REPRODUCED = "Not reproduced. A second program did not arrive at the same model."


@pytest.mark.parametrize("sign", [1, -1])
def test_replication_of_the_estimates(sign):
    assert_not_raised("replication", refitted(sign * 0.0009), passes_with=0.0009)
    assert_raised(
        "replication",
        refitted(sign * 0.0012),
        "warn",
        "statsmodels' estimates differ by at most 0.001 standard errors. "
        "The two programs disagree; do not rely on the estimates.",
        plain=NOT_REPRODUCED,
        **PRIMARY,
        value=0.0012,
        threshold=0.001,
    )


@pytest.mark.parametrize(("within", "beyond"), [(1.009, 1.011), (0.991, 0.989)])
def test_replication_of_the_standard_errors(within, beyond):
    assert_not_raised("replication", refitted(0.0004, within))
    assert_raised(
        "replication",
        refitted(0.0004, beyond),
        "warn",
        "statsmodels' estimates differ by at most 0.0004 standard errors. "
        "Its standard errors disagree, however; do not rely on the intervals.",
        plain=NOT_REPRODUCED,
        **PRIMARY,
        value=0.0004,
        threshold=0.001,
    )


# Resampling and sample size


def test_troubled_refits_where_one_fold_holds_the_only_exception():
    def report(events):
        frame = with_rare_group(events).assign(fold=np.arange(410) % 5)
        return run(frame, "y ~ x + rare", diagnostics={"cross_validation": {"fold_column": "fold"}})

    assert_not_raised("troubled_refits", report(8))
    assert_raised(
        "troubled_refits",
        report(9),
        "note",
        "In the folds of the model: 1 of 5 separated, and scored all the same.",
        **PRIMARY,
        subject="folds",
    )


def test_troubled_refits_where_one_fold_holds_a_whole_level():
    frame = counts("x", ("a", 200, 50), ("b", 200, 100), ("c", 6, 3))
    frame["fold"] = np.where(frame.x == "c", 0, np.arange(406) % 5)
    assert_raised(
        "troubled_refits",
        run(frame, "y ~ x", diagnostics={"cross_validation": {"fold_column": "fold"}}),
        "note",
        "In the folds of the model: rows with a level absent from training, scored as a level that was present: 6.",
        **PRIMARY,
        subject="folds",
    )


def test_optimism_where_noise_is_fitted():
    def report(rows, formula):
        return run(people(rows), formula, diagnostics={"bootstrap": {"resamples": 30}})

    assert_not_raised("optimism", report(2000, "y ~ age"))
    overfitted = report(200, "y ~ age + noise + area + visits + fold + family")
    # The resamples are the program's own, so van Houwelingen's estimate of the shrinkage serves as the check.
    fit = glm("y ~ age + noise + area + visits + fold + family", people(200))
    (slope,) = overfitted.tables["optimism"].query("metric == 'calibration_slope'").corrected
    assert slope == pytest.approx(1 - fit.df_model / (fit.null_deviance - fit.deviance), abs=0.15)
    assert_raised(
        "optimism",
        overfitted,
        "warn",
        f"The optimism-corrected calibration slope is {slope:.2f}. "
        "Risks will be too extreme on new rows; consider a penalty.",
        plain="Fitted too closely. The model follows the quirks of its own data, so its risks will be too extreme for "
        "new cases.",
        **PRIMARY,
        sample="optimism_corrected",
        value=slope,
        threshold=0.9,
    )


@pytest.mark.parametrize(
    ("r2", "needed", "advice"),
    [
        (
            0.02,
            math.ceil(1 / (-0.1 * math.log(1 - 0.02 / 0.9))),
            "The criterion for shrinkage is missed: expect overfitting, with risks that are too extreme.",
        ),
        (
            0.2,
            math.ceil((1.96 / 0.05) ** 2 * 0.25),
            "The criterion for the overall risk is missed: the average risk is estimated imprecisely.",
        ),
    ],
)
def test_sample_size_one_row_short_of_rileys_criteria(r2, needed, advice):
    def report(rows):
        frame = counts("x", (0, 200, 80), (1, rows - 200, rows // 2 - 80))
        return run(frame, "y ~ x", diagnostics={"sample_size": {"r2": r2}})

    share = math.floor(1000 * (needed - 1) / needed) / 1000
    assert_not_raised("sample_size", report(needed), passes_with=1)
    assert_raised(
        "sample_size",
        report(needed - 1),
        "warn",
        f"The sample has {share:.1%} of the {needed} rows that Riley's criteria ask for. {advice}",
        plain=LITTLE_DATA,
        **PRIMARY,
        value=share,
        threshold=1,
    )


def test_section_failed():
    spec = {"profile": "custom", "model": {"formula": "y ~ x"}, "diagnostics": showing("replication")}
    assert_not_raised("section_failed", reportgen.run(spec, PLAIN, jobs=1))
    with mock.patch.object(sm.GLM, "fit", side_effect=ZeroDivisionError):
        report = reportgen.run(spec, PLAIN, jobs=1)
    assert report.verdict == "fail"
    assert_raised(
        "section_failed",
        report,
        "fail",
        "The section 'replication' crashed, so this report is incomplete.",
        plain="Report incomplete. A part of the report could not be made.",
        subject="replication",
    )
