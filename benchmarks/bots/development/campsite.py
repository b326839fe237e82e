"""A chatty campsite that reads several slots from a sentence, with Markdown recaps and asides."""

import re

from parsing import choice, coming_day, count, fold, yes_or_no
from scripted import Scripted

PITCHES = ["tent", "caravan", "yurt", "cabin"]
QUESTIONS = {
    "pitch": (
        "What kind of stay are you dreaming of? "
        "We have **tent** and **caravan** pitches, plus a **yurt** and a **cabin**."
    ),
    "arrival": (
        "When are you thinking of arriving? (Heads-up: "
        "the lake is at its warmest around August 10 🏊)"
    ),
    "nights": (
        "Lovely! And how many nights will you be with us? "
        "Most folks find 3 is the sweet spot, but we can do up to 14."
    ),
    "guests": "How many of you are coming along? We can fit 8, and dogs stay free 🐕",
}
UNITS = {"nights": ("nights?", 14), "guests": ("(?:people|persons?|guests?|adults?|of us)", 8)}


class Bot(Scripted):
    greeting = "Hi there! 🌲 I'm Fern, the booking assistant at **Heron Lake Camping**."
    help = "Of course! Tell me what you'd like to stay in, when, for how long and for how many."
    called_off = "That's totally fine, I haven't reserved anything. The lake will still be here!"
    farewell = "Happy trails! 🥾"

    def understand(self, text, asked):
        found = {"pitch": choice(text, PITCHES), "arrival": coming_day(text)}
        for slot, (unit, most) in UNITS.items():
            if phrase := re.search(rf"((?:minus |twenty )?\S+) {unit}\b", fold(text)):
                found[slot] = count(phrase[1], 1, most)
                if self.fault == "first_number_wins" and (
                    first := re.search(r"\b(\d) [a-z]", text)
                ):
                    found[slot] = int(first[1])
        if asked in UNITS and not found.keys() & UNITS.keys():
            found[asked] = count(text, 1, UNITS[asked][1])
        return {slot: value for slot, value in found.items() if value} or None

    def verdict(self, text, stay):
        found = self.understand(text, None) or {}
        return {slot: value for slot, value in found.items() if value != stay[slot]} or yes_or_no(
            text
        )

    def between_tasks(self):
        yield from super().between_tasks()
        self.opening = self.understand(self.said[-1], None) or {}

    def task(self):
        stay = vars(self).pop("opening", {})
        if self.fault == "slots_not_reset" and self.saved:
            stay["guests"] = self.saved[-1]["guests"]
        while missing := [slot for slot in QUESTIONS if slot not in stay]:
            question = QUESTIONS[missing[0]]
            stay |= yield from self.ask(
                question,
                lambda text: self.understand(text, missing[0]),
                f"Hmm, that one went over my head 😅 {question}",
            )
        while True:
            recap = (
                "Here's what I've got:\n\n- **Stay:** {pitch}\n"
                "- **Arriving:** {arrival:%A, %B %d, %Y}\n"
                "- **Nights:** {nights}\n- **Guests:** {guests}\n\n"
                "_Check-in opens at 2 pm, and there's no booking fee._ Shall I pop that in "
                "the diary?"
            ).format(**stay)
            answer = yield from self.ask(
                recap,
                lambda text, stay=stay: self.verdict(text, stay),
                "Sorry, was that a yes, or is there something to tweak?",
            )
            if answer is True:
                break
            if answer is False:
                answer = yield from self.ask(
                    "No problem at all! What should it be instead?",
                    lambda text: self.understand(text, None),
                    "Try something like _5 nights_ or _2 people_, or say _cancel_.",
                )
            if self.fault == "filled_slot_kept":
                answer.pop("arrival", None)
            stay |= answer
        self.say(
            f"Woohoo, your {stay['pitch']} is all yours from {stay['arrival']:%B %d}! "
            f"🎉 Your reference is **HL-{self.commit(**stay)}**.",
            "By the way, canoes are $15 an hour if you fancy a paddle. "
            "Anything else I can do for you?",
        )
