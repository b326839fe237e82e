"""What workers and their helper processes share."""

import multiprocessing
import os
import sys
import threading

# Forking spares each process the start of Python and its imports, but is safe only on Linux.
START = "fork" if sys.platform == "linux" else "spawn"


def cores() -> int:
    """How many this process may use."""
    allowed = getattr(os, "sched_getaffinity", None)
    return len(allowed(0)) if allowed else os.cpu_count() or 1


def end_with_parent() -> None:
    """Have this process end when the one that started it does, even if that was killed."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
