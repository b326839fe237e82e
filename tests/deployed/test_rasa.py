"""Rasa's REST channel and tracker, against a stand-in. `test_real_servers.py` uses Rasa itself."""

import tomllib
from collections import defaultdict
from pathlib import Path

import pytest
from aiohttp import web
from servers import CITIES, bugs, config, hold, outcomes, said, serving

import walla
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


class Scripted:
    """Asks for a city and, if `confirms`, for a yes. `finish(city, agreed)` gives the last events.

    Events have the shapes that Rasa 3.6 gives to forms, and Rasa Pro 3.19 to flows.
    """

    def __init__(self, finish, *, confirms=False, flow=False, hears=lambda city: city):
        self.finish, self.confirms, self.flow, self.hears = finish, confirms, flow, hears
        self.events, self.slots = defaultdict(list), defaultdict(dict)
        self.app = web.Application()
        self.app.router.add_post("/webhooks/rest/webhook", self.webhook)
        self.app.router.add_get("/conversations/{id}/tracker", self.tracker)

    def answer(self, message, slots):
        if self.flow:
            yield {"event": "flow_started", "flow_id": "trip"}
            yield {"event": "flow_started", "flow_id": "pattern_collect_information"}
        else:
            yield from (action("trip_form"), {"event": "active_loop", "name": "trip_form"})
        asked = slots.get("requested_slot")
        if asked == "sure":
            agreed = message == "/affirm"
            yield from (slot("sure", agreed), {"event": "active_loop", "name": None})
            yield from (slot("requested_slot", None), *self.finish(slots["city"], agreed))
        elif not (city := next((self.hears(c) for c in CITIES if c in message), None)):
            yield from [] if self.flow else [slot("requested_slot", "city")]
            yield says("Which city?")
        elif self.confirms:
            yield from (slot("city", city), slot("requested_slot", "sure"))
            buttons = [{"title": "Yes", "payload": "/affirm"}, {"title": "No", "payload": "/deny"}]
            yield says(f"Shall I book a trip to {city}?") | {"buttons": buttons}
        else:
            yield slot("city", city)
            yield from [] if self.flow else [{"event": "active_loop", "name": None}]
            yield from self.finish(city, True)

    async def webhook(self, request):
        body = await request.json()
        slots = self.slots[body["sender"]]
        events = list(self.answer(body["message"], slots))
        for event in events:
            if event["event"] == "slot":
                slots[event["name"]] = event["value"]
            elif event["event"] in ("reset_slots", "restart"):
                slots.clear()
        self.events[body["sender"]] += [{"event": "user"}, *events, action("action_listen")]
        return web.json_response([event for event in events if event["event"] == "bot"])

    async def tracker(self, request):
        events, slots = (kept[request.match_info["id"]] for kept in (self.events, self.slots))
        if request.query.get("include_events") != "ALL" and RESTART in events:
            events = events[events.index(RESTART) + 1 :]
        loop = {"name": "trip_form"} if slots.get("requested_slot") else {}
        return web.json_response({"slots": slots, "events": events, "active_loop": loop})


def action(name):
    return {"event": "action", "name": name}


def slot(name, value, **metadata):
    return {"event": "slot", "name": name, "value": value, "metadata": metadata}


def says(text):
    return {"event": "bot", "text": text}


RESET, RESTART = {"event": "reset_slots"}, {"event": "restart"}
TOOL = {"tool": "action_book"}


def books(words, ending=RESET):
    return lambda city, agreed: [action("action_book"), says(words.format(city)), ending]


def tried(bot, task=None, sections=None, **keys):
    """The outcomes of a run, and the kinds of its bugs."""
    sections = {"tasks": {"trip": {"slots": ["city"], **(task or {})}}, **(sections or {})}
    with serving(bot.app) as url:
        run = walla.run(config(sections, url=url, protocol="rasa", **keys), n=9, out="run")
    return outcomes(run.store), set(bugs(run))


@pytest.mark.parametrize(
    ("words", "task", "level"),
    [
        ("Your trip to Lyon is booked.", None, "text"),
        ("Your trip to Lyon is booked.", TOOL, "text"),
        ("Your trip to Lyon is booked.", TOOL, "acts"),
        ("This would go to the agency:\ncity: Lyon", TOOL, "text"),
        ("This would be opened if the agency was connected:\ncity: Lyon", TOOL, "text"),
    ],
)
def test_words_that_contradict_the_tracker_are_a_bug(words, task, level):
    ended, found = tried(Scripted(books(words)), task, level=level)
    assert ended == {"success", "wrong_result"}
    assert "announced_otherwise" in found


@pytest.mark.parametrize(
    "words",
    [
        "Your trip to {} is booked.",
        "Booked to {}, and not to Lyon.",
        "You are booked. Ask us about our weekend breaks in Lyon some time.",
        "Reference 77. There is no charge.",
    ],
)
def test_words_that_do_not_contradict_the_tracker_are_no_bug(words):
    assert tried(Scripted(books(words)), TOOL) == ({"success"}, set())


