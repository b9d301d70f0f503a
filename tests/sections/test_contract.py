"""Every table that the source can write has a test of its values."""

import ast
import importlib.util
import pkgutil
from pathlib import Path

import pytest

import tests
from tests.support import stored
from tests.support.runs import ROOT
from tests.support.studies import development


def _writes_a_table(node):
    match node:
        case ast.Call(func=ast.Attribute(attr="add" | "extend", value=owner)):
            return ast.unparse(owner).endswith("results")
    return False


def _names(argument, module):
    """A table's name is written in the call, or in the head of a loop round it."""
    if isinstance(argument, ast.Constant):
        return {argument.value}
    loops = [node for node in ast.walk(module) if isinstance(node, ast.For) and argument in ast.walk(node)]
    heads = [loop.iter for loop in loops if ast.unparse(argument) in ast.unparse(loop.target)]
    names = {node.value for head in heads for node in ast.walk(head) if isinstance(node, ast.Constant)}
    names = {name for name in names if isinstance(name, str)}
    assert names, f"Cannot tell which table {ast.unparse(argument)} is, in line {argument.lineno}"
    return names


def written_tables():
    found = set()
    for path in (ROOT / "reportgen").rglob("*.py"):
        module = ast.parse(path.read_text(encoding="utf-8"))
        for call in filter(_writes_a_table, ast.walk(module)):
            found |= _names(call.args[0], module)
    return found


def test_each_table_has_a_test_of_its_values():
    for module in pkgutil.walk_packages(tests.__path__, "tests."):
        if ".test_" in module.name and "@covers" in Path(importlib.util.find_spec(module.name).origin).read_text():
            importlib.import_module(module.name)
    assert written_tables() == stored.COVERED


def test_the_search_of_the_source_finds_what_a_run_writes():
    assert set(development().tables) <= written_tables()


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
