"""The labelled corpora: small logs of our own, then the public files."""

import copy
import json
import random
from contextlib import suppress
from pathlib import Path

import log_samples as samples
import pytest

from walla import Act, Goal, WallaError
from walla.importers.corpus import import_corpus

MANGLINGS = 40


@pytest.fixture
def calls(write):
    def save(*names, **options):
        for name in names:
            for path, content in samples.dstc2_call(name, **options).items():
                write(f"dstc2/{path}", content)
        return "dstc2"

    return save


def test_dstc2_keeps_what_was_said_and_heard(calls, read, acts):
    [call] = read(calls("a"))
    assert acts(call) == [
        "request(area)",
        "inform(area=dontcare)",
        "canthelp(food=thai) canthelp(area=west)",
        "request(phone)",
    ]
    assert [(turn.heard, turn.heard_text) for turn in call.turns[1::2]] == [
        (None, None),
        ([Act("negate")], "no"),
    ]
    assert call.outcome == "gave_up"
    assert call.notes == {
        "caller": "c1", "manager": 1, "acoustic": 0, "verdict": False,
        "questionnaire": {"Understood?": "no"},
    }  # fmt: skip


def test_dstc2_goals_hold_what_only_their_text_says(calls, read):
    text = "It should serve thai food. If there is no such venue how about greek type of food."
    calls("a", goal=text)
    first, second = read(calls("b", goal="Don't go for the first venue."))
    assert first.goal == Goal({"food": "thai"}, fallback={"food": "greek"}, requests=["phone"])
    assert second.goal == Goal({"food": "greek"}, requests=["phone"], alternatives=True)


def test_dstc2_names_missing_and_broken_calls(calls, write):
    calls("good", "cut", "half", "other")
    write("dstc2/data/cut/log.json", '{"session-id": "cut", "tur')
    Path("dstc2/data/half/label.json").unlink()
    write("dstc2/x_train.flist", "\ufeffm/good\r\nm/cut\r\nm/half\r\nm/gone\r\n")
    result = import_corpus("dstc2", "corpus", split="train")
    assert [call.id for call in result.store] == ["good"]
    places = "\n".join(place for skipped in result.skipped for place in skipped.places)
    for named in ("cut/log.json", "half: its label.json", "x_train.flist:4: gone"):
        assert named in places
    with pytest.raises(WallaError, match="Did you mean 'train'"):
        import_corpus("dstc2", "other", split="trian")


def test_sgd_commits_the_values_of_its_call_and_marks_its_goals_as_inferred(write, acts):
    store = import_corpus(write("train/a.json", samples.SGD), "corpus", split="train").store
    assert acts(store[0]) == [
        "INFORM_INTENT(Sail)", "REQUEST(port)", "INFORM(port=Kiel)", "NOTIFY_SUCCESS(port=Kiel)",
    ]  # fmt: skip
    assert store[0].goal == Goal({"port": "Kiel"}, task="Sail")
    assert store.manifest.about["goals"] == "inferred"


def test_frames_without_acts_are_not_taken_for_silence(write, read):
    turns = [{"speaker": "USER", "utterance": "A hotel, please.", "frames": [{"actions": []}]}]
    with pytest.raises(WallaError, match=r"MultiWOZ 2\.2"):
        read(write("a.json", [samples.SGD[0] | {"turns": turns}]))


@pytest.mark.parametrize(("service", "of"), [(None, "hotel-"), ("hotel", "")])
def test_multiwoz_acts_and_goals_share_their_slots(service, of, write, read, acts):
    [dialogue] = read(write("val.json", samples.MULTIWOZ), service=service)
    assert acts(dialogue) == [
        f"Hotel-Inform({of}pricerange=dontcare) Hotel-Request({of}address)",
        f"Booking-Book({of}day=friday) general-bye",
    ]
    price = f"{of}pricerange"
    assert dialogue.goal == Goal(
        {price: "free"}, fallback={price: "cheap"}, requests=[f"{of}address"]
    )


def test_convlab_names_slots_after_their_domain_where_there_are_several(write, read, acts):
    files = [write(name, samples.CONVLAB) for name in ("dialogues.json", "dummy_data.json")]
    [dialogue] = read(*files)
    assert acts(dialogue) == ["inform(hotel-area=east)", "offer(hotel-name=The Inn)"]
    assert (dialogue.goal.fallback, dialogue.outcome) == ({"hotel-area": "west"}, "success")


