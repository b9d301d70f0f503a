"""The measures that a history follows: the number that decides each criterion, and then the usual ones."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from reportgen.document.criteria import subject
from reportgen.formats import is_absent
from reportgen.results.acceptance import fair_style
from reportgen.results.criteria import BOUNDS, Criterion
from reportgen.results.metrics import METRICS, by_construction, covered, own_link
from reportgen.results.results import Results
from reportgen.results.rules import SEVERITY
from reportgen.results.untyped import OldRow, OldRows

_USUAL = {"auc": None, "observed_expected": None, "calibration_slope": None, "psi": "(risk)"}
_TIGHTEST = {"min": max, "warn_min": max, "max": min, "warn_max": min}


@dataclass(frozen=True)
class Series:
    """`pick` is the variable, grade or G that a criterion names."""

    metric: str
    model: str
    sample: str
    pick: str | int | None

    @property
    def takes_worst(self) -> bool:
        return self.pick is None and METRICS[self.metric].table.table in ("stability", "grades")


def _covered(series: Series, sample: str, run: Results) -> OldRows:
    return covered(run, series.metric, series.model, sample, series.pick)


def _of_criteria(now: Results) -> dict[Series, OldRow]:
    """Criteria on the same number share a series, with the tightest of their bounds."""
    only_the_risk = now["stability"].distinct("variable") == ["(risk)"]
    criteria: dict[Series, OldRows] = {}
    for row in now["acceptance"]:
        pick = "(risk)" if row["metric"] == "psi" and only_the_risk else row["pick"]
        criteria.setdefault(Series(row["metric"], row["model"], row["sample"], pick), OldRows()).append(row)
    return {
        series: {key: _TIGHTEST[key](rows.having(key).column(key), default=None) for key in BOUNDS}
        for series, rows in criteria.items()
    }


def _usual(now: Results) -> Iterator[Series]:
    roles = {row["sample"]: row["role"] for row in own_link(now, "evaluations")}
    for sample in now["review"].where(under_review=True).column("sample"):
        for metric, pick in _USUAL.items():
            series = Series(metric, "primary", sample, pick)
            has_value = _covered(series, sample, now).having(METRICS[metric].column)
            if has_value and not by_construction(metric, roles.get(sample)):
                yield series


def followed(now: Results) -> dict[Series, OldRow]:
    """Each series with today's bounds."""
    found = _of_criteria(now)
    for series in _usual(now):
        found.setdefault(series, dict.fromkeys(BOUNDS))
    return found


def _standing(value: float, criterion: Criterion) -> tuple[int, float]:
    """The worse a value, the lower: by its status, and then by the room that it leaves to a bound."""
    above = [value - bound for bound in (criterion.min, criterion.warn_min) if bound is not None]
    below = [bound - value for bound in (criterion.max, criterion.warn_max) if bound is not None]
    return SEVERITY.index(criterion.status(value)), min(above + below, default=0)


def _decides(value: float, criterion: Criterion, run: Results) -> bool:
    """Whether that run judged its withheld values by the same bounds, and found each of a better status."""
    same = criterion.model_dump(include={"metric", "model", "sample", *BOUNDS})
    statuses = run["acceptance"].where(**same, withheld=True).column("status")
    return bool(statuses) and min(map(SEVERITY.index, statuses)) > SEVERITY.index(criterion.status(value))


def point(series: Series, bounds: OldRow, sample: str, run: Results) -> OldRow:
    """A series' value in one run. `subject` says which variable, grade or G it belongs to."""
    measure = METRICS[series.metric]
    criterion = Criterion.model_construct(metric=series.metric, model=series.model, sample=sample, **bounds)
    rows = _covered(series, sample, run)
    worst = min(rows.having(measure.column), key=lambda row: _standing(measure.column(row), criterion), default={})
    withheld = any(is_absent(measure.column(row)) for row in rows.where(withheld=True))
    if worst and withheld and not _decides(measure.column(worst), criterion, run):
        worst = {}
    columns = {"value": measure.column.name, "low": "low", "high": "high"}
    found: OldRow = {key: math.nan if worst.get(column) is None else worst[column] for key, column in columns.items()}
    found["style"] = fair_style(criterion, found["value"], run.formats)
    found["subject"] = subject(series.metric, measure.about(worst) if worst else series.pick, run)
    if withheld:
        found["withheld"] = True
    return found
