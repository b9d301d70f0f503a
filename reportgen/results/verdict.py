"""Hold the results against the criteria. This reads the full numbers, before any is withheld."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reportgen.errors import RefusedError, at, suggest
from reportgen.formats import is_absent
from reportgen.results.criteria import Criterion
from reportgen.results.metrics import METRICS, by_construction, measured, own_link
from reportgen.results.results import Results
from reportgen.results.rules import SEVERITY, Status
from reportgen.results.unassessed import why_unassessed
from reportgen.results.untyped import OldRow, OldRows
from reportgen.study.options import CROSS_VALIDATED, MAIN, OPTIMISM_CORRECTED


@dataclass(frozen=True)
class Judgement:
    """`source` is the table row that holds the value. `reason` says why there is no value, where there is none.

    `too_few` marks a criterion that is met, but on too few events for a pass. `backwards` marks a KS that is large
    enough, but only because the model ranks the wrong way.
    """

    number: int
    criterion: Criterion
    sample: str
    source: OldRow
    status: Status
    reason: str | None = None
    too_few: bool = False
    backwards: bool = False

    @property
    def value(self) -> float:
        return float(self.source.get(METRICS[self.criterion.metric].column, math.nan))

    @property
    def pick(self) -> str | int | None:
        """The variable, grade or G."""
        return self.source.get(METRICS[self.criterion.metric].picked_by or "")


def _default_samples(criterion: Criterion, results: Results) -> list[str]:
    """A sample without a value stays in: what cannot be computed does not pass."""
    evaluated = own_link(results, "evaluations", criterion.model).column("sample")
    skipped = results["review"].where(reference=True, judged=False).column("sample")
    if results["models"].where(model=criterion.model, kind="fitted"):
        skipped.append(MAIN)
    if CROSS_VALIDATED not in evaluated:
        skipped.append(CROSS_VALIDATED)
    return [name for name in results["samples"].column("sample") if name not in skipped] or [MAIN]


def _samples(criterion: Criterion, results: Results) -> list[str]:
    if criterion.sample:
        samples = [criterion.sample]
    elif criterion.metric == "psi":
        samples = results["stability"].distinct("sample")
    else:
        samples = _default_samples(criterion, results)
    roles = {row["sample"]: row["role"] for row in own_link(results, "evaluations", criterion.model)}
    if informative := [name for name in samples if not by_construction(criterion.metric, roles.get(name))]:
        return informative
    if results.unusable_fit or results["sections"].where(status="failed"):
        return samples or [MAIN]  # the spec is not to blame
    reason = "on fitted rows it is true by construction" if samples else "there is no sample to compare"
    raise RefusedError(f"The criterion on {criterion.metric} could never be judged: {reason}. Add one under samples.")


def _sources(criterion: Criterion, results: Results, sample: str) -> OldRows:
    """The rows to judge, or one without a value."""
    key = METRICS[criterion.metric].picked_by
    rows = measured(results, criterion.metric, criterion.model)
    if criterion.metric == "psi" and rows and not rows.where(sample=sample):
        raise RefusedError(f"No PSI is computed for '{sample}': it is the reference, or no sample of its own.")
    pick = key and getattr(criterion, key)
    if not key or pick is None:
        return rows.where(sample=sample, **({"declared": True} if key == "g" else {})) or OldRows([{}])
    choices = rows.distinct(key) + (results["scale"].column("grade") if key == "grade" else [])
    if choices and pick not in choices:
        raise RefusedError(f"There is no {key} '{pick}'. {suggest(str(pick), map(str, choices))}")
    return rows.where(sample=sample, **{key: pick}) or OldRows([{key: pick}])


def _has_too_few(sample: str, results: Results) -> bool:
    counted_in = MAIN if sample == OPTIMISM_CORRECTED else sample
    return bool(results["review"].where(sample=counted_in, too_few=True))


def _met_backwards(criterion: Criterion, value: float, sample: str, results: Results) -> bool:
    """KS has no sign, so a lower bound takes that of a reversed ranking as 0."""
    if criterion.metric != "ks" or SEVERITY.index(criterion.status(0)) >= SEVERITY.index(criterion.status(value)):
        return False
    return bool(measured(results, "auc", criterion.model).where(sample=sample)[0]["value"] < 0.5)


def _judgements(number: int, criterion: Criterion, results: Results) -> Iterator[Judgement]:
    for sample in _samples(criterion, results):
        for source in _sources(criterion, results, sample):
            value = source.get(METRICS[criterion.metric].column)
            if value is None or is_absent(value):
                reason = why_unassessed(criterion, sample, results)
                yield Judgement(number, criterion, sample, source, "fail", reason)
            elif _met_backwards(criterion, value, sample, results):
                yield Judgement(number, criterion, sample, source, criterion.status(0), backwards=True)
            elif criterion.status(value) == "pass" and criterion.metric != "psi" and _has_too_few(sample, results):
                yield Judgement(number, criterion, sample, source, "warn", too_few=True)
            else:
                yield Judgement(number, criterion, sample, source, criterion.status(value))


def _answers(judgement: Judgement, finding: OldRow) -> bool:
    """Whether the author's criterion settles the question that a built-in rule asks."""
    criterion, rule = judgement.criterion, finding["definition"]
    same_thing = (
        criterion.metric in rule.criteria
        and judgement.sample == finding["sample"]
        and criterion.model == (finding["model"] or "primary")
        and finding["subject"] in (None, judgement.pick)
    )
    if not same_thing:
        return False
    too_low = rule.breach == "below" or (rule.breach == "away from 1" and finding["value"] < 1)
    bounds = (criterion.min, criterion.warn_min) if too_low else (criterion.max, criterion.warn_max)
    return any(bound is not None for bound in bounds)


def _settling(answers: Sequence[Judgement], quoted: str) -> str:
    """The metric to name. `quoted` is the one that the finding gives."""
    metrics = [each.criterion.metric for each in answers]
    return quoted if quoted in metrics else metrics[0]


def _defer_to_the_author(judgements: Sequence[Judgement], results: Results) -> None:
    for finding in results.findings:
        if finding["status"] != "pass":
            answers = [each for each in judgements if _answers(each, finding)]
            if answers and all(each.too_few or each.status == "pass" for each in answers):
                finding.defer_to(_settling(answers, finding.definition.criteria[0]))


def judge(criteria: Sequence[Criterion], results: Results) -> list[Judgement]:
    """Set the verdict."""
    judgements: list[Judgement] = []
    for index, criterion in enumerate(criteria):
        with at("acceptance", index):
            judgements += _judgements(index + 1, criterion, results)
    _defer_to_the_author(judgements, results)
    statuses = [each.status for each in judgements]
    if judgements and results["review"].where(under_review=True, too_few=True):
        statuses.append("warn")
    if results.unusable_fit:
        statuses.append("fail")
    results.verdict = min(statuses, key=SEVERITY.index) if statuses else "no_criteria"
    return judgements
