"""Asistente de citas de la peluquería canina Patitas de Nube."""

import re
import unicodedata
from datetime import date, datetime

OPCIONES = {"servicio": ["baño", "corte", "deslanado"], "tamano": ["pequeño", "mediano", "grande"]}
HORAS = ["10:00", "11:30", "13:00", "16:30", "18:00"]
PREGUNTAS = {
    "mascota": "¿Cómo se llama tu perrito?",
    "servicio": "¿Qué le hacemos: baño, corte o deslanado?",
    "tamano": "¿Es pequeño, mediano o grande?",
    "fecha": "¿Qué día te viene bien? Escríbelo como DD/MM/AAAA.",
    "hora": "¿A qué hora? Tengo hueco a las 10:00, 11:30, 13:00, 16:30 y 18:00.",
}
ECOS = {
    "mascota": "¡Qué bonito! Se llama {}, ¿verdad?",
    "servicio": "Genial, apunto {}. ¿Es correcto?",
    "tamano": "Entonces es de tamaño {}, ¿sí?",
    "fecha": "Sería el {}, ¿te parece bien?",
    "hora": "A las {}, ¿correcto?",
}


def normalizar(texto):
    return unicodedata.normalize("NFD", texto.lower()).encode("ascii", "ignore").decode().strip()


def interpretar(campo, texto):
    if campo in OPCIONES:
        palabras = re.findall(r"\w+", normalizar(texto))
        halladas = [o for o in OPCIONES[campo] if normalizar(o) in palabras]
        return halladas[0] if len(halladas) == 1 else None
    if campo == "fecha":
        try:
            dia = datetime.strptime(texto.lower().removeprefix("el "), "%d/%m/%Y").date()
        except ValueError:
            return None
        return dia.isoformat() if 0 <= (dia - date.today()).days <= 90 else None
    if campo == "hora":
        partes = re.search(r"\b(\d{1,2})(?:[:.](\d\d))?(?![:.]?\d)", texto)
        hora = f"{int(partes[1]):02}:{partes[2] or '00'}" if partes else None
        return hora if hora in HORAS else None
    nombre = re.sub(r"(?i)^se llama\s+", "", texto).strip(".! ")
    return nombre if len(nombre) <= 40 and any(c.isalpha() for c in nombre) else None


def mostrar(campo, valor):
    return date.fromisoformat(valor).strftime("%d/%m/%Y") if campo == "fecha" else valor


class Bot:
    def __init__(self):
        self.saved = []
        self.cita = None
        self.pendiente = None

    def campo(self):
        return next((c for c in PREGUNTAS if c not in self.cita), None)

    def eco(self):
        return ECOS[self.campo()].format(mostrar(self.campo(), self.pendiente))

    def confirmar(self, limpio):
        if re.search(r"\bno\b", limpio):
            self.pendiente = None
            return "¡Sin problema, lo cambiamos! " + PREGUNTAS[self.campo()]
        if not re.match(r"(si|vale|claro|correcto|ok|eso es|perfecto|exacto)\b", limpio):
            return "Perdona, ¿me dices sí o no? " + self.eco()
        self.cita[self.campo()], self.pendiente = self.pendiente, None
        if self.campo():
            return "¡Perfecto! " + PREGUNTAS[self.campo()]
        cita, self.cita = self.cita, None
        self.saved.append(cita)
        return (
            f"¡Listo, cita reservada! 🐾 Esperamos a {cita['mascota']} el "
            f"{mostrar('fecha', cita['fecha'])} a las {cita['hora']} para su "
            f"{cita['servicio']}. ¡Hasta pronto!"
        )

    def respond(self, text):
        limpio = normalizar(text).strip(".! ")
        if self.cita is None:
            if self.saved and not re.search(r"\b(cita|hola|reservar)\b", limpio):
                return "¡Gracias por escribirnos! Si quieres reservar otra vez, escribe «cita»."
            self.cita = {}
            return "¡Hola! 🐶 Te ayudo a pedir cita en Patitas de Nube. " + PREGUNTAS["mascota"]
        if limpio in ("cancelar", "salir"):
            self.cita = self.pendiente = None
            return "Vale, lo dejamos aquí. ¡Escríbeme cuando quieras!"
        if self.pendiente is not None:
            return self.confirmar(limpio)
        self.pendiente = interpretar(self.campo(), text.strip())
        if self.pendiente is not None:
            return self.eco()
        if self.campo() == "fecha":
            return "Uy, necesito una fecha entre hoy y dentro de 90 días. " + PREGUNTAS["fecha"]
        return "Uy, no te he entendido bien. " + PREGUNTAS[self.campo()]
