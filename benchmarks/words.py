"""Whole runs in words, probing included, beside the same bot alone."""

import re
from functools import partial
from itertools import count, islice, product

from harness import Figure, one_core, seconds

import walla

DIALOGUES = {"small": 100, "medium": 10_000, "large": 100_000}
SLOTS = {
    "size": ["small", "medium", "large"],
    "crust": ["thin", "deep", "stuffed"],
    "topping": ["olives", "ham", "corn", "tuna", "peppers", "onions"],
    "shop": ["Harbour", "Station", "Old Town", "Campus"],
}
SLOT_OF = {value.lower(): (slot, value) for slot, values in SLOTS.items() for value in values}
SPOT = re.compile(rf"\b({'|'.join(SLOT_OF)}|yes|no)\b")
TICKETS = count(100_000)
NAMES = map("".join, product(*["bdgkmpvz", "aiou"] * 3))  # Made-up words, such as "bakumo".
WIDE = {next(NAMES): list(islice(NAMES, 334)) for _ in range(30)}
WIDE_SLOT_OF = {value: slot for slot, values in WIDE.items() for value in values}


class LightBot:
    """`unique` is where it puts a number that it never uses twice: "never", "last" or "always"."""

    def __init__(self, unique="last"):
        self.unique, self.order = unique, {}

    def respond(self, text):
        reply = self.answer(SPOT.findall(text.lower())) if text else "Hello! How can I help?"
        marked = self.unique == "always" or (self.unique == "last" and reply.startswith("Booked"))
        return f"{reply} (Ref. B{next(TICKETS)})" if marked else reply

    def answer(self, words):
        order, full = self.order, len(self.order) == len(SLOTS)
        if words == ["no"]:
            order.clear()
        order.update(SLOT_OF[word] for word in words if word in SLOT_OF)
        for slot in SLOTS:
            if slot not in order:
                return f"Which {slot} would you like?"
        pizza = "a {size} {crust} pizza with {topping} from {shop}".format_map(order)
        return f"Booked: {pizza}." if full and "yes" in words else f"So that's {pizza}. Correct?"


class WideBot:
    """Echoes each of 10,000 values and reads all 30 back, so few of its replies ever recur."""

    def __init__(self):
        self.order = {}

    def respond(self, text):
        words, order = re.findall(r"\w+", text.lower()), self.order
        full = len(order) == len(WIDE)
        order |= (new := {WIDE_SLOT_OF[word]: word for word in words if word in WIDE_SLOT_OF})
        echo = f"Got it, {', '.join(new.values())}. " if new else ""
        for slot in WIDE:
            if slot not in order:
                return f"{echo}Which {slot} would you like?"
        whole = ", ".join(f"{slot} {order[slot]}" for slot in WIDE)
        return f"Booked: {whole}." if full and "yes" in words else f"So that's {whole}. Correct?"


def project(bot, slots=SLOTS, word_error_rate=0.0):
    config = {
        "bot": {"level": "text"},
        "slots": {slot: {"values": values} for slot, values in slots.items()},
        "channel": {"word_error_rate": word_error_rate},
    }
    return walla.load_project(config, bot=bot)


def alone(dialogues, factory):
    """The bot's own rate, on the turns that it got."""
    scripts = [["", *(t.received.text for t in d.turns if t.speaker == "user")] for d in dialogues]

    def answer_all():
        for script in scripts:
            bot = factory()
            for text in script:
                bot.respond(text)

    return sum(len(script) - 1 for script in scripts) / seconds(answer_all)


def measure(scale, scratch):
    n = DIALOGUES[scale]
    never, last, always = (partial(LightBot, unique) for unique in ("never", "last", "always"))
    cases = {
        "text": (project(never), n),
        "text, a new number in each last reply": (project(last), n),
        "text, a new number in every reply": (project(always), n),
        "text, 30 slots and 10,000 values": (project(WideBot, WIDE), n // 10),
        "text, 20% word errors": (project(last, word_error_rate=0.2), n),
    }
    with one_core():
        for what, (each, size) in cases.items():
            whole_run = partial(walla.run, each, n=max(size // 4, 1), out="run", jobs=1, force=True)
            taken, store = seconds(whole_run, 1), walla.Store("run")
            rate, limit = walla.summarize(store).turns / taken, alone(islice(store, 1000), each.bot)
            yield Figure(what, rate, "turns/s", "the bot alone", limit)
