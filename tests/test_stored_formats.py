"""What a release stored must open in every later one. Never remake a `format_N` folder.

Walla made these files from its flight bot. `expected.json` holds what it then read from them.
"""

import json
from pathlib import Path

import pytest

import walla
from walla.demo import FLIGHTS

FOLDERS = sorted(Path(__file__).parent.glob("format_*"))
pytestmark = pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)


def expected(folder):
    return json.loads((folder / "expected.json").read_text())


@pytest.mark.parametrize("kind", ["run", "corpus"])
def test_stores_open_whole(folder, kind):
    walla.export(folder / kind, "again.jsonl")
    again, before = (
        [json.loads(line) for line in path.read_text().splitlines()]
        for path in (Path("again.jsonl"), folder / "dialogues.jsonl")
    )
    for key in ("id", "turns", "goal", "outcome", "population", "score"):
        assert [each[key] for each in again] == [each[key] for each in before]
    assert again[0].keys() == before[0].keys()
    assert [each.get("notes") for each in again] == [each.get("notes") for each in before]
    assert walla.assess(folder / kind).summary.dialogues == len(before)


def test_user_models_predict_as_they_did(folder):
    for name, perplexity in expected(folder)["perplexity"].items():
        found = walla.score(folder / f"{name}.walla", folder / "corpus").perplexity
        assert found == pytest.approx(perplexity, rel=1e-4)


def test_policies_and_channels_run(folder):
    for name, success in expected(folder)["success"].items():
        changes = {
            "bot": {"policy": folder / f"{name}.walla"},
            "channel.model": folder / "channel.walla",
        }
        run = walla.run(walla.load_project(FLIGHTS, changes), n=250)
        assert run.summary.success_rate == pytest.approx(success, abs=0.1)
