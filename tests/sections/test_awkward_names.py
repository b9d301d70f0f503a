"""Names that look like the report's own punctuation change no logic."""

import pandas as pd

from tests.support.runs import people
from tests.support.stored import Run

FRAME = people(400, 1)


def test_an_unseen_level_with_a_colon_is_a_finding_on_its_variable():
    later = FRAME.assign(plan=FRAME.plan.astype(str).mask(FRAME.index < 20, "Other: misc"), later=1)
    frame = pd.concat([FRAME.assign(later=0), later])
    run = Run(frame, model={"formula": "y ~ plan"}, samples={"later": {"where": "later == 1"}})
    assert [finding["subject"] for finding in run.report.findings if finding["rule"] == "unseen_level"] == ["plan"]


def test_the_equation_finds_no_indicator_or_offset_in_a_name():
    frame = FRAME.rename(columns={"dose": "offset(dose) [mg]"})
    run = Run(frame, model={"formula": "y ~ `offset(dose) [mg]` + age"}, diagnostics={"coefficients": True})
    text = run.page["coefficients"].text
    assert "A bracket" not in text
    assert text.partition("η = ")[2].count("offset(") == 1
