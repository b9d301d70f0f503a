"""Which rows of the sources go into each sample."""

from dataclasses import replace

import numpy as np

from reportgen.arrays import Array
from reportgen.data.notes import Note
from reportgen.errors import RefusedError, SpecKey, at
from reportgen.formula.evaluate import condition, evaluate
from reportgen.formula.gaps import Gaps, in_any, merged
from reportgen.formula.scope import Scope, State
from reportgen.formula.syntax import names, parse, show
from reportgen.frame import Frame
from reportgen.models.imputation import incomplete
from reportgen.sampling import splits
from reportgen.sampling.design import Undersampling
from reportgen.study.coding import Coding
from reportgen.study.counted import refuse_shares, require_countable, split_by_outcome, unknown_records
from reportgen.study.deciding import deciding_values, hangs_on_learning
from reportgen.study.inputs.inputs import Inputs
from reportgen.study.inputs.outcome_expression import require_one_outcome
from reportgen.study.inputs.truth_values import require_truth_values
from reportgen.study.options import MAIN, PRIMARY, model_key, sample_key
from reportgen.study.outcomes import Binary
from reportgen.study.quantile_outcome import Limit, QuantileModels
from reportgen.study.sample import Sample
from reportgen.study.sampling_columns import gaps_in_design, sampling_of, without_weightless_rows


