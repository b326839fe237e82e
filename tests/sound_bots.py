"""Sound bots of different strategies, each written in its own way so that it mutates in its own."""

import csv
import itertools

from walla import Act

SLOTS = {
    "size": ["small", "medium", "large"],
    "crust": ["thin", "deep", "stuffed"],
    "topping": ["olives", "ham", "corn", "tuna", "peppers", "onions"],
    "shop": ["Harbour", "Station", "Old Town", "Campus"],
}
EXTRAS = {"sauce": ["tomato", "pesto", "cream"], "box": ["card", "tin"]}
TASKS = {"order": ["size", "crust", "topping"], "collect": ["shop", "size"], "ask": ["topping"]}
ROOMS = [
    {"name": f"room {n}", "city": city, "beds": beds, "view": view, "rate": f"{50 + n % 7 * 10}"}
    | {"phone": f"555 {1000 + n}"}
    for n, (city, beds, view, _) in enumerate(
        itertools.product(["Oslo", "Lyon", "Graz"], ["one", "two"], ["sea", "park", "yard"], "ab")
    )
    if n % 12 not in (4, 5, 7)
]
SEARCH = ("city", "beds", "view")


class Summary:
    """Takes any value at any time, and confirms them all at the end."""

    def __init__(self):
        self.values = {}
        self.confirming = False

    def respond(self, turn):
        names = [act.name for act in turn]
        if not turn or "restart" in names:
            self.values = {}
            self.confirming = False
            return [Act("greet")]
        if "bye" in names:
            return [Act("bye")]
        corrected = False
        for act in turn:
            if act.name == "inform" and act.slot in SLOTS:
                if self.values.get(act.slot) != act.value:
                    corrected = True
                self.values[act.slot] = act.value
        if self.confirming and not corrected:
            if "affirm" in names:
                return [Act("done", slot, value) for slot, value in self.values.items()]
            if "deny" in names:
                self.values = {}
        self.confirming = False
        for slot in SLOTS:
            if slot not in self.values:
                return [Act("request", slot)]
        self.confirming = True
        return [Act("confirm", slot, value) for slot, value in self.values.items()]


class Rigid:
    """Hears only the slot that it asked for, and only yes or no to its confirmation of each."""

    def __init__(self):
        self.order, self.values, self.pending, self.started = list(SLOTS), {}, None, False

    def respond(self, turn):
        slot = self.order[len(self.values)]
        if not self.started:
            self.started = True
        elif self.pending is None:
            for act in turn:
                if act.name == "inform" and act.slot == slot:
                    self.pending = act.value
        elif Act("affirm") in turn:
            self.values[slot] = self.pending
            self.pending = None
        elif any(act.name == "deny" for act in turn):
            self.pending = None
        if len(self.values) == len(self.order):
            return [*(Act("done", *item) for item in self.values.items()), Act("bye")]
        slot = self.order[len(self.values)]
        if self.pending is None:
            return [Act("request", slot)]
        return [Act("confirm", slot, self.pending)]


class Echo:
    """Echoes each value in passing, and deals with help, repeats and silence before all else."""

    def __init__(self):
        self.values, self.last = {}, [Act("greet")]

    def respond(self, turn):
        names = {act.name for act in turn}
        if "help" in names:
            return [Act("help")]
        if "silence" in names:
            return [Act("reprompt")]
        if "repeat" in names or not turn:
            return self.last
        new = {}
        if Act("deny") in turn and Act("confirm") in self.last:
            self.values = {}
        for act in turn:
            if act.name == "deny" and act.slot in self.values:
                del self.values[act.slot]
            elif act.name == "inform" and self.values.get(act.slot) != act.value:
                new[act.slot] = act.value
        self.values.update(new)
        echoes = [Act("implicit_confirm", slot, value) for slot, value in new.items()]
        missing = [slot for slot in SLOTS if slot not in self.values]
        if missing:
            self.last = [*echoes, Act("request", missing[0])]
        elif echoes:
            self.last = [*echoes, Act("confirm")]
        else:
            self.last = [Act("done", slot, self.values[slot]) for slot in SLOTS]
        return self.last


