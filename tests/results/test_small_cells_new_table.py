"""A table that privacy has never heard of is protected by its shape."""

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen.results import table
from reportgen.results.privacy import withhold
from reportgen.results.tables.performance import AtThreshold


@pytest.mark.parametrize(
    ("rows", "events", "is_withheld"),
    [(100, 60, False), (60, 57, True), (200, 98, True)],
    ids=["no small count", "three non-events", "two events below"],
)
def test_those_at_a_threshold_are_held_against_their_sample(rows, events, is_withheld, monkeypatch):
    monkeypatch.setattr(table, "TABLES", {})

    class HighRisk(AtThreshold, table="high_risk"):
        pass

    frame = pd.DataFrame({"y": np.repeat([0, 1], [300, 100]), "risk": np.linspace(0.01, 0.9, 400)})
    spec = {"profile": "custom", "outcome": {"column": "y"}, "model": {"predictions": "risk"}}
    results = reportgen.run(spec, frame).results
    row = results.add(HighRisk(model="primary", sample="main", threshold=0.5, rows=rows, events=events))
    withhold(results, 11)
    assert np.isnan(row.events) == is_withheld
