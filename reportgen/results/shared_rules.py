"""The rules that more than one section raises, or that the verdict, privacy or the summary reads."""

from reportgen.results.rules import Rule

ACCEPTANCE = Rule("acceptance", section="acceptance")
FEW_EVENTS = Rule("few_events", section="data", breach="below", threshold=100)
DESIGN_UNKNOWN = Rule("design_unknown", section="data")
SAMPLE_WITHHELD = Rule("sample_withheld", section="data")
RISKS_OUTSIDE = Rule("risks_outside", section="models")
DISCRIMINATION = Rule(
    "discrimination",
    section="discrimination",
    breach="below",
    threshold=0.7,
    value_style="f3",
    criteria=("auc", "gini", "ks"),
)
REVERSED = Rule("reversed", section="discrimination")
CALIBRATION_SLOPE = Rule(
    "calibration_slope",
    section="calibration",
    breach="away from 1",
    threshold=0.2,
    value_style="f2",
    criteria=("calibration_slope",),
)
OBSERVED_EXPECTED = Rule(
    "observed_expected",
    section="calibration",
    breach="away from 1",
    threshold=0.1,
    value_style="f2",
    criteria=("observed_expected", "calibration_in_the_large"),
)
HOSMER_LEMESHOW = Rule(
    "hosmer_lemeshow",
    section="hosmer_lemeshow",
    breach="below",
    threshold=0.05,
    value_style="p",
    criteria=("hosmer_lemeshow", "hosmer_lemeshow_large"),
)
SMALL_EXPECTED = Rule("small_expected", section="hosmer_lemeshow", status="note", breach="below", threshold=5)
GRADE_UNDERESTIMATED = Rule(
    "grade_underestimated",
    section="grades",
    breach="below",
    threshold=0.05,
    value_style="p",
    criteria=("p_jeffreys", "p_binomial"),
)
SUBGROUP_CALIBRATION = Rule(
    "subgroup_calibration", section="subgroups", breach="away from 1", threshold=0.2, value_style="f2"
)
TROUBLED_REFITS = Rule("troubled_refits", section="cross_validation", status="note")
PSI = Rule("psi", section="stability", breach="above", threshold=0.25, value_style="m3", criteria=("psi",))
PSI_MODERATE = Rule(
    "psi_moderate",
    section="stability",
    status="note",
    breach="above",
    threshold=0.1,
    value_style="m3",
    criteria=("psi",),
)
SECTION_FAILED = Rule("section_failed", section="left_out", status="fail")
