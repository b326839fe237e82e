"""Van hire: several slots in a sentence, two cities, echoes in passing, corrections anywhere."""

import re

from parsing import choice, coming_day, fold, only, yes_or_no
from scripted import CalledOff, Rejected, Scripted

CITIES = ["Leeds", "Bristol", "Glasgow", "Norwich", "Cardiff", "Milton Keynes"]
HOMES = ["studio", "flat", "terraced house", "bungalow"]
QUESTIONS = {
    "origin": "Where's the crew picking up from?",
    "destination": "And where's it all headed?",
    "date": "Got a moving day in mind?",
    "home": (
        "Roughly how much is there to shift – a studio, a flat, a terraced house or a bungalow?"
    ),
}
ECHOES = {
    "origin": "leaving {}",
    "destination": "over to {}",
    "date": "on {:%-d %B %Y}",
    "home": "a {}'s worth",
}


class Bot(Scripted):
    greeting = "Alright! Shift It Removals here."
    help = "Easiest is to give me the lot, like where from, where to and what day."
    called_off = "Fair enough, I've binned that. No van's coming."
    farewell = "Cheers, ta-ra."

    def understand(self, text, asked, move):
        plain = fold(text)
        found = {"date": coming_day(text), "home": choice(text, HOMES)}
        named = [city for city in CITIES if choice(text, [city])]
        for slot, lead in (
            ("origin", "from|leaving|origin is"),
            ("destination", "to|destination is"),
        ):
            found[slot] = only(c for c in named if re.search(rf"\b({lead}) {fold(c)}", plain))
        rest = [city for city in named if city not in found.values()]
        if (
            len(rest) == 1
            and asked in ("origin", "destination")
            and not found[asked]
            and yes_or_no(text) is not False
        ):
            found[asked] = rest[0]
        if self.fault == "cities_by_position" and len(named) == 2:
            found["origin"], found["destination"] = sorted(
                named, key=lambda c: plain.index(fold(c))
            )
        if self.fault == "early_city_misplaced" and asked == "origin" and len(named) == 1:
            found["origin"], found["destination"] = named[0], None
        found = {slot: value for slot, value in found.items() if value}
        after = move | found
        if after.get("origin", 0) == after.get("destination"):
            return Rejected(
                f"That'd start and finish in {after['origin']}, and we only do long-distance. "
                f"{QUESTIONS.get(asked, 'Try again?')}"
            )
        if asked is None:
            found = {slot: value for slot, value in found.items() if move[slot] != value}
            return found or (
                None if rest and not set(rest) <= set(move.values()) else yes_or_no(text)
            )
        return found or None

    def task(self):
        move = {}
        while missing := [slot for slot in QUESTIONS if slot not in move]:
            question = QUESTIONS[missing[0]]
            hint = (
                f" We cover {', '.join(CITIES)}." if missing[0] in ("origin", "destination") else ""
            )
            found = yield from self.ask(
                question,
                lambda text, move=move: self.understand(text, missing[0], move),
                f"Lost me there.{hint} {question}",
            )
            move |= found
            self.say(
                f"Righto, {', '.join(ECHOES[slot].format(value) for slot, value in found.items())}."
            )
        while True:
            recap = (
                "So that's a {home}, {origin} → {destination}, {date:%a %-d %b %Y}. "
                "Want me to put a van on it?"
            ).format(**move)
            answer = yield from self.ask(
                recap,
                lambda text, move=move: self.understand(text, None, move),
                "Yes or no? Or tell me what's off, like 'from Leeds' or 'to Cardiff'.",
            )
            if answer is False:
                raise CalledOff
            if answer is True:
                break
            if self.fault == "correction_commits":
                break
            move |= answer
        if self.fault == "year_end_slips" and (move["date"].month, move["date"].day) == (12, 31):
            move["date"] = move["date"].replace(year=move["date"].year + 1)
        self.say(
            f"Sorted. Job {self.commit(**move)}: "
            f"the lads will be in {move['origin']} at 8 sharp on {move['date']:%-d %B %Y}. "
            "Nothing to pay till the day."
        )
