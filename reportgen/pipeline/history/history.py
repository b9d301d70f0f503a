"""One results file for each period, and what changed from one to the next."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from reportgen.errors import RefusedError, at
from reportgen.formats import utf8
from reportgen.pipeline import output
from reportgen.pipeline.history import trends
from reportgen.pipeline.history.follow_up import finding_changes
from reportgen.pipeline.history.inputs import changed_inputs
from reportgen.results import results_json
from reportgen.results.metrics import own_link
from reportgen.results.results import Results
from reportgen.results.tables.history import NOT_REASSESSED, ChangedCoefficient, FindingChange, Period
from reportgen.results.tables.models import Coefficient
from reportgen.spec import periods

_PERIODS_SHOWN = 24
_SAME_COEFFICIENT = 1e-7  # relative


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
    stored = results_json.from_json(path.read_bytes(), str(path))
    name = current.provenance["name"]
    if (other := stored.provenance["name"]) != name:
        raise RefusedError(
            f"{path.parent} holds the history of '{other}', not of '{name}'. Give each model a folder of its own, as "
            "history/${SPEC} does. If they are one model, give both the same document.id.",
            ("history",),
        )
    stored.provenance["period"] = path.stem
    return stored


def _changed_coefficients(earlier: Results, now: Results) -> Iterator[ChangedCoefficient]:
    def by_name(run: Results) -> dict[str, Coefficient]:
        return {row.name: row for row in own_link(run, Coefficient).having(Coefficient.estimate)}

    old = by_name(earlier)
    new = by_name(now)
    for name, row in (old | new).items():
        before = old[name].estimate if name in old else None
        after = new[name].estimate if name in new else None
        if before is None or after is None or not math.isclose(before, after, rel_tol=_SAME_COEFFICIENT):
            yield ChangedCoefficient(name=name, parts=row.parts, before=before, after=after)


def _still_awaited(older: list[Path], last: Results) -> list[Path]:
    """Of the periods too old to be shown, those since the oldest finding that was not reassessed."""
    waiting = last[FindingChange].where(FindingChange.change == NOT_REASSESSED).column(FindingChange.period)
    place = periods.places([*waiting, *(path.stem for path in older)])
    return [path for path in older if any(place[period] <= place[path.stem] for period in waiting)]


def compare(folder: Path, results: Results) -> None:
    """Add the tables of "Since the last run". Later periods play no part, so a period can be run again."""
    paths = _before(results.provenance["period"], folder)
    first_shown = 1 - _PERIODS_SHOWN
    earlier = [_read(path, results) for path in paths[first_shown:]]
    runs = [*earlier, results]
    for run in runs:
        about = run.provenance
        results.add(Period(period=about["period"], verdict=run.standing, date=about["date"], headline=run.headline))
    if not earlier:
        return
    last = earlier[-1]
    older = [_read(path, results) for path in _still_awaited(paths[:first_shown], last)]
    results.extend(trends.points(runs))
    results.extend(finding_changes([*older, *runs]))
    results.extend(changed_inputs(last, results))
    results.extend(_changed_coefficients(last, results))


@contextmanager
def adding(folder: Path | None, results: Results) -> Iterator[None]:
    """Stage the period's file first, and put it in place only once the block has written the report."""
    if folder is None:
        yield
        return
    target = folder / f"{results.provenance['period']}.json"
    staged = folder / ".reportgen-period"
    with output.locked(folder, ".reportgen-history.lock"):
        # Reading refuses another model's file.
        for latest in _stored(folder)[-1:]:
            _read(latest, results)
        if target.exists():
            _read(target, results)
        try:
            output.write_durably(staged, utf8(results_json.to_json(results)))
            yield
            staged.replace(target)
        finally:
            staged.unlink(missing_ok=True)
