"""A bot's search of its table, for the values that it has heard."""

from collections.abc import Iterable
from itertools import islice

from walla.state.database import Database
from walla.state.tracker import SlotTracker
from walla.state.values import SlotValue

MANY = 4  # Matches are counted up to this.


class Search:
    """It keeps to one entity while that fits, and moves on when asked for alternatives."""

    __slots__ = ("count", "database", "entity", "is_new", "limits", "slots")

    def __init__(self, database: Database | None, slots: Iterable[str]) -> None:
        """Only values for `slots` narrow the search."""
        self.database = database
        self.slots = [slot for slot in slots if slot in database.columns] if database else []
        self.limits: dict[str, SlotValue] | None = None  # None until the first search.
        self.count = 0
        self.entity: int | None = None  # The one to offer. It stays when a later search fails.
        self.is_new = False  # The entity is not the one from the turn before.

    def update(self, tracker: SlotTracker) -> None:
        """Call after each user turn."""
        if self.database is None or not self.slots:
            return
        heard = tracker.values
        limits = {s: heard[s] for s in self.slots if s in heard and heard[s].specific}
        self.is_new, first = False, self.entity or 0
        if limits == self.limits:
            if "alternatives" not in tracker.user.roles:
                return
            first += 1
        found = list(islice(self.database.matches(limits, first), MANY))
        if found:
            self.is_new = found[0] != self.entity or self.count == 0
            self.entity = found[0]
        self.limits, self.count = limits, len(found)
