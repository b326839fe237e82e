"""Hooks, and the back end's word on the result."""

import asyncio
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from servers import Agency, bugs, config, hold, outcomes, serving

import walla
from walla import Act, Store, WallaError

CALENDAR = Path(__file__).parents[2] / "examples" / "calendar"
TEAM = """
import os

def note(what, conversation):
    with open("calls", "a") as file:
        print(what, conversation.id, file=file)

def set_up(conversation):
    note("up", conversation)

async def tear_down(conversation):
    note("down", conversation)

def saved(conversation):
    return conversation.bot.saved

def unsure(conversation):
    conversation.notes["seen"] = range(2)
    return NotImplemented

def broken(conversation):
    if conversation.goal.values["city"] == "Lyon":
        raise OSError("no database")

def fatal(conversation):
    os._exit(3)

def vague(conversation):
    return True

def bare():
    pass
"""
AROUND = {"set_up": "team:set_up", "tear_down": "team:tear_down"}


@pytest.fixture(autouse=True)
def _team(_own_folder):
    Path("team.py").write_text(TEAM)


def calls():
    return [line.split() for line in Path("calls").read_text().splitlines()]


def booker(save, ending=lambda city: [Act("done", "city", city)]):
    class Booker:
        saved = None

        def respond(self, turn):
            for act in turn:
                if act.name == "inform":
                    self.saved = save(act.value)
                    return ending(act.value)
            return [Act("request", "city")]

    return Booker


def test_hooks_surround_every_dialogue_and_replay_even_after_a_crash():
    bot = booker(lambda city: {"Oslo": None, "Porto": None}[city])
    run = walla.run(config({"hooks": AROUND}), n=8, out="run", bot=bot)
    assert set(bugs(run)) == {"crash"}
    ids = [name for _, name in calls()[::2]]
    assert calls() == [[what, name] for name in ids for what in ("up", "down")]
    assert len(set(ids)) == len(ids) > 8


@pytest.mark.parametrize(
    ("bot", "outcome", "kinds"),
    [
        (booker(lambda city: {"city": city, "seat": 4}), "success", set()),
        (booker(lambda city: {"city": city}, lambda city: [Act("done")]), "success", set()),
        (booker(lambda city: None), "wrong_result", {"nothing_saved"}),
        (booker(lambda city: [{"city": city}] * 2), "wrong_result", {"saved_twice"}),
        (booker(lambda city: {"city": "Rome"}), "wrong_result", {"saved_otherwise"}),
        (
            booker(lambda city: {"city": city}, lambda city: [Act("refuse")]),
            "success",
            {"saved_after_refusing"},
        ),
    ],
)
def test_the_back_end_outranks_the_bot(bot, outcome, kinds):
    run = walla.run(config({"hooks": {"result": "team:saved"}}), n=4, out="run", bot=bot)
    assert (outcomes(run.store), set(bugs(run))) == ({outcome}, kinds)


def test_the_back_end_settles_words_that_walla_cannot_read():
    class Mumbler:
        async def respond(self, text):
            self.saved = {"city": "Oslo"} if "Oslo" in text else None
            return "Wibble wobble. Goodbye." if self.saved else "Which city?"

    sections = {"hooks": {"result": "team:saved"}, "slots": {"city": {"values": ["Oslo"]}}}
    assert outcomes(hold(config(sections, level="text"), bot=Mumbler)) == {"success"}


def test_a_hook_may_leave_the_bots_word_standing():
    dialogues = hold(config({"hooks": {"result": "team:unsure"}}), bot=booker(str))
    assert {dialogue.notes["seen"] for dialogue in dialogues} == {"range(0, 2)"}
    assert outcomes(dialogues) == {"success"}


def test_a_failing_hook_stops_the_run_and_all_is_torn_down():
    hooks = AROUND | {"result": "team:broken"}
    with (
        serving(Agency().handle) as url,
        pytest.raises(WallaError, match=r"no database at .*team.py:\d+"),
    ):
        hold(config({"hooks": hooks}, url=url, concurrency=3), n=20)
    up, down = ({name for what, name in calls() if what == side} for side in ("up", "down"))
    assert up == down
    assert len(up) < 20


@pytest.mark.parametrize(
    ("hook", "words"),
    [("fatal", "ended its process"), ("vague", "returned a bool"), ("bare", r"\(conversation\)")],
)
def test_a_bad_hook_is_never_the_bots_fault(hook, words):
    with pytest.raises(WallaError, match=words):
        hold(config({"hooks": {"result": f"team:{hook}"}}), bot=booker(str))


def test_an_interruption_tears_down_and_keeps_what_was_finished():
    stuck = threading.Event()

    async def mischief(agency, request, body):
        if agency.requests > 12:
            stuck.set()
            await asyncio.sleep(30)

    with serving(Agency(mischief).handle) as url:
        hooks = "".join(f'{name} = "{reference}"\n' for name, reference in AROUND.items())
        slots = '[slots.city]\nvalues = ["Oslo"]\n[diagnosis]\nbudget = 0'
        Path("walla.toml").write_text(f'[bot]\nurl = "{url}"\n[hooks]\n{hooks}{slots}')
        with subprocess.Popen([sys.executable, "-m", "walla", "run", "--out", "run"]) as command:
            assert stuck.wait(120)
            command.send_signal(signal.SIGINT)
    assert [what for what, _ in calls()] == ["up", "down"] * (len(Store("run")) + 1)
    assert outcomes(Store("run")) == {"success"}


def test_the_cap_outlives_a_worker():
    Path("once.py").write_text(
        "import os, pathlib, threading\n"
        "def die(conversation):\n"
        "    if not (mark := pathlib.Path('died')).exists():\n"
        "        mark.touch()\n"
        "        threading.Timer(0.6, os._exit, [1]).start()\n"
    )
    agency = Agency()
    with serving(agency.handle) as url, pytest.raises(WallaError, match="cap of 20"):
        hold(config({"hooks": {"set_up": "once:die"}}, url=url, max_requests=20, rate=10), n=40)
    assert agency.requests <= 20
    assert Path("died").exists()
    # Only the four that were under way, when the worker died or at the cap, can have been lost.
    assert len(Store("run")) >= len(agency.turns) - 8 > 0


@pytest.mark.parametrize("careless", [False, True])
def test_the_calendar_example(careless, monkeypatch):
    monkeypatch.setattr(sys, "path", [str(CALENDAR), *sys.path])
    from clinic import application

    with serving(application(careless)) as url:
        monkeypatch.setenv("CLINIC", url)
        run = walla.run(CALENDAR, n=40, out="run")
    found = bugs(run)
    assert set(found) == ({"back_end_fault"} if careless else set())
    assert not any(finding.flaky for finding in found.values())
    assert run.summary.success_rate > 0.8
    assert {dialogue.goal.expect for dialogue in run.store} == {None, "refused", "no_match"}


def test_appointments_that_run_out_are_no_bug(monkeypatch):
    monkeypatch.setattr(sys, "path", [str(CALENDAR), *sys.path])
    from clinic import application

    with serving(application()) as url:
        monkeypatch.setenv("CLINIC", url)
        # Probes would use the appointments up before the users come.
        changes = {"hooks": {"result": "diary:result"}, "diagnosis": {"budget": 0}}
        never_reset = walla.load_project(CALENDAR, changes)
        run = walla.run(never_reset, n=12, out="run")
    assert 15 < sum(len(dialogue.notes["saved"]) for dialogue in run.store) <= 25  # A week's.
    assert run.summary.success_rate < 0.7
    assert bugs(run) == {}
