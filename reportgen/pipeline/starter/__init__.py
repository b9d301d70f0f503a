"""A first spec: made from a data file by `reportgen init`, or copied by `reportgen example`."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from reportgen.data.sources.urls import file_name, is_url
from reportgen.errors import RefusedError, suggest
from reportgen.paths import shipped
from reportgen.pipeline import stopping


def _create(spec: Path, text: str) -> None:
    try:
        with stopping.held(), spec.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise RefusedError(f"Cannot write {spec}: {error.strerror}.") from None


def default_spec(data: str) -> Path:
    name = file_name(data) if is_url(data) else Path(data).absolute().name
    return Path((name.lstrip(".").split(".")[0] or "spec") + ".yaml")


def next_command(spec: Path) -> str:
    """As it can be pasted into a shell."""
    name = f"./{spec}" if str(spec).startswith("-") else str(spec)
    return shlex.join(["reportgen", "run", name])


def write_starter(data: str, outcome: str, event: str | None, columns: Sequence[str], spec: Path) -> str:
    """`columns` names those of a file without a header."""
    from reportgen.pipeline.starter import spec_text, survey

    text = spec_text.compose(survey.read(data, outcome, event, columns), spec.parent)
    _create(spec, text)
    return text


def write_example(name: str) -> Path:
    specs = {path.stem: path for path in sorted(shipped("specs").glob("*.yaml"))}
    if name not in specs:
        raise RefusedError(f"There is no example '{name}'. {suggest(name, specs)}")
    spec = Path(specs[name].name)
    _create(spec, specs[name].read_text(encoding="utf-8"))
    return spec
