"""Every section in the order of the report, and the profiles that choose among them."""

from reportgen.sections.appendices import checklist, checks, record
from reportgen.sections.data import descriptives, outcome
from reportgen.sections.data.source import section as source
from reportgen.sections.diagnostics import collinearity, influence, replication, residuals, specification
from reportgen.sections.introduction import authored as introduction
from reportgen.sections.model import links, models, penalty, selection, term_tests
from reportgen.sections.model.coefficients import section as coefficients
from reportgen.sections.model.effects import section as effects
from reportgen.sections.performance import (
    calibration,
    classification,
    decision_curve,
    discrimination,
    gains,
    hosmer_lemeshow,
)
from reportgen.sections.performance.grades import section as grades
from reportgen.sections.performance.subgroups import section as subgroups
from reportgen.sections.sign_off import authored as sign_off
from reportgen.sections.summary import first_page
from reportgen.sections.validation import (
    acceptance,
    bootstrap,
    changes,
    cross_validation,
    recalibration,
    sample_size,
)
from reportgen.sections.validation.comparison import section as comparison
from reportgen.sections.validation.stability import section as stability

SECTIONS = (
    first_page.SECTION,
    introduction.PURPOSE,
    introduction.SCOPE,
    introduction.ASSUMPTIONS,
    source.SECTION,
    outcome.SECTION,
    descriptives.SECTION,
    models.SECTION,
    selection.SECTION,
    penalty.SECTION,
    coefficients.SECTION,
    effects.SECTION,
    term_tests.SECTION,
    links.SECTION,
    discrimination.SECTION,
    calibration.SECTION,
    hosmer_lemeshow.SECTION,
    classification.SECTION,
    gains.SECTION,
    grades.SECTION,
    decision_curve.SECTION,
    subgroups.SECTION,
    residuals.SECTION,
    influence.SECTION,
    collinearity.SECTION,
    specification.SECTION,
    replication.SECTION,
    cross_validation.SECTION,
    bootstrap.SECTION,
    comparison.SECTION,
    stability.SECTION,
    recalibration.SECTION,
    sample_size.SECTION,
    changes.SECTION,
    acceptance.SECTION,
    sign_off.LIMITATIONS,
    sign_off.FINDINGS,
    sign_off.OPINION,
    sign_off.SIGNATURES,
    checklist.SECTION,
    checks.SECTION,
    record.LEFT_OUT,
    record.SPEC,
    record.PROVENANCE,
)

_STANDARD = {
    *("descriptives", "coefficients", "effects", "term_tests", "links"),
    *("discrimination", "calibration", "hosmer_lemeshow", "classification"),
    *("residuals", "influence", "collinearity", "specification", "replication"),
    *("cross_validation", "comparison", "stability"),
}
PROFILES: dict[str, set[str]] = {
    "standard": _STANDARD,
    "credit": _STANDARD | {"grades", "gains", "checklist"},
    "clinical": _STANDARD | {"bootstrap", "decision_curve", "sample_size", "recalibration", "checklist"},
    "custom": set(),
}

RULES = {rule.name: rule for section in SECTIONS for rule in section.rules}
