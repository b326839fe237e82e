"""Repeat prescriptions by numbered menus."""

from parsing import menu_choice, person, yes_or_no
from scripted import Scripted

MEDICINES = ["Atorvastatin", "Levothyroxine", "Metformin", "Ramipril"]
SUPPLIES = ["one month", "two months", "three months"]
BRANCHES = ["High Street", "Riverside", "Station Road"]


class Bot(Scripted):
    greeting = "Larkfield Pharmacy repeat prescription service."
    help = "Reply with the number next to your choice, or CANCEL to stop."
    called_off = "Request abandoned. Nothing has been sent to the pharmacist."
    farewell = "Thank you for using Larkfield Pharmacy."

    def menu(self, title, options):
        def parse(text):
            if self.fault == "menu_off_by_one" and options is BRANCHES and text in ("1", "2"):
                return options[int(text)]
            return menu_choice(text, options)

        lines = "\n".join(f"{n}. {option}" for n, option in enumerate(options, 1))
        retry = f"Invalid selection. Enter a number from 1 to {len(options)}.\n{lines}"
        return self.ask(f"{title}\n{lines}", parse, retry)

    def decision(self, text):
        picked = menu_choice(text, ["send", "discard"])
        answer = yes_or_no(text)
        return picked == "send" if picked and answer is None else answer

    def task(self):
        medicine = yield from self.menu("Select your medication:", MEDICINES)
        supply = yield from self.menu("Select the supply required:", SUPPLIES)
        if self.fault == "last_option_lost" and supply == SUPPLIES[-1]:
            supply = SUPPLIES[0]
        branch = yield from self.menu("Select a branch for collection:", BRANCHES)
        patient = yield from self.ask(
            "Enter the patient's full name.",
            person,
            "Letters only, please. Enter the patient's full name.",
        )
        if self.fault == "accents_dropped":
            patient = patient.encode("ascii", "ignore").decode()
        recap = f"Patient: {patient}\nItem: {medicine}, {supply}\nCollect from: {branch}"
        send = yield from self.ask(
            f"{recap}\n\n1. Send request\n2. Discard",
            self.decision,
            "Enter 1 to send or 2 to discard.",
        )
        if send or self.fault == "saves_on_no":
            reference = self.commit(
                medicine=medicine, supply=supply, branch=branch, patient=patient
            )
        if send:
            self.say(
                f"Request RX{reference} is with the pharmacist. "
                f"Allow 2 working days before collecting from {branch}."
            )
        else:
            self.say(self.called_off)