class Hasty:
    """Asks for all at once, confirms nothing, and closes after three turns that bring nothing."""

    def __init__(self):
        self.values, self.wasted = {}, 0

    def respond(self, turn):
        given = {act.slot: act.value for act in turn if act.name == "inform"}
        if turn:
            self.wasted = 0 if given else self.wasted + 1
        if self.wasted >= 3:
            return [Act("bye")]
        self.values.update(given)
        missing = [slot for slot in SLOTS if slot not in self.values]
        if missing:
            return [Act("request", slot) for slot in missing]
        return [Act("done", slot, value) for slot, value in self.values.items()]


class Stages:
    """A state machine. After a no it checks each value in turn; after much trouble it hands off."""

    def __init__(self):
        self.context, self.values, self.checking, self.trouble = "open", {}, [], 0

    def respond(self, turn):
        if not turn:
            return [Act("greet")]
        understood = getattr(self, self.context)({act.name: act for act in turn}, turn)
        self.trouble += not understood
        if self.trouble > 5:
            return [Act("handoff")]
        if self.context == "end":
            return [Act("done", slot, self.values[slot]) for slot in SLOTS]
        prefix = [] if understood else [Act("reprompt")]
        if self.missing():
            self.context = "ask"
            return [*prefix, Act("request", self.missing()[0])]
        self.context = "check" if self.checking else "sum_up"
        return prefix + [Act("confirm", s, self.values[s]) for s in self.checking[:1] or SLOTS]

    def missing(self):
        return [slot for slot in SLOTS if slot not in self.values]

    def open(self, acts, turn):
        self.values = {act.slot: act.value for act in turn if act.name == "inform"}
        return True

    def ask(self, acts, turn):
        answers = [act for act in turn if act.name == "inform" and act.slot == self.missing()[0]]
        for act in answers:
            self.values[act.slot] = act.value
        return bool(answers)

    def sum_up(self, acts, turn):
        if "deny" in acts:
            self.checking = list(SLOTS)
        elif "affirm" in acts:
            self.context = "end"
        return "deny" in acts or "affirm" in acts

    def check(self, acts, turn):
        slot = self.checking.pop(0)
        if "affirm" not in acts:
            del self.values[slot]
        return True


class Defaults:
    """Has optional slots, one with a default that it never asks for."""

    def __init__(self):
        self.values, self.shown = {}, None

    def respond(self, turn):
        if Act("restart") in turn:
            self.values, self.shown = {}, None
        before = dict(self.values)
        for act in turn:
            if act.name == "inform":
                self.values[act.slot] = act.value
        order = {"sauce": "tomato"} | self.values
        if order == self.shown and Act("affirm") in turn:
            return [Act("done", *item) for item in order.items()]
        if self.shown and before == self.values and Act("deny") in turn:
            self.values = {}
        self.shown = None
        for slot in [*SLOTS, "box"]:
            if slot not in self.values:
                return [Act("request", slot)]
        self.shown = order
        return [Act("confirm", *item) for item in order.items()]


class Desk:
    """Serves several tasks. It starts afresh when the task changes."""

    def __init__(self):
        self.task, self.values, self.asked = None, {}, False

    def respond(self, turn):
        for act in turn:
            if act.name == "task" and act.value != self.task:
                self.task, self.values, self.asked = act.value, {}, False
        if self.task is None:
            return [Act("greet")]
        needed = TASKS[self.task]
        for act in turn:
            if act.name == "inform" and act.slot in needed:
                self.asked = self.asked and self.values[act.slot] == act.value
                self.values[act.slot] = act.value
            elif act.name == "unknown":
                self.task = None
                return [Act("greet")]
        whole = [("task", self.task), *self.values.items()]
        if self.asked and Act("affirm") in turn:
            return [Act("done", *item) for item in whole]
        if self.asked and Act("deny") in turn:
            self.task, self.values, self.asked = None, {}, False
            return [Act("greet")]
        missing = [slot for slot in needed if slot not in self.values]
        self.asked = not missing
        return [Act("request", missing[0])] if missing else [Act("confirm", *i) for i in whole]


