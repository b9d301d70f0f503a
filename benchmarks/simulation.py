"""How often each test rejects a true model, and each interval covers: python -m benchmarks.simulation"""

import numpy as np
from scipy import special

from benchmarks.timing import row
from reportgen.evaluation import calibration, discrimination, grades
from reportgen.evaluation.scored import Scored
from reportgen.sampling import splits
from reportgen.stats.likelihood import Likelihood
from reportgen.stats.model_tests import link_test, stukel_test
from reportgen.stats.regression import Fit

REPEATS, ROWS, TRUTH = 4000, 2000, np.array([-1.8, 0.8, -0.5, 0.3])


def draw(rng, rows):
    x = np.vstack([np.ones(rows), rng.normal(size=(3, rows))])
    risk = special.expit(TRUTH @ x)
    return Likelihood(x, rng.binomial(1, risk).astype(float), np.ones(rows)), risk


def one_study(rng, true_auc):
    rows, risk = draw(rng, ROWS)
    fit, held_out = Fit.of(rows), np.empty(ROWS)
    folds = splits.stratified_folds(rows.y, rows.weights, None, 10, rng).fold
    for fold in range(10):
        coefficients = Fit.of(rows.reweighted((folds != fold) * 1.0), near=fit.start).coefficients
        held_out[folds == fold] = special.expit(coefficients @ rows.x[:, folds == fold])
    fitted, out_of_fold, new = (Scored.of(rows.y, each, rows.weights) for each in (fit.risk, held_out, risk))
    line, auc = calibration.calibration_line(new), discrimination.auc(new)

    def misses(estimate, truth):
        return not estimate.low <= truth <= estimate.high

    on_fitted = calibration.hosmer_lemeshow(fitted, 10, fit.rank)
    return {
        ("Hosmer-Lemeshow, G = 10", "fitted"): on_fitted.test.p_value < 0.05,
        ("Hosmer-Lemeshow, G = 10", "out of fold"): calibration.hosmer_lemeshow(out_of_fold, 10, None).test.p_value
        < 0.05,
        ("Hosmer-Lemeshow, G = 10", "new"): calibration.hosmer_lemeshow(new, 10, None).test.p_value < 0.05,
        ("Hosmer-Lemeshow, any G from 6 to 15", "fitted"): any(
            calibration.hosmer_lemeshow(fitted, g, fit.rank).test.p_value < 0.05 for g in range(6, 16)
        ),
        ("Large-sample Hosmer-Lemeshow", "fitted"): on_fitted.p_large_sample < 0.05,
        ("Link test", "fitted"): link_test(fit).p_value < 0.05,
        ("Stukel's test", "fitted"): stukel_test(fit).p_value < 0.05,
        ("Intercept 0 and slope 1", "new"): line.test.p_value < 0.05,
        ("The slope's interval misses 1", "new"): misses(line.slope, 1),
        ("Calibration-in-the-large misses 0", "new"): misses(calibration.in_the_large(new), 0),
        ("The interval of O/E misses 1", "new"): misses(calibration.observed_expected(new), 1),
        ("Jeffreys test, all grades", "new"): grades.jeffreys_p(ROWS, new.total_events, risk.mean()) < 0.05,
        ("Binomial test, all grades", "new"): grades.binomial_p(ROWS, new.total_events, risk.mean()) < 0.05,
        ("The AUC's interval misses the true AUC", "fitted"): misses(discrimination.auc(fitted), true_auc),
        ("The AUC's interval misses the true AUC", "new"): misses(auc, true_auc),
    }


if __name__ == "__main__":
    rng = np.random.default_rng(2027)
    population, risk = draw(rng, 4_000_000)
    true_auc = discrimination.auc(Scored.of(risk, risk, population.weights)).value
    studies = [one_study(rng, true_auc) for _ in range(REPEATS)]
    row("Test", "Rows", "Rate")
    for key in studies[0]:
        row(*key, f"{np.mean([study[key] for study in studies]):.1%}")
