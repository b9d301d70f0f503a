"""model.json: a fitted model as versioned plain data."""

import json
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field, PrivateAttr, ValidationError

from reportgen.data.options import ColumnRules
from reportgen.errors import RefusedError
from reportgen.formula.design import Design
from reportgen.formula.evaluate import check
from reportgen.formula.scope import State
from reportgen.formula.syntax import Call, parse, show, walk
from reportgen.models.predictor import Predictor
from reportgen.options import Options
from reportgen.stats.links import LINKS, LinkName
from reportgen.stats.small_cells import blurred, has_few_outcomes, is_small, rescaled
from reportgen.study.bins import Distribution
from reportgen.study.coding import Coding
from reportgen.study.quantile_outcome import Limit

FORMAT = 2


class SavedOutcome(Options):
    expression: str
    coding: Coding | None = None
    limit: Limit | None = None


class Baseline(Options):
    """The development sample, for later runs to compare with."""

    rows: float
    event_rate: float | None
    auc: float | None
    cross_validated_auc: float | None = None
    counts_gaps: bool = False  # format 1 counted only the rows that the model could score
    distributions: dict[str, Distribution]

    @property
    def fairest_auc(self) -> tuple[float, str | None]:
        """The AUC that later rows can be held to, and how it was measured."""
        if self.cross_validated_auc is not None:
            return self.cross_validated_auc, "cross_validated"
        return (np.nan, None) if self.auc is None else (self.auc, "apparent")


class SavedModel(Options):
    format: Literal[1, 2] = 2
    status: str = "ok"
    formula: str | None = None
    link: LinkName | None = None
    coefficients: dict[str, float] = Field(default_factory=dict)
    odds_factor: float = 1
    design: Design | None = None
    imputed: dict[str, float | str] = Field(default_factory=dict)
    columns: ColumnRules = Field(default_factory=ColumnRules)
    dates: list[str] | None = None  # the model's columns that held dates, which format 1 did not record
    derived_state: State = Field(default_factory=dict)  # what the derived columns and the outcome learnt
    column_states: dict[str, State] = Field(default_factory=dict)  # where a column's value for a call is another
    labels: dict[str, str] = Field(default_factory=dict)
    outcome: SavedOutcome
    baseline: Baseline | None = None
    _as_read: Any = PrivateAttr(None)

    def predictor(self) -> Predictor:
        assert self.design is not None
        assert self.link is not None
        values = np.array([self.coefficients[column.name] for column in self.design.columns])
        return Predictor(self.design, LINKS[self.link], values, self.imputed, self.odds_factor)

    def _state_of(self, text: str) -> State:
        keys = (show(part) for part in walk(parse(text)) if isinstance(part, Call))
        return {key: self.derived_state[key] for key in keys if key in self.derived_state}

    def state_of_column(self, name: str) -> State:
        return self._state_of(self.columns.derive[name]) | self.column_states.get(name, {})

    def state_of_outcome(self) -> State:
        return self._state_of(self.outcome.expression)

    def without_small_counts(self, least: int) -> "SavedModel":
        """A copy to publish. It is the model itself where that has no small count."""
        if not (least and self.baseline):
            return self
        content = json.loads(self.to_json())
        stored, rows, rate = content["baseline"], self.baseline.rows, self.baseline.event_rate
        for name, distribution in self.baseline.distributions.items():
            counts = np.array(distribution.counts)
            if is_small(counts.sum() - rows, least):
                counts = rescaled(counts, rows)
            stored["distributions"][name]["counts"] = blurred(counts, least).tolist()
        if rate is not None and has_few_outcomes(rows, rate, least):
            stored["event_rate"] = None
        copy = SavedModel.model_validate(content)
        copy._as_read = content
        return self if copy.baseline == self.baseline else copy

    def to_json(self) -> str:
        """A file that was read keeps its own format, and so its checksum."""
        content = self._as_read or self.model_dump(mode="json")
        return json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def read(path: Path) -> SavedModel:
    try:
        content = json.loads(path.read_bytes())
        if isinstance(content, dict) and isinstance(version := content.get("format"), int) and version > FORMAT:
            raise RefusedError(
                f"{path.name} has format {version}, from a later reportgen. Upgrade reportgen to read it."
            )
        saved = SavedModel.model_validate(content)
        saved._as_read = content
        if saved.design is None or saved.link is None:
            raise RefusedError(
                f"{path.name} holds no coefficients: its run had given risks or points, or a failed fit."
            )
        if saved.status == "separated":
            raise RefusedError(
                f"{path.name} comes from a separated fit, whose coefficients mean nothing. Refit the model."
            )
        for text in [*saved.design.variables, *saved.design.offsets]:
            check(parse(text))
        if len(saved.predictor().coefficients) != len(saved.coefficients):
            raise KeyError("a surplus coefficient")
    except OSError as error:
        raise RefusedError(f"Cannot read {path}: {error.strerror}.") from None
    except ValidationError as error:
        first = error.errors()[0]
        raise RefusedError(
            f"{path.name} is not a model.json ({'.'.join(map(str, first['loc']))}: {first['msg']})."
        ) from None
    except (ValueError, KeyError, RecursionError) as error:
        raise RefusedError(f"{path.name} is not a whole model.json ({error}).") from None
    return saved
