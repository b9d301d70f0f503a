"""Each style of number, on both sides of each point where it changes."""

import pytest

from reportgen.formats import Formats, join

NAN = float("nan")
STYLES = {
    "p": {0.00099: "<0.001", 0.001: "0.001", 0.0496: "0.050", 0.9994: "0.999", 0.9996: ">0.999", 1: "1.000"},
    "p=": {0.0001: "p < 0.001", 0.25: "p = 0.250", 0.9999: "p > 0.999"},
    "percent": {
        0: "0.0%",
        0.000009: "<0.001%",
        0.00001: "0.001%",
        0.001: "0.10%",
        0.0099: "0.99%",
        0.01: "1.0%",
        -0.256: "−25.6%",
        0.9994: "99.9%",
        0.9996: "99.960%",
        0.999999: ">99.999%",
        1: "100.0%",
        1.5: "150.0%",
    },
    "share": {0.025: "2.5%", 0.1: "10%", 1: "100%"},
    "ratio": {0.0123: "0.012", 0.099: "0.099", 0.1: "0.10", 12.345: "12.35", 99.9: "99.90", 123.4: "123"},
    "short": {0: "0", 100: "100", 1200000: "1,200,000", 0.1234567: "0.123457", -2.5: "−2.5", 1e20: "1e20"},
    "s3": {0.000123: "0.000123", 0.0000123: "1.23e−5", 9.996: "10.0", 12345.6: "12,346", -1.5e12: "−1.50e12"},
    "f2": {0.126: "0.13", 2e12: "2.00e12", float("inf"): "—", None: "—"},
    "m2": {0: "<0.01", 0.0049: "<0.01", 0.0051: "0.01"},
    "count": {0: "0", 1: "<5", 4: "<5", 5: "5", 1234.6: "1,235"},
    "whole": {3: "3"},
    "rows": {0: "0 rows", 1: "<5 rows", 5: "5 rows"},
    "events": {4: "<5 events", 21: "21 events"},
    "f1": {
        (1, 2): "1.0 to 2.0",
        (1, 1): "1.0 to 1.0",
        (3, NAN, NAN): "3.0",
        (3, 2, NAN): "3.0 (2.0 to —)",
        (NAN, NAN): "—",
        (1.001, 1.002): "1.001 to 1.002",
    },
}


@pytest.mark.parametrize("style", STYLES)
def test_a_style_shows_each_value(style):
    shown = {value: Formats(min_cell=5)(value, style).replace("\u00a0", " ") for value in STYLES[style]}
    assert shown == STYLES[style]


def test_one_thing_is_singular_and_things_that_are_not_people_are_never_withheld():
    assert [Formats()(1, style) for style in ("rows", "events")] == ["1 row", "1 event"]
    assert [Formats(min_cell=5).counted(count, "group") for count in (0, 1, 2)] == ["0 groups", "1 group", "2 groups"]


@pytest.mark.parametrize(
    ("items", "text"), [("", ""), ("a", "a"), ("ab", "a and b"), ("abc", "a, b and c"), ("abcd", "a, b and 2 more")]
)
def test_a_long_list_counts_what_it_leaves_out(items, text):
    assert join(items, most=3) == text
