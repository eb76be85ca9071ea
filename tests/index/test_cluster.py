import json
import subprocess
import sys
from contextlib import ExitStack, suppress

import pytest
from archives import contents, wait_until, write_long

import soundalike as sa

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The address of a real scheduler on loopback, and its two worker processes."""
    folder = tmp_path_factory.mktemp("cluster")
    with ExitStack() as running:

        def start(program, *arguments):
            common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            command = [sys.executable, "-m", f"distributed.cli.dask_{program}", *common, *arguments]
            process = running.enter_context(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL))
            running.callback(process.kill)
            return process

        def address():
            with suppress(OSError, ValueError):
                return json.loads((folder / "scheduler.json").read_text())["address"]

        start("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        workers = [start("worker", "--scheduler-file", "scheduler.json", "--nthreads", "1", "--no-nanny") for _ in "ab"]
        wait_until(address)
        with distributed.Client(address()) as client:
            client.wait_for_workers(2, timeout=120)
        yield address(), workers


def test_a_cluster_gives_the_local_result_even_if_a_worker_is_killed(cluster, scenes, tmp_path, cli):
    address, workers = cluster
    write_long(scenes / "a-long.wav", 1500)
    cli.ok("index", scenes, "-m", "mfcc", "--index", tmp_path / "local.db")
    cli.ok("index", scenes, "-m", "mfcc", "--index", tmp_path / "cluster.db", "--scheduler", address)
    assert contents(tmp_path / "cluster.db") == contents(tmp_path / "local.db")
    with sa.Index(scenes, tmp_path / "killed.db") as index:
        update = index.update("mfcc", scheduler=address, progress=lambda *_: workers[0].kill())
    assert (update.analysed, workers[0].wait() != 0) == (10, True)
    assert contents(tmp_path / "killed.db") == contents(tmp_path / "local.db")


def test_a_malformed_address_gets_one_line(scenes, cli):
    assert "no Dask scheduler" in cli.error("index", scenes, "-m", "mfcc", "--scheduler", "nonsense://")
