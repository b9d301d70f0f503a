"""Privacy goes by the marks on a table's columns, so a new table is protected without a line of its own there."""

import math

import pytest

import reportgen.sections.order  # noqa: F401  (which declares the sections' own tables)
from reportgen.results import privacy
from reportgen.results.privacy.hiding import hide_all
from reportgen.results.results import Results
from reportgen.results.rows import Rows
from reportgen.results.table import TABLES, Count, FromCount, Key, Public, Row, Value, optional
from reportgen.results.tables.shapes import CloudCell


class Clinic(Row):
    number: Key[int]
    patients: Count
    visitors: Count
    occupancy: FromCount
    mean_age: Value[float]
    beds: Public[int]
    is_open: Value[bool]
    oldest: Value[float] = optional(math.nan)


class Spot(CloudCell):
    panel: Key[str]


def clinic(patients):
    return Clinic(number=1, patients=patients, visitors=40, occupancy=0.3, mean_age=61.5, beds=10, is_open=True)


def withheld(*rows):
    results = Results(tables={"trial": Rows(rows)})
    privacy.withhold(results, 5)
    return [row.stored() for row in results.tables["trial"]]


def test_a_small_count_goes_with_what_derives_from_it():
    small, large, none = withheld(clinic(4), clinic(5), clinic(0))
    assert small == clinic(4).stored() | {"patients": None, "occupancy": None, "withheld": True}
    assert (large, none) == (clinic(5).stored(), clinic(0).stored())


def test_a_row_that_is_withheld_keeps_its_keys_public_numbers_and_conclusions():
    row = clinic(4)
    hide_all(row)
    kept = {"number": 1, "beds": 10, "is_open": True, "withheld": True}
    assert row.stored() == kept | dict.fromkeys(["patients", "visitors", "occupancy", "mean_age"])


def test_a_scatter_plot_loses_its_small_cells_and_says_so_in_their_series_only():
    cells = [("left", 4), ("left", 19), ("right", 20)]
    left, right = withheld(*(Spot(panel=panel, x=0.0, y=0.0, rows=rows) for panel, rows in cells))
    assert (left["rows"], left["at_least"], left["thinned"]) == (None, 10, True)
    assert (right["rows"], right["at_least"], "thinned" in right) == (None, 20, False)


OF_PEOPLE = {"rows", "events", "records", "missing", "with_outcome", "unseen", "on_limit", "missed", "distinct"}


@pytest.mark.parametrize("name", sorted(TABLES))
def test_columns_that_count_people_are_marked_so(name):
    columns = TABLES[name].table_columns
    assert all(columns[column].mark is Count for column in OF_PEOPLE & columns.keys())
    if TABLES[name].marked(Count):
        assert all(columns[column].mark is FromCount for column in {"share", "rate"} & columns.keys())
    assert issubclass(TABLES[name], CloudCell) or not name.endswith("_cloud")
