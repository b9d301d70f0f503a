"""One results file for each period, and what changed from one to the next."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from reportgen.errors import RefusedError
from reportgen.results.acceptance import WHOLE
from reportgen.results.criteria import BOUNDS
from reportgen.results.differences import finding_changes
from reportgen.results.measures import MEASURES, by_construction, measured, own_link
from reportgen.results.results import Results
from reportgen.results.rows import Row, Rows
from reportgen.runs import output
from reportgen.spec import tree
from reportgen.spec.model import PERIOD

_PERIODS_SHOWN = 24
_TRACKED = ("auc", "observed_expected", "calibration_slope", "psi")


def _order(period: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", period)]


def _periods(folder: Path) -> list[Path]:
    return sorted(
        (path for path in folder.glob("*.json") if re.match(PERIOD, path.stem)), key=lambda path: _order(path.stem)
    )


def _read(path: Path, current: Results) -> Results:
    stored, name = Results.from_json(path.read_bytes(), str(path)), current.provenance["name"]
    if (other := stored.provenance.get("name")) != name:
        raise RefusedError(
            f"{path.parent} holds the history of '{other}', not of '{name}'. Give each model a folder of its own, as "
            "history/${SPEC} does. If they are one model, give both the same document.id.",
            ("history",),
        )
    stored.provenance["period"] = path.stem
    return stored


def _value(results: Results, metric: str, sample: str) -> Row:
    rows = measured(results, metric).where(sample=sample)
    row = (
        rows.first(variable="(risk)")
        if metric == "psi"
        else rows.first(declared=True) or rows.first(grade="(all)") or rows.first()
    )
    return {
        key: math.nan if (value := (row or {}).get(name)) is None else value
        for key, name in (("value", MEASURES[metric].column), ("low", "low"), ("high", "high"))
    }


def _series(results: Results) -> dict[tuple[str, str], Row]:
    """The measures with a criterion, then the usual ones, each with today's bounds."""
    criteria = [
        row
        for row in results["acceptance"].where(model="primary")
        if row["subject"] in (None, *WHOLE.values()) or row["subject"].startswith("G = ")
    ]
    series = {(row["metric"], row["sample"]): {key: row[key] for key in BOUNDS} for row in criteria}
    roles = {row["sample"]: row["role"] for row in own_link(results, "evaluations")}
    for sample in results["review"].where(under_review=True).column("sample"):
        for metric in _TRACKED:
            if not by_construction(metric, roles.get(sample)) and math.isfinite(
                _value(results, metric, sample)["value"]
            ):
                series.setdefault((metric, sample), dict.fromkeys(BOUNDS))
    return series


def _counterpart(sample: str, now: Results, then: Results) -> str:
    """The sample under review is compared with the one that was under review then, whatever its name."""
    return then.headline if sample == now.headline and then.headline else sample


def _inputs(results: Results) -> dict[str, str]:
    about = results.provenance
    found = {
        f"Spec: {key}": str(value)
        for key, value in tree.leaves(tree.parse(about["spec"], "a stored spec").values)
        if key not in ("period", "document.date")
    }
    found |= {f"Checksum of the data ({name})": digest[:12] for name, digest in about["data"].items()}
    found |= {f"Checksum of the saved model ({name})": digest[:12] for name, digest in about["models"].items()}
    found |= {
        f"{key.title()} ({row['sample']})": results.formats(row[key], "count")
        for row in results["samples"]
        for key in ("rows", "events")
        if row["sample"] != "cross_validated"
    }
    return found | {"reportgen": about["versions"]["reportgen"]}


def changed_inputs(first: Results, second: Results) -> list[Row]:
    before, after = _inputs(first), _inputs(second)
    changed = (key for key in before | after if before.get(key) != after.get(key))
    return [{"subject": key, "before": before.get(key, "")[:200], "after": after.get(key, "")[:200]} for key in changed]


def compare(folder: Path, results: Results) -> None:
    """Add the tables of "Since the last run". Later periods play no part, so a period can be run again."""
    period, paths = results.provenance["period"], _periods(folder)
    earlier = [
        _read(path, results)
        for path in [path for path in paths if _order(path.stem) < _order(period)][1 - _PERIODS_SHOWN :]
    ]
    runs, series = [*earlier, results], _series(results)
    for run in runs:
        about = run.provenance
        results.add("history", period=about["period"], verdict=run.standing, date=about["date"], headline=run.headline)
    if not earlier:
        return
    for (metric, sample), bounds in series.items():
        for run in runs:
            value = _value(run, metric, _counterpart(sample, results, run))
            results.add(
                "history_trend", metric=metric, sample=sample, **bounds, period=run.provenance["period"], **value
            )
    results.extend("history_findings", finding_changes(earlier[-1], results))
    results.extend("history_inputs", changed_inputs(earlier[-1], results))
    old, new = (
        {row["name"]: row["estimate"] for row in Rows(own_link(run, "coefficients")).having("estimate")}
        for run in runs[-2:]
    )
    for name in old | new:
        if not math.isclose(old.get(name, math.nan), new.get(name, math.nan), rel_tol=1e-7):
            results.add("history_coefficients", name=name, before=old.get(name), after=new.get(name))


@contextmanager
def adding(folder: Path | None, results: Results) -> Iterator[None]:
    """Stage the period's file first, and put it in place only once the block has written the report."""
    if folder is None:
        yield
        return
    target, staged = folder / f"{results.provenance['period']}.json", folder / ".reportgen-period"
    with output.locked(folder, ".reportgen-history.lock"):
        for path in {*_periods(folder)[-1:], *[target] * target.exists()}:
            _read(path, results)
        try:
            output.write_durably(staged, results.to_json().encode())
            yield
            staged.replace(target)
        finally:
            staged.unlink(missing_ok=True)
