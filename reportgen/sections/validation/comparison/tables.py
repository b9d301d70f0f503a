"""The document's tables of the models' measures, and of the tests against the primary model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from reportgen.document.blocks import Table
from reportgen.document.tables import TableBuilder
from reportgen.document.view import View
from reportgen.results.rows import Rows
from reportgen.results.tables.models import FitSummary, ModelDefinition
from reportgen.results.tables.validation import AucTest, SideBySide
from reportgen.sections.validation.comparison.nesting import NestedTest
from reportgen.study.options import CROSS_VALIDATED, MAIN


def _measure(rows: Rows[SideBySide], column: Callable[[SideBySide], float], model: str) -> float | None:
    row = rows.of(model=model).first()
    return column(row) if row else None


def measures(view: View, samples: Sequence[str]) -> Table:
    """For one sample, or for the main one beside cross-validation."""
    rows = view[SideBySide]
    is_apparent = samples[0] == MAIN and view.primary.kind == "fitted"
    columns = {
        view.say("auc"): SideBySide.auc,
        view.say("brier"): SideBySide.brier,
        view.say("deviance_loss"): SideBySide.deviance_loss,
        view.say("pearson_loss"): SideBySide.pearson_loss,
    }
    table = TableBuilder(rows.distinct(SideBySide.model))
    table.add(view.say("model"), view.model)
    for measure, column in columns.items():
        for sample in samples:
            header = measure
            if len(samples) > 1:
                header = view.say("measure_in_sample", measure=measure, sample=sample, is_apparent=is_apparent)
            table.add(header, partial(_measure, rows.of(sample=sample), column), style="f4")
    has_losses = bool(rows.having(SideBySide.brier))
    caption = view.say("measures_caption", samples=samples, is_apparent=is_apparent, has_losses=has_losses)
    repeats = view.repeats if CROSS_VALIDATED in samples else 1
    note = view.say("under_measures", shared=rows.of(sample=samples[0])[0], repeats=repeats)
    return table.build(caption, note=note)


@dataclass(frozen=True)
class _Against:
    """What is known of one model against the primary."""

    model: str
    fit: FitSummary | None
    nested: NestedTest | None
    auc: AucTest | None

    @property
    def withheld(self) -> bool:
        return any(row.withheld for row in (self.fit, self.auc) if row)


def _comparable_fit(view: View, model: str) -> FitSummary | None:
    """Likelihoods can be compared only on the same rows."""
    fit = view.own(FitSummary, model).first()
    primary = view.own(FitSummary).first()
    return fit if fit and primary and fit.observations == primary.observations else None


def against_primary(view: View, sample: str) -> Table:
    table = TableBuilder(
        _Against(
            model,
            fit=_comparable_fit(view, model),
            nested=view[NestedTest].of(model=model).first(),
            auc=view[AucTest].of(model=model, sample=sample).first(),
        )
        for model in view[ModelDefinition].column(ModelDefinition.model)
    )
    table.add(view.say("model"), view.of_model)
    table.add(view.say("aic"), lambda row: row.fit and row.fit.aic, style="f1")
    table.add(view.say("bic"), lambda row: row.fit and row.fit.bic, style="f1")
    table.add(view.say("lr_statistic"), lambda row: row.nested and row.nested.statistic, style="f1")
    table.add(view.say("df"), lambda row: row.nested and row.nested.df, style="whole")
    table.add(view.say("lr_p"), lambda row: row.nested and row.nested.p_value, style="p")
    table.add(
        view.say("auc_difference"), lambda row: row.auc and (row.auc.difference, row.auc.low, row.auc.high), style="f3"
    )
    table.add(view.say("auc_p", sample=sample), lambda row: row.auc and row.auc.p_value, style="p")
    note = view.say("under_likelihood_tests") if view[NestedTest] else ""
    return table.build(view.say("tests_caption", sample=sample), note=note)
