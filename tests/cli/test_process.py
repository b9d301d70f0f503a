"""Real processes: the exit status where nothing can be printed, and what a signal leaves behind."""

import json
import os
import queue
import signal
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.support.runs import command, run

pytestmark = pytest.mark.usefixtures("project")
RUN = ("run", "spec.yaml", "-o", "out", "--format", "json")
FULL = ">/dev/full 2>/dev/full"
CLOSED = "<&- >&- 2>&-"
PATIENCE = 120  # seconds after which a test gives up


def status(redirection, *arguments, **options):
    shell = ["sh", "-c", f'exec "$@" {redirection}', "sh"]
    return subprocess.run([*shell, *command(*arguments)], timeout=PATIENCE, **options).returncode


@pytest.mark.parametrize(
    ("redirection", "arguments", "expected"),
    [
        (FULL, RUN, 0),
        (CLOSED, (*RUN, "--format", "json,pdf"), 0),
        (FULL, (*RUN, "--log", "json", "--set", "acceptance=[{metric: auc, min: 0.99}]"), 1),
        (FULL, (*RUN, "--set", "seed=none"), 2),
        (FULL, ("run", "--no-such-option"), 2),
        (FULL, ("check", "spec.yaml"), 3),
        (CLOSED, ("--help",), 3),
    ],
)
def test_the_status_is_the_commands_own_where_nothing_can_be_printed(redirection, arguments, expected):
    assert status(redirection, *arguments) == expected
    assert Path("out/results.json").exists() == (expected < 2)


def test_a_reader_that_has_gone_does_not_fail_a_run():
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe:
        assert status("", *RUN, stdout=pipe, stderr=pipe) == 0
    assert json.loads(Path("out/results.json").read_text())["verdict"] == "no_criteria"


@pytest.fixture
def start(project):
    """Start a command with a temporary folder of its own."""
    started = []
    (project / "temporary").mkdir()

    def default_signals():
        for each in (signal.SIGINT, signal.SIGHUP):
            signal.signal(each, signal.SIG_DFL)

    def starting(arguments):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "start_new_session": True}
        environment = os.environ | {"TMPDIR": str(project / "temporary")}
        started.append(subprocess.Popen(arguments, env=environment, preexec_fn=default_signals, **options))
        return started[-1]

    yield starting
    for process in started:
        if not process.stdout.closed:
            os.killpg(process.pid, signal.SIGKILL)
            process.communicate()


def ending(process):
    """The status and the output. Workers share the pipe, so it ends only when the last of them has."""
    output, _ = process.communicate(timeout=PATIENCE)
    return process.returncode, output


def left_behind():
    temporary = [path for path in Path("temporary").iterdir() if "jinja" not in path.name]
    return temporary + list(Path().glob("out/**/.reportgen-*"))


@pytest.fixture
def stalled():
    """Makes spec.yaml download from a server that never answers. Gives a queue with an item for each request."""
    requests = queue.Queue()
    finished = threading.Event()

    class Stalling(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.put(self.path)
            finished.wait()

    with ThreadingHTTPServer(("127.0.0.1", 0), Stalling) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        Path("quick.yaml").write_text(Path("spec.yaml").read_text())
        Path("spec.yaml").write_text(f"extends: quick.yaml\ndata: http://127.0.0.1:{server.server_port}/people.csv\n")
        yield requests
        finished.set()
        server.shutdown()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_a_stopped_run_leaves_nothing_and_dies_of_the_signal(start, stalled, number):
    process = start(command("run", "spec.yaml", "-o", "out"))
    stalled.get(timeout=PATIENCE)
    assert left_behind()
    process.send_signal(number)
    assert ending(process) == (-number, "")
    assert not left_behind()
    assert not Path("out").exists()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_the_workers_of_a_stopped_batch_tidy_up_and_end(start, stalled, number):
    Path("other.yaml").write_text("extends: spec.yaml\n")
    process = start(command("run", "quick.yaml", "spec.yaml", "other.yaml", "-o", "out", "--jobs", "2"))
    for _ in range(2):
        stalled.get(timeout=PATIENCE)
    process.send_signal(number)
    assert ending(process)[0] == -number
    assert not left_behind()
    assert [path.name for path in Path("out").iterdir()] == ["quick"]


ENDLESS_WORK = """
import os, time
from reportgen.pipeline import stopping
from reportgen.study import parallel

def work(item, parent=os.getpid()):
    if os.getpid() != parent:
        print("working", flush=True)
        time.sleep(600)
    time.sleep(0.1)

stopping.listen()
parallel.Workers(2).map(work, range(100), "work", 1)
"""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_the_workers_of_one_run_end_with_it(start, number):
    process = start([sys.executable, "-c", ENDLESS_WORK])
    assert "working" in process.stdout.readline()
    process.send_signal(number)
    assert ending(process)[0] == -number


STOP_WHILE_WRITING = """
import os, signal
from reportgen import cli
from reportgen.pipeline import output

write = output.write_durably
output.write_durably = lambda *arguments: (os.kill(os.getpid(), signal.SIGTERM), write(*arguments))
cli.main()
"""


def test_a_stop_while_writing_waits_for_the_report_and_its_history(start):
    process = start([sys.executable, "-c", STOP_WHILE_WRITING, *RUN, "--set", "history=past", "--set", "period=2026"])
    assert ending(process)[0] == -signal.SIGTERM
    assert Path("out/results.json").read_bytes() == Path("past/2026.json").read_bytes()
    assert not left_behind()


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_finished_run_leaves_no_temporary_folder(start, jobs):
    assert ending(start(command("run", "spec.yaml", "--jobs", jobs)))[0] == 0
    assert not left_behind()


def test_the_python_api_leaves_signals_alone():
    before = list(map(signal.getsignal, (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)))
    run().write("out", "json")
    assert list(map(signal.getsignal, (signal.SIGTERM, signal.SIGINT, signal.SIGHUP))) == before
