"""Keeps timings apart from every other trial that this user runs on this machine.

A trial passes a gate and holds a seat. A timing shuts the gate and waits for the seats to empty,
so a long sweep cannot starve it. The system frees the locks of a process that dies.
"""

import itertools
import logging
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from evbench.files import cache_folder, digest

_SILENT_WAIT_S = 1

log = logging.getLogger(__name__)


@contextmanager
def shared() -> Iterator[None]:
    """Work beside other trials, but not during a timing."""
    folder = _folder()
    with _held(folder / "gate.lock", "waiting for another evbench command to take its timings"):
        seat = next(filter(None, (_take(folder / f"seat-{n}.lock") for n in itertools.count())))
    try:
        yield
    finally:
        seat.release()


@contextmanager
def alone() -> Iterator[None]:
    """Work while no other trial does."""
    folder = _folder()
    with _held(folder / "gate.lock", "waiting for another evbench command to take its timings"):
        for seat in sorted(folder.glob("seat-*.lock")):
            with _held(seat, "timings run alone: waiting for another evbench command's trial"):
                pass
        yield


def _folder() -> Path:
    # The nodes of a cluster share one home folder.
    return cache_folder(f"machines/{digest(socket.gethostname())}")


def _take(path: Path) -> BaseFileLock | None:
    lock = FileLock(path)
    with suppress(Timeout):
        lock.acquire(blocking=False)
    return lock if lock.is_locked else None


@contextmanager
def _held(path: Path, waiting: str) -> Iterator[None]:
    lock = FileLock(path)
    try:
        lock.acquire(timeout=_SILENT_WAIT_S)
    except Timeout:
        log.info(waiting)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
