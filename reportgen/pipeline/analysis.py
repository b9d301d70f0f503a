"""From a checked spec to its results."""

import datetime
import hashlib
import os
import platform
import traceback
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

from threadpoolctl import threadpool_limits

from reportgen.errors import FaultError, Key, RefusedError
from reportgen.formats import Formats, utf8
from reportgen.progress import log, timed
from reportgen.results import acceptance, privacy, quotes, review, verdict
from reportgen.results.results import Results
from reportgen.results.rows import Rows
from reportgen.section import NotApplicableError, Section
from reportgen.sections.order import SECTIONS
from reportgen.spec.load import LoadedSpec
from reportgen.spec.model import Spec
from reportgen.stats.sample_size import distinct_outcomes
from reportgen.study.inputs.inputs import Inputs
from reportgen.study.parallel import Workers
from reportgen.study.study import Study

_LIBRARIES = (
    "reportgen",
    "numpy",
    "scipy",
    "statsmodels",
    "pyarrow",
    "pyreadstat",
    "weasyprint",
    "jinja2",
)
_ESSENTIAL = ("data", "models")
_IN_SUMMARY = ("discrimination", "calibration")


def open_study(loaded: LoadedSpec, frame: Any = None, workers: Workers | None = None) -> Study:
    sections: dict[str, Any] = loaded.spec.sections()
    extra: dict[str, Key] = {
        text: ("diagnostics", section.name)
        for section in SECTIONS
        if section.name in sections
        for text in section.expressions(sections[section.name])
    }
    folds, grades = sections.get("cross_validation"), sections.get("grades")
    codes = [folds and folds.fold_column, grades and grades.column, grades and grades.previous]
    with timed("read"):
        inputs = Inputs(
            loaded.spec, loaded.folder, extra, list(filter(None, codes)), frame, loaded.allow_foreign_values
        )
    for table in inputs.tables.values():
        table.name = loaded.secrets.scrub(table.name)
    with timed("prepare"):
        return Study(inputs, folds, workers, loaded.spec.document.min_cell)


def report_date(loaded: LoadedSpec) -> str:
    if loaded.spec.document.date:
        return loaded.spec.document.date.isoformat()
    epoch = os.environ.get("SOURCE_DATE_EPOCH")
    try:
        moment = (
            datetime.datetime.fromtimestamp(int(epoch), datetime.UTC) if epoch else datetime.datetime.now(datetime.UTC)
        )
    except (ValueError, OverflowError, OSError):
        raise RefusedError(f"SOURCE_DATE_EPOCH must be seconds since 1970, and is '{epoch}'.") from None
    return moment.date().isoformat()


def versions() -> dict[str, str]:
    return {name: version(name) for name in _LIBRARIES} | {"python": platform.python_version()}


def sha256(text: str) -> str:
    return hashlib.sha256(utf8(text)).hexdigest()


def mark_failed(name: str, results: Results, loaded: LoadedSpec) -> None:
    """Call it while handling the exception. It leaves the verdict alone, which a crash in presenting cannot touch."""
    log.error("The section '%s' crashed:\n%s", name, loaded.secrets.scrub(traceback.format_exc()))
    results["sections"].where(name=name)[0].update(status="failed", reason="It crashed. This is a fault in reportgen.")
    results.flag("section_failed", subject=name)
    results.rank_findings()


def _compute(section: Section, study: Study, chosen: Mapping[str, Any], results: Results, loaded: LoadedSpec) -> None:
    shown = section.name in chosen
    entry = results.add(
        "sections", name=section.name, title=section.title, status="shown" if shown else "hidden", reason=None
    )
    if section.compute is None:
        return
    sizes, findings = {name: len(rows) for name, rows in results.tables.items()}, len(results.findings)
    try:
        with timed(section.name):
            section.compute(study, chosen[section.name] if shown else section.options and section.options(), results)
    except NotApplicableError as reason:
        entry.update(status="left_out" if shown else "hidden", reason=str(reason) if shown else None)
    except (RefusedError, FaultError, MemoryError):
        raise
    except Exception:
        if section.name in _ESSENTIAL:
            raise
        results.tables = {name: Rows(results.tables[name][:size]) for name, size in sizes.items()}
        del results.findings[findings:]
        mark_failed(section.name, results, loaded)
        return
    if not shown and section.name not in _IN_SUMMARY:
        del results.findings[findings:]


def _clustered(study: Study) -> dict[str, tuple[float, float]]:
    return {
        each.whole.name: distinct_outcomes(each.y, each.sample.weights, each.sample.clusters)
        for each in study.evaluations(study.primary)
        if each.sample.clusters is not None
    }


def _compute_all(loaded: LoadedSpec, study: Study, results: Results) -> dict[str, str]:
    """Returns the first table that each section wrote."""
    spec, chosen = loaded.spec, loaded.spec.sections()
    first_tables = {}
    for section in (each for each in SECTIONS if each.name in chosen or each.always_computed):
        earlier = {"sections", *results.tables}
        _compute(section, study, chosen, results, loaded)
        if written := [name for name in results.tables if name not in earlier]:
            first_tables[section.name] = written[0]
        if section.name == "models":  # the sections that follow ask which samples are judged
            named = [each.sample for each in spec.acceptance]
            review.settle(results, spec.headline, spec.reference_sample, named, _clustered(study))
    review.only_describe_the_reference(results)
    return first_tables


def _conclude(spec: Spec, results: Results, first_tables: Mapping[str, str]) -> None:
    """Conclusions are drawn from the full numbers. All that repeats a number comes after the withholding."""
    crashed = bool(results["sections"].where(status="failed"))
    judgements = verdict.judge(spec.acceptance, results)
    if crashed:
        results.verdict = "fail"  # some of the evidence is missing
    if spec.document.min_cell:
        privacy.withhold(results, spec.document.min_cell)
        for entry in results["sections"].where(status="shown"):
            if entry["name"] in first_tables and not results[first_tables[entry["name"]]]:
                entry.update(status="left_out", reason="Its numbers are withheld to protect small counts.")
    acceptance.add_acceptance(judgements, results)
    quotes.add_quotes(spec.document.texts(), results, strict=not crashed)
    results.rank_findings()


def analyse(loaded: LoadedSpec, study: Study) -> Results:
    spec = loaded.spec
    results = Results(spec.thresholds, Formats(spec.document.min_cell))
    date = report_date(loaded)
    # One BLAS thread is faster on small matrices, and keeps the last digits independent of the machine's cores.
    with threadpool_limits(1):
        study.fit()
        first_tables = _compute_all(loaded, study, results)
    _conclude(spec, results, first_tables)
    results.provenance = {
        "title": spec.title or f"Model of {results['outcome'][0]['label']}",
        "name": spec.document.id or loaded.name,
        "date": date,
        "period": spec.period or date,
        "profile": spec.profile,
        "seed": spec.seed,
        "data": {name: table.sha256 for name, table in study.inputs.tables.items()},
        "models": {name: sha256(saved.to_json()) for name, saved in study.inputs.saved.items()},
        "spec_sha256": sha256(loaded.recorded),
        "spec": loaded.recorded,
        "versions": versions(),
    }
    return results
