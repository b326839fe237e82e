"""Voices for `text_bots` that other people wrote: the system's lines in the SGD corpus."""

import json
import re
import tarfile
from collections import Counter, defaultdict

from text_bots import spots

TUNED = ("Restaurants_1", "Buses_1", "Events_2", "Hotels_2", "Banks_1", "Flights_1")
UNSEEN = ("Hotels_1", "Hotels_3", "Buses_2", "RideSharing_1", "RideSharing_2", "Services_2")
_FILLERS = {
    "greet": ["Hello. How can I help you?"], "restart": ["Starting over."], "echo": [""],
    "help": [""], "huh": ["Sorry, I did not understand."], "denied": ["Sorry about that."],
}  # fmt: skip


def sgd_voices(archive):
    """A voice for each service that confirms and commits, with all of its different lines."""
    turns = defaultdict(list)
    with tarfile.open(archive) as files:
        for member in files:
            if "dialogues_" in member.name:
                for dialogue in json.load(files.extractfile(member)):
                    for turn in dialogue["turns"]:
                        if turn["speaker"] == "SYSTEM":
                            frame = turn["frames"][0]
                            turns[frame["service"]].append((turn["utterance"], frame["actions"]))
    return {service: _voice(turns[service]) for service in TUNED + UNSEEN}


def _voice(turns):
    def only(act):
        return [(text, acts) for text, acts in turns if {a["act"] for a in acts} == {act}]

    checks = [(line, acts) for text, acts in only("CONFIRM") if (line := _general(text, acts))]
    sets = Counter(frozenset(act["slot"] for act in acts) for _, acts in checks)
    names = sorted(max(sets, key=lambda each: sets[each] * len(each) ** 2))
    checks = [(line, acts) for line, acts in checks if sorted(a["slot"] for a in acts) == names]
    slots = {}
    for name in names:
        given = [act for _, acts in checks for act in acts if act["slot"] == name]
        values = list({act["canonical_values"][0]: act["values"][0] for act in given}.values())
        asks = [
            text
            for text, (act, *others) in only("REQUEST")
            if act["slot"] == name and not others and not act["values"] and "{" not in text
        ]
        slots[name] = {"values": values[:8], "ask": asks or [f"What {name.replace('_', ' ')}?"]}
        if direction := re.match("(from|origin)|(to_|destination)", name):
            slots[name]["cue"] = "from {}" if direction[1] else "to {}"
        elif values[0].isdecimal():
            noun = name.split("_")[-1]
            slots[name]["cue"] = rf"{{0}} {noun}|{noun}(?::| is)? {{0}}"
    lines = {"done": only("NOTIFY_SUCCESS"), "bye": only("GOODBYE")}
    plain = {key: [text for text, _ in each if "{" not in text] for key, each in lines.items()}
    # Longer values first, so that the bot does not take the 2 of "March 2" for a number.
    slots = dict(sorted(slots.items(), key=lambda item: item[1]["values"][0].isdecimal()))
    return _FILLERS | plain | {"check": [line for line, _ in checks], "slots": slots}


def _general(text, acts):
    """The line with {slot} for each value; None unless each stands in it, once."""
    for act in sorted(acts, key=lambda act: -len(act["values"][0])):
        value = re.escape(act["values"][0])
        if not (found := spots(value, text)) or spots(value, text[found.end() :]):
            return None
        text = f"{text[: found.start()]}{{{act['slot']}}}{text[found.end() :]}"
    return text
