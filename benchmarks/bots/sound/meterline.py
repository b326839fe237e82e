"""Fenwold Utilities' automated line: a keypad menu for submitting a meter reading."""

import re

STEPS = ["meter", "account", "reading", "receipt"]
MENUS = {
    "meter": ("Which meter are you reading?", ["electricity", "gas", "water"]),
    "receipt": ("Would you like a receipt by text message?", ["yes", "no"]),
}
ENTRIES = {
    "account": ("Please enter your 6-digit account number, followed by the pound key.", r"\d{6}"),
    "reading": (
        "Please enter your meter reading, up to 5 digits, followed by the pound key.",
        r"\d{1,5}",
    ),
}
CHECK = "If this is correct, press 1. To re-enter, press 2."
INVALID = "Sorry, that is not a valid entry. "


class Bot:
    def __init__(self):
        self.saved = []
        self.call = None
        self.pending = None

    @property
    def step(self):
        return next((step for step in STEPS if step not in self.call), None)

    def prompt(self):
        if self.pending is not None:
            return f"You entered {' '.join(self.pending)}. {CHECK}"
        if self.step in ENTRIES:
            return ENTRIES[self.step][0]
        question, options = MENUS[self.step]
        keys = " ".join(f"Press {key} for {option}." for key, option in enumerate(options, 1))
        return f"{question} {keys}"

    def accept(self, value):
        self.call[self.step] = int(value) if self.step == "reading" else value
        self.pending = None
        if self.step:
            return "Thank you. " + self.prompt()
        self.saved.append(dict(self.call))
        digits = " ".join(str(self.call["reading"]))
        receipt = " A receipt is on its way." if self.call["receipt"] == "yes" else ""
        return (
            f"Your {self.call['meter']} reading of {digits} has been recorded.{receipt} "
            "Thank you for calling Fenwold Utilities. Goodbye."
        )

    def respond(self, text):
        keys = re.sub(r"^press|[\s,]|[#.]$", "", text.lower().strip())
        if self.call is None or keys in ("*", "star"):
            self.call, self.pending = {}, None
            return (
                "Thank you for calling the Fenwold Utilities meter reading line. "
                "To start again at any time, press star. " + self.prompt()
            )
        if self.step is None:
            return "This call has ended. To submit another reading, press star."
        if not keys:
            return "We did not receive your entry. " + self.prompt()
        if self.pending is not None:
            if keys in ("1", "yes"):
                return self.accept(self.pending)
            if keys in ("2", "no"):
                self.pending = None
                return self.prompt()
        elif self.step in MENUS:
            for key, option in enumerate(MENUS[self.step][1], 1):
                if keys in (str(key), option):
                    return self.accept(option)
        elif re.fullmatch(ENTRIES[self.step][1], keys, re.ASCII):
            self.pending = keys
            return self.prompt()
        return INVALID + self.prompt()
