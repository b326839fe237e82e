import re
import tomllib
from functools import partial

import pytest
from text_bots import VOICES, VoicedBot, config, dialogues

import walla
from walla import Act
from walla.analysis.words import not_understood, word_errors
from walla.demo import FLIGHTS
from walla.language.reply import Button, Reply

CITY = {
    "bot": {"level": "text"},
    "slots": {"city": {"values": ["Oslo", "กรุงเทพ"]}},
    "channel": {"error_rate": 0.0},
    "users": {"populations": ["plain"]},
    "populations": {"plain": {"subdialogue": 0.0}},
}


def bot_of(respond):
    return type("Bot", (), {"respond": staticmethod(respond)})


def outcomes(held):
    return {dialogue.outcome for dialogue in held}


def city_in(text):
    return "Oslo" if "Oslo" in text else "กรุงเทพ"


@pytest.mark.parametrize(
    ("reply", "stored", "outcome"),
    [
        ("", "", "gave_up"),
        (None, "", "gave_up"),
        (["<b>สวัสดี</b> 🙂", "\x1b[2J"], "<b>สวัสดี</b> 🙂\n\x1b[2J", "not_understood"),
        ("half \ud83d", "half \\ud83d", "not_understood"),
        ("blah " * 50_000, "blah " * 50_000, "not_understood"),
        ([Act("greet")], None, "bot_error"),
        (7, None, "bot_error"),
        (Reply("Hello."), None, "bot_error"),
        (Reply(["Booked."], values={"city": ["Oslo"]}), None, "bot_error"),
        (Reply([], [Button("Oslo")] * 1001), None, "bot_error"),
        (Reply([], [Button(7), Button("\ud83d")]), "[7] [\\ud83d]", "not_understood"),
    ],
    ids=lambda given: ascii(given)[:20],
)
def test_odd_replies_are_stored_as_they_came(reply, stored, outcome):
    [dialogue] = dialogues(CITY, bot_of(lambda text: reply if text else "Hello."), 1)
    assert dialogue.outcome == outcome
    assert stored is None or dialogue.turns[2].text == stored


def test_huge_replies_end_their_dialogue_and_then_the_run(monkeypatch):
    huge = "blah " * 1_000_000
    bot = bot_of(lambda text: huge if text else "Hello.")
    [dialogue] = dialogues(CITY, bot, 1)
    assert (dialogue.outcome, len(dialogue.turns)) == ("not_understood", 5)
    monkeypatch.setattr("walla.engine.loop.MOST_IN_LONG_REPLIES", 12_000_000)
    with pytest.raises(walla.WallaError, match="too long to keep"):
        dialogues(CITY, bot, 2)


def test_a_button_sends_its_payload():
    def respond(text):
        if text.startswith("/city "):
            return Reply(["Send it?"], [Button("Yes", f"/yes {text[6:]}"), Button("No", "/no")])
        if text.startswith("/yes "):
            return f"Booked: {text[5:]}."
        return Reply([], [Button(city, f"/city {city}") for city in ("Oslo", "กรุงเทพ")])

    held = dialogues(CITY, bot_of(respond), 20)
    assert outcomes(held) == {"success"}
    assert held[0].turns[0].text == "[Oslo] [กรุงเทพ]"


def test_with_a_tool_words_alone_never_commit():
    def respond(text, calls):
        acts = [Act("done", "city", city_in(text))] if calls else []
        return Reply([f"Booked: {city_in(text)}."], acts=acts) if text else "Which city?"

    tooled = CITY | {"tasks": {"book": {"slots": ["city"], "tool": "book"}}}
    assert outcomes(dialogues(tooled, bot_of(partial(respond, calls=True)), 5)) == {"success"}
    [claimed] = dialogues(tooled, bot_of(partial(respond, calls=False)), 1)
    assert (claimed.outcome, claimed.turns[2].notes) == ("gave_up", {"claimed": True})


def test_a_user_with_a_range_picks_the_option_inside_it(tmp_path):
    def respond(text):
        if not text:
            return "What time?"
        if re.search("between|or later", text):
            return "I have 11:30, 2:30 or 6. Which suits you?"
        return f"You're booked for {re.search(r'[0-9][0-9: apm]*', text)[0]}."

    (tmp_path / "goals.csv").write_text("time\n14:00..16:00\n17:00..\n")
    timed = CITY | {"slots": {"time": {"kind": "time"}}, "goals": {"file": "goals.csv"}}
    held = dialogues(timed, bot_of(respond), 30)
    assert outcomes(held) == {"success"}
    chosen = {(d.goal.values["time"], d.turns[-2].acts[0].value) for d in held}
    assert chosen == {("14:00..16:00", "14:30"), ("17:00..", "18:00")}


