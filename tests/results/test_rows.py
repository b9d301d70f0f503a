import math

from reportgen.results.rows import Rows
from reportgen.results.table import Key, Value
from reportgen.results.tables.shapes import OfEvaluation


class Score(OfEvaluation):
    name: Key[str]
    value: Value[float]


SCORES = Rows(
    [
        Score(name="a", model="primary", sample="main", value=2.0),
        Score(name="b", model="primary", sample="later", value=math.nan),
        Score(name="c", model="lean", sample="main", value=0.0),
        Score(name="d", model="primary", sample="main", value=3.0),
    ]
)


def names(rows):
    return "".join(rows.column(Score.name))


def test_rows_are_picked_by_all_conditions():
    assert names(SCORES.where(Score.sample == "main", Score.model != "lean")) == "ad"
    assert names(SCORES.without(Score.sample == "main")) == "b"
    assert names(SCORES.of(model="primary", sample="main")) == "ad"


def test_none_is_a_sample_like_any_other():
    assert names(SCORES.of(sample=None)) == ""


def test_zero_is_a_value_and_nan_is_none():
    assert names(SCORES.having(Score.value)) == "acd"


def test_the_first_row_or_none():
    assert SCORES.first(Score.model == "lean").name == "c"
    assert SCORES.first(Score.model == "other") is None


def test_groups_keep_the_order_of_the_rows():
    assert SCORES.distinct(Score.sample) == ["main", "later"]
    assert [(key, names(rows)) for key, rows in SCORES.by(Score.sample).items()] == [("main", "acd"), ("later", "b")]


def test_a_cap_counts_each_value_apart():
    assert [names(rows) for rows in SCORES.capped(Score.sample, 2)] == ["abc", "d"]


def test_rows_without_a_value_come_last_either_way():
    assert names(SCORES.ordered(Score.value)) == "cadb"
    assert names(SCORES.ordered(Score.value, descending=True)) == "dacb"
