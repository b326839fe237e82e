"""Jobs on a Dask cluster. Each Dask thread supervises a worker of its own, as one machine does."""

import multiprocessing
import sys
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from walla.config.project import Project
from walla.engine.context import RunContext
from walla.engine.jobs import Job
from walla.engine.supervisor import Supervisor
from walla.errors import WallaError, how_to_install

R = TypeVar("R")

_WAIT = 30  # Seconds, for the scheduler and for its first worker.
_SUPERVISORS: dict[tuple[str, int], Supervisor] = {}  # On a Dask worker: by run and thread.


def supervisor_for(context: RunContext, jobs: int | None, cluster: str | None) -> Supervisor:
    if cluster and context.config.has_spending_cap:
        raise WallaError("A cluster cannot keep to cost.max. Remove it, or run without --cluster.")
    if cluster and context.config.bot.limited:
        print(
            "This bot has limits, which one worker reaches: not using the cluster.", file=sys.stderr
        )
    elif cluster:
        return Cluster(context, cluster)
    return Supervisor(context, jobs)


class Cluster(Supervisor):
    """Dask runs a job again if it loses the worker. Single jobs, as in shrinking, stay here."""

    def __init__(self, context: RunContext, address: str) -> None:
        try:
            import distributed
        except ImportError as error:
            raise WallaError(how_to_install("cluster")) from error
        super().__init__(context)
        self.dask: Any = distributed
        self.token = uuid.uuid4().hex
        try:
            self.client = self.dask.Client(address, timeout=_WAIT, set_as_default=False)
            self.client.wait_for_workers(1, timeout=_WAIT)
        except (OSError, ValueError) as error:
            raise WallaError(
                f"No Dask worker answers at {address} ({error}). Start `dask scheduler` and "
                "`dask worker`, and give the scheduler's address."
            ) from error
        self.jobs = sum(self.client.nthreads().values())

    def __exit__(self, *_: object) -> None:
        self.stop()
        self.client.close()

    def stop(self) -> None:
        super().stop()
        self.client.run(_release, self.token, on_error="ignore")

    def results(
        self, jobs: Iterable[Job[R]], progress: Callable[[int], None] | None = None
    ) -> Iterator[tuple[Job[R], R]]:
        waiting, given = iter(jobs), dict[Any, Job[R]]()
        project = self.client.submit(_unchanged, self.context.project, pure=False)  # Sent once.
        while True:
            while len(given) < self.jobs and (job := next(waiting, None)):
                given[self.client.submit(_do_job, self.token, project, job, pure=False)] = job
            if not given:
                return
            with self.client.as_current():
                finished = self.dask.wait(list(given), return_when="FIRST_COMPLETED").done
            for future in finished:
                try:
                    result, casualties, hangs = future.result()
                except (self.dask.KilledWorker, self.dask.CancelledError) as error:
                    raise WallaError(f"The cluster lost a part of the run: {error}") from error
                self.casualties += casualties
                self.hangs += hangs
                yield given.pop(future), result
            if progress:
                progress(0)


def _unchanged(project: Project) -> Project:
    return project


def _do_job(token: str, project: Project, job: Job[R]) -> tuple[R, int, int]:
    if not project.folder.is_dir():
        raise WallaError(f"A cluster worker has no {project.folder}. Mount it at the same path.")
    if (key := (token, threading.get_ident())) not in _SUPERVISORS:
        # Dask's workers are daemons, which Python bars from starting processes.
        multiprocessing.current_process().daemon = False
        _SUPERVISORS[key] = Supervisor(RunContext(project))
        _SUPERVISORS[key].start = "spawn"  # A fork could inherit a lock that another thread holds.
    supervisor = _SUPERVISORS[key]
    supervisor.casualties = supervisor.hangs = 0
    return supervisor.do(job), supervisor.casualties, supervisor.hangs


def _release(token: str) -> None:
    for key in [key for key in _SUPERVISORS if key[0] == token]:
        _SUPERVISORS.pop(key).stop()
