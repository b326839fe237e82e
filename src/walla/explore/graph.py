"""Which answers led from which prompt to which, worked out from the probes' transcripts."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import msgspec

from walla.dialogue.transcript import Dialogue
from walla.explore.answers import Answer, asks_yes_or_no, may_check_each_value
from walla.explore.replies import NO_REPLY, SILENT, START, Prompt, ReplyNamer, SeenReply

END: Prompt = ("", "end")  # Where a step leads that ends a task.


@dataclass(eq=False)
class Step:
    """One answer, and the bot's reply."""

    asked: SeenReply  # The question that stood. A rejection since then does not replace it.
    answer: Answer
    reply: SeenReply
    moved: bool = True  # The bot neither asked the same again nor turned the answer down.
    ends: bool = False  # The reply ends a task.

    @property
    def target(self) -> Prompt:
        return END if self.ends else self.reply.prompt


@dataclass
class Walk:
    """One probe dialogue."""

    dialogue: Dialogue
    opening: SeenReply
    steps: list[Step]

    @property
    def moves(self) -> list[Step]:
        return [step for step in self.steps if step.moved]

    def until_return(self) -> tuple[list[Step], bool]:
        """The steps up to the one that goes back to an earlier prompt, and whether one does.

        A bot may well use one yes-or-no question for several values, so that is no going back.
        """
        seen = {self.opening.prompt}
        first_menu = None if asks_yes_or_no(self.opening) else self.opening.parts.options or None
        for place, step in enumerate(self.steps):
            starts_again = step.reply.parts.options == first_menu and len(seen) > 2
            if step.moved and (step.reply.prompt in seen or starts_again):
                return self.steps[: place + 1], True
            if step.moved and not may_check_each_value(step.reply):
                seen.add(step.reply.prompt)
        return self.steps, False


class Graph:
    """Call `index` once the steps that end tasks are marked."""

    def __init__(self, namer: ReplyNamer, probes: Sequence[Dialogue]) -> None:
        self.namer = namer
        self.walks = [self._walk(probe) for probe in probes]
        self.rejections: set[Prompt] = set()
        for of_nonsense in (True, False):  # Those of other answers show once these are set aside.
            self.rejections |= self._find_rejections(of_nonsense=of_nonsense)
            for walk in self.walks:
                self._pass_over_rejections(walk)
        self.index()

    def index(self) -> None:
        self.steps: dict[Prompt, list[Step]] = defaultdict(list)  # By the prompt that they answer.
        self.examples: dict[Prompt, SeenReply] = {}  # In the order in which they were first met.
        self.earlier: dict[Prompt, set[Prompt]] = defaultdict(set)  # On some walk to each.
        for walk in self.walks:
            self.examples.setdefault(walk.opening.prompt, walk.opening)
            passed: list[Prompt] = []
            for step in walk.until_return()[0]:
                prompt = step.asked.prompt
                self.steps[prompt].append(step)
                self.earlier[prompt].update(each for each in passed if each != prompt)
                passed.append(prompt)
                if step.ends or step.answer.kind == "extras":
                    break
                if step.reply.prompt != SILENT:
                    self.examples.setdefault(step.reply.prompt, step.reply)
        self.has_ending = any(step.ends for steps in self.steps.values() for step in steps)
        # The prompts that show the first menu again, under another question.
        lasts = [(walk, steps[-1]) for walk in self.walks if (steps := walk.until_return()[0])]
        self._restarts = {
            last.reply.prompt
            for walk, last in lasts
            if last.moved
            and last.reply.parts.options
            and last.reply.parts.options == walk.opening.parts.options
            if walk.until_return()[1]
        } - {walk.opening.prompt for walk in self.walks}
        self._reach: dict[tuple[Prompt, Prompt], set[Prompt]] = {}

    def moves(self, prompt: Prompt) -> list[Step]:
        return [s for s in self.steps.get(prompt, []) if s.moved and s.answer.kind != "extras"]

    def taken(self, prompt: Prompt) -> list[Step]:
        """The moves from a prompt that lead on: towards an ending, if one is known."""
        moves = self.moves(prompt)
        onward = [step for step in moves if END in self.reach(step.target, prompt)]
        forward = [step for step in moves if step.target not in self.earlier[prompt]]
        return onward or forward or moves

    def reach(self, start: Prompt, origin: Prompt) -> set[Prompt]:
        """The prompts that can follow `start`, without going back to `origin` or one before it."""
        if (start, origin) not in self._reach:
            found, waiting = set[Prompt](), [start]
            back = {origin} | self.earlier[origin]
            if origin in self.examples and may_check_each_value(self.examples[origin]):
                back -= self._first_met_after(origin) | {origin}
            back |= self._restarts
            while waiting:
                if (prompt := waiting.pop()) not in found and prompt not in back:
                    found.add(prompt)
                    waiting += [step.target for step in self.moves(prompt)]
            self._reach[start, origin] = found
        return self._reach[start, origin]

    def tried(self, prompt: Prompt) -> list[Answer]:
        return [step.answer for step in self.steps.get(prompt, [])]

    def takes_nonsense(self, prompt: Prompt) -> bool:
        return any(step.answer.kind == "nonsense" for step in self.taken(prompt))

    def depth(self, prompt: Prompt) -> int:
        """Greater for prompts that come later."""
        return len(self.earlier[prompt] - self._first_met_after(prompt))

    def _first_met_after(self, prompt: Prompt) -> set[Prompt]:
        return {other for other in self.earlier[prompt] if prompt in self.earlier[other]}

    def _walk(self, probe: Dialogue) -> Walk:
        turns = probe.turns
        opening = self.namer.see(turns[0]) if turns and turns[0].speaker == "bot" else NO_REPLY
        opening = opening if opening.text else NO_REPLY
        steps, asked = [], opening
        for said, reply in itertools.pairwise(turns):
            if said.speaker == "user" and reply.speaker == "bot":
                answer, seen = msgspec.convert(said.notes["probe"], Answer), self.namer.see(reply)
                steps.append(Step(asked, answer, seen, moved=seen.prompt != asked.prompt))
                asked = seen
        if turns and turns[-1].speaker == "user":  # The bot crashed or hung. Once is enough.
            answer = msgspec.convert(turns[-1].notes["probe"], Answer)
            steps.append(Step(asked, answer, NO_REPLY._replace(prompt=SILENT), moved=False))
        return Walk(probe, opening, steps)

    def _find_rejections(self, *, of_nonsense: bool) -> set[Prompt]:
        moves = defaultdict[Prompt, list[Step]](list)
        for step in _plain_moves(self.walks):
            moves[step.asked.prompt].append(step)
        firsts = {walk.opening.prompt for walk in self.walks}
        # What follows one of the bot's own options is a step of its task, and so is its opening.
        chosen = (step for own in moves.values() for step in own if step.answer.kind == "option")
        steps = {step.reply.prompt for step in chosen} | firsts
        # A command to start again works alike at every prompt, so it tells none apart.
        for own in moves.values():
            own[:] = [s for s in own if s.answer.kind != "word" or s.reply.prompt not in firsts]
        going_back = {step for walk in self.walks for step in _to_earlier_prompts(walk)}
        return {
            step.reply.prompt
            for own in list(moves.values())
            for step in own
            if (step.answer.kind == "nonsense") == of_nonsense and step.reply.prompt not in steps
            if step not in going_back and _is_rejection(step, own, moves[step.reply.prompt])
        }

    def _pass_over_rejections(self, walk: Walk) -> None:
        asked = walk.opening
        for step in walk.steps:
            step.asked = asked
            step.moved = step.reply.prompt != asked.prompt
            step.moved &= step.reply.prompt not in self.rejections and bool(step.reply.text)
            if step.moved:
                asked = step.reply


