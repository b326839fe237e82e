"""Findings as cards, and the wording of goals and outcomes."""

from collections.abc import Mapping

from walla.analysis.diagnosis.findings import Finding
from walla.analysis.flow import FINISHED, NO_GOODBYE
from walla.dialogue.acts import UNJUDGED, Value
from walla.dialogue.goals import Goal
from walla.dialogue.transcript import Dialogue
from walla.report.blocks import Block, Card, Code, Link, Note, Tone, Transcript
from walla.report.experiments import origin, pair_of, replay_command
from walla.report.wording import clipped, counted, one_phrase
from walla.store.store import Store

_LONGEST_DETAIL = 4000
_UNSURE = (
    "Walla was unsure of a reply in the example, so the fault may be in its reading and not in "
    "the bot. Say what that reply means under [language.bot]."
)


def outcome_tone(outcome: str | None) -> Tone:
    tones: dict[str | None, Tone] = {"success": "good", None: "plain", FINISHED: "plain"}
    return "warn" if outcome in (*UNJUDGED, NO_GOODBYE) else tones.get(outcome, "bad")


def finding_label(finding: Finding) -> str:
    """What the filter for findings calls it."""
    return one_phrase(finding.title, 200)


def finding_card(
    finding: Finding, store: Store, *, badge: str = "", open: bool = True, on_page: int = 0
) -> Card:
    """`on_page` is how many of its dialogues the page's browser holds."""
    blocks: list[Block] = []
    detail = clipped(finding.detail.strip(), _LONGEST_DETAIL)
    is_traceback = "\n " in detail
    if detail and not is_traceback:
        blocks.append(Note(detail))
    if finding.flaky:
        blocks.append(Note("Flaky: the bot answered differently on replay.", "warn"))
    if warning := unsure_warning(finding):
        blocks.append(Note(warning, "warn"))
    blocks.append(pair_of(finding) if finding.control else _example(finding, store))
    if is_traceback:
        blocks.append(Code(detail))
    if on_page:
        some = "its" if on_page >= finding.dialogues else f"{on_page:,} of its"
        text = f"Read {some} {counted(finding.dialogues, 'dialogue')}"
        blocks.append(Note("", link=Link(text, {"finding": finding_label(finding)})))
    if command := replay_command(finding, store):
        blocks.append(Code(command))
    tone: Tone = "bad" if finding.severity == "bug" else "warn"
    title, hurt = clipped(finding.title), f"{clipped(finding.kind, 60)} · {_hurt(finding, store)}"
    return Card(title, blocks, badge or finding.severity, tone, hurt, open)


def finding_text(finding: Finding, store: Store) -> str:
    parts = [
        f"{clipped(finding.title)}: {_hurt(finding, store)}",
        *_example(finding, store).lines(),
    ]
    if finding.control:
        parts += ["Control:", *Transcript([turn.as_spoken() for turn in finding.control]).lines()]
    parts += [clipped(finding.detail, _LONGEST_DETAIL), unsure_warning(finding)]
    parts.append(replay_command(finding, store))
    return "\n".join(filter(None, parts))


def unsure_warning(finding: Finding) -> str:
    """For advice whose example Walla may have misread. No bug rests on such a reading."""
    unsure = any(turn.speaker == "bot" and not turn.sure for turn in finding.example)
    return _UNSURE if unsure and finding.severity == "advice" and not finding.control else ""


def _example(finding: Finding, store: Store) -> Transcript:
    turns = [turn.as_spoken() for turn in finding.example]
    return Transcript(turns, simulated=store.manifest.kind == "run")


def _hurt(finding: Finding, store: Store) -> str:
    if elsewhere := origin(finding):
        return elsewhere
    share = finding.dialogues / max(len(store), 1)
    return f"{counted(finding.dialogues, 'dialogue')}, {share:.{1 if share >= 0.001 else 3}%}"


def goal_text(dialogue: Dialogue) -> str:
    goals = dialogue.goal.sequence if dialogue.goal else []
    return clipped(". Then: ".join(map(_one_goal, goals)), 2000)


def _one_goal(goal: Goal) -> str:
    def pairs(values: Mapping[str, Value]) -> str:
        return ", ".join(f"{slot} = {value}" for slot, value in values.items())

    parts = [
        goal.task, pairs(goal.values), goal.facts and f"knows {pairs(goal.facts)}",
        goal.fallback and f"would settle for {pairs(goal.fallback)}",
        goal.requests and f"asks for {', '.join(goal.requests)}",
        goal.alternatives and "turns down the first offer",
        goal.expect and f"expects the ending {goal.expect}",
    ]  # fmt: skip
    return "; ".join(str(part) for part in parts if part)


def error_text(dialogue: Dialogue) -> str:
    """The end of a long traceback says most."""
    return (dialogue.error or "").strip()[-_LONGEST_DETAIL:]
