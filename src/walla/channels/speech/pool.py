"""Spreading synthesis and recognition over the cores that workers leave idle."""

import multiprocessing
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from itertools import repeat
from multiprocessing.util import Finalize
from typing import Any, TypeVar

from walla.channels.speech.pipeline import SpeechPipeline
from walla.config.project import Project
from walla.errors import WallaError
from walla.processes import START, cores, end_with_parent

T = TypeVar("T")
R = TypeVar("R")

_pipeline: SpeechPipeline  # In a helper process.


class SpeechPool:
    """A run has a worker on each core, and each does its own speech. But a bot with a limit on
    its concurrency has one worker, which then gets a helper process for each core.
    """

    def __init__(self, project: Project) -> None:
        self.project, self.pipeline = project, SpeechPipeline(project)
        self.pipeline.fetch()
        self.size = min(project.config.bot.concurrency or 1, cores())
        self.pool: ProcessPoolExecutor | None = None

    def start(self) -> None:
        """Call this before the first request: a forked helper would keep its connection open."""
        if self.size > 1 and self.pool is None:
            context = multiprocessing.get_context(START)
            self.pool = ProcessPoolExecutor(self.size, context, _set_up, (self.project,))
            # A worker waits for its children before it exits, so they must be shut down first.
            Finalize(self, self.pool.shutdown, exitpriority=100)
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                self.pool.submit(int)

    def map(self, work: Callable[[SpeechPipeline, T], R], items: Sequence[T]) -> list[R]:
        if self.pool is None:
            return [work(self.pipeline, item) for item in items]
        try:
            return list(self.pool.map(_do, repeat(work), items))
        except BrokenExecutor as error:
            problem = "A process that was speaking or recognising ended. Check for spare memory."
            raise WallaError(problem) from error


def _set_up(project: Project) -> None:
    global _pipeline
    _pipeline = SpeechPipeline(project)
    end_with_parent()


def _do(work: Callable[[SpeechPipeline, Any], Any], item: Any) -> Any:
    return work(_pipeline, item)
