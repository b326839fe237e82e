from collections import Counter
from pathlib import Path

import pytest
from form_bots import FormBot

import walla
from walla import Act, Goal, WallaError
from walla.store.goal_acts import acts_of, goal_of

ROOMS = """name,floor,view,bed,price
A1,1,sea,double,120
A2,1,park,single,80
B1,2,sea,single,95
B2,2,street,double,70
C1,3,park,double,110
"""
SEARCH = """
[bot]
python = "walla.demo.restaurants:RestaurantBot"
options = { table = "rooms.csv", search = ["floor", "view", "bed"] }
[entities]
file = "rooms.csv"
[slots]
floor.optional = true
view = {}
bed.dontcare = 0.3
price.requestable = true
[goals]
impossible = 0.2
fallback = 0.2
[channel]
error_rate = 0
[users]
populations = ["patient"]
[populations.patient]
subdialogue = 0  # The bot hangs up at its fourth no_match, even if that answers a call for help.
"""
BANK = {
    "slots": {"customer": {}, "booking": {}, "pin": {}},
    "tasks": {"cancel": {"slots": ["customer", "booking"]}},
    "channel": {"error_rate": 0},
    "users": {"populations": ["experienced"]},
}


def exists(values):
    header, *rows = (line.split(",") for line in ROOMS.split())
    rooms = [dict(zip(header, row, strict=True)) for row in rows]
    return any(all(v in ("dontcare", room[s]) for s, v in values.items()) for room in rooms)


def search(table=ROOMS, n=4000):
    Path("rooms.csv").write_bytes(table.encode())
    Path("walla.toml").write_text(SEARCH)
    return walla.run(n=n)


def test_drawn_goals_are_possible_impossible_or_have_a_fallback():
    run, kinds = search(), Counter()
    for dialogue in run.store:
        goal = dialogue.goal
        kind = "impossible" if goal.expect else "fallback" if goal.fallback else "possible"
        kinds[kind] += 1
        assert exists(goal.values) == (kind == "possible")
        assert exists(goal.values | goal.fallback) == (kind != "impossible")
    # One change makes 70.5% of this table's goals impossible. The margin is three deviations.
    for kind in ("impossible", "fallback"):
        assert kinds[kind] == pytest.approx(4000 * 0.2 * 0.705, abs=66)
    assert run.summary.outcomes == {"success": 4000}


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + ROOMS.replace("\n", "\r\n"),
        ROOMS.replace(",", ";"),
        f"```csv\n{ROOMS}Total,,,,475\n```\n",
        ROOMS.replace(",", "\t").replace("name\tfloor", "Name \t FLOOR"),
        "Rooms, by floor\n\n" + ROOMS.replace("B1", ",,,,\n\nB1"),
    ],
)
def test_a_table_as_people_save_it_gives_the_same_dialogues(saved):
    assert list(search(saved, 30).store) == list(search(ROOMS, 30).store)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (ROOMS + "D1,4,sea,double,1,200\n", "rooms.csv:7: 6 cells under 5"),
        (ROOMS + ",4,sea,double,200\n", "rooms.csv:7: no name"),
        (ROOMS + "a1,4,sea,double,200\n", "two rows whose name is 'A1'"),
        (ROOMS.replace("view", "veiw"), "slots.view: no values, and no such column.*'veiw'"),
        (ROOMS.replace("park,single", '"park,single'), "rooms.csv:3: a quote is never closed"),
    ],
)
def test_a_bad_table_is_refused_by_place(table, message):
    with pytest.raises(WallaError, match=message):
        search(table)


def test_several_tasks_are_named_and_drawn_by_weight():
    class Desk:
        def __init__(self):
            self.form = None

        def respond(self, turn):
            for act in turn:
                if act.name == "task":
                    self.form = self.form or FormBot(
                        slots={"send": ["to"], "pay": ["bill"]}[act.value]
                    )
            return self.form.respond(turn) if self.form else [Act("greet")]

    config = {
        "slots": {"to": {"values": ["A", "B"]}, "bill": {"values": [10, 20]}},
        "tasks": {"send": {"slots": ["to"], "weight": 3}, "pay": {"slots": ["bill"]}},
        "channel": {"error_rate": 0},
        "users": {"populations": ["patient"]},
    }
    run = walla.run(config, n=2000, bot=Desk)
    assert run.summary.outcomes == {"success": 2000}
    assert sum(d.goal.task == "send" for d in run.store) == pytest.approx(1500, abs=70)
    assert {d.goal.values.get("bill") for d in run.store} == {None, 10, 20}


class Canceller(FormBot):
    def __init__(self):
        super().__init__(slots=["customer", "booking", "pin"])

    def respond(self, turn):
        reply = super().respond(turn)
        return [Act("refuse")] if self.values.get("pin") == "0000" else reply


def test_a_file_s_goals_keep_linked_values_facts_and_endings():
    Path("goals.csv").write_text(
        "Customer;Booking;PIN;Facts;Expect\nC1;B7;1234;pin;\nC2;B9;0000;pin;Refused\n"
    )
    run = walla.run(BANK | {"goals": {"file": "goals.csv"}}, n=300, bot=Canceller)
    assert run.summary.outcomes.get("success") > 290
    assert {(*d.goal.values.values(), d.goal.expect) for d in run.store} == {
        ("C1", "B7", None),
        ("C2", "B9", "refused"),
    }
    for dialogue in run.store:
        for before, turn in zip(dialogue.turns[::2], dialogue.turns[1::2], strict=False):
            assert any(a.slot == "pin" for a in turn.acts) <= (Act("request", "pin") in before.acts)


def test_a_function_s_goals_depend_on_the_seed_alone():
    Path("my_goals.py").write_text(
        "from walla import Goal\n"
        "def draw(rng):\n"
        "    n = rng.randrange(1000)\n"
        "    return Goal({'customer': f'C{n}', 'booking': f'B{n}'}, facts={'pin': '1'})\n"
    )
    config = BANK | {"goals": {"function": "my_goals:draw"}}
    one, two = (
        [d.goal for d in walla.run(config, n=200, bot=Canceller, jobs=j).store] for j in (1, 2)
    )
    assert one == two
    assert len({goal.values["customer"] for goal in one}) > 150


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (
            '{"values": {"custmer": "C1"}}',
            "goals.jsonl:2: unknown slot 'custmer'. Did you mean 'customer'",
        ),
        ('{"customer": "C1"}', "goals.jsonl:2: no value for 'booking'"),
        ('{"customer": "C1", "booking": "B", "expect": "refuse"}', "Did you mean 'refused'"),
        ('{"customer": ', "goals.jsonl:2: .*truncated"),
    ],
)
def test_a_bad_goal_is_refused_by_line(line, message):
    Path("goals.jsonl").write_text('{"customer": "C1", "booking": "B1"}\n' + line)
    with pytest.raises(WallaError, match=message):
        walla.run(BANK | {"goals": {"file": "goals.jsonl"}}, bot=Canceller)


def test_a_goal_survives_its_acts():
    goal = Goal({"a": 1}, "pay", {"b": "x"}, {"a": 2}, ["c"], True, "no_match")
    assert goal_of(acts_of(goal)) == goal
