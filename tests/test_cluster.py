"""A real Dask cluster, in a network of its own, since Dask may look for an outside route."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from form_bots import SLOTS, FormBot, config

import walla

ADDRESS = "127.0.0.1:8786"
OWN_NETWORK = [
    "unshare",
    "--net",
    "--map-root-user",
    "sh",
    "-c",
    'ip link set lo up && exec "$@"',
    "-",
]
BOT = """
import time
from form_bots import FormBot

def make():
    time.sleep(0.002)
    return FormBot()
"""


def test_a_cluster_gives_the_same_dialogues_though_a_worker_is_killed():
    pytest.importorskip("distributed")
    if not shutil.which("unshare") or subprocess.run([*OWN_NETWORK, "true"]).returncode:
        pytest.skip("needs a network namespace")
    Path("paced.py").write_text(BOT)
    slots = "".join(f"[slots.{slot}]\nvalues = {values}\n" for slot, values in SLOTS.items())
    Path("walla.toml").write_text(f'[bot]\npython = "paced:make"\n{slots}')
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parent)}
    subprocess.run(
        [*OWN_NETWORK, sys.executable, __file__], env=environment, check=True, timeout=400
    )
    here = walla.run(config(0.1), n=1000, bot=FormBot, jobs=1)
    assert list(walla.Store("far")) == list(here.store)


def run_and_kill_a_worker():
    quiet = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = ["dask", "worker", ADDRESS, "--host", "127.0.0.1", "--nthreads", "1", *quiet]
    commands = [
        ["dask", "scheduler", "--host", ADDRESS, *quiet],
        worker,
        [*worker, "--no-nanny"],
        ["walla", "run", "-n", "1000", "--cluster", ADDRESS, "--out", "far"],
    ]
    *_, victim, run = processes = [subprocess.Popen([sys.executable, "-m", *c]) for c in commands]
    try:
        while len(list(Path("far/dialogues").glob("0*"))) < 4 and run.poll() is None:
            time.sleep(0.02)
        victim.kill()
        assert len(walla.Store("far")) < 4000
        assert run.wait() == 0
    finally:
        for process in reversed(processes):
            process.terminate()
            process.wait()


if __name__ == "__main__":
    run_and_kill_a_worker()
