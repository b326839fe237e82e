"""Any act-level pizza bot as a text bot, with keyword spotting of its own."""

import re

from sound_bots import SLOTS

from walla import Act

ASKED = {
    "size": "What size would you like?",
    "crust": "Which crust do you prefer?",
    "topping": "What topping shall I put on it?",
    "shop": "Which shop will you collect it from?",
}
CUES = {
    "restart": r"start (over|again)|restart|from the (top|beginning)|begin again",
    "help": r"\bhelp\b|what can (i|you)",
    "repeat": r"repeat|say that again|pardon",
    "bye": r"\b(good)?bye\b",
    "deny": r"\b(no|nope|not|wrong)\b",
    "affirm": r"\b(yes|yeah|yep|correct|right|sure)\b",
}
FIXED = {
    "greet": "Hello! How can I help you?",
    "reprompt": "Sorry, I didn't understand that.",
    "help": "You can tell me what you would like to order.",
    "bye": "Goodbye.",
    "handoff": "Let me transfer you to a human agent.",
}


def config(error_rate=0.1, **sections):
    slots = {slot: {"values": SLOTS[slot], "asked": [ASKED[slot]]} for slot in SLOTS}
    return {
        "bot": {"level": "text"},
        "slots": slots,
        "channel": {"error_rate": error_rate},
    } | sections


def understand(text):
    acts, text = [], text.lower()
    for slot, values in SLOTS.items():
        for value in values:
            for found in re.finditer(rf"\b(not [\w ]{{0,12}}?)?{value.lower()}\b", text):
                acts.append(Act("deny" if found[1] else "inform", slot, value))
    for name, cue in CUES.items():
        if re.search(cue, text) and not any(act.name == name for act in acts):
            acts.insert(0, Act(name))
    if Act("affirm") in acts and any(act.name == "deny" for act in acts):
        acts.remove(Act("affirm"))
    return acts or [Act("silence")] * bool(text)


def phrase(acts):
    sentences = []
    for name in dict.fromkeys(act.name for act in acts):
        own = [act for act in acts if act.name == name]
        listed = ", ".join(f"{act.slot} {act.value}" for act in own if act.slot)
        if name == "request":
            sentences += [ASKED.get(act.slot, "What else?") for act in own]
        elif name == "confirm":
            sentences.append(
                f"So that's {listed}. Is that right?" if listed else "Shall I order it?"
            )
        elif name == "implicit_confirm":
            sentences.append(f"Okay, {listed}.")
        elif name == "done":
            sentences.append(f"Your order is placed: {listed}.")
        else:
            sentences.append(FIXED[name])
    return " ".join(sentences)


def worded(bot, understand=understand):
    class Worded:
        def __init__(self):
            self.bot = bot()

        def respond(self, text):
            return phrase(self.bot.respond(understand(text)))

    return Worded
