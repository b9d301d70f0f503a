"""Links, offsets, weights, penalties and a population rate together, against statsmodels and against each other."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn.metrics import roc_auc_score
from statsmodels.genmod import families
from statsmodels.genmod.generalized_linear_model import GLM

from reportgen.sampling import splits
from tests.support.runs import estimates, metric, one, people, refusal, rows_of, run

PEOPLE = people().assign(n=lambda f: 1 + f.fold % 3, third=lambda f: f.family % 3, one=1.0)
PLAIN = "y ~ age + smoker"
OFFSET = "y ~ age + smoker + offset(dose / 5)"
RATE = 0.04
WEIGHTED_AND_RARE = {"weights": "n", "population_rate": RATE}
Z = stats.norm.ppf(0.975)
LINKS = {
    "logit": families.links.Logit,
    "probit": families.links.Probit,
    "cloglog": families.links.CLogLog,
    "loglog": families.links.LogLog,
    "cauchit": families.links.Cauchy,
}


def repeated(frame=PEOPLE):
    return frame.loc[frame.index.repeat(frame.n)]


def undersampling(frame):
    """The odds in these rows over the odds in the population."""
    return frame.y.mean() / (1 - frame.y.mean()) * (1 - RATE) / RATE


def shifted(risk, factor):
    return special.expit(special.logit(risk) + np.log(factor))


def glm(y, x, link="logit", **options):
    return GLM(np.asarray(y), np.asarray(x, float), families.Binomial(LINKS[link]()), **options).fit(tol=1e-13)


def columns(frame):
    return frame[["one", "age", "smoker"]].to_numpy(float)


def with_offset(frame, link):
    return glm(frame.y, columns(frame), link, offset=frame.dose.to_numpy() / 5)


def risks_of(coefficients, frame, link):
    return LINKS[link]().inverse(columns(frame) @ coefficients + frame.dose.to_numpy() / 5)


@pytest.mark.parametrize(
    ("formula", "model"),
    [
        (OFFSET, {"links": ["cloglog", "logit"]}),
        (OFFSET, {"penalty": "firth"}),
        (OFFSET, {"penalty": "ridge", "lambda": 0.05, "links": ["probit"]}),
        ("y ~ age + smoker + noise + area", {"penalty": "lasso", "lambda": 0.02}),
        ("y ~ age + dose + smoker + noise + plan", {"select": "backward", "criterion": "bic"}),
        ("y ~ age + dose + smoker + noise + plan", {"select": "forward", "keep": "noise"}),
        ("y ~ bs(age, df = 5) + smoker", {}),
        ("y ~ cut(dose, 2) + smoker", {"penalty": "firth"}),
        ("y ~ 0 + scale(age)", {}),
        ("y ~ 0 + poly(age, 2)", {}),
    ],
)
def test_a_fold_is_scored_by_the_model_of_the_other_folds_at_the_populations_odds(formula, model):
    folded = run(PEOPLE, formula, model, WEIGHTED_AND_RARE, diagnostics={"cross_validation": {"fold_column": "third"}})
    apart = run(PEOPLE, formula, model, {"weights": "n"}, samples={"held": {"where": "third == 1"}}).risks("held")
    expected = shifted(apart.to_numpy(), 1 / undersampling(repeated()))
    assert folded.risks("cross_validated")[apart.index].to_numpy() == pytest.approx(expected, rel=1e-5)


def test_a_challenger_with_gaps_is_cross_validated_on_its_own_rows():
    frame = PEOPLE.assign(noise=PEOPLE.noise.mask(PEOPLE.visits == 1))
    spec = {"data": {"weights": "n"}, "diagnostics": {"cross_validation": {"fold_column": "third"}}}
    both = run(frame, PLAIN, challengers={"rival": {"formula": "y ~ age + noise"}}, **spec)
    alone = run(frame, "y ~ age + noise", **spec)
    assert both.risks("cross_validated", "rival").to_dict() == pytest.approx(alone.risks("cross_validated").to_dict())


def test_only_the_named_models_are_cross_validated():
    rivals = {"first": {"formula": "y ~ age"}, "second": {"formula": "y ~ dose"}}
    report = run(challengers=rivals, diagnostics={"cross_validation": {"folds": 2, "models": ["primary", "second"]}})
    assert rows_of(report, "metrics").where(sample="cross_validated").distinct("model") == ["primary", "second"]


@pytest.mark.parametrize(("events", "others", "repeats"), [(500, 900, 1), (499, 900, 2), (900, 250, 4), (100, 900, 10)])
def test_the_rarer_outcome_sets_the_repeats(events, others, repeats):
    frame = pd.DataFrame({"y": [1, 0], "n": [events, others]})
    report = run(frame, "y ~ 1", data={"weights": "n"}, diagnostics={"cross_validation": {"folds": 2}})
    assert one(report, "folds")["repeats"] == repeats


def test_each_repeat_each_resample_and_each_seed_has_its_own_draw():
    def drawn(seed, count):
        diagnostics = {"cross_validation": {"folds": 2, "repeats": count - 1}, "bootstrap": {"resamples": count}}
        report = run(None, PLAIN, seed=seed, diagnostics=diagnostics)
        return [metric(report, "brier", sample) for sample in ("cross_validated", "optimism_corrected")]

    first = np.array(drawn(1, 2))
    assert (np.abs(first - drawn(1, 3)) > 1e-8).all()
    assert (np.abs(first - drawn(2, 2)) > 1e-8).all()


@pytest.mark.parametrize(
    ("formula", "model"),
    [(OFFSET, {}), (PLAIN, {"links": ["cloglog"]}), (PLAIN, {"penalty": "ridge", "lambda": 0.1}), (PLAIN, {})],
)
def test_optimism_is_harrells_at_the_populations_odds(formula, model, monkeypatch):
    frame = PEOPLE.assign(drawn=np.random.RandomState(1).poisson(PEOPLE.n))
    monkeypatch.setattr(splits, "resample", lambda *_: frame.drawn.to_numpy(float))
    report = run(frame, formula, model, WEIGHTED_AND_RARE, diagnostics={"bootstrap": {"resamples": 2}})
    both = pd.concat([frame.assign(n=frame.drawn, part=1), frame.assign(part=2)], ignore_index=True)
    refit = run(both, formula, model, {"weights": "n"}, samples={"all": {"where": "part == 2"}})
    seen = refit.risks("all").to_numpy()
    inflation = undersampling(repeated())

    def measures(weights):
        slope = glm(frame.y, np.c_[frame.one, special.logit(seen)], freq_weights=weights).params[1]
        errors = (frame.y - shifted(seen, 1 / inflation)) ** 2
        brier = np.average(errors, weights=weights * np.where(frame.y, 1, inflation))
        return np.array([roc_auc_score(frame.y, seen.round(12), sample_weight=weights), slope, brier])

    found = [one(report, "optimism", metric=name)["optimism"] for name in ("auc", "calibration_slope", "brier")]
    assert found == pytest.approx(measures(frame.drawn.to_numpy()) - measures(frame.n.to_numpy()), abs=1e-6)


@pytest.mark.parametrize("link", LINKS)
def test_effects_follow_the_link_the_offset_and_the_population(link):
    contrasts = {"older": {"of": {"age": 70, "dose": 2}, "against": {"age": 40, "dose": 1}}}
    report = run(
        PEOPLE, OFFSET, {"links": [link]}, WEIGHTED_AND_RARE, diagnostics={"effects": {"contrasts": contrasts}}
    )
    rows = repeated()
    fit, inflation = with_offset(rows, link), undersampling(rows)
    weights = np.where(rows.y, 1, inflation)

    def change(to, start, scale=1):
        def at(coefficients):
            after, before = (shifted(risks_of(coefficients, each, link), 1 / inflation) for each in (to, start))
            return scale * np.average(after - before, weights=weights)

        gradient = np.array([at(fit.params + step) - at(fit.params - step) for step in 1e-6 * np.eye(3)]) / 2e-6
        return [at(fit.params), at(fit.params) - Z * np.sqrt(gradient @ fit.cov_params() @ gradient)]

    expected = {"smoker": change(rows.assign(smoker=1), rows.assign(smoker=0))}
    for name in ("age", "dose"):
        per = one(report, "marginal_effects", variable=name)["per"]
        higher, lower = (rows.assign(**{name: rows[name] + step}) for step in (1e-3, -1e-3))
        expected[name] = change(higher, lower, per / 2e-3)
    for name, values in expected.items():
        row = one(report, "marginal_effects", variable=name)
        assert [row["value"], row["low"]] == pytest.approx(values, rel=1e-3)

    contrast = one(report, "contrasts")
    oldest = pd.DataFrame({"one": [1], "age": 70, "smoker": 0, "dose": 2})
    assert contrast["value"] == pytest.approx(30 * fit.params[1] + 0.2, rel=1e-5)
    assert contrast["risk"] == pytest.approx(shifted(risks_of(fit.params, oldest, link), 1 / inflation)[0], rel=1e-5)


@pytest.mark.parametrize("link", ["probit", "cloglog"])
def test_tests_and_influence_keep_the_link_the_offset_and_the_weights(link):
    sections = {"term_tests": True, "specification": True, "influence": True, "coefficients": {"interval": "profile"}}
    report = run(PEOPLE, OFFSET, {"links": [link]}, {"weights": "n"}, diagnostics=sections)
    rows = repeated()
    fit, x, offset = with_offset(rows, link), columns(rows), rows.dose.to_numpy() / 5
    eta = x @ fit.params + offset

    def deviance(*x, offset=offset):
        return glm(rows.y, np.column_stack(x), link, offset=offset).deviance

    assert one(report, "fit")["null_deviance"] == pytest.approx(deviance(rows.one))
    assert one(report, "term_tests", term="smoker")["deviance"] == pytest.approx(deviance(x[:, :2]))
    tests = {row["test"]: row["statistic"] for row in rows_of(report, "specification_tests")}
    squared = deviance(rows.one, eta, offset=None) - deviance(rows.one, eta, eta**2, offset=None)
    assert tests["link"] == pytest.approx(squared, abs=1e-4)
    crossed = fit.deviance - deviance(x, rows.age * rows.smoker)
    assert tests["interaction age:smoker"] == pytest.approx(crossed, abs=1e-4)
    limit = one(report, "coefficients", name="smoker")["high"]
    assert deviance(x[:, :2], offset=offset + limit * x[:, 2]) - fit.deviance == pytest.approx(Z**2, abs=1e-4)

    worst = rows_of(report, "influence")[0]
    place = list(rows.index).index(worst["row"] - 1)
    leverage = fit.get_hat_matrix_diag(observed=False)[place]
    distance = fit.resid_pearson[place] ** 2 * leverage / (3 * (1 - leverage) ** 2)
    assert [worst["leverage"], worst["cooks_distance"]] == pytest.approx([leverage, distance], rel=1e-4)


@pytest.mark.parametrize("formula", [OFFSET, "y ~ smoker + plan"])
@pytest.mark.parametrize(("link", "data"), [("probit", {"cluster": "family"}), ("identity", {})])
def test_robust_errors_of_weighted_rows_are_those_of_the_repeated_rows(formula, link, data):
    spec = {"model": {"links": [link]}, "diagnostics": {"coefficients": True}}
    weighted = rows_of(run(PEOPLE, formula, data=data | {"weights": "n"}, **spec), "coefficients")
    whole = rows_of(run(repeated(), formula, data=data, **spec), "coefficients")
    assert weighted.column("std_error") == pytest.approx(whole.column("std_error"))


def test_clustered_errors_of_merged_rows_are_statsmodels():
    report = run(PEOPLE, "y ~ smoker", data={"cluster": "family", "weights": "n"})
    rows = repeated()
    model = GLM(rows.y.to_numpy(), rows[["one", "smoker"]].to_numpy(), families.Binomial())
    fit = model.fit(cov_type="cluster", cov_kwds={"groups": rows.family.to_numpy(), "use_correction": False}, tol=1e-13)
    count = rows.family.nunique()
    assert rows_of(report, "coefficients").column("std_error") == pytest.approx(fit.bse * np.sqrt(count / (count - 1)))


def test_other_links_take_the_terms_that_the_first_selected():
    report = run(PEOPLE, f"{OFFSET} + noise + area", {"select": "backward", "links": ["logit", "cauchit"]})
    other = rows_of(report, "coefficients").where(link="cauchit")
    assert other.column("estimate") == pytest.approx(with_offset(PEOPLE, "cauchit").params, rel=1e-5)


@pytest.mark.parametrize("penalty", [{"penalty": "ridge", "lambda": 0.05}, {"penalty": "lasso", "lambda": 0.02}])
def test_other_links_are_penalised_too(penalty):
    second = rows_of(run(PEOPLE, OFFSET, penalty | {"links": ["logit", "probit"]}), "coefficients").where(link="probit")
    own = run(PEOPLE, OFFSET, penalty | {"links": ["probit"]})
    assert second.column("estimate") == pytest.approx(list(estimates(own).values()))


@pytest.mark.parametrize("intercept", [True, False])
def test_ridge_solves_its_equations_and_spends_the_trace_of_its_hat_matrix(intercept):
    formula = OFFSET if intercept else f"{OFFSET} - 1"
    report = run(PEOPLE, formula, {"penalty": "ridge", "lambda": 0.05}, {"weights": "n"})
    rows = repeated()
    x, risk = columns(rows)[:, 0 if intercept else 1 :], report.risks()[rows.index].to_numpy()
    penalty = len(rows) * 0.05 * x.var(axis=0)
    assert x.T @ (rows.y.to_numpy() - risk) == pytest.approx(penalty * list(estimates(report).values()), abs=1e-4)
    information = x.T * (risk * (1 - risk)) @ x
    spent = np.trace(np.linalg.solve(information + np.diag(penalty), information))
    assert one(report, "fit")["parameters"] == pytest.approx(spent)


def test_the_lasso_spends_its_non_zero_coefficients():
    report = run(PEOPLE, f"{PLAIN} + noise + area", {"penalty": "lasso", "lambda": 0.04})
    assert one(report, "fit")["parameters"] == np.count_nonzero(list(estimates(report).values())) == 3


def test_selection_by_least_squares_ranks_by_the_gaussian_likelihood():
    report = run(PEOPLE, PLAIN, {"select": "backward", "links": ["identity"]}, {"weights": "n"})
    rows = repeated()
    full, less = (np.linalg.lstsq(columns(rows)[:, :width], rows.y, rcond=None)[1][0] for width in (3, 2))
    rise = one(report, "selection", term="smoker")["aic"] - one(report, "selection", term="(none)")["aic"]
    assert rise == pytest.approx(len(rows) * np.log(less / full) - 2)


@pytest.mark.parametrize("direction", ["backward", "forward"])
def test_a_kept_interaction_keeps_its_margins(direction):
    model = {"select": direction, "criterion": "bic", "keep": "noise:visits"}
    assert list(estimates(run(None, "y ~ noise * visits + fold", model))) == [
        "(Intercept)",
        "noise",
        "visits",
        "noise:visits",
    ]


def test_calibration_under_a_population_rate_is_that_of_the_rows_seen_moved_to_the_population():
    frame = PEOPLE.assign(seen=PEOPLE.age / 150)
    inflation = undersampling(frame)
    frame["risk"] = shifted(frame.seen, 1 / inflation)

    def on(column, data, threshold):
        sections = {"calibration": True, "classification": {"thresholds": [threshold]}}
        return run(frame, None, {"predictions": column}, data, outcome={"column": "y"}, diagnostics=sections)

    seen, rare = on("seen", {}, 0.305), on("risk", {"population_rate": RATE}, float(shifted(0.305, 1 / inflation)))
    for table, column in [("metrics", "calibration_slope"), ("metrics", "calibration_in_the_large")]:
        assert one(rare, table, metric=column) == pytest.approx(one(seen, table, metric=column))
    for name in ("ppv", "ppv_low", "npv", "npv_high"):
        factor = inflation if name.startswith("npv") else 1 / inflation
        assert one(rare, "classification")[name] == pytest.approx(shifted(one(seen, "classification")[name], factor))
    tests = [one(report, "hosmer_lemeshow", g=10)["statistic"] for report in (rare, seen)]
    assert tests[0] == pytest.approx(tests[1])
    ratio = one(rare, "metrics", metric="observed_expected")
    error = (1 - RATE) * np.sqrt(1 / frame.y.sum() + 1 / (1 - frame.y).sum())
    assert ratio["high"] == pytest.approx(ratio["value"] * np.exp(Z * error))


@pytest.mark.parametrize("link", ["probit", "cloglog", "identity"])
def test_typed_coefficients_keep_their_link_and_offset_and_already_speak_of_the_population(link):
    given = {"smoker": 0.1, "(Intercept)": -0.2, "age": 0.002}
    report = run(PEOPLE, OFFSET, {"links": [link], "coefficients": given}, {"population_rate": RATE})
    eta = (columns(PEOPLE) @ [-0.2, 0.002, 0.1] + PEOPLE.dose / 5).to_numpy()
    assert report.risks().to_numpy() == pytest.approx(eta if link == "identity" else LINKS[link]().inverse(eta))


@pytest.mark.usefixtures("project")
@pytest.mark.parametrize(
    ("formula", "model"),
    [
        (OFFSET, {"links": ["cloglog", "logit"]}),
        (f"{OFFSET} + noise", {"select": "backward"}),
        (f"{OFFSET} + noise", {"penalty": "lasso", "lambda": 0.03}),
        ("y ~ 0 + plan + age + offset(dose / 5)", {}),
    ],
)
def test_a_saved_model_gives_the_populations_risks_as_primary_and_as_challenger(formula, model):
    developed = run(PEOPLE, formula, model, WEIGHTED_AND_RARE)
    developed.write("out", "json")
    saved = {"coefficients": "out/model.json"}
    content = json.loads(Path("out/model.json").read_text())
    typed = {"links": [content["link"]], "coefficients": content["coefficients"]}
    expected = developed.risks().to_numpy()
    later = run(PEOPLE, None, saved, challengers={"typed": typed | {"formula": content["formula"]}})
    assert later.risks().to_numpy() == pytest.approx(expected)
    assert later.risks(model="typed").to_numpy() == pytest.approx(shifted(expected, undersampling(repeated())))
    beside = run(PEOPLE, "y ~ age", challengers={"old": saved})
    assert beside.risks(model="old").to_numpy() == pytest.approx(expected)
    assert list(json.loads(beside.files("json")["model.json"])["coefficients"]) == ["(Intercept)", "age"]


def test_the_saved_baseline_counts_the_people_of_the_main_sample_and_averages_the_repeats():
    spec = {"samples": {"held": {"where": "third == 1"}}, "diagnostics": {"cross_validation": {"folds": 2}}}
    report = run(PEOPLE, PLAIN, data={"weights": "n"}, **spec)
    baseline = json.loads(report.files("json")["model.json"])["baseline"]
    rows = repeated().query("third != 1")
    assert [baseline["rows"], baseline["event_rate"]] == pytest.approx([len(rows), rows.y.mean()])
    assert baseline["auc"] == pytest.approx(roc_auc_score(rows.y, report.risks()[rows.index]))
    assert baseline["cross_validated_auc"] == pytest.approx(metric(report, "auc", "cross_validated"))
    assert baseline["distributions"]["smoker"]["counts"] == [*np.bincount(rows.smoker), 0, 0]


@pytest.mark.usefixtures("project")
def test_a_saved_model_keeps_its_labels_and_the_rules_of_its_outcome():
    frame = PEOPLE.assign(days=(100 * PEOPLE.y).mask(PEOPLE.visits > 2, 999)).drop(columns="y")
    data = {"derive": {"late": "days > 90"}, "missing_values": {"days": [999]}, "labels": {"age": "Age at entry"}}
    run(frame, "late ~ age", data=data).write("out", "json")
    later = run(frame, None, {"coefficients": "out/model.json"})
    assert one(later, "samples")["events"] == PEOPLE.y[PEOPLE.visits <= 2].sum()
    assert one(later, "variables", name="age")["label"] == "Age at entry"


@pytest.mark.usefixtures("project")
def test_a_saved_model_is_refused_if_it_was_separated_or_has_a_coefficient_too_many():
    run(PEOPLE.assign(marker=PEOPLE.y * PEOPLE.smoker), "y ~ marker").write("separated", "json")
    assert "separated fit" in refusal(None, None, {"coefficients": "separated/model.json"})
    content = json.loads(run().files("json")["model.json"])
    content["coefficients"]["noise"] = 1
    Path("edited.json").write_text(json.dumps(content))
    assert "surplus" in refusal(None, None, {"coefficients": "edited.json"})


@pytest.mark.parametrize("link", [*LINKS, "log", "identity"])
def test_to_statsmodels_keeps_a_challengers_link_offset_and_weights(link):
    rival = {"formula": "y ~ smoker + I(2 * smoker) + plan + offset(visits / 50)", "links": [link]}
    report = run(PEOPLE, PLAIN, data={"weights": "n"}, challengers={"rival": rival})
    own = {name: value for name, value in estimates(report, "rival").items() if name != "I(2 * smoker)"}
    assert report.to_statsmodels("rival").params.to_dict() == pytest.approx(own, abs=1e-6)


@pytest.mark.parametrize(("value", "accepted"), [(0, True), (1, True), (-0.001, False), (1.001, False)])
def test_a_given_risk_lies_between_0_and_1(value, accepted):
    spec = (PEOPLE.assign(risk=(PEOPLE.age / 100).mask(PEOPLE.index == 4, value)), None, {"predictions": "risk"})
    if accepted:
        assert run(*spec, outcome={"column": "y"}).risks()[4] == value
    else:
        assert "data row 5," in refusal(*spec, outcome={"column": "y"})


@pytest.mark.parametrize(("primary", "rival"), [("safer", "riskier"), ("riskier", "safer")])
def test_each_models_points_run_in_its_own_direction(primary, rival):
    challengers = {"rival": {"score": {"column": "age", "higher": rival}}}
    model = {"score": {"column": "age", "higher": primary}}
    report = run(PEOPLE, None, model, {"weights": "n"}, outcome={"column": "y"}, challengers=challengers)
    auc = roc_auc_score(PEOPLE.y, PEOPLE.age, sample_weight=PEOPLE.n)
    expected = {"riskier": auc, "safer": 1 - auc}
    assert metric(report, "auc") == pytest.approx(expected[primary])
    assert metric(report, "auc", model="rival") == pytest.approx(expected[rival])


def test_rows_beyond_the_first_block_get_their_own_risks_and_offsets(monkeypatch):
    monkeypatch.setattr("reportgen.models.regression._ROWS_AT_ONCE", 250)
    report = run(PEOPLE, OFFSET, {"coefficients": {"(Intercept)": -3, "age": 0.03, "smoker": 0.5}})
    assert report.risks().to_numpy() == pytest.approx(risks_of([-3, 0.03, 0.5], PEOPLE, "logit"))
