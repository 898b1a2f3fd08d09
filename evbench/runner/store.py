"""The results folder: one JSON file a trial, written by atomic rename."""

import logging
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from evbench.errors import DataError
from evbench.files import write_atomically
from evbench.runner.record import FORMAT, Record

_RECORD_NAME = re.compile(r"[^.].*-(?P<trial>[0-9a-f]{16})-(?P<key>[0-9a-f]{16})\.(json|pending)")
_decoder = msgspec.json.Decoder(Record)

log = logging.getLogger(__name__)


class Store:
    """Records lie in `trials/`. All else lies in `work/`, which git ignores."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        self.work = self.folder / "work"

    def create(self) -> None:
        if not (self.work / ".gitignore").exists():
            write_atomically(self.work / ".gitignore", b"*\n")

    def path(self, record: Record) -> Path:
        words = [record.task.name, record.dataset.name, record.representation.label[:40]]
        slug = re.sub(r"[^a-z0-9]+", "-", " ".join([*words, str(record.seed)]).lower())[:120]
        return self.folder / "trials" / f"{slug}-{record.trial_id}-{record.key}.json"

    def _pending_path(self, record: Record) -> Path:
        return self.work / self.path(record).with_suffix(".pending").name

    def workspace(self, record: Record) -> Path:
        return self.work / record.key

    def lock(self, record: Record) -> FileLock:
        """Held while a trial runs. The system releases it when the holder dies."""
        return FileLock(self.work / f"{record.key}.lock")

    def is_running(self, record: Record) -> bool:
        try:
            with self.lock(record).acquire(blocking=False):
                return False
        except Timeout:
            return True

    def _names(self) -> list[re.Match[str]]:
        matches = (_RECORD_NAME.fullmatch(path.name) for path in self.folder.glob("trials/*.json"))
        return [match for match in matches if match]

    def paths_by_key(self) -> dict[str, Path]:
        return {name["key"]: self.folder / "trials" / name[0] for name in self._names()}

    def trials_with_several_records(self) -> set[str]:
        """The trials that have run with more than one version of their code."""
        counts = Counter(name["trial"] for name in self._names())
        return {trial for trial, count in counts.items() if count > 1}

    def announce(self, record: Record) -> None:
        """Note a trial that is still to run, so that status and reports can show it as missing."""
        write_atomically(self._pending_path(record), msgspec.json.encode(_stamped(record)))

    def save(self, record: Record) -> Record:
        record = _stamped(record)
        write_atomically(self.path(record), msgspec.json.encode(record) + b"\n")
        self._pending_path(record).unlink(missing_ok=True)
        return record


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
        yield from (Path(parent, name) for name in sorted(names) if _RECORD_NAME.fullmatch(name))
