"""Progress and timings, as records on the `reportgen` logger. The command line decides how they look."""

import logging
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

log = logging.getLogger("reportgen")
Item = TypeVar("Item")
_QUIET_SECONDS = 2
_REPORTS = 20


@contextmanager
def timed(step: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    seconds = time.perf_counter() - start
    log.debug("%s took %.2f s", step, seconds, extra={"step": step, "seconds": seconds})


def track(items: Iterable[Item], total: int, task: str) -> Iterator[Item]:
    """Report each twentieth of the items, once the work has proved to be long."""
    start = time.perf_counter()
    reported = 0
    for done, item in enumerate(items, 1):
        yield item
        due = _REPORTS * done // total
        if due > reported and time.perf_counter() - start > _QUIET_SECONDS:
            reported = due
            log.info("%s: %d of %d", task, done, total, extra={"task": task, "done": done, "total": total})
