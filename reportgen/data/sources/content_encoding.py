"""Undo the compression that a server adds. urllib3's own decoders take a stream that ends early for a whole one."""

import gzip
import re
import shutil
import tempfile
import zlib
from typing import IO, Any

from reportgen.errors import RefusedError

_GZIP_START = b"\x1f\x8b"


class DamagedError(Exception):
    """The compressed stream ends early or fails its check."""


def _gunzip(packed: IO[bytes], target: IO[bytes]) -> None:
    with gzip.open(packed) as stream:
        shutil.copyfileobj(stream, target)


def _inflate(packed: IO[bytes], target: IO[bytes]) -> None:
    window = zlib.MAX_WBITS
    try:
        zlib.decompressobj().decompress(packed.read(2))
    except zlib.error:
        window = -zlib.MAX_WBITS  # some servers leave out zlib's header
    packed.seek(0)
    stream = zlib.decompressobj(window)
    while block := packed.read(2**16):
        target.write(stream.decompress(block))
    if not stream.eof:
        raise EOFError


_UNPACKERS = {"gzip": _gunzip, "x-gzip": _gunzip, "deflate": _inflate}


def save(body: Any, target: IO[bytes], encoding: str, name: str) -> None:
    """Write the file `name` as the server stores it. `encoding` is the reply's Content-Encoding."""
    codings = re.findall(r"[\w-]+", encoding.lower())
    if "br" in codings or ("zstd" in codings and not name.lower().endswith(".zst")):
        raise RefusedError(f"The server compressed {name} as '{encoding}', where only gzip was asked for.")
    unpack = next((_UNPACKERS[coding] for coding in reversed(codings) if coding in _UNPACKERS), None)
    if unpack is None:
        shutil.copyfileobj(body, target)
        return
    with tempfile.TemporaryFile() as packed:
        shutil.copyfileobj(body, packed)
        packed.seek(0)
        try:
            unpack(packed, target)
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise DamagedError from None
        target.seek(0)
        if name.lower().endswith(".gz") and target.read(2) != _GZIP_START:
            # The encoding that the server named is the file's own.
            packed.seek(0)
            target.seek(0)
            target.truncate()
            shutil.copyfileobj(packed, target)
