"""Tables of entities and goals, as people and spreadsheets save them."""

import json
from datetime import date, time
from pathlib import Path

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from walla import WallaError, load_project
from walla.tables.reader import read_table
from walla.users.given_goals import read_goals


def domain(text, name="rooms.csv", **slots):
    Path(name).write_bytes(text.encode())
    config = {"entities": {"file": name}, "slots": slots, "run": {"now": "2027-01-01T12:00:00"}}
    return load_project(config).domain


def column(cells, separator=";", **slot):
    rows = [f'R{n}{separator}"{cell}"' for n, cell in enumerate(cells.split("|"))]
    return domain("\n".join([f"name{separator}x", *rows]), x=slot).entities.columns["x"]


@pytest.mark.parametrize(
    ("kind", "cells", "values"),
    [
        ("date", "01/03/2027|14/03/2027", ["2027-03-01", "2027-03-14"]),
        ("date", "3/1/27|3/14/27|3/14/85", ["2027-03-01", "2027-03-14", "1985-03-14"]),
        ("date", "01.03.27|02.03.2027 00:00", ["2027-03-01", "2027-03-02"]),
        ("date", "46447|1-Mar-27|20270301|2027-03-01 00:00:00", ["2027-03-01"] * 4),
        ("date", "1/3|14/3..15/3|Tomorrow", ["March 1", "March 14..March 15", "Tomorrow"]),
        ("amount", "1.200,50 €|80|1.200", ["1200.50 €", "80", "1200"]),
        ("amount", "$1,200|$9.50|n/a|DontCare", ["$1200", "$9.50", None, "dontcare"]),
        ("number", "1\u202f200,5|2,0|1'300|\u22123", ["1200.5", "2", "1300", "-3"]),
        ("number", "1.2005E+03|0.30000000000000004|2.0|1,00,000", ["1200.5", "0.3", "2", "100000"]),
        ("time", "6:15|14:00:00|9.30|2:30 PM", ["06:15", "14:00", "09:30", "2:30 PM"]),
        ("choice", "1.0||2.0", ["1", None, "2"]),
        ("choice", "4.0|4.5| 01/02 ", ["4.0", "4.5", "01/02"]),
    ],
)
def test_a_column_shows_the_style_of_its_cells(kind, cells, values):
    assert column(cells, kind=kind) == values


def test_where_commas_separate_cells_they_are_not_the_decimal_mark():
    assert column("1,200|1,300", ",", kind="number") == ["1200", "1300"]
    assert column("1.200|80", ",", kind="number") == ["1.200", "80"]


def test_a_listed_value_keeps_its_type_and_spelling():
    assert column("2.0|OSLO|3", values=[2, "Oslo"]) == [2, "Oslo", "3"]
    assert column("Morning|14:00", kind="time", values=["morning"]) == ["morning", "14:00"]


def test_a_bot_that_repeats_a_cell_as_it_stands_means_its_value():
    found = domain("name;day\nA;01/03/2027\nB;14/03/2027", day={"kind": "date"})
    assert found.normalise("day", "01/03/2027") == "2027-03-01"


@pytest.mark.parametrize(
    ("kind", "cells", "message"),
    [
        ("date", "05/05/2027|01/03/2027", ":3: x: '01/03/2027' may be 2027-01-03 or 2027-03-01"),
        ("date", "14/03/2027|03/14/2027", ":2: x: '14/03/2027' and '03/14/2027' are in two styles"),
        ("date", "2027-02-30", ":2: x: '2027-02-30' is no date"),
        ("number", "80|1.200", ":3: x: '1.200' may be 1.2 or 1200"),
        ("number", "80|21 m²", ":3: x: '21 m²' is no number"),
        ("time", "9:00|2:30", ":3: x: '2:30' may be 02:30 or 14:30"),
        ("time", "0.25", ":2: x: '0.25' is no time"),
        ("choice", "a|#REF!", ":3: x: '#REF!' is what a spreadsheet left"),
        ("text", "4.11111E+15", ":2: x: '4.11111E+15' is what a spreadsheet left"),
    ],
)
def test_a_cell_that_is_unclear_is_refused_by_line(kind, cells, message):
    with pytest.raises(WallaError) as caught:
        column(cells, kind=kind)
    assert f"rooms.csv{message}" in str(caught.value)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.dates(date(1970, 1, 1), date(2068, 1, 1)), min_size=1, max_size=3),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d-%m-%Y", "%d-%b-%y", "%Y%m%d"]),
)
def test_dates_are_read_rightly_or_refused_and_only_where_they_could_be_others(days, style):
    cells = "|".join(day.strftime(style) for day in days)
    swappable = all(day.day <= 12 for day in days) and any(day.day != day.month for day in days)
    if swappable and style[:5] in ("%d/%m", "%m/%d", "%d-%m"):
        with pytest.raises(WallaError, match="may be"):
            column(cells, kind="date")
    else:
        assert column(cells, kind="date") == list(map(str, days))


