"""Stepwise selection, with every candidate of every step."""

import math
from collections.abc import Callable, Iterator
from functools import partial

from reportgen.document.blocks import Block, Cell, Table, Text
from reportgen.document.tables import TableBuilder
from reportgen.document.view import View
from reportgen.models.fitted import FittedRegression
from reportgen.results.results import Results
from reportgen.results.rows import Rows
from reportgen.results.rules import Rule
from reportgen.results.table import Key, Row, Value, optional
from reportgen.results.tables.models import ModelDefinition, ModelTerm
from reportgen.section import Section
from reportgen.stats.stepwise import Candidate
from reportgen.study.model import Model
from reportgen.study.options import PRIMARY
from reportgen.study.study import Study

AFTER_SELECTION = Rule("after_selection", section="selection", status="note")

_NO_CHANGE = "(none)"
_STEPS_IN_A_TABLE = 7


class Move(Row, table="selection"):
    """A change that one step could make. Only the model's own criterion has a value."""

    model: Key[str]
    step: Key[int]
    term: Key[str]
    action: Value[str]
    df: Value[int]
    deviance: Value[float]
    aic: Value[float]
    bic: Value[float] = optional(math.nan)
    chosen: Value[bool]


def _action(candidate: Candidate) -> str:
    if candidate.term is None:
        return "keep"
    return "add" if candidate.added else "drop"


def _moves(model: Model, fitted: FittedRegression) -> Iterator[Move]:
    terms = fitted.procedure.base.design.terms
    for candidate in fitted.training.candidates:
        move = Move(
            model=model.name,
            step=candidate.step,
            term=_NO_CHANGE if candidate.term is None else terms[candidate.term].name,
            action=_action(candidate),
            df=candidate.df,
            deviance=candidate.deviance,
            aic=candidate.criterion if model.options.criterion == "aic" else math.nan,
            chosen=candidate.chosen,
        )
        if model.options.criterion == "bic":
            move.bic = candidate.criterion
        yield move


def compute(study: Study, _: None, results: Results) -> None:
    for model in study.models.values():
        if model.fitted and model.options.select:
            results.extend(_moves(model, model.fitted))
            results.flag(AFTER_SELECTION, model=model.name)


def _criterion(model: ModelDefinition) -> Callable[[Move], float]:
    return Move.bic if model.criterion == "bic" else Move.aic


def _lead(view: View, model: ModelDefinition, moves: Rows[Move]) -> Text:
    criterion = _criterion(model)
    made = moves.where(Move.chosen)
    terms = view[ModelTerm].of(model=model.model)
    return view.lead(
        model=model,
        dropped=[view.term(move.term, model.model) for move in made.where(Move.action == "drop")],
        added=[view.term(move.term, model.model) for move in made.where(Move.action == "add")],
        had_a_choice=len(moves) > 1,
        kept=len(terms.where(ModelTerm.used)),
        offered=len(terms),
        first=criterion(moves[0]),
        last=criterion(made[-1]),
    )


def _tables(view: View, model: ModelDefinition, moves: Rows[Move]) -> Iterator[Table]:
    """Terms down and steps across, a few steps to a table."""
    criterion = _criterion(model)
    cells = {(move.step, move.term): Cell(criterion(move), "f1", chosen=move.chosen) for move in moves}

    def label(term: str) -> str:
        return view.say("no_change") if term == _NO_CHANGE else view.term(term, model.model)

    def cell(step: int, term: str) -> Cell | str:
        return cells.get((step, term), "")

    steps = moves.distinct(Move.step)
    terms = moves.distinct(Move.term)
    is_bulky = len(steps) > _STEPS_IN_A_TABLE or model.model != PRIMARY
    for start in range(0, len(steps), _STEPS_IN_A_TABLE):
        shown = steps[start : start + _STEPS_IN_A_TABLE]
        table = TableBuilder(term for term in terms if any((step, term) in cells for step in shown))
        table.add(view.say("change"), label)
        for step in shown:
            table.add(view.say("step", number=step), partial(cell, step), style="f1")
        yield table.build(view.say("caption", model=model), bulk=is_bulky)


def present(view: View) -> Iterator[Block]:
    for name, moves in view[Move].by(Move.model).items():
        model = view[ModelDefinition].of(model=name)[0]
        yield _lead(view, model, moves)
        yield from _tables(view, model, moves)


SECTION = Section(
    name="selection",
    part="model",
    writes=[Move],
    rules=[AFTER_SELECTION],
    applies=lambda spec: any(model.select for model in spec.models.values()),
    compute=compute,
    present=present,
)
