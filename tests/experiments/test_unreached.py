import walla
from walla import Act, Dialogue, Utterance
from walla.experiments.unreached import unreached


def test_a_commit_shows_that_its_tool_ran_though_no_call_is_recorded():
    tasks = {name: {"slots": ["city"], "tool": f"action_{name}"} for name in ("book", "cancel")}
    bot = {"url": "http://localhost:5005", "protocol": "rasa"}
    project = walla.load_project(
        {"bot": bot, "slots": {"city": {"values": ["Oslo"]}}, "tasks": tasks}
    )
    booked = Dialogue("0", [Utterance("bot", [Act("done", "task", "book")], "Booked.")])
    assert unreached(project, [booked]) == (["action_cancel"], [])
