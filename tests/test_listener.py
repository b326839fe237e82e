from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import walla
from walla import Act, WallaError
from walla.language.context import Context
from walla.language.known import parse_acts
from walla.language.listener import Listener
from walla.language.reply import Reply

SLOTS = {
    "origin": {"values": ["Oslo", "Lyon", "St. Louis", "Nice"]},
    "destination": {"values": ["Oslo", "Lyon", "St. Louis", "Nice"]},
    "day": {"kind": "date"},
    "time": {"kind": "time"},
    "adults": {"values": [1, 2, 3]},
    "bags": {"values": [0, 1, 2]},
    "seat": {"values": ["aisle", "window"], "synonyms": {"aisle": ["corridor"]}},
    "insurance": {"values": [True, False]},
}
TRIP = "inform(origin=Oslo), inform(destination=Lyon)"
ALL = (
    f"{TRIP}, inform(day=2031-03-07), inform(time=19:30), inform(adults=2), inform(bags=1), "
    "inform(seat=aisle), inform(insurance=True)"
)


def listener(slots=SLOTS, **sections):
    config = {"slots": slots, "run": {"now": "2031-03-05T12:00:00"}} | sections
    return Listener.of(walla.load_project(config))


LISTENER = listener()


def context_after(*turns, speaker="user", using=LISTENER):
    context = Context()
    for turn in turns:
        note = context.user_said if speaker == "user" else context.bot_said
        note(parse_acts(turn, speaker, using.domain))
    return context


def shown(reading):
    return ", ".join(map(str, reading.acts)) + ("" if reading.sure else " ?")


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("When would you like to leave? Say a day.", "request(day) ?"),
        ("Lyon, lovely! Which day?", "implicit_confirm(destination=Lyon), request(day)"),
        (
            "What day, what time and how many adults?",
            "request(day), request(time), request(adults)",
        ),
        ("Aisle or window?", "request(seat)"),
        ("Seats:\n1. aisle\n2. window", "request(seat)"),
        ("<p>Do you want <b>insurance</b>?</p>", "request(insurance)"),
        ("What time suits you (e.g. 6pm)?", "request(time)"),
        ("Just tell me your origin. How many bags?", "request(bags)"),
        ("From St. Louis to Oslo?", "confirm(origin=St. Louis), confirm(destination=Oslo)"),
        ("Just to confirm, you leave from Oslo.", "confirm(origin=Oslo)"),
        ("Changed from Nice to Lyon. Day?", "implicit_confirm(destination=Lyon), request(day)"),
        ("Have a nice day! Bye.", "bye"),
        ("Oslo is confirmed. What time?", "implicit_confirm(origin=Oslo), request(time)"),
        ("We have 2:30 or 4. Which works?", "offer(time=14:30), offer(time=16:00)"),
        ("Sorry, there are no flights to Lyon.", "no_match(destination=Lyon)"),
        ("I didn't catch that. Which day?", "reprompt, request(day)"),
        ("Let me transfer you to a colleague.", "handoff"),
        ("I'm afraid I can't help with that.", "refuse"),
        ("Say 'bye' to leave.", "help"),
        ("What is your favourite dinosaur?", "request ?"),
        ("Zorp blarg.", " ?"),
        ("🙂", " ?"),
        (" \n", ""),
    ],
)
def test_a_bot_in_mid_dialogue(text, meaning):
    assert shown(LISTENER.bot(text, context_after(TRIP))) == meaning


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("Booked!", "done"),
        ("Done: Friday at 7:30, ref #2. Goodbye!", "done(day=2031-03-07), done(time=19:30), bye"),
        ("You're booked: 1 adult, two bags.", "done(adults=1), done(bags=2)"),
        ("Booked, corridor seat, no insurance.", "done(insurance=False), done(seat=aisle)"),
        ("Reserved. Boarding takes 3 minutes. Anything else?", "done"),
        ("It's booked. If you can't make it, call us.", "done"),
        ("Sorry, I couldn't book that.", "error"),
        ("Nothing has been booked yet. Which seat?", "request(seat)"),
        ("Thank you. Goodbye.", "bye"),
        ("Righty-ho.", " ?"),
    ],
)
def test_a_bot_after_a_yes(text, meaning):
    assert shown(LISTENER.bot(text, context_after(ALL, "affirm"))) == meaning


@pytest.mark.parametrize(
    "text", ["There is no insurance.", "Insurance is not available.", "We don't offer insurance."]
)
def test_a_no_answers_a_question_about_a_yes_or_no_slot(text):
    using = listener(SLOTS | {"insurance": {"values": [True, False], "requestable": True}})
    context = context_after(TRIP, "request(insurance)", using=using)
    assert shown(using.bot(text, context)) == "inform(insurance=False)"


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("The price is $44.", "inform(price=44)"),
        ("The price is $240 for two nights.", "inform(price)"),
        ("The price is about $120.", "inform(price)"),
        ("The price depends on your dates; a deposit of $50 applies.", "inform(price)"),
    ],
)
def test_only_a_plain_answer_is_held_against_the_table(text, meaning):
    Path("hotels.csv").write_text("name,area,price\nLuna,north,119.50\nOrso,south,50\n")
    slots = {"area": {}, "price": {"kind": "amount", "requestable": True}}
    using = listener(slots, entities={"file": "hotels.csv"})
    context = context_after("inform(area=north)", "request(price)", using=using)
    assert shown(using.bot(text, context)) == meaning


