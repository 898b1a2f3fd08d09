"""Encoding recordings into .npy files, one window in memory at a time."""

import json
import logging
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evbench.errors import DataError, LimitError, UsageError
from evbench.events import Events
from evbench.files import atomic, write_atomically
from evbench.io.formats import list_recordings, suffix
from evbench.io.options import ReadOptions
from evbench.io.reading import read, read_windows
from evbench.limits import check_tensor

log = logging.getLogger(__name__)

Shape = tuple[int, ...]


class Cut(NamedTuple):
    """The length of a window; with neither, a recording is one window."""

    us: int | None
    events: int | None

    @property
    def whole(self) -> bool:
        return self == (None, None)

    def windows(self, path: Path, options: ReadOptions) -> Iterator[Events]:
        if self.whole:
            return iter([read(path, **options)])
        return read_windows(path, us=self.us, count=self.events, **options)


def export(
    source: Path,
    out: Path,
    encode: Callable[[Events], NDArray[Any]],
    channels: int,
    cut: Cut,
    options: ReadOptions,
) -> dict[Path, Shape]:
    """Encode a file or a folder at one sensor size. Nothing is written if an input is bad."""
    targets = _folder_targets(source, out) if source.is_dir() else {source: _target(source, out)}
    _protect_inputs(targets)
    counts, width, height = _survey(list(targets), cut, options, channels, _free_bytes(out))
    options = options | ReadOptions(width=width, height=height)
    shapes = {}
    for (path, target), count in zip(targets.items(), counts, strict=True):
        shapes[target] = (*(() if cut.whole else (count,)), channels, height, width)
        bounds = []
        with atomic(target) as draft, draft.open("wb") as stream:
            header = {"descr": "<f4", "fortran_order": False, "shape": shapes[target]}
            np.lib.format.write_array_header_1_0(stream, header)
            for window in cut.windows(path, options):
                stream.write(np.ascontiguousarray(encode(window), "<f4").data)
                bounds.append((window.start, window.end, len(window)))
            if len(bounds) != count:
                raise DataError(f"{path} changed while it was being read")
        _describe_windows(target, None if cut.whole else bounds)
    return shapes


def _describe_windows(target: Path, bounds: list[tuple[int, int, int]] | None) -> None:
    """Windows without events are passed over, so a tensor's index does not give its time."""
    index = target.with_name(f"{target.name}.windows.json")
    if bounds is None:
        index.unlink(missing_ok=True)
    else:
        columns = zip(("start_us", "end_us", "events"), zip(*bounds, strict=True), strict=True)
        write_atomically(index, json.dumps(dict(columns)).encode())


def _target(source: Path, out: Path) -> Path:
    target = out / f"{source.stem}.npy" if out.is_dir() else out
    if suffix(target) != ".npy":
        raise UsageError(f"{out}: the output is a NumPy file, so its name must end in .npy")
    return target


def _folder_targets(folder: Path, out: Path) -> dict[Path, Path]:
    if out.is_file() or suffix(out) == ".npy":
        raise UsageError(
            f"{out}: a folder is encoded into a folder, with a file for each recording"
        )
    found = list_recordings(folder)
    paths = [path for path in found if not _tensor_type(path)]
    if skipped := len(found) - len(paths):
        log.info("passed over %s .npy files that hold tensors, not events", skipped)
    if not paths:
        raise DataError(f"{folder} holds no recordings")
    names = [path.relative_to(folder) for path in paths]
    # With a.dat beside a.bin, outputs keep their input's extension.
    clash = len({str(name.with_suffix("")).casefold() for name in names}) < len(names)
    return {
        path: out / f"{name if clash else name.with_suffix('')}.npy"
        for path, name in zip(paths, names, strict=True)
    }


def _tensor_type(path: Path) -> str | None:
    """The dtype of an earlier output, a flow field or frames, which cannot be a recording."""
    with suppress(Exception):  # reading it as a recording says what is wrong
        if suffix(path) == ".npy" and (array := np.lib.format.open_memmap(path, "r")).ndim > 2:
            return str(array.dtype)
    return None


def _protect_inputs(targets: dict[Path, Path]) -> None:
    inputs = {os.path.realpath(path) for path in targets}
    for target in targets.values():
        # A recording that needs options cannot be read here, so only tensors are replaced.
        foreign = target.exists() and target.stat().st_size and _tensor_type(target) != "float32"
        if foreign or os.path.realpath(target) in inputs:
            raise UsageError(
                f"{target} is no earlier output, and would be overwritten; choose another -o"
            )


def _free_bytes(out: Path) -> int:
    absolute = out.absolute()
    return shutil.disk_usage(next(p for p in (absolute, *absolute.parents) if p.exists())).free


def _survey(
    paths: Sequence[Path], cut: Cut, options: ReadOptions, channels: int, free: int
) -> tuple[list[int], int, int]:
    """The number of windows in each file, and the sensor size that holds them all."""
    counts, total, width, height = [], 0, 1, 1
    for path in paths:
        before = total
        for window in cut.windows(path, options):
            total, width, height = total + 1, max(width, window.width), max(height, window.height)
            check_tensor(channels, height, width)
            if total * channels * height * width * 4 > free:
                raise LimitError(
                    f"{total:,} or more tensors of {channels}×{height}×{width} do not fit in the "
                    f"{free / 1e9:.1f} GB of free disk space; use longer windows"
                )
        counts.append(total - before)
    return counts, width, height
