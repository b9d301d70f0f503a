"""Each model: what it is, how its fit went, and its measures on every sample."""

from collections.abc import Iterator

import numpy as np

from reportgen.arrays import Array
from reportgen.document.blocks import Block, Table, Text
from reportgen.document.tables import TableBuilder
from reportgen.document.view import View
from reportgen.evaluation.measures.losses import n_impossible
from reportgen.formats import join
from reportgen.formula.syntax import show
from reportgen.models.fitted import FittedRegression
from reportgen.results.results import Results
from reportgen.results.rules import Rule, Status
from reportgen.results.shared_rules import RISKS_OUTSIDE
from reportgen.results.tables.models import (
    BaselineSummary,
    EvaluationCounts,
    FitSummary,
    MetricValue,
    ModelDefinition,
    ModelTerm,
)
from reportgen.section import Section
from reportgen.stats.likelihood import Likelihood, binomial_deviance
from reportgen.stats.regression import cox_snell, nagelkerke
from reportgen.stats.solver import solve
from reportgen.stats.threads import each
from reportgen.study.evaluation import Evaluation
from reportgen.study.freeze import formula_text
from reportgen.study.model import Model
from reportgen.study.options import PRIMARY
from reportgen.study.saved import Baseline
from reportgen.study.study import Study

SEPARATION = Rule("separation", section="models", status="fail")
FIT_FAILED = Rule("fit_failed", section="models", status="fail")
BOUNDARY = Rule("boundary", section="models")
ALIASED = Rule("aliased", section="models")
FEWER_ROWS = Rule("fewer_rows", section="models", status="note")
EVENTS_PER_PARAMETER = Rule("events_per_parameter", section="models", breach="below", threshold=10, value_style="f1")
IMPOSSIBLE_OUTCOME = Rule("impossible_outcome", section="models")

_INTERCEPT_SUBJECT = "the intercept"  # stored findings are matched by it
_FEW_RISKS = 10  # distinct values
_MOST_NAMED_COLUMNS = 20
_MOST_TERMS_IN_A_FORMULA = 40


def _baseline(baseline: Baseline) -> BaselineSummary:
    return BaselineSummary(
        observations=baseline.rows,
        events_seen=baseline.events_seen,
        weighted="sampling_weights" in baseline.sampled_by,
        rate=np.nan if baseline.event_rate is None else baseline.event_rate,
        auc=np.nan if baseline.auc is None else baseline.auc,
        cross_validated_auc=np.nan if baseline.cross_validated_auc is None else baseline.cross_validated_auc,
        counts_gaps=baseline.counts_gaps,
    )


def _definition(study: Study, model: Model) -> ModelDefinition:
    options = model.options
    regression = model.regression
    return ModelDefinition(
        model=model.name,
        kind=model.kind,
        link=model.link,
        formula=formula_text(show(study.inputs.outcome), regression.design) if regression else None,
        written=options.formula,
        column=options.column,
        higher=options.score.higher if options.score else None,
        select=options.select,
        criterion=options.criterion if options.select else None,
        penalty=options.penalty,
        odds_factor=regression.odds_factor if regression else 1,
        offsets=regression.design.offsets if regression else (),
    )


def _terms(model: Model) -> Iterator[ModelTerm]:
    """Those that selection left out are among them."""
    if model.regression is None:
        return
    final = model.regression.design
    offered = model.fitted.procedure.base.design if model.fitted else final
    for term in offered.terms:
        yield ModelTerm(model=model.name, term=term.name, variables=list(term.variables), used=term in final.terms)


def _binomial_deviance(likelihood: Likelihood, eta: Array) -> float:
    """Undefined where a risk is no probability. It puts least squares and Firth's method on the common scale."""
    return float(binomial_deviance(likelihood.y, likelihood.link.risk(eta), likelihood.weights))


