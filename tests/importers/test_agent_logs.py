"""Logs of language-model agents, in each provider's or framework's shape.

Each file in `logs` is one made-up chat, written or validated by that shape's own library. The
traces come from real instrumentation, and keep only their `gen_ai` attributes.
"""

import copy
import json
import random
from pathlib import Path

import pytest

from walla import ToolCall, WallaError
from walla.dialogue.transcript import TokenUse
from walla.importers.corpus import import_corpus

LOGS = Path(__file__).parent / "logs"
WORDS = ["To Oslo, please.", "Your trip is booked.", "Thanks.", "You are welcome."]
EACH_CALL = [TokenUse(20, 4), TokenUse(10, 2)]
ASK = {"role": "user", "content": "To Oslo, please."}
OSLO = {"to": "Oslo"}


def words(dialogue):
    return [turn.text for turn in dialogue.turns]


@pytest.mark.parametrize(
    ("name", "tokens"),
    [
        ("bedrock", [None, None]),
        ("gemini", [None, None]),
        ("vercel_ui", [None, None]),
        ("vercel_model", [None, None]),
        ("responses", [None, TokenUse(10, 2)]),
        ("langchain_dumpd", EACH_CALL),
        ("langchain_to_dict", EACH_CALL),
        ("langchain_model_dump", EACH_CALL),
        ("otel_openai", EACH_CALL),
        ("otel_pydantic_ai", EACH_CALL),
    ],
)
def test_every_library_s_log_gives_the_same_dialogue(name, tokens, read, acts):
    [dialogue] = read(LOGS / f"{name}.json")
    assert words(dialogue) == WORDS
    [call] = dialogue.turns[1].tool_calls
    assert (call.name, call.arguments) == ("book_trip", OSLO)
    assert call.result in ({"ok": True}, '{"ok": true}')
    assert acts(dialogue)[1] == "done(task=book_trip) done(to=Oslo)"
    assert [turn.token_use for turn in dialogue.bot_turns] == tokens
    assert "secret" not in repr(dialogue)


def bot(*parts, **more):
    return {"role": "assistant", "content": list(parts), **more}


@pytest.mark.parametrize(
    "messages",
    [
        [
            bot({"type": "tool_use", "id": "1", "name": "book", "input": OSLO}),
            {"role": "user", "content": [
                {"type": "tool_result", "tool_use_id": "1", "content": "Hm", "is_error": True}
            ]},
        ],
        [
            bot({"toolUse": {"toolUseId": "1", "name": "book", "input": OSLO}}),
            {"role": "user", "content": [
                {"toolResult": {"toolUseId": "1", "content": [{"text": "Hm"}], "status": "error"}}
            ]},
        ],
        [bot({"type": "tool-book", "state": "output-error", "input": OSLO, "errorText": "Hm"})],
        [
            bot({"type": "tool-call", "toolCallId": "1", "toolName": "book", "input": OSLO}),
            {"role": "tool", "content": [{
                "type": "tool-result", "toolCallId": "1",
                "output": {"type": "error-text", "value": "Hm"},
            }]},
        ],
        [
            {"type": "ai", "content": "", "tool_calls": [{"name": "book", "args": OSLO}]},
            {"type": "tool", "content": "Hm", "tool_call_id": "1", "status": "error"},
        ],
        [{"type": "mcp_call", "name": "book", "arguments": '{"to": "Oslo"}', "error": "Hm"}],
    ],
)  # fmt: skip
def test_a_call_that_its_log_marks_as_failed_commits_nothing(messages, write, read):
    [dialogue] = read(write("x.json", {"messages": [ASK, *messages]}))
    _, reply = dialogue.turns
    assert (reply.tool_calls, reply.acts) == ([ToolCall("book", OSLO, {"error": "Hm"})], [])


def test_results_find_their_calls_in_any_order_and_a_call_may_have_none(write, read):
    calls = [{"function_call": {"name": name, "args": {}}, "text": None} for name in "abc"]
    results = [{"function_response": {"name": name, "response": {"n": name}}} for name in "ba"]
    contents = [{"parts": [{"text": "Hi"}]}, {"role": "model", "parts": calls}, {"parts": results}]
    [dialogue] = read(write("x.json", {"contents": contents}))
    assert [call.result for call in dialogue.turns[1].tool_calls] == [{"n": "a"}, {"n": "b"}, None]


CALL = json.dumps({"name": "book", "arguments": OSLO})
TAGGED_RESULT = '<tool_response>\n{"name": "book", "content": "ok"}\n</tool_response>'


@pytest.mark.parametrize(
    "exchange",
    [
        [("function_call", CALL), ("observation", "ok")],
        [("gpt", f"<tool_call>\n{CALL}\n</tool_call>"), ("tool", TAGGED_RESULT)],
    ],
)
def test_sharegpt_function_calls(exchange, write, read):
    said = [("human", WORDS[0]), *exchange, ("gpt", WORDS[1])]
    messages = [{"from": role, "value": value} for role, value in said]
    [dialogue] = read(write("x.json", [{"conversations": messages, "system": "A secret."}]))
    assert (words(dialogue), dialogue.notes) == (WORDS[:2], {})
    assert dialogue.turns[1].tool_calls == [ToolCall("book", OSLO, "ok")]


