"""Findings and dialogues as cards."""

from collections.abc import Mapping, Sequence

from walla.analysis.diagnosis.findings import Finding
from walla.dialogue.acts import UNJUDGED
from walla.store.store import Store
from walla.dialogue.transcript import Dialogue, Utterance
from walla.errors import quoted
from walla.report.blocks import Block, Card, Code, Note, Tone, Transcript
from walla.report.wording import clipped, counted, listed

_LONGEST_DETAIL = 4000


def outcome_tone(outcome: str | None) -> Tone:
    tones: dict[str | None, Tone] = {"success": "good", None: "plain"}
    return "warn" if outcome in UNJUDGED else tones.get(outcome, "bad")


def finding_card(finding: Finding, store: Store, *, badge: str = "", open: bool = True) -> Card:
    blocks: list[Block] = []
    if detail := clipped(finding.detail.strip(), _LONGEST_DETAIL):
        blocks.append(Code(detail) if "\n " in detail else Note(detail))
    if finding.flaky:
        blocks.append(Note("Flaky: the bot answered differently on replay.", "warn"))
    blocks.append(_example(finding))
    if command := _command(finding, store):
        blocks.append(Code(command))
    tone: Tone = "bad" if finding.severity == "bug" else "warn"
    title, hurt = clipped(finding.title), f"{clipped(finding.kind, 60)} · {_hurt(finding, store)}"
    return Card(title, blocks, badge or finding.severity, tone, hurt, open)


def finding_text(finding: Finding, store: Store) -> str:
    parts = [f"{clipped(finding.title)}: {_hurt(finding, store)}", *_example(finding).lines()]
    parts += [clipped(finding.detail, _LONGEST_DETAIL), _command(finding, store)]
    return "\n".join(filter(None, parts))


def _example(finding: Finding) -> Transcript:
    return Transcript([Utterance(turn.speaker, turn.acts, turn.text) for turn in finding.example])


def _hurt(finding: Finding, store: Store) -> str:
    share = finding.dialogues / max(len(store), 1)
    return f"{counted(finding.dialogues, 'dialogue')}, {share:.{1 if share >= 0.001 else 3}%}"


def _command(finding: Finding, store: Store) -> str:
    path = quoted(store.path)
    return "".join(f"walla replay {path} {number}" for number in finding.numbers[:1])


def goal_text(dialogue: Dialogue) -> str:
    return clipped(listed(dialogue.goal.acts())) if dialogue.goal else ""


def dialogue_card(
    number: int, dialogue: Dialogue, findings: Sequence[Finding], audio: Mapping[int, bytes]
) -> Card:
    users = [turn for turn in dialogue.turns if turn.speaker == "user"]
    misheard = any(map(Transcript.mishearing, users))
    blocks: list[Block] = [Note(f"Goal: {goal_text(dialogue)}")] if dialogue.goal else []
    blocks.append(Transcript(dialogue.turns, audio=audio))
    if dialogue.error:
        blocks.append(Code(dialogue.error[-_LONGEST_DETAIL:]))
    tags: dict[str, list[str]] = {
        "outcome": [dialogue.outcome] if dialogue.outcome else [],
        "population": [clipped(dialogue.population, 60)] if dialogue.population else [],
        "finding": [clipped(f.title, 80) for f in findings if number in f.numbers],
        "hearing": ["misheard" if misheard else "heard as said"],
        "audio": ["with audio"] if audio else [],
    }
    values = dialogue.goal.values.values() if dialogue.goal else ()
    opening = next((turn.text for turn in users if turn.text), "")
    title = clipped(", ".join(map(str, values)) or opening or dialogue.id, 120)
    remark = " · ".join(
        [f"#{number}", *tags["population"], counted(len(users), "turn"), *tags["audio"]]
    )
    tone = outcome_tone(dialogue.outcome)
    return Card(title, blocks, dialogue.outcome or "", tone, remark, open=False, tags=tags)
