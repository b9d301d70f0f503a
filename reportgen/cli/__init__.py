"""The command line, one file a command. Each imports what it needs when it runs, so that --help is quick."""

import atexit
import gc
import os
from typing import Annotated

import typer

from reportgen.cli import check, diff, example, init, run, schema, streams, verify
from reportgen.pipeline import stopping

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for _command in (run.run, check.check, init.init, example.example, verify.verify, diff.diff, schema.schema):
    app.command()(_command)


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"reportgen {version('reportgen')}")
        raise typer.Exit


@app.callback()
def _about(
    _: Annotated[bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")] = False,
) -> None:
    """Validation reports for models of a binary outcome."""


def main() -> None:
    # Idle BLAS threads would spin on the cores that the work needs, and collecting garbage slows imports by a third.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(1_000_000, 50, 100)
    atexit.register(gc.freeze)  # nor is there any point in collecting on the way out
    output = streams.protect()
    stopping.listen()
    try:
        app(prog_name="reportgen")
    except stopping.Stopped:
        stopping.end_children()
        raise
    except SystemExit as ended:
        if not ended.code:
            streams.require_printed(output)
        raise
