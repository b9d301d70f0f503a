"""`reportgen init`: a first spec for a data file."""

from pathlib import Path
from typing import Annotated

import typer

from reportgen.cli.terminal import Terminal


def init(
    data: Annotated[str, typer.Argument(help="A data file, or a folder of Parquet files.")],
    outcome: Annotated[str, typer.Option(metavar="COLUMN", help="The column to predict.")],
    event: Annotated[str | None, typer.Option(metavar="VALUE", help="The outcome's value that is the event.")] = None,
    columns: Annotated[
        str | None, typer.Option(metavar="A,B,C", help="The names of all columns, for a file without a header.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="SPEC", help="Default: <data name>.yaml.")
    ] = None,
) -> None:
    """Write a short commented spec that runs as it is."""
    with Terminal() as terminal:
        from reportgen.pipeline import starter

        spec = output or starter.default_spec(data)
        names = [name.strip() for name in columns.split(",")] if columns else []
        terminal.say("spec", starter.write_starter(data, outcome, event, names, spec))
        terminal.say("written", f"Wrote {spec}. Next: {starter.next_command(spec)}", to_stderr=True)
