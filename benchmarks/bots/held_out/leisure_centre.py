"""A sports centre with three tasks, Rasa-style payloads, and a check after each typed value."""

import re

from parsing import choice, clock, coming_day, count, fold, only, yes_or_no
from scripted import CalledOff, Rejected, Scripted

TASKS = {
    "book_court": "Book a court",
    "join_class": "Join a class",
    "buy_guest_passes": "Buy guest passes",
}
KEYWORDS = {"book_court": "court", "join_class": "class", "buy_guest_passes": "guest|passes"}
SPORTS = ["badminton", "squash", "tennis", "table tennis"]
CLASSES = ["spin", "pilates", "boxfit", "aqua aerobics"]


class Bot(Scripted):
    greeting = "Parkside Active virtual front desk."
    help = "Use the buttons or type your answer. Our staff are on hand from 6:00 AM."
    called_off = "Okay, I've cleared that."

    def between_tasks(self):
        yield from ()

    def pick(self, question, slot, options):
        buttons = {option.title(): f'/inform{{"{slot}": "{option}"}}' for option in options}

        def parse(text):
            if choice(text, ["table tennis"]) in options and self.fault != "shorter_option_wins":
                return "table tennis"
            return choice(text, [option for option in options if option != "table tennis"])

        return self.ask(
            question, parse, "Sorry, we don't offer that. Here's what we have:", buttons
        )

    def checked(self, question, parse, retry, check):
        first = None
        while True:
            value = yield from self.ask(question, parse, retry)
            first = first or value
            if (
                yield from self.ask(
                    check(value), yes_or_no, buttons={"That's right": "yes", "Not quite": "no"}
                )
            ):
                return first if self.fault == "first_value_kept" else value
            self.say("My mistake.")

    def start(self, text):
        found = clock(text)
        if found and not "06:00" <= found <= "21:30":
            return Rejected(
                "The courts are closed then; first start is 6:00 AM and last is 9:30 PM. "
                "What other time suits?"
            )
        if (
            found
            and self.fault == "noon_is_midnight"
            and re.search(r"noon|12(:\d\d)? ?p", fold(text))
        ):
            return "00" + found[2:]
        return found

    def task(self):
        buttons = {title: f"/{task}" for task, title in TASKS.items()}
        task = yield from self.ask(
            "What would you like to do next?" if len(self.said) > 1 else "How can I help?",
            lambda text: only(t for t, words in KEYWORDS.items() if re.search(words, fold(text))),
            "I'm still learning. These are the things I can do:",
            buttons,
        )
        values = {}
        if task == "book_court":
            values["sport"] = yield from self.pick("What are you playing?", "sport", SPORTS)
        if task == "join_class":
            values["class_name"] = yield from self.pick("Which session?", "class_name", CLASSES)
        if task == "buy_guest_passes":
            values["passes"] = yield from self.checked(
                "How many passes? They're £4.50 each.",
                lambda text: count(text, 1, 10),
                "Members can buy 1 to 10 at a time.",
                lambda n: f"{n}, did I get that right?",
            )
        else:
            values["date"] = yield from self.checked(
                "For which day?",
                coming_day,
                "I need a date that's still to come, with the month in words.",
                lambda d: f"I heard {d:%A %-d %B %Y}. Did I get that right?",
            )
        if task == "book_court":
            values["time"] = yield from self.checked(
                "Starting at?",
                self.start,
                "Please include AM or PM.",
                lambda t: f"I heard {t}. Did I get that right?",
            )
        summary = " | ".join(map(str, values.values()))
        paid = yield from self.ask(
            f"{TASKS[task]}: {summary}. Charge it to your membership?",
            yes_or_no,
            buttons={"Go ahead": "yes", "No thanks": "no"},
        )
        if not paid and not (self.fault == "no_ignored_for_classes" and task == "join_class"):
            raise CalledOff
        self.commit(task=task, **values)
        self.say(
            {
                "book_court": "The court's yours",
                "join_class": "You're on the list",
                "buy_guest_passes": "They're waiting at reception",
            }[task]
            + f" ({summary})."
        )
