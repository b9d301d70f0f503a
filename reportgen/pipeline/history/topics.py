"""What a finding is about, apart from its sample. Findings of two runs on one topic continue each other."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from reportgen.results.findings import Finding
from reportgen.results.metrics import METRICS, Pick
from reportgen.results.results import Results
from reportgen.results.shared_rules import ACCEPTANCE, GRADE_UNDERESTIMATED, PSI, PSI_MODERATE
from reportgen.results.tables.conclusions import Acceptance
from reportgen.results.tables.performance import ALL_GRADES, UNGRADED, Grade, RatingScale
from reportgen.results.tables.validation import BASELINE

_SOME_GROUP = "(some group)"
_Judged = tuple[str | None, str | None, str | None, Pick]


@dataclass(frozen=True)
class Topic:
    rule: str
    model: str | None
    about: Pick
    metric: str | None = None
    place: int = 0  # among the criteria on one number


def _judged(row: Acceptance | Finding) -> _Judged:
    """The number that a criterion is held against."""
    return row.model, row.sample, row.metric, row.about


def _is_on_one_group(criterion: Finding) -> bool:
    is_on_grades = criterion.metric in METRICS and METRICS[criterion.metric].table is Grade
    return is_on_grades and criterion.about not in (None, ALL_GRADES, UNGRADED)


@dataclass(frozen=True)
class Run:
    """A period's results, with the topics of its findings."""

    results: Results

    @cached_property
    def recuts_groups(self) -> bool:
        """Whether its grades are its own deciles, which are not those of any other run."""
        return any(not row.scale and row.source != BASELINE for row in self.results[RatingScale])

    @cached_property
    def _places(self) -> dict[Finding, int]:
        """Findings are sorted by status, and within a status they keep the order of their criteria."""
        places: dict[tuple[_Judged, str], list[int]] = defaultdict(list)
        for number, criteria in self.results[Acceptance].by(_judged).items():
            for place, row in enumerate(criteria):
                places[number, row.status].append(place)
        found: dict[Finding, int] = {}
        for key, findings in self.results.raised(ACCEPTANCE).by(lambda each: (_judged(each), each.status)).items():
            found.update(zip(findings, places[key], strict=False))
        return found

    def topic(self, finding: Finding, *, any_group: bool) -> Topic:
        """With `any_group`, one group of risk stands for another."""
        if finding.rule == ACCEPTANCE.name:
            if any_group and _is_on_one_group(finding):
                return Topic(finding.rule, finding.model, _SOME_GROUP, finding.metric)
            return Topic(finding.rule, finding.model, finding.about, finding.metric, self._places.get(finding, 0))
        if finding.rule == GRADE_UNDERESTIMATED.name and any_group and finding.subject != ALL_GRADES:
            return Topic(finding.rule, finding.model, _SOME_GROUP)
        if finding.rule == PSI_MODERATE.name:
            return Topic(PSI.name, finding.model, finding.subject)
        return Topic(finding.rule, finding.model, finding.subject)
