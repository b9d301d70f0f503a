"""A spec's T and F, written in full once the data is known to have no such column."""

from collections.abc import Collection
from typing import TypeVar

from reportgen.errors import RefusedError
from reportgen.formula.short_truths import SHORT_TRUTHS, spelt_out
from reportgen.models.options import ModelOptions
from reportgen.options import Options
from reportgen.study.options import StudyOptions

_Part = TypeVar("_Part", bound=Options)


def _in_keys(part: _Part, letter: str, *keys: str) -> _Part:
    texts = {key: spelt_out(getattr(part, key), letter) for key in keys if getattr(part, key)}
    return part.model_copy(update=texts)


def _in_model(model: ModelOptions, letter: str) -> ModelOptions:
    model = _in_keys(model, letter, "formula")
    if not model.keep:
        return model
    return model.model_copy(update={"keep": [spelt_out(term, letter) for term in model.keep]})


def with_truth_for(letter: str, options: StudyOptions) -> StudyOptions:
    derive = {name: spelt_out(text, letter) for name, text in options.data.derive.items()}
    return options.model_copy(
        update={
            "data": _in_keys(options.data, letter, "filter").model_copy(update={"derive": derive}),
            "model": _in_model(options.model, letter),
            "challengers": {name: _in_model(model, letter) for name, model in options.challengers.items()},
            "samples": {name: _in_keys(sample, letter, "where", "filter") for name, sample in options.samples.items()},
        }
    )


def uses_as_value(letter: str, options: StudyOptions) -> bool:
    return letter in SHORT_TRUTHS and with_truth_for(letter, options).model_dump() != options.model_dump()


def require_plain_meaning(options: StudyOptions, header: Collection[str]) -> None:
    """Names are matched whatever their case, so T would read a column t where R reads TRUE."""
    for letter, word in zip(SHORT_TRUTHS, ("TRUE", "FALSE"), strict=True):
        is_column = letter in header or letter in options.data.derive
        if letter.lower() in header and not is_column and uses_as_value(letter, options):
            raise RefusedError(
                f"{letter} can mean {word} or the column '{letter.lower()}'. Write the one that you mean.", ("data",)
            )
