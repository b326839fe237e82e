"""A Spanish clinic with a strict date format. After a no, it asks which part is wrong."""

import re
from datetime import date

from parsing import choice, clock, day, person, yes_or_no
from scripted import Rejected, Scripted

SPECIALTIES = ["dermatología", "pediatría", "oftalmología", "traumatología"]
PARTS = {"especialidad": "specialty", "fecha": "date", "hora": "time", "nombre": "patient"}


class Bot(Scripted):
    greeting = "Bienvenido al servicio de cita previa de la Clínica San Telmo."
    help = "Le haré cuatro preguntas para darle cita. Escriba «cancelar» para salir."
    called_off = "De acuerdo, no se ha registrado ninguna cita."
    farewell = "Gracias por confiar en nosotros."

    def read_date(self, text):
        written = re.search(r"\b\d\d?/\d\d?/\d{4}\b", text)
        found = written and day(written[0], "es")
        if found and found < date.today():
            return Rejected("Esa fecha ya ha pasado. Indique otra, por favor (DD/MM/AAAA).")
        if found and self.fault == "day_and_month_swapped" and found.day <= 12:
            return date(found.year, found.day, found.month)
        return found

    def read_time(self, text):
        found = clock(text)
        if found and not "08:00" <= found <= "20:00":
            return Rejected("Solo atendemos de 08:00 a 20:00. ¿Qué otra hora le viene bien?")
        return found.replace("12:", "00:") if found and self.fault == "noon_is_midnight" else found

    def task(self):
        questions = {
            "specialty": (
                "¿Para qué especialidad desea la cita?",
                lambda text: choice(text, SPECIALTIES),
                f"Disponemos de {', '.join(SPECIALTIES)}. ¿Cuál necesita?",
            ),
            "date": (
                "Indique la fecha con el formato DD/MM/AAAA.",
                self.read_date,
                "Fecha no válida. Debe escribirla como DD/MM/AAAA, con el año completo.",
            ),
            "time": (
                "¿A qué hora prefiere venir?",
                self.read_time,
                "No he entendido la hora. Use el formato de 24 horas, por ejemplo 09:15.",
            ),
            "patient": (
                "¿A nombre de quién la anoto?",
                person,
                "Escriba solo el nombre del paciente.",
            ),
        }
        visit = {}
        for slot, question in questions.items():
            visit[slot] = yield from self.ask(*question)
        first = dict(visit)
        recap = (
            "Resumen: {specialty}, el {date:%d/%m/%Y} a las {time}, para {patient}. "
            "¿Son correctos los datos?"
        )
        while not (
            yield from self.ask(
                recap.format(**visit),
                lambda text: yes_or_no(text, "es"),
                "Responda sí o no, por favor.",
            )
        ):
            part = yield from self.ask(
                "¿Qué dato desea corregir: especialidad, fecha, hora o nombre?",
                lambda text: choice(text, PARTS),
            )
            visit[PARTS[part]] = yield from self.ask(*questions[PARTS[part]])
        if self.fault == "correction_not_saved":
            visit = first
        self.say(
            (
                "Su cita queda anotada para el {date:%d/%m/%Y} a las {time} en {specialty}, a "
                "nombre de {patient}."
            ).format(**visit),
            f"Localizador: {self.commit(**visit)}. Acuda 10 minutos antes.",
        )
