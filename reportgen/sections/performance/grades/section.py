"""Rating grades: their calibration, order, concentration and migration."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from reportgen.document.blocks import Block, Figure, TableColumn, table
from reportgen.document.charts import Axis, Panel, Points
from reportgen.document.view import View, sentence
from reportgen.errors import at
from reportgen.evaluation import grades as tests
from reportgen.evaluation.discrimination import auc_and_error, auc_decline
from reportgen.evaluation.scored import Scored
from reportgen.formats import is_absent, join
from reportgen.formula.syntax import quote
from reportgen.frame import Column
from reportgen.options import Options, Scalar, Share
from reportgen.results.results import Results
from reportgen.results.rules import Rule
from reportgen.results.shared_rules import GRADE_UNDERESTIMATED
from reportgen.results.untyped import OldRow, OldRows
from reportgen.section import NotApplicableError, Section, scored
from reportgen.sections.performance.grades import migration
from reportgen.stats.tails import holm, wilson
from reportgen.stats.weighted import group_starts
from reportgen.study import rating_scale
from reportgen.study.study import RISK, Evaluation, Study

SCALE_ORDER = Rule("scale_order", section="grades")
GRADE_ORDER = Rule("grade_order", section="grades", breach="below", threshold=0.05, value_style="p")
AUC_DECLINE = Rule(
    "auc_decline", section="grades", breach="below", threshold=0.05, value_style="p", criteria=("p_auc_decline",)
)

ALL, UNGRADED = "(all)", "(no grade)"
_ROW_NAMES = {ALL: "All", UNGRADED: "No grade"}


class GradeOptions(Options):
    column: str | None = None
    """The column of grades. Its `levels` under `data.categorical` declare the scale and its order. Default: bands of
    `edges`, or else deciles of risk: a saved model's, or the main sample's.
    """
    edges: Annotated[list[Share], Field(min_length=1, max_length=100)] | None = None
    """The highest PD of each grade but the last."""
    previous: str | None = None
    """A column of earlier grades, for a migration matrix."""
    initial_auc: Share | None = None
    """The AUC at development, on grades. Default: a given `model.json`'s, which is compared with the AUC on risks."""
    correlation: Annotated[float, Field(ge=0, lt=1)] = 0
    """The asset correlation in the binomial test."""

    @model_validator(mode="after")
    def _one_scale(self) -> Self:
        if self.column and self.edges:
            raise ValueError("Give either column or edges.")
        return self


def _source(study: Study, options: GradeOptions) -> str:
    if options.column:
        return "column"
    if options.edges:
        return "edges"
    return "baseline" if study.baseline else "deciles"


def _edges(study: Study, options: GradeOptions, main: Scored) -> Sequence[float]:
    """A saved model's deciles are those of its development, so that a group means the same in every period."""
    if options.edges:
        return options.edges
    if study.baseline:
        bins = study.baseline.distributions[RISK].bins
        return bins.edges or (bins.values or ())[:-1]
    return list(main.key[group_starts(main.key, main.rows, 10)[1:] - 1])


def _assign(study: Study, evaluations: list[Evaluation], options: GradeOptions) -> tuple[list[Column], int]:
    """Each sample's grades over one scale, and how many of the scale's grades have a place in its order."""
    previous = rating_scale.graded(evaluations, options.previous)
    if not options.column:
        columns = rating_scale.bands(evaluations, _edges(study, options, evaluations[0].scored))
        ordered = list(columns[0].levels)
        scale = rating_scale.with_others(ordered, previous)
    else:
        current = rating_scale.graded(evaluations, options.column)
        columns = [column for column, _ in current]
        if declared := _declared(study, options):
            ordered = rating_scale.declared_order(declared, current)
        else:
            ordered = rating_scale.order_by_risk(current, previous)
        scale = rating_scale.with_others(ordered, [*current, *previous])
    return [column.with_levels(scale) for column in columns], len(ordered)


def _declared(study: Study, options: GradeOptions) -> list[Scalar] | None:
    category = study.inputs.rules.categorical.get(options.column or "")
    return category.levels if category else None


def _grade(evaluation: Evaluation, inside: np.ndarray, correlation: float) -> OldRow:
    own = Scored.of(
        evaluation.y[inside], evaluation.risks[inside], evaluation.sample.weights[inside], evaluation.sample.inflation
    )
    rows, events = own.total, own.total_events
    row = {
        "rows": rows,
        "events": events,
        **dict(zip(("observed", "low", "high"), own.in_population(np.array(wilson(events, rows))), strict=True)),
    }
    if evaluation.has_risks:
        seen = own.rows @ own.seen_risk / rows
        row["predicted"] = own.population.rows @ own.risk / own.population.total
        row |= {
            "p_jeffreys": tests.jeffreys_p(rows, events, seen),
            "p_binomial": tests.binomial_p(rows, events, seen, correlation),
        }
    return row


