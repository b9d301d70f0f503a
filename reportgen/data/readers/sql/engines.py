"""From data.connection to an engine of any SQLAlchemy dialect."""

import math
from pathlib import Path
from typing import Any

import sqlalchemy
from sqlalchemy import URL, Engine

from reportgen.errors import FaultError, RefusedError, missing_extra

_FILE_DATABASES = {"sqlite": "SQLite", "duckdb": "DuckDB"}
_DIALECT_PACKAGES = {
    "bigquery": "sqlalchemy-bigquery",
    "databricks": "databricks-sqlalchemy",
    "db2": "ibm-db-sa",
    "duckdb": "duckdb-engine",
    "redshift": "sqlalchemy-redshift",
    "snowflake": "snowflake-sqlalchemy",
    "teradatasql": "teradatasqlalchemy",
    "trino": "trino",
}
_DRIVER_PACKAGES = {"MySQLdb": "mysqlclient", "mysql": "mysql-connector-python", "psycopg2": "psycopg2-binary"}
# The arguments by which each driver is told how long to wait. A driver that is not listed gets none.
_WAITS = {
    "pysqlite": ["timeout"],
    "psycopg": ["connect_timeout"],
    "psycopg2": ["connect_timeout"],
    "pg8000": ["timeout"],
    "mysqldb": ["connect_timeout"],
    "pymysql": ["connect_timeout"],
    "mysqlconnector": ["connection_timeout"],
    "mariadbconnector": ["connect_timeout"],
    "oracledb": ["tcp_connect_timeout"],
    "pyodbc": ["timeout"],
    "pymssql": ["login_timeout", "timeout"],
    "snowflake": ["login_timeout"],
}


def _parsed(connection: str) -> URL:
    try:
        url = sqlalchemy.make_url(connection)
    except (sqlalchemy.exc.ArgumentError, ValueError):
        raise RefusedError("data.connection is not a URL like postgresql://user:password@host/database.") from None
    if url.password and "@" in f"{url.host}{url.database}":
        # The rest of the password would be looked up as a host, and shown in the error.
        raise RefusedError(
            "The password in data.connection seems to hold an @. Write it as %40, "
            "or put the password alone in a variable."
        )
    backend, plus, driver = url.drivername.lower().partition("+")
    if backend in ("postgres", "postgresql"):
        url = url.set(drivername=f"postgresql+{driver or 'psycopg'}")
    else:
        url = url.set(drivername=backend + plus + driver)
    return url.difference_update_query([key for key in url.query if key.lower() in ("autocommit", "isolation_level")])


def _is_in_memory(url: URL) -> bool:
    """DuckDB can query files without a database of its own."""
    return url.get_backend_name() == "duckdb" and url.database in (None, "", ":memory:")


def _with_file(url: URL, folder: Path) -> URL:
    """The drivers would create a file that is not there."""
    name = url.database or ""
    if "uri" in url.query:
        name = name.removeprefix("file:")
        url = url.set(query={})
    file = folder / Path(name).expanduser()
    if not file.is_file():
        raise RefusedError(f"There is no {_FILE_DATABASES[url.get_backend_name()]} database '{name}'.")
    return url.set(database=str(file))


def _dialect(url: URL) -> Any:
    backend = url.get_backend_name()
    try:
        return url.get_dialect()
    except (sqlalchemy.exc.NoSuchModuleError, ValueError):
        if backend in _DIALECT_PACKAGES:
            raise missing_extra(_DIALECT_PACKAGES[backend], None) from None
        raise RefusedError(
            f"SQLAlchemy knows no database '{url.drivername}'. Check the spelling, or install its dialect's package."
        ) from None


def _missing_driver(error: ImportError) -> FaultError:
    if not isinstance(error, ModuleNotFoundError) or not error.name:
        return FaultError(f"The database's driver cannot be loaded: {error}")
    module = error.name.partition(".")[0]
    return missing_extra(_DRIVER_PACKAGES.get(module, module), "postgres" if module == "psycopg" else None)


def create(connection: str, folder: Path, timeout: float) -> Engine:
    url = _parsed(connection)
    backend = url.get_backend_name()
    try:
        dialect = _dialect(url)
        if dialect.is_async:
            raise RefusedError(f"The driver of '{url.drivername}' is asynchronous. Name an ordinary one.")
        waits = _WAITS.get(getattr(dialect, "driver", ""), [])
        arguments: dict[str, Any] = {name: math.ceil(timeout) for name in waits if name not in url.query}
        if backend in _FILE_DATABASES and not _is_in_memory(url):
            url = _with_file(url, folder)
            if backend == "duckdb":
                arguments["read_only"] = True
        return sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool, connect_args=arguments)
    except ImportError as error:
        raise _missing_driver(error) from None
    except (sqlalchemy.exc.ArgumentError, ValueError) as error:
        raise RefusedError(f"data.connection does not suit {backend}: {error}") from None
