"""How the command line and its workers stop on a signal. The Python API leaves signals to its caller."""

import atexit
import multiprocessing
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_ECHO = 3  # seconds in which a second signal is the same request: a supervisor often signals a process and its group


class Stopped(SystemExit):
    """Unwinds a run, so that every block removes what it had begun."""


@dataclass
class _State:
    received: int | None = None
    when: float = 0
    holds: int = 0


_state = _State()


def raise_if_stopped() -> None:
    if _state.received and not _state.holds:
        raise Stopped(128 + _state.received)


def _stop(number: int, _: object) -> None:
    if _state.received and time.monotonic() < _state.when + _ECHO:
        return
    _state.received = number
    _state.when = time.monotonic()
    raise_if_stopped()


def pass_on() -> None:
    """Die of the signal that was received, if any. That is how a shell knows to end its loop too."""
    if _state.received:
        end_children()
        signal.signal(_state.received, signal.SIG_DFL)
        signal.raise_signal(_state.received)


def listen() -> None:
    """From now on a signal raises `Stopped`, unless it was ignored before, as under nohup.

    Call it first, so that the libraries have tidied up by the time that the signal is passed on.
    """
    atexit.register(pass_on)
    for each in _SIGNALS:
        if signal.getsignal(each) != signal.SIG_IGN:
            signal.signal(each, _stop)


@contextmanager
def held() -> Iterator[None]:
    """A stop waits for the end of the block, so that a set of files is put in place whole."""
    raise_if_stopped()  # a library may have swallowed the exception
    _state.holds += 1
    try:
        yield
    finally:
        _state.holds -= 1
        raise_if_stopped()


def end_children() -> None:
    while children := multiprocessing.active_children():
        for child in children:
            child.terminate()
        children[0].join(1)
