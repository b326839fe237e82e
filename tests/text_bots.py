"""Keyword-spotting text bots in many voices, sound or with one planted bug.

A voice is all that a bot says. In its lines, {slot} is a value, {v} the value just heard, {name}
its slot, and {ref} a new booking number.
"""

import random
import re
import tomllib
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import walla
from walla.bots.client import WorkerStatus
from walla.engine.context import RunContext
from walla.engine.loop import BotConnection, hold
from walla.engine.users import CrowdUsers
from walla.store.journal import Journal

VOICES = tomllib.loads(Path(__file__).with_name("voices.toml").read_text(encoding="utf-8"))
BUGS = ("ignores_value", "wrong_commit", "keeps_first", "loops", "hangs_up", "crashes", "mute")
_USUAL = {
    "change": ["What would you like to change?", "Sorry about that. Which part is wrong?"],
    "check_one": [
        "Did you say {v}?",
        "{v}, is that right?",
        "You want {v} for the {name}, correct?",
    ],
}


def config(voice, asked=True, **sections):
    """What a team would write: the values, and perhaps the first way of asking for each."""
    slots = {
        name: {"values": slot["values"], "asked": slot["ask"][:1] if asked else []}
        for name, slot in voice["slots"].items()
    }
    return {
        "bot": {"level": "text"}, "slots": slots, "channel": {"error_rate": 0.0},
        "users": {"populations": ["patient"]},
    } | sections  # fmt: skip


def dialogues(tables, bot, n, batch=None):
    """Held in this process, and not stored."""
    context, size = RunContext(walla.load_project(tables, bot=bot)), batch or n
    with TemporaryDirectory() as folder, closing(BotConnection(context, WorkerStatus())) as held:
        journal = Journal(Path(folder) / "journal")
        for start in range(0, n, size):
            hold(held, CrowdUsers(context, 0), range(start, start + size), journal)
    return [journal.finished[number] for number in sorted(journal.finished)]


def spots(pattern, text):
    return re.search(rf"(?<!\w)(?:{pattern})(?!\w)", text, re.IGNORECASE)


class VoicedBot:
    """`habit` is "forgets" all after a bare no, "asks" what to change, or "checks" each value."""

    def __init__(self, voice, bug=None, habit="forgets"):
        self.voice, self.slots, self.bug, self.habit = _USUAL | voice, voice["slots"], bug, habit
        self.unchecked = []
        self.victim = list(self.slots)[1]
        self.sore = self.slots[self.victim]["values"][0]  # The value that sets the bug off.
        self.values, self.asking, self.checking, self.last = {}, None, False, ""
        self.history = ""

    def respond(self, text):
        self.history += text
        self.rng = random.Random(self.history)
        if spots("repeat", text):
            return self.last
        self.last = self.answer(text)
        return self.last

    def line(self, lines, **extra):
        lines = self.voice.get(lines, [""]) if isinstance(lines, str) else lines
        ref = f"{self.rng.choice('BKQX')}{self.rng.randrange(10**5, 10**6)}"
        return self.rng.choice(lines).format(**self.values, **extra, ref=ref)

    def answer(self, text):
        if not text or spots("start over|restart", text):
            self.values, self.asking, self.checking, self.unchecked = {}, None, False, []
            opening = self.line("restart" if text else "greet")
            return f"{opening} {self.ask()}" if self.voice.get("leads") else opening
        if spots("bye|goodbye", text):
            return self.line("bye")
        if spots("help", text):
            return f"{self.line('help')} {self.ask()}"
        before = dict(self.values)
        heard = self.listen(text)
        if self.values.get(self.victim) == self.sore:
            if self.bug == "crashes":
                raise KeyError(self.sore)
            if self.bug in ("hangs_up", "mute"):
                return self.line("bye") if self.bug == "hangs_up" else ""
        yes = spots("yes|correct", text) and all(self.values[n] == before.get(n) for n in heard)
        if self.habit == "checks" and "check" in self.voice:
            if self.unchecked and (yes or spots("no", text)):
                name = self.unchecked.pop(0)
                if not yes and name not in heard:
                    self.values.pop(name, None)
                if yes or not heard:
                    return self.ask()
            self.unchecked = list(dict.fromkeys(self.unchecked + heard))
        if self.checking and yes and len(self.values) == len(self.slots):
            return self.commit()
        if self.checking and not heard and spots("no", text) and self.habit == "asks":
            return self.line("change")
        if self.checking and not heard and spots("no", text):
            self.values = {}
            return f"{self.line('denied')} {self.ask()}"
        if not heard:
            return f"{self.line('huh')} {self.ask()}"
        if len(self.values) == len(self.slots) and "check" not in self.voice:
            return self.commit()
        echo = self.line("echo", v=self.values[heard[0]], name=heard[0].replace("_", " "))
        return f"{'' if len(self.values) == len(self.slots) else echo} {self.ask()}".strip()

    def listen(self, text):
        heard = []
        # Slots that share values are told apart by a cue, or else by which was asked for.
        for cued in (True, False):
            for name in sorted(self.slots, key=lambda name: name != self.asking):
                slot = self.slots[name]
                for value in sorted(slot["values"], key=lambda value: -len(str(value))):
                    pattern = slot.get("cue", "{}").format(re.escape(str(value)))
                    bare = not cued and name == self.asking and name not in heard
                    found = spots(re.escape(str(value)) if bare else pattern, text)
                    if not found or (self.bug == "ignores_value" and self.is_sore(name, value)):
                        continue
                    before, text = (
                        text[: found.start()],
                        text[: found.start()] + text[found.end() :],
                    )
                    if before.lower().endswith("not "):
                        self.values.pop(name, None)
                    elif not (self.bug == "keeps_first" and name in self.values):
                        self.values[name] = value
                        heard.append(name)
                    else:
                        heard.append(name)
        return [name for name in heard if name in self.values]

    def is_sore(self, name, value):
        return (name, value) == (self.victim, self.sore)

    def ask(self):
        self.unchecked = [name for name in self.unchecked if name in self.values]
        if self.unchecked:
            name, self.checking = self.unchecked[0], False
            self.asking = name
            return self.line("check_one", v=self.values[name], name=name.replace("_", " "))
        self.asking = next((name for name in self.slots if name not in self.values), None)
        self.checking = self.asking is None
        return self.line("check" if self.checking else self.slots[self.asking]["ask"])

    def commit(self):
        if self.values[self.victim] == self.sore:
            if self.bug == "loops":
                return self.line(
                    "check" if "check" in self.voice else self.slots[self.victim]["ask"]
                )
            if self.bug == "wrong_commit":
                self.values[self.victim] = self.slots[self.victim]["values"][1]
        done = self.line("done")
        self.values, self.asking, self.checking, self.unchecked = {}, None, False, []
        return done
