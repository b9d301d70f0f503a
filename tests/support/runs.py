"""Simulated data and short cuts that the tests share."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen.formats import is_absent
from reportgen.results.differences import differences

ROOT = Path(__file__).parents[2]
TESTS = ROOT / "tests"
FORMULA = "y ~ age + dose + smoker + plan"


def people(rows=600, seed=7):
    """The legacy generator never changes, so R's stored answers stay valid."""
    rng = np.random.RandomState(seed)
    frame = pd.DataFrame(
        {
            "age": rng.randint(20, 86, rows),
            "dose": rng.lognormal(0, 0.6, rows).round(2),
            "smoker": rng.binomial(1, 0.3, rows),
            "plan": rng.choice(["Basic", "None", "Plus"], rows, p=[0.5, 0.3, 0.2]),
            "area": rng.choice(["east", "north", "south", "west"], rows),
            "noise": rng.normal(size=rows).round(3),
            "visits": rng.poisson(0.9, rows),
            "family": rng.randint(0, max(rows // 4, 1), rows),
            "fold": rng.randint(1, 6, rows),
        }
    )
    eta = -3.4 + 0.03 * frame.age + 0.3 * frame.dose + 0.7 * frame.smoker + 0.5 * (frame.plan == "None")
    frame["y"] = rng.binomial(1, 1 / (1 + np.exp(-eta)))
    return frame


def run(frame=None, formula=FORMULA, model=None, data=None, **spec):
    """A custom-profile run on a frame, or on the file in `data`."""
    model = ({"formula": formula} if formula else {}) | (model or {})
    frame = people() if frame is None and not {"path", "sql", "example"} & set(data or {}) else frame
    report = reportgen.run({"profile": "custom", "data": data or {}, "model": model, **spec}, frame, jobs=1)
    assert not report.crashed
    return report


def refusal(*arguments, **spec):
    with pytest.raises(reportgen.RefusedError) as caught:
        run(*arguments, **spec)
    return str(caught.value)


class PublishedRows(list):
    """A table as a program that reads results.json sees it, with NaN for an undefined number."""

    def where(self, **values):
        return PublishedRows(row for row in self if all(row.get(key) == value for key, value in values.items()))

    def having(self, key):
        return PublishedRows(row for row in self if not is_absent(row.get(key)))

    def first(self, **values):
        return next(iter(self.where(**values)), None)

    def column(self, key):
        return [row.get(key) for row in self]

    def distinct(self, key):
        return list(dict.fromkeys(self.column(key)))


def rows_of(report, table):
    return PublishedRows(row.published() for row in report.results.tables.get(table, ()))


def one(report, table, **key):
    (row,) = rows_of(report, table).where(**key)
    return row


def metric(report, name, sample="main", model="primary"):
    return one(report, "metrics", metric=name, sample=sample, model=model)["value"]


def estimates(report, model="primary"):
    return {row["name"]: row["estimate"] for row in rows_of(report, "coefficients").where(model=model)}


def found(report, rule):
    return [finding for finding in report.findings if finding["rule"] == rule and finding["status"] != "pass"]


def differing(first, second, ignoring=()):
    return [each for each in differences(first.results, second.results, 1e-6) if each.table not in ignoring]


def command(*arguments):
    return [sys.executable, "-m", "reportgen", *map(str, arguments)]


def cli(*arguments, **options):
    return subprocess.run(command(*arguments), capture_output=True, text=True, timeout=300, **options)
