"""Ending a worker as Python ends a program, and ending the processes that its bot started.

`multiprocessing` leaves a forked process by `os._exit`, which runs no exit handler and drops
whatever files have buffered.
"""

import atexit
import gc
import gzip
import io
import logging
import os
import signal
import stat
import sys
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import Any

THREAD_SECONDS = 1.0  # For the bot's threads, and again for its child processes, to finish.

_FILES = {io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom, gzip.GzipFile}


def flush_files() -> list[Any]:
    """Flush every file on disk that this process has open for writing, and return them."""
    gc.unfreeze()
    flushed = []
    for file in [each for each in gc.get_objects() if type(each) in _FILES]:
        with suppress(Exception):  # It may be closed, or held in memory.
            # Flushing a pipe or a socket could block.
            if file.writable() and stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                file.flush()
                flushed.append(file)
    return flushed


def forget_exit_handlers() -> None:
    """In a forked process. The parent's handlers would delete what the parent still uses."""
    atexit._clear()
    atexit.register(logging.shutdown)
    finalize: Any = weakref.finalize  # It has a list of its own, which `tempfile` uses.
    finalize._registry.clear()
    finalize._registered_with_atexit = False


def wait_for_threads() -> None:
    """Python would wait however long they take, and a bot may have set a timer for an hour."""
    others = [t for t in threading.enumerate() if not t.daemon and t != threading.current_thread()]
    wait_until(lambda: not any(thread.is_alive() for thread in others), THREAD_SECONDS)


def clean_up(inherited: list[Any]) -> None:
    """Run exit handlers and flush files. The `inherited` files are the parent's to close."""
    flush_files()  # First, in case a handler never returns.
    atexit._run_exitfuncs()
    for file in flush_files():
        if type(file) is gzip.GzipFile and file not in inherited:
            file.close()  # Only this writes its last bytes.


def end_group(leader: int) -> None:
    """End what is left of a worker's process group: first by asking, and then by force."""
    if sys.platform == "win32":
        return

    def reaches(number: int) -> bool:
        try:
            os.killpg(leader, number)
        except (ProcessLookupError, PermissionError):  # macOS refuses to signal zombies.
            return False
        return True

    if reaches(signal.SIGTERM) and not wait_until(lambda: not reaches(0), THREAD_SECONDS):
        reaches(signal.SIGKILL)


def wait_until(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not (met := condition()) and time.monotonic() < deadline:
        time.sleep(0.005)
    return met
