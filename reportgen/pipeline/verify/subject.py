"""What is being verified, and what has been found."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from reportgen.pipeline import analysis
from reportgen.pipeline.report import Report
from reportgen.pipeline.verify.pdf_file import PdfFile
from reportgen.pipeline.verify.released_spec import VERSION
from reportgen.results.results import Results
from reportgen.spec.load import LoadedSpec


@dataclass
class Verification:
    differences: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    explained: list[str] = field(default_factory=list)  # differences that a corrected convention accounts for


@dataclass(frozen=True)
class Subject:
    """A PDF, what it carries, and the run that was made of that.

    `loaded` differs from `as_written` for a report of version 0.1.0. `lacking` are the keys of the report's own look
    whose files are not at hand.
    """

    pdf: PdfFile
    stored: Results
    as_written: LoadedSpec
    loaded: LoadedSpec
    report: Report
    lacking: set[str]

    @property
    def is_released(self) -> bool:
        return self.loaded is not self.as_written

    def made_with_this(self, software: str) -> bool:
        return bool(self.stored.provenance["versions"].get(software) == analysis.versions().get(software))


def other_verdict(stored: Results, fresh: Results, reasons: Sequence[str] = ()) -> str:
    difference = f"verdict: the report has {stored.verdict}, recomputed {fresh.verdict}"
    if not reasons:
        return difference
    return f"{difference}, because of a convention corrected since version {VERSION}: {'; '.join(reasons)}"
