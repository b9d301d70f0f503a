"""The lead, the figure and the tables of the section on rating grades."""

from collections.abc import Iterator

from reportgen.document.blocks import Block, Figure, Table, Text
from reportgen.document.charts import Axis, Panel, Points
from reportgen.document.tables import TableBuilder
from reportgen.document.view import View
from reportgen.results.designs import design_of, is_clustered, is_one_cluster, is_weighted, unweighted
from reportgen.results.rows import Rows
from reportgen.results.shared_rules import GRADE_UNDERESTIMATED
from reportgen.results.tables.models import EvaluationCounts
from reportgen.results.tables.performance import ALL_GRADES, UNGRADED, Grade, MigrationBasis, RatingScale, ScaleGrade
from reportgen.sections.performance.grades.back_test import on_the_scale
from reportgen.sections.performance.grades.migration import show_migration

_MOST_PANELS_ACROSS = 2
_FEW_EFFECTIVE_DEFAULTS = 10


def present(view: View) -> Iterator[Block]:
    rows = view.in_order(view[Grade])
    sample = view.leading(rows)
    scale = view[RatingScale].of(sample=sample)[0]
    yield _lead(view, rows.of(sample=sample), scale)
    yield _figure(view, on_the_scale(rows), scale)
    yield _grades_table(view, rows.of(sample=sample), is_scale=scale.scale, bulk=False)
    yield _grades_table(view, rows.where(Grade.sample != sample), is_scale=scale.scale, bulk=True)
    if scale.scale or view[RatingScale].having(RatingScale.initial_auc):
        yield _scale_table(view, scale)
    for basis in view.in_order(view[MigrationBasis]):
        yield show_migration(view, basis)
    tested = rows.having(Grade.p_jeffreys).distinct(Grade.sample)
    note = view.say(
        "closing_note",
        scale=view[RatingScale][0],
        has_tests=bool(tested),
        by_design=any(design_of(view.results, name) for name in tested),
        unclustered=[name for name in tested if not is_clustered(view.results, name)],
        without_design=[name for name in tested if design_of(view.results, name) is None],
    )
    yield Text(note, "note")


def _lead(view: View, rows: Rows[Grade], scale: RatingScale) -> Text:
    grades = on_the_scale(rows)
    held = grades.column(Grade.grade)
    overall = rows.where(Grade.grade == ALL_GRADES)[0]
    return view.lead(
        overall=overall,
        has_little_evidence=overall.effective_rows * overall.observed < _FEW_EFFECTIVE_DEFAULTS,
        level=view.results.threshold(GRADE_UNDERESTIMATED),
        is_one_cluster=is_one_cluster(view.results, scale.sample),
        n_held=len(held),
        n_tested=len(grades.where(Grade.tested)),
        too_low=grades.where(Grade.too_low).column(Grade.grade),
        falling=grades.where(Grade.falls).column(Grade.grade),
        unheld=[row.grade for row in view[ScaleGrade] if row.grade not in held],
        is_scale=scale.scale,
        source=scale.source,
    )


def _figure(view: View, grades: Rows[Grade], leading: RatingScale) -> Figure:
    """The leading sample, and all that are new to the model."""
    new = view.own(EvaluationCounts).where(EvaluationCounts.role == "new").column(EvaluationCounts.sample)
    drawn = grades.where(Grade.sample.among([leading.sample, *new]))
    panels = [_panel(view, rows, is_scale=leading.scale) for rows in drawn.by(Grade.sample).values()]
    has_pds = bool(grades.of(sample=leading.sample).having(Grade.predicted))
    has_intervals = bool(drawn.having(Grade.low))
    caption = view.say("figure_caption", is_scale=leading.scale, has_pds=has_pds, has_intervals=has_intervals)
    return Figure(caption, panels, columns=min(len(panels), _MOST_PANELS_ACROSS), height=56)


def _panel(view: View, grades: Rows[Grade], *, is_scale: bool) -> Panel:
    places = range(len(grades))
    marks = []
    if grades.having(Grade.predicted):
        marks.append(Points(places, grades.column(Grade.predicted), label=view.say("pd"), hollow=True))
    marks.append(
        Points(
            places,
            grades.column(Grade.observed),
            low=grades.column(Grade.low),
            high=grades.column(Grade.high),
            label=view.say("default_rate"),
            colour="ink",
        )
    )
    x = Axis(view.say("grade", is_scale=is_scale), names=grades.column(Grade.grade))
    y = Axis(view.say("rate"), "percent", (0, None))
    return Panel(marks, x, y, view.of_sample(grades[0]))


def _grades_table(view: View, rows: Rows[Grade], *, is_scale: bool, bulk: bool) -> Table:
    names = {ALL_GRADES: view.say("all_grades"), UNGRADED: view.say("no_grade")}
    table = TableBuilder(rows)
    table.add(view.say("grade", is_scale=is_scale), lambda row: names.get(row.grade, row.grade))
    table.add(view.say("rows"), Grade.rows, style="count")
    table.add(view.say("defaults"), Grade.events, style="count")
    table.add(view.say("effective_rows"), Grade.effective_rows, style="whole")
    table.add(view.say("mean_pd"), Grade.predicted, style="percent")
    table.add(view.say("default_rate"), Grade.observed, style="percent")
    table.add(view.say("jeffreys_p"), Grade.p_jeffreys, style="p")
    table.add(view.say("binomial_p"), Grade.p_binomial, style="p")
    samples = rows.distinct(Grade.sample)
    caption = view.say("grades_caption", is_scale=is_scale, samples=[view.tag(sample) for sample in samples])
    note = view.say(
        "under_grades",
        has_weights=any(is_weighted(view.results, sample) for sample in samples),
        unweighted=unweighted(view.results, samples),
        has_effective_rows=bool(rows.having(Grade.effective_rows)),
    )
    return table.build(caption, group=view.of_sample, note=note, bulk=bulk)


def _scale_table(view: View, leading: RatingScale) -> Table:
    table = TableBuilder(view.in_order(view[RatingScale]))
    table.add(view.say("sample"), view.of_sample)
    if leading.scale:
        table.add(view.say("auc_on_grades"), RatingScale.auc, style="f3")
    if leading.compared_on == "risks":
        table.add(view.say("auc_on_risks"), RatingScale.compared_auc, style="f3")
    table.add(view.say("initial_auc"), RatingScale.initial_auc, style="f3")
    table.add(view.say("p_of_a_fall"), RatingScale.p_auc_decline, style="p")
    if leading.scale:
        table.add(view.say("variation"), RatingScale.variation, style="m3")
        table.add(view.say("herfindahl"), RatingScale.herfindahl, style="m3")
    return table.build(view.say("scale_caption"))
