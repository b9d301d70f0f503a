"""The `document` part of the spec: the author's words, and how the report looks."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from reportgen.document.written_date import Date
from reportgen.errors import SpecKey
from reportgen.options import OneOrMore, Options

PROSE = ("purpose", "scope", "assumptions", "limitations", "opinion")


class OwnSection(Options):
    title: str
    """Its heading."""
    text: str
    """Markdown."""
    after: str | None = None
    """The section that it follows. Default: it comes last before the sign-off."""


class OwnFinding(Options):
    title: str
    """The finding in one line."""
    severity: Literal["high", "medium", "low"]
    """As the author judges it."""
    text: str | None = None
    """Markdown."""
    owner: str | None = None
    """Who must act."""
    due: Date | None = None
    """By when, written like `document.date`."""


def _only_a_role(value: Any) -> Any:
    return {"role": value} if isinstance(value, str) else value


class Signatory(Options):
    role: str
    """Such as Validator."""
    name: str | None = None
    """Left blank if not given."""


class DocumentOptions(Options):
    id: str | None = None
    """On the cover and in the header."""
    version: str | None = None
    """On the cover."""
    author: str | None = None
    """On the cover."""
    organisation: str | None = None
    """On the cover and in the footer."""
    classification: str | None = None
    """On every page."""
    date: Date | None = None
    """Such as `2026-03-31` or `31 March 2026`. Default: the day of `SOURCE_DATE_EPOCH`, or else today, in UTC."""
    purpose: str | None = None
    """Markdown, like the next four. Raw HTML stays text, and `[[auc]]` quotes a result."""
    scope: str | None = None
    """What the validation covers."""
    assumptions: str | None = None
    """What it takes for granted."""
    limitations: str | None = None
    """What it cannot show."""
    opinion: str | None = None
    """The validator's conclusion."""
    commentary: dict[str, str] = Field(default_factory=dict)
    """Markdown to add to a section, by the section's name."""
    sections: list[OwnSection] = Field(default_factory=list)
    """The author's own sections."""
    findings: list[OwnFinding] = Field(default_factory=list)
    """The author's own findings. They never change the verdict."""
    sign_off: Annotated[list[Annotated[Signatory, BeforeValidator(_only_a_role, str | Signatory)]], OneOrMore] = Field(
        default_factory=list
    )
    """The roles that sign."""
    draft: bool = False
    """A watermark on every page."""
    paper: Annotated[Literal["a4", "letter"], BeforeValidator(lambda v: v.lower() if isinstance(v, str) else v)] = "a4"
    """The page size of PDF and Word."""
    attachments: bool = True
    """Attach the spec, `results.json` and `model.json` to the PDF. `verify` needs them."""
    min_cell: Annotated[int, Field(ge=0, le=1000)] = 0
    """Withhold counts from 1 to just under this, in every format."""
    logo: str | None = None
    """A PNG or JPEG file for the cover."""
    colour: Annotated[str, Field(pattern="^#[0-9a-fA-F]{6}$")] = "#1f4e79"
    """For headings and the primary model. Quote it, as in `"#1f4e79"`."""
    font: str | None = None
    """A TrueType or OpenType file, in place of IBM Plex Sans."""
    font_bold: str | None = None
    """Its bold face."""
    footer: str | None = None
    """Default: the organisation."""
    templates: str | None = None
    """A folder whose `report.html.j2` overrides blocks of the HTML and PDF."""

    def texts(self) -> dict[SpecKey, str]:
        """All the author's Markdown, by spec key."""
        texts: dict[SpecKey, str | None] = {("document", name): getattr(self, name) for name in PROSE}
        texts |= {("document", "commentary", name): text for name, text in self.commentary.items()}
        for part in ("sections", "findings"):
            texts |= {("document", part, i, "text"): item.text for i, item in enumerate(getattr(self, part))}
        return {key: text for key, text in texts.items() if text}
