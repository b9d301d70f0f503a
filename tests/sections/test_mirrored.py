"""Risks that rank the wrong way, and events that are the commoner outcome."""

import numpy as np
import pandas as pd
import pytest
from scipy import special

from tests.support.by_hand import Risks, limited
from tests.support.reading_back import printed
from tests.support.stored import Run
from tests.support.studies import MAIN

GIVEN = {"outcome": {"column": "y"}, "model": {"predictions": "risk"}}
SOUND = special.expit(-3 + 0.03 * MAIN.age + 0.7 * MAIN.smoker + 0.1 * MAIN.noise).round(5)


@pytest.mark.parametrize(
    ("y", "risk"),
    [
        pytest.param(MAIN.y, 1 - SOUND, id="reversed"),
        pytest.param(MAIN.y, (1 - SOUND).round(1), id="reversed with ties"),
        pytest.param(MAIN.y, SOUND.mask(SOUND > 0.2, SOUND / 10), id="the riskiest rated safest"),
        pytest.param(1 - MAIN.y, 1 - SOUND, id="mostly events"),
    ],
)
def test_measures_of_ranking(y, risk):
    run = Run(MAIN.assign(y=y, risk=risk), **GIVEN, diagnostics={"discrimination": True})
    expected = Risks(y, risk).ranking_metrics
    for metric, estimate in expected.items():
        run.holds("metrics", limited(estimate), metric=metric)
    for header, metric in (("AUC (95% CI)", "auc"), ("Gini (95% CI)", "gini"), ("KS", "ks")):
        assert run.page["discrimination"].tables[0].column(header) == [printed(*expected[metric])]


def test_a_group_is_too_small_by_its_rarer_outcome():
    counts = {"a": (9, 60), "b": (10, 60), "c": (60, 10), "d": (60, 9), "e": (60, 0), "f": (0, 60)}
    frame = pd.concat(pd.DataFrame({"group": name, "y": np.repeat([1, 0], own)}) for name, own in counts.items())
    frame = frame.reset_index(drop=True).assign(risk=SOUND)
    run = Run(frame, **GIVEN, diagnostics={"subgroups": {"by": "group"}})
    run.holds("subgroups", {"level": list(counts), "too_small": [True, False, False, True, True, True]})
    assert run.page.table("Performance by group").column("group") == ["a †", "b", "c", "d †", "e †", "f †"]
    assert run.page["subgroups"].figures[0].panels[0].y.ticks == ["group: b", "group: c"]
    judged = {finding["subject"] for finding in run.report.findings if finding["rule"] == "subgroup_calibration"}
    assert "group = c" in judged
    assert judged <= {"group = b", "group = c"}
