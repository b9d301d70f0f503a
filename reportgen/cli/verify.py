"""`reportgen verify`: whether a PDF agrees with its spec and data."""

from pathlib import Path

import typer

from reportgen.cli.options import Settings
from reportgen.cli.terminal import Terminal
from reportgen.errors import ExitStatus

_MOST_DIFFERENCES = 50


def verify(report: Path, settings: Settings = None) -> None:
    """Recompute a PDF from its attached spec and the data, and compare. Exits 1 if anything differs."""
    with Terminal() as terminal:
        from reportgen.pipeline import verify as verifying

        found = verifying.verify(report, settings or [])
        if found.differences:
            conclusion = f"Not verified. Differences: {len(found.differences):,}."
        elif found.explained:
            conclusion = "Verified: the verdict stands, and only corrected conventions change any number."
        else:
            conclusion = "Verified: the report agrees with its spec and data."
        lines = [*found.differences[:_MOST_DIFFERENCES], *found.explained, *found.notes, conclusion]
        terminal.say("verify", "\n".join(lines))
    if found.differences:
        raise typer.Exit(ExitStatus.FAILED)
