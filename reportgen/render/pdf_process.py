"""A second process that loads the PDF engine while the first reads and fits."""

import contextlib
import gc
import os
import shutil
import signal
import tempfile
from collections.abc import Callable
from multiprocessing import get_context
from multiprocessing.connection import Connection
from typing import Any, Self

from reportgen.errors import FaultError
from reportgen.study.parallel import end_with_parent


def _answer(connection: Connection) -> None:
    from reportgen.render import pdf

    with contextlib.suppress(EOFError, OSError):
        while True:
            arguments = connection.recv()
            try:
                answer: Any = pdf.render(*arguments)
            except Exception as error:
                answer = error
            connection.send(answer)


def _serve(connection: Connection, parent: int, scratch: str) -> None:
    """It lives for one report, so it need not collect garbage, not even on the way out.

    Its temporary files all go to `scratch`, so that it can be stopped at any moment without leaving one behind.
    """

    def leave(*_: object) -> None:
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(0)

    gc.disable()
    tempfile.tempdir = os.environ["TMPDIR"] = scratch
    end_with_parent(parent)
    signal.signal(signal.SIGTERM, leave)
    from reportgen.render import pdf

    with contextlib.suppress(FaultError):  # it is raised again when a PDF is asked for
        pdf.warm_up()
    _answer(connection)
    leave()


class PdfProcess:
    def __enter__(self) -> Self:
        context = get_context("spawn")
        self._scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._connection, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs, os.getpid(), self._scratch.name), daemon=True)
        self._process.start()
        theirs.close()
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._connection.close()
        self._process.join()
        self._scratch.cleanup()

    def start(self, *arguments: Any) -> Callable[[], tuple[bytes, set[str]]]:
        """Takes the arguments of `pdf.render`, and returns a function that waits for its result."""
        with contextlib.suppress(OSError):  # a process that died is reported on waiting
            self._connection.send(arguments)

        def wait() -> tuple[bytes, set[str]]:
            try:
                answer: tuple[bytes, set[str]] | Exception = self._connection.recv()
            except (EOFError, OSError):
                raise FaultError("The process that makes the PDF stopped, perhaps for lack of memory.") from None
            if isinstance(answer, Exception):
                raise answer
            return answer

        return wait
