"""No rule of `data.impute` is ignored in silence.

A saved model is validated as it is used, so it fills gaps by its own rules only, and given risks are never filled.
"""

from collections.abc import Collection, Mapping

from reportgen.data.notes import Note
from reportgen.errors import RefusedError, at
from reportgen.frame import number_text
from reportgen.models.options import ModelOptions
from reportgen.study.options import PRIMARY
from reportgen.study.saved import SavedModel


def _repeats(rule: str | float, own: str | float) -> bool:
    """A model.json holds the median that was learnt, and not that it is one."""
    if isinstance(own, str):
        return rule == "level"
    return rule in ("median", own)


def _check_saved(column: str, rule: str | float, model: str, saved: SavedModel) -> None:
    which = "The saved model" if model == PRIMARY else f"The saved challenger '{model}'"
    if column not in saved.imputed:
        raise RefusedError(
            f"{which} has no rule for gaps in '{column}', and takes none from the spec. Remove this rule to leave "
            "those rows out, or fill them under data.derive with ifelse() and is.na()."
        )
    own = saved.imputed[column]
    if not _repeats(rule, own):
        filling = "a level of their own" if isinstance(own, str) else number_text(own)
        raise RefusedError(
            f"{which} fills gaps in '{column}' with {filling}, and takes no other rule. Remove this one."
        )


def check_rules(
    rules: Mapping[str, str | float],
    models: Mapping[str, ModelOptions],
    columns: Mapping[str, Collection[str]],
    saved: Mapping[str, SavedModel],
) -> list[Note]:
    """Refuses a rule that cannot be is_followed, and notes one that has nothing to do. `columns` are each model's."""
    notes = []
    for column, rule in rules.items():
        users = [name for name in models if column in columns[name]]
        is_followed = any(name not in saved and not models[name].column for name in users)
        with at("data", "impute", column):
            for name in users:
                # The primary model decides the rows, so a gap that it cannot fill reaches no challenger.
                loses_rows = name == PRIMARY and name in saved and column not in saved[name].imputed
                if name in saved and (loses_rows or not is_followed):
                    _check_saved(column, rule, name, saved[name])
                if models[name].column and (name == PRIMARY or not is_followed):
                    raise RefusedError(
                        f"Gaps in the given risks or points '{column}' are never filled. Remove this rule."
                    )
            if not users and models[PRIMARY].column:
                raise RefusedError(
                    f"The model's risks are given, so filling '{column}' changes nothing. Remove this rule."
                )
        if not users:
            notes.append(Note(column, "not_imputed"))
    return notes
