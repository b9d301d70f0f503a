"""What the report shows of the shifts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from reportgen.document import plots
from reportgen.document.blocks import Block, Figure, Table, Text
from reportgen.document.charts import Axis, Mark, Panel, Points, Steps
from reportgen.document.tables import TableBuilder
from reportgen.document.view import View
from reportgen.formats import is_absent
from reportgen.results.rows import Rows
from reportgen.results.shared_rules import PSI, PSI_MODERATE
from reportgen.results.tables.conclusions import Acceptance, Review
from reportgen.results.tables.data import SampleCounts
from reportgen.results.tables.models import BaselineSummary
from reportgen.results.tables.validation import BASELINE, Shift, ShiftBin
from reportgen.section import Section
from reportgen.sections.validation.stability.shifts import SIZES, StabilityOptions, compute, has_moved
from reportgen.study.study import RISK

_MOST_BINS_DRAWN = 15
_PANELS_ACROSS = 3
_SAMPLES_PER_TABLE = 6
_MOST_DRIVERS = 100


def _worst_first(shifts: Rows[Shift]) -> Rows[Shift]:
    """By what was concluded, which is known even where the index is withheld."""
    return shifts.ordered(Shift.psi, descending=True).ordered(lambda shift: SIZES.index(shift.size))


def _bins(view: View, shift: Shift) -> Rows[ShiftBin]:
    return view[ShiftBin].where(ShiftBin.sample == shift.sample, ShiftBin.variable == shift.variable)


def _driver(view: View, shift: Shift) -> ShiftBin:
    """The bins of new and missing values come last, after any level of the data that has the same name."""
    return _bins(view, shift).where(ShiftBin.level == shift.driver)[-1]


def _reference(view: View, shift: Shift) -> str:
    return view.say("reference_sample", name=shift.reference, is_baseline=shift.reference == BASELINE)


def _event_rate(view: View, sample: str) -> float | None:
    counts = view[SampleCounts].of(sample=sample).first()
    if counts is None:
        return None
    return counts.population_rate if view.is_weighted(sample) else counts.rate


def _lead(view: View, risk: Shift, predictors: Rows[Shift]) -> Text:
    baseline = view[BaselineSummary].first() if risk.reference == BASELINE else None
    criteria = view[Acceptance].of(sample=risk.sample).where(Acceptance.metric == "psi", Acceptance.about == RISK)
    all_known = len(predictors.having(Shift.psi)) == len(predictors)
    gaps_drive = any(_driver(view, shift).kind == "missing" for shift in predictors)
    return view.lead(
        risk=risk,
        reference=_reference(view, risk),
        has_criterion=bool(criteria),
        moved=[view.label(variable) for variable in predictors.where(has_moved).distinct(Shift.variable)],
        is_untested=any(is_absent(row.p_value) and not row.withheld for row in view[Shift].where(has_moved)),
        lower_threshold=min(view.results.threshold(PSI_MODERATE), view.results.threshold(PSI)),
        highest=predictors.ordered(Shift.psi, descending=True).first() if all_known else None,
        rate=_event_rate(view, risk.sample),
        reference_rate=baseline.rate if baseline else _event_rate(view, risk.reference),
        reference_is_weighted=baseline.weighted if baseline else view.is_weighted(risk.reference),
        gaps_look_new=baseline is not None and not baseline.counts_gaps and gaps_drive,
    )


def _drawn_bins(shift: Shift, bins: Rows[ShiftBin]) -> Rows[ShiftBin]:
    """Of many levels, the one that drives the shift and those that hold most rows."""

    def interest(each: ShiftBin) -> float:
        if each.level == shift.driver:
            return np.inf
        return float(np.nan_to_num(np.fmax(each.share, each.reference_share)))

    chosen = sorted(bins, key=interest, reverse=True)[:_MOST_BINS_DRAWN]
    return bins.where(lambda each: each in chosen)


def _panel(view: View, shift: Shift) -> Panel:
    every_bin = _bins(view, shift)
    ranges = every_bin.where(ShiftBin.kind == "range")
    bins = _drawn_bins(shift, every_bin)
    edges = [place - 0.5 for place in range(len(bins) + 1)]
    marks: list[Mark] = [
        Steps(edges, bins.column(ShiftBin.reference_share), view.say("reference"), "grey"),
        Points(range(len(bins)), bins.column(ShiftBin.share), label=view.say("sample")),
    ]
    names = [str(ranges.index(each) + 1) if each in ranges else each.level for each in bins]
    label = view.label(shift.variable)
    if ranges:
        label = view.say("in_bands", label=label)
    shares = Axis(view.say("share_of_rows"), "percent", (0, None))
    return Panel(marks, Axis(label, names=names), shares, view.say("panel_title", shift=shift))


def _figure(view: View, risks: Rows[Shift], predictors: Rows[Shift]) -> Figure:
    """One line of panels, or two where several samples are spoken of."""
    n_panels = _PANELS_ACROSS if len(risks) == 1 else 2 * _PANELS_ACROSS
    drawn = [*risks[:_PANELS_ACROSS], *predictors][:n_panels]
    caption = view.say(
        "figure_caption",
        predictors=[view.label(shift.variable) for shift in drawn if shift.variable != RISK],
        reference=_reference(view, risks[0]),
    )
    return plots.grid(caption, [_panel(view, shift) for shift in drawn], height=50)


@dataclass(frozen=True)
class _Indices:
    """One variable's index in each sample."""

    variable: str
    by_sample: Mapping[str, float]
    withheld: bool

    def in_sample(self, sample: str) -> float | None:
        return self.by_sample.get(sample)


