"""The flight bot in words. It spots keywords, and shares nothing with Walla's own language."""

import re
from collections.abc import Mapping, Sequence

from walla import Act
from walla.demo.flights import TIMETABLE, TRIP, FlightBot

KEYWORDS = {
    "yes": "affirm", "yeah": "affirm", "no": "deny", "nope": "deny", "bye": "bye",
    "goodbye": "bye", "start over": "restart", "else": "alternatives", "another": "alternatives",
}  # fmt: skip
ABOUT_FLIGHT = {"fare": "fare", "price": "fare", "cost": "fare", "departure": "departs"}
QUESTIONS = {
    "origin": "Where are you flying from?",
    "destination": "And where to?",
    "day": "Which day do you want to travel?",
    "time": "What time of day suits you?",
}
VALUES = {
    row[slot].lower(): (slot, row[slot])
    for row in TIMETABLE.values()
    for slot in ("origin", "day", "time", "flight")
}
WORDS = "|".join(map(re.escape, [*KEYWORDS, *ABOUT_FLIGHT, *VALUES]))
SPOT = re.compile(rf"\b(not )?(from |to )?({WORDS})\b")


class TextFlightBot:
    def __init__(self) -> None:
        self.bot = FlightBot()
        self.asked: str | None = None

    def respond(self, text: str) -> str:
        turn = self.understand(text)
        reply = self.bot.respond(turn or ([Act("silence")] if text else []))
        self.asked = reply[0].slot if reply[0].name == "request" else None
        return ("Sorry, I missed that. " if text and not turn else "") + phrase(reply)

    def understand(self, text: str) -> list[Act]:
        turn = []
        for denied, direction, word in SPOT.findall(text.lower()):
            if word in KEYWORDS:
                turn.append(Act(KEYWORDS[word]))
            elif word in ABOUT_FLIGHT:
                turn.append(Act("request", ABOUT_FLIGHT[word]))
            else:
                slot, value = VALUES[word]
                arrives = direction == "to " or (not direction and self.asked == "destination")
                slot = "destination" if slot == "origin" and arrives else slot
                turn.append(Act("deny" if denied else "inform", slot, value))
        return turn


def phrase(reply: Sequence[Act]) -> str:
    first, said = reply[0], {act.slot: act.value for act in reply}
    closing = " Goodbye." if reply[-1].name == "bye" else ""
    if first.name == "request":
        return QUESTIONS[str(first.slot)]
    if first.name in ("greet", "bye"):
        return closing.strip() or "Welcome to Walla Air. How can I help?"
    if TRIP[0] not in said:
        return offer(said, only=first.name == "no_match")
    trip = f"from {said['origin']} to {said['destination']} on {said['day']} {said['time']}"
    if first.name == "confirm":
        return f"You want to fly {trip}. Is that right?"
    if first.name == "no_match":
        return f"Sorry, there are no flights {trip}.{closing}"
    return f"You're booked on {said['flight']} {trip}.{closing}"


def offer(said: Mapping[str | None, object], *, only: bool) -> str:
    lines = ["I can't find another."] if only else []
    lines.append(f"I can offer flight {said['flight']}.")
    lines += [f"It departs at {said['departs']}."] if "departs" in said else []
    lines += [f"The fare is {said['fare']}."] if "fare" in said else []
    return " ".join([*lines, "Shall I book it?"])
