"""The table `acceptance` and its findings. They are written after withholding, so they show only what is left."""

from collections.abc import Sequence

from reportgen.formats import MINUS, Formats, is_absent
from reportgen.results.criteria import BOUNDS, Criterion
from reportgen.results.findings import Finding
from reportgen.results.metrics import METRICS
from reportgen.results.results import Results, where, which
from reportgen.results.shared_rules import ACCEPTANCE
from reportgen.results.untyped import OldRow
from reportgen.results.verdict import Judgement

NOT_ONE_GRADE = {"(all)": "all grades", "(no grade)": "rows without a grade"}


def bounds_text(row: OldRow, show: Formats) -> str:
    def stated(*pairs: tuple[str, str]) -> list[str]:
        return [f"{words} {show(row[key], 'short')}" for key, words in pairs if row[key] is not None]

    parts = [" and ".join(stated(("min", "at least"), ("max", "at most")))]
    if warnings := stated(("warn_min", "below"), ("warn_max", "above")):
        parts.append(f"warning {' or '.join(warnings)}")
    return "; ".join(filter(None, parts))


def _printed_fairly(criterion: Criterion, value: float, text: str) -> bool:
    """Whether the value, as printed, stands on the right side of its bounds."""
    printed = float(text.lstrip("<>").replace(MINUS, "-").replace(",", ""))
    bounds = [getattr(criterion, key) for key in BOUNDS]
    if text[0] in "<>":
        return not any(bound is not None and min(value, printed) <= bound < max(value, printed) for bound in bounds)
    return criterion.status(printed) == criterion.status(value) and (printed not in bounds or printed == value)


def fair_style(criterion: Criterion, value: float, show: Formats) -> str:
    """The measure's style, or a finer one where rounding would put the value on the wrong side of a bound."""
    usual = METRICS[criterion.metric].style
    if is_absent(value):
        return usual
    styles = (usual, "m4" if value >= 0 else "f4", "s3", "s6", "s12")
    return next((style for style in styles if _printed_fairly(criterion, value, show(value, style))), usual)


def pick_text(metric: str, pick: str | int | None, results: Results) -> str | None:
    """The variable, grade or G, as it stands in brackets after the measure."""
    key = METRICS[metric].picked_by
    if pick is None:
        return None
    if key == "g":
        return f"G = {pick}"
    if key == "grade":
        noun = "grade" if results["rating_scale"].where(scale=True) else "group"
        return NOT_ONE_GRADE.get(str(pick), f"{noun} {pick}")
    return "the risk" if pick == "(risk)" else str(pick)


def current_subject(stored: str) -> str:
    """A stored criterion's subject as it is written today. Format 1 names the rows without a grade as a grade."""
    return stored.replace("grade (no grade)", NOT_ONE_GRADE["(no grade)"])


def _message(row: OldRow, results: Results) -> str:
    name = METRICS[row["metric"]].title
    if row["subject"]:
        name += f" ({row['subject']})"
    if row["model"] != "primary":
        name += f" of {which(row['model'])}"
    place = where(row["sample"])
    required = f"(criterion on {row['metric']}: {bounds_text(row, results.formats)})"
    if row["reason"]:
        return f"{name} is not assessed {place}, because {row['reason']} {required}."
    value = "withheld" if is_absent(row["value"]) else results.formats(row["value"], row["style"])
    doubt = ", on too few events for a pass" if row["too_few"] else ""
    if row["backwards"]:
        doubt = ", but in the wrong direction"
    return f"{name} is {value} {place}{doubt} {required}."


def add_acceptance(judgements: Sequence[Judgement], results: Results) -> None:
    for judgement in judgements:
        criterion = judgement.criterion
        key = {"model": criterion.model, "sample": judgement.sample}
        row = results.add(
            "acceptance",
            criterion=judgement.number,
            metric=criterion.metric,
            **key,
            pick=getattr(criterion, METRICS[criterion.metric].picked_by or "", None),
            subject=pick_text(criterion.metric, judgement.pick, results),
            value=judgement.value,
            style=fair_style(criterion, judgement.value, results.formats),
            status=judgement.status,
            reason=judgement.reason,
            too_few=judgement.too_few,
            backwards=judgement.backwards,
            **{bound: getattr(criterion, bound) for bound in BOUNDS},
        )
        if is_absent(row["value"]) and not judgement.reason:
            row["withheld"] = True
        subject = " ".join(filter(None, [criterion.metric, row["subject"]]))
        repeats = len(results["acceptance"].where(metric=criterion.metric, subject=row["subject"], **key))
        bounds = [row[bound] for bound in BOUNDS if row[bound] is not None]
        finding = Finding(
            rule=ACCEPTANCE.name,
            status=judgement.status,
            model=criterion.model,
            sample=judgement.sample,
            subject=subject if repeats == 1 else f"{subject} ({repeats})",
            value=row["value"],
            threshold=min(bounds, key=lambda bound: abs(bound - row["value"])),
            section=ACCEPTANCE.section,
            definition=ACCEPTANCE,
            facts={"text": _message(row, results)},
        )
        if row.get("withheld"):
            finding.withheld = True
        results.findings.append(finding)
