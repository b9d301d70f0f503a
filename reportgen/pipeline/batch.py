"""Many specs in one call, with an index page."""

import os
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any
from urllib.parse import quote

from markupsafe import Markup

from reportgen.document.words import status_words
from reportgen.errors import FaultError, missing_extra
from reportgen.formats import Formats, printable
from reportgen.pipeline import output, stopping
from reportgen.pipeline.job import Ending, run_spec
from reportgen.render import html, pdf
from reportgen.render.brand import Brand
from reportgen.render.fonts import FAMILY, bundled_faces, font_css
from reportgen.results.metrics import by_construction
from reportgen.study.parallel import Workers, end_with_parent

Task = Callable[[], Ending]


def folder_names(specs: Sequence[Path]) -> list[str]:
    """Each spec's name, led by as many of its folders as tell it from the others."""
    parts = [(*spec.resolve().parent.parts[1:], spec.stem) for spec in specs]
    names = [spec.stem for spec in specs]
    for depth in range(2, max(map(len, parts)) + 2):
        counts = Counter(map(str.casefold, [*names, "index.html"]))
        for i, name in enumerate(names):
            if counts[name.casefold()] > 1:
                twins = [other for other in parts if [p.casefold() for p in other] == [p.casefold() for p in parts[i]]]
                names[i] = (
                    "-".join(parts[i][-depth:]) if len(twins) == 1 and depth <= len(parts[i]) else f"{name}-{i + 1}"
                )
    return names


@contextmanager
def on_cluster(address: str | None) -> Iterator[None]:
    """Point joblib at a Dask scheduler for the length of the block."""
    if address is None:
        yield
        return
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


def _run_in(directory: Path, task: Task) -> Ending:
    os.chdir(directory)  # a worker has a working folder of its own, and paths in --set are relative to the caller's
    return task()


def _on_cluster(tasks: Sequence[Task], jobs: int | None) -> Iterator[Ending]:
    from joblib import Parallel, delayed

    calls = (delayed(_run_in)(Path.cwd(), task) for task in tasks)
    yield from Parallel(jobs or -1, return_as="generator", batch_size=1)(calls)


def _start_worker(parent: int) -> None:
    end_with_parent(parent)
    stopping.listen()


def _run_unless_stopped(task: Task) -> Ending:
    try:
        stopping.raise_if_stopped()
        return task()
    except stopping.Stopped:  # the pool would report it, and hand out the next task
        pdf.remove_font_copies()
        stopping.pass_on()
        raise


def _on_this_machine(tasks: Sequence[Task], jobs: int | None) -> Iterator[Ending]:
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
) -> Generator[Ending, None, None]:
    pairs = zip(specs, folder_names(specs), strict=True)
    tasks = [partial(run_spec, spec, folder / name, formats, settings, Workers(1)) for spec, name in pairs]
    if workers.cluster:
        yield from _on_cluster(tasks, workers.jobs)
    else:
        yield from _on_this_machine(tasks, workers.jobs)


def write_index(folder: Path, endings: Sequence[Ending]) -> Path:
    rows = [
        {
            "ending": ending,
            "name": Path(ending.spec).name,
            "problem": {2: "Refused", 3: "Fault"}.get(ending.status),
            "measures": {
                k: None if by_construction(k, ending.headline.get("role")) else ending.headline.get(k)
                for k in ("auc", "calibration_slope", "observed_expected")
            },
            "links": {
                path.name: quote(os.fsencode(f"{path.parent.name}/{path.name}"))
                for path in ending.paths
                if not path.name.startswith("figure")
            },
        }
        for ending in sorted(endings, key=lambda ending: (-ending.status, ending.verdict != "warn"))
    ]
    context = {
        "family": FAMILY,
        "colour": Brand.colour,
        "fonts": Markup(font_css(bundled_faces("woff2"))),
        "words": status_words(),
    }
    page = html.built_in().get_template("index.html.j2").render(rows=rows, show=Formats(), **context)
    return output.replace_set(folder, {"index.html": printable(page).encode()}).paths[0]
