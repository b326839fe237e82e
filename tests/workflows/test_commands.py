"""What all commands and their functions have in common."""

import inspect
import os

import pytest
from command_tree import COMMANDS

import walla
from walla.errors import quoted

FUNCTIONS = {
    "import": "import_corpus", "cross-validate": "cross_validate", "report": "write_reports",
    "state": "information_states", "confusions": "fit_confusions", "quality fit": "fit_quality",
    "quality rate": "rate_quality", "policy train": "train_policy",
    "policy review": "review_policy", "policy matrix": "policy_matrix",
    "reproduce 1997": "reproduce_1997", "reproduce 2006": "reproduce_2006",
    "explore": "explore_bot",
}  # fmt: skip


@pytest.mark.parametrize("name", sorted(COMMANDS.keys() - {"demo", "replay"}))
def test_a_command_and_its_function_agree_in_names_and_defaults(name):
    given = inspect.signature(COMMANDS[name].callback).parameters
    taken = inspect.signature(getattr(walla, FUNCTIONS.get(name, name))).parameters
    assert given.keys() - taken.keys() == {"json"}
    for option in given.keys() - {"json", "out"}:
        ours, theirs = given[option].default, taken[option].default
        if theirs is not inspect.Parameter.empty:
            assert str(ours or None) == str(theirs or None), option


@pytest.mark.parametrize("name", COMMANDS)
def test_help_explains_every_option_and_is_not_cut_short(name):
    command = COMMANDS[name]
    assert not command.get_short_help_str(60).endswith("...")
    assert [each.name for each in command.params if not each.help] == []


def test_a_console_without_unicode_gets_escapes_and_whole_json(cli, project):
    project(fault='if Act("inform", "city", "Lyon") in turn: raise KeyError("寿司")')
    done = cli("run", "-n", 5, "--out", "après 1", PYTHONIOENCODING="ascii")
    assert (done.returncode, done.stderr.count("Traceback")) == (1, 0)
    assert r"\u5bff\u53f8" in done.stdout
    assert "寿司" in cli("diagnose", "après 1", "--json", PYTHONIOENCODING="ascii").stdout


def test_paths_are_quoted_for_the_users_own_shell(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(os, "name", "nt")
        on_windows = quoted("my runs"), quoted("runs")
    assert on_windows == ('"my runs"', "runs")
