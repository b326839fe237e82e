"""A Mexican courier on a messaging app: keycap menus, two questions at once."""

import re

from parsing import coming_day, fold, menu_choice, number, person, phone, yes_or_no
from scripted import CalledOff, Rejected, Scripted

CITIES = ["Guadalajara", "Monterrey", "Mérida", "Puebla"]
SERVICES = ["económico", "exprés", "nocturno"]
SHARED = {}


class Bot(Scripted):
    greeting = (
        "👋 ¡Hola! Soy *Colibrí*, tu asistente de Envíos del Valle. "
        "Vamos a programar tu recolección."
    )
    help = "ℹ️ Contesta con el número de la opción. Para salir, manda *cancelar*."
    called_off = "❌ Tu solicitud quedó sin efecto."
    farewell = "¡Que tengas bonito día! 💚"

    def menu(self, title, options):
        lines = "\n".join(
            f"{n}\ufe0f\u20e3 {option.capitalize()}" for n, option in enumerate(options, 1)
        )
        return self.ask(
            f"{title}\n{lines}",
            lambda text: menu_choice(text, options),
            f"🤔 Esa opción no está en la lista.\n{lines}",
        )

    def weight(self, text):
        text = re.sub(r"(?i)kg\b", " ", text)
        value = number(text) or number(text, "es")
        if value is not None and not 0 < value <= 70:
            return Rejected("⚠️ Recibimos paquetes de más de 0 y hasta 70 kg. ¿Cuánto pesa el tuyo?")
        return value

    def contact(self, text):
        digits = phone(text)
        rest = re.sub(
            r"(?i)\b(y|mi|el|celular|teléfono|número)\b( es)?|[,:]",
            " ",
            text.replace(digits or "\0", ""),
        )
        found = {"phone": digits, "name": person(" ".join(rest.split()))}
        return {slot: value for slot, value in found.items() if value} or None

    def decision(self, text):
        return {"1": True, "2": False}.get(text.strip(), yes_or_no(text, "es"))

    def task(self):
        parcel = SHARED if self.fault == "shared_parcel" else {}
        parcel["city"] = yield from self.menu("📍 ¿A qué ciudad va tu paquete?", CITIES)
        parcel["service"] = yield from self.menu("🚚 Elige el tipo de envío:", SERVICES)
        if self.fault == "last_option_lost" and parcel["service"] == "nocturno":
            parcel["service"] = "exprés"
        parcel["weight"] = yield from self.ask(
            "⚖️ ¿Cuántos kilos pesa?", self.weight, "Mándame solo el peso, por ejemplo *8*."
        )
        parcel["date"] = yield from self.ask(
            "📅 ¿Qué día pasamos por él?",
            lambda text: coming_day(text, "es"),
            "No ubico esa fecha. Escríbela como día/mes, de hoy en adelante.",
        )
        who = yield from self.ask(
            "Ya casi. ¿Cuál es tu nombre? ¿Y tu número de celular?", self.contact
        )
        name = who.get("name") or (yield from self.ask("Me falta tu nombre.", person))
        parcel["phone"] = who.get("phone") or (
            yield from self.ask("Me falta tu celular, a 10 dígitos.", phone)
        )
        parcel["name"] = (
            name.encode("ascii", "ignore").decode() if self.fault == "accents_dropped" else name
        )
        self.say(
            (
                "📦 *Destino:* {city}\n*Servicio:* {service}\n*Peso:* {weight} kg\n"
                "*Recolección:* {date:%d/%m/%Y}\n*Remite:* {name}, {phone}"
            ).format(**parcel)
        )
        agreed = yield from self.ask(
            "1\ufe0f\u20e3 Todo bien, agendar\n2\ufe0f\u20e3 Mejor no",
            self.decision,
            "Manda *1* para agendar o *2* para descartar.",
        )
        if not agreed and not (
            self.fault == "polite_no_is_yes" and "gracias" in fold(self.said[-1])
        ):
            raise CalledOff
        self.say(
            f"✅ ¡Listo! Tu guía es *EV{self.commit(**parcel)}*. "
            "El repartidor pasa entre 9:00 y 18:00."
        )
