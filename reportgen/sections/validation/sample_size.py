"""Whether there were enough rows to develop the model."""

import math
from collections.abc import Iterator

import numpy as np

from reportgen.document.blocks import Block, Text
from reportgen.document.tables import TableBuilder
from reportgen.document.view import View
from reportgen.models.fitted import FittedRegression
from reportgen.options import Options, Share
from reportgen.results.metrics import own_link
from reportgen.results.results import Results
from reportgen.results.rows import Rows
from reportgen.results.rules import Rule
from reportgen.results.tables.models import FitSummary, ModelDefinition
from reportgen.results.tables.validation import RequiredSize
from reportgen.section import NotApplicableError, Section
from reportgen.stats.sample_size import riley
from reportgen.study.options import PRIMARY
from reportgen.study.study import Study

SAMPLE_SIZE = Rule(
    "sample_size", section="sample_size", breach="below", threshold=1, threshold_style="share", value_style="share"
)


class SampleSizeOptions(Options):
    r2: Share | None = None
    """The anticipated Cox-Snell R². Default: this fit's, shrunk for optimism."""


def _candidate_parameters(fitted: FittedRegression) -> int:
    design = fitted.procedure.base.design
    return len(design.columns) - design.intercept


def _shrunk_r2(fit: FitSummary, n_parameters: int) -> float:
    """By van Houwelingen's heuristic factor. It is undefined where the fit gains no more than chance would."""
    gain = (fit.null_deviance - fit.deviance) / fit.design_effect
    return fit.cox_snell_r2 * (1 - n_parameters / gain) if gain > n_parameters else math.nan


def _design_effect(fitted: FittedRegression, test: str) -> float:
    """Clusters can leave the overall risk very uncertain, even where they cost the coefficients nothing."""
    return max(fitted.procedure.costs.intercept, 1) if test == "overall_risk" else fitted.design_effect


def _is_met(row: RequiredSize) -> bool:
    """A criterion whose need is unknown is neither met nor missed."""
    return row.needed <= row.observations


def _is_missed(row: RequiredSize) -> bool:
    return row.needed > row.observations


def _judge(rows: Rows[RequiredSize], results: Results) -> None:
    missed = rows.where(_is_missed)
    if not missed and not all(map(_is_met, rows)):
        return  # an unknown criterion rules out a pass
    needed = max(rows.having(RequiredSize.needed).column(RequiredSize.needed))
    # Rounded down, so that a sample just short of the need does not reach it.
    share = math.floor(1000 * rows[0].observations / needed) / 1000
    results.check(SAMPLE_SIZE, share, model=PRIMARY, needed=needed, missed=missed.column(RequiredSize.test))


def compute(study: Study, options: SampleSizeOptions, results: Results) -> None:
    fitted = study.primary.fitted
    fit = own_link(results, FitSummary).first()
    if fitted is None or fit is None or fit.status == "failed" or not _candidate_parameters(fitted):
        raise NotApplicableError("not_developed_here")
    n_parameters = _candidate_parameters(fitted)
    sampling = fitted.sampling
    r2 = options.r2 or _shrunk_r2(fit, n_parameters)
    for test, needed in riley(n_parameters, fitted.event_rate, r2).items():
        results.add(
            RequiredSize(
                model=PRIMARY,
                test=test,
                needed=np.ceil(needed * _design_effect(fitted, test)),
                observations=round(sampling.n_people),
                parameters=n_parameters,
                events_per_parameter=fitted.n_effective_rarer / n_parameters,
                events_are_rarer=2 * sampling.people @ fitted.procedure.y <= sampling.n_people,
                r2=r2,
                stated=bool(options.r2),
            )
        )
    _judge(results[RequiredSize], results)


def present(view: View) -> Iterator[Block]:
    rows = view[RequiredSize]
    yield view.lead(
        about=rows[0],
        fit=view.own(FitSummary)[0],
        needed=max(rows.having(RequiredSize.needed).column(RequiredSize.needed), default=None),
        missed=rows.where(_is_missed).column(RequiredSize.test),
        met=rows.where(_is_met).column(RequiredSize.test),
        unknown=rows.without(_is_met).without(_is_missed).column(RequiredSize.test),
    )

    table = TableBuilder(rows)
    table.add(view.say("criterion"), lambda row: view.say("aim", test=row.test))
    table.add(view.say("rows_needed"), RequiredSize.needed, style="whole")
    table.add(view.say("met"), lambda row: view.say("whether_met", is_met=_is_met(row), is_missed=_is_missed(row)))
    yield table.build(view.say("caption"))
    yield Text(view.say("closing_note", about=rows[0]), "note")


SECTION = Section(
    name="sample_size",
    part="validation",
    options=SampleSizeOptions,
    reads=[FitSummary, ModelDefinition],
    writes=[RequiredSize],
    rules=[SAMPLE_SIZE],
    compute=compute,
    present=present,
)
