"""The process in which a bot runs, and the handle by which it is watched."""

import faulthandler
import gc
import multiprocessing
import os
import signal
import sys
import tempfile
import threading
import time
import traceback
import warnings
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from walla.bots.line import BEAT, CALL, FINISHED, IDLE, SPENT, Watch
from walla.engine.jobs import Job
from walla.engine.stage import Stage
from walla.errors import WallaError
from walla.processes import end_with_parent

_GRACE = 1.0  # Seconds.


class Worker:
    """One process, with at most one job at a time."""

    def __init__(self, stage: Stage, spent: int, start: str) -> None:
        context: Any = multiprocessing.get_context(start)
        self.pulse = context.RawArray("q", Watch().pulse)
        self.pulse[SPENT] = spent
        handle, name = tempfile.mkstemp(prefix="walla-", suffix=".stack")
        self.stack, self.stack_path = os.fdopen(handle, errors="replace"), Path(name)
        self.pipe, theirs = context.Pipe()
        arguments = stage, theirs, self.pulse, self.stack_path
        self.process = context.Process(target=_serve, args=arguments)
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            self.process.start()  # Python warns of Arrow's threads, which do survive a fork.
        theirs.close()
        self._seen, self._since = (IDLE, 0), 0.0

    def give(self, job: Job[Any], casualties: dict[int, str]) -> None:
        self.pulse[FINISHED] = 0
        with suppress(OSError):  # If it has died, the supervisor finds out by waiting on it.
            self.pipe.send((job, casualties))

    def stuck_for(self) -> float:
        """How long the bot has been in one call, as far as repeated looks can tell."""
        state, now = (self.pulse[CALL], self.pulse[BEAT]), time.monotonic()
        if state != self._seen or state[0] == IDLE:
            self._seen, self._since = state, now
        return now - self._since

    def abort(self) -> None:
        """Stop it in a way that makes it write down where it was."""
        os.kill(self.process.pid, signal.SIGABRT)
        self.process.join(2)

    def finish(self) -> None:
        """Let it close its connections and leave."""
        with suppress(OSError):
            self.pipe.send(None)
        self.process.join(10)

    def bury(self) -> str:
        """End the process. Returns the bot's part of the stack that it left, if any."""
        self.process.kill()
        self.process.join()
        self.pipe.close()
        with self.stack:
            lines = self.stack.read().splitlines()
        self.stack_path.unlink(missing_ok=True)
        frames = [line for line in lines if line.startswith("  File ")]
        ours = str(Path(__file__).parents[1] / "bots")
        depth = next((k for k, frame in enumerate(frames) if ours in frame), len(frames))
        heading = ["Traceback (most recent call last):"] if depth else []
        return "\n".join(heading + frames[:depth][::-1])


def _serve(stage: Stage, pipe: Connection, shared: Any, stack: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The supervisor answers Ctrl-C.
    os.chdir(stage.project.folder)
    os.dup2(2, 1)  # What a bot prints must not spoil `--json`.
    sys.stdout = sys.stderr = open(2, "w", buffering=1, errors="replace", closefd=False)  # noqa: SIM115
    faulthandler.enable(stack.open("w"), all_threads=False)
    if sys.platform != "win32":
        import resource

        stack.unlink()  # Both ends have it open, and a killed run then leaves nothing behind.
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    end_with_parent()
    pulse: Any = memoryview(shared).cast("B").cast("q")
    line = None
    while (given := pipe.recv()) is not None:
        job, casualties = given
        try:
            if stage.book.crowded:
                if line:
                    line.close()
                line = None
                stage.build()
            if line is None:
                line = stage.line()
                # Each turn makes a few short-lived lists; collecting so often finds nothing.
                gc.freeze()
                gc.set_threshold(50_000)
            pipe.send((job(stage, line, Watch(pulse, casualties)), None))
        except (WallaError, OSError) as error:
            pipe.send((None, error))
        except Exception:
            pipe.send((None, RuntimeError(f"in a worker:\n{traceback.format_exc()}")))
    if line:
        line.close()
    # Python would wait for the bot's own threads, such as a timer, however long they take.
    leave = threading.Timer(_GRACE, os._exit, [0])
    leave.daemon = True
    leave.start()
