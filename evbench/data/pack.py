"""The file that holds decoded examples, and its memory-mapped reader.

Records come first: the columns t, x, y and p, then each target. After them come an index, JSON
notes and a trailer. Kernels index memory by these coordinates, so nothing is handed out before
its checksum has been verified.
"""

import json
import math
import mmap
import os
import struct
import zlib
from array import array
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evbench.contracts.dataset import Example
from evbench.errors import DataError
from evbench.events import Events

# offset, bytes, checksum, note, events, width, height, start, end
_ROW = struct.Struct("=9q")
# where the index starts, rows, checksum of the index and notes
_TRAILER = struct.Struct("=3q")
_EVENT_BYTES = 13
_RESIDENT_BYTES = 2**25
# The kernel maps the neighbours of each page that is touched.
_FAULT_BYTES = 2**17
_T, _XY, _P = np.dtype(np.int64), np.dtype(np.uint16), np.dtype(np.int8)


class DamagedPackError(DataError):
    """A pack is not as it was written."""


def write_pack(path: Path, examples: Iterable[Example]) -> None:
    index, offset = array("q"), 0
    # Most examples share their targets' shapes and their counts, so equal notes are kept once.
    notes: dict[str, int] = {}
    with path.open("wb") as stream:
        for example in examples:
            events, targets = example.events, example.targets
            size = checksum = 0
            for group in ([events.t, events.x, events.y, events.p], *zip(targets.values())):
                for column in group:
                    content = np.ascontiguousarray(column).reshape(-1).view(np.uint8).data
                    size += stream.write(content)
                    checksum = zlib.crc32(content, checksum)
                padding = bytes(-size % 8)
                size += stream.write(padding)
                checksum = zlib.crc32(padding, checksum)
            layout = [(name, value.dtype.str, value.shape) for name, value in targets.items()]
            counts = {reason: int(count) for reason, count in example.left_out.items()}
            note = notes.setdefault(json.dumps([layout, counts]), len(notes))
            index.extend((offset, size, checksum, note, len(events)))
            index.extend((events.width, events.height, events.start, events.end))
            offset += size
        tail = index.tobytes() + f"[{','.join(notes)}]".encode()
        rows = len(index) * index.itemsize // _ROW.size
        stream.write(tail + _TRAILER.pack(offset, rows, zlib.crc32(tail)))


class Pack:
    """Examples as read-only views of the file, of which only a few megabytes stay resident."""

    def __init__(self, path: Path, rows: int) -> None:
        self._path = path
        with path.open("rb") as stream:
            self.status = os.fstat(stream.fileno())
            if self.status.st_size < _TRAILER.size:
                raise DamagedPackError(f"{path} is cut short")
            self._map = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
        offset, found, checksum = _TRAILER.unpack(self._map[-_TRAILER.size :])
        end = len(self._map) - _TRAILER.size
        if found != rows or not 0 <= offset < end or self._checksum(offset, end) != checksum:
            raise DamagedPackError(f"{path} is cut short or damaged")
        self._index = self._map[offset : offset + rows * _ROW.size]
        self._notes = json.loads(self._map[offset + rows * _ROW.size : end])
        self._verified = bytearray(rows)
        self._touched = 0

    def __getitem__(self, row: int) -> Example:
        at, size, checksum, note, count, *geometry = _ROW.unpack_from(self._index, row * _ROW.size)
        if not self._verified[row]:
            if self._checksum(at, at + size) != checksum:
                raise DamagedPackError(f"{self._path} is damaged near byte {at:,}")
            self._verified[row] = True
        self._touched += size + _FAULT_BYTES
        if self._touched > _RESIDENT_BYTES:
            self._release()
        memory = self._map
        events = Events.trusted(
            np.frombuffer(memory, _XY, count, at + 8 * count),
            np.frombuffer(memory, _XY, count, at + 10 * count),
            np.frombuffer(memory, _T, count, at),
            np.frombuffer(memory, _P, count, at + 12 * count),
            *geometry,
        )
        layout, left_out = self._notes[note]
        targets: dict[str, NDArray[Any]] = {}
        at += _EVENT_BYTES * count
        for name, dtype, shape in layout:
            at += -at % 8
            targets[name] = np.frombuffer(memory, dtype, math.prod(shape), at).reshape(shape)
            at += targets[name].nbytes
        return Example(events, targets, left_out)

    def summary(self, row: int) -> tuple[int, int, Mapping[str, int]]:
        """An example's width, height and `left_out`, without touching its events."""
        _, _, _, note, _, width, height, _, _ = _ROW.unpack_from(self._index, row * _ROW.size)
        return width, height, self._notes[note][1]

    def _checksum(self, start: int, end: int) -> int:
        checksum = 0
        for low in range(start, end, _RESIDENT_BYTES):
            if low > start:
                self._release()
            piece = memoryview(self._map)[low : min(low + _RESIDENT_BYTES, end)]
            checksum = zlib.crc32(piece, checksum)
        return checksum

    def _release(self) -> None:
        # The pages stay in the system's file cache, and views of them stay valid.
        self._touched = 0
        if hasattr(mmap, "MADV_DONTNEED"):
            self._map.madvise(mmap.MADV_DONTNEED)
