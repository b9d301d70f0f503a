"""Unpack a compressed file, or an archive that holds one file."""

import lzma
import re
import shutil
import zipfile
from pathlib import Path, PurePosixPath
from typing import Any

from reportgen.errors import RefusedError, listed

_ARROW_CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
_FOLDER_OR_HIDDEN = re.compile(r"/$|(^|/)(\.|__MACOSX)")


def _copy(stream: Any, target: Path) -> Path:
    with stream, target.open("wb") as file:
        shutil.copyfileobj(stream, file)
    return target


def _only_member(path: Path, scratch: Path) -> Path:
    with zipfile.ZipFile(path) as archive:
        members = [name for name in archive.namelist() if not _FOLDER_OR_HIDDEN.search(name)]
        if len(members) != 1:
            raise RefusedError(f"The archive must hold one file, and holds: {listed(members) or 'none'}.")
        suffix = PurePosixPath(members[0]).suffix
        return _copy(archive.open(members[0]), scratch / f"member{suffix}")


def _unpacked(path: Path, suffix: str, scratch: Path) -> Path:
    if suffix == ".zip":
        return _only_member(path, scratch)
    if suffix == ".xz":
        return _copy(lzma.open(path), scratch / path.stem)
    import pyarrow as pa

    return _copy(pa.input_stream(str(path), compression=_ARROW_CODECS[suffix]), scratch / path.stem)


def uncompressed(path: Path, scratch: Path) -> Path:
    """The path itself, or that of a copy in the folder `scratch`."""
    suffix = path.suffix.lower()
    if suffix not in (".zip", ".xz", *_ARROW_CODECS) or path.is_dir():
        return path
    try:
        return _unpacked(path, suffix, scratch)
    except (OSError, EOFError, RuntimeError, lzma.LZMAError, zipfile.BadZipFile) as error:
        if isinstance(error, OSError) and error.errno:  # such as a full disk, which is no fault of the file
            raise
        raise RefusedError(f"The {suffix} file cannot be unpacked: {error}") from None
