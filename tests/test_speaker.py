import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_listener import LISTENER, SLOTS, context_after, listener

from walla import Act, WallaError
from walla.dialogue.acts import USER_ROLES
from walla.language.known import parse_acts
from walla.language.speaker import Speaker

# As a careless bot would look for them: anywhere in the text, even inside a word.
CUES = {
    "affirm": "yes|ok|right|correct|sure|fine",
    "deny": r"(?<!k)no|wrong",
    "help": "help",
    "repeat": "repeat|again",
    "restart": "start|reset",
    "bye": "bye",
    "alternatives": "else|another",
}
SOME_SLOTS, VALUES = [None, "seat", "day", "stranger"], [None, "dontcare", "aisle", 3, True]
TURNS = [
    ("request(seat)", "inform(seat=window)"),
    ("request(bags)", "inform(bags=2)"),
    ("request(bags)", "inform(bags=2), inform(adults=1), inform(origin=Nice)"),
    ("greet", "inform(origin=Oslo), inform(destination=Lyon), inform(time=14:00)"),
    ("request(seat)", "inform(seat=dontcare)"),
    ("request(seat)", "unknown(seat)"),
    ("confirm(seat=aisle)", "affirm"),
    ("confirm(seat=aisle)", "deny"),
    ("confirm(seat=aisle)", "deny, inform(seat=window), request(time)"),
    ("implicit_confirm(origin=Nice)", "deny(origin=Nice)"),
    ("offer(time=14:30), offer(time=16:00)", "select(time=16:00)"),
    ("offer(time=14:30)", "alternatives, inform(day=2031-03-07)"),
    *(("greet", name) for name in ("help", "repeat", "restart", "silence", "bye")),
]


def texts(own, prompt, turn, indirect=False):
    acts, context = (
        parse_acts(turn, "user", own.domain),
        context_after(prompt, speaker="bot", using=own),
    )
    speaker = Speaker(own)
    return {speaker.say(acts, context, draw * 7919, indirect)[0] for draw in range(200)}


@pytest.mark.parametrize(("prompt", "turn"), TURNS)
def test_plain_phrases_carry_their_own_cues_and_no_others(prompt, turn):
    own = listener()
    meant = set(map(str, parse_acts(turn, "user", own.domain)))
    for text in texts(own, prompt, turn):
        cued = {name for name, cue in CUES.items() if re.search(cue, text.lower())}
        assert cued == {name for name in CUES if name in turn}, text
        heard = own.user(text, context_after(prompt, speaker="bot")).acts
        assert set(map(str, heard)) == meant, text


def test_phrasing_varies_and_uses_examples_and_synonyms():
    own = listener(SLOTS | {"origin": SLOTS["origin"] | {"said": ["I'm in {} now."]}})
    assert texts(own, "greet", "inform(origin=Oslo)") == {"I'm in Oslo now"}
    answers = texts(own, "request(seat)", "inform(seat=aisle)")
    assert {"aisle", "corridor", "I'd like aisle"} < answers
    assert answers.isdisjoint(texts(own, "request(seat)", "inform(seat=aisle)", indirect=True))


@given(
    st.lists(st.builds(Act, *map(st.sampled_from, (USER_ROLES, SOME_SLOTS, VALUES))), max_size=4)
)
def test_any_mix_of_acts_can_be_said(acts):
    [text, *_] = Speaker(LISTENER).rephrasings(acts)
    assert text
    assert "{" not in text


def test_ranges():
    own = listener()
    assert "between 2 pm and 4:30 pm" in texts(own, "request(time)", "inform(time=14:00..16:30)")
    assert "4 pm or later" in texts(own, "request(time)", "inform(time=16:00..)")


def test_a_phrase_that_holds_one_of_the_domain_s_values_is_not_used():
    own = listener({"word": {"values": ["please", "thanks"]}})
    assert not any("please" in text for text in texts(own, "request(word)", "inform(word=thanks)"))


def test_rephrasings_are_distinct_and_start_with_the_value_as_listed():
    found = Speaker(listener()).rephrasings([Act("inform", "day", "2031-03-07")])
    assert len(set(found)) == 6
    assert "2031-03-07" in found[0]


def test_a_shared_value_is_plain_only_when_asked_for():
    speaker, turn = Speaker(listener()), [Act("inform", "adults", 2)]
    assert speaker.say(turn, context_after("request(adults)", speaker="bot"), 0) == ("2", True)
    assert speaker.say(turn, context_after("greet", speaker="bot"), 0) == ("2 adults", False)


@pytest.mark.parametrize(
    ("entry", "problem"),
    [
        ('[say]\nafirm = ["ja"]', "de.toml:2.*'affirm'"),
        ("[say]\naffirm = []", "at least one"),
        ('[say]\ndate = ["{tag}"]', "fields"),
        ('[bot]\ndone = ["(gebucht"]', "de.toml:2.*regular expression"),
    ],
)
def test_a_slip_in_a_phrasebook_is_named(tmp_path, entry, problem):
    (tmp_path / "de.toml").write_text(entry)
    with pytest.raises(WallaError, match=problem):
        listener(language={"phrasebook": "de.toml"})


