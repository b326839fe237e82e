"""How often people digress, change their minds and bring a second task.

python benchmarks/digressions.py STAR MULTIWOZ, with each corpus as `walla import` stored it.
The `digressive` population has the mean of the two corpora's rates.
"""

import re
import sys
from itertools import pairwise

import numpy as np

from walla.analysis.intervals import ratio
from walla.state.ontology import Ontology
from walla.store.samples import gather

# STAR's tasks in which a new query is the next question, and no change of mind.
SERIES = ("trivia", "weather", "trip_directions")
TURNED_DOWN = re.compile(r"unavailable|try another|failed|unable|not authorized", re.IGNORECASE)


def star(dialogue, _):
    """Replies labelled out of scope, and queries that change a value of one that succeeded."""
    digressions = sum(turn.notes.get("action") == "out_of_scope" for turn in dialogue.bot_turns)
    changes, last = 0, {}
    for call in (call for turn in dialogue.bot_turns for call in turn.tool_calls):
        before, last[call.name] = last.get(call.name), call
        if before and before.result and not TURNED_DOWN.search(str(before.result)):
            slots = (call.arguments.keys() & before.arguments.keys()) - {"RequestType"}
            differs = any(call.arguments[slot] != before.arguments[slot] for slot in slots)
            changes += differs and call.name not in SERIES
    return digressions, changes, len(dialogue.notes["tasks"]) > 1


def multiwoz(dialogue, ontology):
    """Questions in place of an answer, and new values with no `no_match` since the old one."""
    turns = [(turn.speaker, ontology.parse(turn.speaker, turn.acts)) for turn in dialogue.turns]
    digressions = sum(
        speaker == "bot" and bool(bot.requested and user.requested) and not user.given
        for (speaker, bot), (_, user) in pairwise(turns)
    )
    changes, told = 0, {}
    for speaker, turn in turns:
        if speaker == "user":
            given = {slot: value for slot, value in turn.given.items() if value.specific}
            changes += any(told.get(slot, value) != value for slot, value in given.items())
            told |= given
        elif "no_match" in turn.roles:
            told = {}
    return digressions, changes, len(dialogue.notes["services"]) > 1


def report(name, count, sample):
    ontology = Ontology(sample.domain, sample.roles)
    digressions, changes, second = np.array([count(d, ontology) for d in sample.dialogues]).T
    turns = np.array([len(dialogue.user_turns) for dialogue in sample.dialogues])
    rates = ratio(digressions, turns), ratio(changes, turns), ratio(second, np.ones(len(turns)))
    cells = [f"{mean:.1%} ({low:.1%} to {high:.1%})" for mean, (low, high) in rates]
    print(f"| {name} | {len(turns):,} | {' | '.join(cells)} |")


if __name__ == "__main__":
    print("| Corpus | Dialogues | Turns that digress | That change a value | Second task |")
    report("STAR", star, gather(sys.argv[1], {"completion": "Complete"}))
    report("MultiWOZ", multiwoz, gather(sys.argv[2]))
