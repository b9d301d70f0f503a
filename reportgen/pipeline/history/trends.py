"""The measures that a history follows: the number that decides each criterion, and then the usual ones."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reportgen.document.criteria import subject
from reportgen.formats import is_absent
from reportgen.results.acceptance import fair_style
from reportgen.results.criteria import Criterion
from reportgen.results.metrics import METRICS, Pick, by_construction, covered, own_link
from reportgen.results.results import Results
from reportgen.results.rows import Rows
from reportgen.results.rules import SEVERITY
from reportgen.results.table import Row
from reportgen.results.tables.conclusions import Acceptance, Review
from reportgen.results.tables.history import TrendPoint
from reportgen.results.tables.models import EvaluationCounts
from reportgen.results.tables.performance import Grade
from reportgen.results.tables.shapes import Interval
from reportgen.results.tables.validation import Shift
from reportgen.study.options import PRIMARY
from reportgen.study.study import RISK

_USUAL = {"auc": None, "observed_expected": None, "calibration_slope": None, "psi": RISK}


@dataclass(frozen=True)
class Series:
    """`pick` is the variable, grade or G that a criterion names."""

    metric: str
    model: str
    sample: str
    pick: Pick

    @property
    def takes_worst(self) -> bool:
        return self.pick is None and METRICS[self.metric].table in (Shift, Grade)


def _tightest(series: Series, criteria: Rows[Acceptance]) -> Criterion:
    """It is not validated, because it may have no bounds, or ones that cross."""
    return Criterion.model_construct(
        metric=series.metric,
        model=series.model,
        min=max((row.min for row in criteria if row.min is not None), default=None),
        max=min((row.max for row in criteria if row.max is not None), default=None),
        warn_min=max((row.warn_min for row in criteria if row.warn_min is not None), default=None),
        warn_max=min((row.warn_max for row in criteria if row.warn_max is not None), default=None),
    )


def _usual(now: Results) -> Iterator[Series]:
    roles = {row.sample: row.role for row in own_link(now, EvaluationCounts)}
    for sample in now[Review].where(Review.under_review).column(Review.sample):
        for metric, pick in _USUAL.items():
            has_value = covered(now, metric, PRIMARY, sample, pick).having(METRICS[metric].column)
            if has_value and not by_construction(metric, roles.get(sample)):
                yield Series(metric, PRIMARY, sample, pick)


def _followed(now: Results) -> dict[Series, Criterion]:
    """Criteria on the same number share a series, with the tightest of their bounds."""
    only_the_risk = now[Shift].distinct(Shift.variable) == [RISK]

    def series_of(row: Acceptance) -> Series:
        pick = RISK if only_the_risk and METRICS[row.metric].table is Shift else row.pick
        return Series(row.metric, row.model, row.sample, pick)

    criteria = now[Acceptance].by(series_of)
    for series in _usual(now):
        criteria.setdefault(series, Rows())
    return {series: _tightest(series, rows) for series, rows in criteria.items()}


def _standing(value: float, criterion: Criterion) -> tuple[int, float]:
    """The worse a value, the lower: by its status, and then by the room that it leaves to a bound."""
    above = [value - bound for bound in (criterion.min, criterion.warn_min) if bound is not None]
    below = [bound - value for bound in (criterion.max, criterion.warn_max) if bound is not None]
    return SEVERITY.index(criterion.status(value)), min(above + below, default=0)


def _decides(value: float, criterion: Criterion, sample: str, run: Results) -> bool:
    """Whether that run judged its withheld values by the same bounds, and found each of a better status."""
    withheld = run[Acceptance].of(model=criterion.model, sample=sample).where(Acceptance.withheld)
    alike = withheld.where(
        Acceptance.metric == criterion.metric,
        Acceptance.min == criterion.min,
        Acceptance.max == criterion.max,
        Acceptance.warn_min == criterion.warn_min,
        Acceptance.warn_max == criterion.warn_max,
    )
    better = SEVERITY[SEVERITY.index(criterion.status(value)) + 1 :]
    return bool(alike) and all(row.status in better for row in alike)


def _worst(rows: Rows[Row], criterion: Criterion) -> Row | None:
    value_of = METRICS[criterion.metric].column
    return min(rows.having(value_of), key=lambda row: _standing(value_of(row), criterion), default=None)


def _point(number: int, series: Series, criterion: Criterion, sample: str, run: Results) -> TrendPoint:
    """A series' value in one run, whose name for the sample may be another."""
    measure = METRICS[series.metric]
    rows = covered(run, series.metric, series.model, sample, series.pick)
    some_withheld = any(row.withheld and is_absent(measure.column(row)) for row in rows)
    worst = _worst(rows, criterion)
    if worst and some_withheld and not _decides(measure.column(worst), criterion, sample, run):
        worst = None
    value = measure.column(worst) if worst else math.nan
    about = measure.about(worst) if worst else series.pick
    point = TrendPoint(
        series=str(number),
        metric=series.metric,
        model=series.model,
        sample=series.sample,
        pick=series.pick,
        worst=series.takes_worst,
        min=criterion.min,
        max=criterion.max,
        warn_min=criterion.warn_min,
        warn_max=criterion.warn_max,
        period=run.provenance["period"],
        value=value,
        low=worst.low if isinstance(worst, Interval) else math.nan,
        high=worst.high if isinstance(worst, Interval) else math.nan,
        style=fair_style(criterion, value, run.formats),
        subject=subject(series.metric, about, run),
        about=about,
    )
    if some_withheld:
        point.withheld = True
    return point


def _counterpart(sample: str, now: Results, then: Results) -> str:
    """The sample under review is compared with the one that was under review then, whatever its name."""
    return then.headline if sample == now.headline and then.headline else sample


def points(runs: Sequence[Results]) -> list[TrendPoint]:
    """Each series of the last run, in every run."""
    now = runs[-1]
    return [
        _point(number, series, criterion, _counterpart(series.sample, now, run), run)
        for number, (series, criterion) in enumerate(_followed(now).items(), 1)
        for run in runs
    ]
