"""The page that shows a bot's map, in the bot's own words."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from walla.analysis.diagnosis.findings import Finding
from walla.language.bot_map import ENDING, BotMap, MappedPrompt
from walla.report import blocks as b
from walla.report.page import Page

_KINDS = {
    "open": "Waits for a task",
    "confirmation": "Asks for confirmation",
    "which_part": "Asks what is wrong",
    "other": "Asks something outside the slots",
    "unknown": "No answer led on",
}
_TAKES = {
    "anything": "takes any text",
    "bare": "takes only a bare answer",
    "sentence": "takes an answer within a sentence",
    "extras": "also takes values that it did not ask for",
}


@dataclass
class Way:
    """Answers that lead to the same place."""

    answers: list[str]
    step: int  # The number of the step that they lead to.
    direction: str  # "next", "ahead" or "back".


@dataclass
class Step:
    number: int
    lines: list[str]  # The bot's words.
    remark: str
    tone: b.Tone
    ways: list[Way]


@dataclass
class Steps(b.Block):
    """Prompts from top to bottom, each with the answers that lead on from it."""

    steps: list[Step]


def map_page(bot_map: BotMap, findings: Sequence[Finding]) -> Page:
    blocks: list[b.Block] = []
    if bugs := [finding.title for finding in findings if finding.severity == "bug"]:
        blocks.append(b.Verdict("Bugs that were met. The run's report shows each.", "bad", bugs))
    blocks += [b.Heading("Prompts"), Steps(_steps(bot_map))]
    if rejections := [[p.text] for p in bot_map.prompts if p.kind == "rejection"]:
        blocks += [
            b.Heading("Rejections"),
            b.Table(["Said to an answer that it turns down"], rejections),
        ]
    remark = f"From {bot_map.calls:,} calls, which completed {bot_map.commits:,} tasks"
    return Page("Map of the bot", remark, blocks)


def _steps(bot_map: BotMap) -> list[Step]:
    order = _in_order(bot_map.prompts)
    numbers = {place: number for number, place in enumerate([*order, ENDING], 1)}
    steps = []
    for place in order:
        prompt, answers = bot_map.prompts[place], defaultdict[int, list[str]](list)
        for answer, target in prompt.leads_to.items():
            is_stray = prompt.takes == "anything" and prompt.slot and answer != f"{{{prompt.slot}}}"
            if target in numbers and not is_stray:
                answers[numbers[target]].append(answer)
        own = numbers[place]
        ways = [
            Way(words, to, "next" if to == own + 1 else "ahead" if to > own else "back")
            for to, words in answers.items()
        ]
        ways.sort(key=lambda way: way.direction == "next")
        tone: b.Tone = "warn" if prompt.kind == "unknown" else "plain"
        steps.append(
            Step(own, [prompt.text or "(The user speaks first.)"], _remark(prompt), tone, ways)
        )
    return [*steps, _ending(bot_map, numbers[ENDING])]


def _ending(bot_map: BotMap, number: int) -> Step:
    endings = [each for each in bot_map.templates.values() if each.role in ("done", "end")]
    lines = [ending.text for ending in endings]
    if not endings:
        return Step(number, ["(No ending was found.)"], "", "warn", [])
    if all(ending.role == "end" for ending in endings):
        return Step(
            number, lines, "Ends the task, but does not say whether it went well", "warn", []
        )
    return Step(number, lines, "Completes the task", "good", [])


def _in_order(prompts: list[MappedPrompt]) -> list[int]:
    """Each prompt before those that it leads to, with the prompts of one branch together."""
    seen, finished = {ENDING}, []

    def visit(place: int) -> None:
        if place not in seen and prompts[place].kind != "rejection":
            seen.add(place)
            for target in prompts[place].leads_to.values():
                visit(target)
            finished.append(place)

    order: list[int] = []
    for place in range(len(prompts)):
        visit(place)
        order, finished = [*order, *reversed(finished)], []
    return order


def _remark(prompt: MappedPrompt) -> str:
    if prompt.kind == "unknown":
        return _KINDS[prompt.kind]
    what = f"Asks for {prompt.slot}" if prompt.slot else _KINDS[prompt.kind]
    form = {"plain": "", "option": ", from its options"}.get(prompt.form, f", as {prompt.form}")
    return f"{what}{form}; {_TAKES[prompt.takes]}"
