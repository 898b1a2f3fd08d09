"""ROS 1 bags of dvs_msgs/EventArray and sensor_msgs/Image.

Messages are read from their raw bytes: deserialising makes an object of every event.
"""

import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from evbench.errors import DataError
from evbench.events import Events
from evbench.io.assembly import CHUNK_EVENTS, Array, assemble
from evbench.io.compression import decompressor
from evbench.io.failures import check_block, optional, parsing
from evbench.io.frames import Frame, grey
from evbench.io.options import Options, choose_stream
from evbench.kernels import kernel

_EVENT = np.dtype([("x", "<u2"), ("y", "<u2"), ("s", "<u4"), ("ns", "<u4"), ("on", "u1")])
_PIXEL_ORDERS = {
    **dict.fromkeys(("mono8", "8UC1"), "y"),
    **{f"{order}8": order for order in ("rgb", "bgr", "rgba", "bgra")},
}


@contextmanager
def _open(path: str) -> Iterator[Any]:
    library = optional("rosbags.rosbag1.reader", "reading a rosbag")
    with parsing(path, "a ROS 1 bag"), library.Reader(Path(path)) as bag:
        # The library would expand a chunk to any size.
        bounded = {expand: decompressor(codec) for codec, expand in library.decompressors.items()}
        for position, chunk in bag.chunks.items():
            check_block(chunk.datasize, "a chunk")
            bag.chunks[position] = chunk._replace(decompressor=bounded[chunk.decompressor])
        yield bag


def _topics(bag: Any, kind: str) -> set[str]:
    return {link.topic for link in bag.connections if link.msgtype.endswith(f"/{kind}")}


def _event_topic(bag: Any, options: Options) -> str:
    if not (topics := _topics(bag, "EventArray")):
        found = ", ".join(sorted({link.topic for link in bag.connections})[:10]) or "none"
        raise DataError(f"no topic holds dvs_msgs/EventArray. The topics are: {found}")
    return choose_stream(topics, options)


def _messages(bag: Any, topic: str) -> Iterator[tuple[int, int, int, bytes, int]]:
    """Each message's stamp, width, height and bytes, and where its other fields start."""
    for _, _, data in bag.messages([link for link in bag.connections if link.topic == topic]):
        seconds, nanoseconds, name_length = struct.unpack_from("<3I", data, 4)
        height, width = struct.unpack_from("<2I", data, 16 + name_length)
        yield _microseconds(seconds, nanoseconds), width, height, data, 24 + name_length


@kernel
def _microseconds(seconds: int, nanoseconds: int) -> int:
    return seconds * 1_000_000 + (nanoseconds + 500) // 1000


def decode(path: str, options: Options, whole: bool) -> Iterator[Events]:
    with _open(path) as bag:
        messages = _messages(bag, _event_topic(bag, options))
        if (first := next(messages, None)) is None:
            return
        size = options.size(first[1] or None, first[2] or None)
        blocks = (_records(data, at) for *_, data, at in chain([first], messages))
        expected = os.path.getsize(path) // _EVENT.itemsize if whole else CHUNK_EVENTS
        yield from assemble(blocks, _unpack, np.zeros(0), size, expected)


def _records(data: bytes, at: int) -> tuple[Array, int]:
    (count,) = struct.unpack_from("<I", data, at)
    if at + 4 + count * _EVENT.itemsize != len(data):
        raise DataError("a message is damaged, or its events are not laid out as in dvs_msgs")
    return np.frombuffer(data, _EVENT, count, at + 4), count


@kernel
def _unpack(records: Array, state: Array, x: Array, y: Array, t: Array, p: Array) -> int:
    for i in range(len(records)):
        event = records[i]
        x[i], y[i], p[i] = event["x"], event["y"], (event["on"] != 0) * 2 - 1
        t[i] = _microseconds(np.int64(event["s"]), np.int64(event["ns"]))  # type: ignore[arg-type]
    return len(records)


def frames(path: str, options: Options) -> Iterator[Frame]:
    with _open(path) as bag:
        camera = _event_topic(bag, options).rpartition("/")[0]
        topics = _topics(bag, "Image")
        topics = {topic for topic in topics if topic.startswith(f"{camera}/")} or topics
        topics = {topic for topic in topics if topic.endswith("/image_raw")} or topics
        if len(topics) > 1:
            raise DataError(f"several topics could be its frames: {', '.join(sorted(topics))}")
        for stamp, width, height, data, at in _messages(bag, topics.pop()) if topics else ():
            (length,) = struct.unpack_from("<I", data, at)
            encoding, _, step, size = struct.unpack_from(f"<{length}sBII", data, at + 4)
            if not (order := _PIXEL_ORDERS.get(encoding.decode())):
                known = ", ".join(_PIXEL_ORDERS)
                raise DataError(f"its frames are {encoding.decode()[:20]}, not one of {known}")
            rows = np.frombuffer(data, np.uint8, size, at + 13 + length).reshape(height, step)
            pixels = rows[:, : width * len(order)].reshape(height, width, len(order))
            yield Frame(stamp, grey(pixels, order))
