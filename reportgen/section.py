"""What a section is, and what its computing may read and write."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from reportgen.document.blocks import Block
from reportgen.document.view import View
from reportgen.models.fitted import FittedRegression
from reportgen.options import Options
from reportgen.results.findings import Finding
from reportgen.results.results import Results
from reportgen.results.rows import Rows
from reportgen.results.rules import Rule
from reportgen.results.table import Row
from reportgen.study.evaluation import Evaluation
from reportgen.study.options import StudyOptions
from reportgen.study.study import Study

R = TypeVar("R", bound=Row)
PartName = Literal[
    "summary", "introduction", "data", "model", "performance", "diagnostics", "validation", "sign_off", "appendices"
]


class NotApplicableError(Exception):
    """There is nothing to report, which is no fault. `cause` names the block of text that says why."""

    def __init__(self, cause: str, **facts: Any) -> None:
        super().__init__(cause)
        self.cause = cause
        self.facts = facts


class NoOptions(Options):
    pass


@dataclass(frozen=True, kw_only=True)
class Step:
    """`compute` adds rows and findings. It runs after all the steps that write a table which it `reads`."""

    name: str
    compute: Callable[[Study, Any, Results], None] | None = None
    reads: Sequence[type[Row]] = ()
    writes: Sequence[type[Row]] = ()
    rules: Sequence[Rule] = ()
    essential: bool = False  # without it there is no report, so a crash here ends the run


@dataclass(frozen=True, kw_only=True)
class Section(Step):
    """A step with a place in the report. `present` sees only the finished results, and yields blocks.

    The first table that it `writes` is the one without which it has nothing to show. With `options`, it can be switched
    in `diagnostics`; the others are in every report where they apply. Its words are in templates/text/NAME.j2.
    """

    part: PartName
    present: Callable[[View], Iterable[Block]]
    method_facts: Callable[[View], Mapping[str, object]] = lambda _: {}  # for its block `method`
    options: type[Options] | None = None
    always_computed: bool = False  # the summary and criteria need its tables even where it is not shown
    in_summary: bool = False  # and the summary needs its findings too
    applies: Callable[[StudyOptions], bool] = lambda _: True  # whether a profile includes it
    expressions: Callable[[Any], Sequence[str]] = lambda _: ()  # the data that its options name


class SectionResults(Results):
    """What one step adds. It sees the `earlier` steps' tables too, but only those that it has declared."""

    def __init__(self, step: Step, whole: Results, earlier: Sequence[Results]) -> None:
        super().__init__(whole.thresholds, whole.formats)
        self._step = step
        self._earlier = earlier

    def _require_declared(self, what: object, declared: Sequence[object], under: str) -> None:
        if what not in declared:
            raise TypeError(f"The section '{self._step.name}' uses {what}, which is not among its `{under}`.")

    def __getitem__(self, table: type[R]) -> Rows[R]:
        self._require_declared(table, [*self._step.reads, *self._step.writes], "reads")
        return Rows(row for results in (*self._earlier, self) for row in results.tables.get(table.table, ()))

    def _append(self, row: Row) -> None:
        self._require_declared(type(row), self._step.writes, "writes")
        super()._append(row)

    def _raise(self, finding: Finding) -> None:
        self._require_declared(finding.definition, self._step.rules, "rules")
        super()._raise(finding)


def estimated(study: Study) -> FittedRegression:
    """The primary model, where it was fitted here and its inference holds."""
    fitted = study.primary.fitted
    if fitted is None:
        raise NotApplicableError("not_fitted")
    if fitted.fit.penalised:
        raise NotApplicableError("penalised")
    if fitted.fit.status != "ok":
        raise NotApplicableError("irregular_fit", status=fitted.fit.status)
    return fitted


def scored(study: Study, *, risks: bool = True, both_outcomes: bool = False) -> list[Evaluation]:
    """The primary model's evaluations, where there are any of the kind needed."""
    if risks and not study.primary.gives_risks:
        raise NotApplicableError("only_ranks")
    found = [each for each in study.evaluations() if each.scored.has_both_outcomes or not both_outcomes]
    if not found:
        raise NotApplicableError("no_sample_with_both" if both_outcomes else "no_sample_with_outcomes")
    return found
