"""The lasso and ridge: the path, the choice of lambda, and the terms kept."""

from collections.abc import Iterator

import numpy as np

from reportgen.document import untyped_plots as plots
from reportgen.document.blocks import Block, Figure, TableColumn, table
from reportgen.document.charts import Axis, Guide, Line, Panel
from reportgen.document.view import View
from reportgen.formats import is_absent
from reportgen.results.results import Results
from reportgen.results.untyped import OldRow, from_columns
from reportgen.section import Section
from reportgen.study.study import Study

_TRACES = 25
_RULES = {"min": "Lowest loss (min)", "1se": "Within one standard error (1se)", "none": "No penalty"}


def compute(study: Study, _: None, results: Results) -> None:
    for model in study.models.values():
        if not (model.fitted and (path := model.fitted.estimated.path)):
            continue
        design, name = model.fitted.predictor.design, model.name
        slopes = path.standardised[:, design.intercept :]
        nonzero = (np.abs(slopes) > 1e-9).sum(axis=1)
        limits = {"low": path.loss - path.loss_error, "high": path.loss + path.loss_error}
        results.extend("penalty_path", from_columns(x=path.lambdas, y=path.loss, **limits, nonzero=nonzero), model=name)
        chosen = {"min": path.minimum, "1se": path.one_se} if path.minimum is not None else {"given": path.chosen}
        for rule, index in chosen.items():
            values = {"lambda": path.lambdas[index], "loss": path.loss[index], "nonzero": nonzero[index]}
            used = rule in (model.options.lambda_, "given")
            results.add(
                "penalty",
                model=name,
                rule=rule,
                used=used,
                **values,
                columns=slopes.shape[1],
                unpenalised=path.unpenalised_loss,
            )
        steps = np.unique(np.linspace(0, len(slopes) - 1, 30).astype(int))
        for j in np.lexsort((-np.abs(slopes[-1]), -np.abs(slopes[path.chosen])))[:_TRACES]:
            rows = from_columns(x=path.lambdas[steps], y=slopes[steps, j])
            results.extend("penalty_traces", rows, model=name, name=design.columns[j + design.intercept].name)
        for i in sorted(model.fitted.estimated.terms):
            results.add("penalty_terms", model=name, term=design.terms[i].name)


def _rule(row: OldRow) -> str:
    name = _RULES[row["rule"]]
    return f"{name}, used" if row["used"] else name


def present(view: View) -> Iterator[Block]:
    for name, choices in view["penalty"].by("model").items():
        used, colour = choices.where(used=True)[0], view.colour(name)
        terms = [view.term(term, name) for term in view["penalty_terms"].where(model=name).column("term")]
        yield view.lead(model=view["models"].first(model=name), used=used, terms=terms)
        x = Axis("Penalty λ", log=True)
        guides = [Guide(row["lambda"], label=f"λ {row['rule']}", dash=1 + i) for i, row in enumerate(choices)]
        traces = view["penalty_traces"].where(model=name).by("name").values()
        lines = [Line(part.column("x"), part.column("y"), colour=colour, thin=True) for part in traces]
        panels = [Panel([*lines, *guides], x, Axis("Coefficient per standard deviation"), "Path")]
        if used["rule"] != "given":
            marks = [*plots.curve(view["penalty_path"].where(model=name), colour=colour), *guides]
            if not is_absent(used["unpenalised"]):
                marks.append(Guide(y=used["unpenalised"], label="No penalty", dash=0))
            panels.append(Panel(marks, x, Axis("Deviance loss"), "Cross-validated loss"))
        yield Figure(view.say("figure", drawn=len(lines), used=used), panels if lines else [])
        if len(choices) > 1:
            yield table(
                "The two usual choices of λ, beside no penalty.",
                [
                    *choices,
                    {
                        "rule": "none",
                        "used": False,
                        "lambda": 0,
                        "loss": used["unpenalised"],
                        "nonzero": used["columns"],
                    },
                ],
                TableColumn("Rule", _rule),
                TableColumn("λ", "lambda", "s3"),
                TableColumn("Non-zero coefficients", "nonzero", "whole"),
                TableColumn("Cross-validated deviance loss", "loss", "f4"),
            )


SECTION = Section(
    name="penalty",
    part="Model",
    present=present,
    compute=compute,
    applies=lambda spec: any(model.penalty in ("lasso", "ridge") for model in spec.models.values()),
)
