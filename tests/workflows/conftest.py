import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from walla.dialogue.domain import Domain, Slot, only_task
from walla.store.batch import Batch
from walla.store.store import Manifest, Store, write_part


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session: while Playwright runs, its thread can start no event loop."""
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs chromium on PATH")
    flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=flags)


@pytest.fixture
def visit(browser):
    """Opens a page. The test fails if the page's script does, or if it fetches anything."""
    context, problems = browser.new_context(), []

    def open_page(path, width=1200):
        page, address = context.new_page(), Path(path).resolve().as_uri()
        page.set_viewport_size({"width": width, "height": 700})
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda to: to.url.startswith(address) or problems.append(to.url))
        page.goto(address)
        return page

    yield open_page
    context.close()
    assert problems == []


@pytest.fixture
def corpus():
    """Stores dialogues about a city as a corpus, in parts of `size`."""

    def make(dialogues, name="corpus", size=1000):
        slots = {"city": Slot(values=["Oslo", "Lyon"])}
        domain = Domain(slots=slots, tasks=only_task(slots))
        store = Store.create(name, Manifest(kind="corpus", domain=domain))
        for first in range(0, len(dialogues), size):
            write_part(store.path, Batch.of(dialogues[first : first + size], first))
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
