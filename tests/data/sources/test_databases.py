"""Queries on real engines. PostgreSQL and MariaDB are used if TEST_POSTGRES_URL and TEST_MARIADB_URL are set."""

import contextlib
import datetime
import hashlib
import os
import sqlite3
import sys
from decimal import Decimal
from pathlib import Path
from urllib.parse import quote

import pytest
import sqlalchemy
from sqlalchemy.dialects import registry
from sqlalchemy.dialects.sqlite.pysqlite import SQLiteDialect_pysqlite

from reportgen import FaultError, RefusedError
from reportgen.data.load import load
from reportgen.data.options import DataOptions
from reportgen.data.readers.sql import engines, text
from reportgen.data.reading import Wanted
from reportgen.spec.load import load as load_spec
from tests.support.runs import one, run

ENGINES = ["sqlite", "postgresql", "duckdb", "mariadb"]
SERVERS = {"postgresql": "TEST_POSTGRES_URL", "mariadb": "TEST_MARIADB_URL"}
TABLE = f"loans_{os.getpid()}"
ROWS = """(1, 9, '007', '1.1', '2025-12-31'), (2, 30, '7', '1.10', '2026-01-15'),
    (3, 31, 'A7', '2', '2026-03-01'), (4, 100, '70', '1.1', '2026-10-01')"""


def execute(url, *statements):
    engine = sqlalchemy.create_engine(url.replace("postgresql:", "postgresql+psycopg:"), poolclass=sqlalchemy.NullPool)
    with engine.begin() as connection:
        for statement in statements:
            connection.execute(sqlalchemy.text(statement))


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PGTZ", "UTC")


@pytest.fixture
def url(request):
    name = request.param
    if name in SERVERS:
        url = os.environ.get(SERVERS[name]) or pytest.skip(f"{SERVERS[name]} is not set")
    else:
        url = f"{name}:///loans.db"
    columns = "id integer, age integer, code varchar(9), version varchar(9), opened varchar(10)"
    execute(url, f"create table {TABLE} ({columns})", f"insert into {TABLE} values {ROWS}")
    yield url
    execute(url, f"drop table {TABLE}")


def on(*names):
    return pytest.mark.parametrize("url", names, indirect=True)


def query(url, sql, folder=Path(), **options):
    source = DataOptions(connection=url, sql=sql.replace("LOANS", TABLE), **options)
    return load(source, source, Wanted([], everything=True), folder)


def shown(table, name="x"):
    column = table.frame[name]
    return [None if gap else column.text(value) for value, gap in zip(column.values, column.missing, strict=True)]


def ids(url, where, source="LOANS", **parameters):
    sql = f"select 0 as id union all select id from {source} where {where} order by id"
    return query(url, sql, parameters=parameters).frame["id"].values[1:].tolist()


@on(*ENGINES)
def test_text_matches_numbers_as_a_number_and_codes_as_text(url):
    cases = [
        ("age = :p", "30", [2]),
        ("age > :p", "30", [3, 4]),
        ("age > :p", "30.5", [3, 4]),
        ("age = :p", "30.5", []),
        ("age + 0 > :p", "30", [3, 4]),
        ("age + 0 <= :p", "30.5", [1, 2]),
        (":p < abs(age) - 0 and id > 0", "30", [3, 4]),
        ("coalesce(age, 0) in (1, :p)", "09", [1]),
        ("age * 1 not in (:p)", "30", [1, 3, 4]),
        ("age * 1 between :p and 31", "9.5", [2, 3]),
        ("age * 1 not between 9 + 1 and :p", "31", [1, 4]),
        ("case when id > 1 then age else 500 end > :p", "99", [1, 4]),
        ("(select max(age) from LOANS) = :p", "100", [1, 2, 3, 4]),
        ("age * :p = 60", "2", [2]),
        ("code = :p", "007", [1]),
        ("code = :p", "7", [2]),
        ("trim(code) = :p", "7", [2]),
        ("trim(code) in (:p, 'A7')", "007", [1, 3]),
        ("version = :p", "1.10", [2]),
        ("version = :p", "1.1", [1, 4]),
        ("opened >= :p", "2026", [2, 3, 4]),
        ("substr(opened, 1, 7) >= :p", "2026", [2, 3, 4]),
        ("substr(opened, 6, 2) = :p", "10", [4]),
    ]
    assert [(where, value, ids(url, where, p=value)) for where, value, _ in cases] == cases
    assert ids(url, "age + 0 > :a and version = :b and age < :c", a="9.5", b="1.1", c="100.5") == [4]
    assert query(url, "select id from LOANS limit :n", parameters={"n": "3"}).frame.size == 3


