"""Find what each parameter of a query is compared with."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from reportgen.data.readers.sql.text import Token, tokens

_COMPARING = {"=", "==", "<>", "!=", "<", "<=", ">", ">=", "is", "between"}
_ARITHMETIC = {"+", "-", "*", "/", "%"}
_JOINING = {*_ARITHMETIC, "||", "&", "|", "<<", ">>", "->", "->>", "::", "."}
_BEFORE_AN_OPERAND = {
    *_COMPARING,
    *("select", "distinct", "all", "where", "on", "having", "qualify", "by"),
    *("and", "or", "not", "when", "then", "else", ","),
}
_CLOSING = {"(": ")", "case": "end"}


@dataclass
class _Item:
    """A token, or all that stands between brackets or between CASE and END."""

    first: Token
    end: int
    inner: list["_Item"] = field(default_factory=list)

    @property
    def word(self) -> str:
        return self.first.word


@dataclass(frozen=True)
class Use:
    """One place where a parameter stands."""

    token: Token
    compared_with: str | None
    in_arithmetic: bool
    counts_rows: bool
    tested_for_null: bool
    is_cast_or_joined: bool

    @property
    def name(self) -> str:
        return self.token.text[1:]

    @property
    def needs_no_type(self) -> bool:
        """Whether SQLite makes of it what it needs, be it a number or text."""
        return self.in_arithmetic or self.counts_rows or self.tested_for_null or self.is_cast_or_joined


def uses(sql: str, dialect: str) -> list[Use]:
    return list(_uses(_nested(tokens(sql, dialect)), sql, listed_for=[]))


def _nested(code: list[Token]) -> list[_Item]:
    top: list[_Item] = []
    unclosed: list[_Item] = []
    for token in code:
        items = unclosed[-1].inner if unclosed else top
        is_column = _word(items, len(items) - 1) == "."
        if unclosed and token.word == _CLOSING[unclosed[-1].word] and not is_column:
            unclosed.pop().end = token.end
            continue
        items.append(_Item(token, token.end))
        if token.word in _CLOSING and not is_column:
            unclosed.append(items[-1])
    return top


def _uses(items: list[_Item], sql: str, listed_for: list[_Item]) -> Iterator[Use]:
    """Where the items are the list of an IN, `listed_for` is what stands before it."""
    for i, item in enumerate(items):
        if item.inner:
            is_list = _word(items, i - 1) == "in"
            yield from _uses(item.inner, sql, _operand_before(items, i - 1) if is_list else [])
        elif item.first.kind == "parameter":
            yield _use(items, i, sql, listed_for)


def _use(items: list[_Item], i: int, sql: str, listed_for: list[_Item]) -> Use:
    before, after = _neighbours(items, i)
    is_listed = before in ("", ",") and after in ("", ",") and items[0].word != "select"
    other = listed_for if is_listed else _other_side(items, i)
    is_signed = before == "+" and _word(items, i - 2) in {"", *_BEFORE_AN_OPERAND}  # that converts nothing
    operators = {after} if is_signed else {before, after}
    following = [each.word for each in items[i + 1 : i + 4]]
    before_null_test = following[:2] == ["is", "null"] or following == ["is", "not", "null"]
    return Use(
        token=items[i].first,
        compared_with=sql[other[0].first.start : other[-1].end] if other else None,
        in_arithmetic=after != "::" and bool(operators & _ARITHMETIC),
        counts_rows=before in ("limit", "offset"),
        tested_for_null=before_null_test and before not in _JOINING | _COMPARING,
        is_cast_or_joined=(before, after) == ("", "as") or "||" in (before, after),
    )


def _neighbours(items: list[_Item], i: int) -> tuple[str, str]:
    return _word(items, i - 1), _word(items, i + 1)


def _word(items: list[_Item], i: int) -> str:
    return items[i].word if 0 <= i < len(items) else ""


def _other_side(items: list[_Item], i: int) -> list[_Item]:
    before, after = _neighbours(items, i)
    if before in _JOINING or after in _JOINING:
        return []
    if before in _COMPARING:
        return _operand_before(items, i - 1)
    if before == "and":  # perhaps that of a BETWEEN
        lower_limit = _operand_before(items, i - 1)
        between = i - 2 - len(lower_limit)
        if _word(items, between) == "between":
            return _operand_before(items, between)
    if after in _COMPARING - {"is"}:
        return _operand_after(items, i + 1)
    return []


def _operand_before(items: list[_Item], operator: int) -> list[_Item]:
    end = operator - 1 if _word(items, operator - 1) == "not" else operator
    start = end
    while start > 0 and items[start - 1].word not in _BEFORE_AN_OPERAND:
        start -= 1
    return items[start:end]


def _operand_after(items: list[_Item], operator: int) -> list[_Item]:
    end = operator + 2
    while _word(items, end) in _JOINING | {"("} or (end < len(items) and items[end - 1].word in _JOINING):
        end += 1
    return items[operator + 1 : end]
