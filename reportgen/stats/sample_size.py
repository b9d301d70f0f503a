"""The rows needed to develop a binary prediction model (Riley and others 2019)."""

import numpy as np


def riley(
    parameters: int, prevalence: float, r2: float, shrinkage: float = 0.9, margin: float = 0.05
) -> dict[str, float]:
    """`r2` is the anticipated Cox-Snell R². A criterion that no sample could meet is undefined."""
    largest_r2 = 1 - (prevalence**prevalence * (1 - prevalence) ** (1 - prevalence)) ** 2

    def rows_for(target: float) -> float:
        return float(np.ceil(parameters / ((target - 1) * np.log(1 - r2 / target)))) if 0 < r2 < target else np.nan

    return {
        "shrinkage": rows_for(shrinkage),
        "optimism": rows_for(r2 / (r2 + margin * largest_r2)) if r2 > 0 else np.nan,
        "overall_risk": float(np.ceil((1.96 / margin) ** 2 * prevalence * (1 - prevalence))),
    }
