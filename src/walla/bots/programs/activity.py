"""What a program and its children are doing, from the system calls that they are blocked in.

Linux shows those in /proc, as proc_pid_syscall(5) describes.
"""

import os
import platform
import struct
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

# By processor, the numbers of the system calls that matter here.
_CALLS = {
    "x86_64": {
        0: "read", 19: "read", 275: "read", 7: "poll", 271: "ppoll", 23: "select", 270: "select",
        232: "epoll", 281: "epoll", 441: "epoll2", 34: "idle", 61: "idle", 128: "idle",
        130: "idle", 202: "idle", 247: "idle",
    },
    "aarch64": {
        63: "read", 65: "read", 76: "read", 73: "ppoll", 72: "select", 22: "epoll", 441: "epoll2",
        95: "idle", 98: "idle", 133: "idle", 137: "idle", 260: "idle",
    },
}.get(platform.machine(), {})  # fmt: skip
_MOST_POLLED = 1024  # File descriptors.
_DISTANT_TIMER = 5000  # Milliseconds. Runtimes set such timers for their own housekeeping.


class Activity(Enum):
    WORKING = auto()  # It is not ready for input.
    WAITING = auto()  # Only input can wake it.
    RESTING = auto()  # It is ready for input, and has only a distant timer besides.
    UNCLEAR = auto()  # It is ready for input, but may have more to say. Or the system cannot tell.


class _Thread(NamedTuple):
    wants_input: bool = False
    busy: bool = False  # It runs, or will soon be woken by a timer or the network.
    distant_timer: bool = False


def activity(pid: int, input_name: str) -> Activity:
    """`input_name` is what the program's standard input is called in /proc/PID/fd."""
    try:
        # Threads are not all seen at one instant, so work that passes between two can be missed.
        first = _activity(pid, input_name)
        if first is Activity.WORKING or _activity(pid, input_name) is first:
            return first
    except (FileNotFoundError, ProcessLookupError):  # A thread has just ended.
        return Activity.WORKING if Path("/proc/self/syscall").exists() else Activity.UNCLEAR
    except OSError:
        return Activity.UNCLEAR
    return Activity.WORKING


def descendants(pid: int) -> list[int]:
    """The process's children, theirs, and so on. None where the system does not list them."""
    found = []
    with suppress(OSError):
        for thread in Path(f"/proc/{pid}/task").iterdir():
            for child in map(int, (thread / "children").read_text().split()):
                found += [child, *descendants(child)]
    return found


def _activity(pid: int, input_name: str) -> Activity:
    if not _CALLS:
        return Activity.UNCLEAR
    threads = [
        _thread(folder, input_name)
        for process in (pid, *descendants(pid))
        for folder in Path(f"/proc/{process}/task").iterdir()
    ]
    if not any(thread.wants_input for thread in threads):
        return Activity.WORKING
    if any(thread.busy for thread in threads):
        return Activity.UNCLEAR
    return Activity.RESTING if any(t.distant_timer for t in threads) else Activity.WAITING


def _thread(folder: Path, input_name: str) -> _Thread:
    number, *rest = (folder / "syscall").read_text().split()
    if number == "-1":  # Outside any system call: it has ended, or waits for a page of memory.
        return _Thread(busy=(folder / "stat").read_text().rpartition(") ")[2][0] != "Z")
    call = None if number == "running" else _CALLS.get(int(number))
    if call is None or call == "idle":
        return _Thread(busy=call is None)
    descriptors, timeout = _awaited(folder, call, [int(word, 16) for word in rest])
    names = [str((folder / "fd" / str(descriptor)).readlink()) for descriptor in descriptors]
    on_network = any(name.startswith("socket:") and _is_network(folder, name) for name in names)
    return _Thread(
        wants_input=input_name in names or "/dev/tty" in names,
        busy=on_network or 0 <= timeout < _DISTANT_TIMER,
        distant_timer=timeout >= _DISTANT_TIMER,
    )


def _awaited(folder: Path, call: str, arguments: list[int]) -> tuple[list[int], int]:
    """The file descriptors that a call waits on, and its time limit in milliseconds, or -1."""
    if call == "read":
        return arguments[:1], -1
    if call in ("epoll", "epoll2"):
        lines = (folder / "fdinfo" / str(arguments[0])).read_text().splitlines()
        watched = [int(line.split()[1]) for line in lines if line.startswith("tfd:")]
        return watched, _signed(arguments[3]) if call == "epoll" else _pointed_limit(arguments[3])
    if call == "select":
        count = min(arguments[0], _MOST_POLLED)
        mask = _memory(folder, arguments[1], (count + 7) // 8) if arguments[1] else b""
        bits = int.from_bytes(mask, "little")
        return [k for k in range(count) if bits >> k & 1], _pointed_limit(arguments[4])
    entries = _memory(folder, arguments[0], 8 * min(arguments[1], _MOST_POLLED))
    polled = [fd for fd, _, _ in struct.iter_unpack("ihh", entries) if fd >= 0]
    return polled, _signed(arguments[2]) if call == "poll" else _pointed_limit(arguments[2])


def _signed(argument: int) -> int:
    return int.from_bytes((argument & 0xFFFFFFFF).to_bytes(4), signed=True)


def _pointed_limit(pointer: int) -> int:
    """A time limit that is given by a pointer is taken to be short. A null pointer is none."""
    return 0 if pointer else -1


def _memory(folder: Path, address: int, size: int) -> bytes:
    with (folder / "mem").open("rb", buffering=0) as memory:
        return os.pread(memory.fileno(), size, address)


def _is_network(folder: Path, name: str) -> bool:
    """Runtimes use local socket pairs to wake their own threads, and to talk to their children."""
    return name.removeprefix("socket:[").removesuffix("]") not in _unnamed_sockets(folder)


def _unnamed_sockets(folder: Path) -> Iterator[str]:
    for line in (folder / "net" / "unix").read_text(errors="replace").splitlines():
        if len(fields := line.split()) == 7:  # The seventh is the inode, and an eighth the name.
            yield fields[6]
