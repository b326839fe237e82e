"""The base of bots whose dialogue is a generator: each `yield from self.ask(...)` is a question."""

import json
import os
import re
import uuid
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from index import BOTS
from parsing import fold

from walla import Button, Reply

HELP = r"^\W*(help|ayuda|hilfe)\b|\b(need|some) help\W*$|^\?$"
CALL_OFF = (
    r"\b(cancel|never ?mind|forget it|quit|abort|start over|(good)?bye|cancela\w*|olvidalo|dejalo"
    r"|adios|abbrechen|abbruch|vergiss es|tschuss|stopp?|changed my mind|ya no|no quiero nada)\b"
)
LEAVING = (
    r"^\W*(no|nope|nothing|that's all|thanks?|ok|great|(muchas )?gracias|nada|nein|(vielen "
    r")?danke?)\b"
)


class CalledOff(Exception):
    """The user gave up the task."""


@dataclass
class Rejected:
    """A parser's answer when it can say what is wrong."""

    reason: str


class Scripted:
    """One dialogue. `saved` lists what it committed."""

    greeting = ""
    help = ""
    called_off = ""
    farewell = ""

    def __init__(self, fault=None):
        faults = BOTS[type(self).__module__].faults
        if fault is not None and fault not in faults:
            raise ValueError(f"No fault is called {fault!r}. Choose from {', '.join(faults)}.")
        self.fault = fault
        self.id = uuid.uuid4().hex
        self.saved, self.said, self.messages = [], [], []
        self.script = self.dialogue()

    def respond(self, text):
        self.said.append(text)
        buttons = self.script.send(text if len(self.said) > 1 else None) or {}
        messages, self.messages = self.messages, []
        return Reply(messages=messages, buttons=[Button(*pair) for pair in buttons.items()])

    def dialogue(self):
        self.say(self.greeting)
        while True:
            try:
                yield from self.task()
            except CalledOff:
                self.say(self.called_off)
            yield from self.between_tasks()

    def task(self):
        raise NotImplementedError

    def between_tasks(self):
        while re.search(f"{LEAVING}|{CALL_OFF}", fold((yield))):
            self.say(self.farewell)

    def say(self, *messages):
        self.messages += filter(None, messages)

    def ask(self, question, parse, retry=None, buttons=None):
        """Ask until `parse` gives a value. `buttons` maps titles to payloads."""
        self.say(question)
        while True:
            text = yield buttons
            if re.search(CALL_OFF, fold(text)):
                raise CalledOff
            if re.search(HELP, fold(text)):
                yield from self.give_help()
                self.say(question)
                continue
            value = parse(text)
            if isinstance(value, Rejected):
                self.say(value.reason)
            elif value is None:
                self.say(retry or question)
            else:
                return value

    def give_help(self):
        self.say(self.help)
        yield from ()

    def commit(self, **values):
        """Save a task, and return its reference number."""
        values = {k: str(v) if isinstance(v, date) else v for k, v in values.items()}
        self.saved.append(values)
        if path := os.environ.get("BOT_RECORD"):
            line = {"dialogue": self.id, "said": self.said, "saved": values}
            with Path(path).open("a", encoding="utf-8") as file:
                print(json.dumps(line, ensure_ascii=False), file=file)
        return 48210 + len(self.saved)
