"""Replace a folder's report as one set, so that no failure loses the old one or mixes it with the new.

The new files are staged and the old ones backed up. While the backup has its final name, it is the truth: whoever
finds it restores it. Renaming it away is what commits the new set.

Other runs may depend on model.json, so it is never taken away, and a model that it replaces is kept beside it.
"""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from reportgen.errors import FaultError, RefusedError
from reportgen.pipeline import stopping

MANIFEST = ".reportgen.json"
BACKUP = ".reportgen-previous"
_STAGE = ".reportgen-stage"
_LOCK = ".reportgen.lock"
MODEL = "model.json"
INDEX = "index.html"
_EARLIER_MODEL = re.compile(r"model-earlier-(\d+)\.json")


@dataclass(frozen=True)
class Written:
    """`earlier_model` holds what model.json held before, if that has changed."""

    paths: list[Path]
    earlier_model: Path | None = None


def model_replaced(earlier_model: Path) -> str:
    return f"{earlier_model.with_name(MODEL)} has changed. The earlier model is kept as {earlier_model}."


@contextmanager
def locked(folder: Path, name: str = _LOCK) -> Iterator[None]:
    """A stop waits until the block has ended. The operating system frees the lock of a process that is killed."""
    from filelock import FileLock

    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / name), stopping.held():
            yield
    except (FileExistsError, NotADirectoryError):
        raise RefusedError(f"{folder} is a file, not a folder.") from None
    except OSError as error:
        raise FaultError(
            f"Cannot write to {folder}: {error.strerror or error}. The earlier files there are kept."
        ) from None


def write_durably(path: Path, content: bytes) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _listed(manifest: Path) -> dict[str, str]:
    try:
        return {
            name: digest
            for name, digest in json.loads(manifest.read_bytes())["files"].items()
            if Path(name).name == name
        }
    except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError):
        return {}


def _unchanged(folder: Path, listed: Mapping[str, str]) -> list[str]:
    """The listed files that are still as a run wrote them."""
    return [
        name
        for name, digest in listed.items()
        if (folder / name).is_file() and hashlib.sha256((folder / name).read_bytes()).hexdigest() == digest
    ]


def _link(source: Path, target: Path) -> None:
    try:
        os.link(source, target)
    except OSError:  # a file system without hard links
        write_durably(target, source.read_bytes())


def _restore(folder: Path) -> None:
    backup = folder / BACKUP
    stage = folder / _STAGE
    if backup.is_dir():
        for name in _unchanged(folder, _listed(stage / MANIFEST)):
            (folder / name).unlink()
        (folder / MANIFEST).unlink(missing_ok=True)
        for file in backup.iterdir():
            if not (folder / file.name).exists():
                _link(file, stage / "restored")
                (stage / "restored").replace(folder / file.name)
        backup.replace(stage / "done")
    shutil.rmtree(stage, ignore_errors=True)


def _require_replaceable(folder: Path, names: Collection[str], own: Collection[str], inputs: Collection[Path]) -> None:
    """A file in the way stops the run, unless it is one of the previous run's `own`."""
    for name in names:
        path = folder / name
        if not os.path.lexists(path):
            continue
        if any(other.exists() and path.exists() and path.samefile(other) for other in inputs):
            raise RefusedError(f"{path} is an input of this run, and would be replaced. Write to another folder.")
        if path.name not in own:
            raise RefusedError(
                f"{path} was not written by reportgen, or was changed since. Move it, or write to another folder."
            )


def _holds(path: Path, content: bytes | None) -> bool:
    return path.is_file() and path.read_bytes() == content


def _place_for_earlier(folder: Path, model: bytes) -> Path:
    """The copy of this model that the folder has already, or else the next free number."""
    copies = {path: int(found[1]) for path in folder.iterdir() if (found := _EARLIER_MODEL.fullmatch(path.name))}
    for path in sorted(copies):
        if _holds(path, model):
            return path
    return folder / f"model-earlier-{max(copies.values(), default=0) + 1}.json"


def _manifest(files: Mapping[str, bytes]) -> bytes:
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    return json.dumps({"format": 1, "files": digests}).encode()


def _swap(folder: Path, old: Collection[str], new: Mapping[str, bytes], manifest: bytes) -> None:
    """Put the `new` files in place of the `old`. The stage's own manifest says what to take back on a failure."""
    stage = folder / _STAGE
    if (folder / MANIFEST).exists():
        old = [*old, MANIFEST]
    try:
        (stage / "old").mkdir(parents=True)
        for name, content in {**new, MANIFEST: _manifest(new), "manifest": manifest}.items():
            write_durably(stage / name, content)
        for name in old:
            _link(folder / name, stage / "old" / name)
        (stage / "old").replace(folder / BACKUP)
        for name in old:
            if name != MODEL:
                (folder / name).unlink()
        # The model is replaced in one step, and first, so that no new file stands beside the old model.
        for name in sorted(new, key=lambda name: name != MODEL):
            (stage / name).replace(folder / name)
        (stage / "manifest").replace(folder / MANIFEST)
        (folder / BACKUP).replace(stage / "old")
    finally:
        _restore(folder)


def replace_set(folder: Path, files: Mapping[str, bytes], inputs: Collection[Path] = ()) -> Written:
    """An index page and a report are different sets, so neither may displace the other."""
    with locked(folder):
        _restore(folder)
        previous = _unchanged(folder, _listed(folder / MANIFEST))
        if previous and (INDEX in previous) != (INDEX in files):
            raise RefusedError(f"{folder} holds {previous[0]}, from another kind of run. Write to another folder.")
        old = list(previous)
        new = dict(files)
        if MODEL not in files or _holds(folder / MODEL, files[MODEL]):
            old = [name for name in old if name != MODEL]
            new.pop(MODEL, None)
        _require_replaceable(folder, [*new, *old], previous, inputs)
        earlier = None
        if MODEL in old:
            model = (folder / MODEL).read_bytes()
            earlier = _place_for_earlier(folder, model)
            if not earlier.exists():
                new[earlier.name] = model  # it is in no manifest, so no later run removes it
        _swap(folder, old, new, _manifest(files))
    return Written([folder / name for name in files], earlier)