def _fit_summary(model: Model, fitted: FittedRegression) -> FitSummary:
    fit = fitted.fit
    likelihood = fit.likelihood
    ones = np.ones((1, len(likelihood.y)))
    null = Likelihood(ones, likelihood.y, likelihood.weights, likelihood.link, likelihood.offset)
    intercept = solve(null).coefficients if fitted.regression.design.intercept else np.zeros(1)
    null_deviance = _binomial_deviance(null, null.eta(intercept))
    deviance = np.nan if fit.status == "failed" else _binomial_deviance(likelihood, fit.eta)
    means = deviance / likelihood.total, null_deviance / likelihood.total
    summary = FitSummary(
        model=model.name,
        link=model.link,
        status=fit.status,
        observations=round(likelihood.total),
        parameters=fitted.parameters,
        df_residual=round(likelihood.total) - fitted.parameters,
        deviance=deviance,
        null_deviance=null_deviance,
        aic=deviance + fitted.penalty("aic"),
        bic=deviance + fitted.penalty("bic"),
        mcfadden_r2=1 - deviance / null_deviance,
        cox_snell_r2=cox_snell(*means),
        nagelkerke_r2=nagelkerke(*means),
    )
    if not fitted.sampling.is_simple:
        summary.design_effect = fitted.design_effect
    return summary


def _other_link(study: Study, model: Model) -> str | None:
    """None under the model's own link, which a finding does not name."""
    return None if model is study.models[model.name] else model.link


def _flag_irregular_fit(study: Study, model: Model, fitted: FittedRegression, results: Results) -> None:
    design = fitted.regression.design
    link = _other_link(study, model)
    status: Status = "fail" if model is study.primary else "warn"
    several = len(model.options.links) > 1
    if fitted.fit.status == "separated":
        terms = [design.terms[index].name for index in fitted.fit.separating(design.masks)]
        subject = link or join(terms) or _INTERCEPT_SUBJECT
        results.flag(
            SEPARATION,
            model=model.name,
            subject=subject,
            status=status,
            link=link,
            terms=terms,
            has_several_links=several,
        )
    elif fitted.fit.status == "failed":
        results.flag(FIT_FAILED, model=model.name, subject=link, status=status, link=link, has_several_links=several)
    elif fitted.fit.status == "boundary":
        results.flag(BOUNDARY, model=model.name, subject=link, link=link, has_several_links=several)


def _flag_aliased(model: Model, fitted: FittedRegression, results: Results) -> None:
    design = fitted.regression.design
    dropped = [column.name for column, kept in zip(design.columns, fitted.fit.kept, strict=True) if not kept]
    dropped += [term.name for term, mask in zip(design.terms, design.masks, strict=True) if not mask.any()]
    if dropped:
        results.flag(ALIASED, model=model.name, subject=join(dropped, _MOST_NAMED_COLUMNS))


def _check_events_per_parameter(fitted: FittedRegression, results: Results) -> None:
    candidates = len(fitted.procedure.base.design.columns) - fitted.regression.design.intercept
    if candidates:
        per_parameter = fitted.n_effective_rarer / candidates
        results.check(EVENTS_PER_PARAMETER, per_parameter, model=PRIMARY, is_effective=fitted.design_effect > 1)


def _record_model(study: Study, model: Model, results: Results) -> None:
    has_own_link = model is study.models[model.name]
    if has_own_link:
        results.add(_definition(study, model))
        results.extend(_terms(model))
    fitted = model.fitted
    if fitted is None:
        return
    results.add(_fit_summary(model, fitted))
    _flag_irregular_fit(study, model, fitted, results)
    if has_own_link and not fitted.fit.penalised:
        _flag_aliased(model, fitted, results)
    if model is study.primary:
        _check_events_per_parameter(fitted, results)


def _counts(evaluation: Evaluation) -> EvaluationCounts:
    scored = evaluation.scored
    return EvaluationCounts(
        model=evaluation.model.name,
        sample=evaluation.whole.name,
        link=evaluation.model.link,
        role=evaluation.role,
        rows=scored.people.total,
        events=scored.people.total_events,
        both_outcomes=scored.has_both_outcomes,
        few_risks=len(scored.risk) <= _FEW_RISKS,
    )


def _measures(study: Study, evaluation: Evaluation) -> Iterator[MetricValue]:
    repeats = [repeat.scored for repeat in study.repeats(evaluation)]
    for measure in evaluation.measures:
        estimate = measure.over_repeats(repeats, are_training_rows=evaluation.role != "new")
        yield MetricValue(
            **evaluation.key,
            link=evaluation.model.link,
            metric=measure.name,
            value=estimate.value,
            low=estimate.low,
            high=estimate.high,
        )