def _back_test(evaluation: Evaluation, grades: Column, ranked: int, options: GradeOptions, results: Results) -> OldRows:
    """Each row says what is concluded of it, because its numbers may be withheld later."""
    rows, safer = OldRows(), None
    masks = ((name, grades.values == place) for place, name in enumerate(grades.levels))
    everyone = np.ones(len(grades.values), dtype=bool)
    for place, (name, inside) in enumerate(itertools.chain(masks, [(UNGRADED, grades.missing), (ALL, everyone)])):
        if not inside.any():
            continue
        row = results.add("grades", **evaluation.key, grade=name, **_grade(evaluation, inside, options.correlation))
        row["ranked"] = place < ranked
        row["tested"] = not is_absent(row.get("p_jeffreys"))
        row["too_low"] = results.breaches(GRADE_UNDERESTIMATED, row.get("p_jeffreys", 1))
        row["falls"] = row["ranked"] and safer is not None and row["observed"] < safer["observed"]
        rows.append(safer := row)
    return rows


def _named(grades: Sequence[str], noun: str) -> str:
    if grades == [ALL]:
        return "the whole portfolio"
    if grades == [UNGRADED]:
        return "the rows without a grade"
    return f"{noun}s {join(grades)}" if grades[1:] else f"{noun} {grades[0]}"


def _judge(rows: OldRows, about: dict[str, str], noun: str, results: Results) -> None:
    graded = OldRows(row for row in rows if row["grade"] not in (ALL, UNGRADED))
    adjusted = dict(zip(graded.column("grade"), holm(np.array(graded.column("p_jeffreys"), dtype=float)), strict=True))
    for row in rows.having("p_jeffreys"):
        if row["grade"] == ALL or row["too_low"]:
            alone = row["grade"] in adjusted and not results.breaches(GRADE_UNDERESTIMATED, adjusted[row["grade"]])
            softer = {"status": "note", "advice": f"Among this many {noun}s, that can be chance."} if alone else {}
            results.check(
                GRADE_UNDERESTIMATED,
                row["p_jeffreys"],
                **about,
                subject=row["grade"],
                name=_named([row["grade"]], noun),
                observed=row["observed"],
                predicted=row["predicted"],
                rests_on=[row],
                **softer,
            )
    ranked = rows.where(ranked=True)
    if falls := ranked.where(falls=True).column("grade"):
        p_values = tests.reversal_p(*(np.array(ranked.column(key), dtype=np.int64) for key in ("rows", "events")))
        results.check(GRADE_ORDER, holm(p_values).min(), **about, grades=_named(falls, noun), rests_on=ranked)


def _judge_declared_order(evaluation: Evaluation, grades: Column, ranked: int, results: Results) -> None:
    risk, rows = rating_scale.mean_risks(grades.levels[:ranked], [(grades, evaluation)])
    pairs = itertools.pairwise(np.flatnonzero(rows))
    if misplaced := [grades.levels[riskier] for safer, riskier in pairs if risk[riskier] < risk[safer]]:
        measure = "PD" if evaluation.has_risks else "score"
        results.flag(SCALE_ORDER, **evaluation.key, measure=measure, grades=_named(misplaced, "grade"))


def _initial_auc(study: Study, options: GradeOptions) -> tuple[float, str | None]:
    """The AUC to compare with, and where it comes from."""
    if options.initial_auc:
        return options.initial_auc, "stated"
    return study.baseline.fairest_auc if study.baseline else (np.nan, None)


def _scale_row(study: Study, evaluation: Evaluation, grades: Column, ranked: int, options: GradeOptions) -> OldRow:
    weights, placed = evaluation.sample.weights, (grades.values >= 0) & (grades.values < ranked)
    # Deciles are no rating scale, so without one the AUC is that of the risks.
    scale = bool((options.column or options.edges) and placed.any())
    ranks = evaluation.scored
    if scale:
        ranks = Scored.of(evaluation.y[placed], grades.values[placed].astype(float), weights[placed])
    initial, origin = _initial_auc(study, options)
    # A saved model's AUC was measured on risks, and grading alone would lower it.
    on_grades = scale and origin in ("stated", None)
    compared, error, p_value = auc_decline(ranks if on_grades else evaluation.scored, initial)
    variation, herfindahl = tests.concentration(
        grades.counts(weights * np.where(evaluation.y, 1, evaluation.sample.inflation))
    )
    return {
        "scale": scale,
        "source": _source(study, options),
        "grades": len(grades.levels),
        "correlation": options.correlation,
        "auc": auc_and_error(ranks)[0],
        "compared_auc": compared,
        "compared_on": "grades" if on_grades else "risks",
        "std_error": error,
        "initial_auc": initial,
        "initial_origin": origin,
        "p_auc_decline": p_value,
        "variation": variation,
        "herfindahl": herfindahl,
    }


