"""Prophesee .dat files."""

from collections.abc import Iterator

import numpy as np

from evbench.events import Events
from evbench.io.binary import records, wrap
from evbench.io.options import Options


def decode(path: str, options: Options, whole: bool) -> Iterator[Events]:
    with open(path, "rb") as stream:
        while stream.peek(1)[:1] == b"%":
            stream.readline()
        stream.read(2)
        for block in records(stream, 8, whole):
            t, word = np.frombuffer(block, "<u4").reshape(-1, 2).T
            yield wrap(word & 0x3FFF, word >> 14 & 0x3FFF, t, word >> 28 & 1, options.size())
