"""A finding: a rule, what it was applied to, and the facts. It becomes a sentence only when it is shown."""

from collections.abc import Mapping, Sequence
from typing import Any

from reportgen.formats import is_absent
from reportgen.results.rules import Rule, Status
from reportgen.results.shared_rules import ACCEPTANCE
from reportgen.results.table import Key, Public, Row, Unstored, Value, optional


class Finding(Row, table="findings"):
    """A rule that was applied to a model, a sample or a subject, and how that turned out.

    One that was read from a file has its `message`, and none of the unstored columns.
    """

    rule: Key[str]
    status: Value[Status]
    model: Key[str | None]
    sample: Key[str | None]
    subject: Key[str | None]
    value: Value[float | None]
    threshold: Public[float | None]
    section: Value[str]
    message: Value[str] = optional("")
    # Of a criterion: its measure, and the variable, grade or G.
    metric: Value[str | None] = optional(None)
    about: Public[str | int | None] = optional(None)

    definition: Unstored[Rule]
    facts: Unstored[Mapping[str, Any]] = optional({})
    rests_on: Unstored[Sequence[Row]] = optional(())  # the rows whose numbers it gives away
    lacks_details: Unstored[bool] = optional(False)
    settled_by: Unstored[str | None] = optional(None)  # the metric of the author's criterion, where that is met

    def defer_to(self, metric: str) -> None:
        self.status = "note"
        self.settled_by = metric

    def withhold(self) -> None:
        """Its sentence then says only what it concerns."""
        self.value = None
        self.lacks_details = True

    @property
    def shown_status(self) -> str:
        """As a reader is told it. A criterion without a value fails, but says nothing against the model."""
        if self.rule == ACCEPTANCE.name and is_absent(self.value) and not self.withheld:
            return "not_assessed"
        return self.status
