"""Cutting a dialogue down to the fewest turns, then the fewest acts, that show the same fault."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from itertools import islice
from typing import NamedTuple

import msgspec

from walla.analysis.diagnosis.findings import Fault, until
from walla.analysis.diagnosis.replay import OutOfBudget, Replayer, answers_differ, faults_in
from walla.analysis.diagnosis.scripts import Script, scripted, size, smaller_scripts
from walla.channels.text import TextMedium
from walla.dialogue.acts import Act
from walla.dialogue.transcript import Dialogue, Utterance
from walla.engine.supervisor import Supervisor
from walla.errors import WallaError
from walla.language.bot_map import BotMap

AT_ONCE = 16  # Candidates in one batch.
REPHRASINGS = 6
REPEATS = 3  # Of the very same words, to tell a fault that comes by chance from one of wording.
_ASKING_AGAIN = ("ignored_value", "forgotten_value", "loop")
MOST_CASUALTIES = 6  # Replays that hang or kill the bot. Each costs real time.


class Shrunk(NamedTuple):
    dialogue: Dialogue
    recurs: bool  # The fault showed on replay; where it rests on meaning, in every rephrasing.
    flaky: bool
    leaks: bool = False  # It does not show in a process that has held no other dialogue.
    intermittent: bool = False  # The same words were also answered without the fault.


class Shrinker(Replayer):
    """Replays the example of a fault, to confirm it and to cut it down."""

    def __init__(self, supervisor: Supervisor, seed: int, allowance: int = 0) -> None:
        super().__init__(supervisor, seed, allowance)
        self.checker, self.ontology = supervisor.context.checker, supervisor.context.ontology
        self.last_casualty = supervisor.casualties + MOST_CASUALTIES

    def shrink(self, dialogue: Dialogue, fault: Fault) -> Shrunk:
        self.fault = fault
        shrunk = self._shrink(dialogue, fault)
        if not shrunk.recurs or self._shows_afresh(shrunk.dialogue):
            return shrunk
        # The shrunk dialogue may need the dialogues before it, where the whole one does not.
        if self._shows_afresh(dialogue):
            return Shrunk(dialogue, recurs=True, flaky=True)
        return Shrunk(dialogue, recurs=True, flaky=True, leaks=True)

    def _shows_afresh(self, dialogue: Dialogue) -> bool:
        """Whether the fault shows in a new process. True where that cannot be told."""
        bot = self.supervisor.context.config.bot
        if bot.url or bot.limited or self.checker.has_state or self.fault.kind == "hang":
            return True
        try:
            [(played, shown)] = self._play([dialogue], afresh=True)
        except (OutOfBudget, WallaError):  # A bot may hold something that no second one can have.
            return True
        return shown is not None or played.outcome in ("bot_error", "unreachable")

    def _shrink(self, dialogue: Dialogue, fault: Fault) -> Shrunk:
        [(again, shown)] = self._play([dialogue])
        if shown is None:
            intermittent = self._answered_well(dialogue, again)
            return Shrunk(dialogue, recurs=False, flaky=True, intermittent=intermittent)
        differs = answers_differ(dialogue, again, self.ontology)
        if not self.is_certain(shown, fault):
            repeats = self._play([dialogue] * REPEATS)
            intermittent = any(
                not faulty and self._answered_well(dialogue, played) for played, faulty in repeats
            )
            flaky = differs or intermittent
            return Shrunk(dialogue, recurs=False, flaky=flaky, intermittent=intermittent)
        if differs:
            return Shrunk(dialogue, recurs=True, flaky=True)

        # The last replay is held alone, in case the candidates of a batch affected each other.
        # Two more are kept for new processes.
        replays = REPHRASINGS + 4 if self.checker.rests_on_meaning(fault.kind) else 1
        reserve = (replays + 2) * (len(shown.user_turns) + 1)
        self.allowance -= reserve
        smallest = self._smallest(shown)
        self.allowance += reserve
        if smallest is not shown and self.supervisor.casualties < self.last_casualty:
            [(_, alone)] = self._play([smallest])
            if alone is None or not self.is_certain(alone, fault):
                return Shrunk(shown, recurs=True, flaky=alone is None)
        return Shrunk(smallest, recurs=True, flaky=False)

    def _answered_well(self, example: Dialogue, replayed: Dialogue) -> bool:
        """Whether a replay without the fault shows that the bot can deal with the example's words.

        It does not if it was cut short or was hard to read. Nor does it if the fault is asking
        again and the replay asked other questions, since a bare answer then meant something else.
        """
        turns = len(example.user_turns)
        if len(replayed.user_turns) < turns or replayed.outcome in ("bot_error", "unreachable"):
            return False
        if not all(turn.sure for turn in replayed.turns):
            return False
        if self.fault.kind in _ASKING_AGAIN:
            before, now = (until(each, max(turns - 1, 0)) for each in (example, replayed))
            if answers_differ(before, now, self.ontology):
                return False
        return answers_differ(example, replayed, self.ontology)

    def _smallest(self, best: Dialogue) -> Dialogue:
        tried: set[bytes] = set()
        candidates = self._untried(best, tried)
        slow = self.supervisor.casualties or self.supervisor.context.config.bot.is_external
        at_once = 1 if slow or self.allowance < 1000 else AT_ONCE
        while batch := list(islice(candidates, at_once)):
            try:
                showing = [shown for _, shown in self._play(batch) if shown]
            except OutOfBudget:
                break
            if showing:
                best = min(showing, key=lambda dialogue: size(dialogue.user_turns))
                candidates = self._untried(best, tried)
        return best

    def _untried(self, dialogue: Dialogue, tried: set[bytes]) -> Iterator[Dialogue]:
        script = dialogue.user_turns
        if self.checker.rests_on_meaning(self.fault.kind):
            # "Oslo" means nothing once the question before it is gone.
            script = [self._reworded(turn) for turn in script]
        for smaller in smaller_scripts(script):
            candidate = scripted(dialogue, [t if t.text else self._reworded(t) for t in smaller])
            if (mark := msgspec.json.encode(candidate)) not in tried:
                tried.add(mark)
                yield candidate

    def is_certain(self, dialogue: Dialogue, fault: Fault) -> bool:
        """Whether the fault at a dialogue's end is the bot's, and not a matter of wording."""
        self.fault = fault
        if not self.checker.rests_on_meaning(fault.kind):
            return True
        return self._survives_rephrasing(dialogue) and not self._misread_question(dialogue)

    def _misread_question(self, dialogue: Dialogue) -> bool:
        """Whether the bot, told all else, turns out to have the value that it seemed to ask for."""
        asked = {act.slot for act in dialogue.turns[-1].acts if act.name == "request"}
        if not (asked and dialogue.goal and self.fault.kind in _ASKING_AGAIN):
            return False
        task = max((turn.task for turn in dialogue.user_turns), default=0)
        goal = dialogue.goal.sequence[task]
        known = goal.values | goal.facts
        rest = [Act("inform", slot, value) for slot, value in known.items() if slot not in asked]
        probes = [self._reworded(Utterance("user", [act], task=task)) for act in rest]
        [(played, _)] = self._play([scripted(dialogue, dialogue.user_turns + probes)])
        later = [turn for turn in played.turns[len(dialogue.turns) :] if turn.speaker == "bot"]
        acts = [act for turn in later for act in turn.acts]
        return any(a.name == "done" or (a.name == "confirm" and a.slot in asked) for a in acts)

    def _survives_rephrasing(self, dialogue: Dialogue) -> bool:
        """Whether the fault stays when the turns that bear on it are put in other plain words."""
        script = dialogue.user_turns
        recent = len(script) - (3 if self.fault.kind == "loop" else 1)
        bearing = [
            k >= recent or any(act.slot == self.fault.cause for act in turn.received.acts)
            for k, turn in enumerate(script)
        ]
        scripts: list[Script] = [
            [
                self._reworded(t, way) if bears else t
                for t, bears in zip(script, bearing, strict=True)
            ]
            for way in range(REPHRASINGS)
        ]
        distinct = {msgspec.json.encode(script): script for script in scripts}
        played = self._play([scripted(dialogue, each) for each in distinct.values()])
        others = [replayed for replayed, shown in played if not shown]
        if any(all(turn.sure for turn in replayed.turns) for replayed in others):
            return False
        # Walla was unsure of the rest. Most must at least end as the example does.
        return 3 * sum(_ending(each) != _ending(dialogue) for each in others) <= len(played)

    def _reworded(self, turn: Utterance, way: int = 0) -> Utterance:
        """A turn in plain words. Where the medium has none to offer, it phrases the turn itself."""
        acts, medium = turn.received.acts, self.supervisor.context.medium
        ways = medium.rephrasings(acts) if hasattr(medium, "rephrasings") else []
        text = ways[way % len(ways)] if ways else None
        if isinstance(medium, TextMedium) and medium.mapped and _is_bare(acts, medium.mapped.map):
            text = turn.received.text
        notes = {} if turn.confidence is None else {"confidence": turn.confidence}
        return Utterance("user", acts, text, move=turn.move, task=turn.task, notes=notes)

    def _play(
        self, dialogues: Sequence[Dialogue], *, afresh: bool = False
    ) -> list[tuple[Dialogue, Dialogue | None]]:
        """Each replay, and the same cut short where the fault shows, if it does."""
        if self.supervisor.casualties >= self.last_casualty:
            raise OutOfBudget
        with self.supervisor.afresh() if afresh else nullcontext():
            played = self.play(dialogues)
        faults = [faults_in(dialogue, self.checker) for dialogue in played]
        return [
            (dialogue, until(dialogue, found[self.fault]) if self.fault in found else None)
            for dialogue, found in zip(played, faults, strict=True)
        ]


def _is_bare(acts: Sequence[Act], bot_map: BotMap) -> bool:
    """Whether a turn answers a prompt that takes no sentence, and so has only one wording."""
    if len(acts) != 1:
        return False
    [act] = acts
    kind = {"affirm": "confirmation", "deny": "confirmation", "task": "open"}.get(act.name)
    kind = "which_part" if act.name == "deny" and act.slot else kind
    return any(
        (prompt.takes in ("bare", "anything") or prompt.options)
        and (prompt.kind == kind if kind else act.slot == (prompt.slot or prompt.text))
        for prompt in bot_map.prompts
    )


def _ending(dialogue: Dialogue) -> set[Act]:
    return set(dialogue.turns[-1].acts) - {Act("reprompt")}
