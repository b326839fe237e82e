"""A team's own logs, which nobody labelled."""

import csv
import io
import json
import re
import sqlite3
import tarfile
import zipfile
from contextlib import closing

import openpyxl
import pytest
from log_samples import CSV, chat, rasa_session

from walla import ToolCall, WallaError, diagnose
from walla.importers.corpus import import_corpus
from walla.importers.drafting import init
from walla.importers.exporting import export
from walla.importers.labels import Coverage

BOOKED = [
    "task(trip)", "request(city)", "inform(city=Oslo)", "confirm", "affirm",
    "done(task=trip) done(city=Oslo)",
]  # fmt: skip


def words(dialogues):
    return [[(turn.speaker, turn.text) for turn in dialogue.turns] for dialogue in dialogues]


def test_a_rasa_form_gives_its_acts_with_no_configuration(write, read, acts):
    [dialogue] = read(write("t.json", {"sender_id": "kim", "events": rasa_session()}))
    assert acts(dialogue) == BOOKED


def test_a_rasa_form_that_ends_on_a_no_commits_nothing(write, read, acts):
    [dialogue] = read(write("t.json", {"sender_id": "kim", "events": rasa_session(answer="deny")}))
    assert acts(dialogue)[-2] == "deny"
    assert "done" not in acts(dialogue)[-1]


def test_every_shape_of_rasa_log_gives_the_same_dialogues(write, read):
    events = {"kim": rasa_session() + rasa_session("Lyon"), "lee": rasa_session("Kiel")}
    trackers = [{"sender_id": sender, "events": own} for sender, own in events.items()]
    mixed = sorted((n, sender, e) for sender, own in events.items() for n, e in enumerate(own))
    rows = [(n, sender, e["event"], json.dumps(e)) for n, (_, sender, e) in enumerate(mixed)]
    columns = ("id", "sender_id", "type_name", "data")
    with closing(sqlite3.connect("my store?.db")) as store, store:
        store.execute(f"CREATE TABLE events ({', '.join(columns)})")
        store.executemany("INSERT INTO events VALUES (?, ?, ?, ?)", rows)
    with zipfile.ZipFile("store.zip", "w") as archive:
        archive.write("my store?.db")
    table = io.StringIO()
    csv.writer(table).writerows([columns, *reversed(rows)])
    expected = read(write("trackers.json", trackers))
    assert [dialogue.id for dialogue in expected] == ["kim", "kim/2", "lee"]
    for source in (
        "my store?.db",
        "store.zip",
        write("rows.csv", table.getvalue()),
        write("saved.csv", re.sub(r"(?m)^(\d+),", r"\1.0,", table.getvalue()).replace("_n", " N")),
        write("rows.jsonl", [dict(zip(columns, row, strict=True)) for row in rows]),
        write("broker.jsonl", [event | {"sender_id": sender} for _, sender, event in mixed]),
    ):
        assert read(source) == expected, source


@pytest.mark.parametrize(
    ("result", "tool", "expected"),
    [
        ('{"ok": true}', "book_trip", "done(task=book_trip) done(to=Oslo)"),
        ("Error: full", "book_trip", ""),
        ("[]", "search_trips", ""),
        ("Transfer successful", "transfer_to_human", "handoff"),
    ],
)
def test_only_a_committing_call_that_succeeded_is_done(result, tool, expected, write, read, acts):
    messages = chat(result=result, tool=tool)[:-1]
    [dialogue] = read(write("chats.jsonl", [{"messages": messages}]))
    assert acts(dialogue)[-1] == expected
    assert dialogue.turns[-1].notes["tools"] == [tool]
    assert dialogue.turns[-1].tool_calls == [ToolCall(tool, {"to": "Oslo"}, result)]


def test_the_team_s_sign_of_success_decides_whether_a_logged_call_commits(write, read, acts):
    chats = [{"messages": chat(result=f'{{"state": "{state}"}}')} for state in ("held", "final")]
    config = CONFIG | {"tools": {"book_trip": {"success": {"state": "final"}}}}
    held, final = read(write("chats.jsonl", chats), config=config)
    assert (acts(held)[-1], acts(final)[-1]) == ("", "done(city=Oslo)")


def test_every_shape_of_chat_gives_the_same_words_and_no_system_prompt(write, read):
    for source in (
        write("a.jsonl", [{"messages": chat()}]),
        write("b.jsonl", [chat(), chat()]),
        write("c.json", chat()),
        write("d.json", [{"traj": chat(), "reward": 1.0}]),
        write("e.jsonl", [message | {"session_id": s} for message in chat() for s in "xy"]),
    ):
        for said in words(read(source)):
            assert said == [("user", "To Oslo, please."), ("bot", "Your trip is booked.")], source
    assert [dialogue.id for dialogue in read("e.jsonl")] == ["x", "y"]
    assert read("d.json")[0].notes == {"reward": 1.0}


