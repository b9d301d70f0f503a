"""The page that lists the runs of a batch, worst first."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from markupsafe import Markup

from reportgen.document.words import status_words
from reportgen.errors import ExitStatus
from reportgen.formats import Formats, printable
from reportgen.pipeline import output
from reportgen.pipeline.job import RunSummary
from reportgen.render import html
from reportgen.render.brand import Brand
from reportgen.render.fonts import FAMILY, bundled_faces, font_css


@dataclass(frozen=True)
class _IndexEntry:
    run: RunSummary
    name: str
    was_refused: bool
    had_fault: bool
    n_warnings_and_failures: int
    links: dict[str, str]


def _links(summary: RunSummary) -> dict[str, str]:
    """By file name, the address from the index page."""
    documents = [path for path in summary.paths if not path.name.startswith("figure")]
    return {path.name: quote(os.fsencode(f"{path.parent.name}/{path.name}")) for path in documents}


def _worst_first(summary: RunSummary) -> tuple[int, bool]:
    return -summary.exit_status, summary.verdict != "warn"


def write_index(folder: Path, summaries: Sequence[RunSummary]) -> Path:
    entries = [
        _IndexEntry(
            run=summary,
            name=Path(summary.spec).name,
            was_refused=summary.exit_status == ExitStatus.REFUSED,
            had_fault=summary.exit_status == ExitStatus.FAULT,
            n_warnings_and_failures=sum(finding.status != "note" for finding in summary.findings),
            links=_links(summary),
        )
        for summary in sorted(summaries, key=_worst_first)
    ]
    template = html.built_in().get_template("index.html.j2")
    page = template.render(
        entries=entries,
        show=Formats(),
        family=FAMILY,
        colour=Brand.colour,
        fonts=Markup(font_css(bundled_faces("woff2"))),
        words=status_words(),
    )
    return output.replace_set(folder, {output.INDEX: printable(page).encode()}).paths[0]
