"""YAML as plain values, with the file and line of each."""

import io
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, SequenceNode
from ruamel.yaml.reader import ReaderError

from reportgen import limits
from reportgen.errors import RefusedError, SpecKey
from reportgen.spec import lost_text

# A number under these keys is a name: version 2.10 is not 2.1.
_NAMES = ("version", "id", "title", "period", "sha256", "sheet", "grade")
_TAGS = "tag:yaml.org,2002:"


@dataclass
class Tree:
    values: Any
    places: dict[SpecKey, str] = field(default_factory=dict)

    def place(self, key: SpecKey) -> str:
        """Where a key was written, or else the nearest key above it."""
        return next((self.places[key[:n]] for n in range(len(key), -1, -1) if key[:n] in self.places), "spec")


def dotted(key: SpecKey) -> str:
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in key).lstrip(".")


class _Builder:
    def __init__(self, yaml: YAML, name: str, idle_anchors: set[str]) -> None:
        self.yaml = yaml
        self.name = name
        self.idle_anchors = idle_anchors
        self.count = 0
        self.places: dict[SpecKey, str] = {(): name}
        self.problems: list[str] = []

    def at(self, node: Any) -> str:
        return f"{self.name}, line {node.start_mark.line + 1}"

    def value(self, node: Any, key: SpecKey, depth: int = 0) -> Any:
        self.count += 1
        if self.count > limits.SPEC_VALUES or depth > limits.SPEC_DEPTH:
            raise RefusedError(
                f"{self.at(node)}: with its aliases expanded, the spec is over the limit of {limits.SPEC_VALUES:,} "
                f"values or {limits.SPEC_DEPTH} levels."
            )
        self.places.setdefault(key, self.at(node))
        if isinstance(node, SequenceNode):
            return [self.value(item, (*key, i), depth + 1) for i, item in enumerate(node.value)]
        if isinstance(node, MappingNode):
            return self.mapping(node, key, depth)
        self.problems += [f"{self.at(node)}: {problem}" for problem in lost_text.problems(node, key, self.idle_anchors)]
        tag = str(node.tag).removeprefix(_TAGS)
        if tag in ("int", "float") and ((key and key[-1] in _NAMES) or re.match(r"0\d", node.value)):
            return node.value
        if tag in ("int", "float", "bool", "null"):
            return self.yaml.constructor.construct_object(node)
        # JSON writes a rare character as two escapes, which the parser leaves apart.
        return node.value.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")

    def mapping(self, node: Any, key: SpecKey, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for name, item in node.value:
            if not isinstance(name.value, str):
                raise RefusedError(f"{self.at(name)}: a key must be plain text. Put a value with braces in quotes.")
            if str(name.tag) == _TAGS + "merge":
                for source in item.value if isinstance(item, SequenceNode) else [item]:
                    merged = dict(self.value(source, key, depth + 1)) | merged
                continue
            if name.value in own:
                self.problems.append(f"{self.at(name)}: the key '{name.value}' is given twice. Keep one.")
            self.places[*key, name.value] = self.at(name)
            own[name.value] = self.value(item, (*key, name.value), depth + 1)
        return merged | own


def _tokens(content: bytes | str, name: str) -> list[Any]:
    tokens = []
    depth = 0
    for token in YAML(typ="safe", pure=True).scan(content):
        # The scanner is slow on deep brackets, long before anything else would stop it.
        if token.id in ("[", "{"):
            depth += 1
        elif token.id in ("]", "}"):
            depth -= 1
        if depth > limits.SPEC_DEPTH:
            raise RecursionError
        if lost_text.is_stray_tag(token):
            raise RefusedError(f"{name}, line {token.start_mark.line + 1}: {lost_text.TAG}")
        tokens.append(token)
    return tokens


def _invalid(error: MarkedYAMLError, name: str) -> RefusedError:
    """The parser's own message quotes the line, which may hold a password."""
    mark = error.problem_mark or error.context_mark
    place = f"{name}, line {mark.line + 1}"
    if lost_text.follows_a_tag(mark):
        return RefusedError(f"{place}: {lost_text.TAG}")
    return RefusedError(
        f"{place}: this is not valid YAML ({error.problem}). Indent with spaces, and put text in quotes if it holds "
        "': ' or ' #', or starts with a sign such as &, * or a backtick."
    )


def _not_text(name: str) -> RefusedError:
    return RefusedError(f"{name} is not YAML text. Save it as UTF-8.")


def _unreadable(error: ReaderError, content: bytes | str, name: str) -> RefusedError:
    text = content if isinstance(content, str) else content.decode(errors="replace")
    if error.encoding != "unicode" or "\0" in text:
        return _not_text(name)
    line = text.count("\n", 0, error.position) + 1
    return RefusedError(
        f"{name}, line {line}: YAML does not allow the invisible character U+{error.character:04X}. Delete it."
    )


def parse(content: bytes | str, name: str) -> Tree:
    if len(content) > limits.SPEC_BYTES:
        raise RefusedError(f"{name} is over the limit of {limits.SPEC_BYTES:,} bytes. Is it really a spec?")
    yaml = YAML(typ="safe", pure=True)
    try:
        builder = _Builder(yaml, name, lost_text.idle_anchors(_tokens(content, name)))
        node = yaml.compose(content)
        values = None if node is None else builder.value(node, ())
    except MarkedYAMLError as error:
        raise _invalid(error, name) from None
    except ReaderError as error:
        raise _unreadable(error, content, name) from None
    except RecursionError:
        raise RefusedError(f"{name} is nested more than {limits.SPEC_DEPTH} levels deep, which is the limit.") from None
    except (YAMLError, ValueError, TypeError, KeyError, AssertionError):
        raise _not_text(name) from None
    if builder.problems:
        raise RefusedError("\n".join(builder.problems))
    return Tree(values, builder.places)


def dump(values: Any) -> str:
    yaml = YAML(typ="safe", pure=True)
    text = io.StringIO()
    yaml.default_flow_style = False
    yaml.width = sys.maxsize  # where a line is folded depends on the library's version, and so would the checksum

    def sequence(representer: Any, items: list[Any]) -> Any:
        flat = not any(isinstance(item, dict | list) for item in items)
        return representer.represent_sequence(_TAGS + "seq", items, flow_style=flat)

    yaml.representer.yaml_representers = {**yaml.representer.yaml_representers, list: sequence}
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.representer.ignore_aliases = lambda _: True
    yaml.dump(values, text)
    return text.getvalue()


def leaves(values: Any, key: SpecKey = ()) -> Iterator[tuple[str, Any]]:
    """Each value under its dotted key. A list of plain values is one value."""
    if isinstance(values, dict) or (isinstance(values, list) and any(isinstance(item, dict) for item in values)):
        for name, value in values.items() if isinstance(values, dict) else enumerate(values):
            yield from leaves(value, (*key, name))
    else:
        yield dotted(key), values
