"""Real Rasa and llama.cpp, which the scripts install on first use. Run with `-m slow`."""

import json
import os
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import urlopen

import pytest
from servers import CITIES, bugs, config, free_port, hold

import walla

ROOT = Path(__file__).parents[2]

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("micromamba"), reason="needs micromamba"),
]


@contextmanager
def started(script, *arguments, health):
    port = free_port()
    command = [ROOT / "scripts" / script, *arguments, str(port)]
    server = subprocess.Popen(command, start_new_session=True)
    try:
        while server.poll() is None:
            with suppress(OSError), urlopen(f"http://127.0.0.1:{port}{health}", timeout=60):
                break
            time.sleep(1)
        assert server.poll() is None
        yield f"http://127.0.0.1:{port}"
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def test_from_a_rasa_project_to_a_bug_and_to_learned_users(cli):
    shutil.copytree(ROOT / "examples" / "rasa", ".", dirs_exist_ok=True)
    with started("serve_rasa.sh", Path.cwd(), health="/status") as url:
        assert cli("init", ".", "--url", url).returncode == 0
        run = walla.run(n=50, out="words")
        in_acts = walla.run(walla.load_project(".", {"bot.level": "acts"}), n=50, out="acts")
        for each in (run, in_acts):
            assert set(bugs(each)) == {"denied_commit"}
            assert each.summary.success_rate > 0.9
        example = bugs(run)["denied_commit"].example
        assert [turn.speaker for turn in example] == ["user", "bot"] * 2

        imported = cli("import", "tracker.db", "--config", "walla.toml", "--out", "logs", "--json")
        assert json.loads(imported.stdout)["dialogues"] >= 400
        assert cli("train", "logs", "--out", "users.walla").returncode == 0
        learned = walla.load_project(".", {"users.model": "users.walla"})
        assert walla.run(learned, n=10, out="learned").summary.success_rate > 0.7


def shown(words, city):
    """One exchange in the model's own markup. So small a model calls tools only by example."""
    call = json.dumps({"name": "book_trip", "arguments": {"city": city}})
    turns = [
        ("user", words), ("assistant", f"<tool_call>\n{call}\n</tool_call>"),
        ("tool", '{"ok":true}'), ("assistant", "You are booked."),
    ]  # fmt: skip
    return "".join(f"<|im_end|>\n<|im_start|>{role}\n{text}" for role, text in turns)


@pytest.mark.parametrize("stream", [False, True])
def test_tools_on_a_real_openai_compatible_server(stream):
    city = {"type": "string", "enum": CITIES}
    parameters = {"type": "object", "properties": {"city": city}, "required": ["city"]}
    tool = {"name": "book_trip", "description": "Book a trip.", "parameters": parameters}
    Path("tools.json").write_text(json.dumps([tool]))
    examples = [("I want Rome", "Rome"), ("Bergen, please", "Bergen"), ("I'd like Nice", "Nice")]
    keys = {
        "protocol": "openai",
        "system": "Book trips with the tool." + "".join(shown(*pair) for pair in examples),
        "tools": "tools.json",
        "request": {"temperature": 0, "max_tokens": 50, "stream": stream},
        "concurrency": 1,
    }
    tasks = {"trip": {"slots": ["city"], "tool": "book_trip"}}
    with started("serve_llama.sh", health="/health") as url:
        dialogues = hold(config({"tasks": tasks, "run": {"max_turns": 3}}, url=url, **keys), n=6)
    booked = [dialogue for dialogue in dialogues if dialogue.outcome == "success"]
    assert len(booked) >= 3
    for dialogue in booked:
        assert dialogue.notes["tools"][-1]["arguments"] == dialogue.goal.values
