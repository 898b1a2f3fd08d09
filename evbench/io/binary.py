"""Reading the headers and records of a binary file, and noticing where it is cut."""

import os
from collections.abc import Iterator
from io import BufferedReader
from typing import Any

import numpy as np

from evbench.errors import LimitError
from evbench.events import Events
from evbench.io.assembly import CHUNK_EVENTS, Array, Unpack, assemble
from evbench.io.failures import check_block, cut_short
from evbench.io.options import Size
from evbench.kernels import kernel

BLOCK_RECORDS = 2**15
_MAX_HEADER_BYTES = 2**24


def file_size(stream: BufferedReader) -> int:
    return os.fstat(stream.fileno()).st_size


def take(stream: BufferedReader, size: int, what: str) -> bytes:
    """Exactly `size` bytes."""
    check_block(size, what)
    data = stream.read(size)
    if len(data) < size:
        raise cut_short(file_size(stream), f"inside {what}")
    return data


def read_header(stream: BufferedReader, mark: str, last: str, record: int) -> str:
    """The lines that start with `mark`, up to any that reads `last`. The stream is left after."""
    data = stream.peek()
    while True:
        end, unfinished = _header_end(np.frombuffer(data, np.uint8), ord(mark))
        text = data[:end].decode("latin-1")
        if (at := text.find(f"\n{mark}{last}")) >= 0:
            end = text.index("\n", at + 1) + 1
            break
        if not unfinished or len(data) >= file_size(stream):
            if unfinished and (len(data) - end) % record:
                raise cut_short(len(data), "inside its header")
            start = text.rfind("\n", 0, -1) + 1
            if end - start < 4 and (file_size(stream) - start) % record == 0:
                end = start  # not a line, but a first record that looks like one
            break
        if len(data) >= _MAX_HEADER_BYTES:
            raise LimitError(f"the header is past the limit of {_MAX_HEADER_BYTES:,} bytes")
        stream.seek(0)
        data = stream.read(min(len(data) * 8, _MAX_HEADER_BYTES))
    stream.seek(end)
    return text[:end]


@kernel
def _header_end(data: Array, mark: int) -> tuple[int, bool]:
    """The end of the marked lines of text, and whether more data could continue them."""
    end = 0
    for at in range(len(data)):
        # A first record can start with the mark too, but goes on with bytes that are not text.
        if (at == end and data[at] != mark) or data[at] < 9 or 13 < data[at] < 32:
            return end, False
        if data[at] == 10:
            end = at + 1
    return end, True


def count_records(stream: BufferedReader, size: int) -> int:
    end = file_size(stream)
    count, extra = divmod(end - stream.tell(), size)
    if extra:
        raise cut_short(end, f"{extra} bytes into a record of {size}")
    return count


def blocks(stream: BufferedReader, count: int, record: np.dtype[Any]) -> Iterator[Array]:
    for done in range(0, count, BLOCK_RECORDS):
        size = min(BLOCK_RECORDS, count - done) * record.itemsize
        yield np.frombuffer(take(stream, size, "its events"), record.base)


def decode_records(
    stream: BufferedReader,
    record: np.dtype[Any],
    unpack: Unpack,
    state: Array,
    size: Size,
    whole: bool,
) -> Iterator[Events]:
    """The rest of a file whose records hold at most one event each."""
    count = count_records(stream, record.itemsize)
    sized = ((block, block.nbytes // record.itemsize) for block in blocks(stream, count, record))
    return assemble(sized, unpack, state, size, count if whole else min(count, CHUNK_EVENTS))
