"""What the clinic's team writes for Walla: goals from its customers, and hooks on its diary."""

import json
import os
from urllib.request import Request, urlopen

from clinic import CUSTOMERS, DAYS, TIMES

from walla import Goal

# Each dialogue meets the same week, with Friday full and every morning nearly so.
TAKEN = [
    {"call": "earlier", "customer": "C1", "day": day, "time": time}
    for day in DAYS
    for time in (TIMES if day == "Friday" else TIMES[:2])
]


def goal(rng):
    values = {"day": rng.choice(DAYS), "time": rng.choice(TIMES)}
    if rng.random() < 0.1:
        return Goal(values, facts={"customer": "stranger"}, expect="refused")
    facts = {"customer": rng.choice(sorted(CUSTOMERS))}
    return Goal(values, facts=facts, expect="no_match" if values["day"] == "Friday" else None)


def set_up(conversation):
    _diary(TAKEN)


def result(conversation):
    diary = _diary()
    saved = [entry for entry in diary if entry["call"] == conversation.id]
    appointments = [(entry["day"], entry["time"]) for entry in diary]
    for entry in saved:
        assert appointments.count((entry["day"], entry["time"])) == 1, "Books a time that is taken"
    return saved


def tear_down(conversation):
    _diary([])


def _diary(entries=None):
    """The diary, after replacing it if `entries` are given."""
    request = Request(os.environ["CLINIC"] + "/diary")
    if entries is not None:
        request.method, request.data = "PUT", json.dumps(entries).encode()
    with urlopen(request) as response:
        return json.load(response)
