"""A real Dask scheduler with two worker processes, on loopback."""

import json
import subprocess
import sys
import time
from pathlib import Path

from distributed import Client, LocalCluster

from tests.support.runs import command


def test_a_cluster_gives_the_same_numbers_although_a_worker_is_killed(project, invoke):
    Path("spec.yaml").write_text(
        Path("spec.yaml").read_text() + "  select: backward\ndiagnostics: {bootstrap: {resamples: 500}}\n"
    )
    Path("second.yaml").write_text("extends: spec.yaml\ndiagnostics: {bootstrap: false, cross_validation: true}")
    for name in ("spec", "second"):
        invoke("run", f"{name}.yaml", "--format", "json", "--jobs", 1, "-o", f"alone/{name}")
    with (
        LocalCluster(
            n_workers=0, host="127.0.0.1", dashboard_address=None, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}
        ) as cluster,
        Client(cluster) as client,
    ):
        address = cluster.scheduler_address
        start = [
            sys.executable,
            "-m",
            "distributed.cli.dask_worker",
            address,
            "--nthreads",
            "1",
            "--no-nanny",
            "--no-dashboard",
        ]
        workers = [
            subprocess.Popen([*start, "--host", "127.0.0.1", "--name", str(i)], cwd="/", stderr=subprocess.DEVNULL)
            for i in range(2)
        ]
        try:
            client.wait_for_workers(2, timeout=120)
            running = subprocess.Popen(
                command("run", "spec.yaml", "-q", "--format", "json", "--cluster", address, "-o", "one")
            )
            first = next(
                key for key, worker in client.scheduler_info()["workers"].items() if str(worker["name"]) == "0"
            )
            while running.poll() is None and not client.processing()[first]:
                time.sleep(0.01)
            assert running.poll() is None
            workers[0].kill()
            assert running.wait(240) == 0
            many = command(
                "run", "spec.yaml", "second.yaml", "-q", "--format", "json", "--cluster", address, "-o", "many"
            )
            assert subprocess.run(many, timeout=240).returncode == 0
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    for spread, alone in (("one", "spec"), ("many/spec", "spec"), ("many/second", "second")):
        assert (
            json.loads(Path(spread, "results.json").read_text())["tables"]
            == json.loads(Path("alone", alone, "results.json").read_text())["tables"]
        )
