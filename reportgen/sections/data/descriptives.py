"""Each predictor by outcome."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from reportgen.arrays import Array
from reportgen.document.blocks import Block, Cell
from reportgen.document.tables import TableBuilder
from reportgen.document.view import View
from reportgen.formats import Formats, is_absent
from reportgen.formula.syntax import names, parse
from reportgen.frame import Column
from reportgen.results.results import Results
from reportgen.results.rows import Rows
from reportgen.results.tables.data import Descriptive, MissingValues
from reportgen.sampling.design import Sampling
from reportgen.section import NoOptions, NotApplicableError, Section
from reportgen.stats.estimates import ratio
from reportgen.stats.weighted import mean_and_sd, standardised_difference
from reportgen.study.options import MAIN, PRIMARY
from reportgen.study.study import Study

_MOST_NAMED = 3  # predictors, in the lead
_MOST_DECIMALS = 9


def _kind(column: Column) -> str:
    if column.kind in ("category", "date"):
        return column.kind
    is_zero_one = ((column.values == 0) | (column.values == 1) | column.missing).all()
    return "binary" if is_zero_one else column.kind


def _sd_of_share(share: float) -> float:
    return float(np.sqrt(share * (1 - share)))


def _by_level(name: str, column: Column, sampling: Sampling, y: Array) -> Iterator[Descriptive]:
    kind = _kind(column)
    category = column.as_category()
    people = category.counts(sampling.people)
    people_with_event = category.counts(sampling.people * y)
    events = category.counts(sampling.weights * y)
    non_events = category.counts(sampling.weights * (1 - y))
    event_shares = ratio(events, events.sum())
    non_event_shares = ratio(non_events, non_events.sum())
    for level in np.flatnonzero(people):
        of_events = event_shares[level]
        of_non_events = non_event_shares[level]
        yield Descriptive(
            variable=name,
            kind=kind,
            level=category.levels[level],
            rows=people[level],
            events=people_with_event[level],
            of_events=of_events,
            of_others=of_non_events,
            difference=standardised_difference(
                of_events, _sd_of_share(of_events), of_non_events, _sd_of_share(of_non_events)
            ),
        )


def _by_moments(name: str, column: Column, sampling: Sampling, y: Array) -> Descriptive:
    values = np.nan_to_num(column.values)
    known_weights = np.where(column.missing, 0, sampling.weights)
    known_people = np.where(column.missing, 0, sampling.people)
    event_mean, event_sd = mean_and_sd(values, known_weights * y)
    non_event_mean, non_event_sd = mean_and_sd(values, known_weights * (1 - y))
    return Descriptive(
        variable=name,
        kind=column.kind,
        level=None,
        rows=known_people.sum(),
        events=float(known_people @ y),
        of_events=event_mean,
        of_others=non_event_mean,
        sd_events=event_sd,
        sd_others=non_event_sd,
        difference=standardised_difference(event_mean, event_sd, non_event_mean, non_event_sd),
    )


def compute(study: Study, _: NoOptions, results: Results) -> None:
    sample = study.samples[MAIN]
    predictors = names(*map(parse, study.inputs.variables(PRIMARY)))
    if sample.y is None or not predictors or study.primary.options.column:
        raise NotApplicableError("no_outcomes_or_predictors")
    eligible = sample.eligible or sample
    for name in predictors:
        column = sample.frame[name]
        if _kind(column) in ("category", "binary"):
            results.extend(_by_level(name, column, sample.sampling, sample.y))
        else:
            results.add(_by_moments(name, column, sample.sampling, sample.y))
        missing = float(eligible.people @ eligible.frame[name].blank)
        results.add(MissingValues(variable=name, missing=missing, share=missing / eligible.n_people))


def _shown(rows: Rows[Descriptive]) -> Rows[Descriptive]:
    """Of two levels, the first says nothing that the second does not."""
    shown: Rows[Descriptive] = Rows()
    for levels in rows.by(Descriptive.variable).values():
        shown.extend(levels[1:] if len(levels) == 2 else levels)
    return shown


def _differing_most(rows: Rows[Descriptive]) -> list[Descriptive]:
    """Each predictor's largest difference, for the first few predictors."""
    known = rows.having(Descriptive.difference)
    if rows.where(Descriptive.withheld) and len(known) < len(rows):
        return []  # a difference that is withheld could be the largest
    ranked = known.ordered(lambda row: abs(row.difference), descending=True)
    largest_of_each, _ = ranked.capped(Descriptive.variable, 1)
    return largest_of_each[:_MOST_NAMED]


def _label(view: View, row: Descriptive) -> str:
    if row.level is None:
        return view.label(row.variable)
    return f"{view.label(row.variable)}: {view.level(row.variable, row.level)}"


def _style_of_moments(row: Descriptive) -> str:
    """The larger standard deviation keeps three digits."""
    spread = np.fmax(row.sd_events, row.sd_others)
    if spread > 0:
        decimals = np.clip(2 - np.floor(np.log10(spread)), 0, _MOST_DECIMALS)
        return f"f{int(decimals)}"
    return "s3"


def _summary(formats: Formats, row: Descriptive, *, count: float, mean: float, sd: float) -> Cell:
    """Of the events or of the non-events. A level's mean is its share. The style sets the text as a number."""
    if is_absent(mean):
        return Cell(mean, "f0")
    if row.level is not None:
        return Cell(f"{formats(count, 'count')} ({formats(mean, 'percent')})", "f0")
    if row.kind == "date":
        return Cell(Column(np.empty(0), "date").text(mean), "f0")
    style = _style_of_moments(row)
    return Cell(f"{formats(mean, style)} ({formats(sd, style)})", "f0")


def _table(view: View, rows: Rows[Descriptive], missing: Mapping[str, float]) -> Block:
    formats = view.results.formats
    first_rows = {name: levels[0] for name, levels in rows.by(Descriptive.variable).items()}

    def of_non_events(row: Descriptive) -> Cell:
        return _summary(formats, row, count=row.rows - row.events, mean=row.of_others, sd=row.sd_others)

    def of_events(row: Descriptive) -> Cell:
        return _summary(formats, row, count=row.events, mean=row.of_events, sd=row.sd_events)

    def gaps(row: Descriptive) -> float | str:
        return missing[row.variable] if row is first_rows[row.variable] else ""

    table = TableBuilder(rows)
    table.add(view.say("variable"), lambda row: _label(view, row))
    table.add(view.say("no_event"), of_non_events)
    table.add(view.say("event"), of_events)
    table.add(view.say("difference"), Descriptive.difference, style="f2")
    if any(count != 0 for count in missing.values()):
        table.add(view.say("missing"), gaps, style="count")
    return table.build(view.say("caption"))


def present(view: View) -> Iterator[Block]:
    rows = _shown(view[Descriptive])
    missing = {row.variable: row.missing for row in view[MissingValues]}
    differing = _differing_most(rows)
    yield view.lead(
        differing=[view.label(row.variable) for row in differing],
        largest=differing[0].difference if differing else math.nan,
        with_gaps=[view.label(name) for name, count in missing.items() if count != 0],
    )
    yield _table(view, rows, missing)


SECTION = Section(
    name="descriptives",
    part="data",
    options=NoOptions,
    writes=[Descriptive, MissingValues],
    compute=compute,
    present=present,
)
