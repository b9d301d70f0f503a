"""From a file or a dict to a checked spec: `extends`, `--set` and the environment, with all errors at once."""

import datetime
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from reportgen import limits
from reportgen.data.sources.urls import is_url
from reportgen.errors import FaultError, RefusedError, SpecKey
from reportgen.spec import messages, tree
from reportgen.spec.model import Spec, problems
from reportgen.spec.secrets import Secrets
from reportgen.spec.tree import Tree, dotted

_PATHS = {
    "data.path",
    "data.catalog",
    "samples.*.path",
    "samples.*.catalog",
    "model.coefficients",
    "challengers.*.coefficients",
    "document.logo",
    "document.font",
    "document.font_bold",
    "document.templates",
    "history",
}
_SOURCES = {"path", "example", "sql"}
_MOST_FILES = 20
_MOST_PROBLEMS = 50


@dataclass(frozen=True)
class LoadedSpec:
    """`recorded` is the spec as reports show it: whole, with no secret and no absolute path."""

    spec: Spec
    name: str
    folder: Path
    recorded: str
    files: list[Path]
    written: Tree
    secrets: Secrets
    allow_foreign_values: bool = False  # only to verify a report from before they were refused

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Errors inside the block gain their place in the spec, and lose any secret."""
        try:
            yield
        except RefusedError as refusal:
            raise RefusedError(self.secrets.scrub(_located(self.written, refusal.key, str(refusal)))) from None
        except FaultError as fault:
            raise type(fault)(self.secrets.scrub(str(fault))) from None


def _located(written: Tree, key: SpecKey, message: str) -> str:
    return f"{written.place(key)}: {dotted(key)}: {message}" if key else message


def is_path(key: SpecKey) -> bool:
    general = (key[0], "*", *key[2:]) if key and key[0] in ("samples", "challengers") else key
    return dotted(general) in _PATHS


def _with_paths(values: Any, change: Any, key: SpecKey = ()) -> Any:
    if isinstance(values, dict):
        return {name: _with_paths(value, change, (*key, name)) for name, value in values.items()}
    return change(values, key) if isinstance(values, str) and is_path(key) and not is_url(values) else values


def _plain(value: Any, depth: int = 0) -> Any:
    """A dict from Python, in the types that YAML gives."""
    if depth > limits.SPEC_DEPTH:
        raise RefusedError(f"The spec is nested more than {limits.SPEC_DEPTH} levels deep, which is the limit.")
    if isinstance(value, Mapping):
        return {str(key): _plain(item, depth + 1) for key, item in value.items()}
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple | range):
        return [_plain(item, depth + 1) for item in value]
    return str(value) if isinstance(value, Path | datetime.date) else value


def _merge(base: Any, over: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(over, dict)):
        return over
    if _SOURCES & over.keys():  # a new source replaces one of another kind
        replaced = _SOURCES if "sql" in over else _SOURCES | {"connection", "parameters"}
        replaced = replaced - over.keys()
        base = {key: value for key, value in base.items() if key not in replaced}
    return base | {key: _merge(base.get(key), value) for key, value in over.items()}


def _normal(values: Any, name: str) -> dict[str, Any]:
    if not isinstance(values, dict):
        raise RefusedError(f"{name} is not a spec. A spec is a YAML mapping with at least the keys data and model.")
    if isinstance(values.get("data"), str):
        return values | {"data": {"path": values["data"]}}
    return values


def _read(path: Path) -> Tree:
    try:
        with path.open("rb") as file:
            return tree.parse(file.read(limits.SPEC_BYTES + 1), str(path))
    except OSError as error:
        raise RefusedError(f"Cannot read the spec {path}: {error.strerror}.") from None


class _Loader:
    def __init__(self, secrets: Secrets) -> None:
        self.secrets = secrets
        self.files: list[Path] = []
        self.bases: dict[SpecKey, Path] = {}  # for each path in the spec, the folder that it was written in

    def note_paths(self, values: Any, folder: Path) -> None:
        _with_paths(values, lambda _, key: self.bases.__setitem__(key, folder))

    def extended(self, own: Tree, folder: Path, relative: Path) -> Tree:
        values = _normal(own.values, own.place(()))
        merged = Tree({})
        parents = values.get("extends") or []
        for parent in parents if isinstance(parents, list) else [parents]:
            try:
                if self.secrets.variables is None:
                    raise RefusedError("A spec from a PDF may not name other specs.")
                if len(self.files) >= _MOST_FILES:
                    raise RefusedError(f"It leads to more than {_MOST_FILES} files, or back to itself.")
                name = Path(self.secrets.resolve(str(parent), ("extends",))[0])
                self.files.append(folder / name)
                read = _read(folder / name)
            except RefusedError as refusal:
                raise RefusedError(_located(own, ("extends",), str(refusal))) from None
            base = self.extended(read, (folder / name).parent, (relative / name).parent)
            merged = Tree(_merge(merged.values, base.values), merged.places | base.places)
        self.note_paths(values, relative)
        values = {key: value for key, value in values.items() if key != "extends"}
        return Tree(_merge(merged.values, values), merged.places | own.places)

    def with_setting(self, written: Tree, setting: str) -> Tree:
        name, equals, text = setting.partition("=")
        key = tuple(name.strip().split("."))
        if not equals or not all(key):
            raise RefusedError("--set takes KEY=VALUE, as in --set data.path=loans.csv.")
        value = _setting_value(key, text, name)
        for depth in range(len(key) - 1, -1, -1):
            above = _at(written.values, key[:depth])
            if isinstance(above, list) and key[depth].isdecimal() and (index := int(key[depth])) < len(above):
                value = [*above[:index], _merge(above[index], value), *above[index + 1 :]]
            else:
                value = {key[depth]: value}
        value = _normal(value, name)
        self.note_paths(value, Path.cwd())
        return Tree(_merge(written.values, value), written.places | {key: "--set"})


def _setting_value(key: tuple[str, ...], text: str, name: str) -> Any:
    """What follows the = of --set. A path, or text that YAML would cut short or misread, is taken as it stands."""
    is_plainly_yaml = text.strip()[:1] in ("[", "{", '"', "'")
    has_yaml_signs = bool(set(text) & set(":#!&*%@`|>\n"))
    if not is_plainly_yaml and (is_path(key) or has_yaml_signs):
        return text
    # It is parsed under its own key, which decides whether 2.10 is a number.
    quoted_key = tree.dump([key[-1]]).strip()[1:-1]
    _, value = tree.parse(f"? {quoted_key}\n: {text}", f"--set {name}").values.popitem()
    return value


def _at(values: Any, key: Sequence[str]) -> Any:
    for part in key:
        if isinstance(values, list):
            values = {str(i): item for i, item in enumerate(values)}
        values = values.get(part) if isinstance(values, dict) else None
    return values


def _in_written_order(written: Tree, found: list[tuple[SpecKey, str]]) -> str:
    """Problems, one a line, each with its place."""
    order = {key: i for i, key in enumerate(written.places)}
    found = sorted(found, key=lambda problem: order.get(problem[0], len(order)))
    lines = [
        _located(written, key, message) if key else f"{written.place(())}: {message}"
        for key, message in found[:_MOST_PROBLEMS]
    ]
    return "\n".join(lines)


def load(source: str | Path | Mapping[str, Any], settings: Sequence[str] = (), *, trusted: bool = True) -> LoadedSpec:
    """A spec that is not `trusted` reads neither the environment nor other specs."""
    path = None if isinstance(source, Mapping) else Path(source)
    name = path.stem if path else "report"
    folder = path.parent if path else Path()
    loader = _Loader(Secrets({"SPEC": name} if trusted else None))
    written = loader.extended(_read(path) if path else Tree(_plain(source)), folder, Path())
    for setting in settings:
        written = loader.with_setting(written, setting)
    refusals: list[RefusedError] = []
    values, recorded = loader.secrets.resolve_all(written.values, (), refusals)
    found = [(refusal.key, str(refusal)) for refusal in refusals]

    def based(text: str, key: SpecKey) -> Path:
        return Path(os.path.normpath(loader.bases.get(key, Path()))) / Path(text).expanduser()

    def as_recorded(text: str, key: SpecKey) -> str:
        place = based(text, key)
        return place.name if place.is_absolute() else place.as_posix()

    values = _with_paths(values, lambda text, key: str(based(text, key)))
    recorded = _with_paths(recorded, as_recorded)
    try:
        spec = Spec.model_validate(values)
        found += problems(spec)
    except ValidationError as error:
        found += [pair for pair in messages.explain(error, values) if pair[0] not in dict(found)]
    if found:
        raise RefusedError(loader.secrets.scrub(_in_written_order(written, found)))
    files = [*loader.files, path] if path else loader.files
    return LoadedSpec(spec, name, folder, tree.dump(recorded), files, written, loader.secrets)
