"""A bot's modules, time limits, secrets, files and processes are its own."""

import gzip
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from textwrap import dedent

import pytest
from form_bots import PYTHONPATH, SLOTS, FormBot, config

import walla
from walla import WallaError

TESTS = str(Path(__file__).parent)
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and process groups")


def project(folder, code, bot="", rest="", **modules):
    """Writes a configuration whose bot is `Bot` in `code`."""
    folder = Path(folder)
    header = "import asyncio, os, time\nfrom form_bots import FormBot\n"
    for name, text in {"my_bot": header + dedent(code), **modules}.items():
        path = folder / f"{name}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    slots = "".join(f"[slots.{slot}]\nvalues = {values}\n" for slot, values in SLOTS.items())
    toml = f'[bot]\npython = "my_bot:Bot"\n{bot}\n{slots}[diagnosis]\nbudget = 0\n{rest}'
    (folder / "walla.toml").write_text(toml)
    return folder


def start(*arguments):
    command = [sys.executable, "-m", "walla", "run", *arguments]
    return subprocess.Popen(command, env=os.environ | {"PYTHONPATH": PYTHONPATH})


def soon(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def errors(run):
    return [dialogue.error for dialogue in run.store if dialogue.error]


def test_each_configuration_uses_its_own_modules(monkeypatch):
    code = """
        from parts.label import LABEL
        class Bot:
            def respond(self, turn):
                import late
                raise ValueError(f"bot {LABEL} {late.LABEL}")
    """
    for name in ("flights", "hotels"):
        own = {
            "parts/label": f"LABEL = {name!r}",
            "late": f"LABEL = {name!r}",
            "my_rules": "from parts.label import LABEL\ndef rule(dialogue): return LABEL",
            "my_hooks": f"def set_up(conversation): conversation.notes['hook'] = {name!r}",
        }
        rest = 'rules = ["my_rules:rule"]\n[hooks]\nset_up = "my_hooks:set_up"'
        project(name, code, rest=rest, **own)
    monkeypatch.syspath_prepend(Path("flights").resolve())
    for module in ("my_bot", "my_hooks", "late"):  # As a team's unit tests would.
        monkeypatch.delitem(sys.modules, module, raising=False)
        __import__(module)
    for name in ("hotels", "flights", "hotels"):
        run = walla.run(name, n=1)
        assert {error.splitlines()[-1] for error in errors(run)} == {
            f"ValueError: bot {name} {name}"
        }
        assert run.store[0].notes["hook"] == name
        [found] = [finding for finding in run.findings if finding.kind == "rule"]
        assert name in found.title + found.detail


def test_a_missing_module_is_not_taken_from_an_earlier_configuration():
    for name in ("first", "second"):
        project(name, "Bot = FormBot", rest='rules = ["only_first:rule"]')
    Path("first/only_first.py").write_text("def rule(dialogue): pass")
    walla.run("first", n=1)
    with pytest.raises(WallaError, match="No module named 'only_first'"):
        walla.run("second", n=1)


@pytest.mark.parametrize(("kind", "sleep"), [("", "time.sleep"), ("async ", "await asyncio.sleep")])
def test_a_hang_leaves_other_calls_their_whole_time(kind, sleep):
    code = f"""
        class Bot(FormBot):
            {kind}def respond(self, turn):
                for mark, seconds in (("hung", 999), ("slow", 0.7)):
                    if not os.path.exists(mark):
                        open(mark, "w").close()
                        {sleep}(seconds)
                        break
                return super().respond(turn)
    """
    [error] = errors(walla.run(project(".", code, "timeout = 1.5\nconcurrency = 1"), n=2))
    assert "did not answer within 1.5 s" in error


@pytest.mark.parametrize("kind", ["", "async "])
def test_starting_may_take_longer_than_a_reply(kind):
    code = f"""
        time.sleep(0.7)
        made = []
        class Bot(FormBot):
            def __init__(self):
                made.append(time.sleep(0.9 * (len(made) == 1)))
                super().__init__()
            {kind}def respond(self, turn):
                {"await asyncio.sleep(0.001)" if kind else ""}
                return super().respond(turn)
    """
    assert errors(walla.run(project(".", code, "timeout = 0.5"), n=2, jobs=1)) == []


@posix
@pytest.mark.parametrize("code", ["time.sleep(999)", "def Bot(): time.sleep(999)"])
def test_a_bot_that_never_starts_stops_the_run(code, monkeypatch):
    monkeypatch.setattr("walla.engine.supervisor.START_SECONDS", 1)
    with pytest.raises(WallaError, match=r"(?s)constructing the bot took over 1 s.*my_bot\.py"):
        walla.run(project(".", code, "timeout = 0.1"), n=1)


def test_a_run_that_keeps_hanging_ends_early(monkeypatch, capsys):
    monkeypatch.setattr("walla.engine.runs._MOST_HANG_SECONDS", 0.1)
    code = """
        def Bot():
            bot = FormBot()
            if not os.path.exists("hung"):
                open("hung", "w").close()
                bot.respond = lambda turn: time.sleep(999)
            return bot
    """
    run = walla.run(project(".", code, "timeout = 0.5"), n=100, jobs=1)
    assert run.exit_code != 0
    assert [bug.kind for bug in run.bugs] == ["hang"]
    assert f"stopped after {len(run.store)} of 400" in capsys.readouterr().err


OPTIONS = {
    "api_key": "sk-HIDDEN111",
    "database": "postgres://app:HIDDEN2@2/2@127.0.0.1/db",
    "cache": "redis://:HIDN@127.0.0.1:6379",
    "odbc": "Server=db;Uid=app;Pwd=HIDDEN333;",
    "libpq": "host=db password='HIDDEN 444'",
    "nested": {"logins": [{"password": "HIDDEN\\5 5:5"}]},
    "service": "https://example.com/v1?token=HIDDEN666&page=2",
    "given": "${WALLA_TEST_KEY}",
}


@pytest.mark.parametrize("level", ["acts", "text"])
@pytest.mark.parametrize("is_async", [False, True])
def test_secrets_in_options_reach_the_bot_and_nothing_else(level, is_async, monkeypatch):
    monkeypatch.setenv("WALLA_TEST_KEY", "HIDDEN777")

    class Leaky:
        def __init__(self, **options):
            assert options == OPTIONS | {"given": "HIDDEN777"}
            self.text = str(options)

        def respond(self, turn):
            if turn:
                raise PermissionError(self.text)
            acts = [walla.Act("inform", "note", self.text), walla.Act("request", "size")]
            return acts if level == "acts" else walla.Reply([self.text], acts=acts)

    class AsyncLeaky(Leaky):
        async def respond(self, turn):
            return super().respond(turn)

    settings = config(bot={"options": OPTIONS, "level": level}, diagnosis={"budget": 0})
    bot = AsyncLeaky if is_async else Leaky
    run = walla.run(settings, n=1, bot=bot, out="run", junit="junit.xml", markdown="run.md")
    walla.export(run.store, "run.jsonl")
    assert "postgres://app:[redacted]@127.0.0.1/db" in errors(run)[0]
    assert "'given': '${WALLA_TEST_KEY}'" in errors(run)[0]
    assert [p for p in Path().rglob("*.*") if p.is_file() and b"HID" in p.read_bytes()] == []


def test_options_that_are_no_secret_are_left_alone(monkeypatch):
    monkeypatch.setenv("SHOP", "Harbour")
    options = {"first_key": "topping", "shop": "${SHOP}", "template": "Hello, ${visitor}"}

    def make(**given):
        assert given == options | {"shop": "Harbour"}
        return FormBot()

    run = walla.run(config(bot={"options": options}), n=10, bot=make)
    assert list(run.store) == list(walla.run(config(), n=10, bot=FormBot).store)
    monkeypatch.delenv("SHOP")
    with pytest.raises(WallaError, match=r"bot\.options: the environment variable SHOP"):
        walla.run(config(bot={"options": options}), n=1, bot=make)


UNTIDY = """
    import atexit, gzip, subprocess, sys
    log, packed = open("log", "a"), gzip.open("log.gz", "at")
    atexit.register(lambda: open("exited", "w").close())
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
    class Bot(FormBot):
        def respond(self, turn):
            if not os.path.exists("child"):
                print("first", file=log), print("first", file=packed)
                with open("child", "w") as file:
                    file.write(str(child.pid))
                time.sleep({seconds})
            return super().respond(turn)
"""


def has_ended(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True)
    return state.stdout.strip()[:1] in ("", "Z")


def assert_tidied():
    assert soon(lambda: has_ended(Path("child").read_text()), 10)
    assert Path("log").read_text() == "first\n"
    assert gzip.decompress(Path("log.gz").read_bytes()) == b"first\n"
    assert Path("exited").exists()


@posix
@pytest.mark.parametrize("seconds", [0, 999], ids=["finished", "hung"])
def test_a_worker_cleans_up(seconds):
    walla.run(project(".", UNTIDY.format(seconds=seconds), "timeout = 1"), n=1, jobs=1)
    assert_tidied()


@posix
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_a_worker_cleans_up_when_the_command_is_stopped(stop):
    project(".", UNTIDY.format(seconds=999), "timeout = 100")
    with start("-n", "1", "-j", "1") as process:
        assert soon(lambda: Path("child").exists() and Path("child").read_text())
        process.send_signal(getattr(signal, stop))
    assert_tidied()


def test_a_worker_does_not_repeat_what_its_caller_has_buffered():
    with Path("log").open("w") as log:
        log.write("once")
        walla.run(config(), n=1, bot=FormBot)
    assert Path("log").read_text() == "once"


def test_runs_started_at_once_each_get_a_folder():
    project(".", "Bot = FormBot")
    processes = [start("-n", str(n), "-j", "1") for n in (1, 2, 3)]
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert sorted(len(walla.Store(run)) for run in Path("walla-runs").iterdir()) == [4, 8, 12]


@pytest.mark.parametrize("taken", ["turns", "dialogues", "turns dialogues", "walla.json"])
def test_a_store_with_another_store_s_files_is_refused(taken):
    for out in ("run", "other"):
        walla.run(config(), n=2, bot=FormBot, out=out)
    for name in taken.split():
        shutil.rmtree(Path("run", name), ignore_errors=True)
        Path("other", name).replace(Path("run", name))
    with pytest.raises(WallaError, match="belongs to another run or corpus"):
        walla.Store("run")


@pytest.mark.parametrize(
    ("kind", "name", "move", "words"),
    [
        ("run", (0, 39), shutil.copy, "also holds dialogue 0"),
        ("run", (0, 39), shutil.move, "unlike its name"),
        ("run", (40, 80), shutil.copy, "past the end"),
        ("corpus", (40, 80), shutil.move, "0 to 39 are missing"),
        ("corpus", (40, 80), shutil.copy, "other dialogues than its name"),
    ],
)
def test_a_store_with_misnamed_parts_is_refused(kind, name, move, words):
    shutil.copytree(Path(TESTS, "format_1", kind), "store")
    for part in list(Path("store").glob("*/*.parquet")):
        move(part, part.with_name("{:012}-{:012}.parquet".format(*name)))
    with pytest.raises(WallaError, match=words):
        list(walla.Store("store"))
