"""Since the last run: measures over time, and what changed. Its tables come from the history."""

from collections.abc import Iterator

from reportgen.document import untyped_plots as plots
from reportgen.document.blocks import Block, Cell, TableColumn, table
from reportgen.document.charts import Axis, Guide, Line, Mark, Panel, Points
from reportgen.document.view import View, sentence
from reportgen.formats import Formats, is_absent
from reportgen.results.metrics import METRICS
from reportgen.results.shared_rules import PSI_MODERATE
from reportgen.results.tables.history import NOT_REASSESSED
from reportgen.results.untyped import OldRow, OldRows
from reportgen.section import Section

_DECIMALS = range(3, 7)


def _renamed(view: View) -> bool:
    """Whether the sample under review had another name in some period."""
    return len(view["history"].having("headline").distinct("headline")) > 1


def _tag(view: View, sample: str) -> str:
    return "under review" if _renamed(view) and sample == view.results.headline else view.tag(sample)


def _subject(view: View, row: OldRow) -> str:
    """A variable goes by its label."""
    is_predictor = row["metric"] == "psi" and row["pick"] != "(risk)"
    return view.subject(row["subject"]) if is_predictor else view.label(str(row["subject"]))


def _title(view: View, series: OldRows) -> str:
    row = series.having("value")[-1]
    measure = METRICS[row["metric"]]
    subject = None if row["pick"] is None else _subject(view, row)
    return view.say("measure", row=row, measure=measure, subject=subject)


def _panel(view: View, rows: OldRows) -> Panel:
    x, last = range(len(rows)), rows[-1]
    marks: list[Mark] = [
        Guide(y=last[key], label="Warning" if "warn" in key else "Criterion", dash=2 if "warn" in key else 1)
        for key in ("min", "max", "warn_min", "warn_max")
        if last.get(key) is not None
    ]
    if last["metric"] == "psi" and not marks:  # or the axis would magnify noise
        marks.append(Guide(y=view.results.threshold(PSI_MODERATE), label="Moderate shift", dash=2))
    marks += [
        Line(x, rows.column("value"), thin=True),
        Points(x, rows.column("value"), rows.column("low"), rows.column("high")),
    ]
    title = _title(view, rows)
    return Panel(marks, Axis("Period", names=rows.column("period")), Axis(sentence(_tag(view, last["sample"]))), title)


def _cell(view: View, row: OldRow) -> Cell:
    if row["worst"] and not is_absent(row["value"]):
        return Cell(f"{view.results.formats(row['value'], row['style'])} ({_subject(view, row)})", row["style"])
    return Cell(row["value"], row["style"])


def _column(view: View, series: OldRows) -> TableColumn:
    title = _title(view, series)
    if len(view["history_trend"].by("sample")) > 1:
        title += f" ({_tag(view, series[0]['sample'])})"
    return TableColumn(title, lambda period: _cell(view, series.where(period=period["period"])[0]))


def _findings(view: View, changes: OldRows) -> Block:
    waiting = bool(changes.where(change=NOT_REASSESSED))
    return table(
        view.say("findings_caption", waiting=waiting),
        changes,
        TableColumn("Change", lambda row: sentence(row["change"].replace("_", " "))),
        TableColumn("Status", "status", "status"),
        TableColumn("As of", "period", shown=waiting),
        TableColumn("Finding", "message"),
    )


def _differs(row: OldRow, style: str) -> bool:
    return Formats()(row["before"], style) != Formats()(row["after"], style)


def _is_legible(row: OldRow, decimals: int) -> bool:
    """Whether both values keep two digits, and the change shows."""
    sizes = [abs(row[key]) for key in ("before", "after") if row[key]]
    return min(sizes, default=1) >= 10 ** (1 - decimals) and _differs(row, f"f{decimals}")


def _coefficients(view: View, rows: OldRows) -> Block:
    """One number of decimals serves both columns. Only a row that it cannot show gets significant digits."""
    usual = [row for row in rows if _is_legible(row, _DECIMALS[-1])]
    decimals = next(each for each in _DECIMALS if all(_is_legible(row, each) for row in usual))

    def cell(row: OldRow, key: str) -> Cell:
        if row in usual:
            return Cell(row[key], f"f{decimals}")
        return Cell(row[key], next((style for style in ("s3", "s6") if _differs(row, style)), "s9"))

    return table(
        "Coefficients that changed.",
        rows,
        TableColumn("Coefficient", view.coefficient),
        TableColumn("Before", lambda row: cell(row, "before")),
        TableColumn("Now", lambda row: cell(row, "after")),
    )


def present(view: View) -> Iterator[Block]:
    periods, trend = view["history"], view["history_trend"]
    if not periods:
        return
    changes = view["history_findings"]
    yield view.lead(periods=periods, changes=changes.by("change"))
    if len(periods) < 2:
        return
    series = [rows for rows in trend.by("series").values() if rows.having("value")]
    if panels := [_panel(view, rows) for rows in series[:8]]:
        yield plots.grid("Measures by period, with 95% intervals and today's criteria.", panels, 50)
    yield table(
        "The verdict and measures of each period.",
        periods,
        TableColumn("Period", "period"),
        TableColumn("Verdict", "verdict", "status"),
        TableColumn(
            "Under review", lambda row: view.sample(row["headline"]) if row["headline"] else "", shown=_renamed(view)
        ),
        *(_column(view, rows) for rows in series[:5]),
        note=view.say("under_periods", withheld=trend.where(withheld=True)),
    )
    yield _findings(view, changes)
    yield table(
        "Changes to the spec and the data.",
        view["history_inputs"],
        TableColumn("What", "subject"),
        TableColumn("Before", "before"),
        TableColumn("Now", "after"),
    )
    yield _coefficients(view, view["history_coefficients"])


SECTION = Section(name="changes", part="Validation", present=present)
