"""WhatsApp-style laundry collection and callback bot for Sudsworth Laundry."""

import random
import re
from datetime import date, datetime

FLOWS = {
    "collection": ["service", "bags", "day", "window", "address"],
    "callback": ["topic", "phone"],
}
FIELDS = {
    "task": ("How can we help?", ["book a collection", "request a callback"]),
    "service": ("Which *service* do you need?", ["wash and fold", "dry cleaning", "ironing"]),
    "bags": ("How many *bags*? Reply with a number from 1 to 8.", None),
    "day": ("What *date* should we collect? (DD/MM/YYYY, within the next 30 days)", None),
    "window": ("Choose a *time window*:", ["morning", "afternoon", "evening"]),
    "address": ("Please type your *collection address*.", None),
    "topic": ("What is the call *about*?", ["billing", "missing item", "business account"]),
    "phone": ("Which *phone number* should we call?", None),
}


def parse(field, text):
    options = FIELDS[field][1]
    if options:
        word = text.lower().strip(".) ")
        return word if word in options else dict(zip("abc", options, strict=False)).get(word)
    if field == "bags":
        return int(text) if re.fullmatch(r"[1-8]", text) else None
    if field == "day":
        try:
            day = datetime.strptime(text, "%d/%m/%Y").date()
        except ValueError:
            return None
        return day.isoformat() if 0 <= (day - date.today()).days <= 30 else None
    if field == "phone":
        return text if re.fullmatch(r"\+?[0-9]{7,15}", re.sub(r"[ ()-]", "", text)) else None
    return text if len(text) >= 5 and any(c.isalpha() for c in text) else None


class Bot:
    def __init__(self):
        self.saved = []
        self.answers = {}
        self.in_session = False

    def field(self):
        if not self.answers:
            return "task"
        flow = FLOWS[self.answers["task"].split()[-1]]
        return next((f for f in flow if f not in self.answers), None)

    def details(self):
        return {k: v for k, v in self.answers.items() if k != "task"}

    def screen(self):
        if self.field() is None:
            shown = self.details()
            if "day" in shown:
                shown["day"] = date.fromisoformat(shown["day"]).strftime("%d/%m/%Y")
            rows = "\n".join(f"*{k.title()}:* {v}" for k, v in shown.items())
            return f"*Please check your details*\n{rows}\n\nReply *CONFIRM* to submit."
        question, options = FIELDS[self.field()]
        rows = [f"*{key}* - {o.capitalize()}" for key, o in zip("ABC", options or [], strict=False)]
        return "\n".join([question, *rows])

    def handle(self, text):
        if not self.in_session or text.lower() == "menu":
            self.in_session, self.answers = True, {}
            return "Hi 👋 Welcome to *Sudsworth Laundry*.\n" + self.screen()
        if text == "0":
            if not self.answers:
                return "You're at the main menu.\n" + self.screen()
            self.answers.popitem()
            return self.screen()
        field = self.field()
        if field is None and text.upper().strip(".! ") == "CONFIRM":
            self.saved.append(self.details())
            self.in_session = False
            kind = self.answers["task"].split()[-1]
            return (
                f"✅ Your {kind} is booked. Your reference is *SW{random.randint(10000, 99999)}*."
            )
        value = parse(field, text) if field else None
        if value is None:
            return "⚠️ Sorry, that isn't a valid reply.\n" + self.screen()
        self.answers[field] = value
        return self.screen()

    def respond(self, text):
        return self.handle(text.replace("*", "").strip()) + "\n\n_Reply 0 to go back_"
