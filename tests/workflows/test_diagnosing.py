"""`walla.diagnose` and `walla.replay`, as a team uses them on stored runs."""

from pathlib import Path

import pytest
import servers
from form_bots import Crashes, FormBot, config

import walla
from walla import Act, WallaError


def test_diagnosis_agrees_with_the_run_and_never_passes_an_empty_store(corpus):
    known = walla.run(config(gates={"accept": ["crash"]}), bot=Crashes, n=10, jobs=1)
    result = walla.diagnose(known, keep="kept")
    assert (result.exit_code, len(result.kept)) == (0, 1)
    assert walla.replay(result.kept[0], config(), bot=Crashes).shows
    assert walla.diagnose(corpus([])).exit_code == walla.assess("corpus").exit_code == 2


def test_a_new_diagnosis_replaces_the_runs_page():
    run = walla.run(config(), bot=Crashes, n=10, jobs=1)
    assert "Failed: 1 bug" in run.report.read_text(encoding="utf-8")
    assert not walla.diagnose(run, config(diagnosis={"ignore": ["crash"]}), bot=Crashes).bugs
    assert "Passed: no bugs" in run.report.read_text(encoding="utf-8")


def test_a_bot_that_is_down_does_not_clear_its_findings():
    with servers.serving(servers.Agency().handle) as url:
        run = walla.run(servers.config(url=url), n=2)
    with pytest.raises(WallaError, match="Start the bot"):
        walla.diagnose(run, servers.config(url=url))


def test_a_kept_bug_is_played_against_the_configuration_that_found_it(project):
    project(fault='if Act("inform", "city", "Lyon") in turn: raise KeyError("no Lyon")')
    Path("walla.toml").rename("other.toml")
    [kept] = walla.diagnose(walla.run("other.toml", n=10, jobs=1), keep="kept").kept
    assert walla.replay(kept).shows


def test_a_run_whose_project_has_moved_asks_for_a_configuration(project, monkeypatch):
    Path("old").mkdir()
    with monkeypatch.context() as patch:
        patch.chdir("old")
        project()
    walla.run("old", n=1, out="run", jobs=1)
    Path("old").rename("new")
    with pytest.raises(WallaError, match="Add --config"):
        walla.replay_stored("run", 0)
    assert not walla.replay_stored("run", 0, "new").changed


def test_a_logged_dialogue_with_a_long_number_for_its_id_replays(corpus):
    logs = corpus([walla.Dialogue("9" * 20, [walla.Utterance("user", [Act("help")])])])
    assert walla.replay_stored(logs, 0, config(), bot=FormBot).dialogue.turns[-1].speaker == "bot"


class Swaps(FormBot):
    """Makes every order with ham large."""

    def about(self, name, slots):
        if name == "done" and self.values["topping"] == "ham":
            self.values["size"] = "large"
        return super().about(name, slots)


def test_a_bug_names_the_value_that_all_of_its_users_want():
    sections = config()
    sections["slots"]["size"]["values"] = ["small", "medium", "large"]
    bug = walla.run(sections, bot=Swaps, n=500, jobs=1).bugs[0]
    assert "100% of these users want topping=ham." in bug.detail