class Samples:
    """Builds the samples in the documented order: filter, conditions, gaps, then random fractions.

    `populations` holds each sample's rows before any left for a gap or an unseen level.
    """

    def __init__(self, inputs: Inputs) -> None:
        self.inputs, self.options = inputs, inputs.options
        self.coding: Coding | None = None
        self._conditions: State = {}  # what they learn from the main data holds for other files
        self._gap_tests: State = {}  # the same, for the tests that decide whether a gap matters
        self._checked: list[str] = []  # the variables whose gaps cost rows
        self.uncounted: dict[str, int] = {}  # each source's records that stand for an unknown number of people
        self.limit: Limit | None = inputs.saved_limit
        self.quantile_models: QuantileModels | None = None
        named = self.options.samples
        found = self._cut_by_condition(self._with_outcome(self._filtered(MAIN)))
        found |= {name: self._with_outcome(self._filtered(name)) for name in named if named[name].has_source}
        found = self._made_outcome(self._analysed(found))
        self.by_name = {name: self._undersampled(found[name], found) for name in [MAIN, *named]}

    def _cut_by_condition(self, whole: Sample) -> dict[str, Sample]:
        """The samples that a condition picks from the main source, and what is left of it."""
        conditions = {name: own.where for name, own in self.options.samples.items() if own.where and not own.has_source}
        tests = {name: self._test(whole, text, ("samples", name, "where")) for name, text in conditions.items()}
        picked = {name: whole.take(test == 1).start(name, conditions[name]) for name, test in tests.items()}
        rest = whole.drop_each({name: test == 1 for name, test in tests.items()}, "sample")
        is_left = ~in_any({name: test == 1 for name, test in tests.items()}, whole.frame.size)
        unknown = {conditions[name]: np.isnan(test[is_left]) for name, test in tests.items()}
        return {MAIN: rest.drop_each(unknown, "condition"), **picked}

    def _analysed(self, found: dict[str, Sample]) -> dict[str, Sample]:
        """A variable whose gaps hang on a learnt value waits for the random samples, which it must not learn from."""
        variables = self.inputs.variables(PRIMARY)
        is_split = any(sample.fraction for sample in self.options.samples.values())
        waiting = list(filter(hangs_on_learning, variables)) if self.options.model.is_fitted else []
        if waiting and not is_split:
            self._gap_tests |= self._deciding(PRIMARY, found[MAIN])
            waiting = []
        self._checked = [text for text in variables if text not in waiting]
        found = {name: self._complete(sample) for name, sample in found.items()}
        self.populations = {name: sample.eligible or sample for name, sample in found.items()}
        found |= self._fractions(found[MAIN])
        self._training = self._apart_from_held_out(found)
        if waiting:
            self._gap_tests |= self.deciding(PRIMARY)
            self._checked = variables
            for name, sample in found.items():
                complete = replace(self._without_gaps(sample), eligible=sample.eligible)
                found[name] = complete.require_rows(sample_key(name))
        return found

    def _apart_from_held_out(self, found: dict[str, Sample]) -> Sample:
        """The main sample with its incomplete rows, less those whose cluster was drawn for a random sample."""
        rows = self.populations[MAIN]
        drawn = [found[name].sampling.clusters for name, sample in self.options.samples.items() if sample.fraction]
        if rows.sampling.clusters is None or not drawn:
            return rows
        held_out = np.concatenate([clusters for clusters in drawn if clusters is not None])
        return rows.take(~np.isin(rows.sampling.clusters, held_out))

    def _deciding(self, model: str, rows: Sample) -> State:
        with at(*model_key(model), "formula"):
            return deciding_values(self.inputs.variables(model), rows.frame, rows.people, self.options.data.impute)

    def deciding(self, model: str) -> State:
        """The learnt values that decide which rows a model can be fitted on."""
        return self._deciding(model, self._training) if self.options.models[model].is_fitted else {}

    def _test(self, sample: Sample, text: str, key: SpecKey) -> Array:
        state = self._conditions if sample.name == MAIN else dict(self._conditions)
        scope = Scope(sample.frame, state, sample.people)
        with at(*key):
            values = condition(parse(text), scope)
        self.inputs.tables[sample.name].notes += [
            Note(str(key[-1]), "unmatched", {"comparison": found}) for found in scope.unmatched
        ]
        return values

    def _empty(self, frame: Frame) -> Array:
        empty = np.ones(frame.size, dtype=bool)
        for column in (column for column in frame if column not in self.inputs.rules.derive and empty.any()):
            empty &= frame[column].missing
        return empty

    def _filtered(self, name: str) -> Sample:
        data, table = self.options.data, self.inputs.tables[name]
        frame, own = table.frame, self.options.samples.get(name)
        key = sample_key(name)
        counts = self.inputs.counts_in(frame)
        sampling = sampling_of(frame, self.inputs.people(frame), data)
        whole = sample = Sample(name, frame, sampling, of_counts=counts is not None)
        if counts:
            with at(*key):
                require_countable(counts, frame, data.weights, is_main=name == MAIN and PRIMARY in self.inputs.saved)
            sample = sample.take(counts.people(frame) > 0)  # a row of no trials is nobody
        sample = sample.start(name, table.name).drop(self._empty(sample.frame), "empty")
        conditions: dict[SpecKey, str | None] = {("data", "filter"): data.filter}
        if own:
            conditions = {("samples", name, "filter"): own.filter} if own.filter else conditions
            conditions["samples", name, "where"] = own.where
        for where, text in conditions.items():
            if text:
                test = self._test(sample, text, where)
                sample = sample.drop(test == 0, "filter", text).drop(np.isnan(test[test != 0]), "condition", text)
        if counts:
            unknown = counts.unknown(frame) & ~self._empty(frame)
            scope = Scope(frame, dict(self._conditions), whole.people)
            self.uncounted[name] = unknown_records(unknown, filter(None, conditions.values()), scope)
        sample = without_weightless_rows(sample, data)
        with at(*key):
            require_truth_values(self.inputs, name, sample.frame)
            if counts:
                counts.require_whole(sample.frame)
        return sample.require_rows(key)

    def _with_outcome(self, sample: Sample) -> Sample:
        inputs, event = self.inputs, self.options.outcome.event
        if inputs.quantile_formula or self.limit or not all(name in sample.frame for name in inputs.outcome_columns):
            return sample
        if inputs.counts:
            return split_by_outcome(sample, inputs.counts)
        name = show(inputs.outcome, str)
        with at(*(("outcome",) if sample.name == MAIN else ("samples", sample.name))):
            column = evaluate(inputs.outcome, Scope(sample.frame, inputs.outcome_state, sample.people))
            require_one_outcome(inputs.outcome, inputs.outcome_state, inputs.saved)
            if event is None:
                refuse_shares(inputs.outcome, column, self.options.data.weights)
            if column.missing.all():
                return sample
            if self.coding is None and inputs.saved_outcome and event is None:
                self.coding = inputs.saved_outcome.coding
            self.coding = self.coding or Coding.learn(name, column, event)
            return replace(sample, outcome=Binary(self.coding.apply(name, column)))

    def already_in_default(self, sample: Sample) -> Array:
        """In a bank's data, a given PD of exactly 1 records a default and predicts nothing."""
        name = self.options.model.predictions
        if self.options.profile != "credit" or not name or sample.frame[name].kind != "number":
            return np.zeros(sample.frame.size, dtype=bool)
        return np.asarray(sample.frame[name].values == 1)

    def _complete(self, sample: Sample) -> Sample:
        key = sample_key(sample.name)
        if not self.options.data.keep_defaulted:
            sample = sample.drop(self.already_in_default(sample), "defaulted")
        complete = self._without_gaps(sample.require_rows(key))
        if complete.frame.size == 0 and self._can_await_outcomes(sample):
            complete = self._without_gaps(replace(sample, outcome=None))
        return complete.require_rows(key)

    def _can_await_outcomes(self, sample: Sample) -> bool:
        """Whether a sample is still of use once every row with an outcome has left it."""
        if sample.y is None:
            return False
        is_fitted_on = sample.name == MAIN and any(model.is_fitted for model in self.options.models.values())
        return bool(np.isnan(sample.y).all()) or not is_fitted_on

    def awaiting_outcomes(self, sample: Sample) -> Sample:
        """The sample as one without outcomes, with the rows that left it for having none."""
        is_split = sample.name == MAIN and any(each.fraction for each in self.options.samples.values())
        if sample.eligible is None or is_split or not self._can_await_outcomes(sample.eligible):
            return sample
        return self._without_gaps(replace(sample.eligible, outcome=None))

    def _without_gaps(self, eligible: Sample) -> Sample:
        gaps: Gaps = {} if eligible.y is None else {show(self.inputs.outcome, str): np.isnan(eligible.y)}
        if self._measured(eligible):
            gaps |= {name: eligible.frame[name].blank for name in self.inputs.outcome_columns}
        gaps = merged([gaps, self._gaps_in_predictors(eligible)]) | gaps_in_design(eligible.frame, self.options.data)
        return replace(eligible.drop_each(gaps, "missing"), eligible=eligible)

    def _gaps_in_predictors(self, sample: Sample) -> Gaps:
        variables = self._checked
        saved = self.inputs.saved.get(PRIMARY)
        with at("model", "coefficients" if saved else "formula"):
            if saved and saved.design:
                return incomplete(variables, sample.frame, saved.imputed, saved.design.state, learn=False)
            imputed = {} if self.options.model.column else self.options.data.impute
            return incomplete(variables, sample.frame, imputed, self._gap_tests)

    def _measured(self, sample: Sample) -> bool:
        """Whether the outcome is made from a measurement that this sample has."""
        formula, limit = self.inputs.quantile_formula, self.limit
        response = formula.response if formula else parse(limit.response) if limit else None
        if response is None or not all(name in sample.frame for name in self.inputs.outcome_columns):
            return False
        return not any(sample.frame[name].missing.all() for name in names(response))

    def _learn_limit(self, sample: Sample) -> None:
        below, formula = self.options.outcome.below_quantile, self.inputs.quantile_formula
        if below and formula:
            with at("outcome", "below_quantile"):
                self.quantile_models = QuantileModels(formula, sample.frame, sample.sampling)
                self.limit = self.quantile_models.limit(below.method, below.quantile)

    def _fractions(self, main: Sample) -> dict[str, Sample]:
        fractions = {name: sample.fraction for name, sample in self.options.samples.items() if sample.fraction}
        if sum(fractions.values()) >= 1:
            raise RefusedError("The samples' fractions leave no rows to fit on.", ("samples",))
        found = {}
        share_left = 1.0
        for name, fraction in fractions.items():
            rng = splits.generator(self.options.seed, f"holdout {name}")
            held = splits.holdout(self._to_balance_on(main), main.sampling, fraction / share_left, rng)
            part = replace(main, eligible=None).with_people(held).start(name, "")
            found[name] = part.require_rows(("samples", name))
            self._split_population(name, main, held, fraction / share_left)
            main = main.set_aside(held, name).require_rows(("samples", name))
            share_left -= fraction
        return {**found, MAIN: main}

    def _to_balance_on(self, main: Sample) -> Array:
        """The outcome; or where that is still to be made from a measurement, a provisional one."""
        if self._measured(main):
            self._learn_limit(main)
            if self.limit:
                return np.nan_to_num(self.limit.events(main.frame))
        return np.zeros(main.frame.size) if main.y is None else main.y

    def _split_population(self, name: str, main: Sample, held: Array, fraction: float) -> None:
        """A random sample also gets its share of the rows with gaps, or it would seem to have none."""
        whole = self.populations[MAIN]
        analysed = np.searchsorted(whole.places, main.places)
        with_gaps = whole.people.copy()
        with_gaps[analysed] = 0
        rng = splits.generator(self.options.seed, f"gaps of {name}")
        own = rng.binomial(with_gaps.astype(np.int64), fraction).astype(float)
        own[analysed] = held
        self.populations[name] = replace(whole, name=name).with_people(own)
        self.populations[MAIN] = whole.with_people(whole.people - own)

    def _made_outcome(self, found: dict[str, Sample]) -> dict[str, Sample]:
        self._learn_limit(found[MAIN])
        for name, sample in found.items():
            if self.limit and self._measured(sample):
                y = self.limit.events(sample.frame)
                made = replace(sample, outcome=Binary(y)).drop(
                    np.isnan(y), "unseen", "a stratum or level without a quantile"
                )
                found[name] = made.require_rows(("samples", name))
        return found

    def _undersampled(self, sample: Sample, found: dict[str, Sample]) -> Sample:
        """Samples cut from one file share its sampling, so one factor, from all its analysed rows, serves them."""
        named, rate = self.options.samples, self.options.data.population_rate
        own = named.get(sample.name)
        parts = [part for name, part in found.items() if name == MAIN or not named[name].has_source]
        if own and own.has_source:
            if rate and own.population_rate is None and sample.y is not None:
                problem = (
                    "data.population_rate is set, so give this sample's population_rate too: a number, or 'observed'."
                )
                raise RefusedError(problem, ("samples", sample.name))
            parts, rate = [sample], None if own.population_rate == "observed" else own.population_rate
        known = [(part.n_events, part.n_people) for part in parts if part.y is not None]
        if not rate or not known:
            return sample
        events, total = np.sum(known, axis=0)
        if not 0 < events < total:
            raise RefusedError("A population rate needs both events and non-events.", ("data", "population_rate"))
        if sample.sampling.sampling_weights is not None:
            problem = "Its sampling weights already lead to the population. Remove population_rate."
            raise RefusedError(problem, ("samples", sample.name))
        non_events = total - events
        undersampling = Undersampling(float(events / non_events * (1 - rate) / rate), float(events), float(non_events))
        return replace(sample, sampling=replace(sample.sampling, undersampling=undersampling))