@pytest.mark.parametrize(
    "messages",
    [
        [{"role": "user", "said": "Hi"}],
        [{"role": "user", "content": None, "said": "Hi"}],
        [{"role": "user", "content": [{"kind": "words", "words": "Hi"}]}],
        [ASK, {"role": "assistant", "content": {"answer": "Yes?"}}],
        [ASK, {"role": "assistant", "answer": "Yes?"}],
    ],
)
def test_a_record_whose_words_cannot_be_found_is_skipped_and_counted(messages, write):
    result = import_corpus(write("x.jsonl", [{"messages": m} for m in ([ASK], messages)]), "corpus")
    [skipped] = result.skipped
    assert (result.dialogues, skipped.reason) == (1, "records whose words cannot be found")
    assert skipped.places[0].startswith("x.jsonl:2: ")


def test_tau2_results_leave_out_the_user_s_own_tools(write, read):
    def calling(role, name):
        call = {"id": name, "name": name, "arguments": OSLO, "requestor": role}
        usage = {"prompt_tokens": 10, "completion_tokens": 2}
        return [
            {"role": role, "content": None, "tool_calls": [call], "usage": usage},
            {"role": "tool", "id": name, "content": "ok", "requestor": role, "error": False},
        ]

    messages = [*calling("user", "reboot"), ASK, *calling("assistant", "book")]
    runs = [
        {"id": end, "task_id": "7", "termination_reason": end, "messages": messages}
        | {"reward_info": {"reward": reward}}
        for end, reward in (("user_stop", 1.0), ("agent_stop", 0.0), ("max_steps", 0.0))
    ]
    info = {"git_commit": "abc", "user_info": {}}
    found = read(write("results.json", {"info": info, "tasks": [], "simulations": runs}))
    assert [dialogue.outcome for dialogue in found] == ["success", "wrong_result", "turn_limit"]
    _, reply = found[0].turns
    assert (reply.tool_calls, reply.token_use) == ([ToolCall("book", OSLO, "ok")], TokenUse(10, 2))
    assert read(write("one.json", runs[0])) == found[:1]


def test_a_bot_framework_transcript_keeps_cards_and_options(write, read):
    [dialogue] = read(LOGS / "bot_framework.json")
    assert words(dialogue) == [
        "A trip", "Where to?\n[Oslo] [Lyon]", "Oslo", "Which class?\n[First]", "1",
    ]  # fmt: skip
    assert [turn.options for turn in dialogue.bot_turns] == [["Oslo", "Lyon"], ["First"]]
    text = (LOGS / "bot_framework.json").read_text().replace(',"role":"user"', "")
    assert read(write("a.transcript", text)) == [dialogue]
    with pytest.raises(WallaError, match="nothing says who sent"):
        read(write("a.transcript", text.replace(',"role":"bot"', "")))


def spans(name):
    export = json.loads((LOGS / f"{name}.json").read_text())
    return export["resourceSpans"][0]["scopeSpans"][0]["spans"]


def exports(spans):
    return [{"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]} for span in spans]


def test_spans_of_chats_that_overlap_are_told_apart_in_any_order(write, read):
    other = json.loads(json.dumps(spans("otel_openai")).replace("Oslo", "Lyon"))
    found = read(write("traces.jsonl", exports([*spans("otel_openai"), *other][::-1])))
    assert sorted(map(words, found)) == [["To Lyon, please.", *WORDS[1:]], WORDS]


def test_a_call_to_a_guardrail_is_no_turn_of_the_conversation(write):
    side = copy.deepcopy(spans("otel_pydantic_ai")[0])
    side = json.loads(json.dumps(side).replace("To Oslo, please.", "Is this request safe?"))
    source = write("traces.jsonl", exports([side, *spans("otel_pydantic_ai")]))
    result = import_corpus(source, "corpus")
    assert (list(map(words, result.store)), result.skipped[0].count) == ([WORDS], 1)


def test_traces_without_their_messages_say_what_is_missing(read):
    with pytest.raises(WallaError, match=r"without gen_ai\.input\.messages.*: 3"):
        read(LOGS / "otel_no_content.json")


def places(data):
    """Each list or object in JSON data, with each of its keys."""
    for key in range(len(data)) if isinstance(data, list) else data:
        yield data, key
        if isinstance(data[key], list | dict):
            yield from places(data[key])


@pytest.mark.parametrize("path", sorted(LOGS.iterdir()), ids=lambda path: path.stem)
def test_a_value_of_the_wrong_type_costs_only_its_record(path, write):
    rng, lines = random.Random(0), []
    for _ in range(60):
        lines.append(json.loads(path.read_text()))
        holder, key = rng.choice(list(places(lines[-1])))
        holder[key] = rng.choice([None, 7, 10**30, "", "x", [], [[1]], {}, {"type": []}, [{}]])
    good = write("good.json", [ASK])
    store = import_corpus([good, write("x.jsonl", lines)], "corpus").store
    assert words(next(iter(store))) == WORDS[:1]
