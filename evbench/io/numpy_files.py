"""NumPy's .npy and .npz files, read a run at a time. Pickled objects are never loaded."""

import math
import os
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from evbench.errors import DataError
from evbench.events import Events
from evbench.io.failures import check_block, parsing
from evbench.io.options import Options
from evbench.io.tables import decode_arrays

_MAX_DEFLATE_RATIO = 1032
_STEP_BYTES = 2**18


class _StoredArray:
    """An array in a stream. Each strided lane has its own, since a zip can only seek forwards."""

    def __init__(self, name: str, open_stream: Callable[[], IO[bytes]], size: int) -> None:
        self._open = open_stream
        self._streams: dict[int, IO[bytes]] = {}
        with open_stream() as stream:
            first_version = npy.read_magic(stream) == (1, 0)
            if not first_version:
                check_block(int.from_bytes(stream.read(4), "little"), "a header")
                stream.seek(npy.MAGIC_LEN)
            header = npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0
            self.shape, self._fortran, self.dtype = header(stream)
            self._start = stream.tell()
        needed = self._start + math.prod(self.shape) * self.dtype.itemsize
        if not self.dtype.hasobject and (needed > size or min(self.shape, default=0) < 0):
            raise DataError(
                f"{name} is cut short: it ends at byte {size:,}, "
                f"but its shape of {self.shape} needs {needed:,}"
            )

    def _read(self, lane: int, first: int, count: int) -> NDArray[Any]:
        if lane not in self._streams:
            self._streams[lane] = self._open()
        self._streams[lane].seek(self._start + first * self.dtype.itemsize)
        values = np.empty(count, self.dtype)
        target = values.view(np.uint8).data
        for at in range(0, len(target), _STEP_BYTES):
            # This raises where the stream stops early.
            target[at : at + _STEP_BYTES] = self._streams[lane].read(
                min(_STEP_BYTES, len(target) - at)
            )
        return values

    def __getitem__(self, key: Any) -> NDArray[Any]:
        if key == ():
            return self._read(0, 0, 1)
        axis, run = (1, key[1]) if isinstance(key, tuple) else (0, key)
        low, high, _ = run.indices(self.shape[axis])
        if len(self.shape) == 1:
            return self._read(0, low, high - low)
        length, lanes = self.shape[axis], self.shape[1 - axis]
        if axis == self._fortran:
            rows = self._read(0, low * lanes, (high - low) * lanes).reshape(-1, lanes)
        else:
            rows = np.stack([self._read(i, i * length + low, high - low) for i in range(lanes)]).T
        return rows.T if axis else rows


def decode(path: str, options: Options, whole: bool) -> Iterator[Events]:
    with parsing(path, "a NumPy file"), ExitStack() as stack:

        def opener(function: Callable[..., Any], *arguments: Any) -> IO[bytes]:
            stream: IO[bytes] = stack.enter_context(function(*arguments))
            return stream

        size = os.path.getsize(path)
        if opener(open, path, "rb").read(2) != b"PK":
            arrays = {"array": _StoredArray("the array", partial(opener, open, path, "rb"), size)}
        else:
            archive = stack.enter_context(zipfile.ZipFile(path))
            arrays = {}
            for member in archive.infolist():
                if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise DataError(f"{member.filename} is not compressed as NumPy does it")
                if (name := member.filename.removesuffix(".npy")) != member.filename:
                    most = min(member.file_size, size * _MAX_DEFLATE_RATIO)
                    arrays[name] = _StoredArray(name, partial(opener, archive.open, member), most)
        if arrays and all(array.dtype.hasobject for array in arrays.values()):
            raise DataError(
                "it holds pickled objects, which could run code and are never loaded. "
                "Save plain arrays: np.savez(file, x=x, y=y, t=t, p=p)"
            )
        yield from decode_arrays(arrays, options, whole)
