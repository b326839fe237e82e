"""The parts of an outcome that the compiled judge cannot know: what the back end saved, and
whether a value that the bot resolved is the one that it was told."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from walla.bots.functions import load_comparisons
from walla.bots.line import Stopped
from walla.dialogue.acts import Act, Value
from walla.dialogue.codes import NO_VALUE, is_specific
from walla.dialogue.log import Log
from walla.state.commits import Commit
from walla.dialogue.turns import Turns
from walla.engine.callers import Callers
from walla.arrays import Ints
from walla.state.catalog import fits
from walla.state.outcomes import BOT_ERROR, SUCCESS, UNVERIFIED, WRONG_RESULT, judge


class Referee:
    """Has the last word on dialogues that have ended, and notes the evidence for the rules."""

    def __init__(self, callers: Callers, log: Log) -> None:
        self.callers, self.log, self.book = callers, log, log.book
        config, slots = callers.stage.config, self.book.domain.slots.values()
        self.needed = bool(config.hooks.result or config.bot.tools or any(s.same for s in slots))

    @cached_property
    def comparisons(self) -> dict[str, Callable[[Any, Any], object]]:
        return load_comparisons(self.callers.stage.project)

    def review(self, rows: Ints, turns: Turns) -> None:
        """`turns` are the bot's last."""
        log = self.log
        for row, acts in zip(rows.tolist(), self.book.decode(turns), strict=True):
            claims = [act for act in acts if act.name == "done"]
            saved: list[Commit] | None = log.notes.get(row, {}).get("saved")
            if saved and log.outcome[row] != BOT_ERROR:
                claims = self._judge_saved(row, claims, saved)
            if log.outcome[row] not in (SUCCESS, UNVERIFIED):
                continue
            unsaved = claims and saved == []
            if unsaved or "fault" in log.notes.get(row, {}) or not self._resolved(row, claims):
                log.outcome[row] = WRONG_RESULT

    def _judge_saved(self, row: int, claims: list[Act], saved: list[Commit]) -> list[Act]:
        """Returns the commit as the back end has it, with the bot's word for what it omits."""
        records = [act for commit in saved for act in commit.acts()]
        known = {act.slot for act in records}
        acts = records + [act for act in claims if act.slot not in known]
        turns, most = self.book.encode("bot", [acts]), self.callers.stage.config.run.max_turns
        [outcome] = judge(self.callers.minds, np.array([row]), turns, most, in_words=True)
        twice = len({commit.task for commit in saved}) < len(saved)
        self.log.outcome[row] = WRONG_RESULT if twice else outcome
        self.log.errors.pop(row, None)  # Words that Walla did not understand no longer matter.
        if claims and len(saved) == 1 and (unlike := self._unlike(row, claims, saved[0])):
            self.log.notes[row]["saved_otherwise"] = unlike
        return acts

    def _unlike(self, row: int, claims: list[Act], saved: Commit) -> dict[str, Value | None]:
        """What the bot announced, or else had confirmed, where it saved something else."""
        book, unlike = self.book, {}
        announced = {act.slot: book.value(act.slot, act.value) for act in claims}
        for slot, value in saved.values.items():
            held = self.callers.tracker.slots[row, book.slot[slot]]
            stated = announced.get(slot) or (int(held["value"]) if held["confirmed"] else NO_VALUE)
            kept = book.value(slot, value)
            if not (book.domain.slots[slot].resolved or fits(stated, kept, book.spans)):
                unlike[slot] = book.spelled(stated)
        return unlike

    def _resolved(self, row: int, commit: list[Act]) -> bool:
        """Whether each resolved value is the one that the user meant."""
        right = True
        for act in commit:
            if act.slot is None or act.value is None or act.slot not in self.comparisons:
                continue
            wanted = int(self.callers.minds.wishes[row, self.book.slot[act.slot]]["value"])
            told = self.book.spelled(wanted)
            if is_specific(wanted) and not self._same(act.slot, told, act.value):
                self.log.notes[row].setdefault("misresolved", {})[act.slot] = told
                right = False
        return right

    def _same(self, slot: str, told: Value | None, committed: Value) -> bool:
        try:
            return bool(self.comparisons[slot](told, committed))
        except Exception as error:
            problem = f"raised {error!r} on {told!r} and {committed!r}. Return False instead."
            source = self.callers.stage.project.source
            raise Stopped(str(source.error(("slots", slot, "same"), problem))) from error