def test_versions_are_not_taken_for_numbers():
    using = listener({"version": {"values": ["3.1", "3.10"]}})
    context = context_after("inform(version=3.1)", using=using)
    assert shown(using.bot("Version 3.1, correct?", context)) == "confirm(version=3.1)"


def test_a_question_without_values_is_about_the_last_ones():
    context = context_after(TRIP)
    LISTENER.bot("To Nice?", context)
    context.user_said([Act("silence")])
    assert shown(LISTENER.bot("Is that right?", context)) == "confirm(destination=Nice)"
    context.user_said([Act("deny")])
    assert shown(LISTENER.bot("What should I change?", context)) == "request(destination)"


def test_a_value_from_one_goal_alone_is_found_and_not_remembered():
    own = listener({"name": {"kind": "text"}, "seat": SLOTS["seat"]})
    told = context_after("inform(name=Zoë 48213)", using=own)
    assert shown(own.bot("Zoë 48213, right?", told)) == "confirm(name=Zoë 48213)"
    assert shown(own.bot("Zoë 48213, right?", context_after("inform(seat=aisle)", using=own))) == (
        "confirm"
    )


@pytest.mark.parametrize(
    ("prompt", "text", "meaning"),
    [
        ("greet", "from Oslo to Lyon", "inform(origin=Oslo), inform(destination=Lyon)"),
        ("request(destination)", "Oslo", "inform(destination=Oslo)"),
        ("request(bags)", "two, with 3 adults", "inform(bags=2), inform(adults=3)"),
        ("request(day)", "tomorrow at 4", "inform(day=2031-03-06), inform(time=16:00)"),
        ("request(seat)", "I don't mind", "inform(seat=dontcare)"),
        ("request(insurance)", "no thanks", "inform(insurance=False)"),
        ("confirm(seat=aisle)", "nope, window", "deny, inform(seat=window)"),
        ("implicit_confirm(seat=aisle)", "not aisle", "deny(seat=aisle)"),
        ("confirm(seat=aisle)", "ok", "affirm"),
        ("offer(time=14:30), offer(time=16:00)", "4 pm please", "select(time=16:00)"),
        ("offer(time=14:30)", "which seat is it?", "request(seat)"),
        ("greet", "Oslo", "inform(origin=Oslo) ?"),
        ("greet", "my hovercraft is full of eels", " ?"),
    ],
)
def test_users(prompt, text, meaning):
    assert shown(LISTENER.user(text, context_after(prompt, speaker="bot"))) == meaning


def test_known_phrases_outrank_the_patterns():
    phrases = {
        "Beam {adults} up to {destination}?": "confirm",
        "Job {} is in the post": "done",
        "Qapla'!": "",
        "Which day?": "request(time)",
    }
    own = listener(language={"bot": phrases})
    for text, meaning in {
        "Qapla’! BEAM  9 up to Mars?": "confirm(adults=9), confirm(destination=Mars)",
        "Beam 123456 up to Mars?": "confirm(adults=123456), confirm(destination=Mars)",
        "To Lyon. Job X99 is in the post.": "done(destination=Lyon)",
        "Which day?": "request(time)",
    }.items():
        assert shown(own.bot(text, context_after(TRIP))) == meaning


@pytest.mark.parametrize(
    ("acts", "hint"), [("requets(day)", "'request'"), ("request(dya)", "'day'"), ("a b", "Write")]
)
def test_a_slip_in_a_known_phrase_is_named(acts, hint):
    with pytest.raises(WallaError, match=f"language.bot.Hm.*{hint}"):
        listener(language={"bot": {"Hm": acts}})


def test_certain_acts_outrank_words():
    def read(words_commit=True, **reply):
        context, full = context_after(ALL, "affirm"), Reply(["Booked: aisle."], **reply)
        return shown(LISTENER.reply(full, context, words_commit=words_commit))

    assert read(acts=[Act("done", "bags", 2)]) == "done(bags=2)"
    assert read(values={"seat": "window", "bags": 2}) == "done(seat=window), done(bags=2)"
    assert read(words_commit=False) == ""


@pytest.mark.parametrize(
    "unit", ["a ", "Oslo or ", "1", "<a ", "what , ", "(", "Beam x up to ", "?"]
)
def test_a_huge_reply_is_read_by_its_ends_and_never_surely(unit):
    own = listener(language={"bot": {"Beam {} up to {} and {} now": "done"}})
    reading = own.bot(unit * 1_000_000 + "\nHow many bags?", context_after(TRIP))
    assert not reading.sure
    assert Act("done") not in reading.acts


