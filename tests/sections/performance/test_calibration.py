"""Calibration, the Hosmer-Lemeshow test and recalibration."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import log_loss

from tests.sections.performance.accuracy import accuracy_of
from tests.support import by_hand, shown
from tests.support.by_hand import Risks, limited, with_limits
from tests.support.stored import Run, covers
from tests.support.studies import EVALUATIONS, MAIN, SAMPLES, development, risks, undersampled, undersampled_risks

G = [6, 8, 10, 12]


@covers("calibration_groups", "calibration_curve")
def test_groups_and_curves():
    for model, sample in EVALUATIONS:
        own = risks(sample, model)
        development().holds("calibration_groups", own.calibration_groups(), model=model, sample=sample)
        development().holds("calibration_curve", own.curve, model=model, sample=sample)
    undersampled().holds("calibration_groups", undersampled_risks().calibration_groups(25))
    undersampled().holds("calibration_curve", undersampled_risks().curve)


def assert_calibration(chart, own, count=10):
    groups, bins = own.calibration_groups(count), by_hand.histogram(own.y, own.p)
    shown.assert_axes(chart, "Predicted risk", "Observed rate")
    shown.assert_diagonal(chart)
    shown.assert_in_view(chart.mark("dots", "Groups of risk"), groups.predicted, groups.observed)
    shown.assert_band(chart.mark("area", "Range of chance"), groups.predicted, groups.chance_low, groups.chance_high)
    shown.assert_curve(chart, own.curve)
    assert chart.mark("line").label == "Smooth curve"
    if count <= 20:
        shown.assert_whiskers(chart.mark("whiskers"), groups.predicted, groups.low, groups.high)
    rug = chart.marks("area")[1]
    heights = bins.rows / bins.rows.max() * 0.09 * chart.x_limits[1]
    shown.assert_lands(rug, np.repeat(by_hand.edges(bins), 2), [0, *np.repeat(heights, 2), 0])


@pytest.mark.parametrize("sample", SAMPLES)
def test_the_calibration_charts(sample):
    assert_calibration(development().page["calibration"].figures[0].panel(SAMPLES[sample]), risks(sample))


def test_the_calibration_chart_speaks_of_the_population():
    assert_calibration(undersampled().page["calibration"].figures[0].panel("Main"), undersampled_risks(), 25)


def test_the_table_of_calibration():
    columns = {"Sample": ["Later", "Cross-validated ‡", "Main (apparent) †"]}
    measures = {
        "O/E (95% CI)": "observed_expected",
        "In the large (95% CI)": "calibration_in_the_large",
        "Slope (95% CI)": "calibration_slope",
    }
    columns |= {header: [risks(sample).metrics[name] for sample in SAMPLES] for header, name in measures.items()}
    ici = development().rows("metrics", model="primary", metric="ici").set_index("sample").loc[list(SAMPLES)]
    assert ici.high.notna().all()
    columns["ICI (95% CI)"] = shown.cells(ici, "value", "low", "high")
    shown.assert_shows(development().page.table("Calibration in each sample"), columns)


def test_the_table_of_overall_accuracy():
    measures = {"Brier score": "brier", "Scaled Brier score": "scaled_brier", "Nagelkerke R²": "nagelkerke"}
    columns = {"Sample": SAMPLES.values()}
    for header, name in measures.items():
        columns[f"{header} (95% CI)"] = [accuracy_of(risks(sample))[name] for sample in SAMPLES]
    shown.assert_shows(development().page.table("Overall accuracy"), columns)


def hosmer_lemeshow(sample, model="primary"):
    return pd.DataFrame(risks(sample, model).hosmer_lemeshow(g, spent=2 if sample == "main" else 0) for g in G)


def counted_groups(own):
    return own.groups(10).drop(columns=["observed", "low", "high"])


@covers("hosmer_lemeshow", "hosmer_lemeshow_groups")
def test_hosmer_lemeshow():
    for model, sample in EVALUATIONS:
        expected = hosmer_lemeshow(sample, model).assign(large=False, declared=[g == 10 for g in G])
        development().holds("hosmer_lemeshow", expected, model=model, sample=sample)
    for sample in SAMPLES:
        development().holds("hosmer_lemeshow_groups", counted_groups(risks(sample)), sample=sample, g=10)
    undersampled().holds("hosmer_lemeshow", undersampled_risks().hosmer_lemeshow(10, spent=0))
    undersampled().holds("hosmer_lemeshow_groups", counted_groups(undersampled_risks()))


def test_the_tables_of_hosmer_lemeshow():
    others = [hosmer_lemeshow(sample).query("g == 10") for sample in ("main", "cross_validated")]
    tests = pd.concat([hosmer_lemeshow("later"), *others])
    names = ["Later", "", "", "", "Main (apparent)", "Cross-validated"]
    columns = {"Sample": names, "G": tests.g, "χ²": tests.statistic, "df": tests.df, "p": tests.p_value}
    shown.assert_shows(development().page.table("The test for each number of groups"), columns)
    groups = risks("later").groups(10)
    columns = {
        "Group": groups.group,
        "Risk": shown.cells(groups, "lowest", "highest"),
        "Rows": groups.rows,
        "Observed": groups.events,
        "Expected": groups.expected,
    }
    shown.assert_shows(development().page.table("by group of risk (later sample)"), columns)


def test_the_charts_of_hosmer_lemeshow():
    against_g, events = development().page["hosmer_lemeshow"].figure("(later sample)").panels
    shown.assert_axes(against_g, "Number of groups, G", "p-value")
    shown.assert_level(against_g.mark("guide"), 0.05)
    shown.assert_in_view(against_g.mark("dots"), G, hosmer_lemeshow("later").p_value)
    for sample, label in SAMPLES.items():
        shown.assert_in_view(against_g.mark("line", label), G, hosmer_lemeshow(sample).p_value)
    groups = risks("later").groups(10)
    assert events.title == "Events at G = 10"
    shown.assert_axes(events, "Group of risk", "Events")
    shown.assert_in_view(events.mark("dots", "Expected"), groups.group, groups.expected)
    shown.assert_in_view(events.mark("dots", "Observed"), groups.group, groups.events)


@pytest.mark.parametrize("size", [24_999, 25_000])
def test_a_large_sample_with_few_distinct_risks(size):
    cells = pd.DataFrame({"risk": np.repeat([0.05, 0.1, 0.2, 0.4], 2), "y": [1, 0] * 4})
    cells["n"] = [330, 5670, 770, 7230, 1190, 4810, 1960, size - 21_960]
    everyone = cells.loc[cells.index.repeat(cells.n)]
    spec = {"data": {"weights": "n"}, "outcome": {"column": "y"}, "model": {"predictions": "risk"}}
    run = Run(cells, **spec, diagnostics={"hosmer_lemeshow": {"g": 10}})
    test = Risks(everyone.y, everyone.risk).hosmer_lemeshow(10, spent=0)
    run.holds("hosmer_lemeshow", test | {"large": size == 25_000})
    columns = {"G": [10], "Groups formed": [4], "χ²": [test["statistic"]], "df": [4], "p": [test["p_value"]]}
    if size == 25_000:
        columns["Large-sample p"] = [test["p_large_sample"]]
    shown.assert_shows(run.page.table("The test for each number of groups"), columns)


def test_a_fit_with_few_distinct_risks_spends_its_parameters():
    run = Run(MAIN, model={"formula": "y ~ smoker + plan"}, diagnostics={"hosmer_lemeshow": {"g": 10}})
    own = Risks(MAIN.y, by_hand.glm("y ~ smoker + plan", MAIN).fittedvalues)
    run.holds("hosmer_lemeshow", own.hosmer_lemeshow(10, spent=4))
    run.holds("evaluations", {"few_risks": True})


def recalibration(own):
    statistic = 2 * log_loss(own.y, own.seen, normalize=False) - own.line.deviance
    intercept, slope = map(by_hand.wald, own.line.params, own.line.bse)
    test = {"statistic": statistic, "df": 2, "p_value": stats.chi2.sf(statistic, 2)}
    return with_limits("intercept", intercept) | with_limits("slope", slope) | test


@covers("recalibration")
def test_recalibration():
    development().holds("recalibration", recalibration(risks("later")) | {"sample": "later"})
    undersampled().holds("recalibration", recalibration(undersampled_risks()))


def test_the_table_of_recalibration():
    rows = pd.DataFrame([recalibration(risks("later"))])
    columns = {
        "Sample": ["Later"],
        "Constant alone (95% CI)": [risks("later").metrics["calibration_in_the_large"]],
        "Intercept (95% CI)": shown.cells(rows, "intercept", "intercept_low", "intercept_high"),
        "Slope (95% CI)": shown.cells(rows, "slope", "slope_low", "slope_high"),
        "p against no update": rows.p_value,
    }
    shown.assert_shows(development().page.table("Two ways to update"), columns)


@covers("certain_risks")
def test_risks_of_0_and_1_leave_only_the_slope_and_the_curve():
    frame = MAIN.assign(risk=((MAIN.age - 25) / 55).clip(0, 1))
    run = Run(frame, outcome={"column": "y"}, model={"predictions": "risk"}, diagnostics={"calibration": True})
    everyone, uncertain = Risks(frame.y, frame.risk), frame.risk.between(0, 1, "neither").to_numpy()
    run.holds("certain_risks", {"rows": (~uncertain).sum()})
    run.holds("metrics", limited(everyone[uncertain].metrics["calibration_slope"]), metric="calibration_slope")
    run.holds("calibration_curve", everyone[uncertain].curve)
    run.holds("calibration_groups", everyone.groups(10)[["rows", "events", "predicted", "observed"]])
    run.holds("metrics", {"value": ((frame.y - frame.risk) ** 2).mean()}, metric="brier")


def test_with_high_risks_the_smallest_expected_count_is_of_non_events():
    frame = MAIN.assign(y=1 - MAIN.y, risk=1 - MAIN.age / 200)
    run = Run(frame, outcome={"column": "y"}, model={"predictions": "risk"}, diagnostics={"hosmer_lemeshow": {"g": 10}})
    run.holds("hosmer_lemeshow", Risks(frame.y, frame.risk).hosmer_lemeshow(10, spent=0))


def test_on_fitted_rows_the_icis_limit_allows_for_the_error_of_fitting():
    own = risks("main")
    as_given = Run(MAIN.assign(risk=own.p), outcome={"column": "y"}, model={"predictions": "risk"})
    on_new_rows = as_given.rows("metrics", metric="ici").high[0]
    fit = own._smooth[0].get_prediction()
    high = np.hypot(on_new_rows, by_hand.Z * fit.se_mean.mean())
    development().holds("metrics", {"high": high}, tolerance=0.02, model="primary", sample="main", metric="ici")
