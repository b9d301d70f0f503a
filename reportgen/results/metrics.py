"""The measures that a criterion or a quoted number can name, and where each stands in the results."""

from dataclasses import dataclass
from math import nan
from typing import TypeVar

from reportgen.results.results import Results
from reportgen.results.rows import Rows
from reportgen.results.table import Row
from reportgen.results.tables.models import EvaluationCounts, MetricValue, ModelDefinition
from reportgen.results.untyped import OldRows
from reportgen.study.options import PRIMARY

R = TypeVar("R", bound=Row)


@dataclass(frozen=True)
class Metric:
    title: str
    plain: str  # for a reader who is no statistician
    style: str = "f3"
    table: str = "metrics"
    column: str = "value"
    picked_by: str | None = None  # the key that tells its rows apart within a sample
    section: str | None = None  # which must be switched on
    needs_risks: bool = True


METRICS = {
    "auc": Metric("AUC", "Ranking (AUC)", needs_risks=False),
    "gini": Metric("Gini", "Ranking (Gini)", needs_risks=False),
    "ks": Metric("KS", "Ranking (KS)", needs_risks=False),
    "brier": Metric("Brier score", "Error of the risks (Brier score)", "m4"),
    "deviance_loss": Metric("Deviance loss", "Error of the risks (deviance loss)"),
    "pearson_loss": Metric("Pearson loss", "Error of the risks (Pearson loss)"),
    "observed_expected": Metric("Observed/expected", "Events seen for each one expected", "f2"),
    "calibration_in_the_large": Metric("Calibration-in-the-large", "Overall level of the risks (0 is ideal)", "f2"),
    "calibration_slope": Metric("Calibration slope", "Spread of the risks (1 is ideal)", "f2"),
    "ici": Metric("ICI", "Average gap between risks and outcomes", "m4"),
    "hosmer_lemeshow": Metric(
        "Hosmer-Lemeshow p", "Fit of the risks to the outcomes (p)", "p", "hosmer_lemeshow", "p_value", "g"
    ),
    "hosmer_lemeshow_large": Metric(
        "Large-sample Hosmer-Lemeshow p",
        "Fit of the risks to the outcomes (p)",
        "p",
        "hosmer_lemeshow",
        "p_large_sample",
        "g",
    ),
    "psi": Metric(
        "PSI", "Change in the population (PSI)", "m3", "stability", "psi", "variable", "stability", needs_risks=False
    ),
    "p_jeffreys": Metric("Jeffreys p", "PD not too low (p)", "p", "grades", "p_jeffreys", "grade", "grades"),
    "p_binomial": Metric("Binomial p", "PD not too low (p)", "p", "grades", "p_binomial", "grade", "grades"),
    "p_auc_decline": Metric(
        "p of a fall in AUC",
        "Ranking not worse than at first (p)",
        "p",
        "rating_scale",
        "p_auc_decline",
        None,
        "grades",
        needs_risks=False,
    ),
    "herfindahl": Metric(
        "Herfindahl index",
        "Crowding into few grades",
        "f3",
        "rating_scale",
        "herfindahl",
        None,
        "grades",
        needs_risks=False,
    ),
}


def by_construction(metric: str, role: str | None) -> bool:
    """Whether a measure is about perfect on such rows whatever the model."""
    if metric in ("observed_expected", "calibration_in_the_large"):
        return role in ("fitted", "out_of_fold")
    return metric == "calibration_slope" and role == "fitted"


def own_link(results: Results, table: type[R], model: str = PRIMARY) -> Rows[R]:
    """A model's rows of a table, under its first link. A table without models is about the primary one."""
    definition = results[ModelDefinition].of(model=model).first()
    link = definition.link if definition else None
    return results[table].where(
        lambda row: getattr(row, "model", PRIMARY) == model and getattr(row, "link", link) == link
    )


def measured(results: Results, metric: str, model: str = PRIMARY) -> OldRows:
    rows = own_link(results, METRICS[metric].table, model)
    return rows.where(metric=metric) if METRICS[metric].table == "metrics" else rows


def measure_in(results: Results, metric: str, sample: str, model: str = PRIMARY) -> MetricValue:
    """A row of the table `metrics`, or an undefined one where there is none."""
    found = own_link(results, MetricValue, model).of(sample=sample).first(MetricValue.metric == metric)
    return found or MetricValue(model=model, sample=sample, link=None, metric=metric, value=nan, low=nan, high=nan)


def headline(results: Results) -> EvaluationCounts | None:
    """The primary model's evaluation on the sample under review, where there is one such sample and it has one."""
    return own_link(results, EvaluationCounts).of(sample=results.headline).first()
