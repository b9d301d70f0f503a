"""A template's layout is folded, and the user's text is not."""

import pytest

from reportgen.document import words
from tests.support.runs import run
from tests.support.scenarios import ranked


@pytest.mark.parametrize("label", ["HbA1c above .065", "Died , or  left", "Stages 1 . . . 4"])
def test_a_label_stands_in_a_sentence_as_it_was_written(label):
    report = run(ranked(0.8), None, {"predictions": "p"}, outcome={"column": "y"}, data={"labels": {"y": label}})
    assert f"The model predicts the outcome ‘{label}’. It is assessed" in report.files("html")["report.html"].decode()


def test_a_name_that_starts_with_a_dot_keeps_the_space_before_it():
    assert words.render("summary", "sources", names=[".loans.csv"]) == "Source: .loans.csv."


@pytest.mark.parametrize(
    ("sample", "place"), [(None, "be assessed, because"), ("later", "be assessed in the later sample, because")]
)
def test_a_phrase_that_is_left_out_leaves_no_space_before_a_comma(sample, place):
    sentence = words.render("conclusion", "unassessed", names=["AUC"], sample=sample, reasons=["it cannot"])
    assert sentence == f"The criterion on AUC could not {place} it cannot."
