"""What the lead on subgroups says where it speaks of several samples."""

from tests.support.reading_back import Page
from tests.support.scenarios import given, parts, ranked, samples


def test_an_only_group_among_several_samples_is_named_with_its_sample():
    enough = ranked(0.75, 40).assign(kind="a")
    too_few = ranked(0.75, 4).assign(kind="a")
    report = given(
        parts(main=too_few, north=enough, south=too_few),
        samples=samples("north", "south"),
        diagnostics={"subgroups": {"by": "kind"}},
    )
    lead = Page.of(report)["subgroups"].lead
    assert lead.startswith("There is nothing to compare: only kind: a (north sample) has an AUC to show, of 0.750.")
