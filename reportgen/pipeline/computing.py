"""Compute the sections of a report, each after those whose tables it reads."""

import traceback
from collections.abc import Sequence
from graphlib import TopologicalSorter

from reportgen.errors import FaultError, RefusedError
from reportgen.progress import log, timed
from reportgen.results import review
from reportgen.results.results import Results
from reportgen.results.shared_rules import SECTION_FAILED
from reportgen.results.tables.conclusions import SectionStatus
from reportgen.section import NotApplicableError, Section, SectionResults
from reportgen.sections.order import SECTIONS
from reportgen.spec.load import LoadedSpec
from reportgen.stats.sample_size import distinct_outcomes
from reportgen.study.study import Study

_ESSENTIAL = ("data", "models")
_IN_SUMMARY = ("discrimination", "calibration")


def in_order_of_need(sections: Sequence[Section]) -> list[Section]:
    """In the report's order, but that a section waits for the writers of what it reads."""
    needs = {
        section.name: [
            other.name for other in sections if other is not section and set(other.writes) & set(section.reads)
        ]
        for section in sections
    }
    sorter = TopologicalSorter(needs)
    sorter.prepare()
    ready: set[str] = set()
    ordered = []
    while sorter.is_active():
        ready.update(sorter.get_ready())
        first = next(section for section in sections if section.name in ready)
        ready.remove(first.name)
        sorter.done(first.name)
        ordered.append(first)
    return ordered


def mark_failed(name: str, results: Results, loaded: LoadedSpec) -> None:
    """Call it while handling the exception. It leaves the verdict alone, which a crash in presenting cannot touch."""
    log.error("The section '%s' crashed:\n%s", name, loaded.secrets.scrub(traceback.format_exc()))
    entry = results[SectionStatus].where(SectionStatus.name == name)[0]
    entry.status = "failed"
    entry.cause = "crashed"
    results.flag(SECTION_FAILED, subject=name)


def _clustered(study: Study) -> dict[str, tuple[float, float]]:
    return {
        each.whole.name: distinct_outcomes(each.y, each.sample.weights, each.sample.clusters)
        for each in study.evaluations(study.primary)
        if each.sample.clusters is not None
    }


def compute(loaded: LoadedSpec, study: Study, results: Results) -> None:
    """Add the rows and findings of every section, in the report's order. One that crashes adds none."""
    spec = loaded.spec
    chosen = spec.sections()
    sections = [each for each in SECTIONS if each.name in chosen or each.always_computed]
    entries = {}
    for section in sections:
        status = "shown" if section.name in chosen else "hidden"
        entries[section.name] = results.add(SectionStatus(name=section.name, title="", status=status, reason=None))
    finished: dict[str, Results] = {}
    for section in in_order_of_need(sections):
        if section.compute is None:
            continue
        own = SectionResults(section, results, list(finished.values()))
        entry = entries[section.name]
        options = chosen.get(section.name) or (section.options and section.options())
        try:
            with timed(section.name):
                section.compute(study, options, own)
        except NotApplicableError as reason:
            if entry.status == "shown":
                entry.status = "left_out"
                entry.cause = reason.cause
                entry.facts = reason.facts
        except (RefusedError, FaultError, MemoryError):
            raise
        except Exception:
            if section.name in _ESSENTIAL:
                raise
            mark_failed(section.name, results, loaded)
            continue
        if entry.status == "hidden" and section.name not in _IN_SUMMARY:
            own.findings.clear()
        finished[section.name] = own
        if section.name == "models":  # the sections that follow ask which samples are judged
            finished["review"] = SectionResults(SECTIONS[0], results, list(finished.values()))
            named = [each.sample for each in spec.acceptance]
            review.settle(finished["review"], spec.headline, spec.reference_sample, named, _clustered(study))
    for section in sections:
        if section.name in finished:
            results.absorb(finished[section.name])
            if finished[section.name].tables:
                entries[section.name]["_first"] = next(iter(finished[section.name].tables))
        if section.name == "models":
            results.absorb(finished["review"])
