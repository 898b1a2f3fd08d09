"""Where each trial of a results folder stands."""

import logging
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from evbench.errors import Error
from evbench.runner.executors import cluster
from evbench.runner.executors.slurm import lost
from evbench.runner.record import Record
from evbench.runner.selection import current
from evbench.runner.store import Store, read_records

STATES = ("done", "running", "queued", "missing", "failed")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Standing:
    record: Record
    state: str
    detail: str = ""


def survey(folder: Path) -> list[Standing]:
    """Every trial in or below the folder."""
    ask_slurm = cache(_queue)
    stores = list(_stores(folder))
    return [_standing(record, stores, ask_slurm) for record in current(read_records([folder]))]


def _stores(folder: Path) -> Iterator[Store]:
    return (Store(marker.parent.parent) for marker in folder.rglob("work/.gitignore"))


def _queue() -> Mapping[str, str] | None:
    try:
        return cluster.queue()
    except Error as error:
        log.warning("%s", error)
        return None


def _standing(
    record: Record, stores: list[Store], ask_slurm: Callable[[], Mapping[str, str] | None]
) -> Standing:
    if record.status == "done":
        return Standing(record, "done")
    for store in stores:
        ticket = store.ticket(record)
        queue = ask_slurm() if ticket else {}
        if queue and (state := queue.get(ticket)):
            started = state in ("RUNNING", "COMPLETING")
            return Standing(record, "running" if started else "queued", f"job {ticket}, {state}")
        if store.is_running(record):
            return Standing(record, "running")
        if ticket and queue is None:
            return Standing(record, "queued", f"job {ticket}, state unknown")
        if ticket:
            # The job may have ended since the records were read.
            record = store.ending(record) or lost(record, store)
    state = "missing" if record.status == "pending" else record.status
    return Standing(record, state, record.error)
