"""The table bot with three mistakes that are easy to make. `walla demo` tests it."""

from walla.demo.tables import DAYS, TableBot

CLOSING_TIMES = dict.fromkeys(DAYS[:6], "11 pm")


class FaultyTableBot(TableBot):
    def update(self, details: dict[str, str]) -> None:
        # Fault 1: details that are known already are kept, so a user cannot correct them.
        self.booking = details | self.booking

    def summary(self) -> str:
        # Fault 2: Sunday is missing from the closing times, and only the terrace looks them up.
        if self.booking["seating"] == "terrace":
            return f"{super().summary()} (open until {CLOSING_TIMES[self.booking['day']]})"
        return super().summary()

    def reservation(self) -> dict[str, str]:
        # Fault 3: a large party is booked as six, though the user is told the right number.
        people = min(int(self.booking["people"]), 6)
        return self.booking | {"people": str(people)}
