"""What a section is."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from reportgen.document.blocks import Block
from reportgen.document.view import View
from reportgen.models.fitted import FittedRegression
from reportgen.options import Options
from reportgen.results.results import Results
from reportgen.study.options import StudyOptions
from reportgen.study.study import Evaluation, Study

PartName = Literal[
    "Summary", "Introduction", "Data", "Model", "Performance", "Diagnostics", "Validation", "Sign-off", "Appendices"
]


class NotApplicableError(Exception):
    """There is nothing to report, for the reason given. This is no fault."""


class NoOptions(Options):
    pass


@dataclass(frozen=True)
class Section:
    """A section with `options` can be switched in `diagnostics`; the others are in every report where they apply."""

    name: str
    title: str
    part: PartName
    present: Callable[[View], Iterable[Block]]
    compute: Callable[[Study, Any, Results], None] | None = None
    options: type[Options] | None = None
    always_computed: bool = False  # the summary and criteria need its tables even where it is not shown
    applies: Callable[[StudyOptions], bool] = lambda _: True  # whether a profile includes it
    expressions: Callable[[Any], Sequence[str]] = lambda _: ()  # the data that its options name


def estimated(study: Study) -> FittedRegression:
    """The primary model, where it was fitted here and its inference holds."""
    fitted = study.primary.fitted
    if fitted is None:
        raise NotApplicableError("The model was given, not fitted on this data.")
    if fitted.fit.penalised:
        raise NotApplicableError("It needs a model without a lasso or ridge penalty.")
    if fitted.fit.status != "ok":
        state = {"boundary": "lies at the boundary", "separated": "is separated", "failed": "failed"}[fitted.fit.status]
        raise NotApplicableError(f"The fit {state}, so its inference does not hold.")
    return fitted


def scored(study: Study, *, risks: bool = True, both_outcomes: bool = False) -> list[Evaluation]:
    """The primary model's evaluations, where there are any of the kind needed."""
    if risks and study.primary.kind == "score":
        raise NotApplicableError("A score only ranks, and this needs risks.")
    found = [each for each in study.evaluations() if each.scored.both_classes or not both_outcomes]
    if not found:
        raise NotApplicableError(f"No sample has both risks and {'each of the two ' * both_outcomes}outcomes.")
    return found
