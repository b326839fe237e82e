"""Larkspur Cycles: a keyword-spotting slot filler for bike hire."""

import random
import re
from datetime import date, timedelta

KEYWORDS = {
    "bike": {"city": "city|hybrid", "mountain": "mountain|mtb", "electric": "electric|e-?bikes?"},
    "duration": {"half day": r"half[ -](?:a )?day", "full day": r"(?:full|whole|all)[ -]day"},
    "shop": {"harbour": "harbou?r", "station": "station", "old town": "old ?town"},
}
ASK = {
    "bike": [
        "What kind of bike would you like: city, mountain or electric?",
        "Do you want a city, mountain or electric bike?",
    ],
    "day": ["What day do you need it?", "When would you like to ride?", "Which date is it for?"],
    "duration": ["Is that for a half day or a full day?", "How long for, half day or full day?"],
    "shop": [
        "Where will you pick it up: Harbour, Station or Old Town?",
        "Which shop suits you best? We have Harbour, Station and Old Town.",
    ],
}
ECHO = {
    "bike": "one {} bike",
    "day": "on {:%A %d %B}",
    "duration": "for a {}",
    "shop": "from the {} shop",
}
MONTH = (
    r"(jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)


def find_day(text):
    """Return the day within the next 60 that the text names, if any."""
    days = [date.today() + timedelta(n) for n in range(61)]
    text = re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text)
    if m := re.search(r"\d{4}-\d\d-\d\d", text):
        hits = [d for d in days if d.isoformat() == m[0]]
    elif m := re.search(r"\b(\d\d?)[/.](\d\d?)\b", text):
        a, b = int(m[1]), int(m[2])
        hits = [d for d in days if (d.day, d.month) in ((a, b), (b, a))]
    elif m := re.search(rf"\b(\d\d?) (?:of )?{MONTH}\b|\b{MONTH}\.? (?:the )?(\d\d?)\b", text):
        number, month = int(m[1] or m[4]), (m[2] or m[3])[:3]
        hits = [d for d in days if d.day == number and f"{d:%b}".lower() == month]
    elif m := re.search(r"\b(?:the|\w+day) (\d\d?)\b", text):
        hits = [d for d in days if d.day == int(m[1])]
    elif m := re.search("day after tomorrow|tomorrow|today", text):
        hits = days[["today", "tomorrow", "day after tomorrow"].index(m[0]) :]
    else:
        hits = [d for d in days[1:] if f"{d:%A}".lower() in text]
    year = re.search(r"\b20\d\d\b", text)
    return next((d for d in hits if not year or d.year == int(year[0])), None)


def spot(text):
    text = re.sub(r"\b(?:not|instead of|don't want) (?:an? |the |on |from )*[\w-]+", "", text)
    found = {"day": day} if (day := find_day(text)) else {}
    for slot, options in KEYWORDS.items():
        hits = [value for value, words in options.items() if re.search(rf"\b({words})\b", text)]
        if len(hits) == 1:
            found[slot] = hits[0]
    return found


def describe(values):
    return " ".join(form.format(values[slot]) for slot, form in ECHO.items() if slot in values)


class Bot:
    def __init__(self):
        self.saved, self.slots, self.started = [], {}, False

    def prompt(self):
        for slot, wordings in ASK.items():
            if slot not in self.slots:
                return random.choice(wordings)
        question = random.choice(["Shall I book it?", "Is that right?", "Can I go ahead?"])
        return f"So that's {describe(self.slots)}. {question}"

    def respond(self, text):
        text = text.lower().strip()
        if not self.started:
            self.started = True
            return "Hi, this is Larkspur Cycles bike hire. What can I get you?"
        if re.search(r"\b(cancel|start over|never ?mind)\b", text):
            self.slots = {}
            return "Okay, I've dropped the request in progress. Tell me if you need a bike."
        found = spot(text)
        if news := {k: v for k, v in found.items() if self.slots.get(k) != v}:
            self.slots.update(news)
            opener = random.choice(["Okay", "Got it", "Sure", "Right"])
            return f"{opener}, {describe(news)}. {self.prompt()}"
        if len(self.slots) == len(ASK):
            if re.search(r"\b(no|nope|not|don't|wrong|change|but)\b", text):
                return "No problem. Tell me the new bike, day, duration or shop, or say cancel."
            if re.search(r"\b(y|yes|yeah|yep|sure|ok|okay|correct|right|go ahead|book it)\b", text):
                booking, self.slots = self.slots, {}
                self.saved.append({**booking, "day": booking["day"].isoformat()})
                return f"You're booked: {describe(booking)}. Enjoy the ride!"
        if self.saved and not self.slots and re.search(r"\b(thanks?|bye|goodbye)\b", text):
            return "Thanks for choosing Larkspur. Bye!"
        if found or re.search(r"\b(hi|hello|bike|hire|rent|book)\b", text):
            return "Happy to help. " + self.prompt()
        if "bike" in self.slots and "day" not in self.slots:
            return "Sorry, I need a date in the next 60 days. " + self.prompt()
        return random.choice(["Sorry, I missed that. ", "I didn't catch that. "]) + self.prompt()
