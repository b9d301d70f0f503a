"""From a checked spec to its results."""

import datetime
import hashlib
import os
import platform
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

from threadpoolctl import threadpool_limits

from reportgen.document import wording
from reportgen.errors import RefusedError, SpecKey
from reportgen.formats import utf8
from reportgen.pipeline import computing
from reportgen.progress import timed
from reportgen.results.conclude import conclude
from reportgen.results.results import Results
from reportgen.sections.order import SECTIONS
from reportgen.spec.load import LoadedSpec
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


def _code_columns(sections: Mapping[str, Any]) -> list[str]:
    """The columns that sections read as labels, even where they hold numbers."""
    columns = []
    if folds := sections.get("cross_validation"):
        columns.append(folds.fold_column)
    if grades := sections.get("grades"):
        columns += [grades.column, grades.previous]
    return [column for column in columns if column]


def open_study(loaded: LoadedSpec, frame: Any = None, workers: Workers | None = None) -> Study:
    sections: dict[str, Any] = loaded.spec.sections()
    extra: dict[str, SpecKey] = {
        text: ("diagnostics", section.name)
        for section in SECTIONS
        if section.name in sections
        for text in section.expressions(sections[section.name])
    }
    with timed("read"):
        inputs = Inputs(loaded.spec, loaded.folder, extra, _code_columns(sections), frame, loaded.allow_foreign_values)
    for table in inputs.tables.values():
        table.name = loaded.secrets.scrub(table.name)
    with timed("prepare"):
        return Study(inputs, sections.get("cross_validation"), workers, loaded.spec.document.min_cell)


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


def _provenance(loaded: LoadedSpec, study: Study, results: Results, date: str) -> dict[str, Any]:
    spec = loaded.spec
    return {
        "title": spec.title or wording.default_title(results),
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


def analyse(loaded: LoadedSpec, study: Study) -> Results:
    spec = loaded.spec
    date = report_date(loaded)  # first, so that a bad one is refused before the work
    # One BLAS thread is faster on small matrices, and keeps the last digits independent of the machine's cores.
    with threadpool_limits(1):
        study.fit()
        results = computing.compute(loaded, study)
    conclude(
        results,
        criteria=spec.acceptance,
        min_cell=spec.document.min_cell,
        texts=spec.document.texts(),
        word=wording.word,
    )
    results.provenance = _provenance(loaded, study, results, date)
    return results
