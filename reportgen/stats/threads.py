"""Work on many rows in cache-sized blocks, on several threads, with sums that never depend on the thread count."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
_MANY_ROWS = 100_000
_NAME = "reportgen-rows"


@cache
def _threads(process: int) -> ThreadPoolExecutor:
    """One pool for each process, because threads do not survive a fork."""
    return ThreadPoolExecutor(min(os.cpu_count() or 1, 8), thread_name_prefix=_NAME)


def each(work: Callable[[Item], Result], items: Iterable[Item], n_rows: int) -> list[Result]:
    """`work` on every item, in order. Threads pay only when `n_rows` is large."""
    items = list(items)
    is_nested = threading.current_thread().name.startswith(_NAME)  # it would wait for its own pool
    if n_rows < _MANY_ROWS or len(items) == 1 or is_nested:
        return list(map(work, items))
    return list(_threads(os.getpid()).map(work, items))


def over_rows(work: Callable[[slice], Result], n_rows: int, block: int = 16_384) -> list[Result]:
    """`work` on each block of rows, in order."""
    if n_rows <= block:
        return [work(slice(None))]
    return each(work, (slice(start, start + block) for start in range(0, n_rows, block)), n_rows)
