"""Running jobs in workers, so that a bot that hangs or dies costs one dialogue.

A worker that is stuck in a call, or dead, is replaced. The new one takes up the job's journal, so
only the dialogues that were under way start over. The call that was at fault is not made again.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field
from multiprocessing.connection import wait
from typing import Any, Self, TypeVar

from walla.bots.client import IDLE, WorkerStatus
from walla.bots.hooks import HOOKS, hook_failed
from walla.bots.python import hung
from walla.engine.context import RunContext
from walla.engine.jobs import Job
from walla.engine.worker import Worker
from walla.errors import WallaError
from walla.processes import START, cores

R = TypeVar("R")

# Importing or constructing a bot may load a model. It gets this many seconds, or this many
# times `bot.timeout` if that is more.
START_SECONDS, START_TIMEOUTS = 120.0, 5

_LOOK_EVERY = 0.05
_LOSSES_ALLOWED = 3  # Of workers that die outside the bot, on one job.


@dataclass
class _Assignment:
    job: Job[Any]
    casualties: dict[int, tuple[int, str]] = field(default_factory=dict)
    losses: int = 0


class Supervisor:
    """Up to `jobs` workers, started when there is work for them. Use it in a `with`."""

    start = START

    def __init__(self, context: RunContext, jobs: int | None = 1) -> None:
        if jobs is not None and jobs < 1:
            raise WallaError(f"--jobs is {jobs}. Give 1 or more workers.")
        # Limits on a bot hold for the whole run, and one worker is enough to reach them.
        alone = context.config.bot.limited or context.config.has_spending_cap
        self.context, self.jobs = context, 1 if alone else jobs or cores()
        self.idle: list[Worker] = []
        self.busy: dict[Worker, _Assignment] = {}
        self.timeout = context.config.bot.timeout
        self.start_timeout = max(START_SECONDS, START_TIMEOUTS * self.timeout)
        self.requests = 0  # Requests made by workers since replaced.
        self.casualties = 0  # Calls that hung, or ended their worker.
        self.hangs = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def stop(self) -> None:
        """End every worker, whatever it is doing."""
        idle, busy, self.idle, self.busy = self.idle, list(self.busy), [], {}
        # Dialogues with a limited bot are dear, and may have hooks to tear down.
        if self.context.config.bot.limited:
            for worker in busy:
                worker.status.halt = True
            _end(idle + busy)
        else:
            _end(idle, at_once=busy)

    def do(self, job: Job[R]) -> R:
        """Run one job on this machine."""
        [(_, result)] = self._supervise([job], None)
        return result

    @contextmanager
    def afresh(self) -> Iterator[None]:
        """Within the block, jobs go to new workers, whose bots have held no dialogue."""
        used, self.idle = self.idle, []
        try:
            yield
        finally:
            fresh, self.idle = self.idle, used
            _end(fresh)

    def results(
        self, jobs: Iterable[Job[R]], progress: Callable[[int], None] | None = None
    ) -> Iterator[tuple[Job[R], R]]:
        """Each job with its result, as they finish. A job is drawn only once a worker is free.

        `progress` is told how many dialogues have ended in the jobs under way.
        """
        return self._supervise(jobs, progress)

    def _supervise(
        self, jobs: Iterable[Job[R]], progress: Callable[[int], None] | None
    ) -> Iterator[tuple[Job[R], R]]:
        waiting = iter(jobs)
        while True:
            while len(self.busy) < self.jobs and (job := next(waiting, None)):
                self._assign(_Assignment(job))
            if not self.busy:
                return
            wait([end for w in self.busy for end in (w.pipe, w.process.sentinel)], _LOOK_EVERY)
            for worker in list(self.busy):
                seconds, status = worker.stuck_for(), copy(worker.status)
                if (answer := self._answer(worker)) is not None:
                    self.idle.append(worker)
                    job, (result, error) = self.busy.pop(worker).job, answer
                    if error:
                        raise error
                    yield job, result
                elif not worker.process.is_alive():
                    code = worker.process.exitcode
                    cause = f"The bot ended its process (exit code {code})."
                    self._replace(worker, worker.status, cause)
                elif seconds > (self.start_timeout if status.starting else self.timeout):
                    worker.interrupt()
                    worker.wait()
                    if status.starting:
                        raise self._never_started(worker)
                    self.hangs += 1
                    self._replace(worker, status, hung(self.timeout))
            if progress:
                progress(sum(worker.status.finished for worker in self.busy))

    def _assign(self, assignment: _Assignment) -> None:
        worker = self.idle.pop() if self.idle else Worker(self.context, self.requests, self.start)
        self.busy[worker] = assignment
        worker.give(assignment.job, assignment.casualties, self.context.project.bot_map)

    @staticmethod
    def _answer(worker: Worker) -> Any:
        try:
            return worker.pipe.recv() if worker.pipe.poll() else None
        except (EOFError, OSError):
            worker.process.join(_LOOK_EVERY)
            return None

    def _never_started(self, worker: Worker) -> WallaError:
        del self.busy[worker]
        return WallaError(
            f"Importing or constructing the bot took over {self.start_timeout:g} s. If it is just "
            f"slow, raise bot.timeout: starting gets {START_TIMEOUTS} times that.\n"
            f"{worker.kill()}".strip()
        )

    def _replace(self, worker: Worker, status: WorkerStatus, cause: str) -> None:
        """`status` names the call that the worker was in."""
        assignment = self.busy.pop(worker)
        self.requests, stack = worker.status.requests, worker.kill()
        if status.dialogue != IDLE and status.turn < 0:
            problem = f"ended its process, or outlasted bot.timeout.\n{stack}"
            raise hook_failed(self.context.project, HOOKS[-1 - status.turn], problem)
        if status.dialogue != IDLE:
            assignment.casualties[status.dialogue] = status.turn, f"{cause}\n{stack}".strip()
            self.casualties += 1
        elif (losses := assignment.losses + 1) < _LOSSES_ALLOWED:
            assignment.losses = losses
        else:
            raise WallaError(
                f"A worker ended outside any call to the bot, {losses} times (exit code "
                f"{worker.process.exitcode}). Check that the bot's module imports on its own, "
                f"and that there is memory to spare.\n{stack}".strip()
            )
        self._assign(assignment)


def _end(workers: Sequence[Worker], at_once: Sequence[Worker] = ()) -> None:
    """Let `workers` finish, and interrupt those that do not, as well as the `at_once` ones."""
    try:
        for worker in at_once:
            worker.interrupt()
        for worker in workers:
            worker.finish()
        late = [worker for worker in workers if not worker.wait()]
        for worker in late:
            worker.interrupt()
        for worker in [*at_once, *late]:
            worker.wait()
    finally:
        for worker in [*workers, *at_once]:
            worker.kill()
