"""Independent tasks on worker processes or a cluster. Each task seeds itself, so the numbers never depend on where."""

import math
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from threadpoolctl import threadpool_limits

from reportgen.progress import track

Item = TypeVar("Item")
Result = TypeVar("Result")
_WORTH_STARTING_WORKERS = 1.5  # seconds of work left
_TRIAL = 0.05  # seconds of work from which the rest is estimated
_LARGE_FIT = 100_000  # rows, from which a fit uses every core itself, and workers would each need a copy
_BATCHES = 20
_PARENT_CHECK = 0.2  # seconds
# These reach every process, and are for the parent to act on.
_FROM_THE_TERMINAL = [each for each in signal.Signals if each.name in ("SIGINT", "SIGHUP")]


def end_with_parent(parent: int) -> None:
    """Call it in a new process. A parent that is killed outright cannot end its children, so they watch it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_PARENT_CHECK)
        while True:  # a process that is tidying up takes no notice
            os.kill(os.getpid(), signal.SIGTERM)
            time.sleep(_PARENT_CHECK)

    for each in _FROM_THE_TERMINAL:
        signal.signal(each, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=watch, daemon=True).start()


def _batch(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    with threadpool_limits(1):
        return list(map(work, items))


def _is_worth_sharing(seconds: float, n_done: int, n_left: int) -> bool:
    return n_done > 0 and seconds > _TRIAL and seconds / n_done * n_left > _WORTH_STARTING_WORKERS


@dataclass(frozen=True)
class Workers:
    """`cluster` says that joblib has been pointed at a Dask cluster."""

    jobs: int | None = None
    cluster: bool = False

    def map(self, work: Callable[[Item], Result], items: Sequence[Item], task: str, n_rows: int) -> list[Result]:
        """`n_rows` is the size of one item's work, and `task` its name beside the progress bar."""
        return list(track(self._results(work, items, n_rows), len(items), task))

    def _results(self, work: Callable[[Item], Result], items: Sequence[Item], n_rows: int) -> Iterator[Result]:
        """Here at first, and on workers once the rest is seen to be worth their start."""
        has_one_core = (self.jobs or os.cpu_count() or 1) == 1
        stays_here = has_one_core or n_rows >= _LARGE_FIT
        start = time.perf_counter()
        n_done = 0
        while n_done < len(items) and not self.cluster:
            if not stays_here and _is_worth_sharing(time.perf_counter() - start, n_done, len(items) - n_done):
                break
            yield work(items[n_done])
            n_done += 1
        if rest := items[n_done:]:
            yield from self._on_workers(work, rest)

    def _on_workers(self, work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        from joblib import Parallel, delayed

        size = math.ceil(len(items) / _BATCHES)
        calls = (delayed(_batch)(work, items[start : start + size]) for start in range(0, len(items), size))
        start_up = {} if self.cluster else {"initializer": end_with_parent, "initargs": (os.getpid(),)}
        for results in Parallel(self.jobs or -1, return_as="generator", batch_size=1, **start_up)(calls):
            yield from results
