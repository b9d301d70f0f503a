"""Work out which columns a spec needs, and read them from each of its sources."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from reportgen.arrays import Array
from reportgen.data.load import Dataset, load
from reportgen.data.options import Source
from reportgen.data.reading import MissingColumnError, Wanted
from reportgen.errors import RefusedError, SpecKey, at
from reportgen.formula import terms
from reportgen.formula.counts import Counts
from reportgen.formula.date_uses import DateUses
from reportgen.formula.learning import can_learn
from reportgen.formula.scope import State
from reportgen.formula.syntax import Name, names, parse, show
from reportgen.formula.terms import Formula
from reportgen.frame import Frame, fold
from reportgen.study import saved as saved_models
from reportgen.study.inputs.date_columns import dates_among, require_no_new_dates
from reportgen.study.inputs.derived import Derived, merged_rules, with_sources
from reportgen.study.inputs.dot import ANY_OTHER, in_terms, refuse_suspects, removed_from_dot, written_beside_dot
from reportgen.study.inputs.impute_rules import check_rules
from reportgen.study.inputs.outcome_expression import outcome_of
from reportgen.study.inputs.short_truths import require_plain_meaning, uses_as_value, with_truth_for
from reportgen.study.options import MAIN, PRIMARY, StudyOptions, model_key, sample_key
from reportgen.study.saved import SavedModel

Needs = dict[str, SpecKey]  # columns, each with the spec key that asks for it
_SOURCE_KEY = r"\bdata\.(?=decimal|date_order|encoding|format|object|time_zone|columns|quoted|sheet|header_row)"


@dataclass
class Inputs:
    """`extra` are expressions that sections use, and `codes` columns that only name things."""

    options: StudyOptions
    folder: Path
    extra: Mapping[str, SpecKey] = field(default_factory=dict)
    codes: Sequence[str] = ()
    frame: Any = None
    allow_foreign_values: bool = False

    def __post_init__(self) -> None:
        self.saved: dict[str, SavedModel] = {}
        self.files: list[Path] = []
        for name, model in self.options.models.items():
            if isinstance(model.coefficients, str):
                with at(*model_key(name), "coefficients"):
                    self.files.append(self.folder / model.coefficients)
                    self.saved[name] = saved = saved_models.read(self.files[-1])
                    if "links" in model.model_fields_set and model.links[0] != saved.link:
                        raise RefusedError(f"The saved model has the {saved.link} link. Remove 'links'.")
        self.saved_outcome = self.saved[PRIMARY].outcome if PRIMARY in self.saved else None
        self.outcome_state: State = self.saved[PRIMARY].state_of_outcome() if PRIMARY in self.saved else {}
        below = self.options.outcome.below_quantile
        with at("outcome", "below_quantile", "formula"):
            self.quantile_formula = terms.expand(below.formula) if below else None
        own = self.options.outcome.column or below
        self.saved_limit = self.saved_outcome.limit if self.saved_outcome and not own else None
        self.tables = {MAIN: self._read_main()}
        self.formulas = self._formulas()
        if not self.allow_foreign_values:
            self._check_derived()
        self._check_impute()
        dates = dates_among(self.tables[MAIN].frame, self._read_for(self.options.models))
        self.tables |= {name: self._read(name, s, dates) for name, s in self.options.samples.items() if s.has_source}
        self._check_dates(dates)
        self.files += [table.file for table in self.tables.values() if table.file]

    def _read_main(self) -> Dataset:
        """Only the data can tell whether T and F are columns."""
        self.rules = merged_rules(self.options.data, self.saved.values())
        self.derived = Derived(self.rules, self.saved)
        self.outcome = outcome_of(self.options, self.saved_outcome)
        self.counts = Counts.of(self.outcome)
        if self.counts and self.options.outcome.event not in (None, 1):
            problem = f"In {show(self.outcome)} the events come first, so there is none to name. Remove outcome.event."
            raise RefusedError(problem, ("outcome", "event"))
        dates = [name for saved in self.saved.values() for name in saved.dates or ()]
        try:
            return self._read(MAIN, self.options.data, dates)
        except MissingColumnError as error:
            if not uses_as_value(error.name, self.options):
                raise
            self.options = with_truth_for(error.name, self.options)
        return self._read_main()

    @property
    def _written(self) -> dict[str, str]:
        """The formulas of the models that are not saved ones."""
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
        weights = np.ones(frame.size)
        if name := self.options.data.weights:
            if frame[name].kind == "category":
                raise RefusedError(f"The weights '{name}' are not numbers.", ("data", "weights"))
            weights = np.nan_to_num(frame[name].values, posinf=0).clip(0)
        if counts := self.counts_in(frame):
            weights = weights * counts.people(frame)
        return weights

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
        design = self.saved[model].design if model in self.saved else None
        return [*design.variables, *design.offsets] if design else self.formulas[model].variables

    def _model_needs(self, name: str, main: bool) -> Needs:
        model = self.options.models[name]
        if main and model.formula and name not in self.saved:
            key = (*model_key(name), "formula")
            written = names(terms.sides(model.formula)[1])
            with at(*key):
                named = [column for column in written if column != "."]
                kept = [".", *in_terms(model.formula, named)] if "." in written else written
            return {column: key for column in written if column in kept}
        return dict.fromkeys(names(*map(parse, self.variables(name))), model_key(name))

    def _needs(self, sample: str) -> tuple[Needs, Needs]:
        """What a source must hold, and what it may."""
        options, data, main = self.options, self.options.data, sample == MAIN
        expressions: dict[str | None, SpecKey] = {data.filter: ("data", "filter")}
        if not main and options.samples[sample].filter:
            expressions = {options.samples[sample].filter: ("samples", sample, "filter")}
        for name, other in options.samples.items():
            if name == sample or (main and not other.has_source):
                expressions[other.where] = ("samples", name, "where")
        required = self._model_needs(PRIMARY, main)
        required |= {column: key for text, key in expressions.items() if text for column in names(parse(text))}
        required |= {data.weights: ("data", "weights")} if data.weights else {}
        rest = {column: key for text, key in self.extra.items() for column in names(parse(text))}
        rest |= {column: ("data", key) for key, column in data.sampling_columns.items() if column}
        for name in options.challengers:
            rest |= self._model_needs(name, main)
        outcome: Needs = dict.fromkeys(
            self.outcome_columns, ("model", "formula") if options.model.formula else ("outcome",)
        )
        if not main:
            return required, rest | outcome
        # A saved model can be monitored on data whose outcome is not known yet.
        return (
            (rest | required, outcome)
            if self.saved_outcome and not options.outcome.column
            else (rest | required | outcome, {})
        )

    def _stored(self, needs: Needs) -> Needs:
        """The same needs in terms of the file's own columns."""
        needs = dict(needs)
        for name in reversed(list(self.rules.derive)):
            if needs.pop(name, None) is not None or "." in needs:
                needs |= dict.fromkeys(names(parse(self.rules.derive[name])), ("data", "derive", name))
        return needs

    def _read_for(self, models: Iterable[str]) -> list[str]:
        """The columns that models read from a source, directly or through derived ones."""
        used = names(*(parse(text) for model in models for text in self.variables(model)))
        return [name for name in with_sources(used, self.rules.derive) if name not in self.rules.derive]

    def _check_dates(self, dates: Sequence[str]) -> None:
        for name, saved in self.saved.items():
            if saved.dates is not None:
                with at(*model_key(name), "coefficients"):
                    frame = self.tables[MAIN].frame
                    require_no_new_dates(frame, self._read_for([name]), saved.dates, "the saved model's data")
        for sample, table in self.tables.items():
            with at("samples", sample):
                require_no_new_dates(table.frame, self._read_for(self.options.models), dates, "the main data")

    def _expressions(self) -> Iterator[str]:
        """All that the spec computes from columns, in any sample, apart from what it derives."""
        options, data = self.options, self.options.data
        yield from self.extra
        yield from filter(None, [data.filter, show(self.outcome)])
        for sample in options.samples.values():
            yield from filter(None, [sample.where, sample.filter])
        for column in filter(None, [data.weights, *data.sampling_columns.values(), *self.codes]):
            yield show(Name(column))
        if self.quantile_formula:
            yield from self.quantile_formula.variables
        if self.saved_limit:
            yield from self.saved_limit.design.variables
        for name, model in options.models.items():
            if model.formula and name not in self.saved:
                with at(*model_key(name), "formula"):
                    variables = terms.expand(model.formula, [ANY_OTHER]).variables
                yield from variables
            else:
                yield from self.variables(name)

    def _read(self, sample: str, source: Source, dates: Sequence[str]) -> Dataset:
        """`dates` are columns that held dates in the data that came before."""
        main = sample == MAIN
        key = sample_key(sample)
        source = source.model_copy(update={"time_zone": source.time_zone or self.options.data.time_zone})
        required, optional = self._needs(sample)
        everything = "." in required
        written: Needs = {}
        for name, columns in written_beside_dot(self._written).items() if everything else ():
            written |= dict.fromkeys(columns, (*model_key(name), "formula"))
        stored = self._stored(written | required)
        stored.pop(".", None)
        data = self.options.data
        named: Needs = {
            name: ("data", part, name)
            for part in ("categorical", "missing_values", "impute")
            for name in getattr(data, part)
        }
        named |= dict.fromkeys(data.numeric, ("data", "numeric"))
        modelled = {column for name in self.options.models for column in self._model_needs(name, main)}
        codes = [name for name in [*self.codes, data.cluster, data.strata] if name and name not in modelled]
        used = with_sources([*required, *optional, *self.rules.derive], self.rules.derive)
        removed = removed_from_dot(self._written, used) if everything else []
        uses = DateUses.of(map(parse, self._expressions()), self.rules.derive)
        uses.expect_dates(dates)
        if everything:
            uses.apart_from_dot = removed
        wanted = Wanted(list(stored), [*self._stored(optional), *(named if everything else ())], everything, uses)
        private = [*removed, *filter(None, [data.cluster])]
        strict = data.categorical if main else {}
        try:
            table = load(
                source,
                self.rules,
                wanted,
                self.folder,
                frame=self.frame if main else None,
                codes=[*codes, *removed],
                strict=strict,
                private=private,
            )
            for name, refusal in table.unreadable.items():
                if name not in removed:
                    raise refusal
        except RefusedError as error:
            error.args = (re.sub(_SOURCE_KEY, ".".join(key) + ".", str(error)),)
            if main and isinstance(error, MissingColumnError):
                error.key = stored[error.name]
            error.key = error.key or key
            raise
        if main:
            require_plain_meaning(self.options, table.header)
        known = {*map(fold, table.header), *map(fold, self.rules.derive)}
        for name in (name for name in named if main and fold(name) not in known):
            raise RefusedError(str(MissingColumnError(name, table.header)), named[name])
        possible = [name for name in optional if all(column in table.frame for column in self._stored({name: ()}))]
        needed = with_sources([*required, *possible], self.rules.derive)
        chosen = self.rules.derive if everything else needed
        if main:
            self.derived.add_to_main(table, chosen, strict, self._weights_to_learn_with(table, chosen))
        else:
            self.derived.add_to_other(table, chosen)
        return table

    def _weights_to_learn_with(self, table: Dataset, derived: Collection[str]) -> Array | None:
        """Weights and counts can be derived themselves, even after a column that learns from them."""
        if not any(can_learn(parse(text)) for text in self.rules.derive.values()):
            return None
        columns = self.outcome_columns if self.counts else []
        if self.options.data.weights:
            columns = [*columns, self.options.data.weights]
        sources = [name for name in with_sources(columns, self.rules.derive) if name in derived]
        return self.people(self.derived.preview(table, sources).frame)

    def _check_derived(self) -> None:
        """Each model must get the learnt values that are its own."""
        options, own = self.options, []
        for name in (name for name in options.models if name not in self.saved):
            columns = names(*map(parse, self.variables(name)))
            if isinstance(options.models[name].coefficients, dict):
                self.derived.require_stated(columns)
            else:
                own += columns
        if PRIMARY not in self.saved:
            conditions = [options.data.filter, *(sample.where for sample in options.samples.values())]
            own += [*self.outcome_columns, *names(*map(parse, filter(None, conditions)))]
        main = self.tables[MAIN].frame
        used = with_sources(own, self.rules.derive)
        self.derived.require_own_values(name for name in used if name in options.data.derive and name in main)

    def _check_impute(self) -> None:
        if rules := self.options.data.impute:
            columns = {name: names(*map(parse, self.variables(name))) for name in self.options.models}
            self.tables[MAIN].notes += check_rules(rules, self.options.models, columns, self.saved)

    def _formulas(self) -> dict[str, Formula]:
        frame, options = self.tables[MAIN].frame, self.options
        response = names(self.quantile_formula.response) if self.quantile_formula else self.outcome_columns
        given = [model.column for model in options.models.values()]
        apart = {
            *with_sources(response, self.rules.derive),
            options.data.weights,
            *options.data.sampling_columns.values(),
            *self.codes,
            *given,
        }
        others = [name for name in frame if name not in apart]
        dotted = written_beside_dot(self._written)
        formulas = {}
        for name, model in options.models.items():
            if model.formula and name not in self.saved:
                with at(*model_key(name), "formula"):
                    formulas[name] = terms.expand(model.formula, others)
                    if name in dotted:
                        refuse_suspects(model.formula, formulas[name], frame)
        return formulas
