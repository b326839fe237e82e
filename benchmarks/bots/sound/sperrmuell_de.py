"""Anmeldung einer Sperrmüllabholung bei den Entsorgungsbetrieben Falkenried."""

import random
import re
from datetime import date, datetime

ARTEN = ["Möbel", "Elektrogeräte", "Altmetall", "Matratzen"]
FELDER = {
    "art": ("Abfallart", "Was soll abgeholt werden? Zur Auswahl stehen: " + ", ".join(ARTEN) + "."),
    "anzahl": ("Anzahl", "Um wie viele Gegenstände handelt es sich (1 bis 10)?"),
    "datum": ("Abholtag", "An welchem Tag wünschen Sie die Abholung (TT.MM.JJJJ)?"),
    "name": ("Name", "Bitte nennen Sie Ihren Namen."),
    "anschrift": ("Anschrift", "Wie lautet die Abholanschrift (Straße und Hausnummer)?"),
    "hinweis": (
        "Hinweis",
        "Haben Sie einen Hinweis für unser Abholteam? Diese Angabe ist "
        "freiwillig. Mit „weiter“ überspringen Sie den Schritt.",
    ),
}
FEHLER = {"datum": "Bitte nennen Sie ein gültiges Datum innerhalb der nächsten 60 Tage."}


def pruefen(feld, text):
    klein = text.lower().strip(".! ")
    if feld == "art":
        klein = klein.replace("oe", "ö").replace("ae", "ä")
        treffer = [art for art in ARTEN if art.lower() in klein]
        return treffer[0] if len(treffer) == 1 else None
    if feld == "anzahl":
        zahl = re.fullmatch(r"(10|[1-9])(?: stück| gegenstände)?", klein)
        return int(zahl[1]) if zahl else None
    if feld == "datum":
        try:
            tag = datetime.strptime(klein.removeprefix("am "), "%d.%m.%Y").date()
        except ValueError:
            return None
        return tag.isoformat() if 0 <= (tag - date.today()).days <= 60 else None
    if feld == "hinweis":
        return "" if klein in ("", "weiter", "nein", "nein danke", "überspringen") else text
    if feld == "anschrift" and not re.search(r"\d", text):
        return None
    return text if sum(z.isalpha() for z in text) >= 2 else None


class Bot:
    def __init__(self):
        self.saved = []
        self.daten = {}
        self.feld = None
        self.phase = "beginn"

    def frage(self):
        if self.feld:
            return FELDER[self.feld][1]
        werte = dict(self.daten, datum=f"{date.fromisoformat(self.daten['datum']):%d.%m.%Y}")
        zeilen = [
            f"{nr}. {FELDER[feld][0]}: {werte[feld] or 'keine Angabe'}"
            for nr, feld in enumerate(FELDER, 1)
        ]
        return (
            "Bitte prüfen Sie Ihre Angaben:\n" + "\n".join(zeilen) + "\nAntworten Sie mit "
            "„Ja“, um den Auftrag zu erteilen, oder mit der Nummer der zu ändernden Angabe."
        )

    def abschluss(self, klein):
        if re.fullmatch(r"[1-6]", klein):
            self.feld = list(FELDER)[int(klein) - 1]
            return self.frage()
        if klein in ("ja", "j", "ja bitte", "ja, bitte", "bestätigen"):
            self.saved.append({feld: wert for feld, wert in self.daten.items() if wert != ""})
            self.phase = "ende"
            return (
                "Vielen Dank. Ihr Auftrag wurde unter dem Aktenzeichen "
                f"SP-{random.randint(100000, 999999)} erfasst. Auf Wiedersehen."
            )
        return "Bitte antworten Sie mit „Ja“, einer Nummer von 1 bis 6 oder „Abbrechen“."

    def respond(self, text):
        text = text.strip()
        klein = text.lower().strip(".! ")
        if self.phase == "beginn" or klein == "neu":
            self.phase, self.daten, self.feld = "erfassung", {}, "art"
            return (
                "Guten Tag. Hier können Sie bei den Entsorgungsbetrieben Falkenried "
                "Sperrmüll anmelden.\n" + self.frage()
            )
        if self.phase == "ende":
            return "Der Vorgang ist beendet. Für eine weitere Anmeldung schreiben Sie bitte „Neu“."
        if klein == "abbrechen":
            self.phase = "ende"
            return "Die Anmeldung wurde abgebrochen. Mit „Neu“ können Sie erneut beginnen."
        if self.feld is None:
            return self.abschluss(klein)
        wert = pruefen(self.feld, text)
        if wert is None:
            return FEHLER.get(self.feld, "Diese Eingabe ist leider ungültig.") + " " + self.frage()
        self.daten[self.feld] = wert
        self.feld = next((feld for feld in FELDER if feld not in self.daten), None)
        return self.frage()
