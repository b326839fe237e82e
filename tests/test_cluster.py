"""A real Dask cluster, in a network of its own, since Dask may look for an outside route."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from form_bots import PYTHONPATH, SLOTS, FormBot, config

import walla
from walla.demo import FLIGHTS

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
TEXT_BOT = {"bot.python": "walla.demo.text_flights:TextFlightBot", "bot.level": "text"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Where one cluster has made two runs: "far", which lost a worker, and "words"."""
    folder = tmp_path_factory.mktemp("cluster")
    pytest.importorskip("distributed")
    if not shutil.which("unshare") or subprocess.run([*OWN_NETWORK, "true"]).returncode:
        pytest.skip("needs a network namespace")
    (folder / "paced.py").write_text(BOT)
    slots = "".join(f"[slots.{slot}]\nvalues = {values}\n" for slot, values in SLOTS.items())
    (folder / "walla.toml").write_text(f'[bot]\npython = "paced:make"\n{slots}')
    environment = os.environ | {"PYTHONPATH": PYTHONPATH}
    command = [*OWN_NETWORK, sys.executable, __file__]
    subprocess.run(command, cwd=folder, env=environment, check=True, timeout=400)
    return folder


def test_a_cluster_gives_the_same_dialogues_though_a_worker_is_killed(folder):
    here = walla.run(config(0.1), n=1000, bot=FormBot, jobs=1)
    assert list(walla.Store(folder / "far")) == list(here.store)


def test_a_run_on_a_cluster_gets_the_bot_s_map(folder):
    far = walla.Store(folder / "words")
    assert far.manifest.about["map"]["prompts"]
    mapped, unmapped = (
        list(walla.run(walla.load_project(FLIGHTS, TEXT_BOT | changes), n=25, jobs=1).store)
        for changes in ({}, {"diagnosis.budget": 0})
    )
    assert list(far) == mapped != unmapped


def run_on_a_cluster():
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
        walla.run(walla.load_project(FLIGHTS, TEXT_BOT), n=25, cluster=ADDRESS, out="words")
    finally:
        for process in reversed(processes):
            process.terminate()
            process.wait()


if __name__ == "__main__":
    run_on_a_cluster()
