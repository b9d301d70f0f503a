"""One results file for each period, and what changed from one to the next."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from reportgen.errors import RefusedError, at
from reportgen.formats import utf8
from reportgen.pipeline import output
from reportgen.pipeline.history import trends
from reportgen.pipeline.history.follow_up import finding_changes
from reportgen.results import results_json
from reportgen.results.metrics import own_link
from reportgen.results.results import Results
from reportgen.results.tables.history import NOT_REASSESSED
from reportgen.results.untyped import OldRow
from reportgen.spec import periods, tree

_PERIODS_SHOWN = 24


def _stored(folder: Path) -> list[Path]:
    """The periods' files, oldest first."""
    paths = sorted(path for path in folder.glob("*.json") if periods.LABEL.fullmatch(path.stem))
    place = periods.places([path.stem for path in paths])
    return sorted(paths, key=lambda path: place[path.stem])


def _before(period: str, folder: Path) -> list[Path]:
    """The files of the earlier periods, oldest first."""
    paths = _stored(folder)
    labels = [path.stem for path in paths]
    with at("period"):
        periods.require_a_place(period, labels)
    place = periods.places([*labels, period])
    return sorted((path for path in paths if place[path.stem] < place[period]), key=lambda path: place[path.stem])


def _read(path: Path, current: Results) -> Results:
    stored, name = results_json.from_json(path.read_bytes(), str(path)), current.provenance["name"]
    if (other := stored.provenance.get("name")) != name:
        raise RefusedError(
            f"{path.parent} holds the history of '{other}', not of '{name}'. Give each model a folder of its own, as "
            "history/${SPEC} does. If they are one model, give both the same document.id.",
            ("history",),
        )
    stored.provenance["period"] = path.stem
    return stored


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


def _is_folded(results: Results) -> bool:
    """Whether its spec was recorded with long lines folded, which could add a space to a text."""
    recorded = results.provenance["spec"]
    return bool(tree.dump(tree.parse(recorded, "a stored spec").values) != recorded)


def changed_inputs(first: Results, second: Results) -> list[OldRow]:
    before, after = _inputs(first), _inputs(second)
    changed = [key for key in before | after if before.get(key) != after.get(key)]
    if _is_folded(first) or _is_folded(second):
        changed = [key for key in changed if before.get(key, "").split() != after.get(key, "").split()]
    return [{"subject": key, "before": before.get(key, "")[:200], "after": after.get(key, "")[:200]} for key in changed]


def _add_trends(runs: list[Results], results: Results) -> None:
    for number, (series, bounds) in enumerate(trends.followed(results).items(), 1):
        for run in runs:
            results.add(
                "history_trend",
                series=str(number),
                **asdict(series),
                worst=series.takes_worst,
                **bounds,
                period=run.provenance["period"],
                **trends.point(series, bounds, _counterpart(series.sample, results, run), run),
            )


def _add_coefficients(before: Results, results: Results) -> None:
    old, new = (
        {row["name"]: row for row in own_link(run, "coefficients").having("estimate")} for run in (before, results)
    )
    for name, row in (old | new).items():
        then, now = (rows[name]["estimate"] if name in rows else None for rows in (old, new))
        if then is None or now is None or not math.isclose(then, now, rel_tol=1e-7):
            results.add("history_coefficients", name=name, parts=row["parts"], before=then, after=now)


def _still_awaited(older: list[Path], last: Results) -> list[Path]:
    """Of the periods too old to be shown, those since the oldest finding that was not reassessed."""
    waiting = last["history_findings"].where(change=NOT_REASSESSED).column("period")
    place = periods.places([*waiting, *(path.stem for path in older)])
    return [path for path in older if any(place[period] <= place[path.stem] for period in waiting)]


def compare(folder: Path, results: Results) -> None:
    """Add the tables of "Since the last run". Later periods play no part, so a period can be run again."""
    paths = _before(results.provenance["period"], folder)
    earlier = [_read(path, results) for path in paths[1 - _PERIODS_SHOWN :]]
    runs = [*earlier, results]
    for run in runs:
        about = run.provenance
        results.add("history", period=about["period"], verdict=run.standing, date=about["date"], headline=run.headline)
    if not earlier:
        return
    _add_trends(runs, results)
    older = [_read(path, results) for path in _still_awaited(paths[: 1 - _PERIODS_SHOWN], earlier[-1])]
    results.extend("history_findings", finding_changes([*older, *runs]))
    results.extend("history_inputs", changed_inputs(earlier[-1], results))
    _add_coefficients(earlier[-1], results)


@contextmanager
def adding(folder: Path | None, results: Results) -> Iterator[None]:
    """Stage the period's file first, and put it in place only once the block has written the report."""
    if folder is None:
        yield
        return
    target, staged = folder / f"{results.provenance['period']}.json", folder / ".reportgen-period"
    with output.locked(folder, ".reportgen-history.lock"):
        for path in {*_stored(folder)[-1:], *[target] * target.exists()}:
            _read(path, results)
        try:
            output.write_durably(staged, utf8(results_json.to_json(results)))
            yield
            staged.replace(target)
        finally:
            staged.unlink(missing_ok=True)