@on("sqlite")
def test_sqlite_matches_columns_without_a_type_and_those_of_views(url):
    execute(
        url,
        "create table loose (id, months)",
        "insert into loose values (1, 12), (2, '12'), (3, 12.0), (4, 120)",
        f"create view years as select id, strftime('%Y', opened) as year, age * 12 as age from {TABLE}",
    )
    assert ids(url, "months = :p", "loose", p="12") == ids(url, "loose.months = :p", "loose", p=12) == [1, 2, 3]
    assert ids(url, "year = :p", "years", p="2025") == ids(url, "year = :p", "years", p=2025) == [1]
    assert ids(url, "age > :p and year >= :y", "years", p="360", y="2026") == [3, 4]
    assert ids(url, "code > :p", "(select id, age + 0 as code from LOANS)", p="31") == [4]
    assert ids(url, "trim(code) = :p or age + 0 = :p", p="7") + ids(url, "code = :p or age + 0 = :p", p="9") == [2, 1]
    counted = "select version as x from LOANS group by 1 having count(*) >= :n"
    assert shown(query(url, counted, parameters={"n": "2"})) == ["1.1"]


@on("sqlite")
def test_sqlite_still_uses_an_index_and_so_keeps_the_order_of_rows(url):
    execute(url, f"create index by_age on {TABLE} (age desc)")
    assert shown(query(url, "select id as x from LOANS where age > :p", parameters={"p": "9"})) == ["4", "3", "2"]


def as_literal(url, sql, literal):
    return query(url, sql.replace(":p", literal)).sha256


@on("sqlite", "postgresql", "duckdb")
@pytest.mark.parametrize(
    ("sql", "value"),
    [
        ("select id from (select id, age / 100.0 age from LOANS) t where age > :p or id = 1", "0.3"),
        ("with t(id, age) as (select id, age / 100.0 from LOANS) select id from t where age > :p or id = 1", "0.3"),
        ("with t as (select :p as cut) select id from LOANS, t where age / 100.0 < cut", "0.305"),
        ("with t as (select :p as cut) select id, cut from LOANS, t where age + 0 > cut", "30"),
        ("select id from LOANS where age + 0 = (:p) or id = 1", "030"),
        ("select id from LOANS where :p in (age + 0, 0) or id = 1", "30"),
        ("select id, case age + 0 when :p then 1 else 0 end as x from LOANS", "30"),
        ("select id from LOANS where age + 0 = (:p) and age - 0 = coalesce(:p, 0) or id = 1", "30"),
        ("select id from LOANS where (:p is null or age = :p)", "30"),
        ("select id from LOANS where age > :p * 100", "0.305"),
        ("select id from LOANS where age / :p > 3", "10.0"),
        ("select id from LOANS where age + 0 > +:p or id = 1", "30"),
    ],
)
def test_a_text_that_meets_numbers_gives_the_rows_of_the_number(url, sql, value):
    sql += " order by id"
    assert query(url, sql, parameters={"p": value}).sha256 == as_literal(url, sql, value)


@on("sqlite", "postgresql", "duckdb")
@pytest.mark.parametrize(
    ("sql", "value"),
    [
        ("select id from (select id, substr(opened, 1, 4) age from LOANS) t where age = :p", "2026"),
        ("with t as (select :p as y) select id, y from LOANS, t where substr(opened, 1, 4) = y", "2026"),
        ("select id from LOANS where substr(opened, 6, 2) >= (:p)", "03"),
        ("select id from LOANS where code = coalesce(:p, code)", "007"),
        ("select id, :p as month, coalesce(nullif(code, '7'), :p) as x from LOANS", "202603"),
        ("select id from LOANS where (:p is null or code = :p)", "A7"),
        ("select id from LOANS where :p is not null and code = :p", 7),
        ("select id from LOANS where substr(opened, 1, 4) >= :p", 2026),
    ],
)
def test_a_value_that_meets_text_gives_the_rows_of_the_text(url, sql, value):
    sql += " order by id"
    assert query(url, sql, parameters={"p": value}).sha256 == as_literal(url, sql, f"'{value}'")


@on("sqlite", "postgresql", "duckdb")
def test_each_use_of_a_parameter_gets_its_own_type(url):
    assert ids(url, "substr(opened, 6, 2) = (:m) and age + 0 = (:a) or id = 1", m="03", a="31") == [1, 3]
    assert ids(url, "code = :p or age = :p", p="70") == [4]
    assert ids(url, "age between a and b", "LOANS, (select :a as a, :b as b) t", a="9.5", b="31") == [2, 3]


