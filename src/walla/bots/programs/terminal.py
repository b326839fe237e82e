"""One run of a program on a pseudo-terminal, where it prints as promptly as for a person."""

import fcntl
import os
import re
import select
import signal
import subprocess
import tempfile
import termios
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from walla.bots.programs.activity import Activity, activity, descendants

_SIZE = (50, 1000)  # Rows and columns. Wide, so that no sentence is wrapped.
_LONGEST_LINE = 4000  # Bytes. A terminal's line holds 4,095.
_END_SECONDS = 0.5  # For a program to end by itself, once its input has.
_ERROR_BYTES = 8000
_ENVIRONMENT = {"TERM": "dumb", "NO_COLOR": "1", "PYTHONUNBUFFERED": "1"}
_PYTHON = re.compile(r"(.*/)?python[\d.]*|.*\.py")


class Terminal:
    """Standard error is kept apart, so that a program's log is not taken for its words."""

    def __init__(self, command: Sequence[str], folder: Path) -> None:
        self.screen, self._device = os.openpty()
        os.set_blocking(self.screen, False)
        modes = termios.tcgetattr(self._device)
        modes[3] &= ~termios.ECHO
        termios.tcsetattr(self._device, termios.TCSANOW, modes)
        termios.tcsetwinsize(self._device, _SIZE)
        # With a terminal for input, Python's `input` would write its prompt to standard error.
        piped = any(map(_PYTHON.fullmatch, command))
        self._input, self._keyboard = os.pipe() if piped else (self._device, self.screen)
        os.set_blocking(self._keyboard, False)
        self._input_name = (
            f"pipe:[{os.fstat(self._input).st_ino}]" if piped else os.ttyname(self._device)
        )
        self._errors = tempfile.TemporaryFile("a+b")  # noqa: SIM115
        self._errors_seen = 0
        try:
            self.process = subprocess.Popen(
                command, stdin=self._input, stdout=self._device, stderr=self._errors, cwd=folder,
                env=os.environ | _ENVIRONMENT, start_new_session=True, preexec_fn=_take_terminal,
            )  # fmt: skip
        except OSError:
            self._release()
            raise

    def type(self, line: str) -> None:
        """Control characters would be keys, such as Enter or Ctrl-C, so they become spaces."""
        data = re.sub(r"[\x00-\x1f\x7f]", " ", line).encode(errors="replace")[:_LONGEST_LINE]
        with suppress(BlockingIOError):  # It has stopped reading, which its turn will show.
            os.write(self._keyboard, data.decode(errors="ignore").encode() + b"\n")

    def read(self) -> bytes:
        """Some of what it has printed since the last call. Empty if there is nothing."""
        try:
            return os.read(self.screen, 1 << 16)
        except OSError:  # Nothing is there yet, or the terminal has been hung up.
            return b""

    def activity(self) -> Activity:
        unread = select.poll()
        unread.register(self._input, select.POLLIN)
        if any(events & select.POLLIN for _, events in unread.poll(0)):
            return Activity.WORKING
        return activity(self.process.pid, self._input_name)

    def prompt_on_standard_error(self) -> bytes:
        """A new, unfinished line there is a prompt, as from a shell's `read -p`."""
        size = os.fstat(self._errors.fileno()).st_size
        start, self._errors_seen = max(self._errors_seen, size - _ERROR_BYTES), size
        return os.pread(self._errors.fileno(), size - start, start).rpartition(b"\n")[2]

    def standard_error(self) -> str:
        """The last of it."""
        start = max(os.fstat(self._errors.fileno()).st_size - _ERROR_BYTES, 0)
        return os.pread(self._errors.fileno(), _ERROR_BYTES, start).decode(errors="replace")

    def close(self) -> None:
        """End its input, give it a moment to tidy up, and then end it and all that it started."""
        running = self.process.poll() is None
        children = descendants(self.process.pid) if running else []
        if self._keyboard == self.screen:
            with suppress(OSError):
                os.write(self.screen, b"\x04")  # Ctrl-D.
        else:
            os.close(self._keyboard)
            self._keyboard = self.screen
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(_END_SECONDS)
        for target in (-self.process.pid, *children):  # A negative id is its process group.
            with suppress(ProcessLookupError, PermissionError):
                os.kill(target, signal.SIGKILL)
        self.process.wait()
        self._release()

    def _release(self) -> None:
        for descriptor in {self.screen, self._device, self._input, self._keyboard}:
            os.close(descriptor)
        self._errors.close()


def _take_terminal() -> None:
    """In the child. It is then hung up on if Walla is killed."""
    fcntl.ioctl(1, termios.TIOCSCTTY, 0)
