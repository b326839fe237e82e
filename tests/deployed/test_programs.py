"""Bots that are programs: `command`, and a Python bot under its own `interpreter`."""

import shutil
import subprocess
import sys
import time
import venv
from pathlib import Path

import pytest
from servers import config, hold, outcomes, said

from walla import WallaError
from walla.bots.programs import activity

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="tests what Linux tells")

# These programs ask once, so their users have to answer at once, and in the values' own spelling.
PLAIN = {
    "slots": {"city": {"values": ["Oslo", "Lyon", "Porto"], "said": ["{}"]}},
    "users": {"populations": ["plain"]},
    "populations": {
        "plain": {"subdialogue": 0, "replies": {"request": {"answer": 1, "sidestep": 0}}}
    },
}
PROGRAMS = {
    "bot.py": """
import sys, time
print("Welcome.")
print("INFO: started", file=sys.stderr)
city = input("Which city?\\n")
print("One moment.")
time.sleep(0.3)
print(f"You are booked to {next(c for c in ('Oslo', 'Lyon', 'Porto') if c in city)}.")
""",
    "bot.sh": """
echo Welcome.
read -r -p "Which city? " line
echo "One moment."
sleep 0.3
echo "You are booked to $(echo "$line" | grep -oE 'Oslo|Lyon|Porto')."
""",
    "bot.js": """
const lines = require("readline").createInterface(process.stdin, process.stdout);
console.log("Welcome.");
lines.question("Which city? ", (line) => {
  console.log("One moment.");
  setTimeout(() => {
    console.log(`\\x1b[1mYou are booked to ${line.match(/Oslo|Lyon|Porto/)}.\\x1b[0m`);
    lines.close();
  }, 300);
});
""",
    "bot.c": """
#include <stdio.h>
#include <string.h>
#include <unistd.h>
int main(void) {
  char line[999];
  printf("Welcome.\\nWhich city? ");
  if (!fgets(line, sizeof line, stdin)) return 1;
  puts("One moment.");
  usleep(300000);
  printf("You are booked to %s.",
         strstr(line, "Oslo") ? "Oslo" : strstr(line, "Lyon") ? "Lyon" : "Porto");
}
""",
}


def python(source, **keys):
    Path("bot.py").write_text(source)
    return config(PLAIN, command=[sys.executable, "bot.py"], **keys)


@pytest.mark.parametrize(
    ("tool", "file"),
    [(sys.executable, "bot.py"), ("bash", "bot.sh"), ("node", "bot.js"), ("cc", "bot.c")],
)
def test_a_program_in_any_language_is_read_whole(tool, file):
    if not shutil.which(tool):
        pytest.skip(f"needs {tool}")
    Path(file).write_text(PROGRAMS[file])
    if tool == "cc":
        subprocess.run([tool, file], check=True)
    for dialogue in hold(config(PLAIN, command=["./a.out"] if tool == "cc" else [tool, file]), n=4):
        booked = f"One moment.\nYou are booked to {dialogue.goal.values['city']}."
        assert said(dialogue, "bot") == ["Welcome.\nWhich city?", booked]
        assert dialogue.outcome == "success"
        assert "bye" in [act.name for act in dialogue.turns[-1].acts]


@pytest.mark.parametrize("tool", [sys.executable, "node"])
def test_no_turn_waits_for_a_quiet_period(tool):
    if not shutil.which(tool):
        pytest.skip(f"needs {tool}")
    source = {
        sys.executable: "while True: input('Which city?\\n')",
        "node": "ask = () => console.log('Which city?'); ask(); process.stdin.on('data', ask)",
    }[tool]
    began = time.monotonic()
    command = [tool, "-e" if tool == "node" else "-c", source]
    [dialogue] = hold(config({"run": {"max_turns": 12}}, command=command), n=1)
    assert said(dialogue, "bot") == ["Which city?"] * (len(dialogue.user_turns) + 1)
    assert time.monotonic() - began < 0.5 * len(dialogue.user_turns)


