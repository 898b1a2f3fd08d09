"""The .bin files of N-MNIST and N-Caltech101: five bytes an event, and no header."""

from collections.abc import Iterator

import numpy as np

from evbench.events import Events
from evbench.io.binary import records, wrap
from evbench.io.options import Options


def decode(path: str, options: Options, whole: bool) -> Iterator[Events]:
    offset = 0
    with open(path, "rb") as stream:
        for block in records(stream, 5, whole):
            rows = np.frombuffer(block, np.uint8).reshape(-1, 5)
            word = np.ndarray(len(rows), ">u4", block, 1, (5,))
            marker = rows[:, 1] == 240
            t = (word & 0x7FFFFF) + offset + 8192 * np.cumsum(marker)
            offset += 8192 * int(marker.sum())
            keep = ~marker
            yield wrap(rows[keep, 0], rows[keep, 1], t[keep], rows[keep, 2] >> 7, options.size())
