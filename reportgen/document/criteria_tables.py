"""How each acceptance criterion came out, and the tables that show it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reportgen.document import criteria
from reportgen.document.blocks import Block, Cell, Table, Text
from reportgen.document.tables import TableBuilder
from reportgen.document.view import View, sentence
from reportgen.formats import is_absent
from reportgen.results.metrics import METRICS
from reportgen.results.tables.conclusions import Acceptance
from reportgen.study.options import PRIMARY

MOST_IN_SUMMARY = 5
_WORDS = "conclusion"
_WORST_FIRST = ("fail", "not_assessed", "warn", "pass")


@dataclass(frozen=True)
class Result:
    """A row of the table `acceptance`, as the worst of `n_results`."""

    row: Acceptance
    n_results: int = 1

    @property
    def withheld(self) -> bool:
        return self.row.withheld


def _shown_status(row: Acceptance) -> str:
    return "not_assessed" if row.is_unassessed else row.status


def _badness(row: Acceptance) -> tuple[int, bool, float]:
    """Least for the worst: a pass by the narrowest margin, or a miss by the widest."""
    margin = 0.0
    if not is_absent(row.value):
        margin = min(abs(row.value - bound) for bound in row.bounds)
    return _WORST_FIRST.index(_shown_status(row)), row.too_few, margin if row.status == "pass" else -margin


def worst_of_each(view: View) -> list[Result]:
    """One result for each criterion, worst first."""
    worst = [Result(min(rows, key=_badness), len(rows)) for rows in view[Acceptance].by(Acceptance.criterion).values()]
    return sorted(worst, key=lambda result: _WORST_FIRST.index(_shown_status(result.row)))


def measure_name(metric: str, *, plain: bool) -> str:
    return METRICS[metric].plain if plain else METRICS[metric].title


def _table(view: View, results: Sequence[Result], *, plain: bool) -> TableBuilder[Result]:
    def criterion(result: Result) -> str:
        row = result.row
        subject = criteria.subject(row.metric, row.about, view.results, view.label)
        measure = measure_name(row.metric, plain=plain)
        return view.say("criterion_cell", measure=measure, subject=subject, is_backwards=row.backwards)

    def sample(result: Result) -> str:
        name = view.of_sample(result.row)
        return view.say("sample_cell", name=name, n_results=result.n_results, has_too_few=result.row.too_few)

    table = TableBuilder(results)
    table.add(view.say("criterion"), criterion)
    if any(result.row.model != PRIMARY for result in results):
        table.add(view.say("model"), lambda result: view.of_model(result.row))
    table.add(view.say("sample"), sample)
    table.add(view.say("value"), lambda result: Cell(result.row.value, result.row.style))
    table.add(view.say("required"), lambda result: sentence(criteria.bounds(result.row, view.results.formats)))
    table.add(view.say("result"), lambda result: _shown_status(result.row), style="status")
    return table


def short_table(view: View, *, plain: bool) -> Iterator[Block]:
    view = view.with_words(_WORDS)
    results = worst_of_each(view)
    yield _table(view, results[:MOST_IN_SUMMARY], plain=plain).build("")
    if len(results) > MOST_IN_SUMMARY:
        yield Text(view.say("first_criteria", shown=MOST_IN_SUMMARY, total=len(results)), "pointer")


def full_table(view: View, caption: str) -> Table:
    view = view.with_words(_WORDS)
    rows = view[Acceptance]
    table = _table(view, [Result(row) for row in rows], plain=False)
    if rows.having(Acceptance.reason):
        table.add(view.say("reason"), lambda result: sentence(result.row.reason or ""))
    return table.build(caption)
