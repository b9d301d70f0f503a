"""${NAME} from the environment, and keeping passwords and tokens out of everything that is written."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, unquote

from reportgen.data.sources.urls import is_url, public_url, without_folders
from reportgen.errors import RefusedError, SpecKey

_VARIABLE = re.compile(r"\$(\$?)\{([A-Za-z_]\w*)(?::-([^}]*))?\}")
_SECRET_NAME = re.compile(r"(?i)passw|secret|token|credential|(^|_)(pass|pwd|key|apikey|auth|dsn|sas|pat)($|_)")
HIDDEN = "(not recorded)"


def _source_key(key: SpecKey) -> str | int | None:
    """The key within `data` or a sample that a value stands under."""
    depth = {"data": 1, "samples": 2}.get(str(key[0])) if key else None
    return key[depth] if depth and len(key) > depth else None


def is_sensitive(key: SpecKey) -> bool:
    return _source_key(key) in ("connection", "storage_options", "path", "parameters")


def _credentials(url: str) -> Iterator[str]:
    if found := re.search(r"://(?:[^:/]*:)?(.*)@", url):
        yield found[1]
        yield from found[1].split("@")
    yield from (
        value
        for name, value in re.findall(r"[?&;]([^=&;]*)=([^&;]*)", url)
        if len(value) > 11 or _SECRET_NAME.search(name)
    )


def _is_login(variable: re.Match[str], place: str | int | None) -> bool:
    """Whether a variable stands for the user or the password of a database's or a web server's URL."""
    before = _VARIABLE.sub("x", variable.string[: variable.start()])
    after = _VARIABLE.sub("x", variable.string[variable.end() :])
    if place == "connection" and re.search(r"(?i)[?&](password|pwd)=$", before):
        return True
    # fsspec does not decode a password, so its URLs are left alone.
    decoded = place == "connection" or (place == "path" and re.match(r"(?i)https?://", before))
    return bool(decoded and re.search(r"://[^/?#]*$", before) and re.match(r"[^/?#]*@", after))


def _is_percent_encoded(login: str) -> bool:
    """Whether an encoder could have written this. None leaves an @ or a lone % as it is, or encodes a letter."""
    if "@" in login or re.search(r"%(?![0-9A-Fa-f]{2})", login):
        return False
    escaped = unquote("".join(re.findall(r"%..", login)))
    return not re.search(r"[A-Za-z0-9\x00-\x1f\ufffd]", escaped)


def _url_spelling(login: str) -> str:
    # Colons stay, so that one variable can hold user:password.
    return quote(login, safe=":%" if _is_percent_encoded(login) else ":")


def _spellings(secret: str) -> set[str]:
    plain = {secret, unquote(secret)}
    return plain | {quote(text, safe=safe) for text in plain for safe in ("", ":", "/")}


@dataclass
class Secrets:
    """`variables` is None for a spec from a PDF, which must not read the environment."""

    variables: dict[str, str] | None
    known: set[str] = field(default_factory=set)

    def resolve(self, text: str, key: SpecKey) -> tuple[str, str]:
        """The value to use, and the value to record."""
        place = _source_key(key)
        used: dict[str, str] = {}

        def fill(found: re.Match[str]) -> str:
            escaped, name, default = found.groups()
            if escaped or self.variables is None:
                return found[0][1:] if escaped else found[0]
            if place == "sql":
                raise RefusedError(
                    f"${{{name}}} cannot stand in SQL text. Write :{name.lower()}, and give it under parameters.", key
                )
            if _SECRET_NAME.search(name) and not is_sensitive(key):
                raise RefusedError(f"${{{name}}} looks like a secret, and here it would be printed in the report.", key)
            if (value := os.environ.get(name) or self.variables.get(name, default)) is None:
                raise RefusedError(
                    f"The environment variable {name} is not set. Set it, or write ${{{name}:-default}}.", key
                )
            used[name] = value
            return _url_spelling(value) if _is_login(found, place) else value

        value = _VARIABLE.sub(fill, text)
        secret = [content for name, content in used.items() if _SECRET_NAME.search(name)]
        self.known.update(secret)
        if place in ("connection", "storage_options"):
            self.known.update(_credentials(value) if place == "connection" else [value])
            return value, HIDDEN
        if place == "path" and is_url(value):
            if local := without_folders(value):
                return value, _VARIABLE.sub(lambda found: "$" + found[0], self.scrub(local))
            self.known.update(_credentials(value))
            return value, public_url(text)
        return value, text if secret else _VARIABLE.sub(lambda found: "$" + found[0], value)

    def scrub(self, text: str) -> str:
        forms = {form for secret in self.known if len(secret) > 2 for form in _spellings(secret)}
        for form in sorted(forms, key=len, reverse=True):
            text = text.replace(form, "***")
        return re.sub(r"(?<=://)[^/\s]*@", "***@", text)

    def resolve_all(self, values: Any, key: SpecKey, problems: list[RefusedError]) -> tuple[Any, Any]:
        if isinstance(values, dict):
            pairs = {name: self.resolve_all(value, (*key, name), problems) for name, value in values.items()}
            return {name: pair[0] for name, pair in pairs.items()}, {name: pair[1] for name, pair in pairs.items()}
        if isinstance(values, list):
            items = [self.resolve_all(value, (*key, i), problems) for i, value in enumerate(values)]
            return [item[0] for item in items], [item[1] for item in items]
        if _source_key(key) == "storage_options" and not isinstance(values, str):
            return values, HIDDEN  # YAML reads a password of digits as a number
        try:
            return self.resolve(values, key) if isinstance(values, str) else (values, values)
        except RefusedError as refusal:
            problems.append(refusal)
            return values, values
