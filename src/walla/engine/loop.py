"""The loop in which a batch of dialogues advances."""

from contextlib import suppress

import numpy as np

from walla.bots.line import BEAT, FINISHED, HALT, Line, Stopped, Watch
from walla.channels.medium import Medium
from walla.dialogue.batch import Batch
from walla.dialogue.log import GOING, Log
from walla.dialogue.turns import Turns
from walla.engine.callers import Callers
from walla.engine.referee import Referee
from walla.arrays import Bools, Floats, Ints
from walla.state.outcomes import UNREACHABLE


def converse(callers: Callers, medium: Medium, line: Line, log: Log, watch: Watch) -> Batch:
    """Hold the log's dialogues to their ends."""
    loop = _Loop(callers, medium, line, log, watch)
    medium.begin(log)
    line.begin(log, watch)
    try:
        while loop.finished < len(log):
            loop.step()
    except Exception as error:
        cut = np.flatnonzero(~loop.ended[: loop.started])
        log.outcome[cut] = GOING
        with suppress(Stopped):  # The first cause is the one to report.
            line.hang_up(cut)
        if isinstance(error, Stopped):
            error.finished = _finished(log, loop.ended & (log.outcome != GOING), callers.scores())
        raise
    return log.batch(callers.scores())


class _Loop:
    def __init__(
        self, callers: Callers, medium: Medium, line: Line, log: Log, watch: Watch
    ) -> None:
        self.callers, self.medium, self.line, self.log = callers, medium, line, log
        self.pulse, self.referee = watch.pulse, Referee(callers, log)
        self.started = self.finished = 0
        self.ended = np.zeros(len(log), bool)

    def step(self) -> None:
        """Answer the rows whose bot has replied, and start as many as there is room for."""
        log, line, rows = self.log, self.line, self._receive()
        self.pulse[BEAT] += 1
        if self.pulse[HALT]:
            raise Stopped("Interrupted.")
        if self.started < (room := min(len(log), self.finished + line.capacity)):
            new, self.started = np.arange(self.started, room), room
            if self.callers.stage.opens:
                line.send(new, self.medium.opening(log, new))
            else:
                rows = np.concatenate([rows, self._hear(new, Turns.empty(len(new)))])
        if len(rows):
            said, heard = self.callers.speak(rows)
            log.turn[rows] += 1
            log.record("said", rows, said)
            log.record("heard", rows, heard)
            line.send(rows, self.medium.carry(log, rows, heard, self.callers.texts(rows)))

    def _receive(self) -> Ints:
        """Returns the rows that have had a reply, and go on."""
        log, (rows, replies, failed) = self.log, self.line.receive()
        if failed:
            self._hang_up(np.array(failed))
        if not len(rows):
            return rows
        errors = len(log.errors)
        turns = self.medium.understand(log, rows, replies)
        if len(log.errors) > errors:
            going = log.outcome[rows] == GOING
            self._hang_up(rows[~going], turns.take(np.flatnonzero(~going)))
            rows, turns = rows[going], turns.take(np.flatnonzero(going))
        log.record("bot", rows, turns)
        return self._hear(rows, turns)

    def _hear(self, rows: Ints, turns: Turns) -> Ints:
        outcomes = self.callers.hear(rows, turns)
        if not len(over := (outcomes != GOING).nonzero()[0]):
            return rows
        ended = rows[over]
        self.log.outcome[ended] = outcomes[over]
        self.medium.settle(self.log, ended)
        self._hang_up(ended, turns.take(over) if self.referee.needed else None)
        return rows.compress(outcomes == GOING)

    def _hang_up(self, rows: Ints, last: Turns | None = None) -> None:
        self.line.hang_up(rows)
        if last is not None and self.referee.needed:
            self.referee.review(rows, last)
        self.ended[rows] = True
        self.pulse[FINISHED] = self.finished = self.finished + len(rows)


def _finished(log: Log, whole: Bools, scores: Floats) -> list[Batch]:
    """The dialogues that `whole` marks, in unbroken ranges."""
    log.outcome[~whole] = UNREACHABLE  # A batch needs some outcome for those that are left out.
    batch, rows = log.batch(scores), np.flatnonzero(whole)
    ranges = np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1)
    return [batch.take(part) for part in ranges if len(part)]
