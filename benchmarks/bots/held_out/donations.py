"""A charity's text line: keywords, no confirmation, and straight back to its first question."""

from parsing import choice, email, number, slot_yes_or_no
from scripted import Rejected, Scripted

FUNDS = ["WATER", "SCHOOLS", "MEALS", "SHELTER"]


class Bot(Scripted):
    greeting = "OpenHand Giving: msg&data rates may apply. Txt STOP to end, HELP for help."
    help = "OpenHand: pledges are billed by emailed invoice. Support 555-0134."
    called_off = "OpenHand: No pledge made."

    def between_tasks(self):
        yield from ()

    def amount(self, text):
        if self.fault == "thousands_cut":
            text = text.split(",")[0]
        value = number(text)
        if value is not None and not 1 <= value <= 10000:
            return Rejected("Gifts by txt must be $1-$10,000. Reply w/ another amt.")
        return int(value) if value and self.fault == "cents_dropped" else value

    def monthly(self, text):
        if self.fault == "only_bare_no_counts":
            return text.strip().lower() not in ("n", "no")
        return slot_yes_or_no(text, "en", FUNDS)

    def task(self):
        fund = yield from self.ask(
            "Reply WATER, SCHOOLS, MEALS or SHELTER to pick a fund.",
            lambda text: choice(text, FUNDS),
            "Keyword not recognized. Reply WATER, SCHOOLS, MEALS or SHELTER.",
        )
        amount = yield from self.ask(
            f"{fund} it is. Reply w/ the amt you'd like to give (ex: 20).",
            self.amount,
            "Pls send digits only (ex: 20).",
        )
        monthly = yield from self.ask(
            "Make it monthly? Y/N", self.monthly, "Reply Y for monthly or N for one-time."
        )
        address = yield from self.ask(
            "Last step: email for ur receipt", email, "That email didnt work. Pls resend."
        )
        if self.fault == "fund_not_reset" and self.saved:
            fund = self.saved[0]["fund"]
        self.commit(fund=fund, amount=amount, monthly="yes" if monthly else "no", email=address)
        self.say(
            f"Thank u! ${amount:,.2f} {'per month' if monthly else 'one-time'} pledged to "
            f"{fund}. Receipt on its way to {address}"
        )
