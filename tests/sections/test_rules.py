"""Every built-in rule is tested both ways, and every warning has plain words."""

import ast

import pytest

from reportgen.sections.order import RULES
from tests.support.runs import ROOT

ON_THE_DATA = """
    dropped_rows dropped_event_rate unseen_level labelled_code merged_levels na_level unmatched_value no_outcome
    missing_outcome unknown_counts already_in_default few_events one_class sample_withheld shared_clusters
    few_clusters lonely_stratum design_unknown design_not_named weights_not_frequencies
""".split()
ON_THE_FIT = """
    separation fit_failed boundary aliased fewer_rows events_per_parameter risks_outside impossible_outcome
""".split()


def calls(function):
    """The calls of an assertion in tests that always run, by the rule that each names."""
    found = {}
    for path in (ROOT / "tests").rglob("test_*.py"):
        source = path.read_text(encoding="utf-8")
        if f"{function}(" not in source:
            continue
        for test in ast.parse(source).body:
            if not (isinstance(test, ast.FunctionDef) and test.name.startswith("test_")):
                continue
            if any("skip" in ast.unparse(mark) or "xfail" in ast.unparse(mark) for mark in test.decorator_list):
                continue
            for node in ast.walk(test):
                if isinstance(node, ast.Call) and ast.unparse(node.func) == function:
                    found.setdefault(ast.literal_eval(node.args[0]), []).append(node)
    return found


RAISED = calls("assert_raised")
NOT_RAISED = calls("assert_not_raised")


def test_each_rule_has_a_test_that_raises_it():
    assert sorted(RAISED) == sorted(RULES)


def test_each_rule_has_a_test_that_does_not_raise_it():
    assert sorted(NOT_RAISED) == sorted(RULES)


@pytest.mark.parametrize("rule", [name for name, rule in RULES.items() if rule.status != "note"])
def test_each_warning_and_failure_is_looked_for_in_the_brief(rule):
    assert any(keyword.arg == "plain" for call in RAISED[rule] for keyword in call.keywords)


def test_only_findings_on_the_data_and_the_fit_stand_in_those_sections():
    """Every report has these two sections, so the other tests would find a stray finding in them."""
    assert {name for name, rule in RULES.items() if rule.section == "data"} == set(ON_THE_DATA)
    assert {name for name, rule in RULES.items() if rule.section == "models"} == set(ON_THE_FIT)
