"""Whole runs on generated specs over generated data. STUDIES=2000 runs more, and FORMATS names other formats."""

import os
import re

import pytest

import reportgen
from reportgen.pipeline.assemble import assemble_brief
from tests.support.generated import study, survey
from tests.support.reading_back import Page

FORMATS = os.environ.get("FORMATS", "html,json,xlsx")
# What is wrong with a generated study, if anything is.
FAIR_REFUSALS = [
    "A model needs events and non-events",
    "No rows are left",
    "so few events or non-events",
    "could never be judged",
    "No PSI is computed",
    "population rate needs both",
    "the knots .* must lie inside",
    "the degree must be less than",
    "give at least two breaks",
    "Selection cannot move",
    "For forward selection",
    "nothing to estimate",
    "cannot choose lambda from one cluster",
]
_NO_PLURAL = "is|has|was|vs|meets|means|gives|as|less|plus|leaves"
GARBLED = re.compile(
    "|".join(
        [
            r"\b(?:nan|inf|NaN|None(?! of))\b|—",  # no value
            r"[-−]0\.0+\b|p\W=\W0\.000\b",  # a false zero
            r"\(\)| [,;]| \.(?!\w)|\.\.",  # something left out
            rf"(?<![<>] )(?<![\d.,<−-])\b1 (?!(?:{_NO_PLURAL})\b)[a-z-]+s\b",  # 1 groups
            r"(?<![−\d.])([\d.]+) to \1\)",  # an interval of no width
        ]
    )
)


def sentences(report):
    page = Page.of(report)
    own = [text for name, section in page.sections.items() if name != "spec" for text in section.paragraphs]
    for block in assemble_brief(report.results, report._loaded.spec.document).summary.blocks:
        own += [getattr(block, "text", ""), *(f"{f.title}. {f.message}" for f in getattr(block, "findings", ()))]
    return own


@pytest.mark.parametrize("draw", [study, survey])
@pytest.mark.parametrize("seed", range(int(os.environ.get("FIRST", 0)), int(os.environ.get("STUDIES", 40))))
def test_a_run_ends_in_a_readable_report_or_a_fair_refusal(seed, draw):
    spec, frame = draw(seed)
    try:
        report = reportgen.run(spec, frame, jobs=1)
    except reportgen.RefusedError as refusal:
        if not re.search("|".join(FAIR_REFUSALS), str(refusal)):
            raise
        return
    verdict = report.verdict
    assert all(report.files(FORMATS).values())
    assert (report.crashed, report.verdict) == ([], verdict)
    assert [text for text in sentences(report) if GARBLED.search(text)] == []
    if spec["document"]["min_cell"]:
        assert reportgen.run(spec | {"document": {}}, frame, jobs=1).verdict == verdict
