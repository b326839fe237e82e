"""The loop in which a batch of dialogues advances."""

import numpy as np

from walla.bots.line import BEAT, FINISHED, Line, Watch
from walla.channels.medium import Medium
from walla.dialogue.batch import Batch
from walla.dialogue.log import GOING, Log
from walla.dialogue.turns import Turns
from walla.engine.callers import Callers
from walla.kernels import Ints


def converse(callers: Callers, medium: Medium, line: Line, log: Log, watch: Watch) -> Batch:
    """Hold the log's dialogues to their ends. Each step takes the rows whose bot has replied."""
    opens = callers.stage.config.bot.opens
    started = finished = 0

    def hang_up(rows: Ints) -> None:
        nonlocal finished
        line.hang_up(rows)
        watch.pulse[FINISHED] = finished = finished + len(rows)

    def answer(rows: Ints, turns: Turns) -> None:
        outcomes = callers.hear(rows, turns)
        if (over := outcomes != GOING).any():
            log.outcome[rows] = outcomes
            hang_up(rows[over])
            rows = rows[~over]
        if len(rows):
            said, heard = callers.speak(rows)
            log.turn[rows] += 1
            log.record("said", rows, said)
            log.record("heard", rows, heard)
            line.send(rows, medium.carry(log, rows, heard, callers.texts(rows)))

    medium.begin(log)
    line.begin(log, watch)
    while finished < len(log):
        watch.pulse[BEAT] += 1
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
                hang_up(rows[~going])
                rows, turns = rows[going], turns.take(np.flatnonzero(going))
            log.record("bot", rows, turns)
            answer(rows, turns)
    return log.batch(callers.scores())
