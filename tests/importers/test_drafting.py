import json
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from log_samples import rasa_session

from walla import WallaError, load_project
from walla.dialogue.domain import Slot, Task
from walla.importers.drafting import init
from walla.importers.drafts.draft import Draft

DOMAIN = """
slots:
  city: {type: text, mappings: [{type: from_entity, entity: place, role: to}]}
  seat: {type: categorical, values: [aisle, 12:30, no]}
  sure: {type: bool}
forms:
  trip_form: {required_slots: [city, seat, sure]}
responses:
  utter_ask_city: [{text: "Where to?"}]
  utter_ask_trip_form_sure: [{text: "To {city}{flag}, then?"}]
  utter_enjoy: [{text: "Enjoy {city}!"}]
  utter_joke: [{text: "Ha."}]
"""
DATA = """
nlu:
- intent: travel
  examples: |
    - I need a trip
    - a trip for tomorrow
    - from [Kiel]{"entity": "place", "role": "from"} to [NYC]{"entity": "place", "role": "to"}
- intent: inform
  examples: |
    - to [Oslo]{"entity": "place", "role": "to"}
- synonym: New York
  examples: |
    - NYC
rules:
- steps: [{intent: travel}, {action: trip_form}, {active_loop: trip_form}]
- condition: [{active_loop: trip_form}]
  steps: [{action: trip_form}, {active_loop: null}, {action: utter_enjoy}]
- steps:
  - action: trip_form
  - active_loop: null
  - slot_was_set: [{sure: false}]
  - action: utter_joke
"""


def test_the_starter_runs_as_it_is(cli):
    assert cli("init").returncode == 0
    done = cli("run", "-n", 50, "--json")
    assert done.returncode == 0, done.stdout + done.stderr
    assert json.loads(done.stdout)["populations"]["patient"]["success_rate"] > 0.9


def test_nothing_is_replaced_unasked_and_a_bot_never(write):
    write("walla.toml", "mine")
    write("my_bot.py", "mine")
    with pytest.raises(WallaError, match="--force"):
        init()
    assert Path("walla.toml").read_text() == "mine"
    init(force=True)
    assert Path("my_bot.py").read_text() == "mine"


def test_a_rasa_project(write):
    write("my bot/domain.yml", "\ufeff" + DOMAIN.replace("\n", "\r\n"))
    write("my bot/data/all.YAML", DATA)
    project = load_project(init("my bot").out)
    assert project.domain.tasks == {"trip": Task(slots=["city", "seat"], said=["I need a trip"])}
    assert project.domain.slots["city"] == Slot(
        values=["New York", "Oslo"], synonyms={"New York": ["NYC"]}, asked=["Where to?"],
        said=["to {}"],
    )  # fmt: skip
    assert project.domain.slots["seat"].values == ["aisle", "12:30", "no"]
    assert project.config.language.bot == {"To {city}, then?": "confirm", "Enjoy {city}!": "done"}
    assert project.config.bot.confirmations == ["sure"]


def test_the_financial_demo(corpus_file):
    project = load_project(init(corpus_file("rasa_financial_demo.tar.gz")).out)
    assert {name: task.slots for name, task in project.domain.tasks.items()} == {
        "cc_payment": ["credit_card", "amount-of-money", "time"],
        "transfer_money": ["PERSON", "amount-of-money"],
        "transaction_search": ["search_type", "time"],
    }
    assert project.domain.normalise("credit_card", "emblm") == "emblem"
    assert all(slot.asked for slot in project.domain.slots.values())
    assert {"confirm", "done", "reprompt", "bye"} <= set(project.config.language.bot.values())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("forms:\n  a: [\n", r"domain\.yml:3"),
        ("slots: [a]\n", r"domain\.yml: .*slots"),
        ("responses: {}\n", "no forms"),
        ("slots: !!python/object/apply:os.getcwd []\n", r"domain\.yml:1"),
        (
            "forms:\nk0: &k0 [x]\n"
            + "".join(f"k{n + 1}: &k{n + 1} [*k{n}, *k{n}]\n" for n in range(40)),
            "over the limit",
        ),
    ],
)
def test_a_bad_rasa_project_is_named_and_nothing_is_written(text, message, write):
    with pytest.raises(WallaError, match=message):
        init(write("bot/domain.yml", text).parent)
    assert not Path("walla.toml").exists()


def test_tool_definitions(write):
    properties = {
        "room": {"type": "string", "enum": ["single", "twin_bed"]},
        "nights": {"type": "integer", "minimum": 1, "maximum": 3},
        "guest": {"type": "object", "properties": {"id": {"type": "string"}}, "required": ["id"]},
        "arrival": {"anyOf": [{"type": "string", "format": "date"}, {"type": "null"}]},
        "extras": {"type": "array"},
    }
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    tools = [{"function": {"name": n, "parameters": schema}} for n in ("findRoom", "bookRoom")]
    drafted = init(write("tools.json", tools), "tests/walla.toml")
    project = load_project(drafted.out)
    assert project.domain.tasks == {
        "bookRoom": Task(
            slots=["room", "nights", "guest_id"], optional=["arrival"], tool="bookRoom",
            said=["I want to book room"], arguments={"guest.id": "guest_id"},
        )
    }  # fmt: skip
    slots = project.domain.slots
    assert (slots["nights"].values, slots["arrival"].kind) == ([1, 2, 3], "date")
    assert project.path(project.config.bot.tools).samefile("tools.json")
    assert any("extras" in advice for advice in drafted.advice)


def test_logs_give_only_what_many_people_said(write):
    cities = ["Oslo"] * 6 + ["kim@example.com", "4111 1111 1111 1111", "Rare Street 7"]
    trackers = [{"sender_id": f"s{n}", "events": rasa_session(c)} for n, c in enumerate(cities)]
    out = init(write("trackers.json", trackers)).out
    project = load_project(out)
    assert project.domain.slots == {"city": Slot(values=["Oslo"], asked=["Where to?"])}
    assert project.domain.tasks == {"trip": Task(slots=["city"], said=["a trip"])}
    assert not any(rare in out.read_text() for rare in cities[6:])


def test_what_looks_personal_stays_out_however_many_shared_it(write):
    turns = [
        {"speaker": "bot", "text": "Card? Or mail a@b.example", "acts": [["request", "card"]]},
        {"speaker": "user", "acts": [["inform", "card", "4012.8888.8888.1881"]]},
    ]
    lines = (json.dumps({"id": str(number), "turns": turns}) for number in range(8))
    Path("logs.jsonl").write_text("\n".join(lines))
    drafted = init("logs.jsonl").out.read_text()
    assert "[slots.card]" in drafted
    assert "a@b" not in drafted
    assert "8888" not in drafted


@given(st.dictionaries(st.text(), st.lists(st.text(), min_size=1, max_size=30)), st.text())
def test_any_text_survives_as_toml(values, advice):
    slots = {name: Slot(values=listed, synonyms=values) for name, listed in values.items()}
    parsed = tomllib.loads(Draft("a test", {}, slots, advice=[advice]).text())
    assert parsed.pop("slots", {}) == {
        n: {"values": v, "synonyms": values} for n, v in values.items()
    }
    assert parsed == {"bot": {}}
