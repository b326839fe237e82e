"""A terse German utility portal: a customer number first, two tasks, German figures."""

import re

from parsing import choice, count, fold, menu_choice, number, only, yes_or_no
from scripted import CalledOff, Rejected, Scripted

TASKS = {
    "zaehlerstand_melden": r"^1\W?$|zahler|zaehler|ables",
    "abschlag_aendern": r"^2\W?$|abschlag",
}
METERS = ["Strom", "Gas", "Wasser"]


class Bot(Scripted):
    greeting = "STADTWERKE ALTENAU – Kundenservice"
    help = "Hinweis: Die Kundennummer steht oben rechts auf der Rechnung."
    called_off = "Vorgang abgebrochen. Keine Daten übermittelt."
    customer = None

    def between_tasks(self):
        yield from ()

    def give_help(self):
        while self.fault == "stuck_after_help" and self.customer:
            self.say("Eingabe nicht erkannt.")
            yield
        self.say(self.help)

    def reading(self, text):
        if self.fault == "thousands_cut":
            text = text.split(".")[0]
        return count(text, 0, 999999, "de")

    def instalment(self, text):
        value = number(text, "de")
        if value is not None and not 10 <= value <= 2000:
            return Rejected("Fehler: Zulässig sind 10 bis 2.000 EUR. Neuer Betrag:")
        return value

    def task(self):
        self.customer = self.customer or (
            yield from self.ask(
                "Kundennummer (6-stellig):",
                lambda text: only(re.findall(r"\b\d{6}\b", text)),
                "Fehler: Genau 6 Ziffern erwartet. Kundennummer:",
            )
        )
        menu = "[1] Zählerstand melden\n[2] Abschlag ändern\nAuswahl:"
        task = yield from self.ask(
            menu,
            lambda text: only(t for t, words in TASKS.items() if re.search(words, fold(text))),
            f"Ungültige Auswahl.\n{menu}",
        )
        meter = yield from self.ask(
            "Sparte (Strom/Gas/Wasser):",
            lambda text: choice(text, METERS) or menu_choice(text, METERS),
            "Fehler: Sparte unbekannt. Strom, Gas oder Wasser:",
        )
        if self.fault == "meter_not_reset" and self.saved:
            meter = self.saved[0]["meter"]
        if task == "zaehlerstand_melden":
            value = yield from self.ask(
                "Stand ohne Nachkommastellen:", self.reading, "Fehler: Ganze Zahl erwartet. Stand:"
            )
            self.commit(task=task, customer_number=self.customer, meter=meter, reading=value)
            self.say(f"Stand {value} ({meter}) zu Kundenkonto {self.customer} erfasst.")
            return
        value = yield from self.ask(
            "Neuer Monatsbetrag in EUR:",
            self.instalment,
            "Fehler: Betrag nicht lesbar. Neuer Betrag:",
        )
        shown = f"{value:.2f}".replace(".", ",")
        agreed = yield from self.ask(
            f"Abschlag {meter} künftig {shown} EUR. Übernehmen? (J/N)",
            lambda text: yes_or_no(text, "de"),
            "J oder N:",
        )
        if not agreed and self.fault != "no_ignored":
            raise CalledOff
        self.commit(task=task, customer_number=self.customer, meter=meter, instalment=value)
        self.say("Änderung hinterlegt. Gültig ab dem nächsten Einzug.")
