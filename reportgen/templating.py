"""The Jinja2 environments of the built-in templates."""

import contextlib
from typing import Any

import jinja2

from reportgen.paths import shipped


class _Bytecode(jinja2.FileSystemBytecodeCache):
    """Compiled templates, in Jinja's private folder for the user. A run does not depend on their being saved."""

    def dump_bytecode(self, bucket: Any) -> None:
        with contextlib.suppress(OSError):
            super().dump_bytecode(bucket)


def built_in(
    folder: str, *, loading: type[jinja2.FileSystemLoader] = jinja2.FileSystemLoader, **options: Any
) -> jinja2.Environment:
    loader = loading(shipped("templates") / folder)
    environment = jinja2.Environment(loader=loader, undefined=jinja2.StrictUndefined, **options)
    with contextlib.suppress(OSError, RuntimeError):
        environment.bytecode_cache = _Bytecode(pattern="reportgen-%s.cache")
    return environment
