"""From nothing: a small configuration, and a bot for it to test."""

from importlib.resources import files

from walla.dialogue.domain import Slot
from walla.importers.drafts.draft import Draft

_BOT = "my_bot"


def draft(url: str | None) -> Draft:
    slots = {
        "city": Slot(values=["Oslo", "Lyon", "Porto"], asked=["Which city?"]),
        "day": Slot(values=["Monday", "Friday", "Sunday"], asked=["Which day?"]),
    }
    made = Draft("the starter", {}, slots)
    made.advice.append("Replace the slots with your bot's own.")
    if url is None:
        made.bot["python"] = f"{_BOT}:Bot"
        made.files[f"{_BOT}.py"] = (files(__package__) / f"{_BOT}.py").read_text(encoding="utf-8")
        made.advice.append(f"Put your bot in {_BOT}.py, or give its url in place of python.")
    return made
