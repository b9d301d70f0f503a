"""The measures that a criterion or a quoted number can name, and where each stands in the results."""

from dataclasses import dataclass

from reportgen.results.results import Results
from reportgen.results.rows import Row, Rows


@dataclass(frozen=True)
class Measure:
    title: str
    style: str = "f3"
    table: str = "metrics"
    column: str = "value"
    picked_by: str | None = None  # the key that tells its rows apart within a sample
    section: str | None = None  # which must be switched on
    needs_risks: bool = True


MEASURES = {
    "auc": Measure("AUC", needs_risks=False),
    "gini": Measure("Gini", needs_risks=False),
    "ks": Measure("KS", needs_risks=False),
    "brier": Measure("Brier score", "m4"),
    "deviance_loss": Measure("Deviance loss"),
    "pearson_loss": Measure("Pearson loss"),
    "observed_expected": Measure("Observed/expected", "f2"),
    "calibration_in_the_large": Measure("Calibration-in-the-large", "f2"),
    "calibration_slope": Measure("Calibration slope", "f2"),
    "ici": Measure("ICI", "m4"),
    "hosmer_lemeshow": Measure("Hosmer-Lemeshow p", "p", "hosmer_lemeshow", "p_value", "g"),
    "hosmer_lemeshow_large": Measure("Large-sample Hosmer-Lemeshow p", "p", "hosmer_lemeshow", "p_large_sample", "g"),
    "psi": Measure("PSI", "m3", "stability", "psi", "variable", "stability", needs_risks=False),
    "p_jeffreys": Measure("Jeffreys p", "p", "grades", "p_jeffreys", "grade", "grades"),
    "p_binomial": Measure("Binomial p", "p", "grades", "p_binomial", "grade", "grades"),
    "p_auc_decline": Measure(
        "p of a fall in AUC", "p", "rating_scale", "p_auc_decline", None, "grades", needs_risks=False
    ),
    "herfindahl": Measure("Herfindahl index", "f3", "rating_scale", "herfindahl", None, "grades", needs_risks=False),
}


def by_construction(metric: str, role: str | None) -> bool:
    """Whether a measure is about perfect on such rows whatever the model."""
    if metric in ("observed_expected", "calibration_in_the_large"):
        return role in ("fitted", "out_of_fold")
    return metric == "calibration_slope" and role == "fitted"


def own_link(results: Results, table: str, model: str = "primary") -> Rows:
    """A model's rows of a table, under its first link."""
    link = (results["models"].first(model=model) or {}).get("link")
    return Rows(row for row in results[table] if row.get("model", "primary") == model and row.get("link", link) == link)


def measured(results: Results, metric: str, model: str = "primary") -> Rows:
    rows = own_link(results, MEASURES[metric].table, model)
    return rows.where(metric=metric) if MEASURES[metric].table == "metrics" else rows


def headline(results: Results) -> Row | None:
    """The primary model's most independent sample: its first named one, else cross-validation, else the main one."""
    rows = own_link(results, "evaluations")
    return min(
        rows,
        key=lambda row: (not row["both_outcomes"], ["new", "out_of_fold", "fitted"].index(row["role"])),
        default=None,
    )
