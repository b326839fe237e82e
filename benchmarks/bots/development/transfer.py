"""A terse payments console. It completes a transfer, and asks its first question again."""

import re

from parsing import choice, coming_day, number, yes_or_no
from scripted import Rejected, Scripted

PAYEES = ["Acme Supplies", "Northwind", "Globex", "Initech"]


class Bot(Scripted):
    greeting = "paycli 2.4"
    help = "answer each prompt; 'abort' discards the transfer"
    called_off = "aborted"

    def between_tasks(self):
        yield from ()

    def amount(self, text):
        if self.fault == "thousands_cut":
            text = text.split(",")[0]
        if self.fault == "cents_dropped":
            text = text.split(".")[0]
        value = number(text)
        if value is not None and not 0 < value <= 50000:
            return Rejected("err: out of range (0.01-50000)\namount (USD):")
        return value

    def value_date(self, text):
        return coming_day(text) if re.fullmatch(r"\d{4}-\d\d-\d\d", text.strip()) else None

    def approval(self, text):
        if self.fault == "any_y_is_yes" and "y" in text.lower():
            return True
        return yes_or_no(text)

    def task(self):
        payee = yield from self.ask(
            "payee:",
            lambda text: choice(text, PAYEES),
            f"err: unknown payee. known: {', '.join(PAYEES)}\npayee:",
        )
        amount = yield from self.ask(
            "amount (USD):", self.amount, "err: not a number\namount (USD):"
        )
        when = yield from self.ask(
            "value date [YYYY-MM-DD]:",
            self.value_date,
            "err: expected YYYY-MM-DD, not in the past\nvalue date [YYYY-MM-DD]:",
        )
        if (
            yield from self.ask(
                f"{amount:.2f} USD -> {payee} on {when}. proceed? [y/n]", self.approval, "y or n:"
            )
        ):
            self.say(f"ok, queued as txn {self.commit(payee=payee, amount=amount, date=when)}")
        else:
            self.say(self.called_off)
