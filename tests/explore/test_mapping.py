"""What probing must get right, each on a small bot that has just that difficulty."""

import random
import re
from datetime import date
from pathlib import Path

import pytest

import walla

SLOTS = {
    "size": {"values": ["small", "medium", "large"]},
    "day": {"kind": "date"},
}


class Form:
    """Asks for a size and a day, and reads both back."""

    def __init__(self):
        self.script = self.talk()

    def respond(self, text):
        with Path("heard.txt").open("a", encoding="utf-8") as heard:
            print(text, file=heard)
        return self.script.send(text if self.script.gi_suspended else None)

    def talk(self):
        while True:
            yield from self.book()

    def book(self):
        size = yield from self.menu("Pick a size.", ["small", "medium", "large"])
        day = yield from self.day()
        if (yield from self.menu(f"{size} on {day:%d/%m/%Y}.", ["Send", "Discard"])) == "Send":
            yield f"Order 70412 is placed: {size} on {day:%d/%m/%Y}."
        else:
            yield "Nothing was sent."

    def menu(self, question, options):
        shown = "".join(f"\n{number}. {each}" for number, each in enumerate(options, 1))
        numbers = {str(number): each for number, each in enumerate(options, 1)}
        answer = yield question + shown
        while answer not in numbers:
            answer = yield f"Type a number.\n{question}{shown}"
        return numbers[answer]

    def day(self):
        answer = yield "Which day (DD/MM/YYYY)?"
        while True:
            try:
                day = date(*map(int, reversed(answer.split("/"))))
            except (TypeError, ValueError):
                answer = yield "I need DD/MM/YYYY."
                continue
            if self.is_open(day):
                return day
            answer = yield "We are closed then. Which other day?"

    def is_open(self, day):
        return True


class ClosedAtWeekends(Form):
    def is_open(self, day):
        return day.weekday() < 5


class AsksWhoIsSpeaking(Form):
    def book(self):
        yield "What is your name?"
        name = yield "What name is the order for?"
        size = yield from self.menu("Pick a size.", ["small", "medium", "large"])
        day = yield from self.day()
        yield f"Order 70412 is placed for {name}: {size} on {day:%d/%m/%Y}."


class WrongSize(Form):
    def menu(self, question, options):
        chosen = yield from super().menu(question, options)
        return "medium" if chosen == "large" else chosen


class Keywords:
    """Keeps its order after the goodbye, and reads only the first digit of a number."""

    QUESTIONS = {
        "friday|saturday": "Which day would you like: Friday or Saturday?",
        r"\d": "How many pizzas?",
        "ham|olive": "Which topping: ham or olive?",
    }

    def __init__(self):
        self.order = {}

    def respond(self, text):
        if len(self.order) == 3 and text.lower().startswith("yes"):
            return f"I have ordered {self.summary()}. Goodbye!"
        for pattern in self.QUESTIONS:
            if found := re.search(pattern, text.lower()):
                self.order[pattern] = found[0]
        open_questions = (text for key, text in self.QUESTIONS.items() if key not in self.order)
        return next(open_questions, None) or f"That is {self.summary()}. Is that right?"

    def summary(self):
        return "{1} {2} pizzas for {0}".format(*map(self.order.get, self.QUESTIONS))


class Console(Form):
    def respond(self, text):
        return "You:" if text == "help" else f"{super().respond(text)}\nYou:"


class Unrepeatable:
    def respond(self, text):
        return " ".join("".join(random.choices("bdklmaeiou", k=6)) for _ in range(5)) + "?"


def run(bot, slots=SLOTS, **sections):
    config = {"bot": {"python": f"{__name__}:{bot.__name__}", "level": "text"}, "slots": slots}
    return walla.run(config | sections, n=6, jobs=1)


def bugs(result):
    return [finding.key for finding in result.findings if finding.severity == "bug"]


def patient(result):
    return [dialogue for dialogue in result.store if dialogue.population == "patient"]


def test_users_answer_in_the_form_that_each_prompt_takes():
    result = run(Form)
    prompts = result.store.manifest.about["map"]["prompts"]
    assert {p["slot"]: p["form"] for p in prompts if p.get("slot")} == {
        "size": "option",
        "day": "DD/MM/YYYY",
    }
    assert (result.exit_code, bugs(result)) == (0, [])


def test_a_summary_that_waits_for_a_choice_is_not_the_ending():
    assert all(d.turns[-1].text.startswith("Order 70412") for d in patient(run(Form)))


def test_users_whose_day_is_turned_down_try_others():
    result = run(ClosedAtWeekends)
    assert any("closed" in turn.text for dialogue in result.store for turn in dialogue.turns)
    assert {dialogue.outcome for dialogue in patient(result)} == {"success"}
    assert bugs(result) == []


def test_two_questions_for_a_name_are_not_forgetting():
    result = run(AsksWhoIsSpeaking, {"name": {"values": ["Ana", "Tom", "Mei"]}, **SLOTS})
    assert (result.exit_code, bugs(result)) == (0, [])


def test_a_prompt_after_every_reply_is_not_the_question():
    result = run(Console)
    assert result.store.manifest.about["map"]["footers"] == ["you"]
    assert {dialogue.outcome for dialogue in patient(result)} == {"success"}


def test_a_wrong_value_said_back_is_a_bug():
    result = run(WrongSize)
    assert result.exit_code == 1
    assert any("size" in key for key in bugs(result))


def test_listed_days_are_drafted_as_choices_though_the_bot_goes_on_after_its_goodbye():
    explored = walla.explore_bot(f"{__name__}:Keywords")
    day, *others = walla.load_project(explored.config).domain.slots.values()
    assert (sorted(day.values), len(others)) == (["Friday", "Saturday"], 2)


def test_a_value_that_is_often_said_back_wrongly_is_still_checked():
    slots = {
        "day": {"values": ["Friday", "Saturday"]},
        "pizzas": {"values": [2, 3, 4, 12], "kind": "number"},
        "topping": {"values": ["ham", "olive"]},
    }
    twelves = [each for each in run(Keywords, slots).store if each.goal.values["pizzas"] == 12]
    assert twelves
    assert not [d for d in twelves if d.outcome == "success" and "ordered 1 " in d.turns[-1].text]


def test_nobody_chooses_what_is_forbidden():
    result = run(Form, explore={"never": ["Large", "help"]})
    heard = Path("heard.txt").read_text(encoding="utf-8").casefold().split()
    assert {"1", "2"} <= set(heard)
    assert {"3", "large", "help"}.isdisjoint(heard)
    assert result.exit_code == 0


def test_replies_that_never_recur_cost_few_calls():
    result = run(Unrepeatable)
    bot_map = result.store.manifest.about["map"]
    assert bot_map["varies"]
    assert bot_map["calls"] < 60
    assert result.exit_code == 2
    with pytest.raises(walla.WallaError, match="never recur"):
        walla.explore_bot(f"{__name__}:Unrepeatable")
