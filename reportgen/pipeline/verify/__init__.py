"""Check a PDF against its attached spec and the data. The PDF is untrusted input."""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path

from reportgen.errors import RefusedError
from reportgen.pipeline import analysis
from reportgen.pipeline.report import Report
from reportgen.pipeline.verify import additions, consistency, numbers, overlays, rebuilt
from reportgen.pipeline.verify.attached import AttachedSpec, OtherDataError, frame_copy, from_frame, model_digests
from reportgen.pipeline.verify.pdf_file import PdfFile, readable
from reportgen.pipeline.verify.released import account_for, check_event
from reportgen.pipeline.verify.released_spec import VERSION, ReleasedSpec
from reportgen.pipeline.verify.subject import Subject, Verification, other_verdict
from reportgen.results import results_json
from reportgen.results.tables.history import Period
from reportgen.spec import tree
from reportgen.spec.load import load
from reportgen.study.options import PRIMARY

_ATTACHED = ("spec.yaml", "results.json", "model.json")
_NOT_REBUILT = (
    "The pages' text was not compared, nor were their tables and figures: {why} Only the printed verdict, the title, "
    "the page numbers and sizes, bookmarks, links, annotations and added drawing were checked."
)


def _open(path: Path) -> tuple[PdfFile, dict[str, bytes]]:
    with readable(path):
        pdf = PdfFile(path.read_bytes())
        attached = {name: contents[0] for name, contents in pdf.attachments.items()}
    if missing := [name for name in _ATTACHED if name not in attached]:
        raise RefusedError(
            f"{path} has no {missing[0]} attached. It is a brief, or was made with document.attachments: false."
        )
    return pdf, attached


def _check_numbers(
    subject: Subject, attached: dict[str, bytes], models: dict[str, list[str]], found: Verification
) -> None:
    stored = subject.stored
    fresh = subject.report.results
    about = stored.provenance
    same_version = subject.made_with_this("reportgen")
    if attached["spec.yaml"] != about["spec"].encode() or analysis.sha256(about["spec"]) != about["spec_sha256"]:
        found.differences.append("the attached spec is not the one whose SHA-256 the report states")
    data = {name: [digest] for name, digest in fresh.provenance["data"].items()}
    for kind, digests in (("data", data), ("models", models)):
        for name, possible in digests.items():
            if (used := about[kind].get(name)) not in possible:
                found.differences.append(f"{kind} ({name}): the SHA-256 is {possible[0]}, but the report used {used}")
    numbers.adopt_what_cannot_be_recomputed(stored, fresh)
    fresh_model = subject.report.files("json")["model.json"]
    changes = [
        *numbers.changes(stored, fresh, same_version=same_version),
        *numbers.model_changes(attached["model.json"], fresh_model, same_version=same_version),
    ]
    if subject.is_released:
        account_for(changes, subject, found)
    else:
        if stored.verdict != fresh.verdict:
            found.differences.append(other_verdict(stored, fresh))
        found.differences += map(str, changes)
    found.notes.append(f"Recomputed and compared {numbers.count_values(stored):,} values.")
    if stored[Period]:
        found.notes.append("The figures of earlier periods were taken from the report as they stand.")


def _why_not_rebuilt(subject: Subject, found: Verification) -> str | None:
    if not (subject.made_with_this("reportgen") and subject.made_with_this("weasyprint")):
        return "the report was made with another version of reportgen or WeasyPrint."
    if own := sorted(subject.lacking - {"logo"}):
        return f"the report has its own look. Pass {' and '.join(f'--set document.{key}=PATH' for key in own)}."
    if found.differences:
        return "the results that they show differ already."
    return None


def _rebuild(subject: Subject) -> PdfFile:
    kept = ("name", "spec", "spec_sha256", "versions")
    subject.report.results.provenance |= {key: subject.stored.provenance[key] for key in kept}
    return PdfFile(subject.report.files("pdf")["report.pdf"])


def _check_pages(subject: Subject, path: Path, found: Verification) -> None:
    pdf = subject.pdf
    options = subject.loaded.spec.document
    own_templates = "templates" in subject.lacking or options.templates is not None
    why_not = _why_not_rebuilt(subject, found)
    expected = None if why_not else _rebuild(subject)
    with readable(path):
        found.differences += additions.additions(pdf, _ATTACHED)
        found.differences += consistency.page_shapes(pdf, options, own_templates=own_templates)
        if expected:
            without_logo = "logo" in subject.lacking
            found.differences += rebuilt.compare(pdf, expected, without_logo=without_logo)
            found.notes.append(f"Compared the text and the look of {len(pdf.page_numbers)} pages.")
            if without_logo:
                found.differences += overlays.overlays(pdf, 1)
                found.notes.append("The cover's logo and layout were not compared. Pass --set document.logo=FILE.")
        else:
            found.differences += consistency.inconsistencies(pdf, subject.stored, options, own_templates=own_templates)
            for number in pdf.page_numbers:
                found.differences += overlays.overlays(pdf, number)
            found.notes.append(_NOT_REBUILT.format(why=why_not))
            if own_templates and not consistency.printed_verdict(pdf):
                found.notes.append("The report's templates print no verdict that could be recognised.")
        if note := additions.signature_note(pdf):
            found.notes.append(note)


def verify(path: Path, settings: Sequence[str] = ()) -> Verification:
    pdf, attached = _open(path)
    stored = results_json.from_json(attached["results.json"], "The attached results.json")
    values = tree.parse(attached["spec.yaml"], "The attached spec").values
    spec = AttachedSpec(values, stored, path, given={setting.partition("=")[0].strip() for setting in settings})
    with tempfile.TemporaryDirectory() as scratch:
        own_model = Path(scratch, "model.json")
        own_model.write_bytes(attached["model.json"])
        try:
            json.loads(attached["model.json"]).keys()
            spec.settle_files(own_model)
            lacking = spec.settle_appearance()
        except OtherDataError as error:
            return Verification([str(error)])
        except (KeyError, AttributeError, TypeError, ValueError, OSError, RecursionError):
            raise RefusedError("The PDF's attachments are not those of a reportgen report.") from None
        found = Verification()
        loaded = as_written = load(values, settings, trusted=False)
        frame = frame_copy(loaded) if from_frame(stored) else None
        if stored.provenance["versions"].get("reportgen") == VERSION:
            loaded = ReleasedSpec(values, settings, stored, found.notes).load(frame)
        subject = Subject(pdf, stored, as_written, loaded, Report(loaded, frame), lacking)
        if subject.is_released:
            check_event(subject, frame, found)
        models = {
            name: model_digests(loaded.folder / model.coefficients)
            for name, model in loaded.spec.models.items()
            if isinstance(model.coefficients, str)
        }
    if subject.report.results.provenance.get("model_blurred"):
        models[PRIMARY] = [subject.report.results.provenance["models"][PRIMARY]]
    _check_numbers(subject, attached, models, found)
    _check_pages(subject, path, found)
    return found
