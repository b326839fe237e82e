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
from walla.kernels import Bools, Floats, Ints
from walla.state.outcomes import UNREACHABLE


def converse(callers: Callers, medium: Medium, line: Line, log: Log, watch: Watch) -> Batch:
    """Hold the log's dialogues to their ends. Each step takes the rows whose bot has replied."""
    opens, referee = callers.stage.config.bot.opens, Referee(callers, log)
    started = finished = 0
    ended = np.zeros(len(log), bool)

    def hang_up(rows: Ints, last: Turns | None = None) -> None:
        nonlocal finished
        line.hang_up(rows)
        if last is not None and referee.needed:
            referee.review(rows, last)
        ended[rows] = True
        watch.pulse[FINISHED] = finished = finished + len(rows)

    def answer(rows: Ints, turns: Turns) -> None:
        outcomes = callers.hear(rows, turns)
        if len(over := (outcomes != GOING).nonzero()[0]):
            log.outcome[rows] = outcomes
            medium.settle(log, rows[over])
            hang_up(rows[over], turns.take(over) if referee.needed else None)
            rows = rows[outcomes == GOING]
        if len(rows):
            said, heard = callers.speak(rows)
            log.turn[rows] += 1
            log.record("said", rows, said)
            log.record("heard", rows, heard)
            line.send(rows, medium.carry(log, rows, heard, callers.texts(rows)))

    def step() -> None:
        nonlocal started
        watch.pulse[BEAT] += 1
        if watch.pulse[HALT]:
            raise Stopped("Interrupted.")
        if started < (room := min(len(log), finished + line.capacity)):
            rows, started = np.arange(started, room), room
            if opens:
                line.send(rows, medium.opening(log, rows))
            else:
                answer(rows, Turns.empty(len(rows)))
        rows, replies, failed = line.receive()
        if failed:
            hang_up(np.array(failed))
        if len(rows):
            errors = len(log.errors)
            turns = medium.understand(log, rows, replies)
            if len(log.errors) > errors:
                going = log.outcome[rows] == GOING
                hang_up(rows[~going], turns.take(np.flatnonzero(~going)))
                rows, turns = rows[going], turns.take(np.flatnonzero(going))
            log.record("bot", rows, turns)
            answer(rows, turns)

    medium.begin(log)
    line.begin(log, watch)
    try:
        while finished < len(log):
            step()
    except Exception as error:
        cut = np.flatnonzero(~ended[:started])
        log.outcome[cut] = GOING
        with suppress(Stopped):  # The first cause is the one to report.
            line.hang_up(cut)
        if isinstance(error, Stopped):
            error.finished = _finished(log, ended & (log.outcome != GOING), callers.scores())
        raise
    return log.batch(callers.scores())


def _finished(log: Log, whole: Bools, scores: Floats) -> list[Batch]:
    """The dialogues that `whole` marks, in unbroken ranges."""
    log.outcome[~whole] = UNREACHABLE  # A batch needs some outcome for those that are left out.
    batch, rows = log.batch(scores), np.flatnonzero(whole)
    ranges = np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1)
    return [batch.take(part) for part in ranges if len(part)]
