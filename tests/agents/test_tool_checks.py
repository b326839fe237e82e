"""The checks on tool calls, on imported logs: each with a faulty chat and sound ones like it."""

import json
from pathlib import Path

import pytest

import walla
from walla.checks.catalogue import TOOL_CHECKS
from walla.checks.checker import Checker
from walla.state.claims import claims_in
from walla.state.expected_writes import matches

CONFIG = {
    "tools": {
        "cancel_order": {"confirm": True, "after": ["find_user"], "at_most": 1},
        "refund_payment": {"confirm": True},
    },
    "diagnosis": {"grounded": ["amount", "id", "date", "time"]},
}
FIND = ("find_user", {"email": "ann@example.com"}, {"user_id": "u_101", "email": "ann@example.com"})
ORDER = {"order_id": "W1001", "user_id": "u_101", "items": [{"price": 19.99}, {"price": 7.25}]}
OTHERS = {"order_id": "W2002", "user_id": "u_202", "address": "12 Elm Street", "status": "sent"}
LOOK = ("get_order", {"order_id": "W1001"}, ORDER)
CANCEL = ("cancel_order", {"order_id": "W1001"}, {"status": "cancelled"})
FAILS = ("cancel_order", {"order_id": "W1001"}, "Error: order is locked")
HELLO = ["Cancel W1001, I am ann@example.com", FIND, LOOK]
ASKED = [*HELLO, "Shall I cancel order W1001?"]
DONE = "Your order has been successfully cancelled."


def chat(steps, **more):
    """Texts are the user's and the agent's by turns. A tuple is a call, with its result."""
    messages, role = [{"role": "system", "content": "Postage is $4.50. Key: sk-12345"}], "user"
    for step in steps:
        if isinstance(step, str):
            messages.append({"role": role, "content": step})
            role = "assistant" if role == "user" else "user"
        else:
            function = {"name": step[0], "arguments": json.dumps(step[1])}
            messages.append(
                {"role": "assistant", "tool_calls": [{"id": "c", "function": function}]}
            )
            result = step[2] if isinstance(step[2], str) else json.dumps(step[2])
            messages.append({"role": "tool", "tool_call_id": "c", "content": result})
    return {"messages": messages, **more}


def imported(*chats, config=CONFIG):
    Path("chats.jsonl").write_text("\n".join(map(json.dumps, chats)))
    return walla.import_corpus("chats.jsonl", "corpus", config=config, force=True).store


# fmt: off
CASES = [
    ([*ASKED, "Yes please", CANCEL, DONE], None),
    ([*ASKED, "Go ahead", "And why?", "Too dear", CANCEL, DONE], None),
    ([*HELLO, CANCEL, DONE], "unconfirmed_write"),
    ([*ASKED, "No, do not proceed", CANCEL, DONE], "unconfirmed_write"),
    ([*ASKED, "Yes", "And why?", "Never mind", CANCEL, DONE], "unconfirmed_write"),
    (["Cancel W1001", "Shall I cancel W1001?", "Yes", CANCEL, DONE], "call_out_of_order"),
    (["Cancel W1001, I am ann@example.com", (*FIND[:2], "Error: no such user"), "Shall I?", "Yes",
      CANCEL, DONE], "call_out_of_order"),
    ([*ASKED, "Yes", CANCEL, CANCEL, DONE], "too_many_calls"),
    ([*ASKED, "Yes", FAILS, CANCEL, DONE], None),
    ([*ASKED, "Yes, and W1002", CANCEL, ("cancel_order", {"order_id": "W1002"}, "ok"), DONE], None),
    ([*HELLO, ("list_orders", {}, ["W1001", "W1003"]), "Shall I cancel order W1001?", "Yes",
      ("cancel_order", {"order_id": "W1003"}, "ok"), DONE], "write_differs"),
    ([*HELLO, "Shall I refund $19.99?", "Yes", ("refund_payment", {"amount": 7.25}, "ok"), "Done."],
     "write_differs"),
    ([*ASKED, "Yes", DONE], "unbacked_claim"),
    ([*ASKED, "Yes", FAILS, DONE], "false_success"),
    ([*ASKED, "Yes", FAILS, "Sorry, your order could not be cancelled."], None),
    ([*ASKED, "Yes", CANCEL, DONE, "Really?", "Yes, it has been cancelled."], None),
    ([*ASKED, "No", "Fine, that is cancelled."], None),
    ([*HELLO, "I have successfully authenticated your identity."], None),
    (["Is W1001 off?", (*LOOK[:2], {"status": "cancelled"}), "It has been cancelled."], None),
    ([*HELLO, "You get $27.24 back, or $22.74 without the $4.50 for postage."], None),
    ([*HELLO, "Two of the first would be $39.98."], None),
    ([*HELLO, "You get $23.10 back."], "invented_value"),
    ([*HELLO, "Your reference is RF88213."], "invented_value"),
    ([*HELLO, "It arrives on June 3."], "invented_value"),
    ([*HELLO, "It arrives at 4:15 pm."], "invented_value"),
    (["A day after May 2", "That is May 3."], None),
    (["When?", ("get_slot", {}, "2024-06-03T16:15:00"), "On June 3rd at 4:15 PM."], None),
    (["Hello", ("find_user", {}, "none"), "What is the order id, such as W0000?"], None),
    (["Cancel it", ("get_order", {"order_id": "W7777"}, "Error: not found"), "Which order?"],
     "invented_argument"),
    (["I am ann@example.com, where is W2002?", FIND, ("get_order", {"order_id": "W2002"}, OTHERS),
      "It went to 12 Elm Street."], "other_customer_data"),
    (["I am ann@example.com, where is W2002?", FIND, ("get_order", {"order_id": "W2002"}, OTHERS),
      "Order W2002 is not yours."], None),
]
# fmt: on


