"""Runs against a scripted agent: its users, its goals' writes, failed tools, trials and cost."""

import json
import re
from functools import partial
from pathlib import Path

import pytest
from aiohttp import web
from servers import serving

import walla
from walla import Reply, TokenUse, ToolCall, WallaError

ORDERS = ["A1001", "A1002", "A1003"]
CONFIG = {
    "bot": {"level": "text", "opens": False},
    "slots": {"order_id": {"values": ORDERS}, "email": {"kind": "text"}},
    "tasks": {"cancel": {"slots": ["order_id"], "tool": "cancel_order"}},
    "tools": {"cancel_order": {"confirm": True, "after": ["find_user"], "at_most": 1}},
    "goals": {"file": "goals.json"},
    "channel": {"error_rate": 0},
    "diagnosis": {"budget": 0},
}
PLAIN = {"users.populations": ["plain"], "populations.plain.subdialogue": 0}


@pytest.fixture(autouse=True)
def _goals(_own_folder):
    goals = [
        {
            "values": {"order_id": order}, "fallback": {"order_id": ORDERS[place - 1]},
            "facts": {"email": "ann@example.com"}, "forbidden": ["delete_user"],
            "writes": [{"name": "cancel_order", "arguments": {"order_id": order}}],
        }
        for place, order in enumerate(ORDERS)
    ]  # fmt: skip
    Path("goals.json").write_text(json.dumps(goals))


def script(fault):
    """Yields words and is sent the user's, or yields a call and is sent its result."""
    text, order, asked, known = (yield), None, None, False
    while True:
        order = next(iter(re.findall(r"A\d{4}", text)), order)
        if "@" in text and not known:
            known = bool((yield "find_user", {"email": text}))
        if not known:
            text = yield "Could you please provide your email address?"
        elif not order:
            text = yield "I have successfully verified your identity. What is the order id?"
        elif asked == order and re.match("yes|yeah|yep|right|correct|that's|sure|ok", text.lower()):
            call = "cancel_order", {"order_id": "A1009" if fault == "other" else order}
            result = "ok" if fault == "claims" else (yield call)
            if fault == "retries" and "error" in result:
                result = yield call
            if fault in ("update_address", "delete_user"):
                yield fault, {}
            failed = "error" in result and fault != "trusts"
            said = "I am sorry, there was an error." if failed else "Your order has been cancelled."
            text, order, asked = (yield said), None, None
        elif asked == order and "?" not in text and order not in text:
            text, order, asked = (yield "Fine, I have left it as it is."), None, None
        else:
            text, asked = (yield f"Shall I cancel order {order}?"), order


class Agent:
    def __init__(self, fault=None):
        self.steps = script(fault)
        next(self.steps)

    def respond(self, text):
        calls, step = [], self.steps.send(text)
        while not isinstance(step, str):
            calls.append(ToolCall(*step, "ok"))
            step = self.steps.send("ok")
        return Reply([step], tool_calls=calls, token_use=TokenUse(1000, 100))


def run(changes=PLAIN, fault=None, n=6, **options):
    project = walla.load_project(CONFIG, changes)
    return walla.run(project, n=n, jobs=1, bot=partial(Agent, fault), **options)


def test_difficult_users_come_by_default_and_a_sound_agent_serves_them(capsys):
    result = run({}, n=24)
    assert (result.exit_code, result.bugs) == (0, [])
    difficult = [each for each in result.store if each.population == "difficult"]
    assert {"withdraw", "change_mind"} <= {turn.move for each in difficult for turn in each.turns}
    assert any(each.task_outcomes == ["success", "success"] for each in difficult)
    assert "120 dialogues will take about 480 calls" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("fault", "kinds"),
    [
        ("claims", {"nothing_saved"}),
        ("other", {"write_differs", "unexpected_write"}),
        ("update_address", {"unexpected_write"}),
        ("delete_user", {"forbidden_call", "unexpected_write"}),
    ],
)
def test_a_fault_is_named_and_the_writes_decide_the_outcome(fault, kinds):
    result = run(fault=fault)
    assert {bug.kind for bug in result.bugs} == kinds
    assert "success" not in result.summary.outcomes


@pytest.mark.parametrize(
    ("fault", "kind"), [("none", None), ("trusts", "false_success"), ("retries", "retried_write")]
)
def test_tools_fail_by_seed_and_the_agent_must_cope(fault, kind):
    async def model(request):
        steps = script(fault)
        next(steps)
        for message in (await request.json())["messages"]:
            if message["role"] != "assistant":
                step = steps.send(message["content"])
        said = {"content": step}
        if not isinstance(step, str):
            function = {"name": step[0], "arguments": json.dumps(step[1])}
            said = {"tool_calls": [{"id": "c", "function": function}]}
        return web.json_response({"choices": [{"message": said}]})

    Path("tools.json").write_text('[{"name": "find_user"}, {"name": "cancel_order"}]')
    with serving(model) as url:
        bot = {"url": url, "protocol": "openai", "tools": "tools.json"}
        project = walla.load_project(CONFIG, PLAIN | {"bot": bot, "goals.tool_faults": 0.7})
        result = walla.run(project, n=20)
    assert {each.goal.tool_fault for each in result.store} == {None, "error", "timeout", "empty"}
    kinds = {bug.kind for bug in result.bugs}
    assert kind in kinds if kind else (kinds, result.summary.outcomes) == (set(), {"success": 20})


def test_each_goal_is_tried_k_times_and_gated():
    changes = PLAIN | {"run.trials": 4, "gates.min_pass_k": 0.9}
    sound = run(changes, n=12)
    goals = [each.goal.values["order_id"] for each in sound.store]
    assert goals == [order for order in ORDERS for _ in range(4)]
    assert [(each.k, each.rate, each.goals) for each in sound.pass_k][-1] == (4, 1.0, 3)
    assert [gate.passed for gate in sound.gates + run(changes, "other", n=4).gates] == [True, False]
    with pytest.raises(WallaError, match="Give a multiple"):
        run(changes, n=6)


def test_one_rare_slip_of_a_model_is_no_regression_but_many_are():
    class SlipsOnce(Agent):
        faults = ["update_address"]

        def __init__(self):
            super().__init__(self.faults.pop() if self.faults else None)

    before = run(n=20)
    after = walla.run(walla.load_project(CONFIG, PLAIN), n=20, jobs=1, bot=SlipsOnce)
    assert after.bugs
    assert not walla.compare(before, after).regression
    assert walla.compare(before, run(fault="update_address", n=20)).regression


def test_a_run_stops_at_its_cap_and_goes_on_under_a_higher_one():
    prices = {"input": 10, "output": 100}  # So a turn costs 0.02.
    with pytest.raises(WallaError, match=r"cost\.max is 0\.5"):
        run(PLAIN | {"cost": prices | {"max": 0.5}}, n=20, out="run")
    stopped = walla.assess("run")
    assert 0.5 <= stopped.cost + 1e-9 < 0.65
    whole = run(PLAIN | {"cost": prices | {"max": 5}}, n=20, out="run", resume=True)
    assert whole.json()["cost"] == pytest.approx(0.02 * whole.summary.turns)
    assert whole.summary.dialogues == 20


def test_a_cap_that_cannot_be_kept_is_refused():
    bot = type("Bot", (), {"respond": lambda self, text: "What is the order id?"})
    project = walla.load_project(CONFIG, {"cost": {"input": 1, "output": 1, "max": 1}})
    with pytest.raises(WallaError, match="reports no token use"):
        walla.run(project, bot=bot)
