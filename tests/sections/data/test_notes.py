"""The words for what was done to a column in reading it."""

from typing import get_args

import pytest

from reportgen.data.notes import Action, Note
from reportgen.document import words
from reportgen.sections.data.source.reading import note_detail
from reportgen.study.sample import Reason

FACTS = {
    "values": ["'?'"],
    "n_lacking": 1,
    "n_files": 2,
    "sign": "$",
    "unit": "mins",
    "order": "dmy",
    "comparison": "'a' in x == 'a'",
}


@pytest.mark.parametrize("action", get_args(Action))
def test_every_action_has_words(action):
    assert note_detail(Note("x", action, FACTS))


@pytest.mark.parametrize("reason", sorted(set(get_args(Reason)) - {"source"}))
def test_every_reason_for_leaving_a_sample_has_words(reason):
    assert words.render("data", "later_step", reason=reason, subject="x")


@pytest.mark.parametrize(
    ("action", "values", "detail"),
    [
        ("merged", list("abcd"), "a, b, c, d"),
        ("merged", list("abcdef"), "a, b, c, d and 2 more"),
        ("merged", ["'a  ' = 'a .'"], "'a  ' = 'a .'"),
        ("missing_by_marker", list("abcdefg"), "a, b, c, d, e, f and 1 more"),
        ("missing_by_spec", [".a", "x" * 90], f".a, {'x' * 80} (from the spec)"),
        ("labelled_code", None, "values that are not shown, as they may be identifiers or free text"),
    ],
)
def test_values_are_quoted_as_they_are_up_to_a_limit(action, values, detail):
    assert note_detail(Note("x", action, {"values": values})) == detail
