"""Replies that are easy to misread, by kind."""

import doctest
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_listener import context_after, listener, shown

import walla.language
from walla import Act
from walla.language import leaks
from walla.language.classifier import shipped_classifier
from walla.language.known import KnownPhrases
from walla.language.leaks import find_leaks
from walla.language.sentence_types import ALIASES, EXAMPLES
from walla.language.suggestions import suggest_phrases

SLOTS = {
    "city": {"values": ["Ghent", "Turin"]},
    "day": {"values": ["Monday", "Friday"]},
    "time": {"kind": "time"},
    "guests": {"values": [2, 4]},
    "breakfast": {"values": [True, False]},
}
HOTEL = listener(SLOTS)
GIVEN = (
    "inform(city=Ghent), inform(day=Friday), inform(time=18:00), inform(guests=2), "
    "inform(breakfast=True)"
)


def read(text, *turns, using=HOTEL):
    return shown(using.bot(text, context_after(*turns, using=using)))


def test_the_examples_in_docstrings_hold():
    for module in (walla.language, leaks):
        failed, tried = doctest.testmod(module)
        assert tried > failed == 0


def test_the_model_knows_each_type_by_its_example():
    own = listener(SLOTS | {"size": {"values": ["small", "medium", "large"]}})
    found = {name: own.spans(text, context_after(using=own))[0] for name, text in EXAMPLES.items()}
    assert {name: span.label for name, span in found.items()} == {name: name for name in EXAMPLES}
    assert set(shipped_classifier().types(["ok"])) == set(EXAMPLES)
    assert set(own.phrasebook.bot) == {*EXAMPLES, *ALIASES} - {"unknown"}


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("Sorry, your booking request failed.", "error"),
        ("Whoops, that didn't go through. Would you like to try again?", "error"),
        ("All set! Error 503: the server is unavailable.", "error"),
        ("Your stay in Ghent could not be reserved. Bye.", "error, bye"),
        ("Your stay has been cancelled.", "error ?"),
        ("You're booked in {{ city }} on Friday.", "error"),
        ("Your room in None is booked.", "error"),
        ("I couldn't book that. How about Monday?", "no_match, offer(day=Monday)"),
        ("I'm afraid I can't book a stay in the past.", "refuse"),
        ("We can't take that booking because you are under 18. Anything else?", "refuse"),
        ("You're booked in Lisbon on Friday.", "done(city=Lisbon), done(day=Friday) ?"),
        ("You're booked in Ghent on Tuesday.", "done(city=Ghent), done(day=Tuesday)"),
        ("Booked! Your table is at 9 pm.", "done(time=21:00)"),
        ("It's confirmed, and we'll text you the door code by Monday.", "done"),
        ("Your room is reserved and we'll hold it until 8 pm.", "done"),
        ("Booked for Friday. There is no cancellation fee.", "done(day=Friday)"),
        ("You're booked for Friday! Which city would you like next?", "done(day=Friday)"),
        ("## Confirmed\n* **City:** Turin\n* **Guests:** 2", "done(city=Turin), done(guests=2)"),
        ("Su reserva en Ghent está confirmada.", "done(city=Ghent)"),
        ("Lo sentimos, no se pudo realizar la reserva.", "error"),
        ("Ihr Zimmer für vier Gäste ist gebucht.", "done(guests=4)"),
        ("Leider ist kein Zimmer mehr frei.", "no_match"),
    ],
)
def test_endings(text, meaning):
    assert read(text, GIVEN, "affirm") == meaning


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("Please tell me:\n1. the day\n2. the number of guests", "request(day), request(guests)"),
        ("Which day? And how many guests?", "request(day), request(guests)"),
        ("I need the day and the time. Could you send those?", "request(day), request(time)"),
        ("Would you like breakfast?", "request(breakfast)"),
        ("Shall I include breakfast?\nYes or No?", "request(breakfast)"),
        ("Do you need a cot?", "request ?"),
        ("Could you be more specific about the day?", "request(day)"),
        ("Guests:", "request(guests)"),
        ("ENTER DAY:", "request(day)"),
        ("Pick a day:\n- Monday\n- Friday", "request(day)"),
        ("Here's what I have:\n| City | Turin |\nIs that right?", "confirm(city=Turin)"),
        ("Sorry, I can't accept that city. Which city?", "reprompt, request(city) ?"),
        ("Vale, Ghent. ¿Para qué día?", "implicit_confirm(city=Ghent), request(day)"),
        ("Um wie viel Uhr möchten Sie kommen?", "request(time)"),
        ("Also Turin, ist das richtig?", "confirm(city=Turin)"),
    ],
)
def test_questions(text, meaning):
    assert read(text, "inform(city=Ghent)") == meaning


def test_a_request_to_confirm_is_no_commit():
    text = "Please confirm your reservation for 2 guests in Ghent."
    assert read(text, GIVEN) == "confirm(guests=2), confirm(city=Ghent)"


def test_a_cancellation_is_done_only_for_a_user_who_came_for_it():
    text, tasks = "Your booking has been cancelled.", {"book": {}, "cancel_stay": {}}
    own = listener(SLOTS, tasks={name: {"slots": ["city"]} for name in tasks})
    assert read(text, "task(cancel_stay), inform(city=Ghent)", "affirm", using=own) == "done"
    assert read(text, "task(book), inform(city=Ghent)", "affirm", using=own) == "error ?"
    context = context_after(GIVEN, using=HOTEL)
    HOTEL.bot("Shall I cancel your stay in Ghent?", context)
    HOTEL.user("yes", context)
    assert shown(HOTEL.bot(text, context)) == "done"


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("I've sent $50.", "done(amount=$50)"),
        ("I've sent fifty dollars.", "done(amount=$50)"),
        ("I've sent €50.", "done(amount=50 eur)"),
        ("Ich habe 50,00 € überwiesen.", "done(amount=50 eur)"),
        ("It's been sent, with a service charge of $2.", "done"),
        ("Sent! Your remaining balance is $310.", "done"),
    ],
)
def test_amounts(text, meaning):
    own = listener({"amount": {"kind": "amount", "values": ["$50", "$200"]}})
    assert read(text, "inform(amount=$50)", "affirm", using=own) == meaning


