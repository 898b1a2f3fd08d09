"""Packs in the user's cache: each is built once, under a lock, and removed when superseded."""

import errno
import logging
import os
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from evbench.contracts.dataset import Example
from evbench.data.pack import DamagedPackError, Pack, write_pack
from evbench.errors import DataError
from evbench.files import atomic, cache_folder

UNUSED_DAYS = 30
_PACK, _ORIGIN = "examples.pack", "origin"

log = logging.getLogger(__name__)


def find_pack(key: str, rows: int) -> Pack | None:
    """The pack with this key, unless it is missing or visibly damaged."""
    folder = cache_folder("packs") / key
    try:
        os.utime(folder)
        return Pack(folder / _PACK, rows)
    except (FileNotFoundError, DamagedPackError):
        return None


def build_pack(
    key: str, origin: str, rows: int, examples: Iterable[Example], damaged: Pack | None = None
) -> Pack:
    """Write a pack, unless another process does so first. It supersedes others of its `origin`."""
    from filelock import FileLock

    folder = cache_folder("packs") / key
    with FileLock(folder.with_suffix(".lock")):
        pack = find_pack(key, rows)
        if pack and not (damaged and os.path.samestat(pack.status, damaged.status)):
            return pack
        shutil.rmtree(folder, ignore_errors=True)
        _sweep(origin, spare=key)
        try:
            with atomic(folder / _PACK) as draft:
                (folder / _ORIGIN).write_text(origin)
                write_pack(draft, examples)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            raise DataError(
                f"{folder.parent}: no room for the decoded dataset, which takes 13 bytes an "
                "event. Free some space, or set EVBENCH_CACHE to a folder on a larger disk"
            ) from error
        return Pack(folder / _PACK, rows)


def _sweep(origin: str, spare: str) -> None:
    """Remove what a killed process left, what `origin` supersedes, and what has lain unused."""
    from filelock import FileLock, Timeout

    packs, expired = cache_folder("packs"), time.time() - UNUSED_DAYS * 86_400
    for key in {path.stem for path in packs.iterdir()} - {spare}:
        lock = packs / f"{key}.lock"
        # Whoever holds the lock is still writing.
        with suppress(Timeout, OSError), FileLock(lock, timeout=0):
            if not _worth_keeping(packs / key, origin, expired):
                shutil.rmtree(packs / key, ignore_errors=True)
                lock.unlink()
    for memo in cache_folder("digests").iterdir():
        with suppress(OSError):
            if memo.stat().st_mtime < expired:
                memo.unlink()


def _worth_keeping(folder: Path, origin: str, expired: float) -> bool:
    return (
        (folder / _PACK).exists()
        and folder.stat().st_mtime > expired
        and (folder / _ORIGIN).read_bytes() != origin.encode()
    )
