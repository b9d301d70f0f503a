"""The tables on what is judged, and on what was concluded."""

import math
from collections.abc import Mapping
from typing import Any

from reportgen.formats import is_absent
from reportgen.results.table import Count, Key, Public, Row, Unstored, Value, optional
from reportgen.results.tables.shapes import OfEvaluation


class SectionStatus(Row, table="sections"):
    """A section of the report, and the reason if it is not shown.

    `title` and `reason` are worded last: `cause` names the sentence, and `facts` fill it.
    """

    name: Key[str]
    title: Value[str]
    status: Value[str]
    reason: Value[str | None]
    cause: Unstored[str | None] = optional(None)
    facts: Unstored[Mapping[str, Any]] = optional({})
    main_table: Unstored[str | None] = optional(None)  # without which it has nothing to show, where it wrote to that


class Review(Row, table="review"):
    """A sample, in the order in which the sections speak of them."""

    sample: Key[str]
    under_review: Value[bool]
    judged: Value[bool]
    reference: Value[bool]
    too_few: Value[bool]
    distinct: Count = optional(math.nan)


class Acceptance(OfEvaluation, table="acceptance"):
    """A criterion in one sample, for one variable, grade or G.

    `pick` is what the criterion names, and `about` what this row is about. `subject` and `reason` are worded last,
    from `about` and `cause`.
    """

    criterion: Public[int]
    metric: Key[str]
    pick: Public[str | int | None]
    about: Public[str | int | None]
    subject: Key[str | None]
    value: Value[float]
    style: Value[str]
    status: Value[str]
    cause: Unstored[str | None] = optional(None)
    reason: Value[str | None]
    too_few: Value[bool]
    backwards: Value[bool]
    min: Public[float | None]
    max: Public[float | None]
    warn_min: Public[float | None]
    warn_max: Public[float | None]

    @property
    def is_unassessed(self) -> bool:
        """Whether it fails only because its value could not be computed."""
        return is_absent(self.value) and not self.withheld

    @property
    def bounds(self) -> list[float]:
        return [bound for bound in (self.min, self.max, self.warn_min, self.warn_max) if bound is not None]


class Quote(Row, table="quotes"):
    """A number that the author's text quotes."""

    reference: Key[str]
    value: Value[Any]
    style: Value[str]
