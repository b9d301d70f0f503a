"""The conventions that were corrected after version 0.1.0, and the numbers that each of them can change.

Each test asks the data whether its convention applies, and not only the report, so that an altered value elsewhere
stays a plain difference. A finding is covered with the table that it is drawn from.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.evaluation.calibration import certain_rows
from reportgen.evaluation.scored import Scored
from reportgen.formats import is_absent
from reportgen.formula.syntax import Call, names, parse, walk
from reportgen.pipeline.verify.numbers import TOLERANCE, Change
from reportgen.results.acceptance import current_subject
from reportgen.results.differences import same
from reportgen.results.results import Results
from reportgen.sections.order import RULES
from reportgen.spec.model import Spec
from reportgen.stats.weighted import cut_points
from reportgen.study.bins import Distribution
from reportgen.study.options import MAIN, OPTIMISM_CORRECTED, PRIMARY
from reportgen.study.study import RISK, Evaluation, Study

_HOSMER_LEMESHOW = ("hosmer_lemeshow", "hosmer_lemeshow_groups", "depends_on_g", "few_groups", "small_expected")
_STABILITY = ("stability", "stability_bins", "psi", "psi_moderate")
_OF_THE_DATA = (
    "sources",
    "reading",
    "variables",
    "outcome",
    "flow",
    "samples",
    "descriptives",
    "missing_values",
    "imputed",
    "information_value",
)


@dataclass(frozen=True)
class Runs:
    """The report's results, and the run that was made to check them."""

    stored: Results
    fresh: Results
    spec: Spec
    study: Study

    def scored(self, model: str, sample: str) -> list[Scored]:
        """Under each of the model's links."""
        return [each.scored for each in self._evaluations if each.key == {"model": model, "sample": sample}]

    @cached_property
    def _evaluations(self) -> list[Evaluation]:
        return self.study.evaluations(*self.study.variants)

    @cached_property
    def distributions(self) -> dict[str, dict[str, Distribution]]:
        """For each sample that others are compared with."""
        references = {MAIN, *self.fresh["stability"].column("reference")}
        return {name: self.study.distributions(name) for name in references if name in self.study.samples}

    def loses_rows(self, sample: str) -> bool:
        """Whether rows left a sample for a gap or an unseen level."""
        return (
            sample in self.study.samples
            and self.study.built.populations[sample].total != self.study.samples[sample].total
        )


def _has_floor(runs: Runs, change: Change, sample: str, groups: int) -> bool:
    return any(
        len(each.key) > groups and cut_points(each.key, rows, groups)[1] == each.key[0]
        for each in runs.scored(change.model, sample)
        for rows in (each.rows, each.population.rows)
    )


def _in_groups_of_grades(change: Change) -> bool:
    if change.topic in ("grades", "grade_underestimated"):
        return "(all)" not in (change.about.get("grade"), change.about.get("subject"))
    return change.topic in ("grade_order", "migration") or _in_concentration(change)


def _in_concentration(change: Change) -> bool:
    return change.topic == "rating_scale" and change.column in ("grades", "variation", "herfindahl")


def _tied_floor(runs: Runs, change: Change) -> bool:
    if _in_groups_of_grades(change):
        deciles = runs.fresh["rating_scale"].first(source="deciles")
        return deciles is not None and _has_floor(runs, change, deciles["sample"], 10)
    if change.topic in _HOSMER_LEMESHOW:
        counts = [change.about["g"]] if "g" in change.about else runs.fresh["hosmer_lemeshow"].distinct("g")
    elif change.topic == "calibration_groups":
        counts = [getattr(runs.spec.sections().get("calibration"), "groups", 10)]
    elif change.topic == "lift":
        counts = [10]
    elif change.topic == "binned_residuals":
        counts = [int(np.clip(np.sqrt(runs.study.main.total) / 2, 5, 40))]
    else:
        return False
    return any(_has_floor(runs, change, change.sample, groups) for groups in counts)


def _binned_variable(runs: Runs, change: Change) -> tuple[str, str] | None:
    """The variable whose bins a change is about, and the sample that sets them."""
    if change.table == "model.json":
        if runs.study.baseline:
            return None
        variables = [
            name for name in runs.distributions[MAIN] if change.column.startswith(f"baseline.distributions.{name}.")
        ]
        return (max(variables, key=len), MAIN) if variables else None
    variable = change.about.get("variable", change.about.get("subject"))
    if change.topic == "information_value":
        return str(variable), MAIN
    row = runs.fresh["stability"].first(sample=change.sample, variable=variable)
    return (str(variable), row["reference"]) if row and change.topic in _STABILITY else None