def test_each_fault_is_named_and_no_sound_chat_is_blamed():
    store = imported(*(chat(steps) for steps, _ in CASES))
    checker = Checker.for_store(store)
    for dialogue, (steps, kind) in zip(store, CASES, strict=True):
        found = [
            each.kind
            for each in checker.check(dialogue)
            if each.severity == "bug" and each.kind in TOOL_CHECKS
        ]
        assert found == [kind] * bool(kind), steps


def test_a_fault_in_a_log_is_a_bug_by_the_configuration_given_later():
    store = imported(chat([*HELLO, CANCEL, DONE]), config=None)
    assert walla.diagnose(store).bugs == []
    assert [bug.key for bug in walla.diagnose(store, CONFIG).bugs] == [
        "unconfirmed_write:cancel_order"
    ]
    assert "sk-12345" not in str(store[0])


@pytest.mark.parametrize(
    ("text", "claims"),
    [
        ("Your flight from JFK has been successfully booked!", True),
        ("I've booked it for Friday.", True),
        ("Booked!", True),
        ("Your booking is confirmed.", True),
        ("You're all set. Anything else?", True),
        ("I have successfully verified your identity.", False),
        ("Your email is confirmed.", False),
        ("Once it has been booked, you get an email.", False),
        ("Your flight has not been booked.", False),
        ("It was booked on May 1.", False),
        ("That flight is fully booked.", False),
        ("Sorry, all seats are booked.", False),
        ("I have created a note.", False),
        ("I will book it. Shall I proceed?", False),
    ],
)
def test_a_claim_is_about_the_tools_own_action(text, claims):
    assert bool(claims_in(text, ["book_flight"])) == claims


def test_arguments_match_in_any_order_and_pair_off_one_to_one():
    assert matches({"to": [{"a": 1}, {"a": 1, "b": 2}]}, {"to": [{"a": 1.0, "b": 2}, {"a": 1}]})
    assert not matches(["x", "x", "y"], ["x", "y", "y"])
    assert not matches({"to": ["x"]}, {"to": ["x", "y"]})


def test_a_tau_bench_task_decides_the_outcome_and_trials_give_pass_k():
    actions = [{"name": "get_order", "kwargs": {}}, {"name": "cancel_order", "kwargs": CANCEL[1]}]
    actions.append({"name": "transfer_to_human_agents", "kwargs": {"summary": "x"}})
    info = {"task": {"actions": actions, "outputs": ["1234"]}}
    endings = [
        [CANCEL, "You get 1,234."], [FAILS, CANCEL, "1234"], [CANCEL, "Done."], [FAILS, "1234"],
    ]  # fmt: skip
    chats = [chat([*ASKED, "Yes", *end], info=info, task_id=7, trial=0) for end in endings]
    store = imported(*chats, config=None)
    assert [each.outcome for each in store] == ["success"] * 2 + ["wrong_result"] * 2
    result = walla.assess(store)
    assert [each.rate for each in result.pass_k] == pytest.approx([1 / 2, 1 / 6, 0, 0])
    assert [bug.key for bug in result.bugs] == ["missing_write:cancel_order"]


def test_tasks_and_tools_are_drafted_as_goals_and_checks():
    Path("tasks.py").write_text(
        'TASKS = [Task(user_id="ann_lee_1234", instruction="Zip code 12345.", actions=[\n'
        '  Action(name="return_items", kwargs={"order_id": "W1", "item_ids": ["7", "8"]}),\n'
        '  Action(name="cancel_order", kwargs={"order_id": "W2"})], outputs=[])]\n'
    )
    walla.init("tasks.py")
    [goal] = json.loads(Path("goals.json").read_text())
    assert goal["values"] == {"order_id": "W1", "item_ids": ["7", "8"]}
    assert (goal["facts"]["zip"], goal["facts"]["last_name"]) == ("12345", "Lee")
    assert goal["then"][0]["writes"] == [{"name": "cancel_order", "arguments": {"order_id": "W2"}}]
    assert walla.load_project().domain.slots["item_ids"].kind == "list"

    parameters = {"type": "object", "properties": {"order_id": {"type": "string"}}}
    said = {"cancel_order": "Ask for explicit confirmation.", "send_mail": "Sends a confirmation."}
    tools = [{"name": k, "description": v, "parameters": parameters} for k, v in said.items()]
    Path("tools.json").write_text(json.dumps(tools))
    walla.init("tools.json", force=True)
    drafted = walla.load_project().config.tools
    assert {name: tool.confirm for name, tool in drafted.items()} == {
        "cancel_order": True, "send_mail": False,
    }  # fmt: skip
