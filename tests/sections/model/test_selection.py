"""Stepwise selection, searched again with statsmodels."""

from typing import NamedTuple

import pandas as pd
import pytest

from tests.support import by_hand, shown
from tests.support.stored import Run, covers
from tests.support.studies import MAIN

TERMS = ["age", "smoker", "area", "noise"]


class Search(NamedTuple):
    candidates: pd.DataFrame
    terms: list
    fit: object


def stepwise(frame, offered, direction, criterion="aic"):
    def fit(terms):
        return by_hand.glm("y ~ " + " + ".join(["1", *terms]), frame)

    inside, candidates = [] if direction == "forward" else offered, []
    for step in range(1, 20):
        moves = {("(none)", "keep"): inside}
        if direction != "forward":
            moves |= {(term, "drop"): [other for other in inside if other != term] for term in inside}
        if direction != "backward":
            moves |= {(term, "add"): [*inside, term] for term in offered if term not in inside}
        fits = {move: fit(terms) for move, terms in moves.items()}
        values = {move: each.aic if criterion == "aic" else each.bic_llf for move, each in fits.items()}
        best, current = min(values, key=values.get), fits["(none)", "keep"]
        for move, each in fits.items():
            row = {"step": step, "term": move[0], "action": move[1], "df": abs(each.df_model - current.df_model)}
            candidates.append(row | {"deviance": each.deviance, criterion: values[move], "chosen": move == best})
        if best[1] == "keep":
            return Search(pd.DataFrame(candidates), inside, current)
        inside = moves[best]
    raise AssertionError("The search does not end")


@covers("selection", "terms")
@pytest.mark.parametrize(("direction", "criterion"), [("backward", "aic"), ("forward", "bic"), ("both", "aic")])
def test_every_candidate_of_every_step(direction, criterion):
    run = Run(MAIN, model={"formula": "y ~ " + " + ".join(TERMS), "select": direction, "criterion": criterion})
    search = stepwise(MAIN, TERMS, direction, criterion)
    run.holds("selection", search.candidates)
    run.holds("terms", [{"term": term, "variables": [term], "used": term in search.terms} for term in TERMS])
    run.holds("fit", {"deviance": search.fit.deviance})
    table = run.page.table(f"The {criterion.upper()} after each possible change")
    values = search.candidates.pivot(index="term", columns="step", values=criterion).loc[["(none)", *TERMS]]
    columns = {f"Step {step}": shown.with_blanks(values[step]) for step in values}
    shown.assert_shows(table, {"Term dropped or added": ["No change", *TERMS]} | columns)
    chosen = search.candidates.query("chosen")
    assert set(table.bold) == set(zip(chosen.term.replace("(none)", "No change"), columns, strict=True))
