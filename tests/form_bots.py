"""Sound form-filling bots of several strategies, over a domain that Walla does not ship."""

import os
from pathlib import Path

import walla
from walla import Act

# For a command that is to import these bots, and the same Walla as the tests do.
PYTHONPATH = os.pathsep.join([str(Path(__file__).parent), str(Path(walla.__file__).parents[1])])
SLOTS = {
    "size": ["small", "medium", "large"],
    "crust": ["thin", "deep", "stuffed"],
    "topping": ["olives", "ham", "corn", "tuna", "peppers", "onions"],
    "shop": ["Harbour", "Station", "Old Town", "Campus"],
}
STRATEGIES = [
    (asks, confirms)
    for asks in ("one", "all")
    for confirms in ("at_end", "each", "implicit", "implicit_then_end")
]


def config(error_rate=0.0, **sections):
    slots = {slot: {"values": values} for slot, values in SLOTS.items()}
    return {"slots": slots, "channel": {"error_rate": error_rate}, **sections}


class FormBot:
    def __init__(self, asks="one", confirms="at_end", slots=SLOTS):
        self.asks, self.confirms, self.slots = asks, confirms, slots
        self.values, self.sure, self.question = {}, set(), []

    def respond(self, turn):
        if not turn or Act("restart") in turn:
            self.values, self.sure, self.question = {}, set(), []
            return [Act("greet")]
        new = self.listen(turn)
        echo = self.about("implicit_confirm", new) if "implicit" in self.confirms else []
        missing = [slot for slot in self.slots if slot not in self.values]
        unsure = [slot for slot in self.values if slot not in self.sure]
        self.question = []
        if self.confirms == "each" and unsure:
            self.question = unsure[:1]
        elif missing:
            return echo + [Act("request", s) for s in missing[: 1 if self.asks == "one" else None]]
        elif "end" in self.confirms and unsure:
            self.question = list(self.values)
        return self.about("confirm", self.question) or self.about("done", self.values)

    def listen(self, turn):
        if Act("affirm") in turn:
            self.sure.update(self.question)
        informed = {a.slot: a.value for a in turn if a.name == "inform" and a.slot in self.slots}
        for act in turn:
            if act.name == "deny":
                for slot in [act.slot] if act.slot else [] if informed else self.question:
                    self.values.pop(slot, None)
                    self.sure.discard(slot)
        new = [slot for slot, value in informed.items() if self.values.get(slot) != value]
        self.values.update(informed)
        self.sure.difference_update(new)
        return new

    def about(self, name, slots):
        return [Act(name, slot, self.values[slot]) for slot in slots]


class Crashes(FormBot):
    def respond(self, turn):
        if Act("inform", "topping", "ham") in turn:
            raise KeyError("ham")
        return super().respond(turn)
