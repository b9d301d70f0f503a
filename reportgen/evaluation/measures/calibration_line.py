"""Cox's (1958) regressions on the log-odds: the intercept with them as offset, and their slope."""

from collections.abc import Callable

import numpy as np

from reportgen.evaluation.calibration import LogisticLine, intercept_alone, intercept_and_slope
from reportgen.evaluation.measure import Measure
from reportgen.evaluation.scored import Scored


def _last_coefficient(name: str, title: str, plain: str, fit: Callable[[Scored], LogisticLine | None]) -> Measure:
    def fitted(scored: Scored) -> LogisticLine:
        line = scored.once(fit)
        assert line is not None
        return line

    return Measure(
        name=name,
        title=title,
        plain=plain,
        style="f2",
        value=lambda scored: float(fitted(scored).coefficients[-1]) if scored.once(fit) else np.nan,
        influence=lambda scored, _: fitted(scored).influence(scored, -1),
        textbook_error=lambda scored, _: float(np.sqrt(fitted(scored).inverse_information[-1, -1])),
        as_seen=True,
        contrasts_outcomes=fit is intercept_and_slope,
    )


CALIBRATION_IN_THE_LARGE = _last_coefficient(
    "calibration_in_the_large", "Calibration-in-the-large", "Overall level of the risks (0 is ideal)", intercept_alone
)
CALIBRATION_SLOPE = _last_coefficient(
    "calibration_slope", "Calibration slope", "Spread of the risks (1 is ideal)", intercept_and_slope
)
