"""Dialogflow-style intent and slot-filling agent for Larkline Coaches."""

import random
import re
from datetime import date, timedelta

CITIES = ["London", "Bristol", "Leeds", "Manchester", "Glasgow", "Cardiff"]
NUMBERS = ["one", "two", "three", "four", "five", "six"]
FALLBACKS = [
    "Sorry, I didn't get that.",
    "I missed what you said.",
    "Sorry, could you say that again?",
    "I'm not sure I understood.",
]
PROMPTS = {
    "origin": "Which city are you leaving from?",
    "destination": "Where would you like to go?",
    "travel_date": "What day are you travelling? You can say tomorrow, or a date as YYYY-MM-DD.",
    "passengers": "How many passengers? I can book up to six.",
}


def entities(text, expected):
    found, bare = {}, []
    for marker, city in re.findall(rf"\b(?:(from|to) )?({'|'.join(CITIES).lower()})\b", text):
        if marker:
            found["origin" if marker == "from" else "destination"] = city.title()
        else:
            bare.append(city.title())
    if len(bare) == 1 and len(found) == 1:
        found["destination" if "origin" in found else "origin"] = bare[0]
    elif len(bare) == 1 and not found and expected in ("origin", "destination"):
        found[expected] = bare[0]
    today, day = date.today(), None
    if match := re.search(r"\b\d{4}-\d\d-\d\d\b", text):
        try:
            day = date.fromisoformat(match[0])
        except ValueError:
            day = None
    elif match := re.search(r"\b(today|tomorrow|day after tomorrow)\b", text):
        day = today + timedelta(["today", "tomorrow", "day after tomorrow"].index(match[1]))
    if day and day >= today:
        found["travel_date"] = day.isoformat()
    count = rf"(?<!\S)([1-6]|{'|'.join(NUMBERS)})"
    match = re.search(count + r" (?:passengers?|people|person|adults?|tickets?|seats?)\b", text)
    if not match and expected == "passengers":
        match = re.fullmatch(rf"(?:just |for )?{count}(?: of us)?(?:,? please)?", text)
    if match:
        found["passengers"] = NUMBERS.index(match[1]) + 1 if match[1].isalpha() else int(match[1])
    return found


class Bot:
    def __init__(self):
        self.saved = []
        self.params = None

    def missing(self):
        return next((p for p in PROMPTS if p not in (self.params or {})), None)

    def prompt(self):
        if self.params is None:
            return "I can help you book a coach trip. What would you like to do?"
        if self.missing():
            return PROMPTS[self.missing()]
        return (
            "That's {passengers} passenger(s) from {origin} to {destination} on "
            "{travel_date}. Shall I book it?"
        ).format(**self.params)

    def respond(self, text):
        text = " ".join(text.lower().split()).strip(".!?")
        if not text or text in ("hi", "hello", "hey"):
            return "Hi! I'm the Larkline Coaches assistant. " + self.prompt()
        if re.search(r"\b(cancel|never mind|start over)\b", text):
            self.params = None
            return "Okay, I've stopped there. " + self.prompt()
        found = entities(text, self.missing())
        if self.params is None and (found or re.search(r"\b(book|ticket|trip|travel|coach)", text)):
            self.params = {}
            if not found:
                return "Sure. " + self.prompt()
        if any(self.params.get(k) != v for k, v in found.items()):
            merged = {**self.params, **found}
            if "origin" in merged and merged["origin"] == merged.get("destination"):
                return "The departure and arrival cities must be different. " + self.prompt()
            self.params = merged
            return self.prompt()
        if self.missing() is None:
            if re.search(r"\b(no|nope|not|don't|but)\b", text):
                self.params = {}
                return "No problem, let's try again. " + self.prompt()
            if re.match(r"(yes|yeah|yep|sure|ok|okay|book it|go ahead)\b", text):
                self.saved.append(self.params)
                self.params = None
                return "You're all set. Just pay the driver when you board. Have a great trip!"
        if self.params is None and re.search(r"\b(thanks|thank you|bye|goodbye)\b", text):
            return "Thanks for choosing Larkline. Bye!"
        hint = ""
        if self.params is not None and self.missing() in ("origin", "destination"):
            hint = f"We serve {', '.join(CITIES)}. "
        elif self.missing() == "travel_date":
            hint = "I can book for today or later. "
        return f"{random.choice(FALLBACKS)} {hint}{self.prompt()}"
