"""Many specs in one call, side by side."""

import os
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from reportgen.errors import FaultError, missing_extra
from reportgen.pipeline import output, stopping
from reportgen.pipeline.job import RunSummary, run_spec
from reportgen.render import pdf
from reportgen.study.parallel import Workers, end_with_parent

Task = Callable[[], RunSummary]


def folder_names(specs: Sequence[Path]) -> list[str]:
    """Each spec's name, led by as many of its folders as tell it from the others."""
    paths = [(*spec.resolve().parent.parts[1:], spec.stem) for spec in specs]
    path_uses = Counter(_folded(path) for path in paths)
    names = [spec.stem for spec in specs]
    for depth in range(2, max(map(len, paths)) + 2):
        name_uses = Counter(_folded([*names, output.INDEX]))
        for i, path in enumerate(paths):
            if name_uses[names[i].casefold()] == 1:
                continue
            if path_uses[_folded(path)] == 1 and depth <= len(path):
                names[i] = "-".join(path[-depth:])
            else:
                names[i] += f"-{i + 1}"
    return names


def _folded(names: Sequence[str]) -> tuple[str, ...]:
    """Some file systems ignore case."""
    return tuple(name.casefold() for name in names)


@contextmanager
def on_cluster(address: str) -> Iterator[None]:
    """Point joblib at a Dask scheduler for the length of the block."""
    try:
        from distributed import Client
    except ImportError:
        raise missing_extra("Dask", "cluster") from None
    from joblib import parallel_config

    try:
        client: Any = Client(address, timeout=10)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise FaultError(f"Cannot reach the Dask scheduler at {address}: {error}") from None
    with client, parallel_config(backend="dask", wait_for_workers_timeout=60):
        yield


def _run_in(directory: Path, task: Task) -> RunSummary:
    os.chdir(directory)  # a worker has a working folder of its own, and paths in --set are relative to the caller's
    return task()


def _on_cluster(tasks: Sequence[Task], jobs: int | None) -> Iterator[RunSummary]:
    from joblib import Parallel, delayed

    calls = (delayed(_run_in)(Path.cwd(), task) for task in tasks)
    yield from Parallel(jobs or -1, return_as="generator", batch_size=1)(calls)


def _start_worker(parent: int) -> None:
    end_with_parent(parent)
    stopping.listen()


def _run_unless_stopped(task: Task) -> RunSummary:
    try:
        stopping.raise_if_stopped()
        return task()
    except stopping.Stopped:  # the pool would report it, and hand out the next task
        pdf.remove_font_copies()
        stopping.pass_on()
        raise


def _on_this_machine(tasks: Sequence[Task], jobs: int | None) -> Iterator[RunSummary]:
    """joblib would kill its workers outright on a stop, and these have files to tidy up."""
    from joblib import cpu_count

    processes = min(jobs or cpu_count(), len(tasks))
    if processes == 1:
        yield from (task() for task in tasks)
        return
    with ProcessPoolExecutor(processes, get_context("spawn"), _start_worker, (os.getpid(),)) as pool:
        try:
            futures = [pool.submit(_run_unless_stopped, task) for task in tasks]
            yield from (future.result() for future in futures)
        except BrokenExecutor:
            raise FaultError("A worker process stopped, perhaps for lack of memory.") from None
        except BaseException:
            stopping.end_children()
            raise


def run_many(
    specs: Sequence[Path], folder: Path, formats: list[str], settings: Sequence[str], workers: Workers
) -> Generator[RunSummary, None, None]:
    pairs = zip(specs, folder_names(specs), strict=True)
    tasks = [partial(run_spec, spec, folder / name, formats, settings, Workers(1)) for spec, name in pairs]
    if workers.cluster:
        yield from _on_cluster(tasks, workers.jobs)
    else:
        yield from _on_this_machine(tasks, workers.jobs)
