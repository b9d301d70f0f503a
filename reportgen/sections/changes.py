"""Since the last run: measures over time, and what changed. Its tables come from the history."""

from collections.abc import Iterator

from reportgen.document.blocks import Block, Column, table
from reportgen.document.charts import Axis, Guide, Line, Mark, Panel, Points
from reportgen.document.view import View, sentence
from reportgen.results.measures import MEASURES
from reportgen.results.rows import Row, Rows
from reportgen.sections import plots
from reportgen.sections.base import Section


def _renamed(view: View) -> bool:
    """Whether the sample under review had another name in some period."""
    return len(view["history"].having("headline").distinct("headline")) > 1


def _tag(view: View, sample: str) -> str:
    return "under review" if _renamed(view) and sample == view.results.headline else view.tag(sample)


def _panel(view: View, rows: Rows) -> Panel:
    x, last = range(len(rows)), rows[-1]
    marks: list[Mark] = [
        Guide(y=last[key], label="Warning" if "warn" in key else "Criterion", dash=2 if "warn" in key else 1)
        for key in ("min", "max", "warn_min", "warn_max")
        if last.get(key) is not None
    ]
    if last["metric"] == "psi" and not marks:  # or the axis would magnify noise
        marks.append(Guide(y=view.results.threshold("psi_moderate"), label="Moderate shift", dash=2))
    marks += [
        Line(x, rows.column("value"), thin=True),
        Points(x, rows.column("value"), rows.column("low"), rows.column("high")),
    ]
    title = MEASURES[last["metric"]].title + " of the risk" * (last["metric"] == "psi")
    return Panel(marks, Axis("Period", names=rows.column("period")), Axis(sentence(_tag(view, last["sample"]))), title)


def _column(view: View, key: str, row: Row, several: bool) -> Column:
    measure = MEASURES[row["metric"]]
    return Column(measure.title + f" ({_tag(view, row['sample'])})" * several, key, measure.style)


def present(view: View) -> Iterator[Block]:
    periods, trend = view["history"], view["history_trend"]
    if not periods:
        return
    changes = view["history_findings"]
    yield view.lead(periods=periods, changes=changes.by("change"))
    if len(periods) < 2:
        return
    series = [part for by_metric in trend.by("metric").values() for part in by_metric.by("sample").values()]
    yield plots.grid(
        "Measures by period, with 95% intervals and today's criteria.", [_panel(view, rows) for rows in series][:8], 50
    )
    yield table(
        "The verdict and measures of each period.",
        [
            row | {str(i): (part.first(period=row["period"]) or {}).get("value") for i, part in enumerate(series)}
            for row in periods
        ],
        Column("Period", "period"),
        Column("Verdict", "verdict", "status"),
        Column(
            "Under review", lambda row: view.sample(row["headline"]) if row["headline"] else "", shown=_renamed(view)
        ),
        *(_column(view, str(i), part[0], len(trend.by("sample")) > 1) for i, part in enumerate(series[:5])),
    )
    yield table(
        "Findings opened and closed.",
        changes,
        Column("Change", lambda row: sentence(row["change"])),
        Column("Status", "status", "status"),
        Column("Finding", "message"),
    )
    yield table(
        "Changes to the spec and the data.",
        view["history_inputs"],
        Column("What", "subject"),
        Column("Before", "before"),
        Column("Now", "after"),
    )
    yield table(
        "Coefficients that changed.",
        view["history_coefficients"],
        Column("Coefficient", "name"),
        Column("Before", "before", "auto"),
        Column("Now", "after", "auto"),
    )


SECTION = Section("changes", "Since the last run", "Validation", present)