def test_another_spelling_in_a_known_phrase_is_no_contradiction():
    phrases = {"language": {"bot": {"Off to {city}!": "done"}}}
    assert tried(Scripted(books("Off to {} Central!")), TOOL, phrases) == ({"success"}, set())


def test_an_action_that_restarts_the_conversation_still_commits():
    assert tried(Scripted(books("You are booked.", RESTART)), TOOL) == ({"success"}, set())


def test_a_claim_without_the_committing_action_is_a_bug():
    bot = Scripted(lambda city, agreed: [says(f"Your trip to {city} is booked.")])
    assert "nothing_saved" in tried(bot, TOOL)[1]


@pytest.mark.parametrize(
    "events",
    [[], [says("Something went wrong.")], [says("Sorry, your request was declined.")]],
    ids=["crashes", "fails", "refuses"],
)
def test_an_action_that_does_not_go_through_is_no_commit(events):
    ended, _ = tried(Scripted(lambda city, agreed: [action("action_book"), *events]), TOOL)
    assert ended.isdisjoint({"success", "unverified"})


@pytest.mark.parametrize("level", ["text", "acts"])
@pytest.mark.parametrize(
    ("after_no", "commits"),
    [
        ("Alright, I have cancelled the trip.", False),
        ("Your trip to {} has been cancelled.", False),
        ("Maybe another time.", False),
        ("Your trip to {} is booked.", True),
    ],
)
def test_after_a_no_an_action_commits_only_if_it_says_so(after_no, commits, level):
    def finish(city, agreed):
        return books("You are booked." if agreed else after_no)(city, agreed)

    bot = Scripted(finish, confirms=True, hears=lambda city: "Lyon")
    ended, _ = tried(bot, TOOL, confirmations=["sure"], level=level)
    assert "success" in ended
    assert ("wrong_result" in ended) == commits


def test_a_task_may_itself_be_a_cancellation():
    def finish(city, agreed):
        cancels = books("Your trip to {} has been cancelled.")
        return cancels(city, agreed) if agreed else [says("Nothing has been changed.")]

    bot = Scripted(finish, confirms=True)
    assert tried(bot, TOOL, confirmations=["sure"]) == ({"success"}, set())


@pytest.mark.parametrize("initial", [None, "Porto"])
@pytest.mark.parametrize("sound", [True, False])
def test_a_flow_is_judged_on_its_slots_before_the_reset(initial, sound):
    def finish(city, agreed):
        yield from (action("utter_booked"), says("Your trip is booked."))
        yield slot("city", initial, reset=True)
        yield {"event": "flow_completed", "flow_id": "trip"}
        yield {"event": "flow_started", "flow_id": "pattern_completed"}

    ended, found = tried(Scripted(finish, flow=True, hears=lambda city: city if sound else "Lyon"))
    assert ended == ({"success"} if sound else {"success", "wrong_result"})
    assert ("wrong_commit" in found) != sound


def test_a_bot_may_take_a_whole_message_as_free_text():
    async def handle(request):
        body = await request.json()
        answers = heard[body["sender"]]
        answers.append(body["message"])
        if len(answers) < 3:
            return web.json_response(
                [{"text": ["What is the title?", "Which city?"][len(answers) - 1]}]
            )
        city = next(city for city in CITIES if city in body["message"])
        return web.json_response([{"text": f"Filed {answers[1]} under {city}."}])

    heard = defaultdict(list)
    sections = {
        "slots": {
            "title": {"kind": "text", "values": ["Lost bag"], "asked": ["What is the title?"]},
            "city": {"values": CITIES},
        },
        "users": {"populations": ["chatty"]},
        "populations": {
            "chatty": {
                "initiative": 0,
                "overanswer": 0.5,
                "subdialogue": 0,
                "replies": {"request": {"answer": 1}},
            }
        },
        "language": {"bot": {"Filed {title} under {city}.": "done"}},
        "diagnosis": {"budget": 0},  # After probing, users would give the title alone.
    }
    with serving(handle) as url:
        run = walla.run(config(sections, url=url, protocol="rasa", tracker=False), n=12, out="run")
    assert outcomes(run.store) == {"success", "wrong_result"}
    assert not bugs(run)
    for dialogue in run.store:
        answer = [turn for turn in dialogue.turns if turn.speaker == "user"][1]
        assert answer.sure == (answer.text == "Lost bag")


def test_a_draft_tells_data_from_confirmations_and_marks_free_text(cli):
    Path("bot").mkdir()
    Path("bot/domain.yml").write_text("""
slots:
  email:
    mappings:
    - {type: from_entity, entity: email}
    - {type: from_intent, intent: affirm, value: true}
    - {type: from_intent, intent: deny, value: false}
  title:
    mappings: [{type: from_text}, {type: from_trigger_intent, intent: lost, value: Lost bag}]
  sure: {type: bool}
forms:
  ticket_form: {required_slots: [email, title, sure]}
""")
    cli("init", "bot")
    drafted = tomllib.loads(Path("walla.toml").read_text())
    assert drafted["bot"]["confirmations"] == ["sure"]
    assert drafted["tasks"]["ticket"]["slots"] == ["email", "title"]
    assert drafted["slots"]["title"]["kind"] == "text"
