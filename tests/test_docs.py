"""The manual stays true: its examples run, and its keys, commands and links exist.

In a page, `<!-- file: NAME -->` saves the block below it, and `<!-- run -->` runs it.
"""

import os
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import msgspec
import pytest
from command_tree import COMMANDS

import walla
from walla.config.schema import Config
from walla.config.source import Source

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
TEXTS = {name: page.read_text(encoding="utf-8") for name, page in PAGES.items()}
MANUAL = "\n".join(TEXTS.values())


def blocks(name):
    return re.findall(r"(?:<!-- (run|file: \S+) -->\n)?```(\w+)\n(.*?)```", TEXTS[name], re.S)


@pytest.mark.parametrize("name", [name for name in PAGES if "<!-- run -->" in TEXTS[name]])
def test_examples_run(name):
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    }
    for mark, language, code in blocks(name):
        if mark.startswith("file"):
            Path(mark.split()[1]).write_text(code, encoding="utf-8")
        elif mark:
            words = [sys.executable, "-c", code] if language == "python" else ["sh", "-ec", code]
            done = subprocess.run(words, env=environment, capture_output=True, encoding="utf-8")
            assert done.returncode == 0, f"{code}\n{done.stdout}\n{done.stderr}"


@pytest.mark.parametrize("name", PAGES)
def test_configurations_commands_and_links_are_real(name):
    known = {tuple(typed.split()): command for typed, command in COMMANDS.items()}
    for _, language, code in blocks(name):
        if language == "toml":
            Source(name, code).convert(msgspec.to_builtins(tomllib.loads(code)), Config)
        for line in re.findall(r"^walla (.*)", code, re.M) if language == "sh" else ():
            words = shlex.split(line.rstrip("\\"), comments=True)
            command = known.get(tuple(words[:2])) or known[words[0],]
            options = {flag for each in command.params for flag in each.opts + each.secondary_opts}
            assert {word for word in words if re.match("--?[a-z]", word)} <= options, line
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", TEXTS[name]):
        file = PAGES[name].parent / target if target else PAGES[name]
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def keys(kind):
    for field in getattr(kind, "fields", ()):
        yield field.encode_name
        yield from keys(field.type)
    for inner in (*getattr(kind, "types", ()), *filter(None, [getattr(kind, "value_type", None)])):
        yield from keys(inner)


def test_every_key_command_and_public_name_is_in_the_manual():
    found = set(keys(msgspec.inspect.type_info(Config)))
    assert {key for key in found if not re.search(rf"[`\[.]{key}\b|\b{key} =", MANUAL)} == set()
    reference = TEXTS["reference.md"]
    assert [name for name in COMMANDS if f"`{name}" not in reference] == []
    assert [name for name in walla.__all__ if f"`{name}" not in reference] == []
