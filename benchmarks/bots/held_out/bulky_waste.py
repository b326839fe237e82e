"""A council form: lettered options, strict formats with reasons, an optional step."""

import re
from datetime import date

from parsing import calendar_day, choice, count, email, fold, menu_choice, slot_yes_or_no
from scripted import Rejected, Scripted

ITEMS = ["sofa", "mattress", "fridge", "wardrobe"]
LABELS = {
    "Item": "item",
    "Quantity": "quantity",
    "Postcode": "postcode",
    "Date": "date",
    "Email": "email",
}


class Bot(Scripted):
    greeting = (
        "Book a bulky waste collection\nThis takes about 2 minutes. "
        "We cannot collect paint, tyres or rubble."
    )
    help = "If you cannot use this service, telephone 01632 960 441, Monday to Friday, 9am to 5pm."
    called_off = "You have left this service. Your answers have not been kept."
    farewell = "You can now close this window."

    def item(self, text):
        if re.fullmatch(r"[a-d][).]?", fold(text)):
            position = "abcd".index(fold(text)[0])
            return ITEMS[min(position + (self.fault == "letter_off_by_one"), 3)]
        return choice(text, ITEMS)

    def postcode(self, text):
        found = re.search(r"\b([A-Z]{1,2}\d[A-Z\d]?) ?(\d[A-Z]{2})\b", text.upper())
        return found and f"{found[1]} {found[2]}"

    def collection_day(self, text):
        found = re.fullmatch(r"(\d\d?)[ /](\d\d?)[ /](\d{4})", text.strip())
        if not found:
            return None
        when = calendar_day(found[3], found[2], found[1])
        if when is None:
            return Rejected("There is a problem: the collection date must be a real date.")
        if when < date.today():
            return Rejected(
                "There is a problem: the collection date must be today or in the future."
            )
        if self.fault == "leap_day_rolls_over" and (when.month, when.day) == (2, 29):
            return date(when.year, 3, 1)
        return when

    def contact(self, text):
        return email(text) or (
            ""
            if re.search(r"\b(skip|none)\b", fold(text))
            or slot_yes_or_no(text, "en", ITEMS) is False
            else None
        )

    def give_help(self):
        if self.fault == "help_crashes" and "postcode" in self.answers:
            raise KeyError("help.date")
        yield from super().give_help()

    def task(self):
        options = "\n".join(
            f"{letter}) {item.capitalize()}" for letter, item in zip("ABCD", ITEMS, strict=True)
        )
        steps = {
            "item": (
                f"Step 1 of 5. What do you need us to take away?\n{options}",
                self.item,
                f"There is a problem: select one of the options.\n{options}",
            ),
            "quantity": (
                "Step 2 of 5. Number of items",
                lambda text: count(text, 1, 6),
                "There is a problem: number of items must be a whole number between 1 and 6.",
            ),
            "postcode": (
                "Step 3 of 5. What is the postcode of the property?",
                self.postcode,
                "There is a problem: enter a full UK postcode, like AA1 1AA.",
            ),
            "date": (
                "Step 4 of 5. When should we collect?\nFor example, 27/03/2031",
                self.collection_day,
                "There is a problem: enter the date as DD/MM/YYYY.",
            ),
            "email": (
                "Step 5 of 5. Email address for a reminder (optional). "
                "Type SKIP if you do not want one.",
                self.contact,
                "There is a problem: enter an email address in the correct format, like "
                "name@example.com, or type SKIP.",
            ),
        }
        answers = self.answers = {}
        for slot, step in steps.items():
            answers[slot] = yield from self.ask(*step)
        while True:
            shown = answers | {
                "date": f"{answers['date']:%-d %B %Y}",
                "email": answers["email"] or "Not provided",
            }
            rows = "\n".join(
                f"{n}. {label}: {shown[slot]}" for n, (label, slot) in enumerate(LABELS.items(), 1)
            )
            if (
                yield from self.ask(
                    f"Check your answers\n{rows}\nDo you need to change anything?",
                    self.wants_change,
                    "There is a problem: answer yes to change an answer, or no to send your "
                    "application.",
                )
            ) is False:
                break
            label = choice(self.said[-1], LABELS) or (
                yield from self.ask(
                    "Which answer is wrong? Give its number or name.",
                    lambda text: menu_choice(text, list(LABELS)),
                )
            )
            value = yield from self.ask(*steps[LABELS[label]])
            if not (self.fault == "change_ignored" and label == "Quantity"):
                answers[LABELS[label]] = value
        reference = self.commit(**{slot: value for slot, value in answers.items() if value})
        self.say(
            f"Application complete\nYour reference number is BW-{reference}.\n"
            f"What happens next: leave the items at the kerb by 6am on {shown['date']}."
        )

    def wants_change(self, text):
        words = re.findall(r"[\w']+", fold(text))
        if choice(text, LABELS) or words in (["yes"], ["yes", "please"]):
            return True
        content = (
            "no nope nothing thanks thank you that's that it's it is all everything looks "
            "correct right fine good to change changes go ahead"
        )
        if words[:1] in (["no"], ["nope"], ["nothing"]) and set(words) <= set(content.split()):
            return False
        return None
