"""Turns a second in words, beside the same bot alone."""

import re
import time
from itertools import count

from harness import Figure, one_core, seconds

import walla
from walla.bots.connect import connect
from walla.bots.line import Watch
from walla.engine.jobs import simulate
from walla.engine.stage import Stage

DIALOGUES = {"small": 100, "medium": 10_000, "large": 200_000}
SLOTS = {
    "size": ["small", "medium", "large"],
    "crust": ["thin", "deep", "stuffed"],
    "topping": ["olives", "ham", "corn", "tuna", "peppers", "onions"],
    "shop": ["Harbour", "Station", "Old Town", "Campus"],
}
SLOT_OF = {value.lower(): (slot, value) for slot, values in SLOTS.items() for value in values}
SPOT = re.compile(rf"\b({'|'.join(SLOT_OF)}|yes|no)\b")
TICKETS = count(100_000)


class LightBot:
    """`unique` is where it puts a number that it never uses twice: "never", "last" or "always"."""

    def __init__(self, unique):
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


def project(unique, word_error_rate=0.0):
    config = {
        "bot": {"level": "text"},
        "slots": {slot: {"values": values} for slot, values in SLOTS.items()},
        "channel": {"word_error_rate": word_error_rate},
    }
    return walla.load_project(config, bot=lambda: LightBot(unique))


def alone(dialogues, unique):
    """The bot's own rate, on the turns that it got."""
    scripts = [["", *(t.received.text for t in d.turns if t.speaker == "user")] for d in dialogues]

    def answer_all():
        for script in scripts:
            bot = LightBot(unique)
            for text in script:
                bot.respond(text)

    return sum(len(script) - 1 for script in scripts) / seconds(answer_all)


def measure(scale, scratch):
    n = DIALOGUES[scale]
    cases = {
        "text": ("never", 0.0),
        "text, a new number in each last reply": ("last", 0.0),
        "text, a new number in every reply": ("always", 0.0),
        "text, 20% word errors": ("last", 0.2),
    }
    with one_core():
        for what, (unique, word_error_rate) in cases.items():
            stage = Stage(project(unique, word_error_rate))
            line = connect(stage.project, stage.book)
            sample = list(simulate(stage, line, Watch(), 1, range(min(n, 2000))))
            began, turns = time.process_time(), 0
            for start in range(0, n, 10_000):
                batch = simulate(stage, line, Watch(), 0, range(start, min(start + 10_000, n)))
                turns += int(batch.lengths.sum())
            rate = turns / (time.process_time() - began)
            limit = alone(sample, unique)
            yield Figure(what, rate, "turns/s", "the bot alone", limit)
        began = time.perf_counter()
        run = walla.run(
            project("last"), n=max(n // 4, 1), out=scratch / "words", jobs=1, force=True
        )
        rate = run.summary.turns / (time.perf_counter() - began)
        yield Figure("text, stored and diagnosed", rate, "turns/s", "the bot alone", limit)
