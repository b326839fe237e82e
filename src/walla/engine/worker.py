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
from typing import Any, TextIO

from walla.bots.client import IDLE, WorkerStatus
from walla.engine import shutdown
from walla.engine.context import RunContext
from walla.engine.jobs import Job
from walla.engine.loop import BotConnection, Casualties
from walla.errors import WallaError
from walla.processes import end_with_parent

_FINISH_SECONDS = 10.0  # For a worker to end by itself.
_INTERRUPT_SECONDS = 3.0  # For one that is interrupted to clean up.
_OBJECTS_IN_A_JOB = 1_000_000  # About twice as many as Walla itself makes.
_JOBS_TO_FULL_COLLECTION = 30


class Worker:
    """One process, with at most one job at a time."""

    def __init__(self, context: RunContext, requests: int, start: str) -> None:
        processes: Any = multiprocessing.get_context(start)
        self.status: WorkerStatus = processes.RawValue(WorkerStatus)
        self.status.dialogue, self.status.requests = IDLE, requests
        handle, name = tempfile.mkstemp(prefix="walla-", suffix=".stack")
        self.stack, self.stack_path = os.fdopen(handle, errors="replace"), Path(name)
        self.pipe, theirs = processes.Pipe()
        # A forked worker would write again whatever this process's files have buffered.
        inherited = shutdown.flush_files() if start == "fork" else None
        arguments = context, theirs, self.status, self.stack_path, inherited
        self.process = processes.Process(target=_serve, args=arguments)
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            self.process.start()  # Python warns of Arrow's threads, which do survive a fork.
        theirs.close()
        self._deadline = 0.0
        self._seen, self._since = (IDLE, False, 0), 0.0

    def give(self, job: Job[Any], casualties: Casualties, bot_map: dict[str, Any] | None) -> None:
        self.status.finished = 0
        with suppress(OSError):  # If it has died, the supervisor finds out by waiting on it.
            self.pipe.send((job, casualties, bot_map))

    def stuck_for(self) -> float:
        """How long the bot has been in one call, or starting, as far as repeated looks can tell."""
        status, now = self.status, time.monotonic()
        seen = status.dialogue, status.starting, status.calls
        if seen != self._seen or (status.dialogue == IDLE and not status.starting):
            self._seen, self._since = seen, now
        return now - self._since

    def interrupt(self) -> None:
        """Have it write down where it is, clean up and end, even in the middle of a call."""
        if sys.platform != "win32" and self.process.is_alive():
            os.kill(self.process.pid, signal.SIGUSR2)
        self._deadline = time.monotonic() + _INTERRUPT_SECONDS * (sys.platform != "win32")

    def finish(self) -> None:
        """Have it close its connections, clean up and end, once its job is done."""
        with suppress(OSError):
            self.pipe.send(None)
        self._deadline = time.monotonic() + _FINISH_SECONDS

    def wait(self) -> bool:
        """Whether it ends in the time that `interrupt` or `finish` gave it."""
        # `join` would also wait for processes that the bot has forked.
        seconds = self._deadline - time.monotonic()
        return shutdown.wait_until(lambda: not self.process.is_alive(), seconds)

    def kill(self) -> str:
        """End the process and its children. Returns the bot's part of the stack that it left."""
        self.process.kill()
        self.process.join()
        shutdown.end_group(self.process.pid)
        self.pipe.close()
        with self.stack:
            lines = self.stack.read().splitlines()
        self.stack_path.unlink(missing_ok=True)
        frames = [line for line in lines if line.startswith("  File ")]
        ours = [str(Path(__file__).parents[1] / part) for part in ("bots", "config", "engine")]
        own = (k for k, frame in enumerate(frames) if any(part in frame for part in ours))
        depth = next(own, len(frames))
        heading = ["Traceback (most recent call last):"] if depth else []
        return "\n".join(heading + frames[:depth][::-1])


def _serve(
    context: RunContext,
    pipe: Connection,
    status: WorkerStatus,
    stack: Path,
    inherited: list[Any] | None,
) -> None:
    """A worker's whole life. `inherited` is the parent's open files, if the worker was forked."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The supervisor answers Ctrl-C.
    if inherited is not None:
        shutdown.forget_exit_handlers()
    os.chdir(context.project.folder)
    os.dup2(2, 1)  # What a bot prints must not spoil `--json`.
    sys.stdout = sys.stderr = open(2, "w", buffering=1, errors="replace", closefd=False)  # noqa: SIM115
    stack_file = stack.open("w")
    faulthandler.enable(stack_file, all_threads=False)
    if sys.platform == "win32":
        end_with_parent()
    else:
        import resource

        stack.unlink()  # Both ends have it open, and a killed run then leaves nothing behind.
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        _allow_interruption(stack_file, inherited or [])
    with suppress(EOFError, BrokenPipeError):  # The supervisor has gone.
        _do_jobs(context, pipe, status)
    shutdown.wait_for_threads()
    shutdown.clean_up(inherited or [])
    _end_group_if_orphaned()
    # `multiprocessing` now ends its pools, and then would wait for the bot's threads again.
    leave = threading.Timer(shutdown.THREAD_SECONDS, os._exit, [0])
    leave.daemon = True
    leave.start()


def _allow_interruption(stack_file: TextIO, inherited: list[Any]) -> None:
    """Clean up and end on `Worker.interrupt`, or when the supervisor's process has gone."""
    assert sys.platform != "win32"
    os.setsid()  # The bot's child processes join this group, and can be ended together.

    def leave(*_: object) -> None:
        signal.signal(signal.SIGUSR2, signal.SIG_IGN)
        try:
            shutdown.clean_up(inherited)
        finally:
            _end_group_if_orphaned()
            os._exit(1)

    def watch_parent() -> None:
        while not _is_orphaned():
            time.sleep(0.1)
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGUSR2)
        time.sleep(_INTERRUPT_SECONDS)
        _end_group_if_orphaned()

    signal.signal(signal.SIGUSR2, leave)
    faulthandler.register(signal.SIGUSR2, stack_file, all_threads=False, chain=True)
    threading.Thread(target=watch_parent, daemon=True).start()


def _is_orphaned() -> bool:
    parent = multiprocessing.parent_process()
    return parent is not None and parent.pid != os.getppid()


def _end_group_if_orphaned() -> None:
    """With no supervisor to do it, the worker ends the bot's child processes, and itself."""
    if sys.platform != "win32" and _is_orphaned():
        os.killpg(os.getpid(), signal.SIGKILL)


def _do_jobs(context: RunContext, pipe: Connection, status: WorkerStatus) -> None:
    bot = None
    while (given := pipe.recv()) is not None:
        job, casualties, bot_map = given
        try:
            context.use_map(bot_map)
            bot = bot or _connect(context, status)
            bot.casualties = casualties
            pipe.send((job(bot), None))
        except (WallaError, OSError) as error:
            pipe.send((None, error))
        except Exception:
            pipe.send((None, RuntimeError(f"in a worker:\n{traceback.format_exc()}")))
        _collect_garbage()
    if bot:
        bot.close()


def _connect(context: RunContext, status: WorkerStatus) -> BotConnection:
    status.starting = True
    try:
        bot = BotConnection(context, status)
    finally:
        status.starting = False
    gc.freeze()
    gc.set_threshold(_OBJECTS_IN_A_JOB)
    return bot


def _collect_garbage() -> None:
    """A job's dialogues have no cycles, so the search for cycles waits until they are freed."""
    gc.collect(2 if gc.get_count()[2] >= _JOBS_TO_FULL_COLLECTION else 1)