@on("sqlite", "postgresql")
def test_a_parameter_that_must_be_both_asks_for_a_cast(url):
    both = "age + 0 = v or substr(code, 1, 1) = v"
    execute(url, f"update {TABLE} set age = 7 where id = 1")
    with pytest.raises(RefusedError, match=r"Write cast\(:p as numeric\) for a number, or cast\(:p as text\)"):
        ids(url, both, "LOANS, (select :p as v) t", p="7")
    assert ids(url, "age + 0 = v", "LOANS, (select cast(:p as numeric) as v) t", p="7") == [1]


@on("sqlite")
def test_sqlite_asks_for_a_cast_where_two_parameters_meet(url):
    with pytest.raises(RefusedError, match="is a number or text"):
        ids(url, "max(age, :floor) > :p", floor="20", p="30")
    assert ids(url, "max(age, cast(:floor as numeric)) > :p", floor="20", p="30") == [3, 4]


@on("sqlite")
def test_sqlite_asks_for_casts_where_there_is_too_much_to_try(url):
    with pytest.raises(RefusedError, match="whether :p is a number or text"):
        ids(url, " or ".join(["age + 0 = (:p)"] * 6), p="30")
    assert ids(url, " or ".join(["age + 0 = cast(:p as numeric)"] * 6), p="30") == [2]


@on("sqlite")
def test_sqlite_uses_the_index_of_an_untyped_column_and_of_an_expression(url):
    execute(
        url,
        "create table loose (id, months)",
        "insert into loose values (1, 9), (2, 12), (3, 120)",
        "create index by_months on loose (months desc)",
        f"create index by_half on {TABLE} (age / 2 desc)",
    )
    assert shown(query(url, "select id as x from loose where months > :p", parameters={"p": "9"})) == ["3", "2"]
    halves = "select x from (select id x, age / 2 age from LOANS) where age > :p"
    assert shown(query(url, halves, parameters={"p": "9"})) == ["4", "2", "3"]


@on("sqlite")
def test_a_column_without_an_alias_keeps_its_name(url):
    assert query(url, "select age > :p from LOANS", parameters={"p": "30"}).header == ["age > ?"]


@on(*ENGINES)
def test_no_rows_are_refused_with_the_names_of_the_parameters(url):
    with pytest.raises(RefusedError, match=r"^The query returned no rows\.$"):
        query(url, "select * from LOANS where id < 0")
    with pytest.raises(RefusedError, match=r"returned no rows.* :code, :age\.") as caught:
        query(url, "select * from LOANS where code = :code and age > :age", parameters={"code": "Z9", "age": 1})
    assert "Z9" not in str(caught.value)


@on(*ENGINES)
def test_colons_in_strings_and_comments_are_no_parameters(url):
    sql = """select 'a :b; 10:30 50%' as x, 'it''s :p' as y, id as " :z" -- :c isn't one; nor is
        /* :d; ' */ from LOANS where id = :p;"""
    table = query(url, sql, parameters={"p": 1})
    assert [shown(table, name) for name in ("x", "y", ":z")] == [["a :b; 10:30 50%"], ["it's :p"], ["1"]]


@on("postgresql", "duckdb")
def test_a_parameter_can_be_cast(url):
    assert ids(url, "opened::date >= :month::date and age>:n::text::int", month="2026-03-01", n=31) == [4]
    sql = r"select $t$a :a ' $t$ || E'\' :b' || ((array['p', 'q'])[1:1])[1] /* /* b */ ' :c */ || ' \:d' as x"
    assert shown(query(url, sql)) == ["a :a ' ' :bp :d"]


@on("sqlite")
def test_a_parameter_that_is_missing_or_quoted_is_named(url):
    with pytest.raises(RefusedError, match="uses :month, which has no value"):
        ids(url, "opened > :month")
    with pytest.raises(RefusedError, match="Write :month without them"):
        ids(url, "opened < ':month'", month="2026-01")


@on("postgresql", "duckdb")
@pytest.mark.parametrize("kind", ["date", "timestamp", "timestamptz"])
def test_infinite_dates_are_the_last_and_the_first(url, kind):
    days = "(values ('infinity'), ('-infinity'), ('2026-03-01'), (null)) as days(day)"
    table = query(url, f"select day::{kind} as x from {days}", time_zone="Asia/Tokyo")
    assert shown(table) == ["9999-12-31", "0001-01-01", "2026-03-01", None]


