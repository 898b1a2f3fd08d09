"""Reading the headers and records of a binary file, and noticing where it is cut."""

import os
import re
from collections.abc import Iterator
from io import BufferedReader
from typing import Any

import numpy as np

from evbench.errors import LimitError
from evbench.events import Events
from evbench.io.assembly import CHUNK_EVENTS, Array, Unpack, assemble
from evbench.io.failures import check_block, cut_short
from evbench.io.options import Size

BLOCK_RECORDS = 2**15
_MAX_HEADER_BYTES = 2**24
_TEXT_LINE = re.compile(rb"[^\x00-\x08\x0e-\x1f]*")


def file_size(stream: BufferedReader) -> int:
    return os.fstat(stream.fileno()).st_size


def take(stream: BufferedReader, size: int, what: str) -> bytes:
    """Exactly `size` bytes."""
    check_block(size, what)
    data = stream.read(size)
    if len(data) < size:
        raise cut_short(file_size(stream), f"inside {what}")
    return data


def header_lines(stream: BufferedReader, mark: bytes, last: str, record: int) -> list[str]:
    """The lines that start with `mark`, up to any that reads `last`."""
    lines: list[str] = []
    line, length = b"", 0
    while stream.peek(1)[:1] == mark:
        candidate = stream.readline(2**20)
        # A first record can start with the mark too.
        if not _TEXT_LINE.fullmatch(candidate) or (
            not candidate.endswith(b"\n") and len(candidate) % record == 0
        ):
            stream.seek(-len(candidate), os.SEEK_CUR)
            break
        line, length = candidate, length + len(candidate)
        if length > _MAX_HEADER_BYTES:
            raise LimitError(f"the header is past the limit of {_MAX_HEADER_BYTES:,} bytes")
        if not line.endswith(b"\n"):
            raise cut_short(file_size(stream), "inside its header")
        lines.append(line[1:].decode("latin-1").strip())
        if lines[-1] == last:
            return lines
    if 0 < len(line) < 4 and (file_size(stream) - length + len(line)) % record == 0:
        stream.seek(-len(line), os.SEEK_CUR)  # not a line, but the start of a record
        lines.pop()
    return lines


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
