"""Run one spec from the command line, and say how it ended whatever happened."""

import traceback
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from reportgen.errors import FaultError, RefusedError
from reportgen.pipeline.report import Report
from reportgen.progress import timed
from reportgen.render.pdf import NoPdfEngineError
from reportgen.render.pdf_process import PdfProcess
from reportgen.results.metrics import headline, measured
from reportgen.spec.load import load
from reportgen.study.parallel import Workers


@dataclass
class Ending:
    spec: str
    status: int = 0
    error: str | None = None
    title: str | None = None
    verdict: str | None = None
    standing: str | None = None  # the verdict as a reader is told it
    findings: list[dict[str, Any]] = field(default_factory=list)
    headline: dict[str, Any] = field(default_factory=dict)
    paths: Sequence[Path] = ()
    earlier_model: Path | None = None


def _write(report: Report, folder: Path, formats: list[str], ending: Ending) -> None:
    written = report.write_quietly(folder, formats)
    ending.paths = written.paths
    ending.earlier_model = written.earlier_model


def _describe(report: Report, ending: Ending) -> None:
    results = report.results
    ending.title, ending.verdict = results.provenance["title"], results.verdict
    ending.standing = results.standing
    ending.findings = [row.published() for row in results.findings if row["status"] != "pass"]
    if best := headline(results):
        values = {
            metric: measured(results, metric).first(sample=best["sample"])
            for metric in ("auc", "calibration_slope", "observed_expected")
        }
        ending.headline = {**best, **{metric: row and row["value"] for metric, row in values.items()}}
    if report.crashed:
        ending.status, ending.error = (
            3,
            f"The section '{report.crashed[0]}' crashed. The rest of the report is in a folder marked as failed.",
        )
    ending.status = max(ending.status, int(results.verdict == "fail"))


def run_spec(
    spec: Path,
    folder: Path,
    formats: list[str],
    settings: Sequence[str],
    workers: Workers,
    helper: PdfProcess | None = None,
) -> Ending:
    ending, loaded = Ending(str(spec)), None
    try:
        with timed("spec"):
            loaded = load(spec, settings)
        report = Report(loaded, None, workers, helper)
        try:
            _write(report, folder, formats, ending)
        except NoPdfEngineError as error:
            ending.status, ending.error = 3, str(error)
            # The other formats still work, but must not replace a set that has a PDF.
            others = [name for name in formats if name not in ("pdf", "brief")]
            if others and not any(folder.glob("*.pdf")):
                _write(report, folder, others, ending)
        _describe(report, ending)
    except (RefusedError, FaultError) as error:
        ending.status, ending.error = 2 if isinstance(error, RefusedError) else 3, str(error)
    except MemoryError:
        ending.status, ending.error = 3, "There is not enough memory for this run."
    except Exception:
        ending.status, ending.error = 3, f"This is a fault in reportgen.\n{traceback.format_exc()}"
    if ending.error and loaded:
        ending.error = loaded.secrets.scrub(ending.error)
    return ending