def _peaks(runs: Runs, change: Change) -> bool:
    variable, reference = _binned_variable(runs, change) or ("", "")
    distribution = runs.distributions.get(reference, {}).get(variable) if variable else None
    return bool(distribution and distribution.bins.peaks)


def _all_rows(runs: Runs, change: Change) -> bool:
    variable, reference = _binned_variable(runs, change) or (RISK, "")
    return variable != RISK and (runs.loses_rows(reference) or runs.loses_rows(change.sample))


def _shift_by_chance(runs: Runs, change: Change) -> bool:
    by_chance = runs.fresh["stability"].where(sample=change.sample, variable=change.about.get("subject"), size="chance")
    return change.topic in ("psi", "psi_moderate") and change.column in ("row", "status") and bool(by_chance)


def _whole_scale(runs: Runs, change: Change) -> bool:
    options = runs.spec.sections().get("grades")
    if not (getattr(options, "column", None) or getattr(options, "previous", None)):
        return False  # bands of risk were always counted, held or not
    scale = runs.fresh["scale"].column("grade")
    held = runs.fresh["grades"].where(sample=change.sample).column("grade")
    return _in_concentration(change) and not set(scale) <= set(held)


def _declared_order(runs: Runs, change: Change) -> bool:
    in_auc = change.topic == "rating_scale" and change.column in ("auc", "std_error", "p_auc_decline")
    in_moves = change.topic == "migration" and change.column == "move"
    by_order = in_auc or in_moves or change.topic in ("grade_order", "auc_decline")
    return by_order and bool(runs.fresh.findings.where(rule="scale_order"))


def _baseline_deciles(runs: Runs, change: Change) -> bool:
    return _in_groups_of_grades(change) and bool(runs.fresh["rating_scale"].where(source="baseline"))


def _baseline_auc(runs: Runs, change: Change) -> bool:
    in_test = change.topic == "rating_scale" and change.column in ("std_error", "p_auc_decline")
    on_risks = runs.fresh["rating_scale"].where(sample=change.sample, scale=True, compared_on="risks")
    return (in_test or change.topic == "auc_decline") and bool(on_risks)


def _decline_on_new_rows(runs: Runs, change: Change) -> bool:
    roles = runs.fresh["evaluations"].where(model=change.model, sample=change.sample).column("role")
    return change.topic == "auc_decline" and change.is_dropped and bool({"fitted", "out_of_fold"} & set(roles))


def _weighted_migration(runs: Runs, change: Change) -> bool:
    weighted = runs.fresh["migration_basis"].where(sample=change.sample, weighted=True)
    return (change.topic, change.column) == ("migration", "share") and bool(weighted)


def _ungraded_by_name(runs: Runs, change: Change) -> bool:
    """Only the name may differ."""
    stored = str(change.about.get("subject"))
    if change.topic != "acceptance" or not change.is_dropped or current_subject(stored) == stored:
        return False
    rows = runs.fresh.findings if change.table == "findings" else runs.fresh["acceptance"]
    renamed = rows.where(**change.about | {"subject": current_subject(stored)})
    return all(
        any(same(old["value"], new["value"], TOLERANCE) and old["status"] == new["status"] for new in renamed)
        for old in change.stored_rows
    )


def _certain_risks(runs: Runs, change: Change) -> bool:
    measure = change.about.get("metric") if change.topic == "metrics" else change.topic
    of_log_odds = ("calibration_slope", "calibration_in_the_large", "ici", "calibration_curve", "recalibration")
    return measure in of_log_odds and any(map(certain_rows, runs.scored(change.model, change.sample)))


def _no_width(_: Runs, change: Change) -> bool:
    if not (change.column.endswith(("low", "high")) and is_absent(change.difference.after)):
        return False
    stem = change.column.removesuffix("low").removesuffix("high")
    ends = [(row.get(f"{stem}low"), row.get(f"{stem}high")) for row in change.stored_rows]
    return any(change.difference.before in pair and same(*pair, 1e-9) for pair in ends)


def _one_outcome_interval(runs: Runs, change: Change) -> bool:
    in_ratio = change.about.get("metric") == "observed_expected" or change.column.startswith("observed_expected")
    if in_ratio and change.column.endswith(("low", "high")):
        return is_absent(change.difference.before)
    one_outcome = runs.fresh["evaluations"].where(model=change.model, sample=change.sample, both_outcomes=False)
    return (change.topic, change.column) == ("observed_expected", "status") and bool(one_outcome)


def _reference_not_judged(runs: Runs, change: Change) -> bool:
    is_reference = runs.fresh["review"].where(sample=change.sample, reference=True)
    return change.table in ("findings", "acceptance") and change.is_dropped and bool(is_reference)


