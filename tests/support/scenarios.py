"""Data built from stated counts, so that the answers are known, and what a reader is told of it."""

from unittest import mock

import numpy as np
import pandas as pd
import pytest
from scipy import special

from tests.support.reading_back import Page
from tests.support.runs import run

LATER = {"later": {"where": 'part == "later"'}}
STATUS_WORDS = {"note": "Note", "warn": "Warning", "fail": "Fail"}


def counts(columns, *groups):
    """One row for each person. A group holds a value for each column, its rows, and its events (None if unknown)."""
    people = []
    for *values, rows, events in groups:
        outcomes = [np.nan] * rows if events is None else [1] * events + [0] * (rows - events)
        people += [(*values, outcome) for outcome in outcomes]
    return pd.DataFrame(people, columns=[*columns.split(), "y"])


def parts(**frames):
    """One frame, whose column `part` says where each row belongs."""
    return pd.concat([frame.assign(part=name) for name, frame in frames.items()], ignore_index=True)


def samples(*names):
    return {name: {"where": f'part == "{name}"'} for name in names}


def ranked(auc, rows=1000):
    """Two groups of `rows`, with perfectly calibrated risks and this AUC."""
    events = round(auc * rows)
    return counts("p", (1 - events / rows, rows, rows - events), (events / rows, rows, events))


def sloped(slope, rows=1000):
    """Rates of 20% and 80%, with risks that have this calibration slope and the right mean."""
    risk = special.expit(special.logit(0.2) / slope)
    return counts("p", (risk, rows, rows // 5), (1 - risk, rows, 4 * rows // 5))


def scaled(ratio, rows=2000):
    """Rates of 10% and 40%, which are `ratio` times the risks."""
    return counts("p", (0.1 / ratio, rows, rows // 10), (0.4 / ratio, rows, 4 * rows // 10))


def steps(excess, groups=10, rows=100):
    """Risks of 10%, 15% and so on. The last group has `excess` more events than expected."""
    percents = range(10, 10 + 5 * groups, 5)
    return counts("p", *((each / 100, rows, each * rows // 100 + excess * (each == percents[-1])) for each in percents))


def given(frame, **spec):
    """A run on the risks in the column `p`."""
    return run(frame, None, {"predictions": "p"}, outcome={"column": "y"}, **spec)


def scored(frame, higher, **spec):
    """A run on the points in the column `points`."""
    return run(frame, None, {"score": {"column": "points", "higher": higher}}, outcome={"column": "y"}, **spec)


def showing(*sections):
    return dict.fromkeys(sections, True)


def p_is(p_value):
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"


def interval(estimate, decimals, label="95% CI "):
    value, low, high = (f"{each:z.{decimals}f}".replace("-", "−") for each in estimate)
    return f"{value} ({label}{low} to {high})"


def brief_html(report):
    """The page from which the brief's PDF is printed. Printing is slow, so only the snapshots do it."""
    with mock.patch("reportgen.render.pdf.render", lambda page, *_: (page.encode(), set())):
        return report.files("brief")["brief.pdf"].decode()


def summary(report):
    return Page.of(report)["summary"]


def brief(report):
    return Page(brief_html(report))


def _assert_equal(found, expected):
    assert found == expected, f"{found!r} is not {expected!r}"


def _open(report, rule, **key):
    own = [finding for finding in report.findings if finding["rule"] == rule and finding["status"] != "pass"]
    return [finding for finding in own if key.items() <= finding.items()]


def assert_raised(rule, report, status, message, *, plain=None, on_page=("", ""), among_others=False, **fields):
    """The rule has this finding and no other, in the results and in its section. A warning is in the brief, as `plain`.

    Of the model, sample, subject, value and threshold, what `fields` leaves out has to be null. `on_page` holds
    a name in the message, and the label that the page shows for it.
    """
    fields = dict.fromkeys(("model", "sample", "subject", "value", "threshold")) | fields
    key = {name: fields[name] for name in ("model", "sample", "subject") if among_others}
    (finding,) = _open(report, rule, **key)
    _assert_equal(finding["status"], status)
    _assert_equal(" ".join(finding["message"].split()), message)
    if fields["value"] is not None:
        fields["value"] = pytest.approx(fields["value"], rel=1e-5)
    _assert_equal({name: finding[name] for name in fields}, fields)

    section = Page.of(report)[finding["section"]]
    shown = [each for each in section.findings if each.rule == rule and message.replace(*on_page) in each.text]
    assert [each.status for each in shown] == [STATUS_WORDS[status]], section.findings

    if status != "note":
        told = [each.text for each in brief(report).findings]
        assert f"{STATUS_WORDS[status]} {plain}" in told, told


def assert_not_raised(rule, report, *, passes_with=None):
    """`passes_with` is the value of a check that was made and passed."""
    _assert_equal(_open(report, rule), [])
    if passes_with is not None:
        values = [finding["value"] for finding in report.findings if finding["rule"] == rule]
        assert pytest.approx(passes_with, rel=1e-5, abs=1e-9) in values, f"{passes_with} is not among {values}"
