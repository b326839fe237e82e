"""Crashes and hangs, told apart by where they happened."""

import re
from typing import NamedTuple

from walla.bots.client import TIMED_OUT

_FRAME = re.compile(r'^ *File "(?:.*[/\\])?(.*)", line (\d+),? in (\S+)', re.MULTILINE)
_LIBRARY = re.compile(r'"<|-packages[/\\]|[/\\]lib[/\\]python3|\\Lib\\')
_EXCEPTION = re.compile(r"^[A-Za-z_][\w.]*(?=:|$)", re.MULTILINE)


class Failure(NamedTuple):
    kind: str
    cause: str  # Holds no line number or value, so it outlasts edits to the bot.
    title: str


def read_failure(error: str) -> Failure:
    """What a dialogue's `error` says went wrong."""
    frames = list(_FRAME.finditer(error))
    own = [frame for frame in frames if not _LIBRARY.search(frame[0])] or frames
    function = own[-1][3] if own else ""
    where = f" in {function} ({own[-1][1]}:{own[-1][2]})" if own else ""
    if error.startswith(TIMED_OUT):
        return Failure("hang", "", "Hangs")
    if error.startswith("Traceback") and frames:
        raised = _EXCEPTION.search(error, frames[-1].end())
        name = raised[0] if raised else "an exception"
        return Failure("crash", f"{name} in {function}", f"Crashes with {name}{where}")
    if error.startswith("The bot returned"):
        return Failure("crash", "malformed reply", "Returns something that is not a turn")
    # What follows a colon is the particular case, such as the body of a reply.
    heading = error.partition("\n")[0].partition(": ")[0].rstrip(".")[:100] or "no reason given"
    return Failure("crash", heading, f"Fails: {heading}{where}")
