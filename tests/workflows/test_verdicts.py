"""A run passes only if users are served, and faults that come and go are still faults."""

import random
import re
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import pytest
import servers
import sound_bots
from aiohttp import web
from sound_bots import Summary

import walla
from walla import Act


def run(bot, n=50, like=Summary, **sections):
    return walla.run(sound_bots.config(like, Path.cwd(), **sections), bot=bot, n=n, jobs=1)


class OnlySmall(Summary):
    """Commits small orders. For the others it gives `instead`."""

    def __init__(self, instead="refuse"):
        super().__init__()
        self.instead = instead

    def respond(self, turn):
        reply = super().respond(turn)
        if reply[0].name == "done" and self.values["size"] != "small":
            return [Act(self.instead)]
        return reply


class Trips:
    """Books a city and a day in words. `closing` makes its last reply."""

    def __init__(self, closing="You're booked to {city} on {day}. Goodbye.".format, values=None):
        self.closing, self.values, self.asked = closing, {} if values is None else values, False

    def respond(self, text):
        if self.asked and re.match("no\\b", text, re.IGNORECASE):
            self.values.clear()
        told = {
            slot: value
            for slot, values in TRIPS.items()
            for value in values
            if re.search(f"(?<!not ){value}", text, re.IGNORECASE)
        }
        agreed = self.asked and told.items() <= self.values.items() and "yes" in text.lower()
        self.values |= told
        missing = [slot for slot in TRIPS if slot not in self.values]
        self.asked = not missing
        if missing:
            return f"Which {missing[0]}?"
        if agreed:
            return self.closing(**self.values)
        return "{city} on {day}, is that right?".format(**self.values)


TRIPS = {"city": ["Oslo", "Lyon", "Porto"], "day": ["Monday", "Friday", "Sunday"]}
IN_WORDS = {
    "bot": {"level": "text"},
    "slots": {slot: {"values": v, "asked": [f"Which {slot}?"]} for slot, v in TRIPS.items()},
}


def run_trips(bot, n=10, **sections):
    return walla.run(IN_WORDS | sections, bot=bot, n=n, jobs=1)


@pytest.mark.parametrize(
    ("instead", "where"),
    [
        ("refuse", "were refused after affirm"),
        ("handoff", "were handed off after affirm"),
        ("help", "got stuck where the bot says help after affirm"),
    ],
)
def test_a_bot_that_fails_most_users_fails_and_is_told_who_and_where(instead, where):
    result = run(partial(OnlySmall, instead))
    [bug] = result.bugs
    assert (result.exit_code, bug.kind) == (1, "serves_few")
    assert where in bug.detail
    assert "who want size=large" in bug.detail
    assert "size=small" not in bug.detail
    assert bug.goal.values["size"] != "small"
    assert [Act(instead)] in [turn.acts for turn in bug.example]


def test_errors_that_the_bot_reports_count_against_the_floor_when_they_are_no_bug():
    [bug] = run(partial(OnlySmall, "error"), diagnosis={"ignore": ["reported_error"]}).bugs
    assert bug.kind == "serves_few"
    assert "were told of an error after affirm" in bug.detail


def test_min_success_replaces_the_floor():
    assert run(OnlySmall, gates={"min_success": 0.1}).exit_code == 0
    strict = run(OnlySmall, gates={"min_success": 0.6})
    assert (strict.exit_code, strict.bugs) == (1, [])
    own = {"populations": {"patient": {"min_success": 0.1}}}
    assert run(OnlySmall, gates=own, users={"populations": ["patient"]}).exit_code == 0
    assert run(OnlySmall, gates=own).exit_code == 1


def test_users_who_are_rightly_refused_do_not_count():
    order = '"crust": "thin", "topping": "ham", "shop": "Campus"'
    Path("goals.jsonl").write_text(
        f'{{"values": {{"size": "small", {order}}}}}\n'
        + f'{{"values": {{"size": "large", {order}}}, "expect": "refused"}}\n' * 9
    )
    assert run(OnlySmall, goals={"file": "goals.jsonl"}).exit_code == 0


class CallsOff(OnlySmall):
    def respond(self, turn):
        return [Act("bye")] if Act("withdraw") in turn else super().respond(turn)


def test_users_who_withdrew_count_neither_as_served_nor_as_unserved():
    result = run(CallsOff, n=100, error_rate=0, goals={"withdrawn": 0.9})
    stayed = [
        dialogue for dialogue in result.store
        if dialogue.goal.expect != "withdrawn" and dialogue.outcome in ("success", "refused")
    ]  # fmt: skip
    [bug] = result.bugs
    assert result.summary.success_rate > 0.8
    assert bug.kind == "serves_few"
    assert f"of the {len(stayed)} users" in bug.detail


