"""Brightnook Home Cleaning: a Rasa-style booking form."""

import re
from datetime import date, timedelta

RESPONSES = {
    "utter_greet": "Hello! I can book a Brightnook home cleaning for you.",
    "utter_ask_service": "Which service do you need?\n- standard\n- deep\n- move-out",
    "utter_ask_bedrooms": "How many bedrooms does your home have?",
    "utter_ask_date": "On what date should we come?",
    "utter_ask_email": "What email address should we send the confirmation to?",
    "utter_invalid_service": "Please pick one of our three services.",
    "utter_invalid_bedrooms": "We clean homes with 1 to 6 bedrooms.",
    "utter_invalid_date": "Please give a date within the next 30 days.",
    "utter_invalid_email": "That doesn't look like a valid email address.",
    "utter_ask_change": "What would you like to change? (service, bedrooms, date or email)",
    "utter_submit": "All done! Your cleaning is booked.",
    "utter_stopped": "Okay, I've stopped. Nothing was booked.",
    "utter_idle": "Thanks for visiting Brightnook. Say **book** to start a new booking.",
}
NUMBERS = ["one", "two", "three", "four", "five", "six"]


def validate_service(text):
    hits = set(re.findall(r"\b(standard|deep|move-out)\b", text.replace("move out", "move-out")))
    return hits.pop() if len(hits) == 1 else None


def validate_bedrooms(text):
    words = [w.strip(".,!") for w in re.sub(r"-?bed", " bed", text).split()]
    hits = [n for n, name in enumerate(NUMBERS, 1) if name in words or str(n) in words]
    return hits[0] if len(hits) == 1 else None


def validate_date(text):
    text = re.sub(r"(?<=\d)(st|nd|rd|th)\b|,|\b(of|the)\b", " ", text).replace("sept ", "sep ")
    text = re.sub(r"\b0(?=\d)", "", " ".join(text.split()))
    days = [date.today() + timedelta(n) for n in range(31)]
    for day in days:
        d, m, y = day.day, day.month, day.year
        month = f"({day:%B}|{day:%b})".lower()
        forms = f"{y}-{m}-{d}|({d} {month}|{month} {d})( {y})?|({m}/{d}|{d}[/.]{m})([/.]{y})?"
        if re.search(rf"(?<![\w/.-])({forms})(?!\w|[/.-]\d| \d{{4}})", text):
            return day.isoformat()
    if m := re.fullmatch(r"(?:on )?(?:\w+day )?(\d\d?)(?: please)?[.! ]*", text):
        return next((day.isoformat() for day in days if day.day == int(m[1])), None)
    if re.search(r"\d", text):
        return None
    names = [("day after tomorrow", days[2]), ("tomorrow", days[1]), ("today", days[0])]
    names += [(f"{day:%A}".lower(), day) for day in days[1:8]]
    return next((day.isoformat() for name, day in names if name in text), None)


def validate_email(text):
    match = re.search(r"[\w.+-]+@[\w-]+(\.[\w-]+)+", text)
    return match[0] if match else None


FORM = {
    "service": validate_service,
    "bedrooms": validate_bedrooms,
    "date": validate_date,
    "email": validate_email,
}


class Bot:
    def __init__(self):
        self.saved, self.slots, self.state = [], {}, "new"

    def next_action(self):
        for slot in FORM:
            if self.slots.get(slot) is None:
                self.state = slot
                return RESPONSES[f"utter_ask_{slot}"]
        self.state = "confirm"
        rows = "\n".join(f"- **{slot.title()}:** {self.slots[slot]}" for slot in FORM)
        return f"Here is your booking:\n\n{rows}\n\nIs everything correct?"

    def respond(self, text):
        text = text.lower().strip()
        if self.state == "idle" and not re.search(r"\b(book|restart)\b", text):
            return RESPONSES["utter_idle"]
        if self.state in ("new", "idle") or text in ("restart", "/restart"):
            self.slots = {}
            return RESPONSES["utter_greet"] + "\n" + self.next_action()
        if re.match(r"(stop|cancel)( |[.!]?$)", text):
            self.state = "idle"
            return RESPONSES["utter_stopped"]
        if self.state in FORM:
            self.slots[self.state] = value = FORM[self.state](text)
            error = "" if value else RESPONSES[f"utter_invalid_{self.state}"] + "\n"
            return error + self.next_action()
        denied = re.search(r"\b(n|no|nope|not|wrong|incorrect|change|but)\b", text)
        affirmed = re.search(r"\b(y|yes|yeah|yep|correct|ok|okay|sure|right|good)\b", text)
        if self.state == "confirm" and affirmed and not denied:
            self.saved.append(dict(self.slots))
            self.state = "idle"
            return RESPONSES["utter_submit"]
        if named := [slot for slot in FORM if slot.rstrip("s") in text]:
            for slot in named:
                self.slots[slot] = FORM[slot](text.split(" to ")[-1]) if " to " in text else None
            return self.next_action()
        if "nothing" in text or (self.state == "confirm" and not denied):
            return self.next_action()
        self.state = "change"
        return RESPONSES["utter_ask_change"]
