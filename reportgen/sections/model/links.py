"""The primary model under each listed link."""

import itertools
from collections.abc import Iterator

import numpy as np

from reportgen.document import untyped_plots as plots
from reportgen.document.blocks import Block, Figure, TableColumn, table
from reportgen.document.charts import Axis, Panel
from reportgen.document.view import View
from reportgen.formats import is_absent
from reportgen.results.results import Results
from reportgen.results.rules import Rule
from reportgen.results.untyped import OldRow, OldRows, from_columns
from reportgen.section import NoOptions, NotApplicableError, Section
from reportgen.stats.weighted import correlation, grid_counts
from reportgen.study.options import MAIN, PRIMARY
from reportgen.study.study import Study

LINK_CHOICE = Rule("link_choice", section="links", status="note", breach="above", threshold=10)

_SAME_AIC = 0.05  # as far as one decimal shows
_MEANINGS = {
    "logit": "A log odds ratio",
    "probit": "A shift in normal deviates",
    "cloglog": "A log hazard ratio",
    "loglog": "Minus the log of the power to which the risk is raised",
    "cauchit": "A shift in Cauchy quantiles",
    "log": "A log risk ratio",
    "identity": "A difference in risk",
}


def compute(study: Study, _: NoOptions, results: Results) -> None:
    fits = {str(model.link): model.fitted for model in study.variants if model.name == PRIMARY and model.fitted}
    if len(fits) < 2:
        raise NotApplicableError("Only one link is listed.")
    risks = {link: f.predictor.risk_at(f.fit.eta) for link, f in fits.items() if f.fit.status != "failed"}
    weights = next(iter(fits.values())).fit.likelihood.weights
    for link, fitted in fits.items():
        shares = np.linspace(0.01, 0.99, 50)
        results.extend("link_curves", from_columns(x=fitted.fit.likelihood.link.scale(shares), y=shares), link=link)
    for against, link in itertools.combinations(risks, 2):
        a, b, key = risks[against], risks[link], {"link": link, "against": against}
        gap = np.abs(a - b)
        results.add(
            "link_pairs",
            **key,
            correlation=correlation(a, b, weights),
            mean_gap=gap @ weights / weights.sum(),
            largest_gap=gap.max(),
        )
        results.extend("link_cloud", grid_counts(a, b, weights), **key)
    own, *others = results["fit"].where(model=PRIMARY)
    if best := OldRows(others).where(status="ok").having("aic").ordered("aic").first():
        results.check(
            LINK_CHOICE, own["aic"] - best["aic"], model=PRIMARY, link=best["link"], change=best["aic"] - own["aic"]
        )


def _fit_rows(view: View) -> OldRows:
    def with_measures(row: OldRow) -> OldRow:
        key = {"model": PRIMARY, "link": row["link"], "sample": MAIN}
        test, auc = view["hosmer_lemeshow"].first(**key, declared=True), view["metrics"].first(**key, metric="auc")
        return {**row, "p_value": test and test["p_value"], "auc": auc and auc["value"]}

    return OldRows(map(with_measures, view["fit"].where(model=PRIMARY)))


def _matrix(view: View) -> Figure:
    links = list(dict.fromkeys([*view["link_pairs"].column("against"), *view["link_pairs"].column("link")]))
    panels: list[Panel | None] = []
    whole = len(links) <= 5  # a larger matrix would be too fine to read
    for link, against in itertools.product(links[1:], links[:-1] if whole else links[:1]):
        pair = view["link_pairs"].first(link=link, against=against)
        title = ""
        if pair and not is_absent(pair["correlation"]):
            title = f"r = {view.results.formats(pair['correlation'], 'f4')}"
        cells = view["link_cloud"].where(link=link, against=against)
        panels.append(plots.against(cells, against, link, title) if pair else None)
    columns = max(len(links) - 1, 1) if whole else 3
    return Figure(
        "Fitted risks under one link against another, with their correlation.",
        panels,
        max(columns, 2),
        min(56, 144 / columns),
    )


def present(view: View) -> Iterator[Block]:
    fits = _fit_rows(view)
    usable = OldRows(row for row in fits if row["status"] in ("ok", "boundary"))
    ranked = usable.having("aic").ordered("aic")
    pairs = view["link_pairs"].where(against=view.primary["link"])
    yield view.lead(
        fits=fits,
        ranked=ranked,
        lowest=[row["link"] for row in ranked if row["aic"] - ranked[0]["aic"] < _SAME_AIC],
        unranked=[row["link"] for row in usable if row not in ranked],
        pairs=pairs,
        widest=pairs.ordered("largest_gap", descending=True).first(),
        mean=max(pairs.column("mean_gap"), default=0),
    )
    yield table(
        "The fit under each link, on the main sample.",
        fits,
        TableColumn("Link", lambda row: row["link"] if row["status"] == "ok" else f"{row['link']} ({row['status']})"),
        TableColumn("A coefficient is", lambda row: _MEANINGS[row["link"]]),
        TableColumn("Deviance", "deviance", "f1"),
        TableColumn("AIC", "aic", "f1"),
        TableColumn("Hosmer-Lemeshow p", "p_value", "p"),
        TableColumn("AUC", "auc", "f3"),
    )
    rows = view["coefficients"].where(model=PRIMARY)
    yield table(
        "Coefficients under each link. Their scales differ, so compare signs and relative sizes.",
        [
            {"parts": part[0]["parts"]} | {row["link"]: row["estimate"] for row in part}
            for part in rows.by("name").values()
        ],
        TableColumn("Term", view.coefficient),
        *(TableColumn(link, link, "auto") for link in fits.column("link")),
    )
    others = [link for link in rows.having("low").distinct("link") if link != view.primary["link"]]
    yield table(
        "The 95% intervals under the other links.",
        [
            {"parts": part[0]["parts"]} | {f"{row['link']} {end}": row[end] for row in part for end in ("low", "high")}
            for part in rows.by("name").values()
        ]
        if others
        else [],
        TableColumn("Term", view.coefficient),
        *(TableColumn(link, (f"{link} low", f"{link} high"), "auto") for link in others),
        bulk=True,
    )
    curves = [
        plots.line(part, label=link, colour="ink" if i else 0, dash=i)
        for i, (link, part) in enumerate(view["link_curves"].by("link").items())
    ]
    yield Figure(
        "How each link turns the linear predictor into a risk.",
        [Panel(curves, Axis("Linear predictor", limits=(-4.5, 4.5)), Axis("Risk", "percent", plots.UNIT))],
        1,
        50,
    )
    yield _matrix(view)


SECTION = Section(
    name="links",
    part="Model",
    present=present,
    compute=compute,
    options=NoOptions,
    rules=[LINK_CHOICE],
    applies=lambda spec: len(spec.model.links) > 1,
)