@pytest.mark.parametrize(
    ("question", "turn", "opening"),
    [
        ("Would you like to change anything?", "affirm", "No"),
        ("Any corrections?", "affirm", "No"),
        ("Is anything wrong?", "deny, inform(seat=window)", "Yes"),
        ("Is that right, or is anything wrong?", "affirm", "Yes"),
        ("Would you like to cancel it?", "affirm", "Yes"),
    ],
)
def test_an_inverted_question_is_answered_and_heard_the_other_way_round(question, turn, opening):
    acts = parse_acts(turn, "user", LISTENER.domain)
    for draw in range(20):
        context = context_after("inform(seat=aisle)")
        LISTENER.bot(f"I have an aisle seat. {question}", context)
        text = Speaker(LISTENER).say(acts, context, draw * 7919)[0]
        assert text.startswith(opening)
        assert list(LISTENER.user(text, context).acts) == acts


def test_a_slot_that_is_named_by_a_verb_is_asked_for_by_a_noun():
    own = listener({"departs": {"values": ["9:00"]}})
    assert all("the departure time?" in text for text in texts(own, "greet", "request(departs)"))


DETAILS = {
    "name": {"values": ["Tom", "Ada Berg"]}, "phone": {"values": ["555 0100", "555 0199"]},
    "email": {"kind": "text"}, "address": {"kind": "text"}, "recipient_email": {"kind": "text"},
    "doctor_name": {"values": ["Lee", "Okafor"]}, "mobile": {"values": ["Pixel", "Galaxy"]},
}  # fmt: skip


@pytest.mark.parametrize("indirect", [False, True])
@pytest.mark.parametrize("asked", [False, True])
@pytest.mark.parametrize("slot", ["name", "phone", "email", "address", "recipient_email"])
def test_a_detail_is_stated_and_never_wished_for(slot, asked, indirect):
    own = listener(DETAILS)
    act, prompt = Act("inform", slot, own.domain.values(slot)[0]), f"request({slot})"
    prompt = prompt if asked else "greet"
    for text in texts(own, prompt, str(act), indirect):
        assert not re.search("make it|want|need|like|prefer|please|thinking", text.lower())
        assert ("my " in text.lower()) <= (slot != "recipient_email")
        assert own.user(text, context_after(prompt, speaker="bot", using=own)).acts == (act,), text


@pytest.mark.parametrize("turn", ["inform(doctor_name=Lee)", "inform(mobile=Pixel)"])
def test_a_choice_is_a_wish_whatever_its_slot_is_called(turn):
    said = texts(listener(DETAILS), "greet", turn)
    assert any(text.startswith("I'd like") for text in said)
    assert not any(text.startswith("My") for text in said)


def test_most_answers_are_the_value_alone():
    speaker, context = Speaker(LISTENER), context_after("request(seat)", speaker="bot")
    said = [speaker.say([Act("inform", "seat", "window")], context, k)[0] for k in range(100)]
    assert said.count("window") > 60


def test_the_unnamed_task_is_not_called_main():
    said = Speaker(LISTENER).rephrasings([Act("task", None, "main")])
    assert said
    assert not any("main" in text for text in said)


def test_another_language_gets_no_english_for_details(tmp_path):
    (tmp_path / "de.toml").write_text('[say]\nanswer = ["{} bitte"]\ninform = ["gern {}"]')
    own = listener(DETAILS, language={"phrasebook": "de.toml"})
    assert texts(own, "request(name)", "inform(name=Tom)") == {"Tom bitte", "Gern Tom"}
    assert texts(own, "greet", "inform(name=Tom)") == {"Gern Tom"}


@pytest.mark.parametrize(
    ("slot", "table", "pattern"),
    [
        ("email_address", {}, r".+@example\.\w+"),
        ("customerPhone", {}, r"\d{3} 555 01\d\d"),
        ("customer_id", {}, r"\d{6}"),
        ("city_name", {}, "Paris|Berlin|Madrid|London"),
        ("guest_name", {}, r"[A-Z]\w+ [A-Z]\w+"),
        ("q1", {"asked": ["What is your street address?"]}, ".* (Road|Street)|Calle .*"),
        ("day", {}, r"2031-03-\d\d"),
        ("age", {"kind": "number"}, r"[2-6]\d"),
        ("date_of_birth", {"kind": "date"}, r"19\d\d-.*"),
        ("room_number", {"kind": "number"}, r"[1-6]"),
    ],
)
def test_made_up_values_fit_their_slot(slot, table, pattern):
    values = listener({slot: {"kind": "text"} | table}).domain.values(slot)
    assert values
    assert all(re.fullmatch(pattern, str(value)) for value in values)
