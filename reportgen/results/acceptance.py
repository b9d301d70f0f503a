"""The table `acceptance` and its findings. They are written after withholding, so they show only what is left."""

from collections.abc import Sequence

from reportgen.formats import MINUS, Formats, is_absent
from reportgen.results.criteria import Criterion
from reportgen.results.findings import Finding
from reportgen.results.metrics import METRICS
from reportgen.results.results import Results
from reportgen.results.shared_rules import ACCEPTANCE
from reportgen.results.tables.conclusions import Acceptance
from reportgen.results.verdict import Judgement

_SHOWN_IN = "summary"  # the section of the findings


def _printed_fairly(criterion: Criterion, value: float, text: str) -> bool:
    """Whether the value, as printed, stands on the right side of its bounds."""
    printed = float(text.lstrip("<>").replace(MINUS, "-").replace(",", ""))
    if text[0] in "<>":
        return not any(min(value, printed) <= bound < max(value, printed) for bound in criterion.bounds)
    seems_on_a_bound = printed in criterion.bounds and printed != value
    return criterion.status(printed) == criterion.status(value) and not seems_on_a_bound


def fair_style(criterion: Criterion, value: float, show: Formats) -> str:
    """The measure's style, or a finer one where rounding would put the value on the wrong side of a bound."""
    usual = METRICS[criterion.metric].style
    if is_absent(value):
        return usual
    styles = (usual, "m4" if value >= 0 else "f4", "s3", "s6", "s12")
    return next((style for style in styles if _printed_fairly(criterion, value, show(value, style))), usual)


def _row(judgement: Judgement, formats: Formats) -> Acceptance:
    criterion = judgement.criterion
    row = Acceptance(
        model=criterion.model,
        sample=judgement.sample,
        criterion=judgement.number,
        metric=criterion.metric,
        pick=criterion.pick,
        about=judgement.about,
        subject=None,
        value=judgement.value,
        style=fair_style(criterion, judgement.value, formats),
        status=judgement.status,
        cause=judgement.cause,
        reason=None,
        too_few=judgement.too_few,
        backwards=judgement.backwards,
        min=criterion.min,
        max=criterion.max,
        warn_min=criterion.warn_min,
        warn_max=criterion.warn_max,
    )
    if is_absent(row.value) and not judgement.cause:
        row.withheld = True
    return row


def _finding(judgement: Judgement, row: Acceptance) -> Finding:
    finding = Finding(
        rule=ACCEPTANCE.name,
        status=judgement.status,
        model=row.model,
        sample=row.sample,
        subject=None,
        value=row.value,
        threshold=min(judgement.criterion.bounds, key=lambda bound: abs(bound - row.value)),
        section=_SHOWN_IN,
        metric=row.metric,
        about=row.about,
        definition=ACCEPTANCE,
        facts={"row": row, "value": row.value, "measure": METRICS[row.metric].title},
        rests_on=[row],
    )
    if row.withheld:
        finding.withheld = True
    return finding


def add_acceptance(judgements: Sequence[Judgement], results: Results) -> None:
    for judgement in judgements:
        row = results.add(_row(judgement, results.formats))
        results.findings.append(_finding(judgement, row))
