"""Conventions on how a model is fitted, and on its coefficients."""

import re
from collections import Counter

from reportgen.formats import is_absent
from reportgen.formula.syntax import Call, names, parse, walk
from reportgen.pipeline.verify.change import MODEL_FILE, Change
from reportgen.pipeline.verify.conventions.runs import Runs
from reportgen.results.tables import data
from reportgen.results.tables.diagnostics import InfluenceRefit, InfluentialRow
from reportgen.results.tables.models import Coefficient, FitSummary
from reportgen.results.tables.performance import InformationValue
from reportgen.results.tables.validation import AucTest, Optimism, SelectionFrequency
from reportgen.sections.diagnostics.influence import INFLUENCE, LEVERAGE
from reportgen.sections.model.effects.contrasts import Translation
from reportgen.sections.order import RULES
from reportgen.sections.validation.bootstrap import OPTIMISM
from reportgen.study.options import OPTIMISM_CORRECTED, PRIMARY

_OF_THE_DATA = (
    data.DataSource,
    data.ReadingNote,
    data.Variable,
    data.OutcomeDefinition,
    data.FlowStep,
    data.SampleCounts,
    data.Descriptive,
    data.MissingValues,
    data.Imputation,
    InformationValue,
)


def fit_converges(runs: Runs, change: Change) -> bool:
    """A report whose own fit had failed could only have the verdict fail."""
    fit = runs.fresh[FitSummary].of(model=PRIMARY).first()
    is_mended = runs.stored.unusable_fit is not None and fit is not None and fit.status in ("ok", "boundary")
    no_longer_fails = runs.stored.verdict == "fail" and runs.fresh.verdict != "fail"
    return is_mended and no_longer_fails and not change.concerns(*_OF_THE_DATA)


def of_a_fit(change: Change, model: str) -> bool:
    """Whether a change is in something that follows from a model's coefficients."""
    is_finding_on_data = change.rule in RULES and RULES[change.rule].section == "data"
    if is_finding_on_data or change.concerns(*_OF_THE_DATA):
        return False
    return model in (change.model, change.key(AucTest.against))


def is_na_beside_impute(runs: Runs, change: Change) -> bool:
    for name, model in runs.study.models.items():
        if model.regression and model.regression.design.sees_imputed_gaps and of_a_fit(change, name):
            parts = [part for text in model.regression.design.variables for part in walk(parse(text))]
            tested = names(*(part for part in parts if isinstance(part, Call) and part.function == "is.na"))
            imputed = [column for column in tested if column in model.regression.imputed]
            if any(runs.study.main.frame[column].missing.any() for column in imputed):
                return True
    return False


def ratio_within_terms(runs: Runs, change: Change) -> bool:
    columns = (Coefficient.per, Coefficient.ratio, Coefficient.ratio_low, Coefficient.ratio_high)
    lost_its_ratio = change.concerns(Coefficient) and change.is_in(*columns) and is_absent(change.after)
    if not (lost_its_ratio or (change.concerns(Translation) and change.is_dropped)):
        return False
    name = change.key(Coefficient.name)
    return any(row.name == name and is_absent(row.ratio) for row in runs.fresh[Coefficient].of(model=change.model))


def ratio_of_one(runs: Runs, change: Change) -> bool:
    """A lasso gives that to each term that it drops."""
    if not (change.concerns(Translation) and change.is_dropped):
        return False
    name = change.key(Translation.name)
    return any(row.name == name and row.ratio == 1 for row in runs.fresh[Coefficient].of(model=change.model))


def full_leverage(runs: Runs, change: Change) -> bool:
    if change.concerns(InfluenceRefit) and any(map(is_absent, runs.fresh[InfluenceRefit].column(InfluenceRefit.shift))):
        return not change.is_in(InfluenceRefit.mean_leverage)
    on_influence = change.concerns(InfluentialRow, InfluenceRefit, INFLUENCE, LEVERAGE)
    return on_influence and bool(runs.fresh[InfluentialRow].where(InfluentialRow.leverage == 1))


def weighted_lambda(runs: Runs, change: Change) -> bool:
    spec = runs.spec
    tuned = spec.model.penalty in ("lasso", "ridge") and isinstance(spec.model.lambda_, str)
    resampled = change.concerns(Optimism, OPTIMISM, SelectionFrequency) or change.sample == OPTIMISM_CORRECTED
    return resampled and tuned and bool(spec.data.weights) and not spec.data.cluster


def _as_in_r(name: str) -> str:
    return re.sub(r"[][*]", "", name)


def shared_name(runs: Runs, change: Change) -> bool:
    """R's names for two columns can be the same, and they now differ by brackets."""
    coefficients = runs.fresh[Coefficient].of(model=change.model)
    uses = Counter(_as_in_r(row.name) for row in coefficients if "[" in row.name)
    shared = {name for name, count in uses.items() if count > 1}
    if change.table == MODEL_FILE:
        return _as_in_r(change.column.removeprefix("coefficients.")) in shared
    return change.is_dropped and change.key(Coefficient.name) in shared
