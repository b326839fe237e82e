"""Leave request intake bot for the People team at Norvale Instruments."""

import re
from datetime import date

LEAVE_TYPES = ["vacation", "sick", "parental", "unpaid"]


def employee_number(text):
    numbers = re.findall(r"[0-9]+", text)
    if len(numbers) != 1 or len(numbers[0]) != 6:
        raise ValueError("Employee numbers have 6 digits. You'll find yours on your badge.")
    return numbers[0]


def email(text):
    match = re.search(r"[\w.+'-]+@[\w-]+(?:\.[\w-]+)+", text)
    if not match:
        raise ValueError("That doesn't look like an email address.")
    return match[0]


def leave_type(text):
    hits = [kind for kind in LEAVE_TYPES if re.search(rf"\b{kind}\b", text, re.I)]
    if len(hits) != 1:
        raise ValueError("Please choose one leave type.")
    return hits[0]


def start_date(text):
    try:
        day = date.fromisoformat(text.rstrip("."))
    except ValueError:
        raise ValueError("I couldn't read that date.") from None
    if not 0 <= (day - date.today()).days <= 365:
        raise ValueError("The start date must be between today and a year from now.")
    return day.isoformat()


def days(text):
    match = re.fullmatch(r"([0-9]{1,2})(?: (?:working )?days?)?\.?", text, re.I)
    if not match or not 1 <= int(match[1]) <= 30:
        raise ValueError("Please enter a whole number from 1 to 30.")
    return int(match[1])


def reason(text):
    if not any(c.isalpha() for c in text) or len(text) > 500:
        raise ValueError("A few words will do (500 characters at most).")
    return text


FORM = [
    (employee_number, "What's your 6-digit employee number?"),
    (email, "What email address should we send updates to?"),
    (leave_type, "What type of leave is this: vacation, sick, parental or unpaid?"),
    (start_date, "What's your first day off? (YYYY-MM-DD)"),
    (days, "How many working days will you be away?"),
    (reason, "Briefly, what's the reason for your request?"),
]


class Bot:
    def __init__(self):
        self.saved = []
        self.request = {}
        self.state = "new"

    def respond(self, text):
        text = text.strip()
        if self.state == "new" or text.lower() in ("restart", "new request"):
            self.state, self.request = "open", {}
            return (
                "Hi, this is the Norvale People Desk. I'll take your leave request. "
                "Type 'restart' or 'cancel' at any point.\n" + FORM[0][1]
            )
        if self.state == "closed":
            return "This conversation is closed. Type 'new request' to start another."
        if text.lower() == "cancel":
            self.state = "closed"
            return "Cancelled. Nothing was sent. Type 'new request' to start again."
        validate, question = FORM[len(self.request)]
        if text.lower() == "help":
            return "Your answers go to the People team for review. " + question
        try:
            self.request[validate.__name__] = validate(text)
        except ValueError as problem:
            return f"{problem} {question}"
        if len(self.request) < len(FORM):
            return FORM[len(self.request)][1]
        self.saved.append(self.request)
        self.state = "closed"
        return "Thanks, we've got it. Someone will be in touch."
