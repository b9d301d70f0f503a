"""A clustered report of version 0.1.0 verifies, and its estimates are still held to the data."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pypdf
import pytest

from reportgen.pipeline.verify import conventions, verify
from reportgen.pipeline.verify.change import Change
from reportgen.results.differences import ABSENT, Difference
from tests.support.pdf_edits import replace_in_attachment
from tests.support.runs import ROOT, people, run

pytestmark = pytest.mark.usefixtures("project")
RELEASED = ROOT / "tests/stored/clusters-0.1.0.pdf"  # its spec is attached


def test_it_verifies_and_each_convention_is_named():
    found = verify(RELEASED)
    assert found.differences == []
    for words in ("allows for clusters", "no second one", "the design effect", "now have intervals"):
        assert any(words in note for note in found.explained)


@pytest.mark.parametrize(
    ("old", "says"),
    [
        (b'"sample": "main", "link": "logit", "metric": "auc", "value": ', "metric=auc value"),
        (b'"std_error": ', "std_error"),
        (b'"null_deviance": ', "null_deviance"),
        (b'"apparent": ', "apparent"),
        (b'"observed": ', "observed"),
    ],
)
def test_an_altered_estimate_is_a_plain_difference(old, says):
    writer = pypdf.PdfWriter(clone_from=RELEASED)
    replace_in_attachment(writer, "results.json", old, old + b"-")
    writer.write("altered.pdf")
    assert any(says in difference for difference in verify(Path("altered.pdf")).differences)


@cache
def runs_of(stored_cluster, fresh_cluster, select=None, link="logit"):
    """Five copies of each person make weak terms seem strong, unless they are clustered."""
    frame = pd.concat([people(300).assign(person=range(300))] * 5)
    stored, fresh = (
        run(frame, "y ~ age + noise + area + visits", {"select": select, "links": link}, {"cluster": cluster})
        for cluster in (stored_cluster, fresh_cluster)
    )
    return conventions.Runs(stored.results, fresh.results, fresh._loaded.spec, fresh.study)


def reason(runs, table, column, before=1.0, after=2.0, **about):
    return conventions.explain(runs, [Change(Difference(table, "", column, before, after), about)])[0]


@pytest.mark.parametrize(
    ("table", "column", "about"),
    [
        ("metrics", "low", {"metric": "auc"}),
        ("grades", "p_jeffreys", {"grade": "A"}),
        ("fit", "aic", {}),
        ("term_tests", "p_robust", {"after": ABSENT}),
        ("findings", "value", {"rule": "hosmer_lemeshow"}),
        ("findings", "status", {"rule": "calibration_slope"}),
    ],
)
def test_only_clusters_excuse_an_interval_or_a_test(table, column, about):
    assert reason(runs_of("person", "person"), table, column, **about)
    assert reason(runs_of(None, None), table, column, **about) is None


@pytest.mark.parametrize(
    ("table", "column", "about"),
    [
        ("grades", "observed", {"grade": "A"}),
        ("findings", "value", {"rule": "calibration_slope"}),
        ("findings", "threshold", {"rule": "hosmer_lemeshow"}),
        ("metrics", "value", {"metric": "auc", "sample": "cross_validated"}),
        ("coefficients", "std_error", {"link": "logit"}),
    ],
)
def test_clusters_excuse_no_estimate(table, column, about):
    assert reason(runs_of("person", "person"), table, column, **about) is None


def test_errors_of_least_squares_may_differ():
    assert "identity" in reason(
        runs_of("person", "person", link="identity"), "coefficients", "std_error", link="identity"
    )


def test_only_an_interval_that_was_absent_is_new():
    plain = runs_of(None, None)
    assert "now have intervals" in reason(plain, "metrics", "low", before=np.nan, metric="brier")
    assert reason(plain, "metrics", "low", metric="brier") is None
    assert reason(plain, "metrics", "low", before=np.nan, metric="auc") is None


def test_a_model_is_excused_only_where_selection_now_keeps_other_terms():
    other = runs_of(None, "person", "backward")
    assert list(conventions.other_models(other)) == ["primary"]
    assert "selection" in reason(other, "coefficients", "estimate")
    assert reason(other, "samples", "events") is None
    same = runs_of("person", "person", "backward")
    assert not conventions.other_models(same)
    assert reason(same, "coefficients", "estimate") is None
    assert not conventions.other_models(runs_of("person", None, "backward"))


def test_a_model_with_other_terms_does_not_verify(monkeypatch):
    monkeypatch.setattr(conventions.selection, "with_other_terms", lambda _: ["primary"])
    (difference,) = verify(RELEASED).differences
    assert "model primary: it would now have other terms" in difference