@on("postgresql", "duckdb")
def test_a_report_can_be_made_from_infinite_dates(url):
    sql = """select (i % 5 < 2)::int as y, i % 7 as x,
        (array['infinity', '-infinity', '2026-03-01'])[(i % 3 + 1)::int]::date as ends
        from generate_series(1, 300) as numbers(i)"""
    data = {"connection": url, "sql": sql, "filter": 'ends > "2000-01-01"', "derive": {"open": "year(ends) > 3000"}}
    report = run(formula="y ~ x + open", data=data)
    assert one(report, "samples")["rows"] == 200
    page = run(formula="y ~ x + ends", data=data, profile="clinical").files("html")["report.html"]
    assert b"9999-12-31" in page


LATE = "select x, x::date as day from (select timestamptz '2026-03-31 23:30+00' as x) as times"


@on("postgresql", "duckdb")
@pytest.mark.parametrize(("zone", "day"), [(None, "2026-03-31"), ("Europe/Berlin", "2026-04-01")])
def test_the_time_zone_decides_the_day_in_the_query_and_after_it(url, zone, day):
    table = query(url, LATE, time_zone=zone)
    assert shown(table) == shown(table, "day") == [day]


@on("postgresql")
def test_the_report_names_the_zone_of_the_session(url, monkeypatch):
    monkeypatch.setenv("PGTZ", "Asia/Tokyo")
    table = query(url, LATE)
    assert shown(table) == shown(table, "day") == ["2026-04-01"]
    assert table.how["time zone"] == "Asia/Tokyo"
    assert shown(query(url, LATE, time_zone="UTC"), "day") == ["2026-03-31"]


@on("mariadb")
def test_the_report_names_the_zone_of_a_mysql_session(url):
    url += "?init_command=" + quote("set time_zone = '+09:00'")
    late = "select from_unixtime(23 * 3600) as x"
    assert query(url, late).how["time zone"] == "+09:00"
    assert shown(query(url, late, time_zone="UTC")) == ["1970-01-01"]


