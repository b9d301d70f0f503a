"""The answer on one page."""

from collections.abc import Iterator

from reportgen.document import untyped_plots as plots
from reportgen.document.blocks import (
    Block,
    Card,
    Cards,
    Cell,
    Figure,
    Findings,
    ShownFinding,
    TableColumn,
    Text,
    Verdict,
    table,
)
from reportgen.document.charts import Guide, Panel
from reportgen.document.view import View
from reportgen.formats import is_absent
from reportgen.results.metrics import METRICS, by_construction
from reportgen.results.untyped import OldRow, OldRows
from reportgen.section import Section
from reportgen.sections.summary import conclusion
from reportgen.study.options import MAIN, OPTIMISM_CORRECTED, PRIMARY

_CRITERIA, _SAMPLES = 5, 6
_LINES, _LINE_LENGTH = {"a4": 21, "letter": 18}, 92  # what fits under the figures
_TABLE_ROW, _CARDS_AND_FIGURE, _CARDS = 1.5, 20, 5  # in lines


def criteria(view: View, *, plain: bool = False) -> Iterator[Block]:
    rows = conclusion.worst_of_each(view)
    yield conclusion.criteria_table(view, rows[:_CRITERIA], "", plain=plain)
    if len(rows) > _CRITERIA:
        yield Text(f"These are {_CRITERIA} of {len(rows)} criteria, worst first.", "pointer")


def _card(view: View, metric: str, best: OldRow) -> Card:
    row, about, show = view.metric(metric, best["sample"]), METRICS[metric], view.results.formats
    details = []
    if not is_absent(row["low"]):
        details.append(f"95% CI {show((row['low'], row['high']), about.style)}")
    corrected = view.metric(metric, OPTIMISM_CORRECTED)["value"]
    if best["role"] != "fitted":
        details.append(view.tag(best["sample"]))
    elif is_absent(corrected):
        details.append("apparent")
    else:
        details.append(f"apparent; corrected {show(corrected, about.style)}")
    return Card(about.title, Cell(row["value"], about.style), details)


def _cards(view: View, best: OldRow) -> Cards:
    informative = [
        metric
        for metric in ("auc", "calibration_slope", "observed_expected", "brier", "ici", "gini", "ks")
        if not is_absent(view.metric(metric, best["sample"])["value"]) and not by_construction(metric, best["role"])
    ]
    return Cards([_card(view, metric, best) for metric in informative[:4]])


def panels(view: View, sample: str) -> list[Panel]:
    found = []
    if curve := view["roc_curve"].where(model=PRIMARY, sample=sample):
        found.append(plots.roc([plots.line(curve)], "Discrimination"))
    if view["calibration_groups"].where(model=PRIMARY, sample=sample):
        found.append(plots.calibration(view, sample, "Calibration"))
    return found


def _side_by_side(view: View, samples: OldRows) -> Iterator[Block]:
    def measure(metric: str, header: str) -> TableColumn:
        def estimate(row: OldRow) -> tuple[float, ...] | None:
            found = view.metric(metric, row["sample"])
            return None if by_construction(metric, row["role"]) else (found["value"], found["low"], found["high"])

        return TableColumn(f"{header} (95% CI)", estimate, METRICS[metric].style)

    yield table(
        "",
        samples,
        TableColumn("Sample", view.of_sample),
        TableColumn("Rows", "rows", "count"),
        TableColumn("Events", "events", "count"),
        measure("auc", "AUC"),
        measure("observed_expected", "O/E"),
        measure("calibration_slope", "Slope"),
    )
    found = []
    if curves := plots.by_sample(view, "roc_curve", samples.column("sample")):
        found.append(plots.roc(curves, "Discrimination"))
    if curves := plots.by_sample(view, "calibration_curve", samples.column("sample")):
        axes = plots.calibration_axes([value for curve in curves for value in (*curve.x, *curve.y)])
        found.append(Panel([Guide(), *curves], *axes, "Calibration"))
    yield Figure(
        view.say("several_caption", roc=samples.where(both_outcomes=True), calibration=curves), found, height=58
    )


def _height(finding: ShownFinding) -> float:
    return 1.4 + len(finding.title + finding.message + finding.rule) // _LINE_LENGTH


def _open_findings(view: View, lines: float) -> Iterator[Block]:
    """The worst findings, as many as the page has room for. So no note is shown while a warning is left out."""
    own = [
        ShownFinding("warn", "Author's finding (high)", each.title, section="own_findings")
        for each in view.document.findings
        if each.severity == "high"
    ]
    built_in = [view.finding(row, linked=True) for row in conclusion.open_findings(view)]
    found = sorted([*own, *built_in], key=lambda finding: finding.status != "fail")
    shown: list[ShownFinding] = []
    if sum(_height(finding) for finding in found if finding.status != "note") > lines:
        lines -= 1  # for the titles of the warnings that are left out
    for finding in found:
        lines -= _height(finding)
        if lines < 0 and (shown or finding.status == "note"):
            break
        shown.append(finding)
    left_out = found[len(shown) :]
    yield Text("Findings", "heading")
    yield Findings(shown)
    yield Text(
        view.say(
            "rest",
            warned=any(finding.status != "note" for finding in built_in),
            more=[f"‘{finding.title}’" for finding in left_out if finding.status != "note"],
            notes=sum(finding.status == "note" for finding in left_out),
            own=len(view.document.findings),
        )
    )


def present(view: View) -> Iterator[Block]:
    best = view.headline
    judged = OldRows(row for row in view.in_order(view.own("evaluations")) if view.results.judges(row["sample"]))
    several = OldRows() if best else judged
    outcome = view.say("criteria", **conclusion.criteria_facts(view, plain=False))
    verdict = f"{outcome} {view.say('performance', **conclusion.performance_facts(view))}".strip()
    yield Verdict(view.results.standing, verdict or view.say("only_describes"))
    terms = len(view["terms"].where(model=PRIMARY, used=True))
    about = view.say(
        "about", main=view["samples"].first(sample=MAIN), best=best, several=several, terms=terms, most=_SAMPLES
    )
    yield Text(about)
    yield from criteria(view)
    lines: float = _LINES[view.document.paper] - max(len(verdict + about) // _LINE_LENGTH - 5, 0) * 1.3
    if count := len(conclusion.worst_of_each(view)):
        lines -= min(count, _CRITERIA + 1) * _TABLE_ROW + 2
    if best:
        yield _cards(view, best)
        yield Figure(view.say("caption", best=best), panels(view, best["sample"]), height=66)
    elif several:
        yield from _side_by_side(view, OldRows(several[:_SAMPLES]))
        lines += _CARDS - (len(several[:_SAMPLES]) + 1) * _TABLE_ROW
    else:
        lines += _CARDS_AND_FIGURE
    yield from _open_findings(view, lines)


def all_criteria(view: View) -> Iterator[Block]:
    rows = view["acceptance"]
    if len(rows) > min(len(rows.by("criterion")), _CRITERIA) or len(rows.having("reason")) > 1:
        yield view.lead(results=len(rows), passed=len(rows.where(status="pass")))
        yield conclusion.criteria_table(view, rows, "Every acceptance criterion, in each sample that it applies to.")


SECTION = Section(name="summary", part="Summary", present=present)
CRITERIA = Section(name="acceptance", part="Validation", present=all_criteria)