@pytest.mark.parametrize(
    "saved",
    [
        CSV,
        "\ufeff" + CSV.replace("\n", "\r\n"),
        "Export of May\n\nSession ID;Role ;MESSAGE\n1;Agent;Which city?\n;;\n"
        ";Customer;Łódź, please\n2;Customer;42\n",
        "time\tchat_id\tfrom\tbody\n2026-05-01 10:02\t1\tuser\tŁódź, please\n"
        "2026-05-01 10:01\t2\tuser\t42\n2026-05-01 10:00\t1\tbot\tWhich city?\n",
        'conversation_id,User Message,Bot Response\n1,,Which city?\n1,"Łódź, please",\n2,42,\n',
    ],
)
def test_transcripts_as_people_save_them(saved, write, read):
    assert words(read(write("t.csv", saved))) == [
        [("bot", "Which city?"), ("user", "Łódź, please")],
        [("user", "42")],
    ]


@pytest.mark.parametrize(
    "stamps",
    [
        "2.0|10.0|9.0",
        "2026-05-01T23:59:00+02:00|2026-05-01 22:02Z|2026-05-01 22:01",
        "01/05/2026 23:59|02/05/2026 00:02|02/05/2026 00:01",
        "5/1/26 11:59 PM|5/2/26 1:02 AM|5/2/26 12:01 AM",
        "31.05.2026 9:59:58|1.6.2026 10:00:00|1.6.2026 9:00:00",
        "30 Apr 2026 10:00|1 May 2026 10:00|May 1, 2026 9:00",
        "23:59:58|0:00:09|0:00:03",
        "46143,4|46143,6|46143,5",
    ],
)
def test_rows_are_put_in_order_however_their_times_are_saved(stamps, write, read):
    rows = [f"1;user;{text};{at}" for text, at in zip("acb", stamps.split("|"), strict=True)]
    [dialogue] = read(write("t.csv", "\n".join(["chat;from;text;timestamp", *rows])))
    assert [turn.text for turn in dialogue.turns] == ["a", "b", "c"]


def test_only_the_row_under_the_header_can_be_one_of_units(write, read):
    source = write("t.csv", "chat,user,bot\n-,(text),(text)\n1,Hi,Yes?\n,[image],[card]\n")
    assert [turn.text for turn in read(source)[0].turns] == ["Hi", "Yes?", "[image]", "[card]"]


def test_what_a_transcript_leaves_unclear_is_reported(write):
    rows = ["1,system,A secret.,1", "1,user,Hi,2", "1,assistant,Yes?,soon", "1.2E+15,user,Hi,1"]
    result = import_corpus(write("t.csv", "\n".join(["id,role,content,time", *rows])), "corpus")
    assert words(result.store) == [[("user", "Hi"), ("bot", "Yes?")]]
    reasons = [skipped.reason.split()[:3] for skipped in result.skipped]
    assert reasons == [["times", "that", "cannot"], ["rows", "of", "system"], ["broken", "records"]]


def test_a_long_list_of_messages_as_json_is_a_transcript(write, read):
    rows = [{"Chat ID": n // 500, "Speaker": "user", "Text": "yes", "at": [n]} for n in range(1000)]
    assert [len(dialogue.turns) for dialogue in read(write("t.json", {"rows": rows}))] == [500, 500]


def test_a_team_s_own_names_for_who_said_what(write, read):
    said = [("Customer", "Hi"), ("Agent", "Yes?")]
    own = [[{"sender": who, "text": text, "chat_id": n} for who, text in said] for n in (1, 2)]
    shared = [{"from": "human", "value": "Hi"}, {"from": "gpt", "value": "Yes?"}]
    for source in (
        write("a.jsonl", [{"sender": "kim", "messages": messages} for messages in own]),
        write("b.json", {"messages": [own[0][0], own[1][0], own[0][1], own[1][1]]}),
        write("c.json", [{"conversations": shared}] * 2),
    ):
        assert words(read(source)) == [[("user", "Hi"), ("bot", "Yes?")]] * 2, source


def test_chats_with_calls_in_their_content_keep_results_from_the_user(write, read, acts):
    call = {"type": "tool_use", "id": "1", "name": "book_trip", "input": {"to": "Oslo"}}
    messages = [
        {"role": "human", "content": "To Oslo, please."},
        {"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm."}, call]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "content": "ok"}]},
        {"role": "assistant", "content": [{"type": "text", "text": "Your trip is booked."}]},
    ]
    record = {"id": "a", "reward": "1", "cost": float("nan")}
    theirs = read(write("a.json", {"conversations": [record | {"messages": messages}]}))
    assert theirs == read(write("b.json", record | {"messages": chat(result="ok")}))
    assert (theirs[0].outcome, theirs[0].notes) == ("success", {"reward": "1"})


def test_an_unknown_speaker_costs_its_conversation_and_is_named(write):
    result = import_corpus(write("t.csv", CSV + "2,Kim,hello\n"), "corpus")
    assert [dialogue.id for dialogue in result.store] == ["1"]
    assert "t.csv:5 is 'Kim'" in result.skipped[0].places[0]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_transcript_in_one_of_excel_s_encodings(encoding, write, read):
    saved = "speaker;text\r\n" + "user;yes\r\n" * 9000 + "user;Zürich – 5 €\r\n"
    assert read(write("t.csv", saved.encode(encoding)))[0].turns[-1].text == "Zürich – 5 €"


