"""AEDAT 4: an XML description of streams, then their packets as compressed FlatBuffers.

The `aedat` package trusts the header's offsets and sizes, so that a damaged file can end the
process. Here every offset is checked, and only the wanted stream is expanded.
"""

import struct
from collections.abc import Iterator
from io import BufferedReader
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np

from evbench.errors import DataError
from evbench.events import Events
from evbench.io.assembly import CHUNK_EVENTS, Array, assemble
from evbench.io.binary import file_size, take
from evbench.io.compression import decompressor
from evbench.io.failures import cut_short, parsing
from evbench.io.frames import Frame, grey
from evbench.io.options import Options, choose_stream
from evbench.kernels import kernel

_MAGIC = b"#!AER-DAT4.0\r\n"
_CODECS = {0: "none", 1: "lz4", 2: "lz4", 3: "zstd", 4: "zstd"}
_PIXEL_ORDERS = {0: "y", 16: "bgr", 24: "bgra"}
_EVENT_BYTES = 16


class _Table:
    """The root table of a FlatBuffer. Reading past its bytes raises."""

    def __init__(self, data: bytes, root: int) -> None:
        self.data = data
        self.start = root + struct.unpack_from("<I", data, root)[0]
        self.slots = self.start - struct.unpack_from("<i", data, self.start)[0]

    def _offset(self, field: int) -> int:
        if 4 + 2 * field >= struct.unpack_from("<H", self.data, self.slots)[0]:
            return 0
        return int(struct.unpack_from("<H", self.data, self.slots + 4 + 2 * field)[0])

    def number(self, field: int, code: str, default: int = 0) -> int:
        offset = self._offset(field)
        return struct.unpack_from(code, self.data, self.start + offset)[0] if offset else default

    def vector(self, field: int, item_bytes: int = 1) -> Array:
        if not (offset := self._offset(field)):
            return np.empty(0, np.uint8)
        at = self.start + offset
        at += struct.unpack_from("<I", self.data, at)[0]
        size = struct.unpack_from("<I", self.data, at)[0] * item_bytes
        return np.frombuffer(self.data, np.uint8, size, at + 4)


class _Stream(NamedTuple):
    number: int
    kind: str
    info: dict[Any, Any]


class _Container:
    def __init__(self, stream: BufferedReader) -> None:
        self.stream = stream
        if take(stream, len(_MAGIC), "its first line") != _MAGIC:
            raise DataError("the file does not start as AEDAT 4 does")
        length = int.from_bytes(take(stream, 4, "its header"), "little")
        header = _Table(take(stream, length, "its header"), 0)
        self.codec = _CODECS[header.number(0, "<i")]
        # A recorder that was stopped abruptly leaves no index after the packets.
        index, size = header.number(1, "<q", -1), file_size(stream)
        if index > size:
            raise cut_short(size, f"but its packets go on to byte {index:,}")
        self.end = size if index < 0 else index
        description = header.vector(2).tobytes()
        if b"<!" in description:
            raise DataError("the header's XML has declarations, which no recorder writes")
        self.streams = [
            _Stream(int(node.attrib["name"]), _attributes(node)["typeIdentifier"], _info(node))
            for node in ElementTree.fromstring(description).iterfind("node[@name='outInfo']/node")
        ]

    def event_stream(self, options: Options) -> _Stream:
        found = {str(stream.number): stream for stream in self.streams if stream.kind == "EVTS"}
        if not found:
            raise DataError("the file has no stream of events")
        return found[choose_stream(found, options)]

    def packets(self, wanted: _Stream) -> Iterator[_Table]:
        expand, at = decompressor(self.codec), self.stream.tell()
        known, identifier = {stream.number for stream in self.streams}, wanted.kind.encode()
        while at < self.end:
            number, length = struct.unpack("<iI", take(self.stream, 8, "a packet's header"))
            if number != wanted.number and number in known and at + 8 + length <= self.end:
                self.stream.seek(length, 1)
            else:
                data = expand(take(self.stream, length, "a packet"))
                if number != wanted.number or data[8:12] != identifier:
                    raise DataError(f"the packet at byte {at:,} is damaged")
                yield _Table(data, 4)
            at += 8 + length
        if at != self.end:
            raise DataError(f"the packets end at byte {at:,}, not at {self.end:,} as stated")


def _attributes(node: ElementTree.Element) -> dict[Any, Any]:
    return {child.get("key"): child.text for child in node}


def _info(node: ElementTree.Element) -> dict[Any, Any]:
    return next((_attributes(child) for child in node if child.get("name") == "info"), {})


def events(path: str, stream: BufferedReader, options: Options, whole: bool) -> Iterator[Events]:
    with parsing(path, "AEDAT 4"):
        container = _Container(stream)
        source = container.event_stream(options)
        size = options.size(int(source.info["sizeX"]), int(source.info["sizeY"]))
        vectors = (packet.vector(0, _EVENT_BYTES) for packet in container.packets(source))
        blocks = ((data.view(np.int64), len(data) // _EVENT_BYTES) for data in vectors)
        # LZ4 leaves about eight bytes an event, and Zstandard about four.
        expected = container.end // 4 if whole else CHUNK_EVENTS
        yield from assemble(blocks, _unpack, np.zeros(0), size, expected)


@kernel
def _unpack(words: Array, state: Array, x: Array, y: Array, t: Array, p: Array) -> int:
    for i in range(len(words) // 2):
        t[i], rest = words[2 * i], words[2 * i + 1]
        x[i], y[i], p[i] = rest & 0xFFFF, rest >> 16 & 0xFFFF, 1 if rest >> 32 & 0xFF else -1
    return len(words) // 2


def frames(path: str, options: Options) -> Iterator[Frame]:
    with open(path, "rb") as stream, parsing(path, "AEDAT 4"):
        container = _Container(stream)
        camera = container.event_stream(options).info.get("source")
        found = [stream for stream in container.streams if stream.kind == "FRME"]
        found = [stream for stream in found if stream.info.get("source") == camera] or found
        if len(found) > 1:
            raise DataError(f"the camera has {len(found)} streams of frames, not one")
        for packet in container.packets(found[0]) if found else ():
            order = _PIXEL_ORDERS[packet.number(5, "<b")]
            shape = packet.number(7, "<H"), packet.number(6, "<H"), len(order)
            yield Frame(packet.number(0, "<q"), grey(packet.vector(10).reshape(shape), order))
