"""The part of the coefficients section from which a reader can compute a risk by hand."""

from collections.abc import Iterator

import numpy as np

from reportgen.document.blocks import Block, TableColumn, Text, facts, table
from reportgen.document.view import View
from reportgen.formula.learnt import function_of, readable
from reportgen.formula.syntax import names, parse
from reportgen.frame import Frame
from reportgen.models.predictor import Predictor
from reportgen.models.profiles import recorded
from reportgen.models.structure import is_basis
from reportgen.results.results import Results
from reportgen.results.untyped import OldRows, from_columns
from reportgen.stats.weighted import quantiles


def digits(predictor: Predictor, frame: Frame) -> int:
    """What the equation needs: five, and more where large terms cancel, as the powers of a calendar year do."""
    some = frame.take(np.arange(0, frame.size, frame.size // 100 + 1))
    largest = np.abs(predictor.coefficients[:, None] * predictor.design.matrix(some)).max(initial=10)
    return min(4 + int(np.ceil(np.log10(largest))), 15) if np.isfinite(largest) else 5


def _is_for_readers(term: str) -> bool:
    """The levels of interaction() are plain from its coefficients."""
    return function_of(term) != "interaction"


def record_curves(predictor: Predictor, frame: Frame, weights: np.ndarray, results: Results) -> None:
    """What a reader needs to compute a risk by hand: what was learnt, and each spline's values at nine points."""
    design = predictor.design
    for key, state in design.state.items():
        if state and any(key in text for text in [*design.variables, *design.offsets]) and _is_for_readers(key):
            results.add("learnt", term=key, state=readable(key, design.state, frame))
    for i, term in enumerate(design.terms):
        if (
            len(term.variables) == 1
            and design.variables[term.name].width > 1
            and len(inputs := names(parse(term.name))) == 1
        ):
            column = frame[inputs[0]]
            low, high = quantiles(*recorded(column, weights), [0.005, 0.995])
            x = np.array(
                [float(f"{value:.{4 if high - low < abs(high) / 10 else 3}g}") for value in np.linspace(low, high, 9)]
            )
            if column.kind == "number":
                basis = design.value(term.name, Frame({inputs[0]: type(column)(x)}, len(x))).values
                results.extend(
                    "spline_values",
                    from_columns(x=x, y=predictor.coefficients[design.masks[i]] @ basis),
                    term=term.name,
                )


def _factor(text: str, suffix: str) -> str:
    return f"[{text} = {suffix}]" if suffix and not is_basis(text) else text + suffix


def _sum_of_terms(view: View, rows: OldRows) -> str:
    parts = []
    for row in rows.having("estimate"):
        if row["estimate"] != 0:
            sign = "−" if row["estimate"] < 0 else "+"
            size = view.results.formats(abs(row["estimate"]), f"s{row['digits']}")
            factors = [_factor(text, suffix) for text, suffix, _ in row["parts"]]
            parts.append(f"{sign}\u00a0" + "\u00a0×\u00a0".join([size, *factors]))
    _, start, offsets = view.primary["formula"].partition("offset(")
    if start:
        parts.append(f"+\u00a0{start}{offsets}")
    return " ".join(parts).removeprefix("+\u00a0") or "0"


def present(view: View, rows: OldRows) -> Iterator[Block]:
    show, text = view.results.formats, _sum_of_terms(view, rows)
    functions = {function_of(variable) for row in rows for variable, _, _ in row["parts"]}
    yield Text(view.say("equation", model=view.primary, brackets="[" in text, functions=functions))
    yield Text(f"η = {text}", "formula")
    yield facts(
        (row["term"], view.say("learnt", function=function_of(row["term"]), state=row["state"]))
        for row in view["learnt"]
    )
    for term, values in view["spline_values"].by("term").items():
        yield table(
            view.say("spline_values", term=term),
            [{"name": "Adds to η"} | {str(i): row["y"] for i, row in enumerate(values)}],
            TableColumn(view.label(names(parse(term))[0]), "name"),
            *(TableColumn(show(row["x"], "short"), str(i), "f3") for i, row in enumerate(values)),
        )
