"""The two ways in which a run stops on purpose, and the exit status that each gives."""

import difflib
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import IntEnum

SpecKey = tuple[str | int, ...]


class RefusedError(Exception):
    """The spec or the data cannot be used. The message names the cause and the remedy."""

    def __init__(self, message: str, key: SpecKey = ()) -> None:
        super().__init__(message)
        self.key = key


class FaultError(Exception):
    """Something outside the input went wrong: a missing library, a full disk, a server that is down."""


class ExitStatus(IntEnum):
    """From best to worst."""

    OK = 0
    FAILED = 1  # the verdict is a fail, or a comparison found differences
    REFUSED = 2
    FAULT = 3


def explain(error: Exception) -> tuple[ExitStatus, str]:
    """The status and the message with which an error ends a command."""
    if isinstance(error, RefusedError):
        return ExitStatus.REFUSED, str(error)
    if isinstance(error, FaultError):
        return ExitStatus.FAULT, str(error)
    return ExitStatus.FAULT, "This is a fault in reportgen.\n" + "".join(traceback.format_exception(error))


@contextmanager
def at(*key: str | int) -> Iterator[None]:
    """Blame a spec key for any refusal inside the block that names none."""
    try:
        yield
    except RefusedError as refusal:
        refusal.key = refusal.key or key
        raise


def listed(items: Iterable[object], most: int = 12) -> str:
    words = [str(item)[:80] for item in items]
    text = ", ".join(words[:most])
    if len(words) > most:
        text += f" and {len(words) - most} more"
    return text


def suggest(word: str, choices: Iterable[str]) -> str:
    """A "did you mean" where one choice is close, and otherwise the choices."""
    folded = {choice.casefold(): choice for choice in choices}
    if close := difflib.get_close_matches(word.casefold(), folded, n=1):
        return f"Did you mean '{folded[close[0]]}'?"
    return f"Choose from: {listed(folded.values(), 30)}." if folded else "There are none to choose from."


def missing_extra(package: str, extra: str | None) -> FaultError:
    command = f"pip install 'reportgen[{extra}]'" if extra else f"pip install {package}"
    return FaultError(f"This needs {package}, which is not installed. Install it with: {command}")
