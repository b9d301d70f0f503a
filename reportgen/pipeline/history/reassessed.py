"""Whether a run looked into what an earlier finding was about, though it has no finding on it.

Most rules with a threshold record a pass. The others are silent when all is well, so the tables have to tell.
"""

from collections.abc import Callable

from reportgen.formats import is_absent
from reportgen.results.acceptance import NOT_ONE_GRADE
from reportgen.results.metrics import measured, own_link
from reportgen.results.results import Results, not_assessed
from reportgen.results.untyped import OldRow, OldRows
from reportgen.sections.order import RULES

_NEED_NO_EVENTS = ("data", "models", "stability")
_ALWAYS_JUDGED = ("data", "models", "discrimination", "calibration")  # whether the section is shown or not


def _computed(rows: OldRows, column: str) -> bool:
    return any(row.get("withheld") or not is_absent(row.get(column)) for row in rows)


def _about(finding: OldRow, run: Results, table: str) -> OldRows:
    return own_link(run, table, finding["model"] or "primary").where(sample=finding["sample"])


def _sample_is_there(finding: OldRow, run: Results) -> bool:
    return finding["sample"] in (None, *run["samples"].column("sample"))


def _has_outcomes(finding: OldRow, run: Results) -> bool:
    return bool(_about(finding, run, "evaluations"))


def _is_judged(finding: OldRow, run: Results) -> bool:
    return not run["review"] or run.judges(finding["sample"])  # format 1 does not say


def _was_fitted(finding: OldRow, run: Results) -> bool:
    return any(row["status"] != "failed" for row in run["fit"].where(model=finding["model"]))


def _measure(finding: OldRow, run: Results) -> bool:
    rows = measured(run, finding["rule"], finding["model"]).where(sample=finding["sample"])
    return finding["model"] != "primary" and _is_judged(finding, run) and _computed(rows, "value")


def _beside(rule: str) -> Callable[[OldRow, Results], bool]:
    """For a rule that is tried whenever another one is."""
    return lambda finding, run: bool(run.findings.where(rule=rule, sample=finding["sample"]))


def _grade(finding: OldRow, run: Results) -> bool:
    rows = _about(finding, run, "grades")
    if finding["subject"] is not None:
        rows = rows.where(grade=finding["subject"])
    return _is_judged(finding, run) and _computed(rows, "p_jeffreys")


def _order_of_grades(finding: OldRow, run: Results) -> bool:
    graded = [row for row in _about(finding, run, "grades") if row["grade"] not in NOT_ONE_GRADE]
    return _is_judged(finding, run) and len(graded) > 1


def _subgroup(finding: OldRow, run: Results) -> bool:
    groups = _about(finding, run, "subgroups").where(too_small=False)
    own = OldRows(row for row in groups if f"{row['variable']} = {row['level']}" == finding["subject"])
    return _is_judged(finding, run) and _computed(own, "observed_expected_high")


def _shift(finding: OldRow, run: Results) -> bool:
    return _computed(run["stability"].where(sample=finding["sample"], variable=finding["subject"]), "psi")


def _term(finding: OldRow, run: Results) -> bool:
    tests = OldRows(row for row in run["specification_tests"] if ":".join(row.get("terms") or ()) == finding["subject"])
    return _computed(tests, "p_holm")


def _challenger(finding: OldRow, run: Results) -> bool:
    return bool(run["auc_tests"].where(model=finding["subject"], sample=finding["sample"]))


_EVIDENCE: dict[str, Callable[[OldRow, Results], bool]] = {
    "dropped_rows": _sample_is_there,
    **dict.fromkeys(("dropped_event_rate", "missing_outcome", "one_class"), _has_outcomes),
    **dict.fromkeys(("risks_outside", "impossible_outcome", "fewer_rows"), _has_outcomes),
    **dict.fromkeys(("separation", "fit_failed", "boundary", "aliased", "sign_reversal"), _was_fitted),
    **dict.fromkeys(("calibration_slope", "observed_expected"), _measure),
    "reversed": _beside("discrimination"),
    "depends_on_g": _beside("hosmer_lemeshow"),
    "grade_underestimated": _grade,
    **dict.fromkeys(("grade_order", "scale_order"), _order_of_grades),
    "subgroup_calibration": _subgroup,
    **dict.fromkeys(("psi", "psi_moderate"), _shift),
    **dict.fromkeys(("nonlinear", "omitted_interaction"), _term),
    "link_choice": _was_fitted,
    "challenger_better": _challenger,
}


def _criterion_has_a_value(finding: OldRow, run: Results) -> bool:
    """A criterion without a value names no grade or variable, so its subject changes when it gets one."""
    rows = run["acceptance"].where(metric=finding["subject"], model=finding["model"], sample=finding["sample"])
    return not_assessed(finding) and _computed(rows, "value")


def looked_into(finding: OldRow, run: Results, *, any_group: bool) -> bool:
    """With `any_group`, the groups of risk are not the finding's own, and one stands for another."""
    name = finding["rule"]
    if name == "acceptance":
        return _criterion_has_a_value(finding, run)
    if name == "section_failed":
        return bool(run["sections"].where(name=finding["subject"], status="shown"))
    section = finding["section"]
    if section not in _ALWAYS_JUDGED and not run["sections"].where(name=section, status="shown"):
        return False
    if name == "grade_underestimated" and any_group:
        return _grade(finding | {"subject": None}, run)
    if name in _EVIDENCE:
        return _EVIDENCE[name](finding, run)
    records_no_pass = name in RULES and RULES[name].breach is None
    return records_no_pass and _sample_is_there(finding, run)


def has_enough_events(rule: str, sample: str | None, run: Results) -> bool:
    """A sample that cannot earn a pass cannot close a finding on the model's performance either."""
    if rule not in RULES or RULES[rule].section in _NEED_NO_EVENTS:
        return True
    return not run["review"].where(sample=sample, too_few=True)
