"""The rows of a source that the spec's conditions admit."""

import numpy as np

from reportgen.arrays import Array
from reportgen.data.notes import Note
from reportgen.errors import SpecKey, at
from reportgen.formula.evaluate import condition
from reportgen.formula.gaps import in_any
from reportgen.formula.scope import Scope, State
from reportgen.formula.syntax import parse
from reportgen.frame import Frame
from reportgen.study.counted import require_countable, unknown_records
from reportgen.study.inputs.inputs import Inputs
from reportgen.study.inputs.truth_values import require_truth_values
from reportgen.study.options import MAIN, PRIMARY, sample_key
from reportgen.study.sample import Sample
from reportgen.study.sampling_columns import sampling_of, without_weightless_rows


class Filters:
    """`uncounted` holds each source's records that stand for an unknown number of people."""

    def __init__(self, inputs: Inputs) -> None:
        self._inputs = inputs
        self._options = inputs.options
        self._learnt: State = {}  # what conditions learn from the main data holds for other files
        self.uncounted: dict[str, int] = {}

    def _test(self, sample: Sample, text: str, key: SpecKey) -> Array:
        """1, 0, or NaN where it is unknown."""
        state = self._learnt if sample.name == MAIN else dict(self._learnt)
        scope = Scope(sample.frame, state, sample.people)
        with at(*key):
            values = condition(parse(text), scope)
        notes = [Note(str(key[-1]), "unmatched", {"comparison": found}) for found in scope.unmatched]
        self._inputs.tables[sample.name].notes += notes
        return values

    def _is_empty(self, frame: Frame) -> Array:
        is_empty = np.ones(frame.size, dtype=bool)
        for name in frame:
            if name not in self._inputs.rules.derive and is_empty.any():
                is_empty &= frame[name].missing
        return is_empty

    def _conditions(self, name: str) -> dict[SpecKey, str]:
        """A sample's own filter replaces that of the data, and its `where` adds to either."""
        own = self._options.samples.get(name)
        conditions: dict[SpecKey, str] = {}
        if own and own.filter:
            conditions["samples", name, "filter"] = own.filter
        elif self._options.data.filter:
            conditions["data", "filter"] = self._options.data.filter
        if own and own.where:
            conditions["samples", name, "where"] = own.where
        return conditions

    def admitted(self, name: str) -> Sample:
        """The rows of a sample's source that meet its conditions, and stand for somebody."""
        inputs = self._inputs
        data = self._options.data
        key = sample_key(name)
        frame = inputs.tables[name].frame
        counts = inputs.counts_in(frame)
        sampling = sampling_of(frame, inputs.people(frame), data)
        sample = Sample(name, frame, sampling, of_counts=counts is not None)
        if counts:
            with at(*key):
                require_countable(counts, frame, data.weights, is_main=name == MAIN and PRIMARY in inputs.saved)
            sample = sample.take(counts.people(frame) > 0)  # a row of no trials is nobody
        sample = sample.start(name, inputs.tables[name].name)
        sample = sample.drop(self._is_empty(sample.frame), "empty")
        conditions = self._conditions(name)
        for condition_key, text in conditions.items():
            test = self._test(sample, text, condition_key)
            sample = sample.drop(test == 0, "filter", text)
            sample = sample.drop(np.isnan(test[test != 0]), "condition", text)
        if counts:
            unknown = counts.unknown(frame) & ~self._is_empty(frame)
            scope = Scope(frame, dict(self._learnt), sampling.people)
            self.uncounted[name] = unknown_records(unknown, conditions.values(), scope)
        sample = without_weightless_rows(sample, data)
        with at(*key):
            require_truth_values(inputs, name, sample.frame)
            if counts:
                counts.require_whole(sample.frame)
        return sample.require_rows(key)

    def cut_by_condition(self, whole: Sample) -> dict[str, Sample]:
        """The samples that a condition picks from the main source, and what is left of it."""
        samples = self._options.samples
        conditions = {name: own.where for name, own in samples.items() if own.where and not own.has_source}
        tests = {name: self._test(whole, text, ("samples", name, "where")) for name, text in conditions.items()}
        is_picked = {name: test == 1 for name, test in tests.items()}
        picked = {name: whole.take(rows).start(name, conditions[name]) for name, rows in is_picked.items()}
        is_left = ~in_any(is_picked, whole.frame.size)
        is_unknown = {conditions[name]: np.isnan(test[is_left]) for name, test in tests.items()}
        rest = whole.drop_each(is_picked, "sample").drop_each(is_unknown, "condition")
        return {MAIN: rest, **picked}
