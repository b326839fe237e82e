"""A table booking bot in words. `fault` switches on one bug, and `habit` one harmless habit."""

import re
from collections import Counter
from datetime import date
from itertools import count
from pathlib import Path

from walla import Act

CITIES = ("Bergen", "Ghent", "Turin")
QUESTIONS = {
    "name": "What name is the booking under?",
    "city": "Which city?",
    "day": "Which date?",
    "deposit": "How much deposit will you pay?",
}
SHARED, TAKEN, NUMBERS, TURNS = {}, Counter(), count(70001), count()


class Bot:
    def __init__(self, fault="", habit="", log=None):
        self.fault, self.habit, self.log = fault, habit, log
        self.values, self.saved, self.finished = SHARED if fault == "shared" else {}, [], False
        self.asked = None

    def respond(self, text):
        if self.log:
            with Path(self.log).open("a", encoding="utf-8") as file:
                file.write(f"{text!r}\n")
        if not text or self.finished:
            return self.begin()
        if self.asked == "stuck":
            return "I can book you a table."
        if text == "help":
            self.asked = "stuck" if self.fault == "stuck" else self.asked
            return (
                "I can book you a table." if self.asked == "stuck" else self.ask("I book tables. ")
            )
        if re.search(r"\b(cancel|stop)\b", text) and not (
            self.fault == "no_cancel" and self.asked == "ok"
        ):
            self.finished = True
            return "Nothing has been booked."
        return self.decide(text.lower()) if self.asked == "ok" else self.take(text)

    def begin(self):
        kept = {"name": self.values["name"]} if self.habit == "remembers" and self.saved else {}
        if self.fault == "stale" and self.saved:
            kept = {"city": self.saved[0]["city"]}
        self.finished = False
        if self.values is not SHARED:
            self.values = kept
        self.waiting = [slot for slot in QUESTIONS if slot not in kept]
        return self.ask("Welcome. ")

    def ask(self, before=""):
        if self.habit == "rotates":
            before += ("Great. ", "Lovely. ", "Noted, thanks. ")[next(TURNS) % 3]
        self.asked = self.waiting[0] if self.waiting else "ok"
        if self.waiting:
            return before + QUESTIONS[self.asked]
        recap = "That is {name} in {city} on {day}, with a deposit of ${deposit:.2f}."
        return f"{before}{recap.format(**self.values)} Shall I book it?"

    def take(self, text):
        if (value := self.read(text)) is None:
            return self.ask("Sorry, I did not understand. ")
        note = ""
        if self.asked == "day" and self.habit == "sells_out" and TAKEN[value] >= 6:
            value = date.fromordinal(value.toordinal() + 40 + TAKEN.total())
            note = f"That day is full, so I have moved you to {value}. "
        self.values[self.waiting.pop(0)] = value
        return self.ask(note)

    def read(self, text):
        if self.asked == "name":
            if self.fault == "crash" and "'" in text:
                raise ValueError("unterminated string")
            return text.replace("-", " ") if self.fault == "hyphen" else text
        if self.asked == "city":
            found = next((city for city in CITIES if city.lower() == text.lower()), None)
            return "Bergen" if self.fault == "menu" and found == "Turin" else found
        if self.asked == "day":
            return date.fromisoformat(text) if re.fullmatch(r"\d{4}-\d\d-\d\d", text) else None
        text = text.split(",")[0] if self.fault == "comma" else text.replace(",", "")
        return float(text) if re.fullmatch(r"-?\d+(\.\d+)?", text) else None

    def decide(self, text):
        if text.startswith("yes") or (self.fault == "sorry" and "y" in text) or "cancel" in text:
            self.saved.append(dict(self.values))
            TAKEN[self.values["day"]] += 1
            self.finished = True
            return f"Your table is booked. The reference is {next(NUMBERS)}."
        if re.match(r"no\b", text):
            self.saved += [dict(self.values)] * (self.fault == "saves_on_no")
            self.finished = True
            return "Nothing has been booked."
        return "Please answer yes or no."


def result(conversation):
    return conversation.bot.saved or None


class ActBot:
    """Takes a name and a number of guests. With `fault`, it drops a name's accents."""

    def __init__(self, fault=False):
        self.fault, self.values = fault, {}

    def respond(self, acts):
        self.values |= {act.slot: act.value for act in acts if act.name == "inform"}
        if missing := [slot for slot in ("name", "guests") if slot not in self.values]:
            return [Act("request", missing[0])]
        if self.fault:
            self.values["name"] = self.values["name"].encode("ascii", "ignore").decode()
        return [Act("done", slot, value) for slot, value in self.values.items()]


def shouting(baseline):
    """A team's own experiment."""
    from walla import Change

    yield Change(at="deposit", values={"deposit": 2500}, say="2,500")
