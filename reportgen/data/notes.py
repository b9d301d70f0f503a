"""What was done to a column in reading it. The words for each action are in templates/text/data.j2."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Action = Literal[
    "missing_by_spec",
    "missing_by_marker",
    "missing_by_file",
    "empty_cells",
    "absent_from_files",
    "merged",
    "labelled_code",
    "na_level",
    "codes",
    "percentages",
    "sign_ignored",
    "durations",
    "date_order",
    "serial_dates",
    "digit_dates",
    "year_dates",
    "infinite_dates",
    "unmatched",
    "not_imputed",
]

# results.json has one kind for related actions. Any other action is a kind of its own.
_SHARED_KINDS: dict[str, tuple[Action, ...]] = {
    "missing": ("missing_by_spec", "missing_by_marker", "missing_by_file", "empty_cells", "absent_from_files"),
    "numbers": ("percentages", "sign_ignored", "durations"),
    "dates": ("date_order", "serial_dates", "digit_dates", "year_dates", "infinite_dates"),
}


@dataclass(frozen=True)
class Note:
    """`facts` are for the action's words. Their `values` are None where the data's own must not be shown."""

    column: str
    action: Action
    facts: Mapping[str, Any] = field(default_factory=dict)
    cells: int | None = None

    @property
    def kind(self) -> str:
        for kind, actions in _SHARED_KINDS.items():
            if self.action in actions:
                return kind
        return self.action
