"""One PDF that is both archival (PDF/A-3a) and accessible (PDF/UA-1)."""

import atexit
import contextlib
import datetime
import io
import logging
import sys
import threading
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from reportgen.errors import FaultError, RefusedError
from reportgen.paths import shipped
from reportgen.render import pdf_charts
from reportgen.render.fonts import FAMILY, Faces, bundled_faces, font_css

_PANGO = {
    "debian": "sudo apt-get install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0",
    "fedora": "sudo dnf install pango",
    "rhel": "sudo dnf install pango",
    "suse": "sudo zypper install pango",
    "alpine": "sudo apk add pango",
    "arch": "sudo pacman -S pango",
    "darwin": "brew install pango",
    "win32": "pacman -S mingw-w64-ucrt-x86_64-pango, in an MSYS2 shell",
}
_font_copies = contextlib.ExitStack()
_one_at_a_time = threading.Lock()  # PDFs share the loaded fonts and the charts' elements
_OPTIONS = {"pdf_variant": "pdf/a-3a", "pdf_tags": True}


def install_command() -> str:
    import platform

    names = [sys.platform]
    with contextlib.suppress(OSError):
        release = platform.freedesktop_os_release()
        names += [release["ID"], *release.get("ID_LIKE", "").split()]
    return next((_PANGO[name] for name in names if name in _PANGO), "conda install -c conda-forge pango")


class NoPdfEngineError(FaultError):
    pass


def engine() -> Any:
    try:
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            import weasyprint
    except OSError:
        raise NoPdfEngineError(
            f"A PDF needs the Pango library, which is not installed. Install it with: {install_command()}"
        ) from None
    return weasyprint


def _fetcher(protocol: str = "data") -> Any:
    return engine().urls.URLFetcher(allowed_protocols={protocol}, fail_on_errors=True)


@cache
def _fonts(faces: Faces) -> Any:
    """Loading fonts is slow, so each set is loaded once."""
    weasyprint = engine()
    configuration = weasyprint.text.fonts.FontConfiguration()
    _font_copies.callback(configuration.__del__)
    weasyprint.CSS(string=font_css(faces, embedded=False), font_config=configuration, url_fetcher=_fetcher("file"))
    return configuration


@atexit.register
def remove_font_copies() -> None:
    """The engine copies fonts to a temporary folder. It leaves that to the garbage collector, which may never come."""
    _fonts.cache_clear()
    _font_copies.close()


def warm_up() -> None:
    """Have the engine load all that it otherwise loads on first use."""
    page = f'<html lang="en-GB" style="font-family: {FAMILY}"><table><tr><th>Ready<td>now'
    render(page, bundled_faces(), "2000-01-01", {"results.json": b"{}"})


@contextlib.contextmanager
def _missing_glyphs() -> Iterator[set[str]]:
    """The engine only logs a character that no font has. What it logs for other threads goes on as before."""
    missing: set[str] = set()
    own_thread = threading.get_ident()

    def note(record: logging.LogRecord) -> bool:
        if threading.get_ident() != own_thread:
            return True
        if ".notdef" in str(record.msg) and isinstance(record.args, tuple):
            missing.add(str(record.args[0]))
        return False

    logger = logging.getLogger("weasyprint")
    logger.addFilter(note)
    try:
        yield missing
    finally:
        logger.removeFilter(note)


def _declare_accessible(document: Any) -> None:
    """The engine declares one standard in a PDF. This adds PDF/UA to the metadata of this document alone."""
    archival_metadata = document.metadata.generate_rdf_metadata
    addition = (shipped("templates") / "pdfua.xml").read_bytes()

    def both(*variant: Any) -> Any:
        return archival_metadata(*variant).replace(b"</rdf:RDF>", addition + b"</rdf:RDF>")

    document.metadata.generate_rdf_metadata = both


def _attachment(name: str, content: bytes, date: str) -> Any:
    day = datetime.datetime.fromisoformat(date)
    return engine().Attachment(
        string=content, name=name, description=Path(name).stem, created=day, modified=day, relationship="Data"
    )


def render(html: str, faces: Faces, date: str, attachments: Mapping[str, bytes]) -> tuple[bytes, set[str]]:
    """The PDF, and any characters that no installed font has."""
    weasyprint = engine()
    with _one_at_a_time, pdf_charts.own_elements(), _missing_glyphs() as missing:
        try:
            document = weasyprint.HTML(string=html, url_fetcher=_fetcher()).render(_fonts(faces), **_OPTIONS)
            document.metadata.attachments = [_attachment(name, content, date) for name, content in attachments.items()]
            _declare_accessible(document)
            return document.write_pdf(**_OPTIONS), missing
        except weasyprint.urls.FatalURLFetchingError as error:
            raise RefusedError(
                f"Rendering fetches no file or URL, but the template asks for one: {error}", ("document", "templates")
            ) from None
