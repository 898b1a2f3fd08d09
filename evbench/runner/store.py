"""The results folder: one JSON file a trial, written by atomic rename."""

import errno
import logging
import os
import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from evbench.errors import DataError, Error
from evbench.files import write_atomically
from evbench.runner.record import FORMAT, Record

_RECORD_NAME = re.compile(r"[^.].*-(?P<trial>[0-9a-f]{16})-(?P<key>[0-9a-f]{16})\.(json|pending)")
_DRAFT = f".{'[0-9a-f]' * 32}.draft"
# No record or report takes this long to write.
_ABANDONED_AFTER_S = 600
_WORDING = ("task", "candidates", "dataset", "test_on", "representation", "backbone")
_decoder = msgspec.json.Decoder(Record)

log = logging.getLogger(__name__)


class ClaimedError(Error):
    """Another process is running the trial."""


class Store:
    """Records lie in `trials/`. All else lies in `work/`, which git ignores."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        self.work = self.folder / "work"
        self.slurm_files = self.work / "slurm"

    def create(self) -> None:
        if not (self.work / ".gitignore").exists():
            write_atomically(self.work / ".gitignore", b"*\n")

    def path(self, record: Record) -> Path:
        words = [record.task.name, record.dataset.name, record.representation.label[:40]]
        slug = re.sub(r"[^a-z0-9]+", "-", " ".join([*words, str(record.seed)]).lower())[:120]
        return self.folder / "trials" / f"{slug}-{record.trial_id}-{record.key}.json"

    def _note(self, record: Record, suffix: str) -> Path:
        return self.work / self.path(record).with_suffix(suffix).name

    def workspace(self, record: Record) -> Path:
        return self.work / record.key

    def _lock_path(self, record: Record) -> Path:
        return self.work / f"{record.key}.lock"

    def lock(self, record: Record) -> FileLock:
        """Held while a trial runs. The system releases it when the holder dies."""
        return FileLock(self._lock_path(record))

    @contextmanager
    def claim(self, record: Record, wait: bool = True) -> Iterator[None]:
        """Be the only process at work on the trial, or else raise ClaimedError or wait."""
        lock = self.lock(record)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            if not wait:
                raise ClaimedError from None
            log.info("waiting for another command's trial of %s", record.representation.label)
            lock.acquire()
        try:
            _remove(self.workspace(record).glob(_DRAFT))
            yield
        finally:
            lock.release()

    def is_running(self, record: Record) -> bool:
        if not self._lock_path(record).exists():
            return False
        try:
            with self.lock(record).acquire(blocking=False):
                return False
        except Timeout:
            return True
        except OSError:  # someone else's folder, or a read-only one
            return False

    def _names(self, pattern: str = "trials/*.json") -> list[re.Match[str]]:
        matches = (_RECORD_NAME.fullmatch(path.name) for path in self.folder.glob(pattern))
        return [match for match in matches if match]

    def paths_by_key(self) -> dict[str, list[Path]]:
        """A key has several records if its trial is a point of several grids."""
        paths = defaultdict(list)
        for name in self._names():
            paths[name["key"]].append(self.folder / "trials" / name[0])
        return paths

    def trials_with_several_records(self) -> set[str]:
        """The trials that have run with more than one version of their code."""
        counts = Counter(name["trial"] for name in self._names())
        return {trial for trial, count in counts.items() if count > 1}

    def announce(self, record: Record) -> Record:
        """Note a trial that is still to run, so that status and reports can show it as missing."""
        record = _stamped(record)
        write_atomically(self._note(record, ".pending"), msgspec.json.encode(record))
        return record

    def save(self, record: Record) -> Record:
        record, path = _stamped(record), self.path(record)
        if record.status == "done":
            # How a command that asks under another grid finds it, without listing every record.
            write_atomically(self.workspace(record) / "record", path.name.encode())
        write_atomically(path, msgspec.json.encode(record) + b"\n")
        self._clear_notes(record)
        return record

    def reuse(self, asked: Record) -> Record | None:
        """The finished record of this key, from whichever grid, in the words of `asked`."""
        paths = [self.path(asked)]
        if name := _text(self.workspace(asked) / "record"):
            paths.append(self.folder / "trials" / name)
        if not (stored := first_done(paths)):
            return None
        if (adopted := reworded(stored, asked)) != stored:
            return self.save(adopted)
        self._clear_notes(stored)
        return stored

    def give_up(self, failure: Record) -> Record:
        """Store a failure that the trial could not store itself, unless another run does better."""
        with suppress(ClaimedError), self.claim(failure, wait=False):
            return self.reuse(failure) or self.save(failure)
        return failure

    def ending(self, record: Record) -> Record | None:
        """How the trial has ended since it was announced, if it has."""
        stored = read_record(self.path(record))
        if stored and (stored.status == "done" or not self._note(record, ".pending").exists()):
            return stored
        return None

    def keep_ticket(self, record: Record, job_id: str) -> None:
        write_atomically(self._note(record, ".ticket"), job_id.encode())

    def ticket(self, record: Record) -> str:
        """The Slurm job that an unfinished trial was last given to. Empty if there is none."""
        return _text(self._note(record, ".ticket"))

    def tickets(self) -> list[str]:
        return [_text(path) for path in self.work.glob("*.ticket")]

    def _clear_notes(self, record: Record) -> None:
        notes = [self._note(record, ".pending"), self._note(record, ".ticket")]
        # Once the trial is done, it does no harm if two processes hold a lock of this name.
        _remove([*notes, self._lock_path(record)] if record.status == "done" else notes)

    def tidy(self, asked: Iterable[Record]) -> None:
        """Remove what killed commands left, and notes on these trials that no longer hold."""
        records = {record.trial_id: record for record in asked}
        left = {path.name for path in self.work.glob("*")}
        for record in records.values():
            notes = self._note(record, ".pending"), self._note(record, ".ticket")
            noted = any(path.name in left for path in (*notes, self._lock_path(record)))
            if noted and record.status == "done":
                self._clear_notes(record)
        _remove(
            self.work / name[0]
            for name in self._names("work/*.pending")
            if name["trial"] in records and name["key"] != records[name["trial"]].key
        )
        for folder in (self.folder, self.folder / "trials", self.work):
            for draft in folder.glob(_DRAFT):
                with suppress(OSError):
                    if draft.stat().st_mtime < time.time() - _ABANDONED_AFTER_S:
                        draft.unlink()

    @contextmanager
    def explaining_full_disk(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if not is_full_disk(error):
                raise
            raise DataError(
                f"no room left on the disk for {self.folder} or for the cache. Finished trials "
                "are kept: free some space, and run the same command again"
            ) from error


def is_full_disk(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def reworded(stored: Record, asked: Record) -> Record:
    """A stored result under the labels and the grid by which it is now asked for."""
    wording = {name: getattr(asked, name) for name in _WORDING}
    own, suite = stored.suite, asked.suite or stored.suite
    # A look at a part of a finished suite does not make the whole depart from it.
    if own and suite and own.name == suite.name and suite.departures and not own.departures:
        suite = own
    return replace(stored, **wording, suite=suite)


def first_done(paths: Iterable[Path]) -> Record | None:
    records = map(read_record, paths)
    return next((record for record in records if record and record.status == "done"), None)


def _text(path: Path) -> str:
    try:
        return path.read_text()
    except FileNotFoundError:
        return ""


def _remove(paths: Iterable[Path]) -> None:
    for path in paths:
        with suppress(OSError):
            path.unlink()


def _stamped(record: Record) -> Record:
    return replace(record, stamp=datetime.now(UTC).isoformat(timespec="microseconds"))


def read_record(path: Path) -> Record | None:
    """The record in a file. A damaged one is named in the log and gives None."""
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        return None
    try:
        record = _decoder.decode(content)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        log.warning("skipping damaged record %s: %s", path, error)
        return None
    if record.format > FORMAT:
        log.warning("skipping %s: its format, %d, needs a newer evbench", path, record.format)
        return None
    return record


def read_records(folders: Iterable[Path]) -> list[Record]:
    """Every record in or below the folders, superseded and pending ones included."""
    paths = [path for folder in folders for path in _record_paths(folder)]
    return [record for record in map(read_record, paths) if record]


def _record_paths(folder: Path) -> Iterator[Path]:
    if not folder.is_dir():
        raise DataError(f"{folder}: no such results folder")
    for parent, children, names in os.walk(folder):
        children.sort()
        # Through a link, a gate could compare a baseline with itself.
        for link in filter(Path.is_symlink, (Path(parent, name) for name in children)):
            log.warning("not following the link %s; name it as a folder of its own", link)
        yield from (Path(parent, name) for name in sorted(names) if _RECORD_NAME.fullmatch(name))
