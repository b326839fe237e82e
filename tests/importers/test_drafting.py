import json
import re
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
from walla.state.commits import commit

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


FORM = """
slots:
  email:
    mappings:
    - {type: from_text}
    - {type: from_intent, intent: affirm, value: true}
    - {type: from_intent, intent: deny, value: false}
  level: {mappings: [{type: from_entity, entity: level}]}
  outside: {type: bool}
  topic: {mappings: [{type: from_trigger_intent, intent: complain, value: Complaint}]}
  sure: {type: bool}
forms:
  visit_form: {required_slots: [email, level, outside, topic, sure]}
actions: [action_save, utter_ask_email]
responses:
  utter_ask_email: [{text: "Your email?"}]
  utter_ask_level: [{text: "Level?", buttons: [{payload: '/inform{"level": "low"}'}]}]
  utter_ask_outside: [{text: "Do you want to sit outside?"}]
  utter_ask_sure: [{text: "Shall I book it?"}]
nlu:
- {intent: complain, examples: "- I have a complaint"}
- {intent: visit, examples: "- I want to visit"}
- {intent: inform, examples: "- [impossible](level)"}
rules:
- steps: [{or: [{intent: complain}, {intent: visit}]}, {action: visit_form}]
- steps: [{action: visit_form}, {active_loop: null}, {action: action_save}]
"""


def test_a_form_s_slots_get_values_that_fit_and_only_consent_is_a_confirmation(write):
    drafted = init(write("bot/domain.yml", FORM).parent)
    project = load_project(drafted.out)
    assert project.config.bot.confirmations == ["sure"]
    assert project.domain.tasks == {
        "visit": Task(
            slots=["email", "level", "outside", "topic"],
            said=["I want to visit"],
            tool="action_save",
        )
    }
    assert all("@" in value for value in project.domain.values("email"))
    assert project.domain.values("level") == ["low"]
    assert project.domain.normalise("outside", True) == "yes"
    assert "Skipped the code of custom actions: action_save." in drafted.advice
    assert "Skipped questions that no response words: topic." in drafted.advice


FLOWS = """
flows:
  order_cake:
    name: order a cake
    steps:
    - call: log_in
    - id: size
      collect: size
      utter: utter_size
      rejections: [{if: "slots.size = 'huge'", utter: utter_too_big}]
    - action: check_stock
      next:
      - if: not slots.in_stock
        then: [{action: utter_sorry, next: size}]
      - else: paying
    - id: paying
      collect: payment
      next:
      - if: slots.payment = 'card'
        then: [{collect: card_number, next: day}]
      - else: day
    - {id: day, collect: day}
    - collect: order_confirmation
      next: [{if: slots.order_confirmation, then: [{action: utter_order_placed}]}, {else: END}]
  log_in:
    if: False
    steps: [{collect: phone}, {action: utter_login_successful}]
  opening_hours: {steps: [{action: utter_hours}]}
  pattern_completed: {steps: [{collect: rating}]}
responses:
  utter_size: [{text: "How big?", buttons: [{title: Small, payload: /SetSlots(size=s)}]}]
  utter_too_big: [{text: "Too big."}]
  utter_login_successful: [{text: "You are in."}]
  utter_ask_order_confirmation: [{text: "Order it?"}]
  utter_order_placed: [{text: "Ordered for {day}."}]
"""


def test_a_flow_s_task_has_the_slots_that_it_asks_of_everyone(write):
    drafted = init(write("bot/data/flows.yml", FLOWS).parents[1])
    project = load_project(drafted.out)
    assert project.domain.tasks == {
        "order_cake": Task(
            slots=["phone", "size", "payment", "day"], said=["I want to order a cake"]
        )
    }
    assert project.domain.slots["size"] == Slot(
        values=["s"], synonyms={"s": ["Small"]}, asked=["How big?"]
    )
    assert project.config.language.bot == {
        "Too big.": "reprompt", "You are in.": "", "Order it?": "confirm",
        "Ordered for {day}.": "done",
    }  # fmt: skip
    assert "Left out of order_cake, as only some paths ask: card_number." in drafted.advice
    assert "Skipped flows that ask for no value: opening_hours." in drafted.advice


def test_the_financial_demo(corpus_file):
    project = load_project(init(corpus_file("rasa_financial_demo.tar.gz")).out)
    assert {name: task.slots for name, task in project.domain.tasks.items()} == {
        "cc_payment": ["credit_card", "amount-of-money", "time"],
        "transfer_money": ["PERSON", "amount-of-money"],
        "transaction_search": ["time"],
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


def test_tool_definitions_with_references_and_lists(write):
    line = {
        "sku": {"type": "string", "description": "Such as 'K7'."},
        "more": {"$ref": "#/$defs/L"},
    }
    schema = {
        "$defs": {
            "Topping": {"oneOf": [{"const": "ham"}, {"const": "olives"}]},
            "L": {"type": "object", "properties": line, "required": ["sku"]},
            "Buyer": {"properties": {"email": {"type": "string"}}, "required": ["email"]},
        },
        "properties": {
            "toppings": {"type": "array", "items": {"$ref": "#/$defs/Topping"}},
            "lines": {"type": "array", "items": {"$ref": "#/$defs/L"}},
            "role": {"allOf": [{"$ref": "#/$defs/Buyer"}]},
            "gift": {"anyOf": [{"$ref": "#/$defs/Topping"}, {"type": "null"}]},
            "far": {"$ref": "other.json"},
        },
        "required": ["toppings", "lines", "role", "gift"],
    }
    drafted = init(write("tools.json", [{"name": "order", "parameters": schema}]))
    domain = load_project(drafted.out).domain
    task = domain.tasks["order"]
    assert (task.slots, task.optional) == (["toppings", "lines_sku", "role_email"], ["gift"])
    assert domain.slots["toppings"] == Slot(kind="list", values=["ham", "olives"])
    assert domain.slots["lines_sku"] == Slot(kind="list", values=["K7"])
    assert all("@" in value for value in domain.values("role_email"))
    assert re.findall(r"no slot holds ([\w.]+)", " ".join(drafted.advice)) == ["lines.more", "far"]
    made = commit(domain, "order", {"lines": [{"sku": "K7"}, {"sku": "K8"}]})
    assert made.values == {"lines_sku": ("K7", "K8")}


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
