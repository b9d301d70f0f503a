"""Conventions on how risks and predictors are cut into groups."""

import numpy as np

from reportgen.pipeline.verify.change import MODEL_FILE, Change
from reportgen.pipeline.verify.conventions.grades import in_groups_of_grades
from reportgen.pipeline.verify.conventions.runs import Runs
from reportgen.results.findings import Finding
from reportgen.results.shared_rules import HOSMER_LEMESHOW, PSI, PSI_MODERATE, SMALL_EXPECTED, SUBGROUP_CALIBRATION
from reportgen.results.tables.diagnostics import ResidualBin
from reportgen.results.tables.performance import (
    CalibrationGroup,
    HosmerLemeshowGroup,
    HosmerLemeshowTest,
    InformationValue,
    LiftGroup,
    RatingScale,
    Subgroup,
)
from reportgen.results.tables.validation import Shift, ShiftBin
from reportgen.sections.diagnostics.residuals import BINNED_RESIDUALS
from reportgen.sections.performance.calibration import CalibrationOptions
from reportgen.sections.performance.hosmer_lemeshow import DEPENDS_ON_G, FEW_GROUPS
from reportgen.stats.weighted import cut_points
from reportgen.study.options import MAIN
from reportgen.study.study import RISK

_DECILES = 10
_MOST_VALUES_KEPT_WHOLE = 10  # as subgroups, by version 0.1.0
_OF_HOSMER_LEMESHOW = (
    HosmerLemeshowTest,
    HosmerLemeshowGroup,
    HOSMER_LEMESHOW,
    DEPENDS_ON_G,
    FEW_GROUPS,
    SMALL_EXPECTED,
)


def _has_floor(runs: Runs, model: str, sample: str, groups: int) -> bool:
    return any(
        len(each.key) > groups and cut_points(each.key, weights, groups)[1] == each.key[0]
        for each in runs.scored(model, sample)
        for weights in (each.weights.both, each.population.weights.both)
    )


def _numbers_of_groups(runs: Runs, change: Change) -> list[int]:
    """Into which the risks were cut for the changed value."""
    if change.concerns(*_OF_HOSMER_LEMESHOW):
        g = change.key(HosmerLemeshowTest.g)
        return runs.fresh[HosmerLemeshowTest].distinct(HosmerLemeshowTest.g) if g is None else [g]
    if change.concerns(CalibrationGroup):
        options = runs.spec.sections().get("calibration")
        return [options.groups if isinstance(options, CalibrationOptions) else _DECILES]
    if change.concerns(LiftGroup):
        return [_DECILES]
    if change.concerns(ResidualBin, BINNED_RESIDUALS):
        return [int(np.clip(np.sqrt(runs.study.main.n_people) / 2, 5, 40))]
    return []


def tied_floor(runs: Runs, change: Change) -> bool:
    if in_groups_of_grades(change):
        deciles = runs.fresh[RatingScale].first(RatingScale.source == "deciles")
        return deciles is not None and _has_floor(runs, change.model, deciles.sample, _DECILES)
    return any(_has_floor(runs, change.model, change.sample, groups) for groups in _numbers_of_groups(runs, change))


def _binned_variable(runs: Runs, change: Change) -> tuple[str, str] | None:
    """The variable whose bins a change is about, and the sample that sets them."""
    if change.table == MODEL_FILE:
        if runs.study.baseline:
            return None
        variables = [
            name for name in runs.distributions[MAIN] if change.column.startswith(f"baseline.distributions.{name}.")
        ]
        return (max(variables, key=len), MAIN) if variables else None
    if change.concerns(InformationValue):
        return str(change.key(InformationValue.variable)), MAIN
    if not change.concerns(Shift, ShiftBin, PSI, PSI_MODERATE):
        return None
    variable = change.key(Shift.variable) or change.key(Finding.subject)
    shift = runs.fresh[Shift].of(sample=change.sample).first(lambda row: row.variable == variable)
    return (shift.variable, shift.reference) if shift else None


def peaks(runs: Runs, change: Change) -> bool:
    binned = _binned_variable(runs, change)
    if binned is None:
        return False
    variable, reference = binned
    distribution = runs.distributions.get(reference, {}).get(variable)
    return bool(distribution and distribution.bins.peaks)


def all_rows(runs: Runs, change: Change) -> bool:
    binned = _binned_variable(runs, change)
    if binned is None:
        return False
    variable, reference = binned
    return variable != RISK and (runs.loses_rows(reference) or runs.loses_rows(change.sample))


def codes_as_subgroups(runs: Runs, change: Change) -> bool:
    """A number that was cut into quartiles now has a group for each value."""
    if not (change.is_dropped and change.concerns(Subgroup, SUBGROUP_CALIBRATION)):
        return False
    of_the_finding = runs.stored[Subgroup].first(
        lambda row: f"{row.variable} = {row.level}" == change.key(Finding.subject)
    )
    variable = of_the_finding.variable if of_the_finding else change.key(Subgroup.variable)
    levels = runs.fresh[Subgroup].where(lambda row: row.variable == variable).distinct(Subgroup.level)
    return sum(level.lstrip("-−").isdecimal() for level in levels) > _MOST_VALUES_KEPT_WHOLE
