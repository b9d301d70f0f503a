"""Turn a path or a URL into a local file, or a local folder of Parquet files."""

import contextlib
import hashlib
import os
import re
import shutil
import tempfile
from pathlib import Path, PurePosixPath
from typing import Any

from reportgen.data.options import Source
from reportgen.data.readers import parquet_folder
from reportgen.data.sources.download import download
from reportgen.data.sources.urls import file_name, is_url, public_url
from reportgen.errors import FaultError, RefusedError, missing_extra, suggest

_STORE_PACKAGES = {"s3": "s3fs", "gs": "gcsfs", "gcs": "gcsfs", "az": "adlfs", "abfs": "adlfs"}
_SHA256_DIGITS = 64


def sha256_of(path: Path) -> str:
    """A folder's checksum is that of a list of its table's files, in their order and as sha256sum prints them."""
    if path.is_dir():
        lines = (f"{sha256_of(path / name)}  {name}\n" for name in parquet_folder.parts(path))
        return hashlib.sha256("".join(lines).encode(errors="surrogateescape")).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_digest(digest: str, source: Source) -> None:
    if source.sha256 and digest != source.sha256.lower():
        raise RefusedError(
            f"The data has SHA-256 {digest}, but the spec expects {source.sha256}. It is not the same data."
        )


def _copy_folder(store: Any, root: str, target: Path) -> None:
    folder = PurePosixPath(root)
    names = [PurePosixPath(path).relative_to(folder) for path in store.find(root) if not path.endswith("/")]
    parquet_folder.require_no_log(names)
    if (table := parquet_folder.table_root(folder)) != folder:
        for pattern in parquet_folder.LOGGED_TABLES.values():
            with contextlib.suppress(PermissionError):  # access may end at the folder
                parquet_folder.require_no_log(map(PurePosixPath, store.glob(str(table / pattern))))
    target.mkdir()
    for name in filter(parquet_folder.is_part, names):
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        with store.open(str(folder / name), "rb") as file, (target / name).open("wb") as copy:
            shutil.copyfileobj(file, copy)
        parquet_folder.require_parquet(target, name)


def _from_store(url: str, source: Source, target: Path) -> None:
    try:
        import fsspec
    except ImportError:
        raise missing_extra("fsspec", "cloud") from None
    try:
        store, root = fsspec.url_to_fs(url, **source.storage_options)
        if not store.isfile(root) and store.isdir(root):
            _copy_folder(store, root, target)
        else:
            with fsspec.open(url, "rb", **source.storage_options) as file, target.open("wb") as copy:
                shutil.copyfileobj(file, copy)
    except RefusedError:
        raise
    except ImportError as error:
        protocol = url.partition(":")[0]
        if protocol in _STORE_PACKAGES:
            raise missing_extra(_STORE_PACKAGES[protocol], None) from None
        raise FaultError(str(error)) from None
    except (FileNotFoundError, ValueError, TypeError) as error:
        raise RefusedError(f"Cannot open {public_url(url)} ({type(error).__name__}: {error}).") from None
    except Exception as error:  # each store's client has errors of its own
        raise FaultError(f"Cannot read {public_url(url)}: {error}") from None


def _not_found(path: Path) -> RefusedError:
    if os.path.lexists(path):
        return RefusedError(f"{path} is neither a regular file nor a folder. It may be a broken link, or a pipe.")
    if "*" in path.name:
        return RefusedError(
            f"A path takes no wildcards. For a folder of Parquet files, name the folder: {path.parent}."
        )
    others = list(path.parent.iterdir()) if path.parent.is_dir() else []
    nearby = [other.name for other in others if other.suffix == path.suffix or other.stem == path.name]
    advice = f" {suggest(path.name, sorted(nearby))}" if nearby else ""
    return RefusedError(f"There is no file {path}.{advice}")


def _is_intact(cached: Path) -> bool:
    """A file or folder in the cache is named by its checksum."""
    try:
        return sha256_of(cached) == cached.name[:_SHA256_DIGITS]
    except (FileNotFoundError, RefusedError):
        return False


def _download(url: str, source: Source, target: Path) -> None:
    """Nothing is at `target` until it is whole and has the right checksum."""
    with tempfile.TemporaryDirectory(dir=target.parent) as staging:
        partial = Path(staging, "download")
        if re.match("https?://", url, re.IGNORECASE):
            download(url, source, partial)
        else:
            _from_store(url, source, partial)
        check_digest(sha256_of(partial), source)
        if target.is_dir() and not _is_intact(target):  # a rename cannot replace a folder
            target.replace(Path(staging, "damaged"))
        try:
            partial.replace(target)
        except OSError:
            if not _is_intact(target):  # or else another run has just cached the same folder
                raise


def _place_for(url: str, source: Source, scratch: Path) -> Path:
    """A download with a stated checksum is kept in the user's cache. Its suffixes still tell its format."""
    suffixes = "".join(PurePosixPath(file_name(url)).suffixes[-2:])
    suffixes = re.sub(r"[^\w.]", "", suffixes)
    if not source.sha256:
        return scratch / f"download{suffixes}"
    from platformdirs import user_cache_path

    cache = user_cache_path("reportgen")
    cache.mkdir(mode=0o700, parents=True, exist_ok=True)
    return cache / f"{source.sha256.lower()}{suffixes}"


def local_file(source: Source, folder: Path, scratch: Path) -> Path:
    location = str(source.path)
    if is_url(location):
        path = _place_for(location, source, scratch)
        if not _is_intact(path):
            _download(location, source, path)
        return path
    path = folder / Path(location).expanduser()
    if not (path.is_file() or path.is_dir()):
        raise _not_found(path)
    return path
