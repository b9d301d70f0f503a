"""The words for an acceptance criterion: what it requires, what it is about, and why it was not assessed."""

from collections.abc import Callable

from reportgen.document import words
from reportgen.formats import Formats
from reportgen.results.metrics import METRICS, Pick
from reportgen.results.results import Results
from reportgen.results.tables.conclusions import Acceptance
from reportgen.results.tables.models import ModelDefinition
from reportgen.results.tables.performance import ALL_GRADES, UNGRADED, Grade, HosmerLemeshowTest, RatingScale
from reportgen.study.options import PRIMARY
from reportgen.study.study import RISK

_FILE = "acceptance"


def bounds(row: Acceptance, formats: Formats) -> str:
    """As in "at least 0.7; warning below 0.75"."""
    return words.render(_FILE, "bounds", row=row, formats=formats)


def reason(cause: str) -> str:
    return words.render(_FILE, "reason", cause=cause)


def _grade(grade: str, results: Results) -> str:
    if grade == ALL_GRADES:
        return words.render(_FILE, "all_grades")
    if grade == UNGRADED:
        return words.render(_FILE, "ungraded")
    is_scale = any(results[RatingScale].column(RatingScale.scale))
    return words.render(_FILE, "one_grade", grade=grade, is_scale=is_scale)


def subject(metric: str, about: Pick, results: Results, named: Callable[[str], str] = str) -> str | None:
    """The variable, grade or G, as it stands in brackets after the measure.

    A page passes `named`, to give a variable its label. It also calls a score a score, which results.json does not.
    """
    if about is None:
        return None
    if METRICS[metric].table is HosmerLemeshowTest:
        return words.render(_FILE, "number_of_groups", g=about)
    if METRICS[metric].table is Grade:
        return _grade(str(about), results)
    if about != RISK:
        return named(str(about))
    is_on_a_page = named is not str
    if is_on_a_page and results[ModelDefinition].of(model=PRIMARY).where(ModelDefinition.kind == "score"):
        return words.render(_FILE, "the_score")
    return words.render(_FILE, "the_risk")
