"""What the datasets that cut windows of flow from long recordings have in common."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from evbench import DataError, MissingDataError
from evbench.data import RecordedDataset
from evbench.errors import suggest
from evbench.io import Hdf5Recording

Times = NDArray[np.int64]
Size = tuple[int, int]

UNCOVERED = "windows that the events do not cover"
# A recording starts a little before its first event.
_MISSING_SHARE = 0.1


@dataclass(frozen=True, kw_only=True)
class FlowWindows(RecordedDataset):
    """Windows overlap and the files are huge, so each is read when it is needed."""

    task: ClassVar[str] = "flow"
    provides: ClassVar[frozenset[str]] = frozenset({"flow"})
    augmentations: ClassVar[frozenset[str]] = frozenset({"hflip", "vflip", "shift"})
    cached: ClassVar[bool] = False


def covered(events: Hdf5Recording, starts: Times, ends: Times) -> NDArray[np.bool_]:
    """Which windows lie within the recording. If none does, the clocks differ."""
    overlap = np.minimum(ends, events.end) - np.maximum(starts, events.start)
    inside: NDArray[np.bool_] = overlap >= (1 - _MISSING_SHARE) * (ends - starts)
    if not inside.any():
        raise DataError(
            f"{events.path}: its events, from {events.start} to {events.end} µs, cover none of "
            f"the windows, from {starts[0]} to {ends[-1]} µs. Both must keep one clock"
        )
    return inside


def check_present(root: Path, named: Iterable[str], found: Collection[str]) -> None:
    for name in named:
        if name not in found:
            raise MissingDataError(f"{root}: it has no sequence {name}. {suggest(name, found)}")


def one_size(root: Path, sizes: dict[str, Size]) -> Size:
    if len(set(sizes.values())) > 1:
        listed = ", ".join(f"{name} is {w}×{h}" for name, (w, h) in sizes.items())
        raise DataError(f"{root}: the sequences differ in size: {listed}")
    return next(iter(sizes.values()))


def keep_one(found: dict[str, Path], role: str, file: Path) -> None:
    if found.setdefault(role, file) != file:
        raise DataError(f"{file} and {found[role]} are the same part of one sequence; keep one")
