"""The measures that every scored sample gets."""

from reportgen.evaluation import calibration, discrimination
from reportgen.evaluation.scored import Scored
from reportgen.stats.tails import Estimate


def ranking_metrics(scored: Scored) -> dict[str, Estimate]:
    auc = discrimination.auc(scored)
    gini = Estimate(2 * auc.value - 1, 2 * auc.low - 1, 2 * auc.high - 1)
    return {"auc": auc, "gini": gini, "ks": Estimate(discrimination.ks(scored))}


def risk_metrics(scored: Scored) -> dict[str, Estimate]:
    deviance, pearson = calibration.losses(scored)
    return {
        "brier": Estimate(calibration.brier(scored)),
        "deviance_loss": Estimate(deviance),
        "pearson_loss": Estimate(pearson),
        "observed_expected": calibration.observed_expected(scored),
        "calibration_in_the_large": calibration.in_the_large(scored),
        "calibration_slope": calibration.calibration_line(scored).slope,
    }