ROWS = [{"name": "A", "price": "80"}, {"name": "B", "price": "95"}]


@pytest.mark.parametrize(
    "saved",
    [
        "Name,Price (EUR)\nA,80\nB,95",
        "name,price\n,[EUR]\nA,80\nName,Price\nB,95\nTotal,175\n",
        "| name | price |\n|---|--:|\n| A | 80 |\n| B | 95 |\n",
        "sep=;\rname;price;\rA;80;\rB;95;\r",
        json.dumps({"version": 1, "rooms": ROWS}, indent=1),
        "```json\n" + json.dumps(ROWS, indent=1) + "\n```\n",
        "\n".join(json.dumps(row, indent=1) for row in ROWS),
        "// Rooms\n" + "\n".join(json.dumps(row | {"size": float("nan")}) for row in ROWS),
    ],
)
def test_layouts(saved):
    assert domain(saved, price={}).entities.columns == {"name": ["A", "B"], "price": ["80", "95"]}


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        ('name,price\nA,"80\nB,"95"\nC,"70\nD,60\n', ":2: a quote is never closed"),
        ('name,price\nA,80\nB,"95', ":3: a quote is never closed"),
        ("name,pirce\nA,80\n", ": the column 'pirce' would not be read as 'price'"),
        ('[\n{"name": "A"},\n]', ":3: JSON is malformed: trailing comma"),
        ('[{"name": "A", "price": [1, 2]}]', ", item 1: price holds several values"),
    ],
)
def test_a_broken_table_is_refused_by_place(saved, message):
    with pytest.raises(WallaError, match=f"rooms.csv{message}"):
        domain(saved, price={"requestable": True})


def goals(text):
    slots = {"day": {"kind": "date"}, "nights": {"values": [1, 2], "optional": True}}
    Path("goals.csv").write_text(text)
    return read_goals(Path("goals.csv"), load_project({"slots": slots}).domain)


def test_a_slot_s_first_and_second_choices_are_one_column():
    [goal] = goals("Day;Fallback day;Nights\n01/03/2027;14/03/2027;2.0\n")
    assert (goal.values, goal.fallback) == (
        {"day": "2027-03-01", "nights": 2},
        {"day": "2027-03-14"},
    )


def test_only_a_goal_that_is_to_be_turned_down_may_hold_an_impossible_value():
    assert goals("day,expect\nFebruary 30,refused\n")[0].values == {"day": "February 30"}
    with pytest.raises(WallaError, match=r"goals\.csv:2: day: 'February 30' is no date"):
        goals("day,expect\nFebruary 30,done\n")


def test_a_misspelt_column_does_not_pass_for_a_fact():
    with pytest.raises(WallaError, match="'expected' would not be read as 'expect'"):
        goals("day,expected\ntoday,refused\n")


def test_a_workbook_gives_the_sheet_with_the_columns_and_its_cells_as_text():
    book = openpyxl.Workbook()
    book.active.append(["Room notes"])
    book.create_sheet("Old").append(["room", "price", "free", "from", "at"])
    book["Old"].sheet_state = "hidden"
    sheet = book.create_sheet("Rooms")
    for row in (
        [], ["Our rooms; all of them"], ["Room", "Price (EUR)", "Free", "From", "At"],
        ["Attic,\nwest", 0.1 + 0.2, True, date(2027, 3, 1), time(6, 15)], [101, 1200.0],
    ):  # fmt: skip
        sheet.append(row)
    book.save("rooms.xlsx")
    first = {"room": "Attic,\nwest", "price": "0.3", "free": "true", "from": "2027-03-01"}
    assert read_table(Path("rooms.xlsx"), ["room", "price", "free", "from", "at"]) == [
        ("rooms.xlsx:4", first | {"at": "06:15"}),
        ("rooms.xlsx:5", {"room": "101", "price": "1200"}),
    ]
    Path("cut.xlsx").write_bytes(Path("rooms.xlsx").read_bytes()[:900])
    with pytest.raises(WallaError, match=r"cut\.xlsx: cannot be read as a workbook"):
        read_table(Path("cut.xlsx"), ["room"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_excel_s_encodings_give_the_same_cells(encoding):
    Path("rooms.xls").write_bytes("room\tprice\r\nCafé “Süd”\t80 €\r\n".encode(encoding))
    assert read_table(Path("rooms.xls"), ["room", "price"]) == [
        ("rooms.xls:2", {"room": "Café “Süd”", "price": "80 €"})
    ]
