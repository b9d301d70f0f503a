"""Cross-validation, and the primary model beside its challengers."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import special

from tests.sections.performance.test_calibration import assert_calibration
from tests.sections.performance.test_discrimination import assert_by_outcome, assert_roc
from tests.support import by_hand, shown
from tests.support.by_hand import Risks
from tests.support.stored import Run, covers
from tests.support.studies import EVALUATIONS, FORMULAS, MAIN, SAMPLES, development, fitted, risks

METRICS = {"AUC": "auc", "Brier": "brier", "Deviance loss": "deviance_loss", "Pearson loss": "pearson_loss"}
INTERNAL = {"main": "app.", "cross_validated": "CV"}


def side_by_side(own):
    return {"rows": len(own.y)} | {name: own.value(name) for name in METRICS.values()}


@covers("comparison", "auc_tests")
def test_measures_side_by_side():
    for model, sample in EVALUATIONS:
        expected = side_by_side(risks(sample, model)) | {"all_rows": True}
        development().holds("comparison", expected, model=model, sample=sample)
    for sample in SAMPLES:
        expected = risks(sample, "rival").auc_test(risks(sample))
        development().holds("auc_tests", expected, model="rival", against="primary", sample=sample)


def test_models_are_compared_on_the_rows_that_all_can_score():
    frame = MAIN.assign(own=MAIN.age / 200, other=(MAIN.dose / 20).where(MAIN.noise < 1))
    spec = {"outcome": {"column": "y"}, "model": {"predictions": "own"}}
    run = Run(frame, **spec, challengers={"other": {"predictions": "other"}}, diagnostics={"comparison": True})
    both = frame.dropna()
    own, other = Risks(both.y, both.own), Risks(both.y, both.other)
    run.holds("comparison", [side_by_side(each) | {"all_rows": False} for each in (own, other)])
    run.holds("auc_tests", other.auc_test(own))
    note = run.page.table("Measures of each model").note
    assert note == f"Each measure is taken on the {len(both)} rows that every model can score."


@covers("nested_tests")
def test_nested_models():
    expected = by_hand.likelihood_ratio(fitted("rival"), fitted()) | {"larger": "primary"}
    development().holds("nested_tests", expected, model="rival", against="primary")


def test_the_tables_of_measures():
    page, names = development().page["comparison"], {"Model": ["Primary", "Rival"]}
    internal = {
        f"{header}, {short}": [risks(sample, model).value(name) for model in FORMULAS]
        for header, name in METRICS.items()
        for sample, short in INTERNAL.items()
    }
    shown.assert_shows(page.table("apparent (app.) beside cross-validated (CV)"), names | internal)
    later = {header: [risks("later", model).value(name) for model in FORMULAS] for header, name in METRICS.items()}
    shown.assert_shows(page.table("Measures of each model (later sample)"), names | later)


def test_the_table_of_tests_against_the_primary_model():
    nested = by_hand.likelihood_ratio(fitted("rival"), fitted())
    auc = risks("later", "rival").auc_test(risks("later"))
    columns = {
        "Model": ["Primary", "Rival"],
        "AIC": [fitted(model).aic for model in FORMULAS],
        "BIC": [fitted(model).bic_llf for model in FORMULAS],
        "LR χ²": ["—", nested["statistic"]],
        "df": ["—", nested["df"]],
        "LR p": ["—", nested["p_value"]],
        "AUC difference (95% CI)": ["—", (auc["difference"], auc["low"], auc["high"])],
        "DeLong p": ["—", auc["p_value"]],
    }
    shown.assert_shows(development().page.table("and the AUC (later sample)"), columns)


def test_the_curves_of_each_model():
    figure = development().page["comparison"].figure("The models (later sample)")
    assert_roc(figure.panel("ROC curves"), {model.title(): risks("later", model) for model in FORMULAS})
    chart = figure.panel("Calibration curves")
    shown.assert_axes(chart, "Predicted risk", "Observed rate")
    shown.assert_diagonal(chart)
    for model in FORMULAS:
        curve = risks("later", model).curve
        shown.assert_in_view(chart.mark("line", model.title()), curve.x, curve.y)


@covers("risk_pairs", "risk_cloud")
def test_one_models_risks_against_anothers():
    own, other = risks("main").p, risks("main", "rival").p
    correlation, cells = np.corrcoef(own, other)[0, 1], by_hand.cloud(own, other, 40)
    development().holds("risk_pairs", {"correlation": correlation}, model="rival", against="primary")
    development().holds("risk_cloud", cells, model="rival", against="primary")
    chart = development().page["comparison"].figure("risks against another's").panel(f"r = {correlation:.3f}")
    shown.assert_axes(chart, "Primary", "Rival")
    shown.assert_diagonal(chart)
    shown.assert_cloud(chart, cells)


@covers("log_odds_histogram")
@pytest.mark.parametrize("model", FORMULAS)
def test_the_linear_predictor_by_outcome(model):
    bins = by_hand.histogram(MAIN.y.to_numpy(), special.logit(risks("main", model).p))
    development().holds("log_odds_histogram", bins, model=model, sample="main")
    chart = development().page["comparison"].figure("The linear predictor by outcome").panel(model.title())
    assert_by_outcome(chart, "Log-odds of the risk", bins)


def test_the_table_of_cross_validation():
    measures = {
        "Deviance loss": "deviance_loss",
        "Pearson loss": "pearson_loss",
        "Calibration slope": "calibration_slope",
    }
    columns = {
        "Sample": [SAMPLES[sample] for sample in INTERNAL],
        "AUC (95% CI)": [risks(sample).auc for sample in INTERNAL],
        "Brier score (95% CI)": [risks(sample).brier_with_limits for sample in INTERNAL],
    }
    columns |= {header: [risks(sample).value(name) for sample in INTERNAL] for header, name in measures.items()}
    shown.assert_shows(development().page.table("Apparent and cross-validated"), columns)


def test_a_challengers_calibration_out_of_fold():
    figure = development().page["cross_validation"].figure("out of fold")
    assert_calibration(figure.panel("Rival, apparent"), risks("main", "rival"))
    assert_calibration(figure.panel("Rival, cross-validated"), risks("cross_validated", "rival"))


@covers("refits")
def test_troubled_folds_are_counted():
    """Only fold 1 has the level `rare`. Only fold 2 has an event at the level `safe`."""
    site = pd.Series("usual", MAIN.index)
    site[MAIN.query("fold == 1").groupby("y").head(3).index] = "rare"
    site[MAIN.query("y == 0 and fold > 1").groupby("fold").head(3).index] = "safe"
    site[MAIN.query("y == 1 and fold == 2").index[0]] = "safe"
    folds = {"cross_validation": {"fold_column": "fold"}}
    run = Run(MAIN.assign(site=site), model={"formula": "y ~ age + site"}, diagnostics=folds)
    run.holds("refits", {"kind": "folds", "refits": 5, "separated": 1, "boundary": 0, "failed": 0, "unseen": 6})


@covers("folds")
def test_the_folds_that_were_used():
    development().holds("folds", {"folds": 5, "repeats": 1, "column": "fold"})
    run = Run(MAIN, model={"formula": "y ~ age"}, diagnostics={"cross_validation": {"folds": 4, "repeats": 3}})
    run.holds("folds", {"folds": 4, "repeats": 3, "column": None})
    run.holds("refits", {"refits": 12})


def test_random_folds_keep_clusters_whole():
    """With as many folds as clusters, that leaves one way to deal them."""
    spec = {"data": {"cluster": "fold"}, "model": {"formula": FORMULAS["primary"]}}
    run = Run(MAIN, **spec, diagnostics={"cross_validation": {"folds": 5, "repeats": 2}})
    run.holds("metrics", {"value": risks("cross_validated").value("brier")}, sample="cross_validated", metric="brier")


def test_a_holdout_keeps_clusters_whole():
    samples = {"held": {"fraction": 0.3}}
    report = Run(MAIN, data={"cluster": "family"}, model={"formula": "y ~ age"}, samples=samples).report
    fitted_on, held = (MAIN.family[report.risks(name).index] for name in ("main", "held"))
    assert not set(fitted_on) & set(held)
    assert held.nunique() == pytest.approx(0.3 * MAIN.family.nunique(), abs=1)


def test_measures_are_averaged_over_the_repeats():
    """Three clusters go into two folds in just three ways, so the mean is one of a few known values."""
    frame, briers = MAIN.assign(site=MAIN.family % 3), []
    for alone in range(3):
        parts = [frame[frame.site == alone], frame[frame.site != alone]]
        held_out = [by_hand.glm("y ~ age", fitted_on).predict(held) for fitted_on, held in (parts, parts[::-1])]
        briers.append(((frame.y - pd.concat(held_out)) ** 2).mean())
    means = [np.mean(ways) for ways in itertools.combinations_with_replacement(briers, 7) if len(set(ways)) > 1]
    folds = {"cross_validation": {"folds": 2, "repeats": 7}}
    run = Run(frame, data={"cluster": "site"}, model={"formula": "y ~ age"}, diagnostics=folds)
    (value,) = run.rows("metrics", sample="cross_validated", metric="brier").value
    assert any(value == pytest.approx(mean, rel=1e-8) for mean in means)


def test_a_challenger_can_be_the_larger_model():
    spec = {"model": {"formula": FORMULAS["rival"]}, "challengers": {"full": {"formula": FORMULAS["primary"]}}}
    run = Run(MAIN, **spec, diagnostics={"comparison": True})
    run.holds("nested_tests", by_hand.likelihood_ratio(fitted("rival"), fitted()) | {"larger": "full"})
