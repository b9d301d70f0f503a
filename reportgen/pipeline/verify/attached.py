"""Make the spec that a PDF carries safe to run, and find the files that it names."""

import hashlib
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reportgen.data.sources.fetch import sha256_of
from reportgen.data.sources.urls import is_url, without_folders
from reportgen.errors import RefusedError, missing_extra
from reportgen.pipeline import analysis
from reportgen.results.results import Results
from reportgen.results.tables.data import DataSource
from reportgen.spec.load import LoadedSpec
from reportgen.study import saved
from reportgen.study.options import MAIN, PRIMARY

_APPEARANCE = ("templates", "font", "font_bold", "logo")
_FRAME = "a data frame"  # as every stored format names that source
_IN_ARCHIVE = re.compile(r"((?:zip|tar)://[^:]+)::([^:]+)")


class OtherDataError(Exception):
    """A file has the name that the report records, and another content."""


def from_frame(stored: Results) -> bool:
    return bool(stored[DataSource].of(sample=MAIN).where(DataSource.read_as == _FRAME))


def frame_copy(loaded: LoadedSpec) -> Any:
    """A frame has no file's checksum, so its copy is read back as a frame."""
    import pandas as pd

    try:
        return pd.read_parquet(loaded.folder / str(loaded.spec.data.path))
    except (OSError, ValueError) as error:
        raise RefusedError(
            f"The report's data was a data frame, so data.path must be a Parquet file: {error}"
        ) from None


def _data_digests(path: Path) -> list[str]:
    try:
        return [sha256_of(path)]
    except RefusedError:  # a folder of the same name that holds no table
        return []


def _member_digest(member: str, archive: Path) -> str:
    try:
        import fsspec
    except ImportError:
        raise missing_extra("fsspec", "cloud") from None
    try:
        with fsspec.open(f"{member}::{archive}", "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except Exception:  # each kind of archive has errors of its own, and any of them means that it is another file
        return ""


@dataclass(frozen=True)
class AttachedSpec:
    """`values` are changed in place. `given` are the keys that the user has set, which alone are trusted."""

    values: dict[str, Any]
    stored: Results
    pdf: Path
    given: Collection[str]

    def _find(
        self,
        name: str,
        key: str,
        digest: str,
        digests_of: Callable[[Path], Collection[str]],
        *,
        or_folder: bool = False,
    ) -> str:
        """Look near the PDF and the working folder. Only a file with the recorded checksum is parsed as data."""
        roots = [Path.cwd(), *self.pdf.resolve().parents[:3]]
        folders = [root / folder for root in roots for folder in ("", "specs", "data")]
        places = [folder / part for folder in folders for part in (name, Path(name).name)]
        found = [path for path in dict.fromkeys(places) if path.is_file() or (or_folder and path.is_dir())]
        for path in found:
            if digest in digests_of(path):
                return str(path)
        if found:
            raise OtherDataError(f"{found[0]} is not the file that the report used: its SHA-256 is not {digest}.")
        raise RefusedError(f"Cannot find '{name}'. Say where it is with --set {key}=FILE.")

    def _find_data(self, location: str, sample: str, key: str) -> str:
        digest = self.stored.provenance["data"][sample]
        local = without_folders(location) if is_url(location) else location
        if local and "${" not in local:
            if not is_url(local):
                return self._find(local, key, digest, _data_digests, or_folder=True)
            if inside := _IN_ARCHIVE.fullmatch(local):
                member, archive = inside.groups()
                return f"{member}::{self._find(archive, key, digest, lambda path: [_member_digest(member, path)])}"
        raise RefusedError(
            f"The report's data came from {location}, and verify opens no URL that a PDF supplies. "
            f"Pass --set {key}= with that URL or a copy of the file."
        )

    def _settle_source(self, sample: str, source: dict[str, Any]) -> None:
        key = "data" if sample == MAIN else f"samples.{sample}"
        for option in ("storage_options", "sha256", "connection"):
            source.pop(option, None)
        if f"{key}.path" in self.given:
            return
        if sample == MAIN and from_frame(self.stored):
            raise RefusedError("The report's data was a data frame. Save it as Parquet, and pass --set data.path=FILE.")
        if "sql" in source and not (f"{key}.sql" in self.given and f"{key}.connection" in self.given):
            raise RefusedError(
                f"The report's data came from a query, and verify runs none that a PDF supplies. If you trust it, pass "
                f"--set {key}.connection=URL and --set {key}.sql=QUERY. The query was: {source['sql']}"
            )
        if "path" in source:
            source["path"] = self._find_data(source["path"], sample, f"{key}.path")
            if "catalog" in source:
                source["catalog"] = str(Path(source["path"]).with_name(Path(source["catalog"]).name))

    def _settle_blurred_model(self, primary: dict[str, Any]) -> None:
        """The numbers come from the model as it was given. The report knows it only by its blurred copy."""
        key = "model.coefficients"
        name = primary["coefficients"]
        if key in self.given:
            return

        def digests_of(path: Path) -> list[str]:
            model = saved.read(path)
            copy = model.without_small_counts(int(self.values["document"]["min_cell"]))
            return [] if copy is model else [analysis.sha256(copy.to_json())]

        try:
            primary["coefficients"] = self._find(name, key, self.stored.provenance["models"][PRIMARY], digests_of)
        except (RefusedError, OtherDataError):
            raise RefusedError(
                f"The attached model.json has its small counts blurred, so verify needs '{name}' as the run was "
                f"given it. Say where it is with --set {key}=FILE."
            ) from None

    def settle_files(self, own_model: Path) -> None:
        """Point the spec at files with the recorded checksums, and at nothing else."""
        for sample, source in [(MAIN, self.values.get("data", {})), *self.values.get("samples", {}).items()]:
            self._settle_source(sample, source)
        primary = self.values["model"]
        if self.stored.provenance.get("model_blurred"):
            self._settle_blurred_model(primary)
        elif isinstance(primary.get("coefficients"), str):
            primary["coefficients"] = str(own_model)
        for name, model in self.values.get("challengers", {}).items():
            key = f"challengers.{name}.coefficients"
            if isinstance(model.get("coefficients"), str) and key not in self.given:
                digest = self.stored.provenance["models"][name]
                model["coefficients"] = self._find(model["coefficients"], key, digest, model_digests)
        self.values.pop("history", None)

    def settle_appearance(self) -> set[str]:
        """Returns the keys whose files are not at hand, because only the PDF names them."""
        document = self.values.setdefault("document", {})
        document["date"] = self.stored.provenance["date"]
        named = [key for key in _APPEARANCE if document.pop(key, None)]
        return {key for key in named if f"document.{key}" not in self.given}


def model_digests(path: Path) -> list[str]:
    """A report records the checksum of a model as its own version writes it, which an older file already is."""
    return [sha256_of(path), analysis.sha256(saved.read(path).to_json())]
