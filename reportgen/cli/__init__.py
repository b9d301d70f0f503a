"""The command line. Each command imports what it needs when it runs, so that --help is quick."""

import atexit
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from reportgen.cli import streams
from reportgen.cli.terminal import Terminal
from reportgen.errors import FaultError, RefusedError
from reportgen.pipeline import stopping
from reportgen.pipeline.output_formats import DEFAULT_FORMATS, FORMATS, parse_formats

if TYPE_CHECKING:
    from reportgen.pipeline.job import Ending

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
Settings = Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override a key of the spec.")]
_SHOWN = 50
_ONLY_PRINT = {"check", "schema", "--version"}


class LogFormat(StrEnum):
    TEXT = "text"
    JSON = "json"


@contextmanager
def _handled(terminal: Terminal) -> Iterator[None]:
    try:
        yield
    except (RefusedError, FaultError) as error:
        terminal.say("error", str(error), mark="error", error=True)
        raise typer.Exit(2 if isinstance(error, RefusedError) else 3) from None
    except Exception:
        import traceback

        terminal.say("error", f"This is a fault in reportgen.\n{traceback.format_exc()}", mark="error", error=True)
        raise typer.Exit(3) from None
    finally:
        terminal.end_bar()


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


def _run_one(
    spec: Path, folder: Path, formats: list[str], settings: list[str], jobs: int | None, *, cluster: bool
) -> "Ending":
    from reportgen.render.pdf_process import PdfProcess

    with ExitStack() as stack:
        # The helper starts before the slow imports, which it then overlaps.
        helper = stack.enter_context(PdfProcess()) if jobs != 1 and {"pdf", "brief"} & set(formats) else None
        from reportgen.pipeline.job import run_spec
        from reportgen.study.parallel import Workers

        return run_spec(spec, folder, formats, settings, Workers(jobs, cluster), helper)


@app.command()
def run(
    specs: Annotated[list[Path], typer.Argument(metavar="SPEC...", help="One or more YAML specs.")],
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="DIR", help="Default: reports/<spec name>.")
    ] = None,
    formats: Annotated[str, typer.Option("--format", help=f"Any of {', '.join(FORMATS)}.")] = ",".join(DEFAULT_FORMATS),
    settings: Settings = None,
    jobs: Annotated[int | None, typer.Option(min=1, help="Worker processes. Default: one a core.")] = None,
    cluster: Annotated[str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler to run on.")] = None,
    quiet: Annotated[bool, typer.Option("-q", "--quiet", help="Print errors only.")] = False,
    log: Annotated[LogFormat, typer.Option(help="json prints one object a line.")] = LogFormat.TEXT,
    timings: Annotated[bool, typer.Option("--timings", help="Show where the time goes.")] = False,
) -> None:
    """Analyse and write the report."""
    terminal = Terminal(quiet=quiet, as_json=log is LogFormat.JSON, timings=timings)
    with _handled(terminal), ExitStack() as stack:
        chosen = parse_formats(formats)
        specs = list({spec.resolve(): spec for spec in specs}.values())
        if cluster:
            from reportgen.pipeline.batch import on_cluster

            stack.enter_context(on_cluster(cluster))
        if len(specs) == 1:
            folder = output or Path("reports", specs[0].stem)
            endings = [_run_one(specs[0], folder, chosen, settings or [], jobs, cluster=bool(cluster))]
            terminal.ending(endings[0])
        else:
            from reportgen.pipeline import batch
            from reportgen.study.parallel import Workers

            folder = output or Path("reports")
            running = batch.run_many(specs, folder, chosen, settings or [], Workers(jobs, bool(cluster)))
            endings = []
            for ending in stack.enter_context(closing(running)):
                terminal.ending(ending)
                endings.append(ending)
            index = batch.write_index(folder, endings)
            terminal.say("written", f"Wrote {index}", path=index)
    raise typer.Exit(max(ending.status for ending in endings))


@app.command()
def check(spec: Path, settings: Settings = None) -> None:
    """Read the spec and the data, and print what was understood. Nothing is fitted."""
    with _handled(terminal := Terminal()):
        from reportgen.cli.understood import understood
        from reportgen.spec.load import load

        terminal.say("check", "\n".join(understood(load(spec, settings or []))))


@app.command()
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
    with _handled(terminal := Terminal()):
        from reportgen.pipeline import starter

        spec = output or starter.default_spec(data)
        names = [name.strip() for name in columns.split(",")] if columns else []
        terminal.say("spec", starter.write_starter(data, outcome, event, names, spec))
        terminal.say("written", f"Wrote {spec}. Next: {starter.next_command(spec)}", error=True)


@app.command()
def example(
    name: Annotated[str, typer.Argument(help="doctor_visits, credit, clinical, or a study's name.")] = "doctor_visits",
) -> None:
    """Copy a shipped spec into the working folder."""
    with _handled(terminal := Terminal()):
        from reportgen.pipeline import starter

        spec = starter.write_example(name)
        terminal.say("written", f"Wrote {spec}. Next: {starter.next_command(spec)}")


@app.command()
def verify(report: Path, settings: Settings = None) -> None:
    """Recompute a PDF from its attached spec and the data, and compare. Exits 1 if anything differs."""
    with _handled(terminal := Terminal()):
        from reportgen.pipeline import verify as verifying

        found = verifying.verify(report, settings or [])
        count = len(found.differences)
        if count:
            ending = f"Not verified. Differences: {count:,}."
        elif found.explained:
            ending = "Verified: the verdict stands, and only corrected conventions change any number."
        else:
            ending = "Verified: the report agrees with its spec and data."
        terminal.say("verify", "\n".join([*found.differences[:_SHOWN], *found.explained, *found.notes, ending]))
    raise typer.Exit(bool(count))


@app.command()
def diff(
    before: Annotated[Path, typer.Argument(help="A results file, or a report's folder.")],
    after: Path,
    everything: Annotated[bool, typer.Option("--all", help="List every value that differs.")] = False,
) -> None:
    """Compare two runs' results. Exits 1 if they differ."""
    with _handled(terminal := Terminal()):
        from reportgen.cli.diff import compare

        lines = compare(before, after, everything=everything)
        terminal.say("diff", "\n".join(lines) or "The results are the same.")
    raise typer.Exit(bool(lines))


@app.command()
def schema() -> None:
    """Print the spec's JSON Schema."""
    with _handled(Terminal()):
        import json

        from reportgen.spec.schema import json_schema

        typer.echo(json.dumps(json_schema(), indent=1))


def _require_printed(output: streams.Outlet) -> None:
    """A command whose only product is its text has failed if that was lost. Any other keeps its own status."""
    sys.stdout.flush()
    if output.failure is None or not (sys.argv[1] in _ONLY_PRINT or "--help" in sys.argv):
        return
    if not isinstance(output.failure, BrokenPipeError):  # a reader such as `head` has had enough
        Terminal().say("error", f"Cannot print: {output.failure.strerror}.", mark="error", error=True)
    raise SystemExit(3)


def main() -> None:
    # Idle BLAS threads would spin on the cores that the work needs, and collecting garbage slows imports by a third.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000, 50, 100)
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
            _require_printed(output)
        raise
