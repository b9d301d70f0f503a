"""From a checked spec to its results."""

import datetime
import hashlib
import os
import platform
from importlib.metadata import version
from typing import Any

from threadpoolctl import threadpool_limits

from reportgen.document import wording
from reportgen.errors import RefusedError, SpecKey
from reportgen.formats import Formats, utf8
from reportgen.pipeline import computing
from reportgen.progress import timed
from reportgen.results import acceptance, privacy, quotes, review, verdict
from reportgen.results.results import Results
from reportgen.sections.order import SECTIONS
from reportgen.spec.load import LoadedSpec
from reportgen.spec.model import Spec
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


def open_study(loaded: LoadedSpec, frame: Any = None, workers: Workers | None = None) -> Study:
    sections: dict[str, Any] = loaded.spec.sections()
    extra: dict[str, SpecKey] = {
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


def _conclude(spec: Spec, results: Results) -> None:
    """Conclusions are drawn from the full numbers. All that repeats a number comes after the withholding."""
    review.only_describe_the_reference(results)
    first_tables = {entry["name"]: entry.pop("_first") for entry in results["sections"] if "_first" in entry}
    crashed = bool(results["sections"].where(status="failed"))
    judgements = verdict.judge(spec.acceptance, results)
    if crashed:
        results.verdict = "fail"  # some of the evidence is missing
    if spec.document.min_cell:
        privacy.withhold(results, spec.document.min_cell)
        for entry in results["sections"].where(status="shown"):
            if entry["name"] in first_tables and not results[first_tables[entry["name"]]]:
                entry.update(status="left_out", cause="withheld")
    acceptance.add_acceptance(judgements, results)
    results.rank_findings()
    wording.word(results)
    quotes.add_quotes(spec.document.texts(), results, strict=not crashed)


def analyse(loaded: LoadedSpec, study: Study) -> Results:
    spec = loaded.spec
    results = Results(spec.thresholds, Formats(spec.document.min_cell))
    date = report_date(loaded)
    # One BLAS thread is faster on small matrices, and keeps the last digits independent of the machine's cores.
    with threadpool_limits(1):
        study.fit()
        computing.compute(loaded, study, results)
    _conclude(spec, results)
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