def _only_a_note(runs: Runs, change: Change) -> bool:
    if change.table != "findings" or change.topic not in RULES:
        return False
    softened = (change.column, change.difference.before, change.difference.after) == ("status", "warn", "note")
    by_criterion = any(criterion.metric in RULES[change.topic].criteria for criterion in runs.spec.acceptance)
    return softened and (
        by_criterion or change.topic in ("discrimination", "auc_loss", "auc_decline", "subgroup_calibration")
    )


def _ratio_within_terms(runs: Runs, change: Change) -> bool:
    in_ratio = change.topic == "coefficients" and change.column in ("per", "ratio", "ratio_low", "ratio_high")
    if not ((in_ratio and is_absent(change.difference.after)) or (change.topic == "translated" and change.is_dropped)):
        return False
    rows = runs.fresh["coefficients"].where(model=change.model, name=change.about.get("name"))
    return any(is_absent(row["ratio"]) for row in rows)


def _codes_as_subgroups(runs: Runs, change: Change) -> bool:
    """A number that was cut into quartiles now has a group for each value."""
    variable = change.about.get("variable")
    if change.topic == "subgroup_calibration":
        variable = str(change.about.get("subject")).partition(" = ")[0]
    elif change.topic != "subgroups":
        return False
    levels = runs.fresh["subgroups"].where(variable=variable).distinct("level")
    return change.is_dropped and sum(level.lstrip("-−").isdecimal() for level in levels) > 10


def _full_leverage(runs: Runs, change: Change) -> bool:
    if change.topic == "influence_refit" and is_absent(runs.fresh["influence_refit"].column("shift")[0]):
        return change.column != "mean_leverage"
    return change.topic in ("influence", "influence_refit", "leverage") and bool(
        runs.fresh["influence"].where(leverage=1)
    )


def _of_a_fit(change: Change, model: str) -> bool:
    """Whether a change is in something that follows from a model's coefficients."""
    in_data = change.table in _OF_THE_DATA or (change.topic in RULES and RULES[change.topic].section == "data")
    return not in_data and model in (change.model, change.about.get("against"))


def _is_na_beside_impute(runs: Runs, change: Change) -> bool:
    for name, model in runs.study.models.items():
        if model.predictor and model.predictor.design.sees_imputed_gaps and _of_a_fit(change, name):
            parts = [part for text in model.predictor.design.variables for part in walk(parse(text))]
            tested = names(*(part for part in parts if isinstance(part, Call) and part.function == "is.na"))
            if any(
                runs.study.main.frame[column].missing.any() for column in tested if column in model.predictor.imputed
            ):
                return True
    return False


def _fit_converges(runs: Runs, change: Change) -> bool:
    """A report whose own fit had failed could only have the verdict fail."""
    before, after = (results["fit"].first(model=PRIMARY) or {} for results in (runs.stored, runs.fresh))
    mended = before.get("status") in ("failed", "separated") and after.get("status") in ("ok", "boundary")
    return mended and runs.stored.verdict == "fail" != runs.fresh.verdict and change.table not in _OF_THE_DATA


def _weighted_lambda(runs: Runs, change: Change) -> bool:
    model, data = runs.spec.model, runs.spec.data
    tuned = model.penalty in ("lasso", "ridge") and isinstance(model.lambda_, str)
    resampled = change.topic in ("optimism", "selection_frequency") or change.sample == OPTIMISM_CORRECTED
    return resampled and tuned and bool(data.weights) and not data.cluster


def _shared_name(runs: Runs, change: Change) -> bool:
    """R's names for two columns can be the same, and they now differ by brackets."""
    renamed = [name for name in runs.fresh["coefficients"].where(model=change.model).column("name") if "[" in name]
    shared = {name for name, uses in Counter(re.sub(r"[][*]", "", name) for name in renamed).items() if uses > 1}
    if change.table == "model.json":
        return re.sub(r"[][*]", "", change.column.removeprefix("coefficients.")) in shared
    return change.is_dropped and change.about.get("name") in shared


def _few_events(runs: Runs, change: Change) -> bool:
    sample = MAIN if change.sample == OPTIMISM_CORRECTED else change.sample
    lowered = (change.column, change.difference.before, change.difference.after) == ("status", "pass", "warn")
    return change.topic == "acceptance" and lowered and bool(runs.fresh["review"].where(sample=sample, too_few=True))


def _ks_backwards(runs: Runs, change: Change) -> bool:
    backwards = runs.fresh["acceptance"].where(sample=change.sample, model=change.model, backwards=True)
    return (change.topic, change.column) == ("acceptance", "status") and bool(backwards)


def _share_rounded_down(_: Runs, change: Change) -> bool:
    before, after = change.difference.before, change.difference.after
    if (change.table, change.topic, change.column) != ("findings", "sample_size", "value"):
        return False
    return isinstance(after, float) and same(before, after + 0.001, 1e-9)