def _index_tables(view: View, shifts: Rows[Shift]) -> Iterator[Table]:
    risk_first = Rows([*shifts.where(Shift.variable == RISK), *_worst_first(shifts)])
    lines = [
        _Indices(variable, {shift.sample: shift.psi for shift in own}, withheld=len(own.having(Shift.psi)) < len(own))
        for variable, own in risk_first.by(Shift.variable).items()
    ]
    samples = shifts.distinct(Shift.sample)
    for start in range(0, len(samples), _SAMPLES_PER_TABLE):
        table = TableBuilder(lines)
        table.add(view.say("variable"), lambda line: view.label(line.variable))
        for sample in samples[start : start + _SAMPLES_PER_TABLE]:
            table.add(view.sample(sample), partial(_Indices.in_sample, sample=sample), style="m3")
        yield table.build(view.say("index_caption"))


@dataclass(frozen=True)
class _DrivenShift:
    shift: Shift
    driver: ShiftBin

    @property
    def withheld(self) -> bool:
        return self.shift.withheld or self.driver.withheld


def _drivers_table(view: View, shifts: Sequence[Shift]) -> Table:
    table = TableBuilder((_DrivenShift(shift, _driver(view, shift)) for shift in shifts), most=_MOST_DRIVERS)
    table.add(view.say("variable"), lambda row: view.label(row.shift.variable))
    if len(view[Shift].distinct(Shift.sample)) > 1:
        table.add(view.say("sample"), lambda row: view.of_sample(row.shift))
    table.add(view.say("psi"), lambda row: row.shift.psi, style="m3")
    table.add(view.say("p"), lambda row: row.shift.p_value, style="p")
    table.add(view.say("bin"), lambda row: row.driver.level)
    table.add(view.say("share_in_reference"), lambda row: row.driver.reference_share, style="percent")
    table.add(view.say("share_in_sample"), lambda row: row.driver.share, style="percent")
    return table.build(view.say("drivers_caption"))


def present(view: View) -> Iterator[Block]:
    shifts = view.in_order(view[Shift])
    reviewed = view[Review].where(Review.under_review).column(Review.sample)
    spoken_of = _worst_first(shifts.where(Shift.sample.among(reviewed)) or shifts)
    risks = spoken_of.where(Shift.variable == RISK)
    predictors = spoken_of.where(Shift.variable != RISK)
    yield _lead(view, risks[0], predictors)
    yield _figure(view, risks, predictors)
    yield from _index_tables(view, shifts)
    yield _drivers_table(view, _worst_first(shifts.where(Shift.size != "small")))
    yield Text(view.say("closing_note", has_predictors=any(shift.variable != RISK for shift in shifts)), "note")


SECTION = Section(
    name="stability",
    part="validation",
    options=StabilityOptions,
    writes=[Shift, ShiftBin],
    rules=[PSI, PSI_MODERATE],
    compute=compute,
    present=present,
    applies=lambda spec: bool(spec.samples) or isinstance(spec.model.coefficients, str),
)
