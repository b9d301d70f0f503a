"""A text file as UTF-8 bytes, whose first and last lines can be had without reading the rest."""

import codecs
import itertools
import re
import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import chardet
import pyarrow as pa

_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp932", "gb18030"]
_ENCODINGS += ["cp1250", "cp1251", "cp1252", "cp1253"]
_SAMPLE_BYTES = 16_000_000
_NEARBY_BYTES = 200_000
_LINE = re.compile(rb"[^\r\n]*+(?:\r\n|\r|\n)|[^\r\n]++")
_END_OF_FILE_MARK = re.compile(rb"\x1a[\x1a\r\n]*+\Z")  # Ctrl-Z


def detect_encoding(path: Path) -> str:
    with path.open("rb") as file:
        found = chardet.detect(file.read(_SAMPLE_BYTES), max_bytes=_SAMPLE_BYTES, include_encodings=_ENCODINGS)
    return "utf-8" if found["encoding"] in (None, "ascii") else str(found["encoding"])


def _copy_as_utf8(path: Path, encoding: str, target: Path) -> None:
    with path.open(encoding=encoding, newline="") as text, target.open("w", encoding="utf-8", newline="") as copy:
        shutil.copyfileobj(text, copy)


@dataclass(frozen=True)
class TextLine:
    offset: int
    text: str


@dataclass(frozen=True)
class TextFile:
    path: Path
    content: memoryview
    start: int
    end: int

    @classmethod
    def open(cls, path: Path, encoding: str, scratch: Path) -> "TextFile":
        if codecs.lookup(encoding).name not in ("utf-8", "utf-8-sig"):
            copy = scratch / "utf-8.txt"
            _copy_as_utf8(path, encoding, copy)
            path = copy
        with pa.memory_map(bytes(path)) as mapped:
            content = memoryview(mapped.read_buffer()).cast("B")
        start = len(codecs.BOM_UTF8) if bytes(content[:3]) == codecs.BOM_UTF8 else 0
        mark = _END_OF_FILE_MARK.search(content, max(len(content) - _NEARBY_BYTES, 0))
        return cls(path, content, start, mark.start() if mark else len(content))

    def has_quote(self) -> bool:
        """In blocks, because a search of `content` would bring all of a large file into memory."""
        with self.path.open("rb") as file:
            return any(b'"' in block for block in iter(partial(file.read, _NEARBY_BYTES), b""))

    def first_lines(self, count: int) -> list[TextLine]:
        found = itertools.islice(_LINE.finditer(self.content, self.start, self.end), count)
        return [TextLine(line.start(), line[0].decode()) for line in found]

    def last_lines(self, count: int, *, after: int) -> list[TextLine]:
        start = max(after, self.end - _NEARBY_BYTES)
        found = list(_LINE.finditer(self.content, start, self.end))
        whole = found if start == after else found[1:]
        return [TextLine(line.start(), line[0].decode(errors="replace")) for line in whole[-count:]]

    def lines_over(self, first: int, last: int) -> list[str]:
        """The whole lines from the one that holds the byte `first` to the one that holds `last`."""
        while first > self.start and self.content[first - 1] not in b"\r\n":
            first -= 1
        found = itertools.takewhile(lambda line: line.start() <= last, _LINE.finditer(self.content, first, self.end))
        return [line[0].decode(errors="replace") for line in found]

    def line_number(self, offset: int) -> int:
        before = bytes(self.content[:offset])
        return 1 + before.count(b"\n") + before.count(b"\r") - before.count(b"\r\n")

    def find_line(self, text: str, *, after: int) -> int | None:
        """The number of the first line that reads so."""
        whole_line = re.compile(rb"(?<![^\r\n])%b(?![^\r\n\x1a])" % re.escape(text.encode()))
        found = whole_line.search(self.content, after)
        return self.line_number(found.start()) if found else None
