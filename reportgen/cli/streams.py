"""Standard output and error for the command line. A stream that is full, closed or cut off never stops a run."""

import io
import os
import sys
from typing import Any, TextIO

from reportgen.cli.terminal import Terminal
from reportgen.errors import ExitStatus

_ONLY_PRINT = {"check", "schema", "--version"}
_STDOUT = 1
_STDERR = 2


class Outlet(io.FileIO):
    """It drops what cannot be written, and keeps the reason."""

    failure: OSError | None = None

    def write(self, content: Any) -> int:
        try:
            return super().write(content) or 0  # None, from a pipe that does not block, means "try again"
        except OSError as error:
            self.failure = error
            return len(content)


def _occupy_closed_descriptors() -> None:
    """Otherwise the next file to be opened would take a stream's place, and receive its text.

    The stand-in is opened for reading, so that writing to it fails as it did before.
    """
    while (descriptor := os.open(os.devnull, os.O_RDONLY)) <= _STDERR:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)


def _text_stream(outlet: Outlet, original: TextIO | None) -> TextIO:
    encoding = original.encoding if original else "utf-8"
    return io.TextIOWrapper(io.BufferedWriter(outlet), encoding, "backslashreplace", line_buffering=True)


def protect() -> Outlet:
    """Replace both streams, for all code in the process. Returns the outlet of standard output."""
    _occupy_closed_descriptors()
    output = Outlet(_STDOUT, "w", closefd=False)
    sys.stdout = _text_stream(output, sys.stdout)
    sys.stderr = _text_stream(Outlet(_STDERR, "w", closefd=False), sys.stderr)
    return output


def require_printed(output: Outlet) -> None:
    """A command whose only product is its text has failed if that was lost. Any other keeps its own status."""
    sys.stdout.flush()
    if output.failure is None:
        return
    if sys.argv[1] in _ONLY_PRINT or "--help" in sys.argv:
        if not isinstance(output.failure, BrokenPipeError):  # a reader such as `head` has had enough
            Terminal().say_error(f"Cannot print: {output.failure.strerror}.")
        raise SystemExit(ExitStatus.FAULT)
