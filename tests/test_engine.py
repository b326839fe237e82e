"""Workers, faults, repeatability and resuming."""

import asyncio
import ctypes
import os
import random
import signal
import subprocess
import sys
import time
from datetime import datetime
from pathlib import Path

import pytest
from form_bots import PYTHONPATH, SLOTS, FormBot, config

import walla
from walla import Act, WallaError
from walla.store.writing import claim

TOML = '[bot]\npython = "form_bots:FormBot"\n' + "".join(
    f"[slots.{slot}]\nvalues = {values}\n" for slot, values in SLOTS.items()
)
TRIGGER = Act("inform", "topping", "tuna")


def transcripts(store):
    return [(d.id, d.goal, d.outcome, [(t.acts, t.heard) for t in d.turns]) for d in store]


class Jittery(FormBot):
    async def respond(self, turn):
        await asyncio.sleep(random.random() / 2000)
        return super().respond(turn)


def test_one_seed_gives_the_same_dialogues_however_they_are_held(cli):
    expected = transcripts(walla.run(config(0.1), n=100, seed=5, bot=FormBot, jobs=1).store)
    for concurrency, bot in [(1, FormBot), (7, FormBot), (50, Jittery)]:
        limited = config(0.1, bot={"concurrency": concurrency})
        assert transcripts(walla.run(limited, n=100, seed=5, bot=bot).store) == expected
    Path("walla.toml").write_text(TOML)
    for jobs in (2, 3):
        cli(
            "run",
            "-n",
            100,
            "--seed",
            5,
            "-j",
            jobs,
            "--out",
            jobs,
            PYTHONPATH=PYTHONPATH,
            PYTHONHASHSEED=str(jobs),
        )
        assert transcripts(walla.Store(str(jobs))) == expected
    assert transcripts(walla.run(config(0.1), n=150, seed=5, bot=FormBot).store)[:400] == expected
    assert transcripts(walla.run(config(0.1), n=100, seed=6, bot=FormBot).store) != expected


def test_workers_that_are_not_forked_give_the_same(monkeypatch):
    expected = transcripts(walla.run(config(0.1), n=20, bot=FormBot).store)
    monkeypatch.setattr("walla.engine.supervisor.Supervisor.start", "spawn")
    assert transcripts(walla.run(config(0.1), n=20, bot=FormBot, jobs=1).store) == expected


def spin():
    while True:
        pass


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (lambda: 1 / 0, ["ZeroDivisionError", "in respond"]),
        (sys.exit, ["SystemExit"]),
        (lambda: os._exit(7), ["exit code 7"]),
        (lambda: ctypes.string_at(0), ["ended its process", "in respond"]),
        (spin, ["did not answer within 0.3 s", "in spin"]),
        (lambda: None, ["returned None", "list of walla.Act"]),
        (lambda: "Hello", ["returned 'Hello'"]),
        (lambda: Act("greet"), ["returned Act(", "list of walla.Act"]),
        (lambda: [("request", "size")], ["list of walla.Act"]),
        (lambda: b'[["greet"', ["list of walla.Act"]),
        (lambda: [Act(3)], ["name and slot are text"]),
        (lambda: [Act("inform", "size", "\ud800")], ["surrogates"]),
        (lambda: [Act("help")] * 5000, ["at most 1,000 acts"]),
        (lambda: [Act("inform", "size", "x" * 17_000_000)], ["over 16 MB"]),
    ],
)
def test_a_fault_costs_only_its_own_dialogues(fault, words):
    class Faulty(FormBot):
        def respond(self, turn):
            return fault() if TRIGGER in turn else super().respond(turn)

    configuration = config(0.1, bot={"timeout": 0.3}, diagnosis={"budget": 0})
    sound = list(walla.run(configuration, n=4, bot=FormBot).store)
    run = walla.run(configuration, n=4, bot=Faulty)
    assert run.exit_code == 1
    for dialogue, before in zip(run.store, sound, strict=True):
        if any(TRIGGER in turn.received.acts for turn in before.turns):
            assert dialogue.outcome == "bot_error"
            assert TRIGGER in dialogue.turns[-1].received.acts
            assert [word for word in words if word not in dialogue.error] == []
        else:
            assert dialogue == before


def test_odd_acts_and_values_are_recorded_as_given():
    odd = [
        Act("joke", "mood", "Dry  ☂"),
        Act("inform", "size", 2.5),
        Act("inform", "note", "[sic],["),
        Act("inform", "size", "LARGE"),
    ]

    class Odd:
        reply = [*odd, Act("inform", "tags", ["a"]), Act("bye")]

        def respond(self, turn):
            return self.reply

    for dialogue in walla.run(config(), n=1, bot=Odd).store:
        assert dialogue.turns[0].acts == [*odd, Act("inform", "tags", "['a']"), Act("bye")]


def test_a_moment_keeps_its_time_zone():
    class Late:
        def respond(self, turn):
            return [Act("done", "day", datetime.fromisoformat("2031-03-04T23:30-05:00"))]

    [done] = walla.run(config(), n=1, bot=Late).store[0].turns[0].acts
    assert done.value == "2031-03-04T23:30:00-05:00"


