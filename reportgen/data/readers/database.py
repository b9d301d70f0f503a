"""A SQL query, with bound parameters, in a transaction that is never committed."""

import hashlib
from pathlib import Path

from reportgen.data.options import Source
from reportgen.data.reading import Read, Reading, Wanted
from reportgen.errors import RefusedError, missing_extra


def read(source: Source, wanted: Wanted, folder: Path) -> tuple[Reading, str]:
    """The rows, and a checksum of them in the order that they came."""
    try:
        import sqlalchemy  # noqa: F401
    except ImportError:
        raise missing_extra("sqlalchemy", "sql") from None
    from reportgen.data.readers.sql import query, values

    answer = query.run(source, folder)
    if not any(answer.columns):
        raise _no_rows(source)
    columns: dict[str, Read] = {
        name: values.column(answer.columns[i], answer.dialect, answer.type_codes[i], source.time_zone)
        for name, i in wanted.positions(answer.header).items()
    }
    how = {"format": f"a SQL query on {answer.dialect}"}
    if answer.time_zone:
        how["time zone"] = answer.time_zone
    digest = hashlib.sha256(repr((answer.header, answer.columns)).encode()).hexdigest()
    return Reading(columns, len(answer.columns[0]), answer.header, how), digest


def _no_rows(source: Source) -> RefusedError:
    """The parameters' values may be private."""
    if not source.parameters:
        return RefusedError("The query returned no rows.")
    names = ", ".join(f":{name}" for name in source.parameters)
    return RefusedError(f"The query returned no rows. Check its conditions and what is given for {names}.")
