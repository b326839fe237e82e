"""What benchmarks share. Each module has `measure(scale, scratch)`, which yields `Figure`s."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

SCALES = ("small", "medium", "large")  # 100, 10,000 and 1,000,000 dialogues, where practical.


@dataclass
class Figure:
    """Walla's result beside a peer's, a baseline or a limit, in one unit and from one run."""

    what: str
    walla: float
    unit: str
    against: str
    theirs: float


def corpus(name):
    """The path of a public corpus's archive, or None if it is not here."""
    folder = os.environ.get("WALLA_CORPORA", Path(__file__).parents[2] / "shared" / "corpora")
    return path if (path := Path(folder) / name).exists() else None


def seconds(work, repeats=3):
    """The quickest of several tries, which is the one least disturbed by the machine."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def command(*arguments, cwd=None):
    """Run `walla` as users do. Returns what it printed."""
    words = [sys.executable, "-m", "walla", *map(str, arguments)]
    done = subprocess.run(words, cwd=cwd, capture_output=True, encoding="utf-8")
    if done.returncode > 1:
        raise RuntimeError(done.stderr)
    return done.stdout


@contextmanager
def one_core():
    """Keep this process, and those that it starts, to one core, where the system allows."""
    if not hasattr(os, "sched_setaffinity"):
        yield
        return
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)
