"""Read a spec of version 0.1.0 as that version did, wherever today's keys can say the same."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from reportgen.data.reading import OpenChoiceError
from reportgen.errors import RefusedError
from reportgen.formula.categories import spell
from reportgen.frame import fold
from reportgen.pipeline import analysis
from reportgen.results.metrics import own_link
from reportgen.results.quotes import QUOTE
from reportgen.results.results import Results
from reportgen.results.rows import Rows
from reportgen.results.tables.data import OutcomeDefinition
from reportgen.results.tables.models import EvaluationCounts
from reportgen.results.tables.validation import FoldPlan
from reportgen.spec.load import LoadedSpec, load
from reportgen.spec.model import Spec
from reportgen.study.inputs.derived import ForeignValueError
from reportgen.study.inputs.dot import SuspectColumnsError

VERSION = "0.1.0"
_TRUTH_VALUES = ("0", "1", "true", "false")
_INDEPENDENT_FIRST = ["new", "out_of_fold", "fitted"]


def _headline(stored: Results) -> str | None:
    """The first named sample with both outcomes, else cross-validation, else the main sample."""
    rows = own_link(stored, EvaluationCounts)
    ranked = Rows(row for role in _INDEPENDENT_FIRST for row in rows if row.role == role)
    best = ranked.first(EvaluationCounts.both_outcomes) or ranked.first()
    return best.sample if best else None


def _old_defaults(spec: Spec, stored: Results) -> Iterator[tuple[str, Any]]:
    folds = spec.sections().get("cross_validation")
    if folds and stored[FoldPlan] and not {"repeats", "fold_column"} & folds.model_fields_set:
        yield "diagnostics.cross_validation.repeats", 1
    if spec.profile == "credit" and spec.model.predictions:
        yield "data.keep_defaulted", True
    quotes = [quote for text in spec.document.texts().values() for quote in QUOTE.findall(text)]
    if any("sample=" not in quote for quote in quotes) and (headline := _headline(stored)):
        yield "headline", headline


def event_by_position(spec: Spec, stored: Results) -> str | None:
    """The label that was modelled, where the spec gave 1 or true: that could match a factor's first level."""
    outcome = stored[OutcomeDefinition].first()
    label = outcome.event if outcome else None
    if spec.outcome.event is None or not isinstance(label, str):
        return None
    by_truth = fold(spell(spec.outcome.event)) in _TRUTH_VALUES
    return label if by_truth and fold(label) not in _TRUTH_VALUES else None


@dataclass
class ReleasedSpec:
    """`values` are changed in place, and `notes` say how."""

    values: dict[str, Any]
    settings: Sequence[str]
    stored: Results
    notes: list[str] = field(default_factory=list)
    allow_foreign_values: bool = False

    def _load(self) -> LoadedSpec:
        loaded = load(self.values, self.settings, trusted=False)
        return replace(loaded, allow_foreign_values=self.allow_foreign_values)

    def _set(self, key: str, value: Any) -> None:
        *parents, last = key.split(".")
        part = self.values
        for name in parents:
            if not isinstance(part.get(name), dict):
                part[name] = {}
            part = part[name]
        part[last] = value

    def _allow(self, refusal: RefusedError) -> bool:
        """Returns whether the refusal is one that the version did not make, and has been lifted."""
        if isinstance(refusal, SuspectColumnsError):
            model = self.values["model"] if refusal.key[0] == "model" else self.values["challengers"][refusal.key[1]]
            addition = "".join(f" + {column}" for column in refusal.columns)
            if model["formula"].endswith(addition):
                return False
            model["formula"] += addition
        elif isinstance(refusal, ForeignValueError):
            self.allow_foreign_values = True
        elif isinstance(refusal, OpenChoiceError):
            self._set(".".join(map(str, [*refusal.key, refusal.option])), refusal.plain_choice)
        elif refusal.key[:2] == ("data", "impute") and refusal.key[-1] in self.values["data"].get("impute", {}):
            del self.values["data"]["impute"][refusal.key[-1]]
        else:
            return False
        self.notes.append(f"Version {VERSION} accepted what would now be refused: {refusal}")
        return True

    def load(self, frame: Any) -> LoadedSpec:
        spec = self._load().spec
        for key, value in _old_defaults(spec, self.stored):
            self._set(key, value)
            self.notes.append(f"Recomputed with {key}: {json.dumps(value)}, as was the default in version {VERSION}.")
        if spec.document.min_cell:
            self._set("document.min_cell", 0)
            self.notes.append(
                f"Version {VERSION} withheld less under min_cell. All that the report shows was compared."
            )
        if label := event_by_position(spec, self.stored):
            self._set("outcome.event", label)
        while True:
            loaded = self._load()
            try:
                analysis.open_study(loaded, frame)
            except RefusedError as refusal:
                if self._allow(refusal):
                    continue
            return loaded  # any other refusal is met again, and reported, when the spec is run
