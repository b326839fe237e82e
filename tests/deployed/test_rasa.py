"""Rasa's REST channel and tracker, against a stand-in. `test_real_servers.py` uses Rasa itself."""

from collections import defaultdict

import pytest
from aiohttp import web
from servers import CITIES, config, hold, outcomes, said, serving

from walla import Act, WallaError


class StandIn:
    """One form, whose last action resets the slots. Its words never give the city."""

    def __init__(self, api=True, keeps=lambda city: city, words="You are booked."):
        self.keeps, self.words = keeps, words
        self.events, self.messages, self.looks = defaultdict(list), [], 0
        self.app = web.Application()
        self.app.router.add_post("/webhooks/rest/webhook", self.webhook)
        self.app.router.add_get("/conversations/{id}/tracker", self.tracker if api else self.absent)

    async def webhook(self, request):
        body = await request.json()
        self.messages.append(body["message"])
        events = [("user", None), ("action", "trip_form"), ("active_loop", "trip_form")]
        city = next((city for city in CITIES if city in body["message"]), None)
        if city:
            events += [("slot", "city", self.keeps(city)), ("active_loop", None)]
            events += [("action", "action_book"), ("reset_slots", None)]
        self.events[body["sender"]] += [*events, ("action", "action_listen")]
        return web.json_response([{"text": self.words if city else "And you are off to?"}])

    async def tracker(self, request):
        if request.query.get("token") != "sesame":
            return web.Response(status=401)
        events = self.events[request.match_info["id"]]
        asking = events[-2][0] != "reset_slots"
        return web.json_response({
            "slots": {"city": None, "requested_slot": "city" if asking else None},
            "active_loop": {"name": "trip_form"} if asking else {},
            "events": [dict(zip(("event", "name", "value"), e, strict=False)) for e in events],
        })  # fmt: skip

    async def absent(self, request):
        self.looks += 1
        return web.Response(status=404)


def held(bot, task=None, path="", **keys):
    tasks = {"tasks": {"trip": {"slots": ["city"], **(task or {})}}}
    with serving(bot.app) as url:
        return hold(config(tasks, url=f"{url}{path}?token=sesame", protocol="rasa", **keys))


@pytest.mark.parametrize("path", ["", "/", "/webhooks/rest/webhook"])
def test_the_tracker_tells_what_was_asked_and_booked(path):
    dialogues = held(StandIn(), path=path)
    assert outcomes(dialogues) == {"success"}
    for dialogue in dialogues:
        assert dialogue.turns[-1].acts == [Act("done", "city", dialogue.goal.values["city"])]


@pytest.mark.parametrize("level", ["text", "acts"])
def test_true_values_outrank_the_words(level):
    assert outcomes(held(StandIn(keeps=lambda city: "Rome"), level=level)) == {"wrong_result"}


def test_a_committing_action_needs_no_words():
    assert outcomes(held(StandIn(words="Wibble."), {"tool": "action_book"})) == {"success"}


def test_acts_go_as_intents_and_entities():
    bot = StandIn(words="Wibble.")
    keys = {"intents": {"trip": "plan_trip"}, "entities": {"city": "place"}}
    assert outcomes(held(bot, level="acts", **keys)) == {"success"}
    assert set(bot.messages) & {f'/plan_trip{{"place":"{city}"}}' for city in CITIES}
    assert all(message.startswith("/") for message in bot.messages)


def test_a_filled_form_that_is_turned_down_is_no_commit():
    bot = StandIn(words="Sorry, nothing is available.")
    assert "success" not in outcomes(held(bot, level="acts"))


def test_words_alone_will_do_without_the_api():
    bot = StandIn(api=False)
    dialogues = held(bot)
    assert outcomes(dialogues).isdisjoint({"bot_error", "unreachable"})
    assert bot.looks <= 4 < len(bot.messages)


@pytest.mark.parametrize("keys", [{"level": "acts"}, {"tracker": True}])
def test_a_tracker_that_is_needed_is_asked_for(keys):
    with pytest.raises(WallaError, match="--enable-api"):
        held(StandIn(api=False), **keys)


def test_a_crash_inside_rasa_is_silence_and_buttons_are_pressed():
    messages = []

    async def handle(request):
        messages.append((await request.json())["message"])
        buttons = [{"title": city, "payload": f"/go_{city}"} for city in CITIES]
        return web.json_response(
            [] if messages[1:] else [{"text": "Which city?", "buttons": buttons}]
        )

    with serving(handle) as url:
        [dialogue] = hold(config(url=url, protocol="rasa", tracker=False), n=1)
    assert messages[1] == f"/go_{dialogue.goal.values['city']}"
    assert said(dialogue, "bot")[:2] == ["Which city?\n[Oslo] [Lyon] [Porto]", ""]
    assert dialogue.outcome == "gave_up"
