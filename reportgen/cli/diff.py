"""`reportgen diff`: two runs side by side."""

from collections import Counter
from pathlib import Path
from typing import Any

from reportgen.errors import RefusedError
from reportgen.formats import Formats
from reportgen.pipeline.history.follow_up import finding_changes
from reportgen.pipeline.history.history import changed_inputs
from reportgen.results import results_json
from reportgen.results.differences import differences
from reportgen.results.results import Results

# The value that matters most in each table that is listed by default.
_MAIN = {
    "metrics": "value",
    "coefficients": "estimate",
    "stability": "psi",
    "fit": "aic",
    "acceptance": "status",
    "verdict": "",
}


def _read(path: Path) -> Results:
    path = path / "results.json" if path.is_dir() else path
    try:
        return results_json.from_json(path.read_bytes(), str(path))
    except OSError as error:
        raise RefusedError(f"Cannot read {path}: {error.strerror}.") from None


def compare(first: Path, second: Path, *, everything: bool) -> list[str]:
    before, after = _read(first), _read(second)

    def show(value: Any) -> str:
        return Formats()(value, "short" if isinstance(value, float) else "text")

    lines = [
        f"{row['subject']}: {row['before'] or '—'} → {row['after'] or '—'}" for row in changed_inputs(before, after)
    ]
    for row in finding_changes([before, after]):
        lines.append(f"Finding {row['change']} ({row['status']}): ".replace("_", " ") + row["message"])
    rest: Counter[str] = Counter()
    for each in differences(before, after):
        if everything or (each.table in _MAIN and each.column in (_MAIN[each.table], "row")):
            lines.append(
                f"{' '.join(filter(None, [each.table, each.row, each.column]))}: {show(each.before)} → "
                f"{show(each.after)}"
            )
        else:
            rest[each.table] += 1
    return lines + [f"{rest.total():,} more values differ, in {', '.join(rest)}. List them with --all."] * bool(rest)
