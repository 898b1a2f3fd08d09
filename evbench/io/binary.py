"""What the decoders of binary formats share."""

import os
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from evbench.errors import DataError
from evbench.events import Events
from evbench.io.options import Size

CHUNK_EVENTS = 2**18


def records(stream: BinaryIO, size: int, whole: bool) -> Iterator[bytes]:
    """The rest of a file in blocks of whole records. A cut file is refused before any is read."""
    end = os.fstat(stream.fileno()).st_size
    if extra := (end - stream.tell()) % size:
        raise cut_short(end, f"{extra} bytes into a record of {size}")
    while block := stream.read(min(CHUNK_EVENTS * size, end - stream.tell())):
        yield block


def cut_short(end: int, place: str) -> DataError:
    return DataError(f"the file is cut short: it ends at byte {end:,}, {place}")


def wrap(x: NDArray[Any], y: NDArray[Any], t: NDArray[Any], p: NDArray[Any], size: Size) -> Events:
    return Events(x, y, t, p, *size)
