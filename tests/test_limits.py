"""Input just past each limit is refused by name. Large limits are lowered, to save time."""

import json
import os
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

import walla
from walla import WallaError
from walla.store import model_files, store
from walla.tables import json_records, text_files

LINE = '{"id": "a", "turns": [{"speaker": "user", "acts": [["help"]]}]}\n'


def imported(name, text):
    Path(name).write_text(text)
    return walla.import_corpus(name, "corpus")


@pytest.mark.parametrize(
    ("name", "text", "place"),
    [
        ("a.jsonl", LINE * 2 + LINE.replace("help", "x" * 1000), ":3"),
        ("a.json", f"[{LINE},{LINE.replace('help', 'x' * 1000)}]", ", item 2"),
        ("a.csv", "speaker,text\n" + "user,hi\n" * 9000 + "user," + "x" * 1000, ":9002"),
    ],
    ids=["line", "item", "row"],
)
def test_a_long_record(name, text, place, monkeypatch):
    for module in (text_files, json_records):
        monkeypatch.setattr(module, "MAX_RECORD", 1000)
    with pytest.raises(WallaError, match=f"{name}{place}: over the limit"):
        imported(name, text)


def test_only_a_file_that_is_held_whole_has_a_largest_size(monkeypatch):
    monkeypatch.setattr(json_records, "MAX_BYTES", 1000)
    with pytest.raises(WallaError, match=r"a\.json: over the limit"):
        imported("a.json", f"[{','.join([LINE] * 20)}]")
    assert imported("a.jsonl", LINE * 20).dialogues == 20


def test_a_conversation_without_end_costs_only_itself():
    result = imported("a.csv", "chat,speaker,text\n" + "1,user,yes\n" * 25_001 + "2,user,no\n")
    assert [dialogue.id for dialogue in result.store] == ["2"]
    assert "conversation 1: over the limit of 25,000" in result.skipped[0].places[0]


@pytest.mark.parametrize("after", ['"id": "a"', '"speaker": "user"'])
def test_notes_that_could_not_be_read_back_are_not_stored(after):
    notes = [f'{after}, "notes": ' + '{"x": ' * depth + "1" + "}" * depth for depth in (100, 101)]
    result = imported("a.jsonl", "".join(LINE.replace(after, each) for each in notes))
    assert walla.export(result.store, "b.jsonl").dialogues == 1
    assert "dialogue a: its notes or tool calls are over the limit" in result.skipped[0].places[0]


def test_too_many_columns():
    Path("a.csv").write_text("name" + "," * 20_000 + "\nA\n")
    project = walla.load_project({"entities": {"file": "a.csv"}, "slots": {"name": {}}})
    with pytest.raises(WallaError, match=r"a\.csv:1: over the limit of 20,000 columns"):
        _ = project.domain


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a = " + "[" * 9999, "nested too deeply"),
        ("a." * 9999 + "a = 1", "nested too deeply"),
        ("a = {" + "a." * 9999 + "a = 1}", "nested too deeply"),
        ("[slots.a]\nvalues = [1, nan]", "values holds nan"),
    ],
    ids=["lists", "keys", "inline keys", "nan"],
)
def test_a_configuration(text, message):
    Path("walla.toml").write_text(text)
    with pytest.raises(WallaError, match=message):
        walla.load_project()


def test_deep_yaml():
    Path("domain.yml").write_text("slots: " + "[" * 101 + "]" * 101)
    with pytest.raises(WallaError, match="100 levels"):
        walla.init("domain.yml")


def test_a_model_that_unpacks_too_far(monkeypatch):
    model_files.save(Path("m.walla"), "user model", {}, {"weights": np.zeros(1000)})
    monkeypatch.setattr(model_files, "MAX_BYTES", 8000)
    with pytest.raises(WallaError, match="unpacks to over"):
        model_files.load(Path("m.walla"), "user model", dict)


class Trap:
    def __reduce__(self):
        return os.mkdir, ("sprung",)


@pytest.fixture
def run():
    return shutil.copytree(Path(__file__).with_name("format_1") / "run", Path("run"))


def test_a_store(run, monkeypatch):
    (run / "dialogues" / "1-copy-2.parquet").touch()
    assert len(walla.Store(run)) == 40
    monkeypatch.setattr(store, "MAX_PART_ROWS", 100)
    with pytest.raises(WallaError, match="over the limit of 100 rows"):
        list(walla.Store(run))
    (run / "walla.json").write_text('{"about": ' + "[" * 9999)
    with pytest.raises(WallaError, match=r"walla\.json: damaged"):
        walla.Store(run)


def test_a_run_s_configuration_is_not_run(run):
    Path("trap.py").write_text("open('sprung', 'w')")
    manifest = json.loads(Path("run/walla.json").read_text())
    manifest["about"]["folder"] = str(Path.cwd())
    manifest["about"]["config"] |= {
        "bot": {"python": "trap:Bot"},
        "diagnosis": {"rules": ["trap:rule"]},
        "goals": {"function": "trap:goal"},
    }
    Path("run/walla.json").write_text(json.dumps(manifest))
    walla.diagnose(walla.Store("run"))
    assert walla.export("run", "run.jsonl").dialogues == 40
    assert not Path("sprung").exists()


def test_a_pickle_in_a_model_is_not_run():
    model_files.save(Path("m.walla"), "user model", {}, {})
    with zipfile.ZipFile("m.walla", "a") as archive, archive.open("weights.npy", "w") as file:
        np.save(file, np.array([Trap()]), allow_pickle=True)
    with pytest.raises(WallaError, match="damaged"):
        model_files.load(Path("m.walla"), "user model", dict)
    assert not Path("sprung").exists()