def test_a_transcript_in_an_unknown_encoding_is_refused(write, read):
    with pytest.raises(WallaError, match=r"t\.csv: not UTF-8, UTF-16 or Windows-1252"):
        read(write("t.csv", "speaker,text\nuser,Ťuk?\n".encode("cp1250")))


def test_a_transcript_in_a_workbook_beside_one_that_is_none(write):
    for name, rows in {
        "chats": [["Chat", "Is bot", "Text"], [7, True, "Which\ncity?"], [None, False, 42]],
        "prices": [["room", "price"], ["Attic", 80]],
    }.items():
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(write(f"logs/{name}.xlsx", ""))
    result = import_corpus("logs", "corpus")
    assert words(result.store) == [[("bot", "Which\ncity?"), ("user", "42")]]
    assert (result.store[0].id, result.skipped[0].places) == ("7", ["logs/prices.xlsx"])


@pytest.mark.parametrize(
    "saved",
    [
        "inbound,text\nTrue,Hi\nFalse,Yes?",
        "is_bot,message\n0,Hi\n1,Yes?",
        "author,From customer,body\nK. L.,yes,Hi\nShop,no,Yes?",
        "speaker,is_agent,text\nuser,FALSE,Hi\nbot,FALSE,Yes?",
        '[{"isUser": true, "text": "Hi"}, {"isUser": false, "text": "Yes?"}]',
    ],
)
def test_the_speaker_may_be_a_true_or_false_column(saved, write, read):
    assert words(read(write("t", saved))) == [[("user", "Hi"), ("bot", "Yes?")]]


CONFIG = {
    "slots": {
        "city": {"values": ["Oslo", "Lyon"], "asked": ["Where to?"]},
        "day": {"kind": "date"},
    },
    "tasks": {"trip": {"slots": ["city"], "tool": "book_trip", "arguments": {"to": "city"}}},
}


def test_words_are_labelled_by_the_domain_and_coverage_is_counted(write, acts):
    rows = ["bot,Where to?", "user,Lyon please", "bot,Did you say Lyon?", "user,yes", "bot,Blorp."]
    source = write("t.csv", "\n".join(["speaker,text", *rows]))
    result = import_corpus(source, "corpus", config=CONFIG)
    [dialogue] = result.store
    assert acts(dialogue) == [
        "request(city)",
        "inform(city=Lyon)",
        "confirm(city=Lyon)",
        "affirm",
        "",
    ]
    assert [turn.sure for turn in dialogue.turns] == [True, True, True, True, False]
    assert all(turn.notes == {"automatic": True} for turn in dialogue.turns)
    assert result.coverage == {"user": Coverage(2, 2, 2), "bot": Coverage(3, 2, 2)}
    assert dialogue.goal.values == {"city": "Lyon"}
    assert result.store.manifest.about["goals"] == "inferred"


def test_a_tasks_tool_commits_it_and_a_claim_in_words_does_not(write, read, acts):
    chats = [{"messages": chat()}, {"messages": chat(result="Error: full")}]
    booked, claimed = read(write("chats.jsonl", chats), config=CONFIG)
    assert acts(booked) == ["inform(city=Oslo)", "done(city=Oslo)"]
    assert "done" not in acts(claimed)[-1]


def test_a_date_that_depends_on_the_day_of_the_chat_is_unsure(write, read):
    messages = chat()
    messages[1]["content"] = "To Oslo tomorrow"
    messages[2]["tool_calls"][0]["function"]["arguments"] = '{"to": "Oslo", "day": "2019-05-02"}'
    [dialogue] = read(write("chats.jsonl", [{"messages": messages}]), config=CONFIG)
    assert not dialogue.turns[0].sure


def test_what_rasa_missed_is_said_but_not_heard(write, read, acts):
    events = [e for e in rasa_session() if e.get("name") != "city"][:12]
    events[9]["parse_data"] = {"intent": {"name": "nlu_fallback"}}
    [dialogue] = read(write("t.json", {"sender_id": "kim", "events": events}), config=CONFIG)
    assert (acts(dialogue)[2], dialogue.turns[2].heard) == ("inform(city=Oslo)", [])


def test_lines_of_words_alone_are_labelled_once(write, read, acts):
    source = write("x.jsonl", [{"turns": [{"speaker": "user", "text": "Oslo"}]}])
    [labelled] = read(source, config=CONFIG)
    assert acts(labelled) == ["inform(city=Oslo)"]
    export("read", "again.jsonl")
    assert read("again.jsonl") == [labelled]


@pytest.mark.parametrize("drafted", [False, True])
def test_the_airline_chats_that_succeeded_show_no_bug(drafted, corpus_file, write):
    with tarfile.open(corpus_file("tau_bench_airline.tar.gz")) as archive:
        chats = json.load(archive.extractfile("tau_bench/gpt-4o-airline.json"))
    source = write("good.json", [chat for chat in chats if chat["reward"] == 1])
    store = import_corpus(source, "corpus", config=init(source).out if drafted else None).store
    assert len(store) == 84
    assert [
        finding.title for finding in diagnose(store).findings if finding.severity == "bug"
    ] == []
