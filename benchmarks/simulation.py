"""How often intervals cover the truth, and tests reject what is true: python -m benchmarks.simulation [STUDIES]

It prints the two tables of docs/methods.md. The rows on a study's own model rest on a quarter of the studies.
"""

import sys
from collections import defaultdict
from dataclasses import replace

import numpy as np
from joblib import Parallel, delayed
from scipy import special
from threadpoolctl import threadpool_limits

from benchmarks.designs import DESIGNS, TRUE_COEFFICIENTS, Drawn, independent
from reportgen.evaluation import grades, stability
from reportgen.evaluation.auc_tests import paired_auc_test
from reportgen.evaluation.calibration import recalibrate
from reportgen.evaluation.classification import cuts
from reportgen.evaluation.hosmer_lemeshow import hosmer_lemeshow
from reportgen.evaluation.measures import MEASURES
from reportgen.evaluation.measures.auc import AUC, GINI
from reportgen.evaluation.measures.ici import ICI
from reportgen.evaluation.scored import Scored
from reportgen.formula.terms import expand
from reportgen.frame import Column, Frame
from reportgen.models.inference import Inference
from reportgen.models.options import ModelOptions
from reportgen.models.procedure import Procedure
from reportgen.sampling import splits
from reportgen.stats.estimates import Estimate
from reportgen.study import resampling
from reportgen.study.bins import Distribution
from reportgen.study.outcomes import Binary
from reportgen.study.parallel import Workers

THRESHOLD = np.array([0.2])
RESAMPLES = 50
FEW_ROWS = 300
IDLE_PREDICTORS = 12


def covers(estimate, truth):
    return estimate.low <= truth <= estimate.high


def estimates(drawn):
    """Of risks that are wrong, but for the ICI of the right ones."""
    scored = Scored.of(drawn.y, drawn.wrong_risk, drawn.sampling)
    found = {each.title: each.estimate(scored) for each in MEASURES if each.influence and each is not GINI}
    found["ICI of right risks"] = ICI.estimate(Scored.of(drawn.y, drawn.true_risk, drawn.sampling))
    (cut,) = cuts(scored, THRESHOLD)
    found["Net benefit"] = cut.net_benefit_estimate()
    found["Sensitivity"] = cut.sensitivity
    found["Specificity"] = cut.specificity
    found["Rate in a band of risk"] = scored.between(np.array([0.1, 0.2])).event_rate(np.array([1])).estimate()
    found["Difference in AUC"] = paired_auc_test(scored, Scored.of(drawn.y, drawn.x[1], drawn.sampling))[0]
    return found


def true_values():
    population = independent(np.random.default_rng(0), 4_000_000)
    values = {name: estimate.value for name, estimate in estimates(population).items()}
    return values | {"ICI of right risks": 0}


def procedure_of(drawn):
    columns = {f"x{place}": Column(values) for place, values in enumerate(drawn.x[1:])}
    formula = f"y ~ {' + '.join(columns)}"
    frame = Frame(columns, len(drawn.y))
    return Procedure(ModelOptions(formula=formula), expand(formula), frame, drawn.y, drawn.sampling, {}, 1, {})


def with_idle_predictors(drawn, n_predictors, rng):
    return replace(drawn, x=np.vstack([drawn.x, rng.normal(size=(n_predictors, len(drawn.y)))]))


def prone_to_overfit(drawn, rng):
    rows = np.arange(FEW_ROWS)
    few = Drawn(drawn.x[:, rows], drawn.y[rows], drawn.sampling.take(rows))
    return with_idle_predictors(few, IDLE_PREDICTORS, rng)


def own_model_covers(drawn, label, rng):
    """The truth is how this study's own model does on new people."""
    outcome = Binary(drawn.y)
    procedure = procedure_of(drawn)
    training = procedure.train()
    optimisms, _ = resampling.bootstrap("", procedure, outcome, RESAMPLES, int(rng.integers(2**31)), Workers(1))
    apparent = outcome.score(procedure.risks(training), drawn.sampling)
    new = with_idle_predictors(independent(rng, 100_000), len(drawn.x) - len(TRUE_COEFFICIENTS), rng)
    in_use = Scored.of(new.y, special.expit(training.fit.coefficients @ new.x), new.sampling)
    for measure, own in zip(outcome.headline_measures, optimisms, strict=True):
        estimate = resampling.corrected(measure, apparent, own).estimate
        yield f"{measure.title}, corrected{label}", covers(estimate, measure.of(in_use))
    yield f"AUC, cross-validated{label}", covers(AUC.estimate(out_of_fold(drawn, procedure, rng)), AUC.of(in_use))
    yield f"ICI, fitted rows{label}", covers(ICI.over_repeats([apparent], are_training_rows=True), ICI.of(in_use))


