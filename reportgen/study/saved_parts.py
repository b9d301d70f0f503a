"""The parts of a saved model, to and from their form in model.json."""

from dataclasses import asdict

from reportgen.data.options import ColumnRules
from reportgen.formula.design import Design, Term, Variable
from reportgen.sampling.corrections import ShareEffect
from reportgen.stored import model_file
from reportgen.study.bins import Bins, Distribution
from reportgen.study.coding import Coding
from reportgen.study.quantile_outcome import Limit


def store_design(design: Design) -> model_file.Design:
    return model_file.Design(
        intercept=design.intercept,
        terms=tuple(model_file.Term(variables=term.variables, all_levels=term.all_levels) for term in design.terms),
        offsets=design.offsets,
        variables={
            text: model_file.Variable(levels=variable.levels, width=variable.width)
            for text, variable in design.variables.items()
        },
        state=design.state,
    )


def load_design(stored: model_file.Design) -> Design:
    return Design(
        intercept=stored.intercept,
        terms=tuple(Term(variables=term.variables, all_levels=term.all_levels) for term in stored.terms),
        offsets=stored.offsets,
        variables={
            text: Variable(levels=variable.levels, width=variable.width) for text, variable in stored.variables.items()
        },
        state=stored.state,
    )


def store_columns(rules: ColumnRules) -> model_file.Columns:
    return model_file.Columns(
        derive=rules.derive,
        categorical={
            name: model_file.Categorical(reference=rule.reference, levels=rule.levels, keep_case=rule.keep_case)
            for name, rule in rules.categorical.items()
        },
        numeric=rules.numeric,
        missing_values=rules.missing_values,
    )


def load_columns(stored: model_file.Columns) -> ColumnRules:
    """They are checked as a spec's are, and have the same keys."""
    return ColumnRules.model_validate(asdict(stored))


def store_coding(coding: Coding) -> model_file.Coding:
    return model_file.Coding(event=coding.event, other=coding.other, meaning=coding.meaning)


def load_coding(stored: model_file.Coding) -> Coding:
    return Coding(event=stored.event, other=stored.other, meaning=stored.meaning)


def store_limit(limit: Limit) -> model_file.Limit:
    return model_file.Limit(
        response=limit.response,
        design=store_design(limit.design),
        coefficients=limit.coefficients,
        shift=limit.shift,
        strata=limit.strata,
        tolerance=limit.tolerance,
    )


def load_limit(stored: model_file.Limit) -> Limit:
    return Limit(
        response=stored.response,
        design=load_design(stored.design),
        coefficients=stored.coefficients,
        shift=stored.shift,
        strata=stored.strata,
        tolerance=stored.tolerance,
    )


def store_distribution(distribution: Distribution) -> model_file.Distribution:
    bins = distribution.bins
    effect = distribution.design_effect
    return model_file.Distribution(
        bins=model_file.Bins(edges=bins.edges, values=bins.values, levels=bins.levels, peaks=bins.peaks),
        counts=distribution.counts,
        mean_weights=distribution.mean_weights,
        design_effect=None
        if effect == ShareEffect()
        else model_file.DesignEffect(mean=effect.mean, evenness=effect.evenness),
    )


def load_distribution(stored: model_file.Distribution) -> Distribution:
    bins = stored.bins
    effect = stored.design_effect
    return Distribution(
        bins=Bins(edges=bins.edges, values=bins.values, levels=bins.levels, peaks=bins.peaks),
        counts=stored.counts,
        mean_weights=stored.mean_weights,
        design_effect=ShareEffect(effect.mean, effect.evenness) if effect else ShareEffect(),
    )
