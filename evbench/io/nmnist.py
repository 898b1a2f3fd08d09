"""The .bin files of N-MNIST and N-Caltech101: five bytes an event, and no header."""

from collections.abc import Iterator

import numpy as np

from evbench.events import Events
from evbench.io.assembly import Array
from evbench.io.binary import decode_records
from evbench.io.options import Options
from evbench.kernels import kernel

_RECORD = np.dtype((np.uint8, 5))
_MARKER_ROW, _MARKER_US = 240, 8192


def decode(path: str, options: Options, whole: bool) -> Iterator[Events]:
    with open(path, "rb") as stream:
        offset = np.zeros(1, np.int64)
        yield from decode_records(stream, _RECORD, _unpack, offset, options.size(), whole)


@kernel
def _unpack(data: Array, state: Array, x: Array, y: Array, t: Array, p: Array) -> int:
    records, offset, n = data.reshape(-1, 5), state[0], 0
    for i in range(len(records)):
        if records[i, 1] == _MARKER_ROW:
            offset += _MARKER_US
            continue
        word = np.int64(records[i, 2]) << 16 | np.int64(records[i, 3]) << 8 | records[i, 4]
        x[n], y[n] = records[i, 0], records[i, 1]
        t[n], p[n] = offset + (word & 0x7FFFFF), (word >> 23) * 2 - 1
        n += 1
    state[0] = offset
    return n
