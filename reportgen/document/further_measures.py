"""The measures that have no column of their own anywhere. So a new measure is shown with no edit to a section."""

from collections.abc import Sequence

from reportgen.document.blocks import Cell, Table
from reportgen.document.tables import TableBuilder
from reportgen.document.view import View
from reportgen.formats import is_absent
from reportgen.results.metrics import METRICS
from reportgen.results.tables.models import MetricValue

_WITH_A_COLUMN = {
    *("auc", "gini", "ks"),
    *("observed_expected", "calibration_in_the_large", "calibration_slope", "ici"),
    *("brier", "scaled_brier", "nagelkerke"),
    *("deviance_loss", "pearson_loss"),  # in cross-validation and the comparison of models
}


def further_measures(view: View, samples: Sequence[str], *, of_risks: bool) -> Table:
    """Those that need risks, or else those that only rank. Without any the table is empty, and is not shown."""
    view = view.with_words("further_measures")
    others = [name for name in view.own(MetricValue).distinct(MetricValue.metric) if name not in _WITH_A_COLUMN]
    names = [name for name in others if METRICS[name].needs_risks == of_risks]
    rows = [view.metric(name, sample) for name in names for sample in samples]
    has_intervals = any(not is_absent(row.low) for row in rows)
    table = TableBuilder(rows)
    table.add(view.say("measure"), lambda row: METRICS[row.metric].title)
    table.add(view.say("sample"), view.of_sample)
    table.add(
        view.say("value", has_intervals=has_intervals),
        lambda row: Cell((row.value, row.low, row.high), METRICS[row.metric].style),
    )
    return table.build(view.say("caption", of_risks=of_risks))
