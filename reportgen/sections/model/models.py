"""Each model: what it is, how its fit went, and its measures on every sample."""

from collections.abc import Iterator
from dataclasses import asdict, astuple

import numpy as np

from reportgen.document.blocks import Block, TableColumn, Text, table
from reportgen.document.view import View
from reportgen.evaluation import calibration, performance
from reportgen.formats import join
from reportgen.formula.syntax import show
from reportgen.models.fitted import FittedRegression
from reportgen.results.results import Results
from reportgen.results.rules import Rule
from reportgen.results.shared_rules import RISKS_OUTSIDE
from reportgen.results.untyped import OldRow
from reportgen.section import Section
from reportgen.stats.likelihood import Likelihood
from reportgen.stats.regression import pseudo_r2
from reportgen.stats.solver import solve
from reportgen.stats.tails import Estimate
from reportgen.study.freeze import formula_text
from reportgen.study.models import Model
from reportgen.study.options import PRIMARY
from reportgen.study.study import Evaluation, Study

SEPARATION = Rule("separation", section="models", status="fail")
FIT_FAILED = Rule("fit_failed", section="models", status="fail")
BOUNDARY = Rule("boundary", section="models")
ALIASED = Rule("aliased", section="models")
FEWER_ROWS = Rule("fewer_rows", section="models", status="note")
EVENTS_PER_PARAMETER = Rule("events_per_parameter", section="models", breach="below", threshold=10, value_style="f1")
IMPOSSIBLE_OUTCOME = Rule("impossible_outcome", section="models")


def _describe(study: Study, model: Model, results: Results) -> None:
    options, predictor = model.options, model.predictor
    results.add(
        "models",
        model=model.name,
        kind=model.kind,
        link=model.link,
        formula=formula_text(show(study.inputs.outcome), predictor.design) if predictor else None,
        written=options.formula,
        column=options.column,
        higher=options.score and options.score.higher,
        select=options.select,
        criterion=options.criterion if options.select else None,
        penalty=options.penalty,
        odds_factor=predictor.odds_factor if predictor else 1,
    )
    design = model.fitted.procedure.base.design if model.fitted else predictor.design if predictor else None
    for term in design.terms if design and predictor else ():
        used = predictor is not None and term in predictor.design.terms
        results.add("terms", model=model.name, term=term.name, variables=list(term.variables), used=used)


def _binomial_deviance(likelihood: Likelihood, eta: np.ndarray) -> float:
    """Undefined where a risk is no probability. It puts least squares and Firth's method on the common scale."""
    risk = likelihood.link.risk(eta)
    chance = np.where(likelihood.y == 1, risk, 1 - risk)
    return float(-2 * np.log(chance) @ likelihood.weights) if ((chance > 0) & (chance <= 1)).all() else np.nan


def _fit(model: Model, fitted: FittedRegression, own_link: bool, results: Results) -> None:
    fit, design = fitted.fit, fitted.predictor.design
    rows, parameters = fit.likelihood, fitted.parameters
    null = Likelihood(np.ones((1, len(rows.y))), rows.y, rows.weights, rows.link, rows.offset)
    null_deviance = _binomial_deviance(null, null.eta(solve(null).coefficients if design.intercept else np.zeros(1)))
    deviance = np.nan if fit.status == "failed" else _binomial_deviance(rows, fit.eta)
    results.add(
        "fit",
        model=model.name,
        link=model.link,
        status=fit.status,
        observations=round(rows.total),
        parameters=parameters,
        df_residual=round(rows.total) - parameters,
        deviance=deviance,
        null_deviance=null_deviance,
        aic=deviance + 2 * parameters,
        bic=deviance + np.log(rows.total) * parameters,
        **pseudo_r2(deviance, null_deviance, rows.total),
    )
    link = None if own_link else model.link
    about: OldRow = {"model": model.name, "link": link}
    status = "fail" if own_link and model.name == PRIMARY else "warn"
    if fit.status == "separated":
        terms = join(design.terms[i].name for i in fit.separating(design.masks)) or "the intercept"
        results.flag(SEPARATION, **about, terms=terms, subject=link or terms, status=status)
    elif fit.status == "failed":
        results.flag(FIT_FAILED, **about, subject=link, status=status)
    elif fit.status == "boundary":
        results.flag(BOUNDARY, **about, subject=link)
    if own_link and not fit.penalised:
        dropped = [column.name for column, kept in zip(design.columns, fit.kept, strict=True) if not kept]
        dropped += [term.name for term, mask in zip(design.terms, design.masks, strict=True) if not mask.any()]
        if dropped:
            results.flag(ALIASED, **about, subject=join(dropped, 20))
    candidates = len(fitted.procedure.base.design.columns) - design.intercept
    if own_link and model.name == PRIMARY and candidates:
        events = rows.y @ rows.weights
        results.check(EVENTS_PER_PARAMETER, min(events, rows.total - events) / candidates, model=PRIMARY)


