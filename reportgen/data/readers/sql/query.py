"""Run a source's query, and say why where it fails."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import sqlalchemy
from sqlalchemy import Connection, Engine
from sqlalchemy.exc import DBAPIError, SQLAlchemyError

from reportgen.data.options import Source
from reportgen.data.readers.sql import engines, parameters, sqlite_parameters, text
from reportgen.data.readers.sql.transaction import FULLY_READ_ONLY, read_only
from reportgen.errors import FaultError, RefusedError

_UTC_NAMES = {"UTC", "Etc/UTC", "GMT", "Etc/GMT", "UCT", "Etc/UCT", "+00:00"}
_MYSQL_ZONE = "SELECT IF(@@time_zone = 'SYSTEM', @@system_time_zone, @@time_zone)"
_ZONE_QUERIES = {"postgresql": "SHOW TimeZone", "mysql": _MYSQL_ZONE, "mariadb": _MYSQL_ZONE}
# PostgreSQL's codes for a time-out, and for a value, an operator or a parameter whose type does not fit.
_CANCELLED = "57014"
_WRONG_TYPE = {"22P02", "42725", "42804", "42883", "42P08", "42P18"}


@dataclass(frozen=True)
class Answer:
    dialect: str
    header: list[str]
    type_codes: list[Any]
    columns: list[tuple[Any, ...]]
    time_zone: str | None  # the one that the query ran in, where it is known and is not UTC by default


def run(source: Source, folder: Path) -> Answer:
    engine = engines.create(str(source.connection), folder, source.timeout)
    text.check_only_reads(str(source.sql), engine.name, engine_enforces=engine.name in FULLY_READ_ONLY)
    text.check_parameters(str(source.sql), engine.name, source.parameters)
    with _connect(engine) as connection:
        start = time.monotonic()
        try:
            return _fetch(connection, source, folder)
        except (SQLAlchemyError, engine.dialect.loaded_dbapi.Error) as error:
            # Each driver reports a time-out in a way of its own.
            if time.monotonic() - start >= source.timeout:
                raise FaultError(f"The query timed out after {source.timeout:g} s. Raise data.timeout.") from None
            cause = getattr(error, "orig", error)  # without the parameters' values
            if getattr(error, "connection_invalidated", False):
                raise FaultError(f"The connection to the {engine.name} database was lost: {cause}") from None
            message = f"The query failed: {cause}"
            if source.parameters and getattr(cause, "sqlstate", None) in _WRONG_TYPE:
                name = next(iter(source.parameters)) if len(source.parameters) == 1 else "name"
                message += f"\nA parameter may have the wrong type. {parameters.how_to_cast(name)}"
            raise RefusedError(message) from None


def _connect(engine: Engine) -> Connection:
    try:
        return engine.connect()
    except DBAPIError as error:
        raise FaultError(f"Cannot connect to the {engine.name} database: {error.orig}") from None
    except TypeError as error:  # an option in the URL that the driver does not know
        raise RefusedError(f"data.connection does not suit {engine.name}: {error}") from None


def _statement(sql: str, connection: Connection) -> sqlalchemy.TextClause:
    return sqlalchemy.text(text.for_sqlalchemy(sql, connection.dialect.name))


def _fetch(connection: Connection, source: Source, folder: Path) -> Answer:
    sql, values = _with_parameters(connection, source, folder)
    with read_only(connection, source, folder):
        time_zone = source.time_zone or _session_zone(connection)
        # PostgreSQL's server-side cursor takes one statement only, so a query cannot end the transaction and go on.
        options = {"stream_results": connection.dialect.name == "postgresql"}
        with connection.execute(_statement(sql, connection), values, execution_options=options) as result:
            header = list(result.keys())
            described = result.cursor.description if result.cursor else None
            type_codes = [each[1] for each in described] if described else [None] * len(header)
            rows = result.fetchall()
    if connection.dialect.name == "sqlite":
        header = [sqlite_parameters.name_as_written(name) for name in header]
    columns = [_comparable(column) for column in zip(*rows, strict=True)] or [()] * len(header)
    return Answer(connection.dialect.name, header, type_codes, columns, time_zone)


def _comparable(column: tuple[Any, ...]) -> tuple[Any, ...]:
    """A memoryview prints as its address, which would give each run another checksum."""
    if isinstance(next((value for value in column if value is not None), None), memoryview):
        return tuple(None if value is None else bytes(value) for value in column)
    return column


def _session_zone(connection: Connection) -> str | None:
    """It decides what opened::date means, so the report names it."""
    if connection.dialect.name not in _ZONE_QUERIES:
        return None
    zone = str(connection.exec_driver_sql(_ZONE_QUERIES[connection.dialect.name]).scalar())
    return None if zone in _UTC_NAMES else zone


def _with_parameters(connection: Connection, source: Source, folder: Path) -> tuple[str, parameters.Parameters]:
    sql = str(source.sql)
    if not source.parameters:
        return sql, {}

    def fetch(probe: str, values: parameters.Parameters) -> Sequence[Sequence[Any]]:
        with read_only(connection, source, folder):
            return connection.execute(_statement(probe, connection), values).fetchall()

    def can_plan(probe: str, values: parameters.Parameters) -> bool:
        try:
            fetch(f"EXPLAIN {probe}", values)
        except DBAPIError as error:
            if error.connection_invalidated or getattr(error.orig, "sqlstate", None) == _CANCELLED:
                raise
            return False
        return True

    if connection.dialect.name == "sqlite":
        return sqlite_parameters.settle(sql, source.parameters, fetch)
    return parameters.settle(sql, source.parameters, connection.dialect.name, can_plan)
