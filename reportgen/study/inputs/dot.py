"""The dot in a formula: the columns that it brings in, and those that it leaves out."""

from collections.abc import Collection, Mapping, Sequence

from reportgen.data.typing.identifiers import suspicion
from reportgen.errors import RefusedError
from reportgen.formula import terms
from reportgen.formula.syntax import Name, names, parse, show
from reportgen.formula.terms import Formula
from reportgen.frame import Frame

ANY_OTHER = "(any other column)"  # stands in for the columns of a dot


class SuspectColumnsError(RefusedError):
    """The dot brings in identifiers or free text. The message shows none of their values."""

    def __init__(self, reasons: Mapping[str, str]) -> None:
        self.columns = [show(Name(column)) for column in reasons]
        found = "; ".join(f"{column}, which {reason}" for column, reason in reasons.items())
        super().__init__(
            f"The dot brings in {found}. Write '. - {' - '.join(self.columns)}' to keep such values out of the "
            "report. A column that is a predictor can be named in the formula."
        )


def in_terms(formula: str, dot_columns: Sequence[str] = ()) -> list[str]:
    """The columns that a formula keeps, of those that it names and of `dot_columns`, which its dot stands for."""
    expanded = terms.expand(formula, [*dot_columns, ANY_OTHER])
    return names(*map(parse, expanded.variables))


def refuse_suspects(text: str, formula: Formula, frame: Frame) -> None:
    named = in_terms(text)
    by_dot = [column for column in names(*map(parse, formula.variables)) if column not in named]
    if reasons := {column: why for column in by_dot if (why := suspicion(column, frame[column]))}:
        raise SuspectColumnsError(reasons)


def written_beside_dot(formulas: Mapping[str, str]) -> dict[str, list[str]]:
    """For each model whose formula has a dot, the names written in it."""
    written = {name: names(terms.sides(text)[1]) for name, text in formulas.items()}
    return {name: columns for name, columns in written.items() if "." in columns}


def removed_from_dot(formulas: Mapping[str, str], used: Collection[str]) -> list[str]:
    """The columns that every dot leaves out and nothing else uses, so that it does not matter what they hold."""
    each = written_beside_dot(formulas).values()
    return [name for written in each for name in written if name not in used and all(name in other for other in each)]
