"""A fitted model that later runs can score, to and from model.json."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import ValidationError

from reportgen.data.options import ColumnRules
from reportgen.errors import RefusedError
from reportgen.formula.design import Design
from reportgen.formula.evaluate import check
from reportgen.formula.scope import State
from reportgen.formula.syntax import Call, parse, show, walk
from reportgen.models.regression import Regression
from reportgen.stats.links import LINKS, LinkName
from reportgen.stats.small_cells import has_few_outcomes, is_small
from reportgen.stored import model_file
from reportgen.stored.damage import MALFORMED, first_fault
from reportgen.stored.migrations import Content
from reportgen.study import saved_parts
from reportgen.study.bins import Distribution
from reportgen.study.blurring import blur
from reportgen.study.coding import Coding
from reportgen.study.quantile_outcome import Limit


@dataclass(frozen=True, kw_only=True)
class SavedOutcome:
    expression: str
    coding: Coding | None = None
    limit: Limit | None = None

    def stored(self) -> model_file.Outcome:
        return model_file.Outcome(
            expression=self.expression,
            coding=saved_parts.store_coding(self.coding) if self.coding else None,
            limit=saved_parts.store_limit(self.limit) if self.limit else None,
        )

    @classmethod
    def from_stored(cls, stored: model_file.Outcome) -> Self:
        return cls(
            expression=stored.expression,
            coding=saved_parts.load_coding(stored.coding) if stored.coding else None,
            limit=saved_parts.load_limit(stored.limit) if stored.limit else None,
        )


@dataclass(frozen=True, kw_only=True)
class Baseline:
    """The development sample, for later runs to compare with."""

    rows: float
    sampled_by: dict[str, str] = field(default_factory=dict)  # its column for each of these keys of a spec
    events: float | None = None  # only under sampling weights, where the rate does not tell them
    event_rate: float | None
    auc: float | None
    cross_validated_auc: float | None
    counts_gaps: bool  # otherwise the distributions are of the rows that the model could score
    distributions: dict[str, Distribution]

    @property
    def events_seen(self) -> float:
        """As people. They are not known without an event rate."""
        if self.event_rate is None:
            return np.nan
        return round(self.rows * self.event_rate) if self.events is None else self.events

    @property
    def fairest_auc(self) -> tuple[float, str | None]:
        """The AUC that later rows can be held to, and how it was measured."""
        if self.cross_validated_auc is not None:
            return self.cross_validated_auc, "cross_validated"
        return (np.nan, None) if self.auc is None else (self.auc, "apparent")

    def stored(self) -> model_file.Baseline:
        return model_file.Baseline(
            rows=self.rows,
            sampled_by=self.sampled_by or None,
            events=self.events,
            event_rate=self.event_rate,
            auc=self.auc,
            cross_validated_auc=self.cross_validated_auc,
            counts_gaps=self.counts_gaps,
            distributions={name: saved_parts.store_distribution(each) for name, each in self.distributions.items()},
        )

    @classmethod
    def from_stored(cls, stored: model_file.Baseline) -> Self:
        return cls(
            rows=stored.rows,
            sampled_by=stored.sampled_by or {},
            events=stored.events,
            event_rate=stored.event_rate,
            auc=stored.auc,
            cross_validated_auc=stored.cross_validated_auc,
            counts_gaps=stored.counts_gaps,
            distributions={name: saved_parts.load_distribution(each) for name, each in stored.distributions.items()},
        )


@dataclass(frozen=True, kw_only=True)
class SavedModel:
    status: str = "ok"
    formula: str | None = None
    link: LinkName | None = None
    coefficients: dict[str, float] = field(default_factory=dict)
    odds_factor: float = 1
    design: Design | None = None
    imputed: dict[str, float | str] = field(default_factory=dict)
    columns: ColumnRules = field(default_factory=ColumnRules)
    dates: list[str] | None = None  # the model's columns that held dates, where that is known
    derived_state: State = field(default_factory=dict)  # what the derived columns and the outcome learnt
    column_states: dict[str, State] = field(default_factory=dict)  # where a column's value for a call is another
    labels: dict[str, str] = field(default_factory=dict)
    outcome: SavedOutcome
    baseline: Baseline | None = None
    as_read: Content | None = None

    def regression(self) -> Regression:
        assert self.design is not None
        assert self.link is not None
        values = np.array([self.coefficients[column.name] for column in self.design.columns])
        return Regression(self.design, LINKS[self.link], values, self.imputed, self.odds_factor)

    def _state_of(self, text: str) -> State:
        keys = (show(part) for part in walk(parse(text)) if isinstance(part, Call))
        return {key: self.derived_state[key] for key in keys if key in self.derived_state}

    def state_of_column(self, name: str) -> State:
        return self._state_of(self.columns.derive[name]) | self.column_states.get(name, {})

    def state_of_outcome(self) -> State:
        return self._state_of(self.outcome.expression)

    def without_small_counts(self, least: int) -> "SavedModel":
        """A copy to publish, in the format that it was read in. It is the model itself if that has no small count."""
        baseline = self.baseline
        if not (least and baseline):
            return self
        content = json.loads(self.to_json())
        for name, distribution in baseline.distributions.items():
            few_left = is_small(sum(distribution.counts) - baseline.rows, least)
            safe = blur(distribution, least, total=baseline.rows if few_left else None)
            stored = content["baseline"]["distributions"][name]
            stored["counts"] = list(safe.counts)
            if safe.mean_weights:
                stored["mean_weights"] = list(safe.mean_weights)
            if stored.get("design_effect"):
                stored["design_effect"] = {"mean": safe.design_effect.mean, "evenness": safe.design_effect.evenness}
        if has_few_outcomes(baseline.rows, baseline.events_seen, least):
            content["baseline"]["event_rate"] = None
            content["baseline"].pop("events", None)
        copy = SavedModel.from_content(content, "model.json")
        return self if copy.baseline == baseline else copy

    def stored(self) -> model_file.ModelFile:
        return model_file.ModelFile(
            status=self.status,
            formula=self.formula,
            link=self.link,
            coefficients=self.coefficients,
            odds_factor=self.odds_factor,
            design=saved_parts.store_design(self.design) if self.design else None,
            imputed=self.imputed,
            columns=saved_parts.store_columns(self.columns),
            dates=self.dates,
            derived_state=self.derived_state,
            column_states=self.column_states,
            labels=self.labels,
            outcome=self.outcome.stored(),
            baseline=self.baseline.stored() if self.baseline else None,
        )

    @classmethod
    def from_content(cls, content: Content, name: str) -> Self:
        stored = model_file.from_content(content, name)
        return cls(
            status=stored.status,
            formula=stored.formula,
            link=stored.link,
            coefficients=stored.coefficients,
            odds_factor=stored.odds_factor,
            design=saved_parts.load_design(stored.design) if stored.design else None,
            imputed=stored.imputed,
            columns=saved_parts.load_columns(stored.columns),
            dates=stored.dates,
            derived_state=stored.derived_state,
            column_states=stored.column_states,
            labels=stored.labels,
            outcome=SavedOutcome.from_stored(stored.outcome),
            baseline=Baseline.from_stored(stored.baseline) if stored.baseline else None,
            as_read=content,
        )

    def to_json(self) -> str:
        """A file that was read keeps its own format, and so its checksum."""
        return model_file.to_text(self.as_read or model_file.to_content(self.stored()))


def _require_usable(saved: SavedModel, name: str) -> None:
    if saved.design is None or saved.link is None:
        raise RefusedError(f"{name} holds no coefficients: its run had given risks or points, or a failed fit.")
    if saved.status == "separated":
        raise RefusedError(f"{name} comes from a separated fit, whose coefficients mean nothing. Refit the model.")
    for text in [*saved.design.variables, *saved.design.offsets]:
        check(parse(text))
    if len(saved.regression().coefficients) != len(saved.coefficients):
        raise KeyError("a surplus coefficient")


def read(path: Path) -> SavedModel:
    try:
        saved = SavedModel.from_content(json.loads(path.read_bytes()), path.name)
        _require_usable(saved, path.name)
    except OSError as error:
        raise RefusedError(f"Cannot read {path}: {error.strerror}.") from None
    except ValidationError as error:
        raise RefusedError(f"{path.name} is not a model.json ({first_fault(error)}).") from None
    except MALFORMED as error:
        raise RefusedError(f"{path.name} is not a whole model.json ({error}).") from None
    return saved
