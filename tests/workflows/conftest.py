from pathlib import Path

import pytest

from walla.dialogue.batch import Batch
from walla.dialogue.domain import Domain, Slot, only_task
from walla.store.store import Manifest, Store, write_part


@pytest.fixture
def corpus():
    """Stores dialogues about a city as a corpus, in parts of `size`."""

    def make(dialogues, name="corpus", size=1000):
        slots = {"city": Slot(values=["Oslo", "Lyon"])}
        domain = Domain(slots=slots, tasks=only_task(slots))
        store = Store.create(name, Manifest(kind="corpus", domain=domain))
        for first in range(0, len(dialogues), size):
            write_part(store.path, Batch.of(store.book, dialogues[first : first + size], first))
        return store

    return make


@pytest.fixture
def project():
    """Writes a `walla.toml` for a one-slot bot, with `fault` as the first line of its turn."""

    def write(extra="", fault="pass"):
        Path("citybot.py").write_text(_BOT.format(fault=fault), encoding="utf-8")
        Path("walla.toml").write_text(_CONFIG + extra, encoding="utf-8")

    return write


_CONFIG = """
bot.python = "citybot:Bot"
slots.city.values = ["Oslo", "Lyon", "Porto"]
channel.error_rate = 0
"""
_BOT = """
from walla import Act

class Bot:
    city = None

    def respond(self, turn):
        {fault}
        if Act("affirm") in turn and self.city:
            return [Act("done", "city", self.city)]
        for act in turn:
            if act.name in ("inform", "deny", "restart"):
                self.city = act.value if act.name == "inform" else None
        return [Act("confirm", "city", self.city) if self.city else Act("request", "city")]
"""
