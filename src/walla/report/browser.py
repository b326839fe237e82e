"""The dialogues on a page, as cards that can be filtered and searched."""

from collections.abc import Mapping, Sequence

from walla.analysis.assessment import Assessment
from walla.analysis.diagnosis.affected import Occurrence, occurrences
from walla.analysis.flow import Flow, is_failure
from walla.dialogue.transcript import Dialogue
from walla.errors import quoted
from walla.report.blocks import Block, Card, Code, Note, Transcript
from walla.report.cards import error_text, finding_label, goal_text, outcome_tone
from walla.report.endings import stop_label
from walla.report.turns import is_misheard
from walla.report.wording import clipped, counted, one_phrase

UNREAD = {"reading": "Walla was unsure of a reply"}  # A filter and its value.


def dialogue_cards(
    assessment: Assessment, flow: Flow, dialogues: Mapping[int, Dialogue],
    audio: Mapping[int, Mapping[int, bytes]],
) -> dict[int, Card]:  # fmt: skip
    """A card for each of the dialogues, by number."""
    store = assessment.store
    found = occurrences(store, assessment.sample, assessment.findings, dialogues)
    endings = flow.follow(list(dialogues.values()))
    cards = {}
    for (number, dialogue), (stop, ending) in zip(dialogues.items(), endings, strict=True):
        outcome = ending if flow.logged else dialogue.outcome
        tags = {
            "outcome": [outcome] if outcome else [],
            **_tags(dialogue, found[number]),
            "fails after": [stop_label(stop)] if stop and is_failure(ending) else [],
            "audio": ["with audio"] if number in audio else [],
        }
        blocks = _blocks(dialogue, found[number], audio.get(number, {}))
        blocks.append(Code(f"walla replay {quoted(store.path)} {number}"))
        named = [f"id {clipped(dialogue.id, 100)}"] if dialogue.id != str(number) else []
        length = counted(len(dialogue.user_turns), "turn")
        remark = " · ".join([f"#{number}", *named, *tags["population"], length, *tags["audio"]])
        tone = outcome_tone(outcome)
        cards[number] = Card(_title(dialogue), blocks, outcome or "", tone, remark, False, tags)
    return cards


def _tags(dialogue: Dialogue, found: Sequence[Occurrence]) -> dict[str, list[str]]:
    misheard = any(map(is_misheard, dialogue.user_turns))
    unread = not all(turn.sure for turn in dialogue.bot_turns)
    return {
        "finding": [finding_label(each.finding) for each in found],
        "population": [one_phrase(dialogue.population, 60)] if dialogue.population else [],
        "hearing": ["misheard" if misheard else "heard as said"],
        "reading": [UNREAD["reading"]] if unread else [],
    }


def _title(dialogue: Dialogue) -> str:
    """The user's first words, or where there are none, the goal."""
    words = " / ".join(turn.text for turn in dialogue.user_turns[:6] if turn.text)
    values = dialogue.goal.values.values() if dialogue.goal else ()
    return one_phrase(words or ", ".join(map(str, values)) or dialogue.id, 80)


def _blocks(
    dialogue: Dialogue, found: Sequence[Occurrence], audio: Mapping[int, bytes]
) -> list[Block]:
    blocks: list[Block] = [Note(f"Goal: {goal_text(dialogue)}")] if dialogue.goal else []
    if dialogue.task_outcomes:
        blocks.append(Note(f"Tasks: {', then '.join(dialogue.task_outcomes)}"))
    faults: dict[int, list[str]] = {}
    for finding, place in found:
        label = f"{finding.severity.capitalize()}: {clipped(finding.title)}"
        if place is None:
            blocks.append(Note(label))
        else:
            faults.setdefault(place, []).append(label)
    blocks.append(Transcript.of(dialogue, audio=audio, faults=faults))
    if dialogue.error:
        blocks.append(Code(error_text(dialogue)))
    return blocks
