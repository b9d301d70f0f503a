"""Stepwise selection, with every candidate of every step."""

from collections.abc import Iterator

from reportgen.document.blocks import Block, Cell, TableColumn, table
from reportgen.document.view import View
from reportgen.results.results import Results
from reportgen.results.rules import Rule
from reportgen.results.untyped import OldRow, OldRows
from reportgen.section import Section
from reportgen.study.study import Study

AFTER_SELECTION = Rule("after_selection", section="selection", status="note")

_NO_CHANGE = "(none)"


def compute(study: Study, _: None, results: Results) -> None:
    for model in study.models.values():
        if model.fitted and model.options.select:
            terms, criterion = model.fitted.procedure.base.design.terms, model.options.criterion
            for each in model.fitted.estimated.candidates:
                results.add(
                    "selection",
                    model=model.name,
                    step=each.step,
                    term=_NO_CHANGE if each.term is None else terms[each.term].name,
                    action="keep" if each.term is None else "add" if each.added else "drop",
                    df=each.df,
                    deviance=each.deviance,
                    **{"aic": None, criterion: each.criterion},
                    chosen=each.chosen,
                )
            results.flag(AFTER_SELECTION, model=model.name)


def _candidates(view: View, model: str, rows: OldRows, criterion: str) -> Iterator[Block]:
    """Terms down and steps across, in tables of at most seven steps."""
    steps = rows.distinct("step")
    cells = {(row["term"], row["step"]): Cell(row[criterion], "f1", row["chosen"]) for row in rows}
    for start in range(0, len(steps), 7):
        shown = steps[start : start + 7]
        yield table(
            view.say("candidates", criterion=criterion, model=model),
            [
                {"term": term} | {str(step): cells.get((term, step), "") for step in shown}
                for term in rows.distinct("term")
                if any((term, step) in cells for step in shown)
            ],
            TableColumn(
                "Term dropped or added",
                lambda row: "No change" if row["term"] == _NO_CHANGE else view.term(row["term"], model),
            ),
            *(TableColumn(f"Step {step}", str(step), "f1") for step in shown),
            bulk=len(steps) > 7 or model != "primary",
        )


def present(view: View) -> Iterator[Block]:
    for model, rows in view["selection"].by("model").items():
        about: OldRow = view["models"].where(model=model)[0]
        moves, terms = rows.where(chosen=True), view["terms"].where(model=model)
        yield view.lead(
            model=about,
            dropped=[view.term(term, model) for term in moves.where(action="drop").column("term")],
            added=[view.term(term, model) for term in moves.where(action="add").column("term")],
            tried=len(rows) > 1,
            kept=len(terms.where(used=True)),
            offered=len(terms),
            first=rows[0][about["criterion"]],
            last=moves[-1][about["criterion"]],
        )
        yield from _candidates(view, model, rows, about["criterion"])


SECTION = Section(
    name="selection",
    part="Model",
    present=present,
    compute=compute,
    rules=[AFTER_SELECTION],
    applies=lambda spec: any(m.select for m in spec.models.values()),
)
