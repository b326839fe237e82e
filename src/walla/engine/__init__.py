"""Holding dialogues with a bot: the loop, the workers that run it, and whole runs.

A `RunContext` has all that a project's dialogues share. `loop` takes dialogues from their first
turn to their outcome. A `Supervisor` runs the loop in worker processes, and replaces a worker whose
bot hangs or dies. `simulate` fills a store, and `replay` plays given turns again:

    >>> import walla
    >>> from walla.demo import FLIGHTS
    >>> from walla.engine.context import RunContext
    >>> from walla.engine.runs import replay, simulate
    >>> from walla.engine.supervisor import Supervisor
    >>> with Supervisor(RunContext(walla.load_project(FLIGHTS))) as supervisor:
    ...     first = simulate(supervisor, n=1, out="flights")[0]
    ...     [again] = replay(supervisor, [first])
    >>> again.bot_turns == first.bot_turns
    True
"""
