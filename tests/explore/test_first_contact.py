"""Runs on text bots that declare only slots and values, checked against the bots' own records."""

import dataclasses
import json
import shutil
import sys
from pathlib import Path

import pytest

import walla
from walla.demo import FAULTY
from walla.workflows.exploring import Explored

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
BOTS = BENCHMARKS / "bots" / "development"
sys.path.append(str(BENCHMARKS))

from first_contact import is_served  # noqa: E402


def bugs(run):
    return [finding.key for finding in run.findings if finding.severity == "bug"]


@pytest.mark.parametrize("name", sorted(path.stem for path in BOTS.glob("*.toml")))
def test_a_sound_bot_serves_patient_users_and_passes(name):
    project = walla.load_project(BOTS / f"{name}.toml")
    run = walla.run(project, n=4, jobs=1)
    assert (run.exit_code, bugs(run)) == (0, [])
    for dialogue in run.store:
        served = is_served(project, dialogue)
        assert served == (dialogue.outcome == "success")
        assert served or dialogue.population != "patient"


@pytest.fixture
def own_bots():
    for path in BOTS.glob("*.py"):
        shutil.copy(path, ".")


@pytest.mark.usefixtures("own_bots")
def test_explore_drafts_a_configuration_that_runs_unedited(cli):
    explored = cli("explore", "pharmacy:Bot", "--json")
    assert explored.returncode == 0, explored.stderr
    result = json.loads(explored.stdout)
    domain = walla.load_project("walla.toml").domain
    assert [slot.values for slot in domain.slots.values()][:3] == [
        ["Atorvastatin", "Levothyroxine", "Metformin", "Ramipril"],
        ["one month", "two months", "three months"],
        ["High Street", "Riverside", "Station Road"],
    ]
    assert "Select the supply required:" in Path(result["page"]).read_text(encoding="utf-8")
    run = walla.run("walla.toml", n=3, jobs=1)
    assert run.exit_code == 0
    assert {d.outcome for d in run.store if d.population == "patient"} == {"success"}

    again = cli("explore", "pharmacy:Bot")
    assert again.returncode == 2
    assert "--force" in again.stderr


@pytest.mark.usefixtures("own_bots")
def test_explore_finds_each_task_of_a_bot():
    walla.explore_bot("helpdesk:Bot")
    domain = walla.load_project("walla.toml").domain
    asked = {
        task.said[0]: [domain.slots[slot].asked[0].split()[-1] for slot in task.slots]
        for task in domain.tasks.values()
    }
    assert asked == {
        "order equipment": ["with?", "need?", "many?"],
        "report a problem": ["with?", "sentence.", "high?", "to?"],
    }


@pytest.mark.usefixtures("own_bots")
def test_a_saved_map_takes_the_place_of_probing():
    explored = walla.explore_bot("car_wash:Bot")
    project = walla.load_project("walla.toml", {"explore.map": explored.map.name})
    run = walla.run(project, n=3, jobs=1)
    assert run.exit_code == 0
    assert run.store.manifest.about["map"] == json.loads(explored.map.read_text(encoding="utf-8"))


def test_a_damaged_map_is_named():
    Path("map.json").write_text("[]")
    project = walla.load_project(
        BOTS / "car_wash.toml", {"explore.map": str(Path("map.json").resolve())}
    )
    with pytest.raises(walla.WallaError, match=r"map\.json: not a map"):
        walla.run(project, n=1)


@pytest.mark.parametrize("name", ["crumb_telegram", "meterline", "sperrmuell_de", "suds_whatsapp"])
def test_commands_lettered_menus_numbered_summaries_and_spelled_digits(name):
    project = walla.load_project(BENCHMARKS / "bots" / "sound" / f"{name}.toml")
    run = walla.run(project, n=3, jobs=1)
    assert (run.exit_code, bugs(run)) == (0, [])
    assert all(is_served(project, each) for each in run.store if each.population == "patient")


def test_a_draft_that_fails_most_users_does_not_fail_the_bot():
    faulty = walla.run(FAULTY, n=200, jobs=1)
    served = Explored(Path(), Path(), Path(), None, faulty, 0, 0)
    assert served.exit_code == 1

    Path("refusing.py").write_text(
        "class Bot:\n    def respond(self, text):\n        return 'Which city?'\n"
    )
    tables = {
        "bot": {"python": "refusing:Bot", "level": "text"},
        "slots": {"city": {"values": ["Oslo"]}},
    }
    unserved = dataclasses.replace(served, run=walla.run(tables, n=5, jobs=1))
    assert (unserved.run.exit_code, unserved.exit_code) == (1, 2)
