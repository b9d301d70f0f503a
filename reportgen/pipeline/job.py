"""Run one spec from the command line, and sum up the run whatever happened."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from reportgen.document.findings import about_rule
from reportgen.errors import ExitStatus, explain
from reportgen.pipeline.output_formats import PDF_FORMATS
from reportgen.pipeline.report import Report
from reportgen.progress import timed
from reportgen.render.pdf import NoPdfEngineError
from reportgen.render.pdf_process import PdfProcess
from reportgen.results.findings import Finding
from reportgen.results.metrics import by_construction, headline, measure_in
from reportgen.results.results import Results
from reportgen.spec.load import load
from reportgen.study.parallel import Workers


@dataclass(frozen=True)
class FindingSummary:
    status: str
    shown_status: str
    title: str
    message: str
    log_fields: dict[str, Any]  # as in results.json, without the message


@dataclass(frozen=True)
class HeadlineMeasures:
    """The primary model in the sample under review. A measure that is true by construction is None."""

    sample: str
    is_apparent: bool
    auc: float | None
    calibration_slope: float | None
    observed_expected: float | None


@dataclass
class RunSummary:
    """What the terminal and the index page tell of a run. It is plain data, because a worker process sends it."""

    spec: str
    exit_status: ExitStatus = ExitStatus.OK
    error: str | None = None
    title: str | None = None
    verdict: str | None = None
    standing: str | None = None  # the verdict as a reader is told it
    findings: list[FindingSummary] = field(default_factory=list)
    headline: HeadlineMeasures | None = None
    paths: Sequence[Path] = ()
    earlier_model: Path | None = None

    def record_error(self, status: ExitStatus, message: str) -> None:
        self.exit_status = status
        self.error = message


def _finding_summary(finding: Finding) -> FindingSummary:
    log_fields = finding.published()
    del log_fields[Finding.message.stored_name]
    return FindingSummary(
        status=finding.status,
        shown_status=finding.shown_status,
        title=about_rule(finding.definition, "title"),
        message=finding.message,
        log_fields=log_fields,
    )


def _headline_measures(results: Results) -> HeadlineMeasures | None:
    evaluation = headline(results)
    if evaluation is None:
        return None

    def value(metric: str) -> float | None:
        if by_construction(metric, evaluation.role):
            return None
        return measure_in(results, metric, evaluation.sample).value

    return HeadlineMeasures(
        sample=evaluation.sample,
        is_apparent=evaluation.role == "fitted",
        auc=value("auc"),
        calibration_slope=value("calibration_slope"),
        observed_expected=value("observed_expected"),
    )


def _add_results(summary: RunSummary, report: Report) -> None:
    results = report.results
    summary.title = results.provenance["title"]
    summary.verdict = results.verdict
    summary.standing = results.standing
    summary.findings = [_finding_summary(finding) for finding in results.findings if finding.status != "pass"]
    summary.headline = _headline_measures(results)
    if report.crashed:
        message = f"The section '{report.crashed[0]}' crashed. The rest of the report is in a folder marked as failed."
        summary.record_error(ExitStatus.FAULT, message)
    if results.verdict == "fail":
        summary.exit_status = max(summary.exit_status, ExitStatus.FAILED)


def _write(summary: RunSummary, report: Report, folder: Path, formats: list[str]) -> None:
    try:
        written = report.write_quietly(folder, formats)
    except NoPdfEngineError as error:
        summary.record_error(ExitStatus.FAULT, str(error))
        # The other formats still work, but must not replace a set that has a PDF.
        other_formats = [name for name in formats if name not in PDF_FORMATS]
        if not other_formats or any(folder.glob("*.pdf")):
            return
        written = report.write_quietly(folder, other_formats)
    summary.paths = written.paths
    summary.earlier_model = written.earlier_model


def run_spec(
    spec: Path,
    folder: Path,
    formats: list[str],
    settings: Sequence[str],
    workers: Workers,
    pdf_process: PdfProcess | None = None,
) -> RunSummary:
    summary = RunSummary(str(spec))
    loaded = None
    try:
        with timed("spec"):
            loaded = load(spec, settings)
        report = Report(loaded, None, workers, pdf_process)
        _write(summary, report, folder, formats)
        _add_results(summary, report)
    except MemoryError:
        summary.record_error(ExitStatus.FAULT, "There is not enough memory for this run.")
    except Exception as error:
        summary.record_error(*explain(error))
    if summary.error and loaded:
        summary.error = loaded.secrets.scrub(summary.error)
    return summary
