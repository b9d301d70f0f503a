"""Which columns a source must hold, and which spec key to blame if it lacks one."""

from collections.abc import Mapping

from reportgen.data.options import DataOptions
from reportgen.errors import SpecKey, at
from reportgen.formula import terms
from reportgen.formula.syntax import names, parse
from reportgen.study.inputs.dot import in_terms
from reportgen.study.inputs.plan import Plan
from reportgen.study.options import MAIN, PRIMARY, StudyOptions, model_key

Needs = dict[str, SpecKey]  # columns, each with the spec key that asks for it


def _of_expressions(expressions: Mapping[str, SpecKey]) -> Needs:
    return {column: key for text, key in expressions.items() for column in names(parse(text))}


def of_model(plan: Plan, model: str, sample: str) -> Needs:
    """Until the main source has been read, a formula's dot is among them."""
    formula = plan.written_formulas.get(model)
    if formula is None or sample != MAIN:
        return dict.fromkeys(plan.columns_of(model), model_key(model))
    key = (*model_key(model), "formula")
    written = names(terms.sides(formula)[1])
    if "." not in written:
        return dict.fromkeys(written, key)
    with at(*key):
        kept = [".", *in_terms(formula, [column for column in written if column != "."])]
    return {column: key for column in written if column in kept}


def _of_conditions(options: StudyOptions, sample: str) -> Needs:
    """Of the filter that applies to a source, and of the samples that are picked from it."""
    conditions: dict[str, SpecKey] = {}
    if sample != MAIN and (own_filter := options.samples[sample].filter):
        conditions[own_filter] = ("samples", sample, "filter")
    elif options.data.filter:
        conditions[options.data.filter] = ("data", "filter")
    for name, other in options.samples.items():
        is_from_this_source = name == sample or (sample == MAIN and not other.has_source)
        if other.where and is_from_this_source:
            conditions[other.where] = ("samples", name, "where")
    return _of_expressions(conditions)


def of_source(plan: Plan, sample: str, for_sections: Mapping[str, SpecKey]) -> tuple[Needs, Needs]:
    """What it must hold, and what it may. `for_sections` are the expressions that sections use."""
    options = plan.options
    always = of_model(plan, PRIMARY, sample) | _of_conditions(options, sample)
    if options.data.weights:
        always[options.data.weights] = ("data", "weights")
    in_main = _of_expressions(for_sections)
    in_main |= {column: ("data", key) for key, column in options.data.sampling_columns.items() if column}
    for name in options.challengers:
        in_main |= of_model(plan, name, sample)
    outcome_key = ("model", "formula") if options.model.formula else ("outcome",)
    outcome: Needs = dict.fromkeys(plan.outcome_columns, outcome_key)
    if sample != MAIN:
        return always, in_main | outcome
    if plan.saved_outcome and not options.outcome.column:  # it can be monitored before the outcomes are known
        return in_main | always, outcome
    return in_main | always | outcome, {}


def of_rules(data: DataOptions) -> Needs:
    """The columns that the spec has a rule for, whether or not anything uses them."""
    needs: Needs = {}
    needs |= {name: ("data", "categorical", name) for name in data.categorical}
    needs |= {name: ("data", "missing_values", name) for name in data.missing_values}
    needs |= {name: ("data", "impute", name) for name in data.impute}
    return needs | dict.fromkeys(data.numeric, ("data", "numeric"))


def as_stored(needs: Needs, derived: Mapping[str, str]) -> Needs:
    """The same needs in terms of the file's own columns."""
    needs = dict(needs)
    for name in reversed(list(derived)):
        if needs.pop(name, None) is not None or "." in needs:
            needs |= dict.fromkeys(names(parse(derived[name])), ("data", "derive", name))
    return needs
