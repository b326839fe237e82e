"""The table-searching bot in words. It spots keywords, and shares nothing with Walla's language."""

import re
from collections.abc import Sequence
from functools import cache

from walla import Act
from walla.demo.restaurants import RestaurantBot, Table
from walla.tables.reader import heading

KEYWORDS = {"bye": "bye", "goodbye": "bye", "start over": "restart", "else": "alternatives"}


@cache
def spotter(table: Table) -> tuple[re.Pattern[str], dict[str, str]]:
    """A pattern for every word that matters, and the slot of each value."""
    slots = {value: slot for slot, value in table.having}
    columns = sorted({column for row in table.rows for column in row}, reverse=True)
    # A column's name is kept without spaces, and a user may put them anywhere.
    names = [" ?".join(map(re.escape, column)) for column in columns]
    words = sorted([*KEYWORDS, *slots], key=len, reverse=True)
    either = "|".join([*map(re.escape, words), *names])
    return re.compile(rf"\b(not |any )?({either})\b"), slots


class TextRestaurantBot:
    """Takes the same options as `RestaurantBot`."""

    def __init__(self, table: str, search: Sequence[str], key: str = "name") -> None:
        self.bot = RestaurantBot(table, search, key)
        self.pattern, self.slots = spotter(self.bot.table)
        self.search = {heading(slot): slot for slot in search}

    def respond(self, text: str) -> str:
        turn = self.understand(text)
        reply = self.bot.respond(turn or ([Act("silence")] if text else []))
        lines = [line for act in reply if (line := self.phrase(act))]
        if limits := [str(act.value) for act in reply if act.name == "no_match"]:
            wanted = ", ".join(limit for limit in limits if limit != "dontcare")
            lines.insert(0, f"I could not find anything for {wanted}.")
        return " ".join(lines)

    def understand(self, text: str) -> list[Act]:
        turn = []
        for before, word in self.pattern.findall(text.casefold()):
            if word in KEYWORDS:
                turn.append(Act(KEYWORDS[word]))
            elif word in self.slots:
                turn.append(Act("deny" if before == "not " else "inform", self.slots[word], word))
            elif before == "any ":
                turn.append(Act("inform", self.search.get(heading(word)), "dontcare"))
            elif "?" in text:
                turn.append(Act("request", word))
        return turn

    def phrase(self, act: Act) -> str:
        if act.value == "dontcare":
            return ""
        return {
            "greet": "Hello, what are you looking for?",
            "request": f"Which {act.slot} would you like?",
            "implicit_confirm": f"OK, {act.value}.",
            "offer": f"I recommend {act.value}.",
            "inform": f"Its {act.slot} is {'not on record' if act.value is None else act.value}.",
            "bye": "Goodbye.",
        }.get(act.name, "")
