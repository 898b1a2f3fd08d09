"""Finishes what a results folder lacks."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from evbench.runner.plan import Job
from evbench.runner.progress import Monitor
from evbench.runner.record import Record
from evbench.runner.store import Store, read_record
from evbench.runner.trial import execute, title

# Runs jobs and yields their records, in any order.
Executor = Callable[[Sequence[Job], Store, Monitor], Iterable[Record]]


def serially(jobs: Sequence[Job], store: Store, monitor: Monitor) -> Iterator[Record]:
    """Run in this process. Trials that another command is running are left for last."""
    queue = deque((job, False) for job in jobs)
    while queue:
        job, deferred = queue.popleft()
        if not deferred and store.is_running(job.record):
            queue.append((job, True))
            continue
        with monitor.bar(title(job.record)) as progress:
            record = execute(job, store, progress)
        yield record


def finished(jobs: Sequence[Job], store: Store) -> dict[str, Record]:
    """By trial, the stored records that already answer these jobs."""
    paths = store.paths_by_key()
    found = {}
    for job in jobs:
        own = store.path(job.record)
        # The same trial may have run as a point of another grid.
        path = own if own.exists() else paths.get(job.record.key)
        if path and (record := read_record(path)) and record.status == "done":
            found[job.record.trial_id] = record
    return found


def sweep(jobs: Sequence[Job], store: Store, executor: Executor = serially) -> list[Record]:
    """The record of every job, in order. Only those without a finished record run."""
    records = finished(jobs, store)
    missing = [job for job in jobs if job.record.trial_id not in records]
    check(missing)
    _adopt(jobs, records, store)
    if missing:
        with Monitor(len(missing)) as monitor:
            # Decoded first, so that a bad file stops the run before anything trains.
            for division, job in {job.division: job for job in missing}.items():
                with monitor.bar(f"decoding {job.record.dataset.label}") as progress:
                    division.open(progress)
            store.create()
            for job in missing:
                store.announce(job.record)
            for record in executor(missing, store, monitor):
                records[record.trial_id] = record
                monitor.finished(record)
    return [records.get(job.record.trial_id, job.record) for job in jobs]


def check(jobs: Sequence[Job]) -> None:
    """The checks that need heavy imports, which a run with nothing left to do is spared."""
    for task, backbone in {(job.task, job.backbone) for job in jobs}:
        if backbone:
            task.check_backbone(backbone)
    for representation in {job.representation for job in jobs}:
        if representation:
            representation.check()


def _adopt(jobs: Sequence[Job], records: dict[str, Record], store: Store) -> None:
    """Give reused records this run's labels, and make them the ones that reports show."""
    contested = store.trials_with_several_records()
    for asked in (job.record for job in jobs if job.record.trial_id in records):
        stored = records[asked.trial_id]
        wording = (
            "task",
            "candidates",
            "dataset",
            "test_on",
            "representation",
            "backbone",
            "suite",
        )
        adopted = replace(stored, **{name: getattr(asked, name) for name in wording})
        if adopted != stored or asked.trial_id in contested:
            records[asked.trial_id] = store.save(adopted)