def test_a_bot_that_does_not_open_is_first_called_with_the_user_s_turn():
    class Shy(FormBot):
        def respond(self, turn):
            assert turn
            return super().respond(turn)

    run = walla.run(config(bot={"opens": False}), n=50, bot=Shy)
    assert "bot_error" not in run.summary.outcomes
    assert {dialogue.turns[0].speaker for dialogue in run.store} == {"user"}


def test_live_bots_are_capped():
    class Counted(FormBot):
        live = 0

        def __init__(self):
            super().__init__()
            Counted.live += 1
            assert Counted.live <= 5

        def __del__(self):
            Counted.live -= 1

    run = walla.run(config(bot={"concurrency": 5}), n=50, bot=Counted)
    assert "bot_error" not in run.summary.outcomes


@pytest.mark.parametrize("cyclic", [False, True])
def test_bots_that_keep_a_file_open_do_not_run_out(cyclic):
    class Logging(FormBot):
        def respond(self, turn):
            if turn:
                self.log = Path(os.devnull).open("w")  # noqa: SIM115
                self.owner = self if cyclic else None
                assert self.log.fileno() < 250  # Shells on macOS allow 256.
            return super().respond(turn)

    assert "bot_error" not in walla.run(config(), n=300, bot=Logging).summary.outcomes


def test_what_a_bot_prints_stays_out_of_the_json(cli):
    Path("loud.py").write_text(
        "from form_bots import FormBot\nprint('hi')\nclass Bot(FormBot):\n"
        "  def respond(self, t):\n    print(t)\n    return super().respond(t)\n"
    )
    Path("walla.toml").write_text(TOML.replace("form_bots:FormBot", "loud:Bot"))
    done = cli("run", "-n", 2, "--json", PYTHONPATH=PYTHONPATH)
    assert done.returncode == 0
    assert done.stdout.startswith("{")
    assert done.stdout.count("\n") == 1


def test_nothing_is_overwritten_unasked():
    first = transcripts(walla.run(config(), n=3, bot=FormBot, out="run").store)
    with pytest.raises(WallaError, match="--force"):
        walla.run(config(), n=5, bot=FormBot, out="run")
    with pytest.raises(WallaError, match="cannot load"):
        walla.run(config(bot={"python": "absent:Bot"}), out="run", force=True)
    assert transcripts(walla.Store("run")) == first
    Path("mine").mkdir()
    Path("mine/notes.txt").write_text("keep")
    with pytest.raises(WallaError, match="not a run"):
        walla.run(config(), bot=FormBot, out="mine", force=True)
    assert len(walla.run(config(), n=5, bot=FormBot, out="run", force=True).store) == 20


def test_a_run_in_the_current_folder_can_fail_and_be_replaced():
    with pytest.raises(WallaError, match="raised"):
        walla.run(config(goals={"function": "math:sqrt"}), bot=FormBot, out=".")
    for n in (2, 1):
        assert len(walla.run(config(), n=n, bot=FormBot, out=".", force=True).store) == 4 * n


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("stop", ["SIGKILL", "SIGINT"])
def test_a_stopped_run_resumes_to_the_same_dialogues(cli, stop):
    Path("paced.py").write_text(
        "import os, time\nfrom form_bots import FormBot\n"
        "def make():\n  time.sleep(float(os.environ.get('PAUSE', 0)))\n  return FormBot()\n"
    )
    Path("walla.toml").write_text(TOML.replace("form_bots:FormBot", "paced:make"))
    command = [sys.executable, "-m", "walla", "run", "-n", "250", "--out", "run"]
    with subprocess.Popen(
        command, env=os.environ | {"PYTHONPATH": PYTHONPATH, "PAUSE": "0.005"}
    ) as process:
        while not list(Path("run/dialogues").glob("0*")) and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(getattr(signal, stop))
    assert 0 < len(list(walla.Store("run"))) < 1000

    assert cli("run", "--resume", "--out", "run", PYTHONPATH=PYTHONPATH).returncode == 0
    unbroken = walla.run(config(0.1), n=250, bot=FormBot)
    assert transcripts(walla.Store("run")) == transcripts(unbroken.store)


@pytest.mark.parametrize("option", ["resume", "force"])
def test_a_run_that_is_still_going_is_left_alone(option):
    store = walla.run(config(), n=3, bot=FormBot, out="run").store
    with claim(store.path), pytest.raises(walla.WallaError, match="Another run is writing"):
        walla.run(config(), n=3, bot=FormBot, out="run", **{option: True})
    assert len(store) == 12


def test_resuming_refuses_a_changed_configuration():
    walla.run(config(0.1), n=3, bot=FormBot, out="run")
    with pytest.raises(WallaError, match=r"seed was 0; \[channel\] has changed"):
        walla.run(config(0.2), seed=1, bot=FormBot, out="run", resume=True)


def test_a_damaged_part_is_named():
    store = walla.run(config(), n=3, bot=FormBot, out="run").store
    [part] = Path("run/turns").iterdir()
    part.write_bytes(part.read_bytes()[:-20])
    with pytest.raises(WallaError, match=f"{part.name}: damaged"):
        list(store)
