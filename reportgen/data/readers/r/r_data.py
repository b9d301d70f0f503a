"""R's .rds and .RData files."""

from pathlib import Path
from typing import Any

from reportgen.data.notes import Note
from reportgen.data.options import Source
from reportgen.data.readers.r import parser
from reportgen.data.readers.r.columns import read_column
from reportgen.data.readers.r.objects import pairs, strings
from reportgen.data.reading import Cells, Read, Reading, Wanted
from reportgen.data.typing.times import Instants
from reportgen.errors import RefusedError, listed, suggest
from reportgen.frame import Column


def _length(column: Read) -> int:
    match column:
        case Column():
            return len(column.values)
        case Cells():
            return len(column.text)
        case Instants():
            return len(column.seconds)
    return 0


def _choose(frames: dict[str, Any], source: Source, wanted: Wanted) -> str:
    if not frames:
        raise RefusedError("The file holds no data frame.")
    if source.object is not None:
        if source.object not in frames:
            raise RefusedError(f"The file has no data frame '{source.object}'. {suggest(source.object, frames)}")
        return source.object
    held = {name: wanted.held_by(strings(item, "names", source.encoding)) for name, item in frames.items()}
    fitting = [name for name in held if held[name] == len(wanted.required)]
    if len(fitting) > 1:
        raise RefusedError(f"Several data frames hold the spec's columns ({listed(fitting)}). Name one in data.object.")
    return max(held, key=held.__getitem__)


def read(path: Path, source: Source, wanted: Wanted) -> Reading:
    try:
        root = parser.parse(path)
    except Exception as error:  # the parser has no error class of its own
        problem = f"The file cannot be read as R data ({type(error).__name__}: {error})."
        raise RefusedError(f"{problem} In R, save the data frame alone with saveRDS().") from None
    objects = pairs(root) or {"": root}
    frames = {name: item for name, item in objects.items() if "data.frame" in strings(item, "class")}
    notes: list[Note] = []
    try:
        chosen = _choose(frames, source, wanted)
        frame = frames[chosen]
        header = strings(frame, "names", source.encoding)
        columns: dict[str, Read] = {
            name: read_column(name, frame.value[i], source.encoding, notes)
            for name, i in wanted.positions(header).items()
        }
    except UnicodeError:
        raise RefusedError("The file's text is not UTF-8. Set data.encoding, for example to cp1252.") from None
    how = {"format": "R"}
    if chosen:
        how["object"] = chosen
    n_rows = max(map(_length, columns.values()), default=0)
    return Reading(columns, n_rows, header, how, notes)
