"""Walla tests task-oriented bots with crowds of simulated users."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from walla.dialogue.acts import Act
from walla.dialogue.goals import Goal
from walla.errors import WallaError

if TYPE_CHECKING:
    from walla.workflows.running import run as run

# Imported on first use, so that a bot's `from walla import Act` and `walla --help` stay quick.
_HOMES = {
    "run": "workflows.running",
    "load_project": "config.project",
    "Conversation": "bots.conversation",
    "train": "workflows.learning",
    "score": "workflows.learning",
    "cross_validate": "workflows.learning",
    "realism": "workflows.learning",
    "estimate": "users.estimate",
    "reproduce_2006": "workflows.reproduce_2006",
    "information_states": "state.information",
    "import_corpus": "importers.corpus",
    "export": "importers.exporting",
    "init": "importers.drafting",
    "Store": "dialogue.store",
    "summarize": "analysis.summary",
}
__all__ = ["Act", "Goal", "WallaError", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'walla' has no attribute {name!r}")
    return getattr(import_module(f"walla.{_HOMES[name]}"), name)
