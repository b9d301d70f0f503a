"""Where the data came from, how it was read, and what became of every row."""

from collections.abc import Collection, Iterator

import numpy as np

from reportgen.data.load import Dataset
from reportgen.document.blocks import Block, Figure, TableColumn, facts, table
from reportgen.document.charts import Flow
from reportgen.document.view import View, sentence
from reportgen.formats import is_absent
from reportgen.formula.learnt import function_of, readable
from reportgen.formula.syntax import show
from reportgen.frame import Column
from reportgen.results.results import Results
from reportgen.results.rules import Rule
from reportgen.results.shared_rules import FEW_EVENTS, SAMPLE_WITHHELD
from reportgen.results.untyped import OldRow
from reportgen.section import Section
from reportgen.stats.tails import chi_square, ratio
from reportgen.study.options import MAIN, PRIMARY
from reportgen.study.sample import REASONS, Sample
from reportgen.study.study import Study

DROPPED_ROWS = Rule(
    "dropped_rows", section="data", breach="above", threshold=0.1, threshold_style="share", value_style="percent"
)
DROPPED_EVENT_RATE = Rule("dropped_event_rate", section="data", breach="below", threshold=0.05, value_style="p")
UNSEEN_LEVEL = Rule("unseen_level", section="data")
LABELLED_CODE = Rule("labelled_code", section="data")
MERGED_LEVELS = Rule("merged_levels", section="data", status="note")
NA_LEVEL = Rule("na_level", section="data")
UNMATCHED_VALUE = Rule("unmatched_value", section="data")
NO_OUTCOME = Rule("no_outcome", section="data", status="note")
MISSING_OUTCOME = Rule("missing_outcome", section="data", value_style="percent")
UNKNOWN_COUNTS = Rule("unknown_counts", section="data")
ALREADY_IN_DEFAULT = Rule("already_in_default", section="data")
ONE_CLASS = Rule("one_class", section="data")
SHARED_CLUSTERS = Rule("shared_clusters", section="data", status="note")

_FLAGGED = {"labelled_code": LABELLED_CODE, "merged": MERGED_LEVELS, "na_level": NA_LEVEL}
_FEW_UNKNOWN = 0.01  # a share of unknown outcomes that is only noted


def _source(name: str, source: Dataset, results: Results) -> None:
    details = "; ".join(f"{key}: {value}" for key, value in source.how.items() if key != "format")
    how = source.how["format"] + f" ({details})" * bool(details)
    results.add("sources", sample=name, name=source.name, sha256=source.sha256, read_as=how)
    for note in source.notes:
        results.add("reading", sample=name, variable=note.column, kind=note.kind, detail=note.detail, rows=note.cells)
        if note.kind in _FLAGGED:
            results.flag(_FLAGGED[note.kind], sample=name, subject=note.column, detail=note.detail, rows=note.cells)
        elif note.kind == "unmatched":
            results.flag(UNMATCHED_VALUE, sample=name, subject=note.detail)


def _flow(sample: Sample, results: Results) -> None:
    name, events = sample.name, np.nan if sample.y is None else sample.weights @ sample.y
    for step in sample.flow:
        results.add("flow", sample=name, reason=step.reason, subject=step.subject, records=step.records, rows=step.rows)
        if step.reason == "unseen":
            variable = step.subject.rpartition(": ")[0]
            results.flag(UNSEEN_LEVEL, sample=name, subject=variable, detail=step.subject, rows=step.rows)
    results.add("flow", sample=name, reason="analysed", subject="", records=sample.records(), rows=sample.total)
    rate = events / (events + (sample.total - events) * sample.inflation)
    results.add(
        "samples", sample=name, rows=sample.total, events=events, rate=events / sample.total, population_rate=rate
    )
    if sample.y is None or events in (0, sample.total):
        results.flag(NO_OUTCOME if sample.y is None else ONE_CLASS, sample=name)


def _gaps(sample: Sample, outcome_columns: Collection[str], results: Results) -> None:
    """A row without an outcome falls under one rule, and a row with any other gap under another."""
    if sample.eligible is None:
        return
    flow = results["flow"].where(sample=sample.name)
    steps = [step for step in sample.flow if step.reason == "missing"]
    if incomplete := sum(step.rows for step in steps if step.subject not in outcome_columns):
        results.check(DROPPED_ROWS, incomplete / sample.eligible.total, sample=sample.name, rests_on=flow)
    if unknown := sum(step.rows for step in steps if step.subject in outcome_columns):
        share = unknown / sample.eligible.total
        results.flag(
            MISSING_OUTCOME,
            sample=sample.name,
            rows=unknown,
            value=share,
            status="note" if share < _FEW_UNKNOWN else "warn",
            rests_on=flow,
        )


