"""`reportgen diff`: two runs side by side."""

from collections import Counter
from pathlib import Path

from reportgen.errors import RefusedError
from reportgen.formats import Formats
from reportgen.pipeline.history.follow_up import finding_changes
from reportgen.pipeline.history.inputs import changed_inputs
from reportgen.results import results_json
from reportgen.results.differences import VERDICT, WHOLE_ROW, Difference, differences
from reportgen.results.results import Results
from reportgen.results.tables.conclusions import Acceptance
from reportgen.results.tables.models import Coefficient, FitSummary, MetricValue
from reportgen.results.tables.validation import Shift

# The value that matters most in each table that is listed by default.
_MAIN_COLUMN = {
    MetricValue.table: MetricValue.value.stored_name,
    Coefficient.table: Coefficient.estimate.stored_name,
    Shift.table: Shift.psi.stored_name,
    FitSummary.table: FitSummary.aic.stored_name,
    Acceptance.table: Acceptance.status.stored_name,
}


def _read(path: Path) -> Results:
    path = path / "results.json" if path.is_dir() else path
    try:
        return results_json.from_json(path.read_bytes(), str(path))
    except OSError as error:
        raise RefusedError(f"Cannot read {path}: {error.strerror}.") from None


def _shown(value: object) -> str:
    return Formats()(value, "short" if isinstance(value, float) else "text")


def _matters_most(difference: Difference) -> bool:
    if difference.table in _MAIN_COLUMN:
        return difference.column in (_MAIN_COLUMN[difference.table], WHOLE_ROW)
    return difference.table == VERDICT


def compare(first: Path, second: Path, *, everything: bool) -> list[str]:
    before = _read(first)
    after = _read(second)
    lines = [f"{row.subject}: {row.before or '—'} → {row.after or '—'}" for row in changed_inputs(before, after)]
    for row in finding_changes([before, after]):
        lines.append(f"Finding {row.change} ({row.status}): ".replace("_", " ") + row.message)
    unlisted: Counter[str] = Counter()
    for difference in differences(before, after):
        if everything or _matters_most(difference):
            lines.append(f"{difference.place}: {_shown(difference.before)} → {_shown(difference.after)}")
        else:
            unlisted[difference.table] += 1
    if unlisted:
        lines.append(f"{unlisted.total():,} more values differ, in {', '.join(unlisted)}. List them with --all.")
    return lines