class Options:
    """Has stock that Walla knows nothing of, and offers other shops when one is out."""

    def __init__(self):
        self.values, self.options, self.sure = {}, [], False

    def respond(self, turn):
        changed = False
        for act in turn:
            if act.name == "inform" or (act.name == "select" and act.value in self.options):
                changed |= self.values.get(act.slot) != act.value
                self.values[act.slot] = act.value
        if self.sure and not changed and Act("affirm") in turn:
            return [Act("done", *item) for item in self.values.items()]
        if self.sure and not changed and Act("deny") in turn:
            self.values = {}
        self.sure, self.options = False, []
        for slot in SLOTS:
            if slot not in self.values:
                return [Act("request", slot)]
        if self.values["crust"] == "stuffed" and self.values["shop"] in ("Harbour", "Campus"):
            self.options = ["Station", "Old Town"]
            return [Act("no_match"), *(Act("offer", "shop", shop) for shop in self.options)]
        self.sure = True
        return [Act("confirm", *item) for item in self.values.items()]


class Finder:
    """Searches a table, offers a room and answers questions about it."""

    def __init__(self):
        self.wanted, self.room, self.skip = {}, None, 0

    def respond(self, turn):
        if not turn or Act("bye") in turn:
            return [Act("bye" if turn else "greet")]
        for act in turn:
            if act.name == "inform" and self.wanted.get(act.slot) != act.value:
                self.wanted[act.slot] = act.value
                self.room, self.skip = None, 0
            elif act.name == "alternatives" and self.room:
                self.room, self.skip = None, self.skip + 1
        if "city" not in self.wanted:
            return [Act("request", "city")]
        limits = {slot: value for slot, value in self.wanted.items() if value != "dontcare"}
        rooms = [room for room in ROOMS if limits.items() <= room.items()]
        if not rooms:
            return [Act("no_match", *limit) for limit in limits.items()]
        asked = [act.slot for act in turn if act.name == "request"]
        if self.room and asked:
            return [Act("inform", slot, self.room[slot]) for slot in asked]
        self.room = rooms[self.skip % len(rooms)]
        facts = [Act("inform", slot, self.room[slot]) for slot in SEARCH]
        return [Act("offer", "name", self.room["name"]), *facts]


class Booker:
    """Fills a form, offers up to two rooms from a table, and books the one selected."""

    def __init__(self):
        self.wanted, self.offered, self.misses = {}, {}, 0

    def respond(self, turn):
        for act in turn:
            if act.name == "inform" and self.wanted.get(act.slot) != act.value:
                self.wanted[act.slot] = act.value
                self.offered = {}
        for act in turn:
            if act.name == "select" and act.value in self.offered:
                room = self.offered[act.value]
                return [Act("done", slot, room[slot]) for slot in ("name", *SEARCH)]
        for slot in SEARCH:
            if slot not in self.wanted:
                return [Act("request", slot)]
        rooms = [room for room in ROOMS if all(room[s] == self.wanted[s] for s in SEARCH)]
        self.offered = {room["name"]: room for room in rooms[:2]}
        if rooms:
            return [Act("offer", "name", name) for name in self.offered]
        self.misses += 1
        return [Act("no_match")] + [Act("bye")] * (self.misses > 3)


BOTS = [Summary, Rigid, Echo, Hasty, Stages, Defaults, Desk, Options, Finder, Booker]


def config(bot, folder, error_rate=0.1, **sections):
    """The configuration that describes one of these bots. A table is written to `folder`."""
    name, slots = bot.__name__, {slot: {"values": values} for slot, values in SLOTS.items()}
    own = {"slots": slots}
    if name == "Defaults":
        slots |= {slot: {"values": values, "optional": True} for slot, values in EXTRAS.items()}
    elif name == "Desk":
        own["tasks"] = {task: {"slots": needed} for task, needed in TASKS.items()}
    elif name in ("Finder", "Booker"):
        with (folder / "rooms.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, ROOMS[0])
            writer.writeheader()
            writer.writerows(ROOMS)
        task = {"slots": list(SEARCH)}
        if name == "Finder":
            task = {"slots": ["city"], "optional": ["beds", "view"], "ends": "offer"}
            task["requestable"] = ["rate", "phone"]
        own = {
            "slots": {slot: {} for slot in ROOMS[0]},
            "entities": {"file": str(folder / "rooms.csv")},
            "tasks": {"main": task},
        }
    return own | {"channel": {"error_rate": error_rate}} | sections
