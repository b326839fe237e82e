from datetime import date, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from walla.dialogue import kinds
from walla.dialogue.domain import Domain, Slot
from walla.language.phrasebook import english
from walla.language.spoken import spoken

NOW = datetime(2031, 3, 5, 12)  # A Wednesday.


@pytest.mark.parametrize(
    ("kind", "normal", "spellings"),
    [
        ("date", "2031-03-06", ["tomorrow", "Thursday", "March 6th", "6 Mar", "the 6th", "3/6"]),
        ("date", "2031-03-14", ["next Friday", "Friday, March 14", "14/3/2031", "14.3.2031"]),
        ("date", "2032-03-01", ["March 1", "2032-03-01T09:00:00"]),
        ("date", "2031-03-19", ["in two weeks", "in 14 days"]),
        ("time", "19:30", ["7:30 pm", "7.30pm", "half past seven in the evening", "19:30:00"]),
        ("time", "14:30", ["2:30", "two thirty p.m."]),
        ("time", "00:00", ["midnight", "12 am"]),
        ("time", "07:45", ["quarter to 8", "07:45"]),
        ("number", "1205", [1205, 1205.0, "1,205", "one thousand two hundred and five"]),
        ("amount", "49.5", ["$49.50", "49.5 euros", "USD 49.50", 49.5]),
        ("number", "22", ["twenty-two", "veintidós", "zweiundzwanzig"]),
        ("date", "2031-03-06", ["mañana", "jueves", "6 de marzo de 2031", "Donnerstag, 6. März"]),
        ("time", "19:30", ["19.30 Uhr", "siete y media de la tarde", "7:30 Uhr abends"]),
        ("amount", "1200.5", ["1.200,50 €", "$1,200.50"]),
        ("time", "14:00..16:00", ["2pm..4pm", "14:00 .. 16:00"]),
        ("date", "february 30", ["February  30"]),
        ("number", "dontcare", ["dontcare"]),
    ],
)
def test_spellings_of_one_value_compare_equal(kind, normal, spellings):
    assert {kinds.normalise(kind, spelling, NOW) for spelling in spellings} == {normal}


def test_currencies_differ_where_a_slot_names_its_own():
    slots = {"named": Slot(values=["$50", "$9"]), "bare": Slot(kind="amount", values=[50])}
    normalise = Domain(slots=slots, now=NOW).normalise
    assert {normalise("named", value) for value in ("$50", 50, "fifty dollars")} == {"50"}
    assert {normalise("named", value) for value in ("€50", "50 euros")} == {"50 eur"}
    assert normalise("bare", "€50") == "50"


def test_spans():
    assert kinds.span("time", "14:00..16:30") == (840, 990)
    assert kinds.span("amount", "..200") == (float("-inf"), 200)
    assert [kinds.span("number", text) for text in ("nan", "..", "many")] == [None] * 3
    assert kinds.span("choice", "2") is None


@given(st.integers(-40, 500), st.integers(0, 1439), st.integers(0, 30), st.booleans())
def test_whatever_is_said_of_a_value_reads_back_as_it(days, minutes, number, indirect):
    values = {
        "date": str(date(2031, 3, 5) + timedelta(days)),
        "time": f"{minutes // 60:02}:{minutes % 60:02}",
        "number": str(number),
    }
    domain = Domain(slots={kind: Slot(kind=kind) for kind in values}, now=NOW)
    for kind, value in values.items():
        ways = spoken(kind, value, domain, english(), indirect=indirect)
        assert {domain.normalise(kind, way) for way in ways} == {value}


@given(st.sampled_from(kinds.ORDERED), st.text("0123456789:./-, $apmthe", max_size=12))
def test_any_text_normalises_once_and_for_all(kind, text):
    normal = kinds.normalise(kind, text, NOW)
    kinds.span(kind, normal)
    assert kinds.normalise(kind, normal, NOW) == normal


@pytest.mark.parametrize(
    ("values", "given", "alike"),
    [
        (["yes", "no"], True, True),
        ([True, False], 1, True),
        ([True, False], "Yes", True),
        ([1, 0], True, True),
        (["12.50", "n/a", "3"], 12.5, True),
        (["06:15", "18:30"], "06:15:00", True),
        (["2031-03-04", "2031-12-31"], "2031-03-04T23:30:00-05:00", True),
        (["yes", "no"], False, False),
        (["007", "12"], 7, False),
        (["1.10", "1.1"], 1.1, False),
        (["6:15", "14:00"], "18:15", False),
    ],
)
def test_a_choice_is_compared_as_what_its_values_plainly_are(values, given, alike):
    domain = Domain(slots={"slot": Slot(values=values)}, now=NOW)
    assert (domain.normalise("slot", given) == domain.normalise("slot", values[0])) == alike
