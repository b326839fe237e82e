"""A restaurant's chat bot, which books tables. It spots keywords and knows nothing of Walla's."""

import re

from walla import Button, Reply, ToolCall

DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
QUESTIONS = {
    "people": "How many people is the table for?",
    "day": "What day would you like to come?",
    "time": "And what time? We serve dinner from 5 pm to 10 pm.",
    "seating": "Would you rather sit inside or on the terrace?",
}
WELCOME = "Hi, welcome to Trattoria Luna! I can book you a table."
TIME = re.compile(r"\b(\d{1,2})(?::(\d\d)\s*(?:p\.?m\.?)?|\s*p\.?m\.?)")
YES = re.compile(r"\b(yes|yeah|yep|sure|ok|okay|correct|right|perfect|go ahead)\b")
NO = re.compile(r"\b(no|nope|not|wrong|incorrect)\b|n't\b")


class TableBot:
    def __init__(self) -> None:
        self.booking: dict[str, str] = {}
        self.confirming = False

    def respond(self, text: str) -> Reply:
        text = text.lower()
        if re.search(r"\b(bye|goodbye|cancel|never mind|forget it)\b", text):
            return Reply(["No problem, nothing has been booked. Goodbye!"])
        if not text or re.search(r"\b(start (over|again)|restart)\b", text):
            self.booking = {}
            return self.ask(WELCOME)
        if details := self.extract(text):
            self.update(details)
            return self.ask()
        if self.confirming and self.is_yes(text):
            return self.book()
        if self.confirming and NO.search(text):
            self.booking = {}
            return self.ask("Sorry about that, let's go through it again.")
        if re.search(r"\b(help|what can)\b", text):
            return self.ask(self.help())
        if re.search(r"\b(hi|hello|book|table|reserve|reservation)\b", text):
            return self.ask()
        return self.ask("Sorry, I didn't catch that.")

    def extract(self, text: str) -> dict[str, str]:
        """The details in a message. "Not Friday" names no day."""
        text = re.sub(r"\bnot (?:(?:on|at|for|the) )*[\w:]+( ?pm)?", "", text)
        details = {}
        for day in DAYS:
            if day.lower() in text:
                details["day"] = day
        if (time := TIME.search(text)) and 5 <= int(time[1]) % 12 <= 10:
            details["time"] = f"{int(time[1]) % 12}:{time[2] or '00'} pm"
        for word in re.findall(r"\w+", TIME.sub("", text)):
            if word in NUMBERS:
                details["people"] = str(NUMBERS.index(word) + 1)
            elif word in map(str, range(1, 11)):
                details["people"] = word
        if re.search(r"\b(terrace|outside)\b", text):
            details["seating"] = "terrace"
        elif re.search(r"\b(inside|indoors)\b", text):
            details["seating"] = "inside"
        return details

    def update(self, details: dict[str, str]) -> None:
        self.booking.update(details)

    def is_yes(self, text: str) -> bool:
        return bool(YES.search(text)) and not NO.search(text)

    def help(self) -> str:
        return "I can book a table for up to 10 people, any day of the week."

    def ask(self, *first: str) -> Reply:
        """Ask for the next missing detail, or else for confirmation."""
        missing = [name for name in QUESTIONS if name not in self.booking]
        self.confirming = not missing
        if self.confirming:
            return Reply([*first, f"So that's {self.summary()}. Shall I book it?"])
        buttons = [Button("Inside"), Button("Terrace")] if missing[0] == "seating" else []
        return Reply([*first, QUESTIONS[missing[0]]], buttons=buttons)

    def summary(self) -> str:
        people, day, time, seating = (self.booking[name] for name in QUESTIONS)
        place = "on the terrace" if seating == "terrace" else "inside"
        return f"a table for {people} on {day} at {time}, {place}"

    def book(self) -> Reply:
        details, summary = self.reservation(), self.summary()
        self.booking, self.confirming = {}, False
        call = ToolCall(name="book_table", arguments=details, result={"status": "confirmed"})
        return Reply([f"You're all set! I've booked {summary}."], tool_calls=[call])

    def reservation(self) -> dict[str, str]:
        """What is sent to the restaurant's booking system."""
        return dict(self.booking)