def _is_rejection(step: Step, before: list[Step], after: list[Step]) -> bool:
    """Whether an answer that works at the prompt before a reply does the same after the reply.

    `before` and `after` are the moves from those two places.
    """
    own, kind = step.reply.prompt, step.answer.kind
    arrivals = [move.answer for move in before if move.reply.prompt == own]
    if any(answer.form == "option" and answer.kind != "value" for answer in arrivals):
        return False  # What follows one of the bot's own options is a step of its task.
    if kind == "nonsense" and step.reply.reads_as("reprompt") and not step.reply.requested:
        return step.reply.utterance.sure
    asked, reply = step.asked, step.reply
    only_after_yes = all(answer.kind in ("yes", "sentence") for answer in arrivals)
    if only_after_yes and asked.reads_as("confirm") and reply.reads_as("bye"):
        return False  # It ends the task, though the bot would take the same answers again.
    if asked.prompt != START and _asks_again_for_text(own, before, after):
        return True
    asks_for_another = any(reply.requested) and reply.requested != asked.requested
    if asks_for_another and (
        kind != "nonsense" or asked.prompt == START or asked.reads_as("greet")
    ):
        return False
    if kind != "nonsense" and reply.parts.options not in ((), asked.parts.options):
        return False
    results = {(move.answer.meaning, move.reply.prompt) for move in after}
    working = [
        move
        for move in before
        if (move.answer.meaning, move.reply.prompt) in results and move.answer.kind != "nonsense"
        if move.reply.prompt not in (own, step.asked.prompt)
    ]
    if kind == "nonsense" or any(move.answer.meaning == step.answer.meaning for move in working):
        return bool(working)
    if step.answer.name in asked.requested or reply.reads_as("offer"):
        return False
    # A bot that takes any value at any time also goes on alike from two prompts.
    typed = {move.reply.prompt for move in before if move.answer.kind == "value"}
    return bool(working) and len(typed) <= 2 and step.asked.prompt != START


def _asks_again_for_text(own: Prompt, before: list[Step], after: list[Step]) -> bool:
    """A prompt for free text may turn down a greeting or a yes, and then ask in other words."""

    def targets(moves: list[Step], *kinds: str) -> set[Prompt]:
        return {move.reply.prompt for move in moves if move.answer.kind in kinds}

    usual = targets(before, "nonsense") & targets(before, "value", "example")
    return own not in usual and not usual.isdisjoint(targets(after, "value", "example"))


def _to_earlier_prompts(walk: Walk) -> Iterator[Step]:
    seen = set[Prompt]()
    for step in walk.moves:
        if step.reply.prompt in seen:
            yield step
        seen.add(step.reply.prompt)


def _plain_moves(walks: Iterable[Walk]) -> Iterator[Step]:
    """Those made before anything that may have put the bot's questions out of order."""
    for walk in walks:
        for step in walk.moves:
            if step.answer.kind == "extras":
                break
            yield step
            if step.reply.prompt == walk.opening.prompt:
                break
