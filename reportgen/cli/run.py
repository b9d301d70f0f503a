"""`reportgen run`: the report of one spec, or of many with an index page."""

from contextlib import ExitStack, closing
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from reportgen.cli.options import Settings
from reportgen.cli.terminal import Terminal
from reportgen.pipeline.output_formats import DEFAULT_FORMATS, FORMATS, PDF_FORMATS, parse_formats

if TYPE_CHECKING:
    from reportgen.pipeline.job import RunSummary

_VERDICTS = {"no_criteria": "no acceptance criteria were set", "not_assessed": "not assessed"}


class LogFormat(StrEnum):
    TEXT = "text"
    JSON = "json"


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
    with Terminal(quiet=quiet, as_json=log is LogFormat.JSON, timings=timings) as terminal, ExitStack() as stack:
        chosen = parse_formats(formats)
        specs = list({spec.resolve(): spec for spec in specs}.values())
        if cluster:
            from reportgen.pipeline.batch import on_cluster

            stack.enter_context(on_cluster(cluster))
        if len(specs) == 1:
            folder = output or Path("reports", specs[0].stem)
            status = _run_one(terminal, specs[0], folder, chosen, settings or [], jobs, cluster=bool(cluster))
        else:
            folder = output or Path("reports")
            status = _run_many(terminal, specs, folder, chosen, settings or [], jobs, cluster=bool(cluster))
    raise typer.Exit(status)


def _run_one(
    terminal: Terminal,
    spec: Path,
    folder: Path,
    formats: list[str],
    settings: list[str],
    jobs: int | None,
    *,
    cluster: bool,
) -> int:
    from reportgen.render.pdf_process import PdfProcess

    with ExitStack() as stack:
        pdf_process = None
        if jobs != 1 and PDF_FORMATS.intersection(formats):
            # It starts before the slow imports, which it then overlaps.
            pdf_process = stack.enter_context(PdfProcess())
        from reportgen.pipeline.job import run_spec
        from reportgen.study.parallel import Workers

        summary = run_spec(spec, folder, formats, settings, Workers(jobs, cluster=cluster), pdf_process)
    _print_summary(terminal, summary)
    return summary.exit_status


def _run_many(
    terminal: Terminal,
    specs: list[Path],
    folder: Path,
    formats: list[str],
    settings: list[str],
    jobs: int | None,
    *,
    cluster: bool,
) -> int:
    from reportgen.pipeline import batch, index_page
    from reportgen.study.parallel import Workers

    summaries = []
    with closing(batch.run_many(specs, folder, formats, settings, Workers(jobs, cluster=cluster))) as runs:
        for summary in runs:
            _print_summary(terminal, summary)
            summaries.append(summary)
    index = index_page.write_index(folder, summaries)
    terminal.say("written", f"Wrote {index}", path=index)
    return max(summary.exit_status for summary in summaries)


def _print_summary(terminal: Terminal, summary: "RunSummary") -> None:
    from reportgen.pipeline.output import model_replaced

    spec = summary.spec
    if summary.standing:
        text = f"{summary.title}\nVerdict: {_VERDICTS.get(summary.standing, summary.standing)}"
        terminal.say("verdict", text, spec=spec, verdict=summary.verdict, exit=summary.exit_status)
    for finding in summary.findings:
        text = finding.message
        if finding.title and not terminal.as_json:
            text = f"{finding.title}. {text}"
        terminal.say("finding", text, mark=finding.shown_status.replace("_", " "), spec=spec, **finding.log_fields)
    for path in summary.paths:
        terminal.say("written", f"Wrote {path}", spec=spec, path=path)
    if earlier := summary.earlier_model:
        terminal.say("model_kept", model_replaced(earlier), mark="note", spec=spec, path=earlier)
    if summary.error:
        text = summary.error if spec in summary.error else f"{spec}: {summary.error}"
        terminal.say_error(text, spec=spec, exit=summary.exit_status)
