"""A built-in rule: what it holds a value against, and how grave a breach is.

Its words are blocks of its section's template, which `document/findings.py` lists.
"""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal

Status = Literal["pass", "note", "warn", "fail"]
SEVERITY: tuple[Status, ...] = ("fail", "warn", "note", "pass")


@dataclass(frozen=True)
class Rule:
    """A rule without `breach` only flags. A spec's `thresholds` can change the threshold of the others.

    Where the author's criterion on one of the metrics in `criteria` is met, a finding is only a note.
    """

    name: str
    _: KW_ONLY
    section: str
    status: Status = "warn"
    breach: Literal["below", "above", "away from 1"] | None = None
    threshold: float | None = None
    threshold_style: str = "short"
    value_style: str = "s2"
    criteria: Sequence[str] = ()
