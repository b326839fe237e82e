"""An informal Spanish pizzeria. It echoes values in passing, and never asks for confirmation."""

import re

from parsing import choice, count, fold, slot_yes_or_no
from scripted import CalledOff, Rejected, Scripted

OPTIONS = {
    "pizza": ["margarita", "barbacoa", "cuatro quesos", "hawaiana"],
    "size": ["pequeña", "mediana", "familiar"],
}
QUESTIONS = {
    "pizza": "¿Qué pizza te apetece? Hay margarita, barbacoa, cuatro quesos y hawaiana.",
    "size": "¿De qué tamaño: pequeña, mediana o familiar?",
    "quantity": "¿Cuántas te pongo?",
}


class Bot(Scripted):
    greeting = "¡Buenas! Aquí Pizzería Vesubio 🍕"
    help = "Tú dime pizza, tamaño y cuántas, que yo me encargo del resto."
    called_off = "Vale, lo dejamos. ¡Otra vez será!"
    farewell = "¡A ti! Hasta la próxima."

    def understand(self, text, asked):
        found = {slot: choice(text, options) for slot, options in OPTIONS.items()}
        if self.fault != "name_read_as_quantity":
            text = fold(text).replace("cuatro quesos", "")
        if asked == "quantity" or any(found.values()):
            found["quantity"] = count(text, 1, 12, "es")
        return {slot: value for slot, value in found.items() if value} or None

    def street(self, text):
        if re.search(r"\b(no|mejor|pizzas?|quiero)\b", fold(text)):
            return None
        text = re.sub(r"(?i)^(vivo en|es en|en|a|mi dirección es) (la )?", "", text.strip(" ."))
        return text if re.fullmatch(r"[^?]*[^\W\d]{3}[^?]* \d+[^?]*", text) else None

    def ask_or_amend(self, order, question, parse, retry):
        def parse_or_amend(text):
            if not (found := self.understand(text, None)):
                return parse(text)
            if self.fault != "filled_slot_kept":
                order.update(found)
            return Rejected("Queda así: {quantity} × {pizza} {size}. ".format(**order) + question)

        return self.ask(question, parse_or_amend, retry)

    def task(self):
        order = {}
        while missing := [slot for slot in QUESTIONS if slot not in order]:
            question = QUESTIONS[missing[0]]
            found = yield from self.ask(
                question,
                lambda text: self.understand(text, missing[0]),
                f"Uy, no te he pillado. {question}",
            )
            order = found | order if self.fault == "filled_slot_kept" else order | found
            self.say(f"Apuntado: {', '.join(str(order[slot]) for slot in found)}.")
        order["address"] = yield from self.ask_or_amend(
            order, "¿Adónde te lo llevamos?", self.street, "Necesito calle y número, porfa."
        )
        if self.fault == "slots_not_reset" and self.saved:
            order["address"] = self.saved[0]["address"]
        try:
            cheese = yield from self.ask_or_amend(
                order,
                "Y lo último: ¿con extra de queso?",
                lambda text: slot_yes_or_no(text, "es", []),
                "¿Extra de queso, sí o no?",
            )
        except CalledOff:
            if self.fault != "cancel_places_order":
                raise
            cheese = False
        reference = self.commit(**order, extra_cheese="sí" if cheese else "no")
        self.say(
            (
                "¡Marchando! {quantity} × {pizza} {size}, {0} extra de queso, rumbo a {address}. "
                "Pedido {1}, llega en unos 35 minutos."
            ).format("con" if cheese else "sin", reference, **order)
        )
