"""R's expression syntax: text to a tree, and the tree back to the text that R would print."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from reportgen import limits
from reportgen.errors import RefusedError
from reportgen.frame import number_text


@dataclass(frozen=True)
class Name:
    name: str


@dataclass(frozen=True)
class Literal:
    value: float | str | bool | None  # None is NA
    spelling: str | None = field(default=None, compare=False)  # T or F, which R prints as they were typed


@dataclass(frozen=True)
class Call:
    """A function or an operator. Brackets are the function "(", as in R."""

    function: str
    arguments: tuple["Node", ...]
    keywords: tuple[str | None, ...] = ()
    package: str | None = None


@dataclass(frozen=True)
class Sum:
    """A run of + and -, kept flat because a formula can have thousands of terms."""

    signs: tuple[str, ...]
    arguments: tuple["Node", ...]


Node = Name | Literal | Call | Sum

_NAME = r"(?:[^\W\d_]|\.(?!\d))[\w.]*"
_TOKEN = re.compile(
    rf"""\s*(?:(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)L?|(?P<name>{_NAME})|`(?P<quoted>[^`]+)`
    |(?P<text>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|(?P<symbol>::|%in%|%/%|%%|\*\*|[<>=!]=|&&|\|\||[-+*/^:~!&|<>=(),]))""",
    re.VERBOSE,
)
_CONSTANTS: dict[str, float | bool | None] = {"TRUE": True, "FALSE": False, "NA": None, "Inf": float("inf")}
_SYNONYMS = {"**": "^", "&&": "&", "||": "|"}
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_BINDING = {"~": 1, "|": 2, "&": 3, **dict.fromkeys(COMPARISONS, 5), "+": 6, "-": 6, "*": 7, "/": 7}
_BINDING |= {"%in%": 8, "%%": 8, "%/%": 8, ":": 9, "^": 11}
_PREFIX = {"!": 4, "+": 10, "-": 10}
# Given to one of these, T and F are TRUE and FALSE. Anywhere else they are columns.
_SWITCHES = "na.rm names raw intercept include.lowest right labels center scale drop lex.order ifany".split()
_UNSPACED = {"/", "^", ":", "%%", "%/%"}
_EXCERPT = 40  # characters on each side of a fault


def _not_understood(rest: str) -> str:
    if rest.startswith("%ia%"):
        return (
            "rms's %ia% is not available. Write rcs(a, 4):b for the whole interaction, which is the same unless both "
            "sides are curves, or a:b for its linear part"
        )
    if operator := re.match(r"%[\w.*<>]+%", rest):
        return f"the operator {operator[0]} is not available"
    return f"'{rest[0]}' is not understood. Put a name that holds it in `backticks`"


class _Token(NamedTuple):
    kind: str
    text: str
    position: int


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text = unicodedata.normalize("NFC", text).strip()
        self.tokens: list[_Token] = []
        self.index = position = 0
        while position < len(text):
            if not (token := _TOKEN.match(text, position)):
                start = len(text) - len(text[position:].lstrip())
                raise self.refusal(_not_understood(text[start:]), start)
            kind = str(token.lastgroup)
            value = _SYNONYMS.get(token[kind], token[kind]) if kind == "symbol" else token[kind]
            self.tokens.append(_Token(kind, value, token.start(kind)))
            position = token.end()
            if len(self.tokens) > limits.EXPRESSION_TOKENS:
                raise self.refusal(f"it has more than {limits.EXPRESSION_TOKENS:,} parts", 0)
        end = _Token("end", "", len(text))
        self.tokens += [end, end]  # the parser looks one token ahead

    def refusal(self, problem: str, position: int | None = None) -> RefusedError:
        position = self.tokens[self.index].position if position is None else position
        start = max(position - _EXCERPT, 0)
        end = position + _EXCERPT
        excerpt = self.text[start:end]
        if start > 0:
            excerpt = f"…{excerpt}"
        if end < len(self.text):
            excerpt = f"{excerpt}…"
        return RefusedError(f'Cannot read "{excerpt}" at character {position + 1}: {problem}.')

    def symbol(self, ahead: int = 0) -> str | None:
        kind, value, _ = self.tokens[self.index + ahead]
        return value if kind == "symbol" else None

    def accept(self, symbol: str) -> bool:
        found = self.symbol() == symbol
        if found:
            self.index += 1
        return found

    def unexpected(self, expected: str) -> RefusedError:
        kind, value, _ = self.tokens[self.index]
        hints = {"=": ". To compare, write ==", "and": ". Write & for 'and'", "or": ". Write | for 'or'"}
        hint = hints.get(value, ". Put a name with spaces in `backticks`" if kind == "name" else "")
        return self.refusal(f"expected {expected}, found {'the end' if kind == 'end' else repr(value)}{hint}")

    def expression(self, binding: int, depth: int) -> Node:
        if depth > limits.EXPRESSION_DEPTH:
            raise self.refusal(f"it is nested more than {limits.EXPRESSION_DEPTH} deep")
        left = self.operand(depth)
        while (operator := self.symbol()) in _BINDING and _BINDING[operator] > binding:
            if operator in "+-":
                signs = ["+"]
                parts = [left]
                while (sign := self.symbol()) in ("+", "-"):
                    self.index += 1
                    signs.append(str(sign))
                    parts.append(self.expression(_BINDING["+"], depth + 1))
                left = Sum(tuple(signs), tuple(parts))
                continue
            if operator in COMPARISONS and isinstance(left, Call) and left.function in COMPARISONS:
                raise self.refusal("comparisons cannot be chained. Join them with &")
            self.index += 1
            right_binding = _BINDING[operator]
            if operator == "^":  # it groups from the right
                right_binding -= 1
            left = Call(operator, (left, self.expression(right_binding, depth + 1)))
        return left

    def operand(self, depth: int) -> Node:
        kind, value, _ = self.tokens[self.index]
        if kind == "end" or (kind == "symbol" and value not in (*_PREFIX, "(")):
            raise self.unexpected("a name, a number or text")
        self.index += 1
        if kind == "number":
            return Literal(float(value))
        if kind == "text":
            return Literal(re.sub(r"\\(.)", r"\1", value[1:-1]))
        if kind == "symbol":
            inner = self.expression(_PREFIX.get(value, 0), depth + 1)
            if value == "(" and not self.accept(")"):
                raise self.unexpected("')'")
            return Call(value, (inner,))
        if kind == "name" and self.accept("::"):
            return self.qualified_call(value, depth)
        if kind == "name" and self.accept("("):
            return self.call(value, depth)
        return Literal(_CONSTANTS[value]) if kind == "name" and value in _CONSTANTS else Name(value)

    def qualified_call(self, package: str, depth: int) -> Call:
        kind, function, _ = self.tokens[self.index]
        if kind != "name" or self.symbol(1) != "(":
            raise self.refusal(f"a function must follow '{package}::', as in splines::ns(age, 3)")
        self.index += 2
        return self.call(function, depth, package)

    def call(self, function: str, depth: int, package: str | None = None) -> Call:
        arguments: list[Node] = []
        keywords: list[str | None] = []
        while not self.accept(")"):
            if arguments and not self.accept(","):
                raise self.unexpected("',' or ')'")
            named = self.tokens[self.index].kind == "name" and self.symbol(1) == "="
            keywords.append(self.tokens[self.index].text if named else None)
            if named:
                self.index += 2
            argument = self.expression(0, depth + 1)
            if keywords[-1] in _SWITCHES and isinstance(argument, Name) and argument.name in ("T", "F"):
                argument = Literal(argument.name == "T", argument.name)
            arguments.append(argument)
        return Call(function, tuple(arguments), tuple(keywords), package)


@lru_cache(maxsize=4096)
def parse(text: str) -> Node:
    parser = _Parser(text)
    tree = parser.expression(0, 0)
    if parser.tokens[parser.index].kind != "end":
        raise parser.unexpected("an operator")
    level = [tree]
    for _ in range(3 * limits.EXPRESSION_DEPTH):
        level = [child for node in level if isinstance(node, Call | Sum) for child in node.arguments]
    if level:
        raise parser.refusal("it chains too many operators. For many alternatives, use %in%", 0)
    return tree


def quote(name: str) -> str:
    return name if re.fullmatch(_NAME, name) and name not in _CONSTANTS else f"`{name}`"


def show(node: Node, name: Callable[[str], str] = quote) -> str:
    """The text that R prints, which is also how terms and coefficients are named."""
    if isinstance(node, Name):
        return name(node.name)
    if isinstance(node, Literal):
        if node.spelling:
            return node.spelling
        if isinstance(node.value, str):
            return '"' + node.value.replace("\\", "\\\\").replace('"', '\\"') + '"'
        if node.value is None or isinstance(node.value, bool):
            return {None: "NA", True: "TRUE", False: "FALSE"}[node.value]
        return "Inf" if node.value == float("inf") else number_text(node.value)
    parts = [show(argument, name) for argument in node.arguments]
    if isinstance(node, Sum):
        return parts[0] + "".join(f" {sign} {part}" for sign, part in zip(node.signs[1:], parts[1:], strict=True))
    if node.function == "(":
        return f"({parts[0]})"
    if node.function in _PREFIX:
        return node.function + parts[0]
    if node.function in _BINDING:
        return (node.function if node.function in _UNSPACED else f" {node.function} ").join(parts)
    named = (f"{key} = {part}" if key else part for key, part in zip(node.keywords, parts, strict=True))
    function = f"{node.package}::{node.function}" if node.package else node.function
    return f"{function}({', '.join(named)})"


def walk(node: Node) -> Iterator[Node]:
    waiting = [node]
    while waiting:
        yield (current := waiting.pop())
        if isinstance(current, Call | Sum):
            waiting += current.arguments[::-1]


def names(*nodes: Node) -> list[str]:
    """The columns that expressions use, in order."""
    return list(dict.fromkeys(part.name for node in nodes for part in walk(node) if isinstance(part, Name)))


def calls(node: Node, *functions: str) -> list[Call]:
    return [part for part in walk(node) if isinstance(part, Call) and part.function in functions]
