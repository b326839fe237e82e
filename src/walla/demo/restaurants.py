"""A bot that searches any table of entities, offers one, and answers questions about it."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from walla import Act
from walla.dialogue.kinds import fold
from walla.tables.reader import heading, read_table

FEW = 3  # With no more matches than this, it offers one without asking further.
MOST_NO_MATCHES = 4  # For one search, before it stops repeating itself and hangs up.


class Table:
    def __init__(self, path: str, key: str, search: tuple[str, ...]) -> None:
        rows = [row for _, row in read_table(Path(path), [key, *search])]
        self.rows = [{heading(column): cell for column, cell in row.items()} for row in rows]
        self.having: dict[tuple[str, str], set[int]] = {}
        for slot in search:
            numbers = defaultdict[Any, list[int]](list)
            for number, row in enumerate(rows):
                numbers[row.get(slot)].append(number)
            numbers.pop(None, None)
            for value, found in numbers.items():
                self.having.setdefault((slot, fold(value)), set()).update(found)

    def find(self, wanted: dict[str, Any]) -> Sequence[int]:
        limits = [(slot, fold(value)) for slot, value in wanted.items() if value != "dontcare"]
        groups = sorted((self.having.get(limit, set()) for limit in limits), key=len)
        return sorted(set.intersection(*groups)) if groups else range(len(self.rows))


load_table = cache(Table)


class RestaurantBot:
    """`table` is a CSV or JSON file. Users choose by the `search` columns; `key` names a row."""

    def __init__(self, table: str, search: Sequence[str], key: str = "name") -> None:
        self.table, self.search, self.key = load_table(table, key, tuple(search)), search, key
        self.wanted: dict[str, Any] = {}
        self.offered: int | None = None  # The place of the offer among the matches.
        self.no_matches = 0

    def respond(self, turn: Sequence[Act]) -> list[Act]:
        names = {act.name for act in turn}
        if "bye" in names:
            return [Act("bye")]
        if "restart" in names or not turn:
            self.wanted, self.offered = {}, None
            return [Act("greet")]
        changed = self.listen(turn)
        matches = self.table.find(self.wanted)
        if not matches:
            self.no_matches += 1
            closing = [Act("bye")] if self.no_matches >= MOST_NO_MATCHES else []
            return [Act("no_match", *limit) for limit in self.wanted.items()] + closing
        unasked = [slot for slot in self.search if slot not in self.wanted]
        if unasked and self.offered is None and (len(matches) > FEW or not self.wanted):
            echoes = [Act("implicit_confirm", slot, self.wanted[slot]) for slot in changed]
            return [*echoes, Act("request", unasked[0])]
        if self.offered is None:
            self.offered = 0
        elif "alternatives" in names:
            self.offered = (self.offered + 1) % len(matches)
        row = self.table.rows[matches[self.offered]]
        asked = [act.slot for act in turn if act.name == "request" and act.slot]
        return [
            Act("offer", self.key, row[heading(self.key)]),
            *(Act("inform", slot, row.get(heading(slot))) for slot in asked or self.wanted),
        ]

    def listen(self, turn: Sequence[Act]) -> list[str]:
        """Take in the turn's values. Returns the slots that got a new one."""
        before = dict(self.wanted)
        for act in turn:
            if act.name == "inform" and act.slot in self.search and act.value is not None:
                self.wanted[str(act.slot)] = act.value
            elif act.name == "deny" and act.value == self.wanted.get(str(act.slot)):
                self.wanted.pop(str(act.slot), None)
        if self.wanted != before:
            self.offered, self.no_matches = None, 0
        return [slot for slot, value in self.wanted.items() if before.get(slot) != value]
