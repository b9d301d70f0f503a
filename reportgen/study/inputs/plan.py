"""What a spec and its saved models say of the outcome, the people and the predictors."""

from collections.abc import Iterable, Mapping

import numpy as np

from reportgen.arrays import Array
from reportgen.errors import RefusedError, at
from reportgen.formula import terms
from reportgen.formula.counts import Counts
from reportgen.formula.scope import State
from reportgen.formula.syntax import Name, names, parse, show
from reportgen.formula.terms import Formula
from reportgen.frame import Frame
from reportgen.study.inputs.derived import merged_rules, with_sources
from reportgen.study.inputs.outcome_expression import outcome_of
from reportgen.study.options import PRIMARY, StudyOptions
from reportgen.study.saved import SavedModel


class Plan:
    """All of it is known before any data is read, but for `formulas`: a dot stands for the main source's columns."""

    def __init__(self, options: StudyOptions, saved: Mapping[str, SavedModel]) -> None:
        self.saved = saved
        self.saved_outcome = saved[PRIMARY].outcome if PRIMARY in saved else None
        self.outcome_state: State = saved[PRIMARY].state_of_outcome() if PRIMARY in saved else {}
        below = options.outcome.below_quantile
        with at("outcome", "below_quantile", "formula"):
            self.quantile_formula = terms.expand(below.formula) if below else None
        has_own_outcome = options.outcome.column or below
        self.saved_limit = self.saved_outcome.limit if self.saved_outcome and not has_own_outcome else None
        self.formulas: dict[str, Formula] = {}
        self._follow(options)

    def _follow(self, options: StudyOptions) -> None:
        """The part that is worked out again when T and F turn out to be no columns."""
        self.options = options
        self.rules = merged_rules(options.data, self.saved.values())
        self.outcome = outcome_of(options, self.saved_outcome)
        self.counts = Counts.of(self.outcome)
        if self.counts and options.outcome.event not in (None, 1):
            problem = f"In {show(self.outcome)} the events come first, so there is none to name. Remove outcome.event."
            raise RefusedError(problem, ("outcome", "event"))

    @property
    def written_formulas(self) -> dict[str, str]:
        """Those of the models that are not saved ones."""
        models = self.options.models
        return {name: model.formula for name, model in models.items() if model.formula and name not in self.saved}

    @property
    def outcome_columns(self) -> list[str]:
        """The columns that the outcome is read or made from."""
        if formula := self.quantile_formula:
            return names(formula.response, *map(parse, formula.variables))
        if limit := self.saved_limit:
            return [*names(parse(limit.response)), *limit.design.inputs]
        return names(self.outcome)

    def people(self, frame: Frame) -> Array:
        """How many people each row stands for. Impossible values are refused later, in the rows that a filter keeps."""
        people = np.ones(frame.size)
        if name := self.options.data.weights:
            if frame[name].kind == "category":
                raise RefusedError(f"The weights '{name}' are not numbers.", ("data", "weights"))
            people = np.nan_to_num(frame[name].values, posinf=0).clip(0)
        if counts := self.counts_in(frame):
            people = people * counts.people(frame)
        return people

    def counts_in(self, frame: Frame) -> Counts | None:
        """A saved model can be monitored on data without its counts, whose weights then give the people."""
        with at("outcome"):
            has_none = self.counts is not None and self.counts.unknown(frame).all()
        if has_none and self.saved_outcome and self.options.data.weights:
            return None
        return self.counts

    def variables(self, model: str) -> list[str]:
        """The expressions that a model's risks are computed from."""
        if column := self.options.models[model].column:
            return [show(Name(column))]
        if model in self.saved and (design := self.saved[model].design):
            return [*design.variables, *design.offsets]
        return self.formulas[model].variables

    def columns_of(self, model: str) -> list[str]:
        """The columns in those expressions."""
        return names(*map(parse, self.variables(model)))

    def stored_columns_of(self, models: Iterable[str]) -> list[str]:
        """The columns that models read from a source, directly or through derived ones."""
        used = [column for model in models for column in self.columns_of(model)]
        return [name for name in with_sources(used, self.rules.derive) if name not in self.rules.derive]
