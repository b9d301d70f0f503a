"""The output formats."""

from collections.abc import Collection

from reportgen.errors import RefusedError, suggest

FORMATS = ("html", "pdf", "json", "docx", "xlsx", "brief", "svg", "png")
DEFAULT_FORMATS = ("html", "pdf", "json")
PDF_FORMATS = frozenset({"pdf", "brief"})


def parse_formats(formats: str | Collection[str]) -> list[str]:
    if isinstance(formats, str):
        formats = formats.split(",")
    names = [name.strip().lower() for name in formats]
    for name in names or [""]:
        if name not in FORMATS:
            raise RefusedError(f"There is no format '{name}'. {suggest(name, FORMATS)}")
    return names
