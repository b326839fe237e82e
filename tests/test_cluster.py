"""A real Dask cluster on this machine, started as users start theirs."""

import os
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from form_bots import FormBot, config

import walla

pytest.importorskip("distributed")

BOT = """
import os, time
from form_bots import FormBot

def make():
    time.sleep(0.002)
    return FormBot()
"""


@pytest.fixture
def cluster():
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    dask = [sys.executable, "-m", "dask"]
    quiet = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = [
        *dask,
        "worker",
        address,
        "--host",
        "127.0.0.1",
        "--nthreads",
        "1",
        "--no-nanny",
        *quiet,
    ]
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parent)}
    commands = [[*dask, "scheduler", "--host", address, *quiet], worker, worker]
    processes = [subprocess.Popen(words, env=environment) for words in commands]
    yield address, processes[1:]
    for process in processes:
        process.kill()
        process.wait()


def test_a_cluster_gives_the_same_dialogues_though_a_worker_is_killed(cluster):
    address, workers = cluster
    Path("paced.py").write_text(BOT)
    left_at_kill = []

    def kill_halfway():
        deadline = time.monotonic() + 120
        while len(list(Path("far/dialogues").glob("0*"))) < 3 and time.monotonic() < deadline:
            time.sleep(0.02)
        workers[0].kill()
        left_at_kill.append(4000 - len(walla.Store("far")))

    killer = threading.Thread(target=kill_halfway)
    killer.start()
    far = walla.run(config(0.1, bot={"python": "paced:make"}), n=1000, out="far", cluster=address)
    killer.join()
    assert left_at_kill[0] > 0
    assert list(far.store) == list(walla.run(config(0.1), n=1000, bot=FormBot, jobs=1).store)