def test_several_tasks_with_free_text_and_a_date():
    class Bot:
        def __init__(self):
            self.task = self.name = self.asked = None

        def respond(self, text):
            asked, self.asked = self.asked, None
            self.task = self.task or next(iter(re.findall("cancel|appointment", text)), None)
            if asked == "day" and (day := re.search(r"[0-9-]{10}|tomorrow|March \d+|\w+day", text)):
                return f"Your appointment on {day[0]} is booked, {self.name}."
            self.name = self.name or (text if asked == "name" else None)
            if self.name and self.task == "cancel":
                return f"The visit for {self.name} has been cancelled."
            if asked == "task" or not self.task:
                self.asked = "task" if self.task and "Yes" not in text else None
            self.asked = "task" if self.task and not asked else self.asked
            if self.asked:
                return f"Do you want to {'cancel' if self.task == 'cancel' else 'book a visit'}?"
            if self.task:
                self.asked = "day" if self.name else "name"
                return "When?" if self.name else "May I have your name?"
            return "I can book a visit or cancel one. Which do you need?"

    tables = CITY | {
        "slots": {"name": {"kind": "text"}, "day": {"kind": "date"}},
        "tasks": {
            "book_visit": {"slots": ["name", "day"], "said": ["I need an appointment"]},
            "cancel": {"slots": ["name"]},
        },
        "populations": {"plain": {"base": "submissive", "subdialogue": 0.0, "patience": 30}},
        "run": {"now": "2031-03-05T12:00:00"},
    }
    held = dialogues(tables, Bot, 60)
    assert {(d.goal.task, d.outcome) for d in held} == {
        ("book_visit", "success"),
        ("cancel", "success"),
    }


def test_a_reply_that_may_be_a_commit_is_not_answered_twice():
    def respond(text):
        return "Huzzah." if "Yes" in text else f"{city_in(text)}?" if text else "Which city?"

    for dialogue in dialogues(CITY, bot_of(respond), 5):
        assert (dialogue.outcome, dialogue.turns[-1].text) == ("not_understood", "Huzzah.")


def test_two_guesses_do_not_make_a_success():
    two = CITY | {"slots": {"city": {"values": ["Oslo"]}, "day": {"values": ["Monday"]}}}
    bot = bot_of(lambda text: "Zorp Oslo blarg Monday." if text else "Which city and day?")
    assert outcomes(dialogues(two, bot, 5)) == {"not_understood"}


def test_the_lines_that_a_run_lists_can_be_pasted():
    def respond(text):
        return f'"{city_in(text)}" \\ zorp {len(text)}x.' if text else "Which city?"

    lost = walla.run(CITY, n=6, bot=bot_of(respond), jobs=1)
    assert (lost.summary.outcomes, lost.exit_code) == ({"not_understood": 6}, 2)
    assert not [finding for finding in lost.findings if finding.severity == "bug"]
    [phrase] = not_understood(lost.store)
    assert phrase.text == '"{city}" \\ zorp {}.'
    [pasted] = tomllib.loads(phrase.line)
    taught = CITY | {"language": {"bot": {pasted: "done"}}}
    assert outcomes(dialogues(taught, bot_of(respond), 6)) == {"success"}


def test_word_errors_are_kept_beside_what_was_said():
    voice = VOICES["pizza"]
    noisy = config(voice, channel={"error_rate": 0.0, "word_error_rate": 0.2})
    run = walla.run(noisy, n=600, bot=partial(VoicedBot, voice), jobs=1)
    rates = word_errors(run.store)
    assert rates.word_error_rate == pytest.approx(0.2, abs=0.015)
    assert rates.keyword_error_rate == pytest.approx(0.2, abs=0.04)
    assert not [finding for finding in run.findings if finding.severity == "bug"]
    assert all(turn.heard_text != turn.text for dialogue in run.store for turn in dialogue.turns)


def test_batch_size_changes_nothing():
    voice = VOICES["hotel"]
    noisy = config(voice, channel={"word_error_rate": 0.1})
    together = dialogues(noisy, partial(VoicedBot, voice), 40)
    assert dialogues(noisy, partial(VoicedBot, voice), 40, batch=1) == together


def test_another_language_needs_only_data(tmp_path):
    (tmp_path / "de.toml").write_text(
        '[say]\nanswer = ["{}, bitte"]\ninform = ["nach {}"]\naffirm = ["ja"]\nyes = ["ja"]\n'
        '[bot]\ndone = ["gebucht"]\n',
        encoding="utf-8",
    )

    class Bot:
        def respond(self, text):
            if text.startswith("Ja"):
                return "Ist gebucht."
            return f"Also {city_in(text)}?" if re.search("bitte|Nach", text) else "Wohin?"

    assert outcomes(dialogues(CITY | {"language": {"phrasebook": "de.toml"}}, Bot, 9)) == {
        "success"
    }


def test_the_flight_bot_does_as_well_in_words_as_in_acts():
    quiet = {"channel.error_rate": 0.0, "users.populations": ["patient"]}
    words = {"bot.python": "walla.demo.text_flights:TextFlightBot", "bot.level": "text"}
    in_acts, in_words = (
        [d.outcome for d in dialogues(walla.load_project(FLIGHTS, quiet | changes), None, 300)]
        for changes in ({}, words)
    )
    assert in_words.count("success") >= in_acts.count("success") - 3 > 280


def test_the_restaurant_bot_in_words(tmp_path):
    rows = [f"Cafe {k},{food},{area},555 01{k}" for k, (food, area) in enumerate(
        (food, area) for food in ("thai", "greek", "fish") for area in ("old town", "docks") * 2
    )]  # fmt: skip
    (tmp_path / "t.csv").write_text("\n".join(["name,food,area,phone number", *rows]))
    options = {"table": "t.csv", "search": ["food", "area"]}
    python = "walla.demo.text_restaurants:TextRestaurantBot"
    tables = {
        "bot": {"python": python, "level": "text", "options": options},
        "entities": {"file": "t.csv"},
        "slots": {"food": {}, "area": {"optional": True}, "phone_number": {"requestable": True}},
        "users": {"populations": ["patient"]},
    }
    assert outcomes(dialogues(tables, None, 200)) == {"success"}
