"""Telegram-style cake ordering bot for Crumb & Kettle Bakery."""

import random
import re
from datetime import date, datetime

HELP = "/order - order a cake\n/cancel - cancel the current order\n/help - show commands"
KEYBOARDS = {
    "flavour": ["chocolate", "lemon", "carrot", "red velvet"],
    "size": ["small", "medium", "large"],
    "candles": ["yes", "no"],
}
QUESTIONS = {
    "flavour": "🍰 Which cake would you like?",
    "size": "What size?",
    "pickup_date": "📅 When will you pick it up? Send the date as DD/MM/YYYY.",
    "candles": "Want a free pack of candles with it?",
    "name": "Last one: what name should we put on the box?",
}
ERRORS = {
    "pickup_date": "I need a valid date between today and 60 days from now.",
    "name": "Please send a name, up to 50 characters, without digits.",
}


def parse(step, text):
    if step in KEYBOARDS:
        word = text.lower().strip("[].! ")
        word = {"y": "yes", "n": "no"}.get(word, word)
        return word if word in KEYBOARDS[step] else None
    if step == "pickup_date":
        try:
            day = datetime.strptime(text, "%d/%m/%Y").date()
        except ValueError:
            return None
        return day.isoformat() if 0 <= (day - date.today()).days <= 60 else None
    return text if re.fullmatch(r"[^\W\d_][^\d]{0,49}", text) else None


class Bot:
    def __init__(self):
        self.saved = []
        self.order = None

    def step(self):
        return next((s for s in QUESTIONS if s not in self.order), None)

    def ask(self):
        step = self.step()
        keys = " ".join(f"[{key.capitalize()}]" for key in KEYBOARDS.get(step, []))
        return f"{QUESTIONS[step]}\n{keys}".strip()

    def command(self, name):
        if name in ("/start", "/order"):
            self.order = {}
            return "New order! Send /cancel at any time to stop.\n\n" + self.ask()
        if name == "/cancel":
            if self.order is None:
                return "Nothing to cancel. Send /order to order a cake."
            self.order = None
            return "Order cancelled. Send /order whenever you're ready."
        reply = HELP if name == "/help" else "Unknown command. Try /help."
        return reply if self.order is None else f"{reply}\n\n{self.ask()}"

    def respond(self, text):
        text = text.strip()
        if text.startswith("/"):
            return self.command(text.split()[0].split("@")[0].lower())
        if self.order is None:
            return "I take cake orders for Crumb & Kettle Bakery. Send /start or /order to begin."
        step = self.step()
        value = parse(step, text)
        if value is None:
            return ERRORS.get(step, "Please pick one of the options.") + "\n" + self.ask()
        self.order[step] = value
        if self.step():
            return self.ask()
        order, self.order = self.order, None
        self.saved.append(order)
        day = date.fromisoformat(order["pickup_date"])
        candles = "with" if order["candles"] == "yes" else "without"
        return (
            f"✅ Order #{random.randint(1000, 9999)} placed!\n"
            f"One {order['size']} {order['flavour']} cake {candles} candles for "
            f"{order['name']}, ready on {day:%d/%m/%Y}.\nSend /order for another."
        )
