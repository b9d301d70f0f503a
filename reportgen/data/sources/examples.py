"""The built-in data sets: one real, two simulated."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np
from scipy.special import expit

from reportgen.arrays import Array
from reportgen.frame import Column

NAMES = {
    "randhie": "the RAND Health Insurance Experiment (public domain; distributed with statsmodels)",
    "portfolio": "a simulated loan portfolio (no real borrowers)",
    "patients": "simulated hospital admissions (no real patients)",
}
_START_OF_2023 = 19_358.0  # in days since 1970


def randhie() -> Path:
    package = find_spec("statsmodels")
    assert package is not None
    return Path(str(package.origin)).parent / "datasets" / "randhie" / "randhie.csv"


def _category(index: Array, *levels: str) -> Column:
    return Column(index.astype(np.int32), "category", levels)


# The legacy generator's stream is frozen, so these data sets are the same under every NumPy.
def portfolio(n_rows: int = 24_000) -> dict[str, Column]:
    """Loans made over three years. In the last, borrowers carry more debt."""
    rng = np.random.RandomState(2023)
    day = rng.randint(0, 1096, n_rows)
    income = np.round(np.exp(rng.normal(10.7, 0.45, n_rows)), -2)
    debt = np.clip(rng.normal(0.30 + 0.03 * (day >= 731), 0.1, n_rows), 0.02, 0.8).round(3)
    loan_to_value = np.clip(rng.normal(0.7, 0.15, n_rows), 0.1, 1.2).round(2)
    employed = rng.gamma(2, 3.5, n_rows).round()
    arrears = rng.binomial(1, 0.09, n_rows)
    region = rng.choice(4, n_rows, p=[0.3, 0.3, 0.25, 0.15])
    purpose = rng.choice(3, n_rows, p=[0.5, 0.3, 0.2])
    eta = -7.1 - 0.9 * np.log(income / 45_000) + 5.2 * debt + 2.8 * loan_to_value - 0.07 * employed + 1.3 * arrears
    eta += np.array([0, 0.1, -0.1, 0.25])[region] + np.array([0, 0.2, 0.55])[purpose]
    return {
        "default": Column(rng.binomial(1, expit(eta)).astype(float)),
        "opened": Column(_START_OF_2023 + day, "date"),
        "income": Column(np.where(rng.random_sample(n_rows) < 0.03, np.nan, income)),
        "debt_to_income": Column(debt),
        "loan_to_value": Column(loan_to_value),
        "years_employed": Column(employed),
        "past_arrears": _category(arrears, "No", "Yes"),
        "region": _category(region, "North", "South", "East", "West"),
        "purpose": _category(purpose, "Purchase", "Improvement", "Consolidation"),
    }


def patients(n_rows: int = 4_200) -> dict[str, Column]:
    """Admissions to four hospitals. The fourth has somewhat higher mortality than its patients' state explains."""
    rng = np.random.RandomState(1978)
    hospital = rng.choice(4, n_rows, p=[0.28, 0.22, 0.2, 0.3])
    age = np.clip(rng.normal(66, 14, n_rows), 16, 99).round()
    pressure = rng.normal(126, 22, n_rows).round()
    breaths = np.clip(rng.normal(22, 5, n_rows), 8, 50).round()
    urea = np.exp(rng.normal(1.9, 0.45, n_rows)).round(1)
    sex = rng.binomial(1, 0.52, n_rows)
    confused = rng.binomial(1, expit(-2 + 0.04 * (age - 66)))
    eta = -2.9 + 0.045 * (age - 66) + 0.0006 * (age - 66) ** 2 - 0.016 * (pressure - 126) + 0.08 * (breaths - 22)
    eta += 1.1 * (np.log(urea) - 1.9) + 0.9 * confused + 0.2 * sex + 0.3 * (hospital == 3)
    return {
        "died": Column(rng.binomial(1, expit(eta)).astype(float)),
        "hospital": _category(hospital, "A", "B", "C", "D"),
        "age": Column(age),
        "sex": _category(sex, "Female", "Male"),
        "systolic": Column(pressure),
        "breaths": Column(breaths),
        "urea": Column(np.where(rng.random_sample(n_rows) < 0.02, np.nan, urea)),
        "confused": _category(confused, "No", "Yes"),
    }
