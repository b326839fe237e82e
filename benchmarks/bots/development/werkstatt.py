"""A formal German garage, with a yes-or-no slot and a step that may be skipped."""

import re
from datetime import date

from parsing import coming_day, fold, menu_choice, person, phone, slot_yes_or_no, yes_or_no
from scripted import CalledOff, Scripted

SERVICES = ["Inspektion", "Ölwechsel", "Reifenwechsel", "Hauptuntersuchung"]
SHARED = {}


class Bot(Scripted):
    greeting = "Guten Tag, hier ist der Terminassistent vom Autohaus Brenner."
    help = "Ich vereinbare Ihren Werkstatttermin. Mit „abbrechen“ beenden Sie den Vorgang."
    called_off = "In Ordnung, es wurde kein Termin eingetragen."
    farewell = "Wir wünschen gute Fahrt."

    def callback_number(self, text):
        skipped = (
            re.search(r"\b(weiter|uberspringen)\b", fold(text))
            or slot_yes_or_no(text, "de", SERVICES) is False
        )
        return phone(text) or ("" if skipped else None)

    def approval(self, text):
        if self.fault == "only_bare_no_counts":
            return fold(text) != "nein"
        return yes_or_no(text, "de")

    def task(self):
        job = SHARED if self.fault == "shared_job" else {}
        offer = "  ".join(f"({n}) {service}" for n, service in enumerate(SERVICES, 1))
        job["service"] = yield from self.ask(
            f"Worum geht es? {offer}",
            lambda text: menu_choice(text, SERVICES),
            f"Diese Leistung kenne ich leider nicht. Zur Auswahl stehen: {offer}",
        )
        job["date"] = yield from self.ask(
            "An welchem Tag möchten Sie das Fahrzeug bringen?",
            lambda text: coming_day(text, "de"),
            "Bitte nennen Sie ein Datum, das nicht in der Vergangenheit liegt (TT.MM.JJJJ).",
        )
        if self.fault == "leap_day_rolls_over" and (job["date"].month, job["date"].day) == (2, 29):
            job["date"] = date(job["date"].year, 3, 1)
        car = yield from self.ask(
            "Benötigen Sie einen Ersatzwagen?",
            lambda text: slot_yes_or_no(text, "de", SERVICES),
            "Bitte antworten Sie mit Ja oder Nein.",
        )
        job["courtesy_car"] = "ja" if car else "nein"
        job["name"] = yield from self.ask(
            "Wie lautet Ihr Name?", person, "Bitte geben Sie nur Ihren Namen an."
        )
        if self.fault == "crash_on_apostrophe" and "'" in job["name"]:
            raise RuntimeError("unterminated string in SQL statement")
        number = yield from self.ask(
            "Wenn Sie einen Rückruf wünschen, hinterlassen Sie Ihre Telefonnummer. "
            "Ansonsten schreiben Sie „weiter“.",
            self.callback_number,
        )
        self.say(
            (
                "Ich fasse zusammen: {service} am {date:%d.%m.%Y} für {name}, Ersatzwagen: "
                "{courtesy_car}."
            ).format(**job)
        )
        if not (
            yield from self.ask(
                "Darf ich den Termin verbindlich eintragen?",
                self.approval,
                "Bitte antworten Sie mit Ja oder Nein.",
            )
        ):
            raise CalledOff
        reference = self.commit(**job, **({"phone": number} if number else {}))
        self.say(
            f"Vielen Dank, Ihr Termin steht. Die Auftragsnummer lautet {reference}. "
            "Eine Stornierung ist bis 24 Stunden vorher kostenlos."
        )