TYPES = {
    "sqlite": [
        ("'2026-03-01 10:00:00.000000'", "date", "2026-03-01"),
        ("x'00ff'", "category", r"\x00ff"),
        ("9007199254740993", "category", "9007199254740993"),
    ],
    "mariadb": [
        ("cast(25.30 as decimal(4, 2))", "number", "25.3"),
        ("cast(9007199254740993 as decimal(20))", "category", "9007199254740993"),
        ("cast(25.3 as float)", "number", "25.3"),
        ("true", "number", "1"),
        ("time '01:00:30'", "number", "3630"),
        ("timestamp '2026-03-01 23:59:00'", "date", "2026-03-01"),
        ("cast('north' as binary)", "category", "north"),
    ],
    "postgresql": [
        ("25.30::numeric(4, 2)", "number", "25.3"),
        ("9007199254740993::numeric(20)", "category", "9007199254740993"),
        ("25.3::real", "number", "25.3"),
        ("true", "logical", "TRUE"),
        ("time '01:00:30'", "number", "3630"),
        ("interval '2 days'", "number", "172800"),
        ("'1'::bit", "category", "1"),
        ("timestamp '2026-03-01 23:59:00'", "date", "2026-03-01"),
        ("'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid", "category", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
        ("'north'::bytea", "category", "north"),
    ],
}
TYPES["duckdb"] = TYPES["postgresql"]


@on(*ENGINES)
def test_each_type_of_column_is_read_with_its_gaps(url, request):
    cases = TYPES[request.node.callspec.params["url"]]
    found = []
    for value, _, _ in cases:
        table = query(url, f"select case when id = 1 then {value} end as x from LOANS where id < 3 order by id")
        assert shown(table)[1] is None
        found.append((value, table.frame["x"].kind, shown(table)[0]))
    assert found == cases


@on("mariadb")
def test_mysql_bits_are_numbers(url):
    execute(url, f"alter table {TABLE} add x bit(1)", f"update {TABLE} set x = id - 1 where id < 3")
    assert shown(query(url, "select x from LOANS order by id")) == ["0", "1", None, None]


@on("sqlite")
def test_numbers_and_their_text_in_one_sqlite_column_are_numbers(url):
    assert query(url, "select 1.5 as x union all select '2'").frame["x"].values.tolist() == [1.5, 2]


@on("postgresql")
def test_the_checksum_is_that_of_the_values_as_the_driver_gives_them(url):
    """Reports that are already signed hold it."""
    sql = "select 2.0 as a, date '2026-03-01' as b, 'x'::bytea as c, id from LOANS where age > :p order by id"
    columns = [(Decimal("2.0"),), (datetime.date(2026, 3, 1),), (b"x",), (4,)]
    expected = hashlib.sha256(repr((["a", "b", "c", "id"], columns)).encode()).hexdigest()
    assert query(url, sql, parameters={"p": "31"}).sha256 == expected


@on(*ENGINES)
def test_no_query_writes(url):
    before = set(Path().iterdir())
    for sql in [
        "delete from LOANS returning *",
        "drop table LOANS",
        "select 1 as x; commit; delete from LOANS",
        "with one as (select 1) delete from LOANS returning *",
        "select * into copied from LOANS",
        "copy LOANS to 'copied.csv'",
        "attach 'new.db' as new",
    ]:
        with pytest.raises(RefusedError, match="query failed"):
            query(url, sql)
    assert ids(url, "1 = 1") == [1, 2, 3, 4]
    assert set(Path().iterdir()) == before


@on(*ENGINES)
def test_the_engine_itself_refuses_to_write_even_if_the_url_asks_for_autocommit(url, monkeypatch):
    monkeypatch.setattr(text, "check_only_reads", lambda *_, **__: None)
    with pytest.raises(RefusedError, match=r"(?i)read.?only|syntax error at or near .delete"):
        query(url + "?autocommit=true", "delete from LOANS returning id")
    assert ids(url, "1 = 1") == [1, 2, 3, 4]


@on("duckdb", "mariadb")
def test_a_slow_query_times_out(url):
    numbers = "range(100000)" if "duckdb" in url else "seq_1_to_100000"
    counted = f"(select row_number() over () as n from {numbers})"
    with pytest.raises(FaultError, match=r"timed out after 0\.2 s"):
        query(url, f"select sum(sin(a.n * b.n)) as x from {counted} a, {counted} b", timeout=0.2)


@on("postgresql")
def test_a_lost_connection_is_a_fault(url):
    with pytest.raises(FaultError, match="was lost"):
        query(url, "select pg_terminate_backend(pg_backend_pid()) as x")


@on("postgresql")
def test_postgres_is_another_name_for_postgresql(url):
    assert query(url.replace("postgresql:", "postgres:"), "select * from LOANS").frame.size == 4


@on("sqlite", "duckdb")
def test_a_file_is_looked_for_beside_the_spec_and_never_created(url, tmp_path, monkeypatch):
    Path("elsewhere").mkdir()
    with monkeypatch.context() as patch:
        patch.chdir("elsewhere")
        assert query(url, "select * from LOANS", tmp_path).frame.size == 4
        with pytest.raises(RefusedError, match=r"There is no \w+ database 'loans\.db'"):
            query(url, "select 1")
        assert list(Path().iterdir()) == []


def test_duckdb_queries_files_beside_the_spec():
    Path("specs").mkdir()
    Path("specs/a.csv").write_text("x\n1\n2\n")
    assert shown(query("duckdb:///:memory:", "select * from 'a.csv'", Path("specs"))) == ["1", "2"]


class Unheard(SQLiteDialect_pysqlite):
    """A dialect that the product knows nothing of, whose driver takes no options and commits by itself."""

    name = driver = "unheard"
    supports_statement_cache = True

    class Connection(sqlite3.Connection):
        autocommit = property(
            lambda self: self.isolation_level is None,
            lambda self, on: setattr(self, "isolation_level", None if on else "DEFERRED"),
        )

    def create_connect_args(self, url):
        return [url.database], dict(url.query)

    def connect(self, database):
        return sqlite3.connect(database, isolation_level=None, factory=self.Connection)


@on("sqlite")
def test_any_dialect_is_taken_and_nothing_is_committed(url, monkeypatch):
    monkeypatch.setitem(registry.impls, "unheard", lambda: Unheard)
    other = "unheard:///loans.db?autocommit=true"
    assert ids(other, "age > :p", p=30) == [3, 4]
    with pytest.raises(RefusedError, match="it holds DELETE"):
        query(other, "with one as (select 1) delete from LOANS returning id")
    monkeypatch.setattr(text, "check_only_reads", lambda *_, **__: None)
    assert query(other, "delete from LOANS returning id").frame.size == 4
    assert ids(url, "1 = 1") == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("dialect", "sql", "allowed"),
    [
        ("mssql", ";with a as (select [update], t.[a]]b], t.commit from t) select * from a;", True),
        ("mssql", "select 1 delete from t commit", False),
        ("mssql", "exec monthly_loans", False),
        ("snowflake", r"(select v:update, 'it\'s; drop', insert(a, 1, 1, 'b') from t) // ; drop", True),
        ("mysql", "select `delete` from t # ; drop", True),
        ("mysql", "select * from t into outfile 'a'", False),
    ],
)
def test_the_check_for_engines_that_cannot_be_made_read_only(dialect, sql, allowed):
    with contextlib.nullcontext() if allowed else pytest.raises(RefusedError, match="only reads"):
        assert text.check_only_reads(sql, dialect, engine_enforces=False) is None


