"""What the command line prints: text for a person, or one JSON object a line."""

import json
import logging
import sys
from typing import TYPE_CHECKING, Any

from reportgen.formats import is_absent, printable
from reportgen.progress import log

if TYPE_CHECKING:
    from reportgen.pipeline.job import Ending

_COLOURS = {"pass": "green", "warn": "yellow", "fail": "red", "error": "red", "warning": "yellow"}
_VERDICTS = {"no_criteria": "no acceptance criteria were set", "not_assessed": "not assessed"}


class Terminal(logging.Handler):
    def __init__(self, *, quiet: bool = False, as_json: bool = False, timings: bool = False) -> None:
        super().__init__()
        self.quiet, self.as_json = quiet, as_json
        self.bar: Any = None
        log.handlers, log.propagate = [self], False
        log.setLevel(logging.DEBUG if timings else logging.WARNING if quiet else logging.INFO)

    def say(self, event: str, text: str, *, mark: str = "", error: bool = False, **fields: Any) -> None:
        """`text` is never read as markup, and control characters in it do not reach the terminal."""
        import typer

        if self.as_json:
            values = {key: None if is_absent(value) else value for key, value in fields.items()}
            print(json.dumps({"event": event, "message": text.strip(), **values}, default=str), flush=True)
        elif error or not self.quiet:
            label = typer.style(f"{mark.upper():<4} ", fg=_COLOURS.get(mark), bold=True) if mark else ""
            typer.echo(label + printable(text), err=error)

    def emit(self, record: logging.LogRecord) -> None:
        fields = {
            key: getattr(record, key) for key in ("task", "done", "total", "step", "seconds") if hasattr(record, key)
        }
        if "task" in fields and sys.stderr.isatty() and not self.as_json:
            self._advance(**fields)
        elif "step" in fields:
            if fields["seconds"] >= 0.005:
                self.say("timing", f"{fields['seconds']:7.2f} s  {fields['step']}", error=True, **fields)
        else:
            level = record.levelname.lower()
            self.say(
                "progress" if fields else level, record.getMessage(), mark="" if fields else level, error=True, **fields
            )

    def _advance(self, task: str, done: int, total: int) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

        if self.bar is None:
            columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
            self.bar = Progress(*columns, console=Console(stderr=True), transient=True)
            self.bar.add_task(printable(task))
            self.bar.start()
        self.bar.update(self.bar.task_ids[0], completed=done, total=total)
        if done == total:
            self.end_bar()

    def end_bar(self) -> None:
        """It also gives the terminal its cursor back."""
        if self.bar is not None:
            self.bar.stop()
            self.bar = None

    def ending(self, ending: "Ending") -> None:
        from reportgen.pipeline.output import model_replaced
        from reportgen.results.results import shown_status
        from reportgen.sections.order import RULES

        spec = ending.spec
        if ending.verdict:
            verdict = _VERDICTS.get(str(ending.standing), ending.standing)
            self.say(
                "verdict", f"{ending.title}\nVerdict: {verdict}", spec=spec, verdict=ending.verdict, exit=ending.status
            )
        from reportgen.document.findings import about_rule

        for finding in ending.findings:
            fields = {key: value for key, value in finding.items() if key != "message"}
            title = (
                ""
                if self.as_json or finding["rule"] not in RULES
                else f"{about_rule(RULES[finding['rule']], 'title')}. "
            )
            mark = shown_status(finding).replace("_", " ")
            self.say("finding", title + finding["message"], mark=mark, spec=spec, **fields)
        for path in ending.paths:
            self.say("written", f"Wrote {path}", spec=spec, path=path)
        if earlier := ending.earlier_model:
            self.say("model_kept", model_replaced(earlier), mark="note", spec=spec, path=earlier)
        if ending.error:
            named = ending.error if spec in ending.error else f"{spec}: {ending.error}"
            self.say("error", named, mark="error", error=True, spec=spec, exit=ending.status)
