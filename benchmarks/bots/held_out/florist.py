"""A warm florist: asks a name first, suggests replies, takes free text, recaps in a table."""

import re

from parsing import choice, coming_day, person, yes_or_no
from scripted import CalledOff, Scripted

FLOWERS = {"peonies": 54, "sunflowers": 32, "tulips": 28, "white lilies": 45}
SHARED = {}


class Bot(Scripted):
    greeting = "Hello, and welcome to *Petal & Stem* 💐"
    help = "I'm here to help you send flowers. We'll go one little step at a time."
    called_off = "Understood, I won't place the order. Do come back if you change your mind 🌷"
    farewell = "It was a pleasure!"
    sender = None

    def name(self, text):
        found = person(re.sub(r"(?i)^(they're |they are |it's )?(for|to) ", "", text))
        if found and self.fault == "crash_on_hyphen_or_apostrophe" and re.search("[-']", found):
            raise ValueError("Can't parse entities: character is reserved and must be escaped")
        return found

    def task(self):
        self.sender = self.sender or (
            yield from self.ask(
                "I'm Posy. What should I call you?",
                self.name,
                "I'd love to know your name before we get going!",
            )
        )
        order = {"sender": self.sender}
        shelf = "\n".join(f"* **{flower.title()}** — ${price}" for flower, price in FLOWERS.items())
        order["flowers"] = yield from self.ask(
            f"So nice to meet you, {self.sender}! Fresh in this morning:\n\n{shelf}\n\n"
            "The tulips are my personal favorite. Which ones catch your eye?",
            lambda text: choice(text, FLOWERS),
            "Oh, I'm afraid those aren't in the shop today. Would any of these do?",
            {flower.title(): flower for flower in FLOWERS},
        )
        SHARED["recipient"] = order["recipient"] = yield from self.ask(
            "Gorgeous choice. Who's the lucky person?", self.name, "Just their name is perfect."
        )
        order["date"] = yield from self.ask(
            f"{order['recipient']} is going to be thrilled. What day should they arrive? "
            "Our vans are out from 9 to 6.",
            coming_day,
            "I couldn't find that on my calendar. Could you give me an upcoming month and day?",
        )
        if self.fault == "card_not_reset" and self.saved:
            order["card"] = self.saved[-1]["card"]
        else:
            order["card"] = yield from self.ask(
                "Every bouquet comes with a handwritten card. Tell me exactly what to write ✍️",
                lambda text: text.strip() or None,
            )
        if self.fault == "shared_recipient":
            order["recipient"] = SHARED["recipient"]
        table = (
            "| | |\n|---|---|\n| Bouquet | {flowers} |\n| To | {recipient} |\n"
            "| From | {sender} |\n| Arrives | {date:%b %-d, %Y} |\n| Card | “{card}” |"
        ).format(**order)
        try:
            agreed = yield from self.ask(
                f"### Your order\n{table}\n\n"
                f"That comes to **${FLOWERS[order['flowers']] + 7}** with $7 delivery. "
                "Happy for me to start arranging?",
                yes_or_no,
                "Forgive me, is that a yes or a no?",
                {"Yes, please": "yes", "Not now": "no"},
            )
        except CalledOff:
            if self.fault != "cancel_is_yes":
                raise
            agreed = True
        if not agreed:
            raise CalledOff
        self.say(
            f"Wonderful! The {order['flowers']} will be on {order['recipient']}'s doorstep on "
            f"{order['date']:%B %-d}. Keep **#{self.commit(**order)}** handy, just in case. "
            "Can I help with another bouquet?"
        )
