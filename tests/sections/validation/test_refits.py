"""What a reader is told of folds and resamples that went wrong, and where their sections stand in the order."""

import pytest

from reportgen.document import findings
from reportgen.formats import Formats
from reportgen.pipeline.computing import in_order_of_need
from reportgen.results.refits import FOLDS, RESAMPLES, record_trouble
from reportgen.results.results import Results
from reportgen.sections.order import SECTIONS
from reportgen.study.resampling import Attempt


def messages(statuses, kind, *, model="primary", unseen=0, min_cell=0):
    refits = [Attempt(status, unseen, frozenset()) for status in statuses]
    results = Results()
    record_trouble(refits, results, model=model, kind=kind, section="cross_validation")
    return [findings.message(finding, Formats(min_cell)) for finding in results.findings]


def test_regular_refits_raise_nothing():
    assert messages(["ok", "ok"], FOLDS) == []


def test_each_kind_of_trouble_is_listed():
    statuses = ["separated", "boundary", "boundary", "failed", "failed", "failed", "ok"]
    assert messages(statuses, RESAMPLES, unseen=2) == [
        "In the resamples of the model: 1 of 7 separated, and scored all the same; 2 of 7 at the boundary; "
        "3 of 7 without a maximum; rows with a level absent from training, scored as a level that was present: 14."
    ]


def test_one_kind_of_trouble_stands_alone():
    assert messages(["failed", "ok"], FOLDS, model="rival") == [
        "In the folds of the challenger 'rival': 1 of 2 without a maximum."
    ]


def test_a_small_count_of_unseen_rows_is_not_given_away():
    (message,) = messages(["ok", "ok"], FOLDS, unseen=1, min_cell=5)
    assert message.endswith("a level that was present: <5.")


@pytest.mark.parametrize(("writer", "reader"), [("data", "cross_validation"), ("bootstrap", "comparison")])
def test_a_table_with_several_writers_leaves_an_order(writer, reader):
    order = [section.name for section in in_order_of_need(SECTIONS[::-1])]
    assert order.index(writer) < order.index(reader)