def _metrics(evaluation: Evaluation) -> dict[str, Estimate]:
    scored = evaluation.scored
    return performance.ranking_metrics(scored) | (performance.risk_metrics(scored) if evaluation.has_risks else {})


def _measure(study: Study, evaluation: Evaluation, results: Results) -> None:
    model, scored = evaluation.model, evaluation.scored
    key = {**evaluation.key, "link": model.link}
    counts = {"rows": scored.total, "events": scored.total_events, "both_outcomes": scored.both_classes}
    results.add("evaluations", **key, role=evaluation.role, **counts, few_risks=len(scored.risk) <= 10)
    repeats = [
        _metrics(each)
        for each in (study.out_of_fold[model.name][0] if evaluation.role == "out_of_fold" else [evaluation])
    ]
    for name in repeats[0]:
        results.add(
            "metrics",
            **key,
            metric=name,
            **asdict(Estimate(*np.mean([astuple(each[name]) for each in repeats], axis=0))),
        )
    link = None if model is study.models[model.name] else model.link
    about: OldRow = {**evaluation.key, "link": link, "subject": link, "status": link and "note"}
    if evaluation.has_risks and scored.outside:
        results.flag(RISKS_OUTSIDE, **about, rows=scored.outside)
    elif evaluation.has_risks and (impossible := calibration.impossible(scored)):
        results.flag(IMPOSSIBLE_OUTCOME, **about, rows=impossible)
    if link is None and (unscored := evaluation.whole.total - scored.total):
        results.flag(FEWER_ROWS, **about, rows=unscored)


def compute(study: Study, _: None, results: Results) -> None:
    if baseline := study.baseline:
        results.add(
            "baseline",
            observations=baseline.rows,
            rate=baseline.event_rate,
            auc=baseline.auc,
            cross_validated_auc=baseline.cross_validated_auc,
            counts_gaps=baseline.counts_gaps,
        )
    for model in study.variants:
        if own_link := model is study.models[model.name]:
            _describe(study, model, results)
        if model.fitted:
            _fit(model, model.fitted, own_link, results)
    for evaluation in study.evaluations(*study.variants):
        _measure(study, evaluation, results)


def _definition(view: View, row: OldRow) -> str:
    text = row["written"] if row["written"] and not row["select"] else row["formula"]
    return f"{text or row['column']} ({view.say('method_of', model=row)})"


def present(view: View) -> Iterator[Block]:
    models, fit = view["models"], view.own("fit").first()
    terms = [view.term(name) for name in view["terms"].where(model=PRIMARY, used=True).column("term")]
    yield view.lead(model=view.primary, fit=fit, terms=terms, challengers=len(models) - 1)
    if len(models) > 1:
        yield table(
            "The models.",
            models,
            TableColumn("Model", view.of_model),
            TableColumn("Definition", lambda row: _definition(view, row)),
        )
    elif view.primary["formula"] and len(terms) <= 40:
        yield Text(view.primary["formula"], "formula")
    if fit and fit["status"] != "failed":
        yield table(
            "The fit of the primary model on the main sample.",
            [fit],
            TableColumn("Parameters", "parameters", "s3" if fit["parameters"] % 1 else "whole"),
            TableColumn("Null deviance", "null_deviance", "f1"),
            TableColumn("Deviance", "deviance", "f1"),
            TableColumn("AIC", "aic", "f1"),
            TableColumn("BIC", "bic", "f1"),
            TableColumn("McFadden R²", "mcfadden_r2", "f3"),
            TableColumn("Nagelkerke R²", "nagelkerke_r2", "f3"),
        )


SECTION = Section(
    name="models",
    essential=True,
    part="Model",
    present=present,
    compute=compute,
    rules=[
        SEPARATION,
        FIT_FAILED,
        BOUNDARY,
        ALIASED,
        FEWER_ROWS,
        EVENTS_PER_PARAMETER,
        RISKS_OUTSIDE,
        IMPOSSIBLE_OUTCOME,
    ],
)