def _losses(sample: Sample, results: Results) -> None:
    """The rows that left for a gap or an unseen level, and whether they differ from those that stayed."""
    steps = [step for step in sample.flow if step.reason in ("missing", "unseen")]
    if not steps:
        return
    name = sample.name
    lost, known, events = np.sum([(step.rows, step.with_outcome, step.events) for step in steps], axis=0)
    row = results.add("losses", sample=name, rows=lost, with_outcome=known, events=events)
    if known and sample.y is not None:
        kept_events = sample.weights @ sample.y
        pooled = (kept_events + events) / (sample.total + known)
        dropped, kept = events / known, kept_events / sample.total
        statistic = ratio((dropped - kept) ** 2, pooled * (1 - pooled) * (1 / known + 1 / sample.total))
        p_value = chi_square(statistic, 1).p_value
        results.check(DROPPED_EVENT_RATE, p_value, sample=name, dropped=dropped, kept=kept, rests_on=[row])


def _already_in_default(study: Study, sample: Sample, results: Results) -> None:
    if left := sum(step.rows for step in sample.flow if step.reason == "defaulted"):
        results.flag(ALREADY_IN_DEFAULT, sample=sample.name, rows=left, status="note", advice="They are left out.")
    elif kept := sample.weights @ study.built.already_in_default(sample):
        results.flag(ALREADY_IN_DEFAULT, sample=sample.name, rows=kept)


def _zero_one(column: Column) -> list[str] | None:
    """The labels of a column that is coded 0/1."""
    labelled = {0, 1} <= column.value_labels.keys() and np.isin(column.values[~column.missing], (0, 1)).all()
    return [column.value_labels[0], column.value_labels[1]] if labelled else None


def _learnt_by_derived(study: Study, results: Results) -> None:
    derived, frame = study.inputs.derived, study.inputs.tables[MAIN].frame
    for row in results["variables"].having("derived"):
        name = row["name"]
        for term, state in derived.numbers_of(name).items():
            if isinstance(state, list):  # cut() also notes which of its ends are open
                values = readable(term, derived.states[name], frame)
                row.setdefault("learnt", []).append({"term": term, "values": values})
                row["saved_by"] = derived.saved_by.get(name)


def compute(study: Study, _: None, results: Results) -> None:
    inputs, data, coding = study.inputs, study.options.data, study.built.coding
    frame = inputs.tables[MAIN].frame.take(np.arange(0))
    labels = (inputs.saved[PRIMARY].labels if PRIMARY in inputs.saved else {}) | data.labels
    for name in frame:
        label = labels.get(name) or frame[name].label or name
        results.add(
            "variables",
            name=name,
            label=label,
            levels=data.level_labels.get(name, {}),
            kind=frame[name].kind,
            zero_one=_zero_one(inputs.tables[MAIN].frame[name]),
            derived=inputs.rules.derive.get(name),
        )
    _learnt_by_derived(study, results)
    outcome = results.add(
        "outcome",
        name=show(inputs.outcome, str),
        label=show(
            inputs.counts.events if inputs.counts else inputs.outcome,
            lambda column: labels.get(column) or (column in frame and frame[column].label) or column,
        ),
        event=coding.event if coding else None,
        other=coding.other if coding else None,
        weights=data.weights,
        cluster=data.cluster,
        population_rate=data.population_rate,
    )
    if inputs.counts:
        outcome["counts"] = [show(inputs.counts.events, str), show(inputs.counts.non_events, str)]
    for name, source in inputs.tables.items():
        _source(name, source, results)
        if records := study.built.uncounted.get(name):
            results.flag(UNKNOWN_COUNTS, sample=name, records=records)
    for name, sample in study.samples.items():
        _flow(sample, results)
        _gaps(sample, [show(inputs.outcome, str), *inputs.outcome_columns], results)
        _losses(sample, results)
        _already_in_default(study, sample, results)
        if name != MAIN and name not in inputs.tables and sample.clusters is not None:
            own, main = (part.frame[str(data.cluster)].values for part in (sample, study.main))
            if shared := len(np.intersect1d(own, main)):
                results.flag(SHARED_CLUSTERS, sample=name, rows=shared)
    for name, value in study.primary.predictor.imputed.items() if study.primary.predictor else ():
        missing = study.samples[MAIN].weights @ study.samples[MAIN].frame[name].blank
        results.add("imputed", variable=name, x=value, missing=missing)


