"""What went into one run and not into another: the spec, the data, a saved model, and the version."""

from collections.abc import Iterator
from typing import Literal

from reportgen.document import words
from reportgen.results.results import Results
from reportgen.results.tables.data import SampleCounts
from reportgen.results.tables.history import ChangedInput
from reportgen.sections.validation import changes
from reportgen.spec import tree
from reportgen.study.options import CROSS_VALIDATED

# Its kind, and the key, sample or model that it belongs to.
_Input = tuple[Literal["spec", "data", "model", "rows", "events", "version"], str]
_NEW_IN_EVERY_PERIOD = ("period", "document.date")
_CHECKSUM_DIGITS = 12
_MOST_CHARACTERS = 200


def _inputs(results: Results) -> Iterator[tuple[_Input, str]]:
    about = results.provenance
    for key, value in tree.leaves(tree.parse(about["spec"], "a stored spec").values):
        if key not in _NEW_IN_EVERY_PERIOD:
            yield ("spec", key), str(value)
    for sample, digest in about["data"].items():
        yield ("data", sample), digest[:_CHECKSUM_DIGITS]
    for model, digest in about["models"].items():
        yield ("model", model), digest[:_CHECKSUM_DIGITS]
    for counts in results[SampleCounts].where(SampleCounts.sample != CROSS_VALIDATED):
        yield ("rows", counts.sample), results.formats(counts.rows, "count")
        yield ("events", counts.sample), results.formats(counts.events, "count")
    yield ("version", "reportgen"), about["versions"]["reportgen"]


def _is_folded(results: Results) -> bool:
    """Whether its spec was recorded with long lines folded, which could add a space to a text."""
    recorded = results.provenance["spec"]
    return bool(tree.dump(tree.parse(recorded, "a stored spec").values) != recorded)


def changed_inputs(first: Results, second: Results) -> list[ChangedInput]:
    before = dict(_inputs(first))
    after = dict(_inputs(second))
    changed = [key for key in before | after if before.get(key) != after.get(key)]
    if _is_folded(first) or _is_folded(second):
        changed = [key for key in changed if before.get(key, "").split() != after.get(key, "").split()]
    return [
        ChangedInput(
            subject=words.render(changes.SECTION.name, "input", kind=kind, name=name),
            before=before.get((kind, name), "")[:_MOST_CHARACTERS],
            after=after.get((kind, name), "")[:_MOST_CHARACTERS],
        )
        for kind, name in changed
    ]
