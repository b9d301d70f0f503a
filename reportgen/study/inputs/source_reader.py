"""Reading from one source the columns that a study needs of it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from reportgen.data.load import Dataset, load
from reportgen.data.options import Source
from reportgen.data.reading import MissingColumnError, Wanted
from reportgen.errors import RefusedError, SpecKey, at
from reportgen.formula import terms
from reportgen.formula.date_uses import DateUses
from reportgen.formula.syntax import Name, parse, show
from reportgen.frame import fold
from reportgen.study.inputs import needs
from reportgen.study.inputs.derived import with_sources
from reportgen.study.inputs.dot import ANY_OTHER, removed_from_dot, written_beside_dot
from reportgen.study.inputs.plan import Plan
from reportgen.study.inputs.short_truths import require_plain_meaning
from reportgen.study.options import MAIN, model_key, sample_key

_READING_KEY = r"\bdata\.(?=decimal|date_order|encoding|format|object|time_zone|columns|quoted|sheet|header_row)"


class SourceReader:
    """`for_sections` are expressions that sections use, and `codes` columns that only name things."""

    def __init__(self, plan: Plan, sample: str, for_sections: Mapping[str, SpecKey], codes: Sequence[str]) -> None:
        self._plan = plan
        self._data = plan.options.data
        self._derived = plan.rules.derive
        self._sample = sample
        self._for_sections = for_sections
        self._codes = codes
        self._required, self._optional = needs.of_source(plan, sample, for_sections)
        self._has_dot = "." in self._required
        self._stored = self._required_of_file()
        self._removed_from_dot: list[str] = []
        if self._has_dot:
            used = with_sources([*self._required, *self._optional, *self._derived], self._derived)
            self._removed_from_dot = removed_from_dot(plan.written_formulas, used)

    def _required_of_file(self) -> needs.Needs:
        """A column that is written beside a dot must exist, even if only to be removed."""
        beside_dot: needs.Needs = {}
        if self._has_dot:
            for model, columns in written_beside_dot(self._plan.written_formulas).items():
                beside_dot |= dict.fromkeys(columns, (*model_key(model), "formula"))
        stored = needs.as_stored(beside_dot | self._required, self._derived)
        stored.pop(".", None)
        return stored

    def _expressions(self) -> Iterator[str]:
        """All that the spec computes from columns, in any sample, apart from what it derives."""
        plan = self._plan
        yield from self._for_sections
        yield from filter(None, [self._data.filter, show(plan.outcome)])
        for sample in plan.options.samples.values():
            yield from filter(None, [sample.where, sample.filter])
        for column in filter(None, [self._data.weights, *self._data.sampling_columns.values(), *self._codes]):
            yield show(Name(column))
        if plan.quantile_formula:
            yield from plan.quantile_formula.variables
        if plan.saved_limit:
            yield from plan.saved_limit.design.variables
        for model in plan.options.models:
            if formula := plan.written_formulas.get(model):
                with at(*model_key(model), "formula"):
                    variables = terms.expand(formula, [ANY_OTHER]).variables
                yield from variables
            else:
                yield from plan.variables(model)

    def _wanted(self, dates: Sequence[str]) -> Wanted:
        uses = DateUses.of(map(parse, self._expressions()), self._derived)
        uses.expect_dates(dates)
        optional = list(needs.as_stored(self._optional, self._derived))
        if self._has_dot:
            uses.apart_from_dot = self._removed_from_dot
            optional += needs.of_rules(self._data)
        return Wanted(list(self._stored), optional, self._has_dot, uses)

    def _only_labels(self) -> list[str]:
        """The columns whose values are never taken as amounts."""
        models = self._plan.options.models
        modelled = {column for model in models for column in needs.of_model(self._plan, model, self._sample)}
        codes = [*self._codes, self._data.cluster, self._data.strata]
        return [name for name in codes if name and name not in modelled] + self._removed_from_dot

    def _place_in_spec(self, error: RefusedError) -> None:
        """The readers speak of data.sheet and the like, whichever source they read."""
        key = sample_key(self._sample)
        error.args = (re.sub(_READING_KEY, ".".join(key) + ".", str(error)),)
        if self._sample == MAIN and isinstance(error, MissingColumnError):
            error.key = self._stored[error.name]
        error.key = error.key or key

    def _require_columns_of_rules(self, table: Dataset) -> None:
        known = {*map(fold, table.header), *map(fold, self._derived)}
        for name, key in needs.of_rules(self._data).items():
            if fold(name) not in known:
                raise RefusedError(str(MissingColumnError(name, table.header)), key)

    def read(self, source: Source, folder: Path, dates: Sequence[str], frame: Any = None) -> Dataset:
        """`dates` are columns that held dates in the data that came before. A `frame` stands in for the source."""
        source = source.model_copy(update={"time_zone": source.time_zone or self._data.time_zone})
        codes = self._only_labels()
        wanted = self._wanted(dates)
        strict = self._data.categorical if self._sample == MAIN else {}
        private = [*self._removed_from_dot, *filter(None, [self._data.cluster])]
        try:
            table = load(
                source, self._plan.rules, wanted, folder, frame=frame, codes=codes, strict=strict, private=private
            )
            for name, refusal in table.unreadable.items():
                if name not in self._removed_from_dot:
                    raise refusal
        except RefusedError as error:
            self._place_in_spec(error)
            raise
        if self._sample == MAIN:
            require_plain_meaning(self._plan.options, table.header)
            self._require_columns_of_rules(table)
        return table

    def to_derive(self, table: Dataset) -> list[str]:
        """The columns that are needed, and those that are optional and can be made from this table."""
        if self._has_dot:
            return list(self._derived)

        def is_possible(name: str) -> bool:
            return all(column in table.frame for column in needs.as_stored({name: ()}, self._derived))

        return with_sources([*self._required, *filter(is_possible, self._optional)], self._derived)
