"""The measures that a criterion or a quoted number can name, and where each stands in the results."""

from dataclasses import KW_ONLY, dataclass
from math import nan
from typing import Any, Generic, TypeVar

from reportgen.evaluation.measure import Measure
from reportgen.evaluation.measures import MEASURES
from reportgen.results.results import Results
from reportgen.results.rows import Rows
from reportgen.results.table import ResultColumn, Row
from reportgen.results.tables.models import EvaluationCounts, MetricValue, ModelDefinition
from reportgen.results.tables.performance import Grade, HosmerLemeshowTest, RatingScale
from reportgen.results.tables.validation import Shift
from reportgen.study.options import PRIMARY

R = TypeVar("R", bound=Row)
Pick = str | int | None  # a variable, a grade or a G


@dataclass(frozen=True, eq=False)
class Metric(Generic[R]):
    title: str
    plain: str  # for a reader who is no statistician
    _: KW_ONLY
    style: str
    table: type[R]
    column: ResultColumn[R, float]
    picked_by: ResultColumn[R, Any] | None = None  # the key that tells its rows apart within a sample
    section: str | None = None  # which must be switched on
    needs_risks: bool = True

    def about(self, row: R) -> Pick:
        return self.picked_by(row) if self.picked_by else None


def _of_measure(measure: Measure) -> Metric[MetricValue]:
    return Metric(
        measure.title,
        measure.plain,
        style=measure.style,
        table=MetricValue,
        column=MetricValue.value,
        needs_risks=measure.needs_risks,
    )


_IN_THE_TABLE_METRICS = {measure.name: _of_measure(measure) for measure in MEASURES}
_IN_OTHER_TABLES: dict[str, Metric[Any]] = {
    "hosmer_lemeshow": Metric[HosmerLemeshowTest](
        "Hosmer-Lemeshow p",
        "Fit of the risks to the outcomes (p)",
        style="p",
        table=HosmerLemeshowTest,
        column=HosmerLemeshowTest.p_value,
        picked_by=HosmerLemeshowTest.g,
    ),
    "hosmer_lemeshow_large": Metric[HosmerLemeshowTest](
        "Large-sample Hosmer-Lemeshow p",
        "Fit of the risks to the outcomes (p)",
        style="p",
        table=HosmerLemeshowTest,
        column=HosmerLemeshowTest.p_large_sample,
        picked_by=HosmerLemeshowTest.g,
    ),
    "psi": Metric[Shift](
        "PSI",
        "Change in the population (PSI)",
        style="m3",
        table=Shift,
        column=Shift.psi,
        picked_by=Shift.variable,
        section="stability",
        needs_risks=False,
    ),
    "p_jeffreys": Metric[Grade](
        "Jeffreys p",
        "PD not too low (p)",
        style="p",
        table=Grade,
        column=Grade.p_jeffreys,
        picked_by=Grade.grade,
        section="grades",
    ),
    "p_binomial": Metric[Grade](
        "Binomial p",
        "PD not too low (p)",
        style="p",
        table=Grade,
        column=Grade.p_binomial,
        picked_by=Grade.grade,
        section="grades",
    ),
    "p_auc_decline": Metric[RatingScale](
        "p of a fall in AUC",
        "Ranking not worse than at first (p)",
        style="p",
        table=RatingScale,
        column=RatingScale.p_auc_decline,
        section="grades",
        needs_risks=False,
    ),
    "herfindahl": Metric[RatingScale](
        "Herfindahl index",
        "Crowding into few grades",
        style="f3",
        table=RatingScale,
        column=RatingScale.herfindahl,
        section="grades",
        needs_risks=False,
    ),
}

METRICS: dict[str, Metric[Any]] = {**_IN_THE_TABLE_METRICS, **_IN_OTHER_TABLES}


def by_construction(metric: str, role: str | None) -> bool:
    """Whether a measure is about perfect on such rows whatever the model."""
    if metric in ("observed_expected", "calibration_in_the_large"):
        return role in ("fitted", "out_of_fold")
    return metric == "calibration_slope" and role == "fitted"


def under_own_link(rows: Rows[R], results: Results, model: str) -> Rows[R]:
    """Those of the rows that are a model's, under its first link. A table without models is about the primary one."""
    definition = results[ModelDefinition].of(model=model).first()
    link = definition.link if definition else None
    return rows.where(lambda row: getattr(row, "model", PRIMARY) == model and getattr(row, "link", link) == link)


def own_link(results: Results, table: type[R], model: str = PRIMARY) -> Rows[R]:
    """A model's rows of a table, under its first link."""
    return under_own_link(results[table], results, model)


def measured(results: Results, metric: str, model: str = PRIMARY) -> Rows[Row]:
    """A measure's rows in every sample. `METRICS[metric].column` reads their values."""
    table = METRICS[metric].table
    if table is MetricValue:
        return Rows(own_link(results, MetricValue, model).where(MetricValue.metric == metric))
    return own_link(results, table, model)


def covered(results: Results, metric: str, model: str, sample: str, pick: Pick) -> Rows[Row]:
    """The rows that a criterion is about. Without a `pick`, those of every variable or grade, or the declared G."""
    rows = measured(results, metric, model).of(sample=sample)
    if pick is not None:
        return rows.where(lambda row: METRICS[metric].about(row) == pick)
    return rows.without(is_undeclared_test)


def is_undeclared_test(row: Row) -> bool:
    return isinstance(row, HosmerLemeshowTest) and not row.declared


def measure_in(results: Results, metric: str, sample: str, model: str = PRIMARY) -> MetricValue:
    """A row of the table `metrics`, or an undefined one where there is none."""
    found = own_link(results, MetricValue, model).of(sample=sample).first(MetricValue.metric == metric)
    return found or MetricValue(model=model, sample=sample, link=None, metric=metric, value=nan, low=nan, high=nan)


def headline(results: Results) -> EvaluationCounts | None:
    """The primary model's evaluation on the sample under review, where there is one such sample and it has one."""
    return own_link(results, EvaluationCounts).of(sample=results.headline).first()
