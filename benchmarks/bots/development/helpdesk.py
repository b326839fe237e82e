"""An office helpdesk with two tasks. It asks a name first, and takes a free-text description."""

import re

from parsing import choice, count, email, fold, only, person, yes_or_no
from scripted import CalledOff, Scripted

TASKS = {
    "report_problem": r"problem|issue|report|broken|ticket",
    "order_equipment": r"order|equipment|hardware",
}
ITEMS = ["keyboard", "monitor", "headset", "docking station"]


class Bot(Scripted):
    greeting = "You've reached IT Service Desk."
    help = "I log problems and order equipment. Type cancel to leave a form."
    called_off = "I have closed the form without submitting it."
    farewell = "Have a good day."
    name = None

    def which_task(self, text):
        return only(task for task, words in TASKS.items() if re.search(words, fold(text)))

    def between_tasks(self):
        self.say("Is there anything else you need today?")
        yield from super().between_tasks()

    def task(self):
        if self.name is None:
            self.name = yield from self.ask(
                "Before we begin, who am I speaking with?",
                person,
                "I need your name first. Who am I speaking with?",
            )
            if self.fault == "first_word_of_name":
                self.name = self.name.split()[0]
            task = None
        else:
            task = self.which_task(self.said[-1])
        task = task or (
            yield from self.ask(
                f"Thanks, {self.name}. What can I do for you?",
                self.which_task,
                "I can report a problem or order equipment. Which do you need?",
            )
        )
        if task == "report_problem":
            yield from self.report()
        else:
            yield from self.order()

    def report(self):
        description = yield from self.ask(
            "Describe the problem in a sentence.", lambda text: text.strip() or None
        )
        try:
            priority = yield from self.ask(
                "How urgent is this: low, medium or high?",
                lambda text: choice(text, ["low", "medium", "high"]),
                "Priority must be low, medium or high.",
            )
        except CalledOff:
            if self.fault == "cancel_files_ticket":
                self.commit(task="report_problem", name=self.name, description=description)
                self.say(f'Ticket opened for "{description}".')
                return
            raise
        address = yield from self.ask(
            "Which email address should updates go to?",
            self.address,
            "That does not look like an email address. It should be like name@company.com.",
        )
        ticket = self.commit(
            task="report_problem",
            name=self.name,
            description=description,
            priority=priority,
            email=address,
        )
        self.say(
            f'Ticket INC{ticket} has been opened for "{description}" at {priority} priority. '
            f"Updates will go to {address}."
        )

    def address(self, text):
        if self.fault == "answer_overwrites_name" and person(text):
            self.name = person(text)
            self.say(f"Thanks, {self.name}.")
        return email(text)

    def quantity(self, text):
        if self.fault == "crash_on_words":
            int(text)
        return count(text, 1, 12)

    def order(self):
        item = yield from self.ask(
            "Which item do you need?",
            lambda text: choice(text, ITEMS),
            f"The catalogue has: {', '.join(ITEMS)}. Which one?",
        )
        quantity = yield from self.ask(
            "How many?", self.quantity, "I can order between 1 and 12. How many?"
        )
        if not (
            yield from self.ask(
                f"That is {quantity} x {item}, charged to the cost centre of {self.name}. "
                "Submit for approval?",
                yes_or_no,
                "Please answer yes or no.",
            )
        ):
            raise CalledOff
        request = self.commit(task="order_equipment", name=self.name, item=item, quantity=quantity)
        self.say(f"REQ{request} has gone to your manager for sign-off.")