WORDS = ["Oslo", "from", "to", "or", "not", "2", "7:30", "May", "?", ".", ",", "@", "#", "\n"]
WORDS += ["booked", "which", "seat", "ไทย", "🙂", "(", ")", "and", "Nice", "confirm", "1)", "$"]


@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=4), max_size=14).map(" ".join))
def test_any_text_can_be_read_and_reads_the_same_twice(text):
    first, second = (LISTENER.bot(text, context_after(ALL)) for _ in range(2))
    assert first == second
    assert all(
        act.slot in (None, *SLOTS) for act in first.acts + LISTENER.user(text, Context()).acts
    )


SHOP = listener({
    "size": {"values": ["small", "large"]},
    "crust": {"values": ["thin", "thick"]},
    "day": {"values": ["Monday", "Sunday"]},
    "nights": {"values": [2, 3]},
    "film": {"values": ["Up", "Dune"]},
})  # fmt: skip
ORDER = (
    "inform(size=large), inform(crust=thick), inform(day=Sunday), inform(nights=3), "
    "inform(film=Dune)"
)


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("Your order has been placed! A small delivery fee applies.", "done"),
        ("Dune is booked. You'll get an email within 2 days.", "done(film=Dune)"),
        ("It's booked. Our phone lines reopen on Monday.", "done"),
        ("It's booked. We'll call you on Monday.", "done"),
        ("Booked. The kitchen makes only thin crust on Sunday.", "done(day=Sunday)"),
        ("Booked for Sunday. Lines reopen on Monday.", "done(day=Sunday)"),
        ("Booked for Sunday. Pick them up at the box office.", "done(day=Sunday)"),
        ("Booked for Sunday. Please choose a drink up front.", "done(day=Sunday)"),
        ("Your small pizza has been ordered.", "done(size=small)"),
        ("Booked!\nDay: Monday\nNights: 3", "done(day=Monday), done(nights=3)"),
        ("Booked! We'll see you on Monday.", "done(day=Monday)"),
        ("Done. Your small thick pizza should arrive soon.", "done(size=small), done(crust=thick)"),
    ],
)
def test_only_the_claim_and_its_recap_are_committed(text, meaning):
    assert shown(SHOP.bot(text, context_after(ORDER, "affirm", using=SHOP))) == meaning


@pytest.mark.parametrize(
    ("words", "certain"),
    [
        ("Thanks. We're seeing thin demand today.", False),
        ("Thanks, we're seeing thin demand today.", False),
        ("Great. Thin crust is our specialty.", False),
        ("Thanks. Please note that thin is off next week.", False),
        ("Thin is popular.", False),
        ("Okay, thin.", True),
        ("Ooh, thin!", True),
        ("Thin it is.", True),
        ("Great, I've put thin down for the crust.", True),
        ("So you want a thin pizza.", True),
    ],
)
def test_an_aside_is_no_certain_echo(words, certain):
    acts, sure = SHOP.bot(f"{words} Which day?", context_after("inform(crust=thick)", using=SHOP))
    assert (sure and Act("implicit_confirm", "crust", "thin") in acts) == certain


BANK = listener({
    "from_account": {"values": ["checking", "savings"]},
    "to_account": {"values": ["checking", "savings"]},
    "amount": {"values": ["50", "250"]},
    "day": {"values": ["Monday", "Sunday"]},
    "copies": {"values": [1, 2], "asked": ["How many copies?"]},
    "storage": {"values": [16, 256]},
    "rental": {"values": [4, 8], "asked": ["For how many hours?"]},
})  # fmt: skip
TRANSFER = (
    "inform(from_account=savings), inform(to_account=checking), inform(amount=250), "
    "inform(day=Sunday), inform(copies=1), inform(storage=256), inform(rental=4)"
)


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        (
            "Transfer complete. $250 has been moved from checking to checking.",
            "done(amount=250), done(from_account=checking), done(to_account=checking)",
        ),
        ("Done, I moved it from Monday to Sunday.", "done(day=Sunday)"),
        ("I've sent 250 dollars.", "done(amount=250)"),
        ("I've sent $50.", "done(amount=50)"),
        ("It's booked, with a fee of $2.", "done"),
        ("I've ordered the 256GB.", "done(storage=256)"),
        ("It's booked for 4 hours.", "done(rental=4)"),
    ],
)
def test_transfers_amounts_and_units(text, meaning):
    assert shown(BANK.bot(text, context_after(TRANSFER, "affirm", using=BANK))) == meaning


def test_replies_of_one_outline_keep_their_own_values():
    for adults, seat in ((1, "aisle"), (2, "window")):
        context = context_after()
        context.user_said([Act("inform", "adults", adults), Act("inform", "seat", "aisle")])
        context.user_said([Act("inform", "insurance", True)])
        text = f"So that is {adults} adults, {seat} seat, with insurance. Correct?"
        found = {act.slot: str(act.value) for act in LISTENER.words(text, context).acts}
        assert found == {"adults": str(adults), "seat": seat, "insurance": "True"}