def test_a_quiet_period_serves_where_the_system_cannot_tell(monkeypatch):
    monkeypatch.setattr(activity, "_CALLS", {})
    assert outcomes(hold(python(PROGRAMS["bot.py"]), n=2)) == {"success"}


def test_a_program_that_does_not_open_has_its_banner_passed_over():
    [dialogue] = hold(python("input('v1.0\\nYou: '); input('Bot: Hm?\\nYou: ')", opens=False), n=1)
    assert (dialogue.turns[0].speaker, dialogue.turns[1].text) == ("user", "Hm?")


def test_a_crash_keeps_its_standard_error():
    [dialogue] = hold(python("input('Which city? '); 1 / 0"), n=1)
    assert dialogue.outcome == "bot_error"
    assert "exit code 1" in dialogue.error
    assert dialogue.error.endswith("ZeroDivisionError: division by zero")


def test_a_hang_ends_the_program_and_its_children():
    source = (
        "import subprocess, time\n"
        "for apart in (False, True):\n"
        "    child = subprocess.Popen(['sleep', '60'], start_new_session=apart)\n"
        "    print(child.pid, file=open('children', 'a'))\n"
        "time.sleep(60)"
    )
    [dialogue] = hold(python(source, timeout=2), n=1)
    assert "did not answer within 2 s" in dialogue.error
    children = [Path(f"/proc/{pid}/cmdline") for pid in Path("children").read_text().split()]
    assert [child.exists() and bool(child.read_bytes()) for child in children] == [False, False]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"command": ["node bot.js"]}, "each argument apart"),
        ({"command": ["cat"], "level": "acts"}, "speaks in text"),
        ({"command": ["cat"], "python": "a:B"}, "not both"),
        ({"python": "a:B", "interpreter": "nowhere/python"}, "cannot start"),
        ({"python": "absent:B", "interpreter": sys.executable}, "No module named 'absent'"),
    ],
)
def test_a_bad_setting_is_named(keys, words):
    with pytest.raises(WallaError, match=words):
        hold(config(**keys))


OWN = """
import importlib.util, os, time
assert importlib.util.find_spec("numpy") is None

class Words:
    def __init__(self, greeting):
        self.greeting = greeting
    async def respond(self, text):
        print("A log line.")
        for city in ("Oslo", "Lyon", "Porto"):
            if city in text:
                call = {"name": "book", "arguments": {"city": city}, "result": "ok"}
                return {"messages": ["Booked."], "tool_calls": [call]}
        return self.greeting

class Acts:
    def respond(self, acts):
        city = next((act.value for act in acts if act.slot == "city"), None)
        if city == "Lyon":
            FAULT
        return [("done", "city", city)] if city else [("request", "city")]
"""


@pytest.fixture(scope="module")
def interpreter(tmp_path_factory):
    venv.create(folder := tmp_path_factory.mktemp("own"), symlinks=True)
    return str(folder / "bin" / "python")


def test_a_bot_runs_in_an_environment_without_walla(interpreter):
    Path("own.py").write_text(OWN)
    keys = {"python": "own:Words", "options": {"greeting": "Which city?"}, "level": "text"}
    tasks = {"tasks": {"trip": {"slots": ["city"], "tool": "book"}}}
    assert outcomes(hold(config(tasks, interpreter=interpreter, **keys))) == {"success"}


@pytest.mark.parametrize(
    ("fault", "error"),
    [("1 / 0", 'own.py", line'), ("os._exit(3)", "exit code 3"), ("time.sleep(60)", "within 1 s")],
)
def test_its_fault_costs_only_that_dialogue(interpreter, fault, error):
    Path("own.py").write_text(OWN.replace("FAULT", fault))
    Path("goals.csv").write_text("city\nOslo\nLyon\n")
    keys = {"python": "own:Acts", "interpreter": interpreter, "timeout": 1}
    dialogues = hold(config({"goals": {"file": "goals.csv"}}, **keys), n=5)
    assert {(d.goal.values["city"], d.outcome) for d in dialogues} == {
        ("Oslo", "success"),
        ("Lyon", "bot_error"),
    }
    assert all(error in dialogue.error for dialogue in dialogues if dialogue.error)
