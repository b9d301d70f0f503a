"""A column that holds dates in one source must hold them in all. Its days would otherwise count from another day 0."""

from collections.abc import Collection, Iterable

from reportgen.errors import RefusedError
from reportgen.frame import Frame


def dates_among(frame: Frame, names: Iterable[str]) -> list[str]:
    return [name for name in names if name in frame and frame[name].kind == "date"]


def require_no_new_dates(frame: Frame, names: Iterable[str], dates: Collection[str], earlier: str) -> None:
    """`dates` are those of the columns that held dates in the `earlier` data."""
    for name in dates_among(frame, names):
        if name not in dates:
            raise RefusedError(
                f"Column '{name}' holds dates here, but not in {earlier}. If it holds dates as numbers there, write "
                f"as.Date() around it in the model's formula, and fit the model again."
            )