def test_a_date_in_either_order_agrees_with_the_user():
    own = listener({"day": {"kind": "date"}})
    for text in ("So 03/04/2031, right?", "So 04/03/2031, right?"):
        assert read(text, "inform(day=2031-04-03)", using=own) == "confirm(day=2031-04-03)"


@pytest.mark.parametrize(
    ("slot", "text", "meaning"),
    [
        ("price", "It costs $44.", "inform(price=44)"),
        ("price", "The price is $950 a night.", "inform(price=950)"),
        ("price", "The price is $950 with breakfast.", "inform(price)"),
        ("price", "The price is $95. There's no resort fee.", "inform(price=95)"),
        ("phone", "The phone number is 020 7946 0999.", "inform(phone=020 7946 0999)"),
        ("phone", "The phone number is +44 20-7946-0101.", "inform(phone=020 7946 0101)"),
        ("postcode", "The postcode is ZZ9 9ZZ.", "inform(postcode=zz9 9zz)"),
        ("checkin", "The checkin is at 11 pm.", "inform(checkin=23:00)"),
    ],
)
def test_a_fact_is_read_though_the_table_lacks_it(slot, text, meaning):
    Path("inns.csv").write_text(
        "name,area,price,phone,postcode,checkin\n"
        "Luna,north,95,020 7946 0101,AB1 2CD,14:00\nOrso,south,50,020 7946 0102,EF3 4GH,15:00\n"
    )
    facts = {name: {"requestable": True} for name in ("price", "phone", "postcode", "checkin")}
    own = listener({"area": {}} | facts, entities={"file": "inns.csv"})
    assert read(text, "inform(area=north)", f"request({slot})", using=own) == meaning


def test_spans_point_into_the_text_as_it_came():
    text = "**Great**,  TURIN it is!\n<p>It's for two guests &amp; costs nothing. Which day?</p>"
    spans = HOTEL.spans(text, context_after("inform(city=Turin)", using=HOTEL))
    values = [(text[s.start : s.end], s.label, s.value) for s in spans if s.value is not None]
    assert values == [("TURIN", "city", "Turin"), ("two", "guests", 2)]
    assert (text[spans[-1].start : spans[-1].end], spans[-1].label) == ("Which day?", "ask")


def test_confidence_falls_as_words_grow_strange():
    texts = ("Your room is booked.", "Your room is frobbed.")
    clear, strange = (HOTEL.words(t, context_after(GIVEN, "affirm", using=HOTEL)) for t in texts)
    assert clear.confidence > 0.95
    assert not strange.sure


def test_a_typed_placeholder_takes_only_its_kind():
    own = listener(SLOTS, language={"bot": {"Zorp {time}?": "confirm"}})
    assert read("Zorp six pm?", GIVEN, using=own) == "confirm(time=six pm)"
    assert "time" not in read("Zorp blarg?", GIVEN, using=own)


def test_one_suggested_line_serves_all_variants():
    replies = [
        "Zorp Ghent blarg 6 pm for Ada King, AB12 (3 May).",
        "Zorp Turin blarg 7:30 for Omar Haddad, Z9 (June 12th).",
    ]
    first, second = (suggest_phrases(text, [], HOTEL) for text in replies)
    assert list(first) == list(second) == ["Zorp {city} blarg {time} for {}, {} ({})."]


PARTS = ["Zorp", "Ghent", "6 pm", "2", "<b>", "</p>", "**", "\n", "- ", ".", "?", "!", "{x}", "🙂"]
PARTS += ["Dr. Who", "it’s", "$5.50", "a@b.org", ":", "(", "ß", "1.", "twenty two", "¿", ",", "|"]


@given(st.lists(st.sampled_from(PARTS), max_size=10).map(" ".join))
def test_a_suggested_phrase_matches_its_reply_when_pasted(words):
    text = f"Blarg {words}"
    phrases = suggest_phrases(text, [], HOTEL)
    assert phrases
    for phrase in phrases:
        known = KnownPhrases([(phrase, [Act("handoff")])], HOTEL.domain)
        assert known.take(text)[0] == [Act("handoff")]


@pytest.mark.parametrize(
    ("text", "leak"),
    [
        ("Hello {{ user.name }}!", "{{ user.name }}"),
        ("Your total is ${total}.", "${total}"),
        ("Booked for %s.", "%s"),
        ("Dear [FIRST_NAME], welcome.", "[FIRST_NAME]"),
        ("You fly to None on Friday.", "None"),
        ("The price is $nan.", "nan"),
        ("Your seat: undefined", "undefined"),
        ("Options: [object Object]", "[object Object]"),
        ("KeyError: 'city'", "KeyError"),
        ("oops\n    at book (/srv/app.js:10:3)", "at book (/srv/app.js:10:3)"),
        ("Allergies: None", None),
        ("None of those are free, and it is none of my business.", None),
        ("Small, large or None?", None),
        ("Save 20%, or 5%s of the time.", None),
        ("Write `{name}` in your template.", None),
        ('{"status": "ok"} [Yes] [NO]', None),
        ("The voucher is null and void. Hello Nan! It comes with nan bread.", None),
        ("Der Betrag ist null.", None),
    ],
)
def test_leaks(text, leak):
    assert next(iter(find_leaks(text)), None) == leak
