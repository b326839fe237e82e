"""Whether a bot expects to hear more once a task is done. One that serves one task does not."""

from walla.dialogue.transcript import Dialogue, Utterance


def invites_more(ending: Utterance) -> bool:
    asks = any(act.name in ("request", "greet") for act in ending.acts)
    return asks or bool(ending.options) or "?" in (ending.text or "")


def outstayed(dialogue: Dialogue) -> bool:
    """Whether the user went on after an ending, and the bot has asked nothing since."""
    for reply in reversed(dialogue.bot_turns):
        if invites_more(reply):
            return False
        if any(act.name == "done" for act in reply.acts):
            return True
    return False