def _outcome_apart_from_gaps(runs: Runs, change: Change) -> bool:
    unknown = runs.fresh.findings.where(rule="missing_outcome", sample=change.sample)
    return change.topic == "dropped_rows" and bool(unknown)


def _unseen_among_lost(runs: Runs, change: Change) -> bool:
    unseen = runs.fresh["flow"].where(sample=change.sample, reason="unseen")
    return change.topic == "dropped_event_rate" and bool(unseen)


_FEW_EVENTS = "a sample with under 20 events or non-events can no longer earn a pass"
CONVENTIONS: dict[str, Callable[[Runs, Change], bool]] = {
    "a fit now converges on very uneven groups": _fit_converges,
    "is.na() is now true of a value that was imputed": _is_na_beside_impute,
    "a lowest risk that many rows share is now a group of its own": _tied_floor,
    "a value that many rows hold is now a bin of its own, for PSI and information value": _peaks,
    "PSI and information value now count the rows with gaps or new levels": _all_rows,
    "a PSI that could be chance no longer raises a finding": _shift_by_chance,
    "a scale now includes the grades that nobody holds": _whole_scale,
    "a declared scale now keeps its order": _declared_order,
    "a saved model's deciles are now those of its development": _baseline_deciles,
    "a saved model's AUC is now compared with the AUC on risks": _baseline_auc,
    "a fall in AUC is now judged only on rows that are new to the model": _decline_on_new_rows,
    "shares of migration are now weighted to the population's rate": _weighted_migration,
    "a criterion now names the rows without a grade in words": _ungraded_by_name,
    "the calibration slope and curve now leave out risks of 0 or 1": _certain_risks,
    "an interval of no width is now withheld": _no_width,
    "observed over expected events now has an interval where only one outcome occurs": _one_outcome_interval,
    "a reference sample for stability is no longer judged": _reference_not_judged,
    "a warning is now a note where it could be chance or the author's criterion is met": _only_a_note,
    "a coefficient inside an interaction or a curve no longer has a ratio of its own": _ratio_within_terms,
    "numbers that are codes are now kept whole as subgroups": _codes_as_subgroups,
    "a row that alone decides a coefficient now has no Cook's distance or shift": _full_leverage,
    "under weights, a resample's copies of one person now share a fold": _weighted_lambda,
    "coefficients that shared a name are now named apart": _shared_name,
    "the share of the sample size that is needed is now rounded down": _share_rounded_down,
    "rows without an outcome no longer count among those lost to gaps": _outcome_apart_from_gaps,
    "the event rate of lost rows now includes those with an unseen level": _unseen_among_lost,
    "a reversed ranking no longer meets a criterion on KS": _ks_backwards,
    _FEW_EVENTS: _few_events,
}


def _repeats(change: Change, source: Change) -> bool:
    """Whether a criterion or a quoted number only repeats a value of some table."""
    each, other = change.difference, source.difference
    pairs = [(each.before, each.after)]
    if change.column in ("status", "threshold") and change.fresh_rows:
        pairs = [
            (old.get("value"), new.get("value"))
            for old, new in zip(change.stored_rows, change.fresh_rows, strict=False)
        ]
    return any(same(before, other.before, 1e-12) and same(after, other.after, 1e-12) for before, after in pairs)


def explain(runs: Runs, changes: Sequence[Change]) -> list[str | None]:
    """For each change, the convention that accounts for it."""
    reasons = [next((name for name, applies in CONVENTIONS.items() if applies(runs, each)), None) for each in changes]
    explained = [(each, reason) for each, reason in zip(changes, reasons, strict=True) if reason]
    for index, change in enumerate(changes):
        if reasons[index] is None and change.topic in ("acceptance", "quotes"):
            reasons[index] = next((reason for source, reason in explained if _repeats(change, source)), None)
    return reasons


def _is_decisive(change: Change) -> bool:
    if change.table == "acceptance" and change.is_dropped:
        return any(row.get("status") != "pass" for row in change.stored_rows)
    return change.table in ("acceptance", "fit") and change.column == "status"


def verdict_reasons(runs: Runs, changes: Sequence[Change], reasons: Sequence[str | None]) -> list[str]:
    """The conventions that account for another verdict."""
    decisive = [reason for change, reason in zip(changes, reasons, strict=True) if reason and _is_decisive(change)]
    too_few = runs.fresh["review"].where(under_review=True, too_few=True)
    if too_few and (runs.stored.verdict, runs.fresh.verdict) == ("pass", "warn"):
        decisive.append(_FEW_EVENTS)
    return list(dict.fromkeys(decisive))
