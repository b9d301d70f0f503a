"""One file a measure. Each in this list is reported for every model and sample, and can be a criterion or a quote."""

from reportgen.evaluation.measures.auc import AUC, GINI
from reportgen.evaluation.measures.brier import BRIER, SCALED_BRIER
from reportgen.evaluation.measures.calibration_line import CALIBRATION_IN_THE_LARGE, CALIBRATION_SLOPE
from reportgen.evaluation.measures.ici import ICI
from reportgen.evaluation.measures.ks import KS
from reportgen.evaluation.measures.losses import DEVIANCE_LOSS, NAGELKERKE, PEARSON_LOSS
from reportgen.evaluation.measures.observed_expected import OBSERVED_EXPECTED

MEASURES = (
    AUC,
    GINI,
    KS,
    BRIER,
    SCALED_BRIER,
    NAGELKERKE,
    DEVIANCE_LOSS,
    PEARSON_LOSS,
    OBSERVED_EXPECTED,
    CALIBRATION_IN_THE_LARGE,
    CALIBRATION_SLOPE,
    ICI,
)
