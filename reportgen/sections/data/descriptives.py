"""Each predictor by outcome."""

from collections.abc import Iterator

import numpy as np

from reportgen.document.blocks import Block, Cell, TableColumn, table
from reportgen.document.view import View
from reportgen.formats import is_absent
from reportgen.formula.syntax import names, parse
from reportgen.frame import Column
from reportgen.results.results import Results
from reportgen.results.untyped import OldRow, OldRows
from reportgen.section import NoOptions, NotApplicableError, Section
from reportgen.stats.tails import ratio
from reportgen.stats.weighted import mean_and_sd, standardised_difference
from reportgen.study.options import MAIN, PRIMARY
from reportgen.study.sample import Sample
from reportgen.study.study import Study


def _levels(column: Column, sample: Sample, y: np.ndarray) -> Iterator[OldRow]:
    category = column.as_category()
    events, rows = category.counts(sample.weights * y), category.counts(sample.weights)
    shares = ratio(events, events.sum()), ratio(rows - events, (rows - events).sum())
    for i in np.flatnonzero(rows):
        a, b = shares[0][i], shares[1][i]
        difference = standardised_difference(a, np.sqrt(a * (1 - a)), b, np.sqrt(b * (1 - b)))
        yield {
            "level": category.levels[i],
            "rows": rows[i],
            "events": events[i],
            "of_events": a,
            "of_others": b,
            "difference": difference,
        }


def _moments(column: Column, sample: Sample, y: np.ndarray) -> Iterator[OldRow]:
    values, weights = np.nan_to_num(column.values), sample.weights * ~column.missing
    (mean, sd), (other_mean, other_sd) = mean_and_sd(values, weights * y), mean_and_sd(values, weights * (1 - y))
    row = {"level": None, "rows": weights.sum(), "events": weights @ y, "of_events": mean, "of_others": other_mean}
    yield row | {
        "sd_events": sd,
        "sd_others": other_sd,
        "difference": standardised_difference(mean, sd, other_mean, other_sd),
    }


def compute(study: Study, _: NoOptions, results: Results) -> None:
    sample = study.samples[MAIN]
    columns = names(*map(parse, study.inputs.variables(PRIMARY)))
    if sample.y is None or not columns or study.primary.options.column:
        raise NotApplicableError("It needs outcomes in the main sample, and a model whose predictors are known.")
    eligible = sample.eligible or sample
    for name in columns:
        column = sample.frame[name]
        binary = column.kind != "date" and ((column.values == 0) | (column.values == 1) | column.missing).all()
        rows = (_levels if column.kind == "category" or binary else _moments)(column, sample, sample.y)
        results.extend(
            "descriptives", rows, variable=name, kind="binary" if binary and column.kind != "category" else column.kind
        )
        missing = eligible.weights @ eligible.frame[name].blank
        results.add("missing_values", variable=name, missing=missing, share=missing / eligible.total)


def _summary(view: View, row: OldRow, group: str) -> Cell:
    show, centre = view.results.formats, row[f"of_{group}"]
    if is_absent(centre):
        return Cell(centre, "f0")
    if row["level"] is not None:
        count = row["events"] if group == "events" else row["rows"] - row["events"]
        return Cell(f"{show(count, 'count')} ({show(centre, 'percent')})", "f0")
    if row["kind"] == "date":
        return Cell(Column(np.empty(0), "date").text(centre), "f0")
    spread = np.fmax(row["sd_events"], row["sd_others"])
    style = f"f{int(np.clip(2 - np.floor(np.log10(spread)), 0, 9))}" if spread > 0 else "s3"
    return Cell(f"{show(centre, style)} ({show(row[f'sd_{group}'], style)})", "f0")


def present(view: View) -> Iterator[Block]:
    rows, missing = OldRows(), {row["variable"]: row["missing"] for row in view["missing_values"]}
    for name, own in view["descriptives"].by("variable").items():
        for i, row in enumerate(own[-1:] if len(own) == 2 else own):
            label = view.label(name) + (f": {view.level(name, row['level'])}" if row["level"] is not None else "")
            rows.append({**row, "label": label, "size": abs(row["difference"]), "gaps": "" if i else missing[name]})
    largest = [own[0] for own in rows.ordered("size", descending=True).having("size").by("variable").values()][:3]
    if rows.where(withheld=True) and len(rows.having("size")) < len(rows):
        largest = []  # a difference that is withheld could be the largest
    yield view.lead(largest=largest, gaps=[view.label(name) for name, count in missing.items() if count != 0])
    yield table(
        "Predictors by outcome in the main sample: the mean (standard deviation), or the rows (share).",
        rows,
        TableColumn("Variable", "label"),
        TableColumn("No event", lambda row: _summary(view, row, "others")),
        TableColumn("Event", lambda row: _summary(view, row, "events")),
        TableColumn("Standardised difference", "difference", "f2"),
        TableColumn("Missing", "gaps", "count", any(count != 0 for count in missing.values())),
    )


SECTION = Section(name="descriptives", part="Data", present=present, compute=compute, options=NoOptions)
