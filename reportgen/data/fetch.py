"""Turn a path or a URL into an uncompressed local file."""

import hashlib
import re
import shutil
import tempfile
from pathlib import Path, PurePosixPath
from typing import IO, Any
from urllib.parse import unquote, urlsplit

from reportgen.data.options import Source
from reportgen.errors import FaultError, RefusedError, listed, missing_extra, suggest


def is_url(path: str) -> bool:
    return re.match(r"[A-Za-z][\w+.-]+(://|::)", path) is not None


def public_url(url: str) -> str:
    """The URL without the parts that can hold a credential."""
    return re.sub(r"(?<=://).*@", "", re.split(r"[?#]", re.sub(r"(?<=://)[^/]*@", "", url))[0])


def _links(url: str) -> list[str]:
    """The parts of an fsspec chain that name a file, innermost first. A cache, as in simplecache::, names none."""
    *outer, last = re.split(r"::(?![^\[]*\])", url)  # but not within an IPv6 address
    return [*(link for link in outer if link.partition("://")[2]), last]


def without_folders(url: str) -> str | None:
    """A URL of a file on this machine, as a report records it: with no absolute path. None for any other URL."""
    *members, last = _links(url)
    location = re.sub(r"(?i)^(file|local):(//)?", "", last)
    if is_url(location):
        return None
    path = Path(location)
    relative = path.name if path.is_absolute() or location.startswith("~") else path.as_posix()
    return "::".join([*members, relative])


def file_name(location: str) -> str:
    """The name of the file that is read, which for a member of an archive is the member's."""
    if not is_url(location):
        return Path(location).name
    return PurePosixPath(_links(without_folders(location) or public_url(location))[0]).name


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_digest(digest: str, source: Source) -> None:
    if source.sha256 and digest != source.sha256.lower():
        raise RefusedError(
            f"The data has SHA-256 {digest}, but the spec expects {source.sha256}. It is not the same data."
        )


def _download(url: str, source: Source, target: IO[bytes]) -> None:
    import base64
    import http.client
    import urllib.error
    import urllib.request

    try:
        parts = urlsplit(url)
        request = urllib.request.Request(parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl())
        if parts.username:
            credential = f"{unquote(parts.username)}:{unquote(parts.password or '')}".encode()
            request.add_unredirected_header("Authorization", "Basic " + base64.b64encode(credential).decode())
        with urllib.request.urlopen(request, timeout=source.timeout) as response:
            shutil.copyfileobj(response, target)
            if response.length:
                raise FaultError(f"The download of {public_url(url)} was cut short.")
    except urllib.error.HTTPError as error:
        error.close()
        problem = RefusedError if error.code < 500 else FaultError
        raise problem(f"{public_url(url)} answered {error.code} {error.reason}.") from None
    except (ValueError, http.client.InvalidURL):
        raise RefusedError(f"{public_url(url)} is not a valid URL.") from None
    except (OSError, http.client.HTTPException) as error:
        raise FaultError(f"Cannot download {public_url(url)}: {getattr(error, 'reason', error)}.") from None


def _from_store(url: str, source: Source, target: IO[bytes]) -> None:
    try:
        import fsspec
    except ImportError:
        raise missing_extra("fsspec", "cloud") from None
    try:
        with fsspec.open(url, "rb", **source.storage_options) as file:
            shutil.copyfileobj(file, target)
    except ImportError as error:
        protocol = url.partition(":")[0]
        package = {"s3": "s3fs", "gs": "gcsfs", "gcs": "gcsfs", "az": "adlfs", "abfs": "adlfs"}.get(protocol)
        raise (missing_extra(package, None) if package else FaultError(str(error))) from None
    except (FileNotFoundError, ValueError, TypeError) as error:
        raise RefusedError(f"Cannot open {public_url(url)} ({type(error).__name__}: {error}).") from None
    except Exception as error:  # each store's client has errors of its own
        raise FaultError(f"Cannot read {public_url(url)}: {error}") from None


def local_file(source: Source, folder: Path, scratch: Path) -> Path:
    location = str(source.path)
    if not is_url(location):
        path = folder / Path(location).expanduser()
        if not path.is_file():
            nearby = [p.name for p in path.parent.iterdir() if p.suffix == path.suffix] if path.parent.is_dir() else []
            raise RefusedError(
                f"There is no file {path}." + (f" {suggest(path.name, sorted(nearby))}" if nearby else "")
            )
        return path
    suffixes = re.sub(r"[^\w.]", "", "".join(PurePosixPath(file_name(location)).suffixes[-2:]))
    if source.sha256:
        from platformdirs import user_cache_path

        scratch = user_cache_path("reportgen")
        scratch.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = scratch / f"{(source.sha256 or 'download').lower()}{suffixes}"
    if path.is_file() and sha256_of(path) == path.name[:64]:
        return path
    with tempfile.TemporaryDirectory(dir=scratch) as staging:
        with (partial := Path(staging, "download")).open("wb") as target:
            (_download if re.match("https?://", location, re.IGNORECASE) else _from_store)(location, source, target)
        check_digest(sha256_of(partial), source)
        return partial.replace(path)


def uncompressed(path: Path, scratch: Path) -> Path:
    kind = path.suffix.lower()
    if kind not in (".gz", ".bz2", ".xz", ".zst", ".zip"):
        return path
    import lzma
    import zipfile

    import pyarrow as pa

    stream: Any
    target = scratch / path.stem
    try:
        if kind == ".zip":
            with zipfile.ZipFile(path) as archive:
                members = [name for name in archive.namelist() if not re.search(r"/$|(^|/)(\.|__MACOSX)", name)]
                if len(members) != 1:
                    raise RefusedError(f"The archive must hold one file, and holds: {listed(members) or 'none'}.")
                stream, target = archive.open(members[0]), scratch / f"member{PurePosixPath(members[0]).suffix}"
        else:
            codec = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}.get(kind)
            stream = pa.input_stream(str(path), compression=codec) if codec else lzma.open(path)  # noqa: SIM115
        with stream, target.open("wb") as file:
            shutil.copyfileobj(stream, file)
    except (OSError, EOFError, RuntimeError, lzma.LZMAError, zipfile.BadZipFile) as error:
        if getattr(error, "errno", None):
            raise
        raise RefusedError(f"The {kind} file cannot be unpacked: {error}") from None
    return target