def _step(view: View, row: OldRow) -> str:
    if row["reason"] != "source":
        return REASONS[row["reason"]].format(view.label(row["subject"]))
    if view["sources"].where(sample=row["sample"]):
        return "Rows read"
    return f"Rows where {row['subject']}" if row["subject"] else "Drawn at random from the main data"


def _diagram(view: View) -> Figure:
    def count(value: float) -> str:
        return "(withheld)" if is_absent(value) else view.results.formats(value, "count")

    source, *steps, _ = view["flow"].where(sample=MAIN)
    stages: list[tuple[str, list[str]]] = [(f"Rows read: {count(source['rows'])}", [])]
    left, among_gaps = source["rows"], False
    for row in steps:
        if row["reason"] == "missing" and not among_gaps and stages[-1][1]:
            stages.append((f"Eligible: {count(left)}", []))
        stages[-1][1].append(f"{_step(view, row)}: {count(row['rows'])}")
        left -= row["rows"]
        among_gaps = among_gaps or row["reason"] == "missing"
    main = view["samples"].where(sample=MAIN)[0]
    events = "" if is_absent(main["events"]) else f", with {view.results.formats(main['events'], 'events')}"
    stages.append((f"Analysed: {count(main['rows'])}{events}", []))
    return Figure("The flow of participants into the main sample.", Flow(stages))


def _derivation(view: View, row: OldRow) -> str:
    text = f"Derived as {row['derived']}"
    if "learnt" not in row:
        return text
    return f"{text}. {view.say('learnt', row=row, function_of=function_of)}"


def _treatments(view: View) -> list[OldRow]:
    rows = [{"variable": row["name"], "what": _derivation(view, row)} for row in view["variables"].having("derived")]
    for row in view["reading"]:
        what = {"missing": "Missing: ", "merged": "One level: ", "labelled_code": "Labelled codes used as numbers: "}
        where = f" (sample ‘{row['sample']}’)" * (row["sample"] != MAIN)
        rows += [{**row, "what": sentence(what.get(row["kind"], "") + row["detail"]) + where}] * (
            row["kind"] != "unmatched"
        )
    for row in view["imputed"]:
        rows.append(
            {**row, "what": f"Gaps filled with {view.results.formats(row['x'], 'short')}", "rows": row["missing"]}
        )
    return rows


def present(view: View) -> Iterator[Block]:
    flow, samples = view["flow"], view["samples"]
    weighted = bool(view.outcome["weights"]) and not view.outcome.get("counts")
    main = flow.where(sample=MAIN)
    yield view.lead(main=samples.first(sample=MAIN), read=main[0], lost=main[1:-1], others=flow.distinct("sample")[1:])
    if len(sources := view["sources"]) > 1:
        yield facts((sentence(view.tag(row["sample"])), f"{row['name']}, read as {row['read_as']}") for row in sources)
    drawn = view.results.provenance["profile"] == "clinical"
    if drawn:
        yield _diagram(view)
    if len(flow) > 2:
        yield table(
            "What became of every row. A row is counted under the first reason that applies.",
            flow,
            TableColumn("Step", lambda row: _step(view, row)),
            TableColumn("Records", "records", "count", weighted),
            TableColumn("Rows", "rows", "count"),
            TableColumn(
                "Events",
                lambda row: samples.where(sample=row["sample"])[0]["events"] if row["reason"] == "analysed" else "",
                "count",
            ),
            TableColumn(
                "Event rate",
                lambda row: samples.where(sample=row["sample"])[0]["rate"] if row["reason"] == "analysed" else "",
                "percent",
            ),
            group=lambda row: sentence(row["sample"].replace("_", " ")),
        )
    yield table(
        "What was done to single columns.",
        _treatments(view),
        TableColumn("Column", "variable"),
        TableColumn("Treatment", "what"),
        TableColumn("Cells", "rows", "count"),
    )


SECTION = Section(
    name="data",
    part="Data",
    present=present,
    compute=compute,
    rules=[
        DROPPED_ROWS,
        DROPPED_EVENT_RATE,
        UNSEEN_LEVEL,
        LABELLED_CODE,
        MERGED_LEVELS,
        NA_LEVEL,
        UNMATCHED_VALUE,
        NO_OUTCOME,
        MISSING_OUTCOME,
        UNKNOWN_COUNTS,
        ALREADY_IN_DEFAULT,
        FEW_EVENTS,
        ONE_CLASS,
        SAMPLE_WITHHELD,
        SHARED_CLUSTERS,
    ],
)
