"""The Hosmer-Lemeshow test, over several numbers of groups."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Annotated

import numpy as np
from pydantic import Field

from reportgen import limits
from reportgen.document import untyped_plots as plots
from reportgen.document.blocks import Block, Cell, Figure, TableColumn, table
from reportgen.document.charts import Axis, Guide, Mark, Panel, Points
from reportgen.document.view import View
from reportgen.evaluation.calibration import hosmer_lemeshow
from reportgen.formats import join
from reportgen.options import Distinct, OneOrMore, Options
from reportgen.results.metrics import own_link
from reportgen.results.results import Results
from reportgen.results.rules import Rule
from reportgen.results.shared_rules import HOSMER_LEMESHOW, SMALL_EXPECTED
from reportgen.results.untyped import OldRows, from_columns
from reportgen.section import Section, scored
from reportgen.study.options import CROSS_VALIDATED, MAIN
from reportgen.study.study import Evaluation, Study

DEPENDS_ON_G = Rule("depends_on_g", section="hosmer_lemeshow", status="note")
FEW_GROUPS = Rule(
    "few_groups", section="hosmer_lemeshow", status="note", breach="below", threshold=6, value_style="whole"
)

GroupCount = Annotated[int, Field(ge=2, le=limits.GROUPS)]
_LARGE_SAMPLE = 25_000


class HosmerLemeshowOptions(Options):
    g: Annotated[list[GroupCount], OneOrMore, Distinct, Field(min_length=1, max_length=100)] = list(range(6, 16))
    """The numbers of groups to try."""
    declared: GroupCount | None = None
    """The one G that decides the finding. Default: 10, or the listed G nearest to it."""


def _judge(evaluation: Evaluation, rows: OldRows, results: Results) -> None:
    declared, about = rows.where(declared=True)[0], evaluation.key
    key = "p_large_sample" if declared["large"] else "p_value"
    test = "large-sample test" if declared["large"] else "test"
    results.check(HOSMER_LEMESHOW, declared[key], **about, test=test, g=declared["g"])
    rejecting = [row["g"] for row in rows.having(key) if results.breaches(HOSMER_LEMESHOW, row[key])]
    if 0 < len(rejecting) < len(rows.having(key)) and evaluation.role != "out_of_fold":
        results.flag(DEPENDS_ON_G, **about, rejecting=join(rejecting, 12))
    if declared["df"] >= 1 and evaluation.role != "out_of_fold":
        moot = {"advice": ""} if rejecting else {}
        results.check(FEW_GROUPS, min(rows.column("groups")), **about, **moot)
        results.check(SMALL_EXPECTED, declared["smallest_expected"], **about)


def compute(study: Study, options: HosmerLemeshowOptions, results: Results) -> None:
    declared = options.declared or min(options.g, key=lambda g: (abs(g - 10), g))
    for evaluation in (each for each in study.evaluations(*study.variants) if each.has_risks):
        large = evaluation.scored.total >= _LARGE_SAMPLE
        for g in sorted({*options.g, declared}):
            found = hosmer_lemeshow(evaluation.scored, g, evaluation.parameters)
            groups = found.groups
            results.add(
                "hosmer_lemeshow",
                **evaluation.key,
                link=evaluation.model.link,
                g=g,
                groups=len(groups.rows),
                **asdict(found.test),
                p_large_sample=found.p_large_sample,
                large=large,
                declared=g == declared,
                smallest_expected=found.smallest_expected,
                largest_gap=np.abs((groups.events - groups.expected) / groups.rows).max(),
            )
            if g == declared and evaluation.model is study.primary:
                counts = from_columns(group=range(1, len(groups.rows) + 1), **asdict(groups))
                results.extend("hosmer_lemeshow_groups", counts, **evaluation.key, g=g)
    for evaluation in scored(study):
        _judge(evaluation, own_link(results, "hosmer_lemeshow").where(sample=evaluation.whole.name), results)


def present(view: View) -> Iterator[Block]:
    tests = view.own("hosmer_lemeshow")
    # Out of fold the test is conservative, so the fitted rows speak for it.
    reviewed = view.leading(tests)
    sample = MAIN if reviewed == CROSS_VALIDATED else reviewed
    own, level = tests.where(sample=sample), view.results.threshold(HOSMER_LEMESHOW)
    declared, groups = own.where(declared=True)[0], view["hosmer_lemeshow_groups"].where(sample=sample)
    tested = own.having("p_value").ordered("p_value")
    others = [row for row in tests.where(declared=True) if row["sample"] != sample]
    yield view.lead(
        declared=declared,
        tested=tested,
        rejecting=[row["g"] for row in own if row["p_value"] < level],
        level=level,
        out_of_fold=tests.first(sample=CROSS_VALIDATED, declared=True) if reviewed == CROSS_VALIDATED else None,
        elsewhere=[row for row in others if row["p_value"] < level],
    )
    lines: list[Mark] = [Guide(y=level)]
    for i, name in enumerate(
        sorted(tests.distinct("sample"), key=lambda name: name != sample)[: 3 if len(tests.by("sample")) <= 3 else 1]
    ):
        part = tests.where(sample=name)
        lines.append(plots.line(part, "g", "p_value", view.sample(name), "ink" if i else 0, i))
    lines.append(Points(own.column("g"), own.column("p_value")))
    counts = [
        Points(groups.column("group"), groups.column("expected"), label="Expected", hollow=True),
        Points(groups.column("group"), groups.column("events"), label="Observed", colour="ink"),
    ]
    panels = []
    if tested:
        panels.append(
            Panel(lines, Axis("Number of groups, G", whole=True), Axis("p-value", limits=(0, 1.02)), "p against G")
        )
    if counted := groups.having("events"):
        axes = Axis("Group of risk", whole=True), Axis("Events", limits=(0, None))
        panels.append(Panel(counts, *axes, f"Events at G = {declared['g']}"))
    yield Figure(view.say("caption", tested=tested, counted=counted, sample=sample), panels, height=52)
    several = len(tests.by("sample")) > 1
    yield table(
        "The test for each number of groups" + ", and at the declared G in the other samples" * several + ".",
        [*own, *others],
        TableColumn(
            "Sample", lambda row: view.of_sample(row) if row is own[0] or row["sample"] != sample else "", shown=several
        ),
        TableColumn("G", lambda row: Cell(row["g"], "whole", row["declared"]), "whole"),
        TableColumn("Groups formed", "groups", "whole", any(row["groups"] != row["g"] for row in tests)),
        TableColumn("χ²", "statistic", "f2"),
        TableColumn("df", "df", "whole", bool(tests.having("p_value"))),
        TableColumn("p", "p_value", "p"),
        TableColumn("Large-sample p", "p_large_sample", "p", any(tests.column("large"))),
    )
    yield table(
        f"Observed and expected events by group of risk ({view.tag(sample)}).",
        groups,
        TableColumn("Group", "group", "whole"),
        TableColumn("Risk", ("lowest", "highest"), "percent"),
        TableColumn("Rows", "rows", "count"),
        TableColumn("Observed", "events", "count"),
        TableColumn("Expected", lambda row: Cell(row["expected"], "s2" if row["expected"] < 1 else "f1")),
        bulk=len(own) > 5,
    )


SECTION = Section(
    name="hosmer_lemeshow",
    part="Performance",
    present=present,
    compute=compute,
    options=HosmerLemeshowOptions,
    rules=[HOSMER_LEMESHOW, DEPENDS_ON_G, FEW_GROUPS, SMALL_EXPECTED],
    always_computed=True,
)
