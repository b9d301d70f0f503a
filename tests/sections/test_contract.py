"""Every table that the source can write has a test of its values."""

import importlib.util
import pkgutil
from pathlib import Path

import pytest

import tests
from reportgen.results.table import TABLES
from tests.support import stored
from tests.support.studies import development


def test_each_table_has_a_test_of_its_values():
    for module in pkgutil.walk_packages(tests.__path__, "tests."):
        if ".test_" in module.name and "@covers" in Path(importlib.util.find_spec(module.name).origin).read_text():
            importlib.import_module(module.name)
    assert set(TABLES) - {"findings"} <= stored.COVERED


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        (lambda: None, "never compares the table folds"),
        (lambda: development().holds("folds", {"folds": 5}), r"leaves out \['repeats'\] of folds"),
        (lambda: development().holds("folds", {"folds": 5, "repeats": 2}), "folds.repeats"),
    ],
)
def test_a_test_that_names_a_table_has_to_compare_all_its_numbers(body, complaint, monkeypatch):
    monkeypatch.setattr(stored, "COVERED", set())
    with pytest.raises(AssertionError, match=complaint):
        stored.covers("folds")(body)()
