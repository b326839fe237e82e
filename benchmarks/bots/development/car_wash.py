"""A car wash that takes only buttons, with three yes-or-no slots in a row."""

from parsing import fold
from scripted import Scripted

EXTRAS = {
    "wax": "Add a hot wax finish for $6?",
    "vacuum": "Should we vacuum the inside too?",
    "wait": "Will you be waiting on site?",
}
SHARED = {}


class Bot(Scripted):
    greeting = "Hey, welcome to Suds & Shine 🚗"
    help = "Just tap a button to move along."
    called_off = "No worries, we've dropped that one. Message us any time."
    farewell = "Drive safe!"

    def tap(self, question, titles):
        buttons = {title: "PICK_" + title.upper().replace(" ", "_") for title in titles}
        by_text = {
            fold(text): title for title, payload in buttons.items() for text in (title, payload)
        }
        retry = "I can't read typed messages, sorry. Tap one of these 👇"
        return self.ask(question, lambda text: by_text.get(fold(text)), retry, buttons)

    def give_help(self):
        while self.fault == "stuck_after_help":
            self.say(self.help)
            yield
        self.say(self.help)

    def task(self):
        order = SHARED if self.fault == "shared_order" else {}
        order["vehicle"] = yield from self.tap(
            "What are you driving?", ["Sedan", "SUV", "Pickup", "Van"]
        )
        order["package"] = yield from self.tap("Pick your wash.", ["Express", "Deluxe", "Showroom"])
        if self.fault == "wrong_payload" and order["package"] == "Showroom":
            order["package"] = "Deluxe"
        for slot, question in EXTRAS.items():
            order[slot] = (yield from self.tap(question, ["Yes", "No"])).lower()
        recap = "{package} wash for your {vehicle}\nWax: {wax} · Vacuum: {vacuum} · Waiting: {wait}"
        self.say(recap.format(**order))
        if (yield from self.tap("Ready to roll?", ["Lock it in", "Scrap it"])) == "Lock it in":
            self.say(f"You're in the queue! Show code {self.commit(**order)} at the gate.")
        else:
            self.say(self.called_off)
