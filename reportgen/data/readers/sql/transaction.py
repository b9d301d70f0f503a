"""A transaction that is always rolled back, read-only and limited in time where the engine allows."""

import datetime
import math
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, text

from reportgen.data.options import Source

# MySQL's and DuckDB's read-only modes still let a query write files, and Oracle's lets it commit.
FULLY_READ_ONLY = {"postgresql", "sqlite"}


@contextmanager
def read_only(connection: Connection, source: Source, folder: Path) -> Iterator[None]:
    driver: Any = connection.connection.driver_connection
    if getattr(driver, "autocommit", None) is True:
        driver.autocommit = False
    milliseconds = math.ceil(source.timeout * 1000)
    run = connection.exec_driver_sql
    with ExitStack() as stack:
        stack.callback(connection.rollback)
        match connection.dialect.name:
            case "sqlite":
                run("PRAGMA query_only = ON")
                deadline = time.monotonic() + source.timeout
                driver.set_progress_handler(lambda: time.monotonic() > deadline, 100_000)
            case "postgresql":
                run("SET TRANSACTION READ ONLY")
                run(f"SET LOCAL statement_timeout = {milliseconds}")
                if source.time_zone:
                    run(f"SET LOCAL TIME ZONE '{source.time_zone}'")  # one of the known names
            case "duckdb":  # its file is opened read-only
                run(f"SET TimeZone = '{source.time_zone or 'UTC'}'")  # or else it takes this machine's
                connection.execute(text("SET file_search_path = :folder"), {"folder": str(folder)})
                alarm = threading.Timer(source.timeout, driver.interrupt)
                stack.callback(alarm.cancel)
                alarm.start()
            case "mysql" | "mariadb":
                _start_mysql(connection, source, milliseconds)
            case "oracle":
                run("SET TRANSACTION READ ONLY")
                driver.call_timeout = milliseconds
            case "snowflake":
                run(f"ALTER SESSION SET STATEMENT_TIMEOUT_IN_SECONDS = {math.ceil(source.timeout)}")
                run(f"ALTER SESSION SET TIMEZONE = '{source.time_zone or 'UTC'}'")
                run("BEGIN")
        if connection.dialect.driver == "pyodbc":
            driver.timeout = math.ceil(source.timeout)
        if connection.dialect.driver == "psycopg":
            _allow_infinity(driver)
        yield


def _start_mysql(connection: Connection, source: Source, milliseconds: int) -> None:
    run = connection.exec_driver_sql
    if getattr(connection.dialect, "is_mariadb", False):
        run(f"SET SESSION max_statement_time = {milliseconds / 1000}")
    else:
        run(f"SET SESSION max_execution_time = {milliseconds}")
    if source.time_zone:
        # Named zones need tables that many servers lack.
        run(f"SET time_zone = '{'+00:00' if source.time_zone == 'UTC' else source.time_zone}'")
    run("START TRANSACTION READ ONLY")


def _allow_infinity(driver: Any) -> None:
    """psycopg refuses infinite dates. They become the last and the first day of the calendar, as DuckDB makes them."""
    from psycopg.pq import Format

    limits = {
        "date": (datetime.date.min, datetime.date.max),
        "timestamp": (datetime.datetime.min, datetime.datetime.max),
        "timestamptz": (datetime.datetime.min, datetime.datetime.max),
    }
    for name, (first, last) in limits.items():
        usual = driver.adapters.get_loader(driver.adapters.types[name].oid, Format.TEXT)
        driver.adapters.register_loader(name, _loader(usual, {b"-infinity": first, b"infinity": last}))


def _loader(usual: Any, infinite: dict[bytes, datetime.date]) -> Any:
    from psycopg.adapt import Loader

    class WithInfinity(Loader):
        def __init__(self, oid: int, context: Any = None) -> None:
            super().__init__(oid, context)
            self.usual = usual(oid, context)

        def load(self, data: Any) -> Any:
            return infinite.get(bytes(data)) or self.usual.load(data)

    return WithInfinity
