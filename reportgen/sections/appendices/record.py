"""The record of the run: the sections left out, the spec and the provenance."""

from collections.abc import Iterator

from reportgen.document.blocks import Block, Text, facts
from reportgen.document.view import View
from reportgen.results.shared_rules import SECTION_FAILED
from reportgen.results.tables.conclusions import SectionStatus
from reportgen.results.tables.data import DataSource
from reportgen.section import Section


def _left_out(view: View) -> Iterator[Block]:
    yield facts((section.title, section.reason) for section in view[SectionStatus].having(SectionStatus.reason))


def _spec(view: View) -> Iterator[Block]:
    yield Text(view.results.provenance["spec"], "code")


def _provenance(view: View) -> Iterator[Block]:
    provenance = view.results.provenance
    pairs = [(view.say("data_digest", sample=source.sample), source.sha256) for source in view[DataSource]]
    for name, digest in provenance["models"].items():
        pairs.append((view.say("model_digest", name=name), digest))
    pairs.append((view.say("spec_digest"), provenance["spec_sha256"]))
    pairs.append((view.say("seed"), str(provenance["seed"])))
    versions = [f"{name} {version}" for name, version in provenance["versions"].items()]
    pairs.append((view.say("software"), ", ".join(versions)))
    yield facts(pairs)


LEFT_OUT = Section(name="left_out", part="appendices", present=_left_out, rules=[SECTION_FAILED])
SPEC = Section(name="spec", part="appendices", present=_spec)
PROVENANCE = Section(name="provenance", part="appendices", present=_provenance)
