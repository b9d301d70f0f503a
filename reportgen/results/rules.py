"""The built-in rules, as rules.toml states them."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Status = Literal["pass", "note", "warn", "fail"]
SEVERITY: tuple[Status, ...] = ("fail", "warn", "note", "pass")


@dataclass(frozen=True)
class Rule:
    title: str
    section: str
    status: Status
    message: str
    breach: Literal["below", "above", "away from 1"] | None = None
    threshold: float | None = None
    style: str = "short"
    source: str = ""
    advice: str = ""
    also: str = ""
    concerns: str = "{which}"
    criteria: Sequence[str] = ()

    @property
    def value_style(self) -> str:
        stated = re.search(r"\{(?:value|estimate):(\w+)", self.message)
        return stated[1] if stated else "s2"


_TABLE = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
RULES = {name: Rule(**fields) for name, fields in _TABLE.items()}
