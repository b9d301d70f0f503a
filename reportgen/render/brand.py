"""The logo, colour, fonts and templates that a spec names. These are the only files that rendering reads."""

import io
from dataclasses import dataclass
from pathlib import Path

from reportgen.document.options import DocumentOptions
from reportgen.errors import RefusedError, at
from reportgen.render.fonts import Faces, bundled_faces, bundled_font

_MOST_LUMINANCE = 0.15
_CHANNEL_WEIGHTS = (0.2126, 0.7152, 0.0722)


def _luminance(channels: list[float]) -> float:
    """WCAG's relative luminance of red, green and blue, each from 0 to 1."""
    linear = [((channel + 0.055) / 1.055) ** 2.4 for channel in channels]
    return float(sum(weight * light for weight, light in zip(_CHANNEL_WEIGHTS, linear, strict=True)))


def _legible(colour: str) -> str:
    """The colour, darkened until text in it has the contrast on pale grey that WCAG asks for."""
    channels = [int(colour[i : i + 2], 16) / 255 for i in (1, 3, 5)]
    while _luminance(channels) > _MOST_LUMINANCE:
        channels = [c * 0.97 for c in channels]
    return "#" + "".join(f"{round(c * 255):02x}" for c in channels)


@dataclass(frozen=True)
class Brand:
    colour: str = "#1f4e79"
    family: str = "IBM Plex Sans"
    regular: Path | None = None
    bold: Path | None = None
    logo: bytes | None = None  # PNG
    templates: Path | None = None

    def font(self, face: str) -> Path:
        if face == "bold" and self.bold:
            return self.bold
        return self.regular or bundled_font(face)

    def faces(self, suffix: str = "ttf") -> Faces:
        own = tuple((face, path) for face, path in (("regular", self.regular), ("bold", self.bold)) if path)
        return own or bundled_faces(suffix)


def _logo(path: Path) -> bytes:
    from PIL import Image

    try:
        with Image.open(path, formats=["PNG", "JPEG"]) as image:
            image.thumbnail((900, 300))
            image.convert("RGBA").save(png := io.BytesIO(), "PNG")
    except (OSError, ValueError, Image.DecompressionBombError):
        raise RefusedError(f"{path} is missing, or is no PNG or JPEG image.") from None
    return png.getvalue()


def _family(path: Path) -> str:
    from fontTools.ttLib import TTFont, TTLibError

    try:
        with TTFont(path, lazy=True) as font:
            if font.flavor:
                raise TTLibError
            return str(font["name"].getBestFamilyName())
    except (OSError, TTLibError, KeyError):
        raise RefusedError(f"{path} is missing, or is no TrueType or OpenType font.") from None


def load(options: DocumentOptions, folder: Path) -> Brand:
    regular = folder / options.font if options.font else None
    bold = folder / options.font_bold if options.font_bold else None
    templates = folder / options.templates if options.templates else None
    with at("document", "logo"):
        logo = _logo(folder / options.logo) if options.logo else None
    with at("document", "font_bold"):
        if bold and not (regular and _family(bold)):
            raise RefusedError("Give document.font too.")
    with at("document", "font"):
        family = _family(regular) if regular else Brand.family
    if templates and not (templates / "report.html.j2").is_file():
        raise RefusedError(f"There is no report.html.j2 in {templates}.", ("document", "templates"))
    return Brand(
        colour=_legible(options.colour),
        family=family,
        regular=regular and regular.resolve(),
        bold=bold and bold.resolve(),
        logo=logo,
        templates=templates and templates.resolve(),
    )
