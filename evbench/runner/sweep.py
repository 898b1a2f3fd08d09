"""Finishes what a results folder lacks."""

from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import replace

from evbench.runner import machine
from evbench.runner.executors.serial import Serial
from evbench.runner.plan import Job
from evbench.runner.progress import Monitor
from evbench.runner.record import Record
from evbench.runner.store import Store, first_done, reworded

# Runs jobs and yields their records, in any order. Either all the jobs are timed, or none is.
Executor = Callable[[Sequence[Job], Store, Monitor], Iterable[Record]]
serially = Serial()


def finished(jobs: Sequence[Job], store: Store) -> dict[str, Record]:
    """By trial, the stored records that already answer these jobs."""
    paths = store.paths_by_key()
    found = {}
    for asked in (job.record for job in jobs):
        # The same trial may have run as a point of another grid.
        if record := first_done(dict.fromkeys([store.path(asked), *paths.get(asked.key, [])])):
            found[asked.trial_id] = record
    return found


def sweep(jobs: Sequence[Job], store: Store, executor: Executor = serially) -> list[Record]:
    """The record of every job, in order. Only those without a finished record run."""
    records = finished(jobs, store)
    missing = [job for job in jobs if job.record.trial_id not in records]
    check(missing)
    with store.explaining_full_disk():
        _adopt(jobs, records, store)
        store.tidy(records.get(job.record.trial_id, job.record) for job in jobs)
        if missing:
            with Monitor(len(missing)) as monitor:
                _prepare(missing, store, monitor)
                with closing(_timings_last(missing, store, monitor, executor)) as ended:
                    for record in ended:
                        records[record.trial_id] = record
                        monitor.finished(record)
    return [records.get(job.record.trial_id, job.record) for job in jobs]


def _prepare(jobs: Sequence[Job], store: Store, monitor: Monitor) -> None:
    # Decoded first, so that a bad file stops the run before anything trains.
    for division, job in {job.division: job for job in jobs}.items():
        with machine.shared(), monitor.bar(f"decoding {job.record.dataset.label}") as progress:
            division.open(progress)
    store.create()
    for job in jobs:
        store.announce(job.record)


def _timings_last(
    jobs: Sequence[Job], store: Store, monitor: Monitor, executor: Executor
) -> Generator[Record, None, None]:
    if untimed := [job for job in jobs if not job.record.timed]:
        yield from executor(untimed, store, monitor)
    if timed := [job for job in jobs if job.record.timed]:
        with machine.alone():
            yield from executor(timed, store, monitor)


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
        adopted = reworded(stored, asked)
        if adopted != stored or asked.trial_id in contested:
            adopted = store.save(adopted)
        # This run's own tables hold only what it asked for, and are marked accordingly.
        records[asked.trial_id] = replace(adopted, suite=asked.suite or adopted.suite)
