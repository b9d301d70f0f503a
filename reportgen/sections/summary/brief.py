"""The summary retold for a reader who is no statistician. It is a document of its own, not a section."""

from collections.abc import Iterator
from dataclasses import replace

from reportgen.document.blocks import Block, Figure, Findings, ShownFinding, Text, Verdict
from reportgen.document.charts import Panel
from reportgen.document.findings import about_rule, context
from reportgen.document.view import View
from reportgen.results.untyped import OldRow, OldRows
from reportgen.sections.summary import conclusion, first_page
from reportgen.study.options import PRIMARY

_FINDINGS, _SAMPLES = 10, 4
_ROC_AXES = ("Share of the other cases flagged", "Share of the events caught")


def _plain_findings(view: View) -> list[ShownFinding]:
    """One for each meaning, whichever tests and samples it comes from."""
    samples: dict[tuple[str, str, str], list[str]] = {}
    for row in conclusion.open_findings(view):
        if row["status"] != "note":
            values = context(row, view.results.formats, view.subject) | {"view": view}
            title, message = (about_rule(row.definition, part, **values) for part in ("plain_title", "plain"))
            samples.setdefault((row["status"], title, message), []).append(row["sample"])
    findings = []
    for (status, title, message), names in samples.items():
        seen = view.say("seen", samples=list(dict.fromkeys(filter(None, names))))
        findings.append(ShownFinding(status, title, f"{message} {seen}".strip()))
    return findings


def _pooled(groups: OldRows) -> OldRow | None:
    if not groups or groups.where(withheld=True):
        return None
    share = sum(groups.column("share"))
    rates = {key: sum(group[key] * group["share"] for group in groups) / share for key in ("predicted", "observed")}
    return {"share": share, **rates}


def _frequencies(view: View, evaluation: OldRow) -> Text:
    sample = evaluation["sample"]
    groups = view["calibration_groups"].where(model=PRIMARY, sample=sample)
    # Single groups at the safe end hold too few events to quote.
    riskiest = OldRows(groups[-max(len(groups) // 10, 1) :] if groups[1:] else [])
    safest = OldRows(groups[: len(groups) // 2])
    return Text(
        view.say(
            "frequencies",
            evaluation=evaluation,
            rate=view["samples"].where(sample=sample)[0]["population_rate"],
            riskiest=_pooled(riskiest),
            safest=_pooled(safest),
            auc=view.metric("auc", sample)["value"],
            ratio=view.metric("observed_expected", sample)["value"],
        )
    )


def _figure(view: View, best: OldRow) -> Figure:
    panels: list[Panel] = first_page.panels(view, best["sample"])
    if best["both_outcomes"]:
        x, y = (replace(axis, label=label) for axis, label in zip((panels[0].x, panels[0].y), _ROC_AXES, strict=True))
        panels[0] = replace(panels[0], x=x, y=y, title="Telling cases apart")
    if view.primary["kind"] != "score":
        panels[-1] = replace(panels[-1], title="Risks against what happened")
    return Figure(view.say("caption", best=best), panels, height=66)


def present(view: View) -> Iterator[Block]:
    shared = replace(view, section="summary")
    outcome = shared.say("criteria", **conclusion.criteria_facts(view, plain=True))
    verdict = f"{outcome} {view.say('performance', **conclusion.performance_facts(view))}".strip()
    yield Verdict(view.results.standing, verdict or shared.say("only_describes"))
    yield from first_page.criteria(view, plain=True)
    yield Text("What this means", "heading")
    yield Text(view.say("about", reviewed=view["samples"].first(sample=view.results.headline), most=_SAMPLES))
    if not view.results.unusable_fit:
        yield from (_frequencies(view, evaluation) for evaluation in view.under_review[:_SAMPLES])
        if view.headline:
            yield _figure(view, view.headline)
    own = [
        ShownFinding("warn" if each.severity == "high" else "note", f"Author's finding ({each.severity})", each.title)
        for each in view.document.findings
    ]
    found = sorted([*own, *_plain_findings(view)], key=lambda finding: ("fail", "warn", "note").index(finding.status))
    yield Text("Open findings", "heading")
    yield Findings(found[:_FINDINGS])
    yield Text(view.say("rest", found=len(found), most=_FINDINGS))