def mangled(content, chance):
    """JSON with one part replaced or removed, or its bytes cut or changed."""
    if chance.random() < 0.25:
        data = json.dumps(content).encode()
        at = chance.randrange(len(data))
        return data[:at] + chance.choice([b"", b"\xff" + data[at:], b"[" * 9999, data[at + 1 :]])
    content, spots = copy.deepcopy(content), []

    def visit(part):
        if isinstance(part, dict | list):
            for key in part if isinstance(part, dict) else range(len(part)):
                spots.append((part, key))
                visit(part[key])

    visit(content)
    part, key = chance.choice(spots)
    part[key] = chance.choice([None, "", "x", 0, 1 << 70, 1.5, True, [], {}, [[]], {"a": []}])
    if chance.random() < 0.2:
        del part[key]
    return content


@pytest.mark.parametrize("format", samples.FILES)
def test_a_mangled_log_is_read_or_named_and_never_a_traceback(format, write):
    chance = random.Random(format)
    for attempt in range(MANGLINGS):
        files = dict(samples.FILES[format])
        victim = chance.choice(list(files))
        files[victim] = mangled(files[victim], chance)
        for name, content in files.items():
            write(f"logs/{name}", content)
        with suppress(WallaError):
            result = import_corpus("logs", f"corpus{attempt}")
            assert len(list(result.store)) == result.dialogues > 0


@pytest.mark.parametrize(
    ("name", "options", "dialogues", "turns", "goals"),
    [
        ("dstc2_traindev", {"split": "train"}, 1612, 11677, "assigned"),
        ("sgd_train", {"service": "Flights_1"}, 539, 4062, "inferred"),
        ("multiwoz21_val", {}, 999, 7365, "assigned"),
        ("convlab3_camrest", {}, 676, 2744, "assigned"),
        ("star_part", {"service": "trivia"}, 113, 1065, "inferred"),
        ("rasa_events", {}, 2, 5, "inferred"),
    ],
)
def test_public_corpora_import_whole(name, options, dialogues, turns, goals, corpus_file):
    result = import_corpus(corpus_file(f"{name}.tar.gz"), "corpus", **options)
    assert (result.dialogues, result.turns) == (dialogues, turns)
    assert sum(len(dialogue.user_turns) for dialogue in result.store) == turns
    assert result.store.manifest.about["goals"] == goals
    assert "broken records" not in [skipped.reason for skipped in result.skipped]


def test_star_keeps_what_was_shown_with_its_labels_and_queries(write, read):
    def event(agent, action, **more):
        return {"Agent": agent, "Action": action, **more}

    asked = [{"City": 'api.is_equal_to("Oslo")'}, {"Rain": "True"}, {"Heat": "api.is_at_most(9)"}]
    events = [
        event("UserGuide", "instruct", Text="Ask about the weather."),
        event("User", "utter", Text="Is it raining in Oslo?"),
        event("Wizard", "query", APIName="weather", Constraints=asked),
        event("KnowledgeBase", "return_item", Item={"Weather": "Rain"}),
        event("Wizard", "request_suggestions", Text="forecast"),
        event("Wizard", "pick_suggestion", Text="It is.", ActionLabel="weather_inform_forecast"),
        event("User", "utter", Text="Then a taxi"),
        event("Wizard", "query", APIName="ride", Constraints=[{"RequestType": '"Book"'}]),
        event("Wizard", "utter", Text="On its way."),
    ]
    scenario = {"Domains": [None], "WizardCapabilities": [{"Task": "ride"}, {"Task": "weather"}]}
    record = {"AnonymizedUserWorkerID": "u", "CompletionLevel": "Complete", "DialogueID": 7}
    [dialogue] = read(write("7.json", record | {"Events": events, "Scenario": scenario}))
    assert [(turn.text, turn.notes.get("action")) for turn in dialogue.turns] == [
        ("Is it raining in Oslo?", None), ("It is.", "weather_inform_forecast"),
        ("Then a taxi", None), ("On its way.", None),
    ]  # fmt: skip
    [call] = dialogue.turns[1].tool_calls
    assert (call.arguments["Heat"], call.result) == ("api.is_at_most(9)", {"Weather": "Rain"})
    assert dialogue.goal == Goal(
        {"City": "Oslo", "Rain": True}, "weather", then=[Goal(task="ride")]
    )
    assert dialogue.notes["tasks"] == ["ride", "weather"]
