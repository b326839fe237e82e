import csv
import json
import tempfile
from pathlib import Path

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from walla import Act, Goal, Store, WallaError
from walla.dialogue.acts import OUTCOMES, Roles
from walla.dialogue.batch import Batch
from walla.dialogue.domain import Domain, Slot, Task
from walla.store.store import Manifest, write_part
from walla.dialogue.transcript import Dialogue, Utterance
from walla.importers.corpus import import_corpus
from walla.importers.exporting import export

texts = st.text(max_size=12) | st.sampled_from(["สวัสดี", "a\r\nb\u2028", '"role": "user"'])
slots = st.sampled_from(["city", "size", "unlisted slot"])
values = texts | st.integers(2, 1 << 62) | st.just(2.5)
names = st.sampled_from(["inform", "request", "negate", "unheard-of"])
turns = st.lists(st.builds(Act, names, st.none() | slots, st.none() | values), max_size=3)
keys = st.sampled_from(["caller", "utterance", "event", "timestamp", "role", "content", "walla"])
notes = st.dictionaries(keys, values | st.lists(values, max_size=2), max_size=2)
shared = {"acts": turns, "text": st.none() | texts, "sure": st.booleans(), "notes": notes}
utterances = st.builds(
    Utterance, st.just("user"), heard=st.none() | turns, heard_text=st.none() | texts, **shared
) | st.builds(Utterance, st.just("bot"), seconds=st.none() | st.floats(0, 9), **shared)
dialogues = st.builds(
    Dialogue,
    id=texts,
    turns=st.lists(utterances, max_size=5),
    goal=st.none() | st.builds(Goal, st.dictionaries(slots, values), alternatives=st.booleans()),
    outcome=st.none() | st.sampled_from(OUTCOMES),
    population=st.none() | texts,
    score=st.none() | st.floats(-99, 99),
    error=st.none() | texts,
    notes=notes,
)
DOMAIN = Domain(
    slots={"city": Slot(values=["Oslo"], asked=["Where?"]), "size": Slot(kind="number")},
    tasks={"go": Task(slots=["city"], optional=["size"])},
)


def stored(path, held):
    manifest = Manifest(kind="run", domain=DOMAIN, roles=Roles(user={"negate": "deny"}))
    store = Store.create(path, manifest)
    write_part(store.path, Batch.of(store.book, held))
    return store


@given(st.lists(dialogues, min_size=1, max_size=4))
def test_importing_what_was_exported_changes_nothing(held):
    with tempfile.TemporaryDirectory() as folder:
        before = stored(Path(folder, "before"), held)
        export(before, Path(folder, "lines"))
        after = import_corpus(Path(folder, "lines"), Path(folder, "after")).store
        assert list(after) == list(before)
        assert (after.domain, after.manifest.roles) == (before.domain, before.manifest.roles)


def test_every_line_is_a_dialogue_in_readable_text(cli):
    held = [Dialogue(name, [Utterance("user", text="สวัสดี")]) for name in "ab"]
    stored("run", held)
    printed = cli("export", "run", PYTHONIOENCODING="cp1252").stdout
    assert "สวัสดี" in printed
    assert [msgspec.json.decode(line, type=Dialogue) for line in printed.splitlines()] == held
    assert json.loads(cli("export", "run", "--out", "x", "--json").stdout)["turns"] == 2


def test_a_file_is_not_replaced_unasked(write):
    store = stored("run", [Dialogue("a", [])])
    with pytest.raises(WallaError, match="--force"):
        export(store, write("mine.jsonl", "mine"))
    assert Path("mine.jsonl").read_text() == "mine"


def test_csv_cells_are_never_formulas_and_read_back(read):
    said = ["=1+1", "+47 22", "-1", "@here", " =A1", 'say "a, b"\nc']
    export(stored("run", [Dialogue("=id", [Utterance("user", text=t) for t in said])]), "out.csv")
    with Path("out.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = [cell for row in csv.reader(file) for cell in row]
    assert [cell for cell in cells if cell.strip().startswith(tuple("=+-@"))] == []
    assert [turn.text for turn in read("out.csv")[0].turns] == said


def test_a_line_typed_by_hand_needs_only_turns(write, read, acts):
    turns = [{"speaker": "bot", "acts": [["greet"]]}, {"speaker": "user", "acts": [["help"]]}]
    first, second = read(write("x.jsonl", [{"turns": turns}, {"id": 7, "turns": [], "tag": "a"}]))
    assert (first.id, acts(first)) == ("x.jsonl:1", ["greet", "help"])
    assert (second.id, second.notes) == ("7", {"tag": "a"})


def test_a_team_s_own_keys_become_notes_but_a_misspelt_one_does_not(write):
    turns = [{"speaker": "Customer", "acts": [["help"]], "at": 5}, {"speaker": "bot", "txt": "Hi"}]
    result = import_corpus(write("x.jsonl", [{"turns": [turn]} for turn in turns]), "corpus")
    assert [d.turns for d in result.store] == [[Utterance("user", [Act("help")], notes={"at": 5})]]
    assert result.skipped[0].places == ["x.jsonl:2: unknown key 'txt'. Did you mean 'text'?"]


def test_an_edited_domain_is_checked(write, read):
    domain = {"slots": {"city": {}}, "tasks": {"go": {"slots": ["cty"]}}}
    with pytest.raises(WallaError, match=r"x\.jsonl: unknown slot 'cty'. Did you mean 'city'"):
        read(write("x.jsonl", [{"turns": [], "walla": {"domain": domain}}]))
