"""Runs trials one after another in this process."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass

from evbench.runner import machine
from evbench.runner.executors import threads
from evbench.runner.plan import Job
from evbench.runner.progress import Monitor
from evbench.runner.record import Record
from evbench.runner.store import ClaimedError, Store
from evbench.runner.trial import Progress, execute, title


class Backlog:
    """Jobs still to run, for one thread or several. Another command's are left for last."""

    def __init__(self, jobs: Sequence[Job], monitor: Monitor) -> None:
        self._queue = deque((job, False) for job in jobs)
        self._monitor = monitor

    def work(self, run: Callable[[Job, Progress, bool], Record]) -> Iterator[Record]:
        """Call `run(job, progress, wait)` until no job is left."""
        while True:
            try:
                job, wait = self._queue.popleft()
            except IndexError:
                return
            # For timed trials, the sweep already has the machine to itself.
            turn = nullcontext() if job.record.timed else machine.shared()
            try:
                with turn, self._monitor.bar(title(job.record)) as progress:
                    record = run(job, progress, wait)
            except ClaimedError:
                self._queue.append((job, True))
            else:
                yield record

    def abandon(self) -> None:
        self._queue.clear()


@dataclass(frozen=True)
class Serial:
    threads: int | None = None

    def __call__(self, jobs: Sequence[Job], store: Store, monitor: Monitor) -> Iterator[Record]:
        def run(job: Job, progress: Progress, wait: bool) -> Record:
            with threads.using(None if job.record.timed else self.threads, job):
                return execute(job, store, progress, wait)

        return Backlog(jobs, monitor).work(run)
