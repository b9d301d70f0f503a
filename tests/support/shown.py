"""Assertions about the tables and charts on a page."""

import numpy as np

from tests.support.reading_back import printed


def _cell(value):
    if isinstance(value, str):
        return value
    return printed(*value) if isinstance(value, tuple) else printed(value)


def assert_shows(table, columns):
    """The table has just these columns. A cell is text, a number, or a tuple of the numbers in it."""
    assert table.headers == list(columns)
    for header, values in columns.items():
        assert table.column(header) == [_cell(value) for value in values], header


def cells(rows, *columns, times=1):
    """Cells that hold several numbers, such as an estimate and its limits."""
    return [tuple(row) for row in times * rows[list(columns)].to_numpy(float)]


def with_blanks(values):
    return ["" if np.isnan(value) else value for value in values]


def assert_axes(chart, x, y):
    assert (chart.x.label, chart.y.label) == (x, y)


def assert_lands(mark, x, y):
    assert mark.lands_on(x, y), f"{mark.kind} {mark.label!r} is at {mark.x}, {mark.y}, and not at {list(x)}, {list(y)}"


def assert_in_view(mark, x, y):
    assert_lands(mark, x, y)
    assert mark.in_view


def assert_band(mark, x, low, high):
    assert_lands(mark, [*x, *list(x)[::-1]], [*low, *list(high)[::-1]])


def assert_curve(chart, rows):
    """The only line, inside the last band."""
    assert_lands(chart.mark("line"), rows.x, rows.y)
    assert_band(chart.marks("area")[-1], rows.x, rows.low, rows.high)


def assert_steps(mark, edges, heights):
    assert_in_view(mark, np.repeat(edges, 2), [0, *np.repeat(heights, 2), 0])


def _ends(low, high):
    return np.column_stack([low, high]).ravel()


def assert_whiskers(mark, x, low, high):
    assert_in_view(mark, np.repeat(list(x), 2), _ends(low, high))


def assert_named_rows(chart, names, values, low=None, high=None):
    """A dot for each name, from the top down, with its interval across."""
    names = list(names)
    assert chart.y.ticks == names
    assert_in_view(chart.mark("dots"), values, names)
    if low is not None:
        assert_in_view(chart.mark("whiskers"), _ends(low, high), np.repeat(names, 2))


def assert_level(mark, y):
    assert_in_view(mark, mark.chart.x_limits, [y, y])


def assert_upright(mark, x):
    assert_in_view(mark, [x, x], mark.y)
    assert np.ptp(mark.places[:, 1]) > 20


def assert_diagonal(chart):
    assert_in_view(chart.mark("guide"), chart.x_limits, chart.x_limits)


def assert_cloud(chart, expected):
    """A dot for each cell of the grid that holds rows, and never a paler one for more rows."""
    shades = chart.marks("dots")
    places = np.vstack([mark.places for mark in shades])
    opacity = np.concatenate([np.full(len(mark.places), mark.opacity) for mark in shades])
    distance = np.abs(chart.place(expected.x, expected.y)[:, None] - places).max(axis=2)
    assert len(places) == len(expected)
    assert distance.min(axis=1).max() < chart.slack
    by_rows = opacity[distance.argmin(axis=1)][np.argsort(expected.rows.to_numpy())]
    assert (np.diff(by_rows) >= 0).all()
    assert by_rows[0] < by_rows[-1]
    assert all(mark.in_view for mark in shades)