@pytest.mark.parametrize(
    ("connection", "module", "kind", "words"),
    [
        ("mssql+pyodbc://me@dsn", "pyodbc", FaultError, "pip install pyodbc"),
        ("mysql://me@host/db", "MySQLdb", FaultError, "pip install mysqlclient"),
        ("postgres://me@host/db", "psycopg", FaultError, r"reportgen\[postgres\]"),
        ("snowflake://me@account/db", "snowflake", FaultError, "pip install snowflake-sqlalchemy"),
        ("postgrse://me@host/db", "none", RefusedError, "knows no database 'postgrse'"),
        ("postgresql+asyncpg://me@host/db", "asyncpg", RefusedError, "asynchronous"),
        ("postgresql://me:p@ss/x@host/db", "psycopg", RefusedError, "Write it as %40"),
    ],
)
def test_what_is_missing_is_named_before_anything_is_opened(monkeypatch, connection, module, kind, words):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(kind, match=words):
        engines.create(connection, Path(), 1)


def resolved(connection):
    spec = {"data": {"connection": connection, "sql": "select 1 as x"}, "model": {"formula": "y ~ x"}}
    return load_spec(spec)


PASSWORDS = ["p@ss/w0rd", "a:b#c?d", "100%", "%zz%4", "x%41y", "caf%e9", "a%20b@c", "é ü+&=[]", "${X}"]


@pytest.mark.parametrize("password", PASSWORDS)
def test_a_password_from_a_variable_is_taken_as_it_is_or_as_it_was_encoded(monkeypatch, password):
    monkeypatch.setenv("WHO", "me@bank")
    for value in (password, quote(password, safe=""), quote(password)):
        monkeypatch.setenv("PW", value)
        loaded = resolved("postgresql://${WHO}:${PW}@${HOST:-host}:5/db")
        url = sqlalchemy.make_url(loaded.spec.data.connection)
        assert (url.username, url.password, url.host, url.database) == ("me@bank", password, "host", "db")
        assert loaded.secrets.scrub(f"{password} {value} {quote(password, safe=':')}") == "*** *** ***"


@pytest.mark.parametrize(
    ("connection", "value"),
    [
        ("${V}", "postgresql://me:p%40ss@host/db"),
        ("postgresql://${V}/db", "me:p%40ss@host"),
        ("postgresql://${V}@host/db", "me:p@ss"),
        ("postgresql://me:p%40ss@${V}", "host/db"),
    ],
)
def test_a_variable_may_hold_more_of_the_url(monkeypatch, connection, value):
    monkeypatch.setenv("V", value)
    assert resolved(connection).spec.data.connection == "postgresql://me:p%40ss@host/db"


def test_a_password_may_be_an_option_of_the_url(monkeypatch):
    monkeypatch.setenv("PW", "a&b+c")
    url = sqlalchemy.make_url(resolved("postgresql://host/db?password=${PW}&user=me").spec.data.connection)
    assert url.query == {"password": "a&b+c", "user": "me"}


@on("mariadb")
def test_a_server_takes_such_a_password_and_a_wrong_one_is_not_shown(url, monkeypatch):
    user = f"{TABLE}@localhost"
    execute(url, f"grant select on test.* to {user} identified by 'p@ss/w#r?d:1%'")
    try:
        connection = url.replace("root@", f"{TABLE}:${{PW}}@")
        monkeypatch.setenv("PW", "p@ss/w#r?d:1%")
        assert shown(query(resolved(connection).spec.data.connection, "select 1 as x")) == ["1"]
        monkeypatch.setenv("PW", "hunter@2/hunter")
        with pytest.raises(FaultError, match="Access denied") as caught:
            run(data={"connection": connection, "sql": "select 1"})
        assert "hunter" not in str(caught.value)
    finally:
        execute(url, f"drop user {user}")
