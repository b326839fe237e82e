"""Whole runs on small text bots, with probing: the right verdict, for the right reason."""

import re
import tomllib

import pytest

import walla
from walla.dialogue.domain import Domain, Slot
from walla.language.leaks import find_leaks
from walla.state.ontology import Ontology

VALUES = {"cake": ["lemon", "walnut", "ginger"], "shop": ["Leeds", "Bath", "Derby"]}
BAKERY = {
    "bot": {"level": "text"},
    "slots": {slot: {"values": values} for slot, values in VALUES.items()},
    "users": {"populations": ["patient"]},
}
ORDERED = "Your {cake} cake is ordered from {shop}."


def bakery(ending, asks_again=False):
    """It keeps the order after `ending`, unless it `asks_again` for the next one."""

    class Bakery:
        def __init__(self):
            self.order, self.checking = {}, False

        def respond(self, text):
            text = re.sub(r"\bnot \w+", "", text.lower())
            if "bye" in text:
                return "Goodbye."
            given = {slot: v for slot, each in VALUES.items() for v in each if v.lower() in text}
            if self.checking and given.items() <= self.order.items():
                if re.search(r"\b(yes|yeah|yep|sure|correct|right)\b", text):
                    reply = ending(self.order) if callable(ending) else ending
                    reply = reply.format(**self.order)
                    if asks_again:
                        self.order, self.checking = {}, False
                    return reply
                if re.search(r"\b(no|nope|cancel|stop|incorrect)\b", text) or not text.strip():
                    self.order = {}
            self.order |= given
            self.checking = len(self.order) == len(VALUES)
            if missing := [slot for slot in VALUES if slot not in self.order]:
                return f"Which {missing[0]}?"
            return "A {cake} cake from {shop}. Is that correct?".format(**self.order)

    return Bakery


def run(bot, config=BAKERY, **sections):
    return walla.run(config | sections, bot=bot, n=30, jobs=1)


def bugs(result):
    return {finding.kind for finding in result.bugs}


@pytest.mark.parametrize(
    "ending",
    [
        "Sorry, our system is down. Please try again later.",
        "Your {cake} cake from {shop} could not be ordered. Goodbye.",
        lambda order: "Sorry, the order failed." if order["shop"] == "Bath" else ORDERED,
    ],
)
def test_a_failure_after_the_last_yes_is_reported_as_that(ending):
    result = run(bakery(ending))
    assert result.exit_code == 1
    assert bugs(result) <= {"reported_error", "serves_nobody", "serves_few"}


def test_an_ending_that_tells_nothing_asks_for_one_line():
    bot = bakery("Much obliged. Goodbye.")
    result = run(bot)
    assert (result.exit_code, bugs(result)) == (2, set())
    line = tomllib.loads(result.unjudged.partition("[language.bot]: ")[2])
    assert line == {"Much obliged.": "done"}
    taught = run(bot, language={"bot": line})
    assert (taught.exit_code, taught.summary.success_rate) == (0, 1)


def test_an_ending_that_sounds_like_a_failure_is_never_offered_as_done():
    result = run(bakery("Your {cake} cake has been cancelled. Goodbye."))
    assert result.exit_code != 0
    assert not [phrase for phrase in result.not_understood if "done" in phrase.acts]


def test_an_ending_that_names_a_place_that_no_slot_lists_is_no_success():
    class Coach:
        city = None

        def respond(self, text):
            if self.city and "yes" in text.lower():
                return "Your seat is booked to Swindon. Goodbye."
            self.city = next((city for city in VALUES["shop"] if city in text), None)
            return f"To {self.city}, is that right?" if self.city else "Which city?"

    result = run(Coach, slots={"city": {"values": VALUES["shop"]}})
    assert result.exit_code != 0
    assert result.summary.success_rate == 0


def test_to_propose_the_same_order_again_is_no_bug():
    assert run(bakery(ORDERED)).exit_code == 0


@pytest.mark.parametrize(
    ("ending", "leak"),
    [
        ("Your {{cake}} cake is ordered from {shop}.", "{cake}"),
        (ORDERED + " Collect it on undefined.", "undefined"),
        ("Thanks, None! " + ORDERED, "None"),
        (ORDERED + " KeyError: 'oven'", "KeyError"),
    ],
)
def test_leaked_code_is_a_bug(ending, leak):
    result = run(bakery(ending))
    assert result.exit_code == 1
    assert f"Shows {leak} in a reply" in [finding.title for finding in result.bugs]


def test_a_secret_that_walla_hid_is_no_leak():
    assert find_leaks("Booked with ${API_KEY} for ${city}.") == ("${city}",)


def test_words_that_only_look_like_code_are_no_leak():
    assert run(bakery(ORDERED + " Extras: None. None of our cakes have nuts.")).exit_code == 0


class Guestbook:
    def __init__(self):
        self.asked, self.saved = False, None

    def keep(self, text):
        return text

    def respond(self, text):
        if self.saved:
            return "Goodbye."
        if not self.asked:
            self.asked = True
            return "What is your name?"
        self.saved = {"name": self.keep(text)}
        return self.ending()

    def ending(self):
        return f"Your seat is booked under the name {self.saved['name']}."


GUESTS = BAKERY | {"slots": {"name": {"kind": "text", "values": ["Ida Lund", "Zoë Park"]}}}


def test_a_whole_sentence_taken_for_a_name_is_advice_and_users_adapt():
    result = run(Guestbook, GUESTS)
    assert result.exit_code == 0
    assert result.summary.success_rate > 0.9
    assert [f for f in result.findings if f.title.startswith('Takes all of "My name is ')]


def saved(conversation):
    return conversation.bot.saved


def test_a_saved_value_that_the_user_never_gave_is_a_bug():
    class Mangling(Guestbook):
        def keep(self, text):
            return text.replace("ë", "?")

        def ending(self):
            return "Your seat is booked."

    hooks = {"result": f"{__name__}:saved"}
    [bug] = run(Mangling, GUESTS, hooks=hooks).bugs
    assert (bug.key, bug.dialogues > 5) == ("saved_ungiven:name", True)
    assert run(Guestbook, GUESTS, hooks=hooks).exit_code == 0


@pytest.mark.parametrize(
    ("kind", "truth", "stated", "wrong"),
    [
        ("choice", "020 7946 0018", "020 7946 0999", True),
        ("choice", "020 7946 0018", "+44 20 7946 0018", False),
        ("choice", "020 7946 0018", "7946-0018", False),
        ("choice", "CB2 1TN", "CB4 9XX", True),
        ("choice", "CB2 1TN", "cb21tn", False),
        ("choice", "12 Mill Road", "14 Mill Lane", False),
        ("choice", "cheap", "inexpensive", False),
        ("time", "14:00", "23:00", True),
        ("time", "14:00", "2:00", False),
        ("time", "14:00..16:00", "15:00", False),
        ("date", "2030-05-01", "2030-05-02", True),
    ],
)
def test_a_fact_outside_the_table_is_wrong_where_it_has_one_meaning(kind, truth, stated, wrong):
    ontology = Ontology(Domain(slots={"fact": Slot(kind=kind, values=[truth])}))
    values = (ontology.value("fact", each) for each in (truth, stated))
    assert ontology.contradicts("fact", *values) == wrong
