"""`reportgen diff`: whether two runs' results differ."""

from pathlib import Path
from typing import Annotated

import typer

from reportgen.cli.terminal import Terminal
from reportgen.errors import ExitStatus


def diff(
    before: Annotated[Path, typer.Argument(help="A results file, or a report's folder.")],
    after: Path,
    everything: Annotated[bool, typer.Option("--all", help="List every value that differs.")] = False,
) -> None:
    """Compare two runs' results. Exits 1 if they differ."""
    with Terminal() as terminal:
        from reportgen.pipeline.diff import compare

        lines = compare(before, after, everything=everything)
        terminal.say("diff", "\n".join(lines) or "The results are the same.")
    if lines:
        raise typer.Exit(ExitStatus.FAILED)
