"""A spec's sources and saved models, read and checked against each other."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from reportgen.arrays import Array
from reportgen.data.load import Dataset
from reportgen.data.reading import MissingColumnError
from reportgen.errors import RefusedError, SpecKey, at
from reportgen.formula import terms
from reportgen.formula.learning import can_learn
from reportgen.formula.syntax import names, parse
from reportgen.formula.terms import Formula
from reportgen.study import saved as saved_models
from reportgen.study.inputs.date_columns import dates_among, require_no_new_dates
from reportgen.study.inputs.derived import Derived, with_sources
from reportgen.study.inputs.dot import refuse_suspects, written_beside_dot
from reportgen.study.inputs.impute_rules import check_rules
from reportgen.study.inputs.plan import Plan
from reportgen.study.inputs.short_truths import uses_as_value, with_truth_for
from reportgen.study.inputs.source_reader import SourceReader
from reportgen.study.options import MAIN, PRIMARY, StudyOptions, model_key
from reportgen.study.saved import SavedModel


def _saved_files(options: StudyOptions, folder: Path) -> dict[str, Path]:
    models = options.models
    return {name: folder / model.coefficients for name, model in models.items() if isinstance(model.coefficients, str)}


def _read_saved(name: str, file: Path, options: StudyOptions) -> SavedModel:
    model = options.models[name]
    with at(*model_key(name), "coefficients"):
        saved = saved_models.read(file)
        if "links" in model.model_fields_set and model.links[0] != saved.link:
            raise RefusedError(f"The saved model has the {saved.link} link. Remove 'links'.")
    return saved


class Inputs(Plan):
    """A plan with its data. `tables` holds each source under its sample's name, and `files` all that was read."""

    def __init__(
        self,
        options: StudyOptions,
        folder: Path,
        for_sections: Mapping[str, SpecKey],
        codes: Sequence[str] = (),
        frame: Any = None,
        allow_foreign_values: bool = False,
    ) -> None:
        """`for_sections` are expressions that sections use, and `codes` columns that only name things."""
        saved_files = _saved_files(options, folder)
        super().__init__(options, {name: _read_saved(name, file, options) for name, file in saved_files.items()})
        self.frame = frame
        self._folder = folder
        self._for_sections = for_sections
        self._codes = codes
        self.tables = {MAIN: self._read_main()}
        self.formulas = self._expanded_formulas()
        if not allow_foreign_values:
            self._check_derived()
        self._check_impute()
        dates = dates_among(self.tables[MAIN].frame, self.stored_columns_of(self.options.models))
        for name, sample in self.options.samples.items():
            if sample.has_source:
                self.tables[name] = self._read_other(name, dates)
        self._check_dates(dates)
        self.files = [*saved_files.values(), *(table.file for table in self.tables.values() if table.file)]

    def _read_main(self) -> Dataset:
        """Only the data can tell whether T and F are columns."""
        self.derived = Derived(self.rules, self.saved)
        dates = [name for saved in self.saved.values() for name in saved.dates or ()]
        reader = SourceReader(self, MAIN, self._for_sections, self._codes)
        try:
            table = reader.read(self.options.data, self._folder, dates, self.frame)
        except MissingColumnError as error:
            if not uses_as_value(error.name, self.options):
                raise
            self._follow(with_truth_for(error.name, self.options))
            return self._read_main()
        columns = reader.to_derive(table)
        people = self._people_to_learn_from(table, columns)
        self.derived.add_to_main(table, columns, self.options.data.categorical, people)
        return table

    def _read_other(self, sample: str, dates: Sequence[str]) -> Dataset:
        reader = SourceReader(self, sample, self._for_sections, self._codes)
        table = reader.read(self.options.samples[sample], self._folder, dates)
        self.derived.add_to_other(table, reader.to_derive(table))
        return table

    def _people_to_learn_from(self, table: Dataset, derived: Collection[str]) -> Array | None:
        """Weights and counts can be derived themselves, even after a column that learns from them."""
        if not any(can_learn(parse(text)) for text in self.rules.derive.values()):
            return None
        columns = self.outcome_columns if self.counts else []
        if self.options.data.weights:
            columns = [*columns, self.options.data.weights]
        sources = [name for name in with_sources(columns, self.rules.derive) if name in derived]
        return self.people(self.derived.preview(table, sources).frame)

    def _columns_of_dot(self) -> list[str]:
        """Those of the main source that have no other job."""
        data = self.options.data
        response = names(self.quantile_formula.response) if self.quantile_formula else self.outcome_columns
        taken = {
            *with_sources(response, self.rules.derive),
            data.weights,
            *data.sampling_columns.values(),
            *self._codes,
            *(model.column for model in self.options.models.values()),
        }
        return [name for name in self.tables[MAIN].frame if name not in taken]

    def _expanded_formulas(self) -> dict[str, Formula]:
        columns_of_dot = self._columns_of_dot()
        with_dot = written_beside_dot(self.written_formulas)
        formulas = {}
        for name, text in self.written_formulas.items():
            with at(*model_key(name), "formula"):
                formulas[name] = terms.expand(text, columns_of_dot)
                if name in with_dot:
                    refuse_suspects(text, formulas[name], self.tables[MAIN].frame)
        return formulas

    def _check_derived(self) -> None:
        """Each model must get the learnt values that are its own."""
        options = self.options
        own = []
        for name, model in options.models.items():
            if isinstance(model.coefficients, dict):
                self.derived.require_stated(self.columns_of(name))
            elif name not in self.saved:
                own += self.columns_of(name)
        if PRIMARY not in self.saved:
            conditions = [options.data.filter, *(sample.where for sample in options.samples.values())]
            own += [*self.outcome_columns, *names(*map(parse, filter(None, conditions)))]
        main = self.tables[MAIN].frame
        used = with_sources(own, self.rules.derive)
        self.derived.require_own_values(name for name in used if name in options.data.derive and name in main)

    def _check_impute(self) -> None:
        if rules := self.options.data.impute:
            columns = {name: self.columns_of(name) for name in self.options.models}
            self.tables[MAIN].notes += check_rules(rules, self.options.models, columns, self.saved)

    def _check_dates(self, dates: Sequence[str]) -> None:
        """`dates` are the models' columns that hold dates in the main source."""
        main = self.tables[MAIN].frame
        for name, saved in self.saved.items():
            if saved.dates is not None:
                with at(*model_key(name), "coefficients"):
                    require_no_new_dates(main, self.stored_columns_of([name]), saved.dates, "the saved model's data")
        for sample, table in self.tables.items():
            with at("samples", sample):
                require_no_new_dates(table.frame, self.stored_columns_of(self.options.models), dates, "the main data")
