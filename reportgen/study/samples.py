"""Which rows of the sources go into each sample."""

from dataclasses import replace

import numpy as np

from reportgen.arrays import Array
from reportgen.errors import RefusedError, at
from reportgen.formula.evaluate import evaluate
from reportgen.formula.gaps import Gaps, merged
from reportgen.formula.scope import Scope, State
from reportgen.formula.syntax import names, parse, show
from reportgen.models.imputation import incomplete
from reportgen.sampling import splits
from reportgen.study.coding import Coding
from reportgen.study.counted import refuse_shares, split_by_outcome
from reportgen.study.deciding import deciding_values, hangs_on_learning
from reportgen.study.filtering import Filters
from reportgen.study.inputs.inputs import Inputs
from reportgen.study.inputs.outcome_expression import require_one_outcome
from reportgen.study.options import MAIN, PRIMARY, model_key, sample_key
from reportgen.study.outcomes import Binary
from reportgen.study.population_rate import with_population_rate
from reportgen.study.quantile_outcome import Limit, QuantileModels
from reportgen.study.sample import Sample
from reportgen.study.sampling_columns import gaps_in_design


class Samples:
    """Builds the samples in the documented order: filter, conditions, gaps, then random fractions.

    `populations` holds each sample's rows before any left for a gap or an unseen level.
    """

    def __init__(self, inputs: Inputs) -> None:
        self.inputs = inputs
        self.options = inputs.options
        self.coding: Coding | None = None
        self.limit: Limit | None = inputs.saved_limit
        self.quantile_models: QuantileModels | None = None
        self._gap_tests: State = {}  # what is learnt by the tests that decide whether a gap matters
        self._checked: list[str] = []  # the variables whose gaps cost rows
        filters = Filters(inputs)
        found = filters.cut_by_condition(self._with_outcome(filters.admitted(MAIN)))
        for name, sample in self.options.samples.items():
            if sample.has_source:
                found[name] = self._with_outcome(filters.admitted(name))
        self.uncounted = filters.uncounted
        found = self._with_quantile_outcome(self._analysed(found))
        names_in_order = [MAIN, *self.options.samples]
        self.by_name = {name: with_population_rate(found[name], found, self.options) for name in names_in_order}

    @property
    def _has_random_samples(self) -> bool:
        return any(sample.fraction for sample in self.options.samples.values())

    def _analysed(self, found: dict[str, Sample]) -> dict[str, Sample]:
        """A variable whose gaps hang on a learnt value waits for the random samples, which it must not learn from."""
        variables = self.inputs.variables(PRIMARY)
        waiting = list(filter(hangs_on_learning, variables)) if self.options.model.is_fitted else []
        if waiting and not self._has_random_samples:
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

    def _has_outcome_columns(self, sample: Sample) -> bool:
        return all(name in sample.frame for name in self.inputs.outcome_columns)

    def _with_outcome(self, sample: Sample) -> Sample:
        """An outcome that is made from a measurement waits for the analysed rows."""
        inputs = self.inputs
        event = self.options.outcome.event
        if inputs.quantile_formula or self.limit or not self._has_outcome_columns(sample):
            return sample
        if inputs.counts:
            return split_by_outcome(sample, inputs.counts)
        name = show(inputs.outcome, str)
        key = ("outcome",) if sample.name == MAIN else ("samples", sample.name)
        with at(*key):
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
        is_split = sample.name == MAIN and self._has_random_samples
        if sample.eligible is None or is_split or not self._can_await_outcomes(sample.eligible):
            return sample
        return self._without_gaps(replace(sample.eligible, outcome=None))

    def _without_gaps(self, eligible: Sample) -> Sample:
        gaps: Gaps = {} if eligible.y is None else {show(self.inputs.outcome, str): np.isnan(eligible.y)}
        if self._has_measurement(eligible):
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

    def _has_measurement(self, sample: Sample) -> bool:
        """Whether the outcome is made from a measurement that this sample has."""
        if formula := self.inputs.quantile_formula:
            response = formula.response
        elif self.limit:
            response = parse(self.limit.response)
        else:
            return False
        return self._has_outcome_columns(sample) and not any(
            sample.frame[name].missing.all() for name in names(response)
        )

    def _learn_limit(self, sample: Sample) -> None:
        below = self.options.outcome.below_quantile
        formula = self.inputs.quantile_formula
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
        if self._has_measurement(main):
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

    def _with_quantile_outcome(self, found: dict[str, Sample]) -> dict[str, Sample]:
        self._learn_limit(found[MAIN])
        for name, sample in found.items():
            if self.limit and self._has_measurement(sample):
                y = self.limit.events(sample.frame)
                made = replace(sample, outcome=Binary(y)).drop(np.isnan(y), "unseen")
                found[name] = made.require_rows(("samples", name))
        return found
