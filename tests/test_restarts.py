"""No finished dialogue is held again, by the count of the bot's own bookings."""

import os
import time
from pathlib import Path

import pytest
from form_bots import FormBot, config

import walla
from walla import WallaError

HOOKS = """
def set_up(conversation):
    conversation.notes["id"] = conversation.id
    with open("begun", "a") as file:
        print(conversation.number, conversation.id, file=file)
"""


def lines(name):
    return Path(name).read_text().splitlines() if Path(name).exists() else []


def append(name, line):
    with Path(name).open("a") as file:
        print(line, file=file)


def books_and_fails(fault, times):
    """A bot that writes down each booking, and meets `fault` after every tenth, `times` times."""

    class Bot(FormBot):
        def respond(self, turn):
            faults = len(lines("faults"))
            if faults < times and len(lines("bookings")) >= 10 * (faults + 1):
                append("faults", "one")
                fault()
            reply = super().respond(turn)
            if reply[0].name == "done":
                append("bookings", "one")
            return reply

    return Bot


def commits(store):
    return sum(any(act.name == "done" for act in turn.acts) for d in store for turn in d.turns)


@pytest.mark.parametrize(
    ("fault", "times"),
    [(lambda: os._exit(1), 4), (lambda: time.sleep(999), 2)],
    ids=["death", "hang"],
)
def test_a_fault_repeats_no_booking_and_restarts_get_new_ids_and_are_counted(fault, times):
    Path("my_hooks.py").write_text(HOOKS)
    configuration = config(
        bot={"timeout": 1, "concurrency": 8},
        hooks={"set_up": "my_hooks:set_up"},
        diagnosis={"budget": 0},
    )
    run = walla.run(configuration, n=20, bot=books_and_fails(fault, times))
    assert run.summary.outcomes["bot_error"] == times
    assert len(lines("bookings")) == commits(run.store) > 60
    begun = [line.split() for line in lines("begun")]
    assert len({conversation_id for _, conversation_id in begun}) == len(begun)
    assert {d.id: d.notes["id"] for d in run.store} == dict(begun)  # The last id of each.
    assert 0 < run.store.manifest.about["restarted"] == len(begun) - 80 <= 8 * times


def test_a_resumed_run_repeats_no_booking():
    Path("my_hooks.py").write_text(
        "import os\ndef set_up(conversation):\n"
        "    assert conversation.number < 40 or os.path.exists('mended')\n"
    )
    configuration = config(
        bot={"concurrency": 8}, hooks={"set_up": "my_hooks:set_up"}, diagnosis={"budget": 0}
    )
    bot = books_and_fails(None, 0)
    with pytest.raises(WallaError, match="--resume"):
        walla.run(configuration, n=20, bot=bot, out="run")
    assert len(lines("bookings")) == commits(walla.Store("run")) > 20
    Path("mended").touch()
    run = walla.run(configuration, n=20, bot=bot, out="run", resume=True)
    assert len(run.store) == 80
    assert len(lines("bookings")) == commits(run.store)