def _flag_risks(study: Study, evaluation: Evaluation, results: Results) -> None:
    scored = evaluation.scored
    link = _other_link(study, evaluation.model)

    def flag(rule: Rule, n_rows: float) -> None:
        results.flag(
            rule,
            model=evaluation.model.name,
            sample=evaluation.whole.name,
            subject=link,
            status="note" if link else rule.status,
            link=link,
            rows=n_rows,
        )

    if evaluation.has_risks and scored.n_outside:
        flag(RISKS_OUTSIDE, scored.n_outside)
    elif evaluation.has_risks and (impossible := scored.once(n_impossible)):
        flag(IMPOSSIBLE_OUTCOME, impossible)
    if link is None and (unscored := evaluation.whole.n_people - scored.people.total):
        flag(FEWER_ROWS, unscored)


def compute(study: Study, _: None, results: Results) -> None:
    if study.baseline:
        results.add(_baseline(study.baseline))
    for model in study.variants:
        _record_model(study, model, results)
    evaluations = study.evaluations(*study.variants)
    measured = each(lambda evaluation: list(_measures(study, evaluation)), evaluations, study.main.frame.size)
    for evaluation, measures in zip(evaluations, measured, strict=True):
        results.add(_counts(evaluation))
        results.extend(measures)
        _flag_risks(study, evaluation, results)


def _models_table(view: View) -> Table:
    def definition(model: ModelDefinition) -> str:
        formula = model.written if model.written and not model.select else model.formula
        return f"{formula or model.column} ({view.say('origin', model=model)})"

    table = TableBuilder(view[ModelDefinition])
    table.add(view.say("model"), view.of_model)
    table.add(view.say("definition"), definition)
    return table.build(view.say("models_caption"))


def _fit_table(view: View, fit: FitSummary) -> Table:
    table = TableBuilder([fit])
    table.add(view.say("parameters"), FitSummary.parameters, style="s3" if fit.parameters % 1 else "whole")
    table.add(view.say("null_deviance"), FitSummary.null_deviance, style="f1")
    table.add(view.say("deviance"), FitSummary.deviance, style="f1")
    table.add(view.say("aic"), FitSummary.aic, style="f1")
    table.add(view.say("bic"), FitSummary.bic, style="f1")
    if view.has_design and not view.is_one_cluster():
        table.add(view.say("design_effect"), FitSummary.design_effect, style="f2")
    table.add(view.say("mcfadden_r2"), FitSummary.mcfadden_r2, style="f3")
    table.add(view.say("nagelkerke_r2"), FitSummary.nagelkerke_r2, style="f3")
    return table.build(view.say("fit_caption"), note=view.say("under_fit"))


def present(view: View) -> Iterator[Block]:
    fit = view.own(FitSummary).first()
    terms = [view.term(row.term) for row in view.own(ModelTerm).where(ModelTerm.used)]
    challengers = len(view[ModelDefinition]) - 1
    baseline = view[BaselineSummary].first()
    yield view.lead(model=view.primary, fit=fit, terms=terms, baseline=baseline, challengers=challengers)
    if challengers:
        yield _models_table(view)
    elif view.primary.formula and len(terms) <= _MOST_TERMS_IN_A_FORMULA:
        yield Text(view.primary.formula, "formula")
    if fit and fit.status != "failed":
        yield _fit_table(view, fit)


def method_facts(view: View) -> dict[str, bool]:
    return {
        "some_are_fitted": bool(view[FitSummary]),
        "uses_least_squares": any(fit.link == "identity" for fit in view[FitSummary]),
        "uses_firth": any(model.penalty == "firth" for model in view[ModelDefinition]),
    }


SECTION = Section(
    name="models",
    essential=True,
    part="model",
    writes=[ModelDefinition, ModelTerm, FitSummary, EvaluationCounts, MetricValue, BaselineSummary],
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
    compute=compute,
    present=present,
    method_facts=method_facts,
)
