"""A run as its files give it, and the link between a table of results.json and the test of its values."""

import functools
import json

import pandas as pd
import pytest

import reportgen
from tests.support.reading_back import Page

COVERED = set()  # the tables that some test names in `covers`
_comparisons = []  # of the running test: each table, the columns compared, and those that hold numbers


def _numeric_columns(rows):
    return {column for row in rows for column, value in row.items() if isinstance(value, int | float)}


class Run:
    def __init__(self, frame, **spec):
        self.report = reportgen.run({"profile": "custom", **spec}, frame, jobs=1)
        files = self.report.files("html,json")
        assert not self.report.crashed
        self.tables = json.loads(files["results.json"])["tables"]
        self.page = Page(files["report.html"].decode())

    def rows(self, table, **where):
        rows = [row for row in self.tables[table] if all(row[key] == value for key, value in where.items())]
        return pd.DataFrame(rows)

    def holds(self, table, expected, *, tolerance=1e-6, **where):
        """The rows picked by `where` are just the expected ones, in order. A mapping of single values is one row."""
        if isinstance(expected, dict) and not any(map(pd.api.types.is_list_like, expected.values())):
            expected = [expected]
        expected, actual = pd.DataFrame(expected), self.rows(table, **where)
        assert len(actual) == len(expected) > 0, f"{table} {where}"
        for column in expected:
            wanted = [_roughly(value, tolerance) for value in _plain(expected[column])]
            assert _plain(actual[column]) == wanted, f"{table}.{column} {where}"
        _comparisons.append((table, {*expected, *where}, _numeric_columns(self.tables[table])))


def _plain(column):
    return [None if pd.isna(value) is True else value for value in column.tolist()]


def _roughly(value, tolerance):
    return pytest.approx(value, rel=tolerance, abs=tolerance / 100) if isinstance(value, float) else value


def covers(*tables):
    """Marks the test of these tables' values. It fails unless it compares each of their numeric columns."""
    COVERED.update(tables)

    def decorate(test):
        @functools.wraps(test)
        def checked(*arguments, **fixtures):
            _comparisons.clear()
            test(*arguments, **fixtures)
            for table in tables:
                own = [(compared, numeric) for name, compared, numeric in _comparisons if name == table]
                assert own, f"The test never compares the table {table}"
                compared, numeric = (set().union(*columns) for columns in zip(*own, strict=True))
                assert numeric <= compared, f"The test leaves out {sorted(numeric - compared)} of {table}"

        return checked

    return decorate