def _judge_decline(row: OldRow, results: Results) -> None:
    softer = {}
    if row["initial_origin"] == "apparent":
        softer = {
            "status": "note",
            "advice": "The initial AUC is from the fitted rows, so some fall is to be expected.",
        }
    results.check(
        AUC_DECLINE,
        row["p_auc_decline"],
        model=row["model"],
        sample=row["sample"],
        basis=row["compared_on"],
        auc=row["compared_auc"],
        initial=row["initial_auc"],
        **softer,
    )


def compute(study: Study, options: GradeOptions, results: Results) -> None:
    evaluations = [
        each
        for each in scored(study, risks=bool(options.edges))
        if not options.column or options.column in each.sample.frame
    ]
    if not evaluations:
        raise NotApplicableError("No sample with outcomes has the column of grades.")
    with at("diagnostics", "grades"):
        columns, ranked = _assign(study, evaluations, options)
    for evaluation, grades in zip(evaluations, columns, strict=True):
        rows = _back_test(evaluation, grades, ranked, options, results)
        scale = results.add("rating_scale", **evaluation.key, **_scale_row(study, evaluation, grades, ranked, options))
        if results.judges(evaluation.whole.name):
            _judge(rows, evaluation.key, "grade" if scale["scale"] else "group", results)
            if evaluation.role == "new":  # on the rows of development, nothing can have fallen yet
                _judge_decline(scale, results)
            if _declared(study, options):
                _judge_declared_order(evaluation, grades, ranked, results)
        if options.previous and options.previous in evaluation.sample.frame and evaluation.role != "out_of_fold":
            migration.record(evaluation, grades, evaluation.sample.frame[options.previous], ranked, results)
    held = results["grades"].column("grade")
    results.extend("scale", ({"grade": name, "held": name in held} for name in columns[0].levels))


def _panel(view: View, rows: OldRows, noun: str) -> Panel:
    x = range(len(rows))
    marks = [Points(x, rows.column("predicted"), label="PD", hollow=True)] if rows.having("predicted") else []
    marks.append(Points(x, rows.column("observed"), rows.column("low"), rows.column("high"), "Default rate", "ink"))
    return Panel(
        marks,
        Axis(sentence(noun), names=rows.column("grade")),
        Axis("Rate", "percent", (0, None)),
        view.of_sample(rows[0]),
    )


def present(view: View) -> Iterator[Block]:
    samples = view.in_order(view["grades"]).by("sample")
    first, *others = samples
    scale = view["rating_scale"].where(sample=first)[0]
    noun = "grade" if scale["scale"] else "group"
    drawn = [name for name in samples if name == first or view.own("evaluations").where(sample=name, role="new")]
    graded = {name: OldRows(row for row in samples[name] if row["grade"] not in (ALL, UNGRADED)) for name in drawn}
    own = graded[first]
    yield view.lead(
        overall=samples[first].first(grade=ALL),
        graded=own,
        noun=noun,
        low=own.where(too_low=True).column("grade"),
        falls=own.where(falls=True).column("grade"),
        unheld=[name for name in view["scale"].column("grade") if name not in own.column("grade")],
        scale=scale,
    )
    panels = [_panel(view, rows, noun) for rows in graded.values() if rows]
    yield Figure(view.say("caption", noun=noun, with_pd=own.having("predicted")), panels, min(len(panels), 2), 56)
    for names in ([first], others):
        yield table(
            f"Back-testing by {noun} ({join(view.tag(name) for name in names)}).",
            [row for name in names for row in samples[name]],
            TableColumn(sentence(noun), lambda row: _ROW_NAMES.get(row["grade"], row["grade"])),
            TableColumn("Rows", "rows", "count"),
            TableColumn("Defaults", "events", "count"),
            TableColumn("Mean PD", "predicted", "percent"),
            TableColumn("Default rate", "observed", "percent"),
            TableColumn("Jeffreys p", "p_jeffreys", "p"),
            TableColumn("Binomial p", "p_binomial", "p"),
            group=view.of_sample,
            bulk=names is others,
        )
    scales = view.in_order(view["rating_scale"])
    yield table(
        "Discrimination and concentration of the rating scale.",
        scales if scale["scale"] or scales.having("initial_auc") else [],
        TableColumn("Sample", view.of_sample),
        TableColumn("AUC on grades", "auc", "f3", shown=scale["scale"]),
        TableColumn("AUC on risks", "compared_auc", "f3", shown=scale["compared_on"] == "risks"),
        TableColumn("Initial AUC", "initial_auc", "f3"),
        TableColumn("p of a fall", "p_auc_decline", "p"),
        TableColumn("Coefficient of variation", "variation", "m3", shown=scale["scale"]),
        TableColumn("Herfindahl index", "herfindahl", "m3", shown=scale["scale"]),
    )
    for basis in view.in_order(view["migration_basis"]):
        yield migration.moves(view, basis)


SECTION = Section(
    name="grades",
    part="Performance",
    present=present,
    compute=compute,
    options=GradeOptions,
    rules=[GRADE_UNDERESTIMATED, SCALE_ORDER, GRADE_ORDER, AUC_DECLINE],
    expressions=lambda options: [quote(name) for name in (options.column, options.previous) if name],
)
