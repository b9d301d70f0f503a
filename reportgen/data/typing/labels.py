"""Value labels and declared missing values, which Stata, SPSS and SAS files have, and R files through haven."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from reportgen.data.notes import Note
from reportgen.data.reading import Cells, tidy
from reportgen.data.typing.values import from_objects
from reportgen.frame import Column, fold


def number_labels(labels: Mapping[Any, str]) -> dict[float, str]:
    """Two codes with one label stay two levels. A label of a missing value is dropped."""
    named = {
        float(code): tidy(label)
        for code, label in labels.items()
        if not isinstance(code, str) and not np.isnan(code) and tidy(label)
    }
    uses = Counter(map(fold, named.values()))
    return {code: label if uses[fold(label)] == 1 else f"{label} ({code:.15g})" for code, label in named.items()}


def labelled_text(texts: Sequence[str | None], labels: Mapping[Any, str]) -> Column | Cells:
    """With labels, a category in the order of its codes."""
    if not labels:
        return from_objects(texts, declared=True)
    codes = sorted(set(filter(None, texts)))
    position: dict[str | None, int] = {code: i for i, code in enumerate(codes)}
    positions = np.array([position.get(text, -1) for text in texts], dtype=np.int32)
    return Column(positions, "category", tuple(tidy(labels.get(code) or code) for code in codes))


def declared_missing(name: str, count: int) -> list[Note]:
    return [Note(name, "missing_by_file", cells=count)] if count else []
