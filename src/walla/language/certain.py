"""What is known from outside a reply's words outranks them."""

from walla.dialogue.acts import Act
from walla.language.context import Reading
from walla.language.reply import Reply

_DECISIVE = {"request", "confirm", "done"}  # One of these, for certain, says where the bot stands.


def merged(worded: Reading, reply: Reply, *, words_commit: bool) -> Reading:
    """A reading of a reply's words, corrected by its certain acts and true values."""
    certain = {(act.name, act.slot) for act in reply.acts}
    decided = any(name in _DECISIVE for name, _ in certain)
    if decided:
        certain |= {("request", None), ("greet", None)}
    true = {act.slot: act.value for act in reply.acts if act.name == "implicit_confirm"}
    acts = [
        Act(act.name, act.slot, true.get(act.slot, act.value))
        if act.name in ("confirm", "done")
        else act
        for act in worded.acts
        if (act.name, act.slot) not in certain
    ]
    claims = [act for act in acts if act.name == "done"]
    if not words_commit or any(act.name == "done" for act in reply.acts):
        claims = []
    elif claims and reply.values:
        claims = [act for act in claims if act.slot and act.slot not in reply.values]
        claims += [Act("done", *item) for item in reply.values.items()]
    acts = [*reply.acts, *claims, *(act for act in acts if act.name != "done")]
    return Reading(tuple(dict.fromkeys(acts)), 1.0 if decided else worded.confidence)
