"""Validation reports for models of a binary outcome."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from reportgen.errors import FaultError, RefusedError

if TYPE_CHECKING:
    from reportgen.pipeline.report import Report

__all__ = ["FaultError", "RefusedError", "run"]


def run(spec: str | os.PathLike[str] | Mapping[str, Any], data: Any = None, *, jobs: int | None = None) -> "Report":
    """Analyse a spec, given as a path or a dict. Nothing is written until `write` is called on the result.

    `data` is a pandas or Polars frame that stands in for the spec's file. `jobs` limits the worker processes.
    Raises `RefusedError` where the spec or the data cannot be used.
    """
    # Imported here, so that `reportgen --help` does not wait for NumPy.
    from reportgen.pipeline.report import Report
    from reportgen.spec.load import load
    from reportgen.study.parallel import Workers

    return Report(load(spec if isinstance(spec, Mapping) else os.fspath(spec)), data, Workers(jobs))
