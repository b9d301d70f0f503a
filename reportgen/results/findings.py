"""A finding, as a row of results.json that still knows how its message was put together."""

from collections.abc import Sequence
from typing import Any

from reportgen.results.rows import Row


class FindingRow(dict[str, Any]):
    """`rests_on` are the table rows whose numbers it gives away. `bare` says what it concerns, without any number."""

    def __init__(self, fields: Row, statement: str, advice: str, bare: str, rests_on: Sequence[Row]) -> None:
        super().__init__(fields)
        self.statement = statement
        self.advice = advice
        self.bare = bare
        self.rests_on = rests_on
        self._word()

    def _word(self) -> None:
        self["message"] = f"{self.statement} {self.advice}".strip()

    def soften(self, advice: str) -> None:
        self["status"] = "note"
        self.advice = advice
        self._word()

    def withhold(self) -> None:
        self["value"] = None
        self.statement = self.bare
        self._word()
