"""How many Python bots may be live at once."""

import gc
import os

MANY, FEW = 4096, 32
_TRIAL = 2 * FEW  # Dialogues.
_SHARED = 4  # Files that bots may open once for all, such as a log.


class Room:
    """Many make for quick steps. But bots that each hold a file or a connection would use up
    what the system or a database allows, so there are few until it is seen that they do not."""

    def __init__(self) -> None:
        self.before = self.collected = _free_descriptor()
        self.held = self.ended = 0

    @property
    def capacity(self) -> int:
        return MANY if self.ended >= _TRIAL and self.held <= _SHARED else FEW

    def look(self) -> None:
        """Call after the bots have had a turn."""
        free = _free_descriptor()
        self.held = max(self.held, free - self.before)
        if free > self.collected + 2 * FEW:  # A bot that refers to itself waits for this.
            gc.collect()
            self.collected = _free_descriptor()


def _free_descriptor() -> int:
    """The lowest, which rises with the number of open files."""
    descriptor = os.open(os.devnull, os.O_RDONLY)
    os.close(descriptor)
    return descriptor
