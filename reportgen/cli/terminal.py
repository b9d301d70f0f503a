"""What the command line prints: text for a person, or one JSON object a line."""

import json
import logging
import sys
from typing import TYPE_CHECKING, Any, Self

import typer

from reportgen.errors import explain
from reportgen.formats import is_absent, printable
from reportgen.progress import log

if TYPE_CHECKING:
    from rich.progress import Progress

_COLOURS = {"pass": "green", "warn": "yellow", "fail": "red", "error": "red", "warning": "yellow"}
_PROGRESS_FIELDS = ("task", "done", "total", "step", "seconds")  # those that progress.py adds to a record
_SHORTEST_STEP = 0.005  # seconds


class Terminal(logging.Handler):
    """A command runs inside `with Terminal()`, where any error becomes a message and an exit status."""

    def __init__(self, *, quiet: bool = False, as_json: bool = False, timings: bool = False) -> None:
        super().__init__()
        self.quiet = quiet
        self.as_json = as_json
        self._bar: Progress | None = None
        log.handlers = [self]
        log.propagate = False
        if timings:
            log.setLevel(logging.DEBUG)
        elif quiet:
            log.setLevel(logging.WARNING)
        else:
            log.setLevel(logging.INFO)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self._end_bar()
        if isinstance(error, Exception):
            status, message = explain(error)
            self.say_error(message)
            raise typer.Exit(status) from None

    def say(self, event: str, text: str, *, mark: str = "", to_stderr: bool = False, **fields: Any) -> None:
        """`text` is never read as markup, and control characters in it do not reach the terminal."""
        if self.as_json:
            values = {key: None if is_absent(value) else value for key, value in fields.items()}
            print(json.dumps({"event": event, "message": text.strip(), **values}, default=str), flush=True)
        elif to_stderr or not self.quiet:
            label = typer.style(f"{mark.upper():<4} ", fg=_COLOURS.get(mark), bold=True) if mark else ""
            typer.echo(label + printable(text), err=to_stderr)

    def say_error(self, text: str, **fields: Any) -> None:
        self.say("error", text, mark="error", to_stderr=True, **fields)

    def emit(self, record: logging.LogRecord) -> None:
        fields = {key: vars(record)[key] for key in _PROGRESS_FIELDS if key in vars(record)}
        if "step" in fields:
            if fields["seconds"] >= _SHORTEST_STEP:
                self.say("timing", f"{fields['seconds']:7.2f} s  {fields['step']}", to_stderr=True, **fields)
        elif "task" not in fields:
            level = record.levelname.lower()
            self.say(level, record.getMessage(), mark=level, to_stderr=True)
        elif sys.stderr.isatty() and not self.as_json:
            self._advance_bar(**fields)
        else:
            self.say("progress", record.getMessage(), to_stderr=True, **fields)

    def _advance_bar(self, task: str, done: int, total: int) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

        if self._bar is None:
            columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
            self._bar = Progress(*columns, console=Console(stderr=True), transient=True)
            self._bar.add_task(printable(task))
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], completed=done, total=total)
        if done == total:
            self._end_bar()

    def _end_bar(self) -> None:
        """It also gives the terminal its cursor back."""
        if self._bar is not None:
            self._bar.stop()
            self._bar = None
