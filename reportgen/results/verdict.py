"""Hold the results against the criteria. This reads the full numbers, before any is withheld."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from reportgen.errors import RefusedError, at, suggest
from reportgen.formats import is_absent
from reportgen.results import review
from reportgen.results.criteria import Criterion
from reportgen.results.findings import Finding
from reportgen.results.metrics import METRICS, Pick, by_construction, covered, measure_in, measured, own_link
from reportgen.results.results import Results
from reportgen.results.rules import SEVERITY, Status
from reportgen.results.table import Row
from reportgen.results.tables.conclusions import Review
from reportgen.results.tables.models import EvaluationCounts
from reportgen.results.tables.performance import Grade, ScaleGrade
from reportgen.results.unassessed import why_unassessed
from reportgen.study.options import MAIN, PRIMARY

_AUC_OF_CHANCE = 0.5


@dataclass(frozen=True)
class Judgement:
    """`source` is the table row that holds the value. `cause` says why there is no value, where there is none.

    `too_few` marks a criterion that is met, but on too few events for a pass. `backwards` marks a KS that is large
    enough, but only because the model ranks the wrong way.
    """

    number: int
    criterion: Criterion
    sample: str
    source: Row | None
    status: Status = "fail"
    cause: str | None = None
    too_few: bool = False
    backwards: bool = False

    @property
    def value(self) -> float:
        """It is read anew each time, and so goes when it is withheld in its table."""
        if self.source is None:
            return math.nan
        return float(METRICS[self.criterion.metric].column(self.source))

    @property
    def about(self) -> Pick:
        if self.source is None:
            return self.criterion.pick
        return METRICS[self.criterion.metric].about(self.source)


def _informative_samples(criterion: Criterion, results: Results) -> list[str]:
    samples = review.samples_of(criterion, results)
    roles = {row.sample: row.role for row in own_link(results, EvaluationCounts, criterion.model)}
    if informative := [name for name in samples if not by_construction(criterion.metric, roles.get(name))]:
        return informative
    if results.unusable_fit or results.crashed:
        return samples or [MAIN]  # the spec is not to blame
    reason = "on fitted rows it is true by construction" if samples else "there is no sample to compare"
    raise RefusedError(f"The criterion on {criterion.metric} could never be judged: {reason}. Add one under samples.")


def _refuse_what_is_not_there(criterion: Criterion, sample: str, results: Results) -> None:
    metric = METRICS[criterion.metric]
    rows = measured(results, criterion.metric, criterion.model)
    if criterion.metric == "psi" and rows and not rows.of(sample=sample):
        raise RefusedError(f"No PSI is computed for '{sample}': it is the reference, or no sample of its own.")
    if metric.picked_by is None or criterion.pick is None:
        return
    choices = rows.distinct(metric.about)
    if metric.table is Grade:
        choices += results[ScaleGrade].column(ScaleGrade.grade)
    if choices and criterion.pick not in choices:
        hint = suggest(str(criterion.pick), map(str, choices))
        raise RefusedError(f"There is no {metric.picked_by.name} '{criterion.pick}'. {hint}")


def _is_met_backwards(judgement: Judgement, results: Results) -> bool:
    """KS has no sign, so a lower bound takes that of a reversed ranking as 0."""
    criterion = judgement.criterion
    if criterion.metric != "ks":
        return False
    zero_is_worse = SEVERITY.index(criterion.status(0)) < SEVERITY.index(criterion.status(judgement.value))
    return zero_is_worse and measure_in(results, "auc", judgement.sample, criterion.model).value < _AUC_OF_CHANCE


def _decided(judgement: Judgement, results: Results) -> Judgement:
    criterion = judgement.criterion
    if is_absent(judgement.value):
        return replace(judgement, status="fail", cause=why_unassessed(criterion, judgement.sample, results))
    if _is_met_backwards(judgement, results):
        return replace(judgement, status=criterion.status(0), backwards=True)
    status = criterion.status(judgement.value)
    rests_on_events = criterion.metric != "psi"
    if status == "pass" and rests_on_events and review.has_too_few(judgement.sample, results):
        return replace(judgement, status="warn", too_few=True)
    return replace(judgement, status=status)


def _judgements(number: int, criterion: Criterion, results: Results) -> Iterator[Judgement]:
    for sample in _informative_samples(criterion, results):
        _refuse_what_is_not_there(criterion, sample, results)
        sources: Sequence[Row | None] = covered(results, criterion.metric, criterion.model, sample, criterion.pick)
        for source in sources or [None]:
            yield _decided(Judgement(number, criterion, sample, source), results)


def _is_too_low(finding: Finding) -> bool:
    if finding.definition.breach == "away from 1":
        return finding.value is not None and finding.value < 1
    return finding.definition.breach == "below"


def _answers(judgement: Judgement, finding: Finding) -> bool:
    """Whether the author's criterion settles the question that a built-in rule asks."""
    criterion = judgement.criterion
    is_the_same_thing = (
        criterion.metric in finding.definition.criteria
        and judgement.sample == finding.sample
        and criterion.model == (finding.model or PRIMARY)
        and finding.subject in (None, judgement.about)
    )
    if not is_the_same_thing:
        return False
    if _is_too_low(finding):
        return criterion.min is not None or criterion.warn_min is not None
    return criterion.max is not None or criterion.warn_max is not None


def _settling(answers: Sequence[Judgement], quoted: str) -> str:
    """The metric to name. `quoted` is the one that the finding gives."""
    metrics = [each.criterion.metric for each in answers]
    return quoted if quoted in metrics else metrics[0]


def _defer_to_the_author(judgements: Sequence[Judgement], results: Results) -> None:
    for finding in results.findings.where(Finding.status != "pass"):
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
    if judgements and results[Review].where(Review.under_review, Review.too_few):
        statuses.append("warn")
    if results.unusable_fit or results.crashed:  # after a crash, some of the evidence is missing
        statuses.append("fail")
    results.verdict = min(statuses, key=SEVERITY.index) if statuses else "no_criteria"
    return judgements
