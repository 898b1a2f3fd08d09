"""AEDAT 2.0 and 3.1 files. The first line, not the extension, gives the version."""

import re
import struct
from collections.abc import Iterator
from io import BufferedReader
from itertools import chain

import numpy as np

from evbench.errors import DataError
from evbench.events import Events
from evbench.io import aedat4
from evbench.io.assembly import CHUNK_EVENTS, Array, assemble, report_left_out, unwrap_32_bits
from evbench.io.binary import decode_records, file_size, read_header, take
from evbench.io.failures import cut_short
from evbench.io.options import CHIPS, Options, choose_stream, known_chip, option
from evbench.kernels import kernel

_RECORD = np.dtype(np.uint64)
_PACKET = struct.Struct("<hh6i")
_POLARITY_PACKET = 1
# Places in the state of version 2, after the clock's.
_WIDTH, _HEIGHT, _MISFITS, _SPARE_BITS = range(1, 5)


def decode(path: str, options: Options, whole: bool) -> Iterator[Events]:
    with open(path, "rb") as stream:
        start = stream.peek(14)[:14]
        if start.startswith(b"#!AER-DAT4"):
            yield from aedat4.events(path, stream, options, whole)
        elif start.startswith(b"#!AER-DAT2"):
            yield from _version_2(path, stream, options, whole)
        elif start.startswith(b"#!AER-DAT3.1"):
            yield from _version_3(path, stream, options, whole)
        elif len(start) < 14:
            raise cut_short(len(start), "inside its first line")
        else:
            raise DataError(f"the file starts with {start!r}, not as AEDAT 2.0, 3.1 or 4 does")


def _version_2(
    path: str, stream: BufferedReader, options: Options, whole: bool
) -> Iterator[Events]:
    line = re.search(r"\n# ?AEChip:(.*)", read_header(stream, "#", "End Of ASCII Header", 8))
    stated = line[1].strip() if line else ""
    chip = options.chip or known_chip(stated)
    if chip is None:
        found = f"an unknown chip, {stated[:80]}" if stated else "no chip"
        raise DataError(
            f"the header names {found}, and the layout of addresses depends on it. "
            f"Give one of {', '.join(CHIPS)} with {option('chip', 'dvs128')}"
        )
    width, height = CHIPS[chip]
    unpack = _unpack_dvs128 if chip == "dvs128" else _unpack_davis
    # A DAVIS leaves the low bits of an event clear, which tests the caller's choice of chip.
    state = np.array([0, width, height, 0, 0x3FF if options.chip else 0], np.int64)
    pieces = decode_records(stream, _RECORD, unpack, state, options.size(width, height), whole)
    kept = 0
    for piece in chain(pieces, [None]):
        kept += len(piece or ())
        if state[_MISFITS] > kept / 100:
            raise DataError(
                f"{state[_MISFITS]:,} addresses do not fit a {chip}: the file is damaged, "
                f"or needs another chip, given with {option('chip', 'NAME')}"
            )
        if piece:
            yield piece
    report_left_out(path, state[_MISFITS], f"whose address does not fit a {chip}")


@kernel
def _big_endian(record: np.uint64) -> tuple[np.int64, np.int64]:
    """The address and the time. LLVM makes one byte swap of this."""
    word = np.int64(record)
    word = (word & 0x00FF00FF00FF00FF) << 8 | word >> 8 & 0x00FF00FF00FF00FF
    word = (word & 0x0000FFFF0000FFFF) << 16 | word >> 16 & 0x0000FFFF0000FFFF
    return word & 0xFFFFFFFF, word >> 32 & 0xFFFFFFFF


@kernel
def _unpack_dvs128(records: Array, state: Array, x: Array, y: Array, t: Array, p: Array) -> int:
    n, misfits = np.uint64(0), np.int64(0)
    for i in range(len(records)):
        address, t[n] = _big_endian(records[i])
        x[n], y[n] = 127 - (address >> 1 & 127), 127 - (address >> 8 & 127)
        p[n] = 1 - (address & 1) * 2
        n += np.uint64(address < 0x8000)  # bit 15 marks a pulse on the sync pin
        misfits += address > 0xFFFF
    state[_MISFITS] += misfits
    unwrap_32_bits(t[: np.int64(n)], state)
    return int(np.int64(n))


@kernel
def _unpack_davis(records: Array, state: Array, x: Array, y: Array, t: Array, p: Array) -> int:
    width, height, n, misfits = state[_WIDTH], state[_HEIGHT], np.uint64(0), 0
    spare = state[_SPARE_BITS]
    for i in range(len(records)):
        address, t[n] = _big_endian(records[i])
        column, row = width - 1 - (address >> 12 & 0x3FF), height - 1 - (address >> 22 & 0x1FF)
        x[n], y[n], p[n] = column, row, (address >> 10 & 2) - 1
        is_event = address & 0x80000400 == 0  # the rest are frame, IMU and trigger words
        fits = (min(column, row) >= 0) & (address & spare == 0)
        n += np.uint64(is_event & fits)
        misfits += is_event & (not fits)
    state[_MISFITS] += misfits
    unwrap_32_bits(t[: np.int64(n)], state)
    return int(np.int64(n))


def _version_3(
    path: str, stream: BufferedReader, options: Options, whole: bool
) -> Iterator[Events]:
    lines = [line[1:] for line in read_header(stream, "#", "!END-HEADER", 1).splitlines()]
    if lines[-1:] != ["!END-HEADER"]:
        raise DataError(f"the header stops at byte {stream.tell():,}, before #!END-HEADER")
    fields = dict(line.partition(": ")[::2] for line in lines)
    if fields.get("Format", "RAW") != "RAW":
        raise DataError(f"the format {fields['Format'][:40]} is not supported, only RAW")
    cameras = {key[7:]: name for key, name in fields.items() if key.startswith("Source ")}
    source = choose_stream(cameras, options) if len(cameras) > 1 else None
    chip = options.chip or known_chip(cameras[source] if source else "".join(cameras.values()))
    size = options.size(*CHIPS[chip]) if chip else options.size()
    end, state = file_size(stream), np.zeros(2, np.int64)

    def packets() -> Iterator[tuple[Array, int]]:
        at = stream.tell()
        while at < end:
            header = _PACKET.unpack(take(stream, _PACKET.size, "a packet's header"))
            kind, camera, length, _, state[0], capacity, number, valid = header
            polarity = kind == _POLARITY_PACKET and source in (None, str(camera))
            if min(capacity, length) < 0 or (polarity and length != 8):
                raise DataError(f"the packet at byte {at:,} is damaged")
            at += _PACKET.size + capacity * length
            if at > end:
                raise cut_short(end, "inside a packet")
            if not polarity:
                stream.seek(at)
                continue
            records = np.frombuffer(take(stream, capacity * 8, "a packet"), np.int64)
            records = records[: number if number > 0 else capacity]
            if valid < number:
                marked = records & 1 == 1
                state[1] += len(records) - marked.sum()
                records = np.frombuffer(records[marked].tobytes(), np.int64)
            yield records, len(records)

    yield from assemble(packets(), _unpack_3, state, size, end // 8 if whole else CHUNK_EVENTS)
    report_left_out(path, state[1], "that the recorder marked as invalid")


@kernel
def _unpack_3(records: Array, state: Array, x: Array, y: Array, t: Array, p: Array) -> int:
    laps = state[0] << 31
    for i in range(len(records)):
        record = records[i]
        x[i], y[i] = record >> 17 & 0x7FFF, record >> 2 & 0x7FFF
        t[i], p[i] = laps | record >> 32 & 0x7FFFFFFF, (record & 2) - 1
    return len(records)
