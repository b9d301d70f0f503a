"""What YAML silently takes out of an unquoted value: it reads ! as a tag, & as an anchor and # as a comment."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from ruamel.yaml.tokens import AliasToken, AnchorToken, TagToken

from reportgen.errors import SpecKey

TAG = 'YAML reads a leading ! as a tag, and drops it. Put the whole value in quotes, as in "!(age > 50)".'
ANCHOR = "YAML reads a leading & as an anchor, and drops the word. Put the whole value in quotes."
COMMENT = "YAML reads ' #' as the start of a comment, and drops the rest of the line. Put the whole value in quotes."

_STANDARD_TAGS = ("str", "int", "float", "bool", "null", "timestamp", "seq", "map")
_LEADING_TAG = re.compile(r"(?:^\s*|[:\-] +|[\[{,] *)!")
_OPEN_QUOTE = re.compile(r"""(?<!\w)(["'`])(?:(?!\1).)*$""")
_NUMBER_SIGN = re.compile(r" #\d+\b")


def _rest_of_line(mark: Any) -> str:
    return str(mark.buffer[mark.pointer : mark.pointer + 200].partition("\n")[0])


def is_stray_tag(token: Any) -> bool:
    if not isinstance(token, TagToken):
        return False
    handle, name = token.value
    return handle != "!!" or name not in _STANDARD_TAGS


def follows_a_tag(mark: Any) -> bool:
    """Whether YAML that cannot be read, such as `!(age > 50)`, went wrong after a leading !."""
    return _LEADING_TAG.search(mark.buffer[mark.pointer - mark.column : mark.pointer + 1]) is not None


def idle_anchors(tokens: Sequence[Any]) -> set[str]:
    """The anchors that no alias refers to."""
    anchors = {token.value for token in tokens if isinstance(token, AnchorToken)}
    return anchors - {token.value for token in tokens if isinstance(token, AliasToken)}


def _is_cut_inside_quotes(text: str, comment: str) -> bool:
    """As in `plan == "No #1"`."""
    opened = _OPEN_QUOTE.search(text)
    return opened is not None and text.count(opened[1]) % 2 == 1 and opened[1] in comment


def _is_cut_at_a_number(key: SpecKey, comment: str) -> bool:
    """As in `title: Model #3`. Only the author's own words are judged so, because R has comments too."""
    is_wording = key[:1] in (("title",), ("document",)) or key[:2] in (("data", "labels"), ("data", "level_labels"))
    return is_wording and _NUMBER_SIGN.match(comment) is not None


def problems(node: Any, key: SpecKey, idle: set[str]) -> Iterator[str]:
    """What an unquoted value has lost. An ordinary comment, and an anchor on a value, lose nothing."""
    if node.style:
        return
    if node.anchor in idle and not node.value:
        yield ANCHOR
    rest = _rest_of_line(node.end_mark)
    if not rest.lstrip().startswith("#"):
        return
    is_text = str(node.tag).endswith(":str")
    if is_text and (_is_cut_inside_quotes(node.value, rest) or _is_cut_at_a_number(key, rest)):
        yield COMMENT