@pytest.mark.parametrize("bot", [Summary, sound_bots.Rigid, sound_bots.Hasty, sound_bots.Stages])
@pytest.mark.parametrize(
    ("habits", "error_rate"),
    [({"patience": 8}, 0.1), ({"subdialogue": 0.5}, 0), ({}, 0.5)],
    ids=["impatient", "distracted", "misheard"],
)
def test_a_sound_bot_is_not_blamed_for_its_users_or_the_channel(bot, habits, error_rate):
    users = {"users": {"populations": ["reference"]}, "populations": {"reference": habits}}
    assert run(bot, n=200, error_rate=error_rate, **users).bugs == []


@pytest.mark.parametrize(
    ("closing", "exit_code"),
    [
        ("You're booked to {city} on {day}. Goodbye.", 0),
        ("Sorry, something went wrong. Please try again later.", 1),
        ("Your trip to {city} on {day} could not be booked. Goodbye.", 1),
        ("Thank you. Goodbye.", 2),
    ],
)
def test_a_bot_in_words_passes_only_if_it_is_seen_to_serve(closing, exit_code):
    assert run_trips(partial(Trips, closing.format)).exit_code == exit_code


def wrong_one_time_in_four(city, day):
    if random.SystemRandom().random() < 0.25:
        city = "Lyon" if city == "Oslo" else "Oslo"
    return f"You're booked to {city} on {day}. Goodbye."


@pytest.mark.parametrize(
    "bot",
    [partial(Trips, wrong_one_time_in_four), partial(Trips, values={})],
    ids=["one time in four", "shared state"],
)
def test_a_fault_that_does_not_repeat_fails_the_run_the_comparison_and_its_kept_test(bot):
    sound, faulty = (run_trips(each, n=25) for each in (Trips, bot))
    assert any(bug.flaky for bug in faulty.bugs)
    assert any(reason.startswith("New bug") for reason in walla.compare(sound, faulty).reasons)
    kept = walla.diagnose(faulty, keep="kept").kept
    assert any(walla.replay(each, IN_WORDS, bot=bot).shows for each in kept)
    assert not any(walla.replay(each, IN_WORDS, bot=Trips).shows for each in kept)


def failing(how, when):
    """A server's mischief: where `when(body)` holds, it drops the connection or gives a status."""

    async def mischief(agency, request, body):
        if not when(body):
            return None
        if how == "dropped":
            request.transport.abort()
            return web.Response()
        return web.Response(status=how)

    return mischief


@pytest.mark.parametrize("how", ["dropped", 422, 502])
def test_a_request_that_always_fails_for_some_users_is_the_bots_bug(how):
    agency = servers.Agency()
    with servers.serving(agency.handle) as url:
        config = servers.config(url=url, concurrency=2)
        sound = walla.run(config, n=24)
        agency.mischief = failing(how, lambda body: "Lyon" in body["message"])
        faulty = walla.run(config, n=24)
        [bug] = faulty.bugs
        assert (faulty.exit_code, bug.key) == (1, f"failed_request:{how}")
        assert bug.dialogues == sum(each.goal.values["city"] == "Lyon" for each in faulty.store)
        assert walla.compare(sound, faulty).exit_code == 1
        [kept] = walla.diagnose(faulty, keep="kept").kept
        assert walla.replay(kept, config).shows
        agency.mischief = None
        assert not walla.replay(kept, config).shows


def test_requests_that_fail_at_random_are_the_networks():
    chance = random.Random(0)
    agency = servers.Agency(failing(502, lambda body: body["message"] and chance.random() < 0.4))
    with servers.serving(agency.handle) as url:
        result = walla.run(servers.config(url=url, concurrency=4), n=60)
    assert (result.bugs, result.exit_code) == ([], 2)
    assert "unreachable" in result.unjudged


class Silent(Summary):
    def __init__(self, after):
        super().__init__()
        self.after = after

    def respond(self, turn):
        return [] if any(act.name in self.after for act in turn) else super().respond(turn)


def test_a_bug_that_gains_causes_has_grown_and_is_neither_new_nor_fixed():
    few, many = (run(partial(Silent, after)) for after in (["help"], ["help", "repeat", "silence"]))
    assert few.bugs[0].key != many.bugs[0].key
    for before, after, trend in ((few, many, "grew"), (many, few, "shrank")):
        result = walla.compare(before, after, markdown="compare.md", force=True)
        assert "silence" not in [each.kind for each in result.new_findings + result.fixed_findings]
        [change] = [each for each in result.remaining_findings if each.kind == "silence"]
        counts = before.bugs[0].dialogues, after.bugs[0].dialogues
        assert (change.trend, change.before, change.after) == (trend, *counts)
        assert result.regression == (trend == "grew")
        assert trend in Path("compare.md").read_text(encoding="utf-8")


def test_the_junit_root_has_only_the_attributes_that_jenkins_allows():
    config = sound_bots.config(Summary, Path.cwd(), gates={"accept": ["serves_few"]})
    walla.run(config, bot=OnlySmall, n=10, jobs=1, junit="run.xml")
    root = ElementTree.parse("run.xml").getroot()
    assert set(root.attrib) == {"name", "time", "tests", "failures", "errors"}
    assert root.find("testsuite").get("skipped") == "1"
