"""What a text bot's reported tool calls commit."""

import datetime

import pytest
from servers import CITIES, config, hold, outcomes, travel

from walla import Act, Reply, ToolCall

TRIP = {"tasks": {"trip": {"slots": ["city"], "tool": "book"}}}


def booker(answer):
    """A bot whose reply is `answer(city)`, once it has heard a city."""

    class Bot:
        def respond(self, text):
            city = next((city for city in CITIES if city.lower() in text.lower()), None)
            return answer(city) if city else travel("")

    return Bot


def calling(result, times=1, words="You are booked."):
    return booker(
        lambda city: Reply([words], tool_calls=[ToolCall("book", {"city": city}, result)] * times)
    )


def held(bot, sections=None):
    return hold(config(TRIP | (sections or {}), level="text"), n=4, bot=bot)


def test_a_successful_call_commits_whatever_the_words():
    for dialogue in held(calling({"on": datetime.date(2027, 1, 2)}, words="Zyx.")):
        city = dialogue.goal.values["city"]
        assert dialogue.outcome == "success"
        assert dialogue.notes["saved"] == [{"task": None, "values": {"city": city}}]
        assert dialogue.turns[-1].acts == [Act("done", "city", city)]
        assert dialogue.turns[-1].tool_calls == [
            ToolCall("book", {"city": city}, {"on": "2027-01-02"})
        ]


@pytest.mark.parametrize(
    "bot",
    [calling({"ok": False}), calling(KeyError("seat")), calling("ok", times=0), booker(travel)],
)
def test_a_claim_without_a_successful_call_saves_nothing(bot):
    for dialogue in held(bot):
        assert dialogue.outcome != "success"
        assert dialogue.notes["saved"] == []


def test_two_calls_are_a_wrong_result():
    assert outcomes(held(calling("ok", times=2))) == {"wrong_result"}


@pytest.mark.parametrize(
    ("result", "saves"), [("seat 4", True), ("queued", False), (KeyError("seat"), False)]
)
def test_the_team_says_what_success_is(result, saves):
    dialogues = held(calling(result), {"tools": {"book": {"success": "seat"}}})
    assert {bool(dialogue.notes["saved"]) for dialogue in dialogues} == {saves}


def test_a_declared_commit_needs_no_call():
    bot = booker(lambda city: Reply(["Booked."], acts=[Act("done", "city", city)]))
    assert outcomes(held(bot)) == {"success"}


def test_a_list_slot_is_committed_as_a_list():
    def answer(text):
        cities = [city for city in reversed(CITIES) if city.lower() in text.lower()]
        calls = [ToolCall("book", {"city": cities}, "ok")] if cities else []
        return Reply(["Booked." if cities else "Which city?"], tool_calls=calls)

    bot = type("Bot", (), {"respond": staticmethod(answer)})
    dialogues = held(bot, {"slots": {"city": {"values": CITIES, "kind": "list"}}})
    assert outcomes(dialogues) == {"success"}
    assert any(len(dialogue.goal.values["city"]) > 1 for dialogue in dialogues)


def test_a_call_that_cannot_be_stored_is_the_bots_error():
    bot = booker(lambda city: Reply(["Booked."], tool_calls=[ToolCall("book", city)]))
    for dialogue in held(bot):
        assert dialogue.outcome == "bot_error"
        assert "dictionary of arguments" in dialogue.error
