"""A query as tokens, so that strings, quoted names and comments are never taken for SQL."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import pairwise

from reportgen.errors import RefusedError

_BACKSLASH_ESCAPES = {"mysql", "mariadb", "snowflake", "bigquery", "redshift", "databricks", "clickhouse", "hive"}
_QUERY_WORDS = {"select", "with", "values", "table", "from", "pivot", "unpivot"}
_WRITING_WORDS = {
    *("insert", "update", "delete", "merge", "into", "truncate"),
    *("create", "alter", "drop", "grant", "revoke", "commit", "exec", "execute"),
}


@dataclass(frozen=True)
class Token:
    kind: str  # quoted, parameter, word or sign
    text: str
    start: int
    end: int

    @property
    def word(self) -> str:
        return self.text.lower()


def _pattern(dialect: str) -> str:
    comments = [r"--[^\n]*", r"/\*.*?\*/"]
    quoted = [r"'(?:[^']|'')*'", r'"(?:[^"]|"")*"']
    if dialect in _BACKSLASH_ESCAPES:
        quoted = [r"'(?:[^'\\]|\\.|'')*'", r'"(?:[^"\\]|\\.|"")*"']
    if dialect in ("postgresql", "duckdb", "mssql"):
        comments.insert(0, r"/\*(?:[^*/]|\*(?!/)|/(?!\*)|/\*.*?\*/)*\*/")  # a comment may hold comments
    if dialect in ("mysql", "mariadb", "bigquery"):
        comments.append(r"\#[^\n]*")
    if dialect == "snowflake":
        comments.append(r"//[^\n]*")
    if dialect in ("postgresql", "duckdb", "snowflake"):
        quoted += [r"[eE]'(?:[^'\\]|\\.|'')*'", r"\$(?P<tag>\w*)\$.*?\$(?P=tag)\$"]
    else:
        quoted.append(r"`[^`]*`")
    if dialect in ("sqlite", "mssql"):
        quoted.append(r"\[[^\]]*\]")
    kinds = {
        "comment": "|".join(comments),
        "quoted": "|".join(quoted),
        "parameter": r"""(?<![\w:\\'"\])]):\w+""",  # not the colon of a slice or a JSON path
        "word": r"\w[\w$]*",
        "sign": r"::|->>?|<<|>>|<>|[<>=!]=|\|\||\S",
    }
    return "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in kinds.items())


def tokens(sql: str, dialect: str) -> list[Token]:
    """Without the comments."""
    found = re.finditer(_pattern(dialect), sql, re.DOTALL)
    return [Token(str(each.lastgroup), each[0], *each.span()) for each in found if each.lastgroup != "comment"]


def _keywords(code: list[Token]) -> Iterator[str]:
    """The words that are neither a function's name nor a column's name behind its table's."""
    for i, token in enumerate(code):
        is_column = i > 0 and code[i - 1].text in (".", "@", ":")
        is_function = i + 1 < len(code) and code[i + 1].text == "(" and token.word in ("insert", "truncate")
        if token.kind == "word" and not is_column and not is_function:
            yield token.word


def check_only_reads(sql: str, dialect: str, *, engine_enforces: bool) -> None:
    """Further statements could end the transaction, and some engines commit a CREATE or a DROP by themselves."""
    code = tokens(sql, dialect)
    while code and code[0].text in (";", "("):
        code.pop(0)
    several = any(first.text == ";" and second.text != ";" for first, second in pairwise(code))
    if several or not code or code[0].word not in _QUERY_WORDS:
        raise RefusedError("The query failed the check that it only reads: it must be one SELECT statement.")
    writing = [word for word in _keywords(code) if word in _WRITING_WORDS]
    if writing and not engine_enforces:
        raise RefusedError(
            f"The query failed the check that it only reads: it holds {writing[0].upper()}. "
            "If that is a column's name, quote it."
        )


def check_parameters(sql: str, dialect: str, given: Collection[str]) -> None:
    code = tokens(sql, dialect)
    used = [token.text[1:] for token in code if token.kind == "parameter"]
    for name in used:
        if name not in given:
            raise RefusedError(f"The query failed: it uses :{name}, which has no value. Give it under parameters.")
    for name in given:
        if name not in used and any(token.text == f"':{name}'" for token in code):
            raise RefusedError(f"In quotes, ':{name}' is plain text. Write :{name} without them.")


def for_sqlalchemy(sql: str, dialect: str) -> str:
    """SQLAlchemy sees a parameter in every :word, even within a string, but none in :month::date."""
    parameters = {token.start for token in tokens(sql, dialect) if token.kind == "parameter"}

    def spelled(found: re.Match[str]) -> str:
        before_colon = sql.startswith(":", found.end())
        if found.start() in parameters:
            return found[0] + " " if before_colon else found[0]
        return found[0] if before_colon else "\\" + found[0]

    return re.sub(r"(?<![:\w\\]):\w+", spelled, sql)
