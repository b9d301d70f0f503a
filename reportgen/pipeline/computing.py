"""Compute the sections of a report, each after those whose tables it reads."""

import traceback
from collections.abc import Sequence
from graphlib import TopologicalSorter

from reportgen.errors import FaultError, RefusedError
from reportgen.formats import Formats
from reportgen.options import Options
from reportgen.pipeline.review_step import review_step
from reportgen.progress import log, timed
from reportgen.results.results import Results
from reportgen.results.shared_rules import SECTION_FAILED
from reportgen.results.tables.conclusions import SectionStatus
from reportgen.section import NotApplicableError, Section, SectionResults, Step
from reportgen.sections.order import SECTIONS
from reportgen.spec.load import LoadedSpec
from reportgen.study.study import Study


def _writers(reader: Step, steps: Sequence[Step]) -> list[str]:
    return [step.name for step in steps if step is not reader and set(step.writes) & set(reader.reads)]


def in_order_of_need(steps: Sequence[Step]) -> list[Step]:
    """In the given order, but that a step waits for the writers of what it reads."""
    sorter = TopologicalSorter({step.name: _writers(step, steps) for step in steps})
    sorter.prepare()
    ready: set[str] = set()
    ordered = []
    while sorter.is_active():
        ready.update(sorter.get_ready())
        first = next(step for step in steps if step.name in ready)
        ready.remove(first.name)
        sorter.done(first.name)
        ordered.append(first)
    return ordered


def _status(name: str, results: Results) -> SectionStatus:
    return results[SectionStatus].where(SectionStatus.name == name)[0]


def mark_failed(name: str, results: Results, loaded: LoadedSpec) -> None:
    """Call it while handling the exception. It leaves the verdict alone, which a crash in presenting cannot touch."""
    log.error("The section '%s' crashed:\n%s", name, loaded.secrets.scrub(traceback.format_exc()))
    entry = _status(name, results)
    entry.status = "failed"
    entry.cause = "crashed"
    results.flag(SECTION_FAILED, subject=name)


def _leave_out(entry: SectionStatus, reason: NotApplicableError) -> None:
    if entry.status == "shown":
        entry.status = "left_out"
        entry.cause = reason.cause
        entry.facts = reason.facts


def _run(
    steps: Sequence[Step], options: dict[str, Options], study: Study, results: Results, loaded: LoadedSpec
) -> dict[str, Results]:
    """What each step adds. One that crashes adds nothing."""
    added: dict[str, Results] = {}
    for step in in_order_of_need(steps):
        if step.compute is None:
            continue
        own = SectionResults(step, results, list(added.values()))
        try:
            with timed(step.name):
                step.compute(study, options.get(step.name), own)
        except NotApplicableError as reason:
            _leave_out(_status(step.name, results), reason)
        except (RefusedError, FaultError, MemoryError):
            raise
        except Exception:
            if step.essential:
                raise
            mark_failed(step.name, results, loaded)
            continue
        added[step.name] = own
    return added


def _main_table(section: Section, own: Results) -> str | None:
    if section.writes and own.tables.get(section.writes[0].table):
        return section.writes[0].table
    return None


def _with_review(sections: Sequence[Section], review: Step) -> list[Step]:
    """Its rows are stored after those of the essential sections."""
    place = 1 + max(index for index, section in enumerate(sections) if section.essential)
    return [*sections[:place], review, *sections[place:]]


def compute(loaded: LoadedSpec, study: Study) -> Results:
    """The rows and findings of every section, in the report's order."""
    spec = loaded.spec
    results = Results(spec.thresholds, Formats(spec.document.min_cell))
    chosen = spec.sections()
    sections = [section for section in SECTIONS if section.name in chosen or section.always_computed]
    for section in sections:
        status = "shown" if section.name in chosen else "hidden"
        results.add(SectionStatus(name=section.name, title="", status=status, reason=None))

    options = {each.name: chosen.get(each.name) or each.options() for each in sections if each.options}
    steps = _with_review(sections, review_step(spec))
    added = _run(steps, options, study, results, loaded)

    for section in sections:
        if own := added.get(section.name):
            _status(section.name, results).main_table = _main_table(section, own)
            if section.name not in chosen and not section.in_summary:
                own.findings.clear()
    for step in steps:
        if step.name in added:
            results.absorb(added[step.name])
    return results
