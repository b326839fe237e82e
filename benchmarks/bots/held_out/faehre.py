"""An informal German ferry line: several slots in a sentence, a count that may be zero, asides."""

import re

from parsing import choice, clock, coming_day, count, fold, yes_or_no
from scripted import Scripted

ISLANDS = ["Föhr", "Amrum", "Pellworm", "Helgoland"]
SAILINGS = ["08:15", "12:00", "15:45", "18:30"]
QUESTIONS = {
    "island": "Auf welche Insel soll's denn gehen?",
    "date": "Wann willst du rüber? Kleiner Tipp: Am 1. Mai wird's immer rappelvoll.",
    "time": "Wir legen um 08:15, 12:00, 15:45 und 18:30 Uhr ab. Welche Fähre nimmst du?",
    "passengers": "Wie viele seid ihr? Kinder unter 6 fahren übrigens umsonst.",
    "bicycles": "Und wie viele Fahrräder kommen mit?",
}
HINTS = {
    "island": "Wir fahren nach Föhr, Amrum, Pellworm und Helgoland.",
    "date": "Ich brauch Tag und Monat, ab heute.",
    "time": "",
    "passengers": "1 bis 9 geht.",
    "bicycles": "0 bis 9 geht.",
}
UNITS = {"passengers": ("person|leute|erwachsene", 1), "bicycles": ("fahrrad|rad", 0)}
PARTS = {
    "Insel": "island",
    "Tag": "date",
    "Datum": "date",
    "Abfahrt": "time",
    "Uhrzeit": "time",
    "Personen": "passengers",
    "Räder": "bicycles",
    "Fahrräder": "bicycles",
}


class Bot(Scripted):
    greeting = "Moin! ⚓ Ich bin Fiete von der Wattenlinie."
    help = "Keen Problem: Sag mir Insel, Tag, Abfahrt und wie viele ihr seid."
    called_off = "Alles klar, dann bleibt's an Land. Gebucht hab ich nix."
    farewell = "Tschüss und Mast- und Schotbruch!"

    def understand(self, text, asked):
        plain = re.sub(r"\b(keine?s?|keins)\b", "0", fold(text))
        plain = re.sub(r"\beine? (?=person|fahrrad|rad)", "1 ", plain)
        found = {
            "island": choice(text, ISLANDS),
            "date": coming_day(text, "de"),
            "time": clock(text) if clock(text) in SAILINGS else None,
        }
        for slot, (unit, least) in UNITS.items():
            if phrase := re.search(rf"((?:minus )?\S+) ({unit})", plain):
                found[slot] = count(phrase[1], least, 9, "de")
        if (
            asked in UNITS
            and not found.keys() & UNITS.keys()
            and not found["time"]
            and "ahnung" not in plain
        ):
            found[asked] = count(plain, UNITS[asked][1], 9, "de")
        if self.fault == "zero_is_missing" and found.get("bicycles") == 0:
            found["bicycles"] = 1
        return {slot: value for slot, value in found.items() if value is not None} or None

    def verdict(self, text, trip):
        found = self.understand(text, None) or {}
        return {slot: value for slot, value in found.items() if value != trip[slot]} or yes_or_no(
            text, "de"
        )

    def task(self):
        trip = (self.understand(self.said[-1], None) or {}) if len(self.said) > 1 else {}
        if self.fault == "slots_not_reset" and self.saved:
            trip["time"] = self.saved[-1]["time"]
        while True:
            while missing := [slot for slot in QUESTIONS if slot not in trip]:
                slot = missing[0]
                found = yield from self.ask(
                    QUESTIONS[slot],
                    lambda text, slot=slot: self.understand(text, slot),
                    f"Dat hab ich nicht verstanden. {HINTS[slot]} {QUESTIONS[slot]}",
                )
                if (
                    self.fault == "counts_swapped"
                    and found.keys() >= UNITS.keys()
                    and re.search("rad.*person", fold(self.said[-1]))
                ):
                    found["passengers"], found["bicycles"] = found["bicycles"], found["passengers"]
                trip |= found
            recap = (
                "**Deine Überfahrt**\n- Insel: {island}\n- Tag: {date:%d.%m.%Y}\n- Abfahrt: "
                "{time} Uhr\n- Personen: {passengers}\n- Räder: {bicycles}\n\nHaut das so hin?"
            ).format(**trip)
            answer = yield from self.ask(
                recap, lambda text, trip=trip: self.verdict(text, trip), "Ja oder nee?"
            )
            if answer is True:
                break
            if answer is False:
                answer = yield from self.ask(
                    "Oha. Was stimmt denn nicht?",
                    lambda text: self.understand(text, None) or choice(text, PARTS),
                    "Insel, Tag, Abfahrt, Personen oder Räder?",
                )
            if isinstance(answer, str):
                del trip[PARTS[answer]]
            elif self.fault != "filled_slot_kept":
                trip |= answer
        self.say(
            f"Leinen los, die Plätze nach {trip['island']} gehören euch! "
            f"🌊 Bordkarte **WL{self.commit(**trip)}**. "
            "Seid bitte 20 Minuten vorher am Anleger."
        )