def out_of_fold(drawn, procedure, rng):
    folds = splits.stratified_folds(drawn.y, drawn.sampling, 10, rng)
    (risks,), _ = resampling.cross_validate("", procedure, np.ones(len(drawn.y), dtype=bool), [folds], Workers(1))
    return Scored.of(drawn.y, risks, drawn.sampling)


def p_values(drawn, other, procedure, inference, rng):
    given = Scored.of(drawn.y, drawn.true_risk, drawn.sampling)
    fitted = Scored.of(drawn.y, inference.fit.risk, drawn.sampling)
    noise = np.arange(4) == 3
    everyone = given.groups(1)
    before = Distribution.of(Column(drawn.x[1]), drawn.sampling)
    after = Distribution.over(before.bins, Column(other.x[1]), other.sampling)
    rate = grades.against_own_risks(everyone.tallies.event_rate(np.array([0])), given)
    return {
        "Hosmer-Lemeshow, G = 10, new rows": hosmer_lemeshow(given, 10, None).test.p_value,
        "The same, fitted rows": hosmer_lemeshow(fitted, 10, 4).test.p_value,
        "The same, out of fold": hosmer_lemeshow(out_of_fold(drawn, procedure, rng), 10, None).test.p_value,
        "Any G from 6 to 15, fitted rows": min(hosmer_lemeshow(fitted, g, 4).test.p_value for g in range(6, 16)),
        "Intercept 0 and slope 1": recalibrate(given).test.p_value,
        "Dropping a term": inference.test_of_dropping(noise, inference.fit.without([noise])[0]).p_value,
        "Adding three interactions": inference.tests_of_adding([drawn.x[1:] * drawn.x[[2, 3, 1]]])[0].p_value,
        "Link test": inference.link_test().p_value,
        "Stukel's test": inference.stukel_test().p_value,
        "Jeffreys test, all grades": grades.jeffreys_p(rate, everyone.predicted[0]),
        "Binomial test, all grades": grades.binomial_p(rate, everyone.predicted[0]),
        "PSI": stability.psi_p_value(before.weights, after.weights, (before.design_effect, after.design_effect)),
    }


def one_study(design, seed, truth):
    rng = np.random.default_rng([1, seed])
    drawn = DESIGNS[design](rng)
    covered = {name: covers(found, truth[name]) for name, found in estimates(drawn).items()}
    procedure = procedure_of(drawn)
    training = procedure.train()
    inference = Inference(training.fit, procedure.variability)
    slope = Estimate.wald(training.fit.coefficients[1], np.sqrt(inference.covariance[1, 1]), inference.df)
    covered["A coefficient"] = covers(slope, TRUE_COEFFICIENTS[1])
    tested = p_values(drawn, DESIGNS[design](rng), procedure, inference, rng)
    if seed % 4 == 0:
        covered |= dict(own_model_covers(drawn, "", rng))
        covered |= dict(own_model_covers(prone_to_overfit(drawn, rng), ", overfitted", rng))
    return covered, {name: p_value < 0.05 for name, p_value in tested.items()}


def studies(design, n_studies, truth):
    with threadpool_limits(1):
        return [one_study(design, seed, truth) for seed in range(n_studies)]


def print_table(heading, by_design):
    print(f"\n| {heading} | {' | '.join(DESIGNS)} |\n|{'---|' * (len(DESIGNS) + 1)}")
    cells = defaultdict(list)
    for results in by_design:
        for name in results[0]:
            cells[name].append(f"{100 * np.mean([each[name] for each in results if name in each]):.1f}")
    for name, row in cells.items():
        print(f"| {name} | {' | '.join(row)} |")


if __name__ == "__main__":
    n_studies = int(sys.argv[1]) if sys.argv[1:] else 2000
    truth = true_values()
    found = Parallel(-1)(delayed(studies)(design, n_studies, truth) for design in DESIGNS)
    print_table("Interval, % covering", [[covered for covered, _ in results] for results in found])
    print_table("Test, % rejecting", [[rejects for _, rejects in results] for results in found])
