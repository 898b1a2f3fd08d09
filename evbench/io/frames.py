"""The intensity frames that some cameras record beside their events."""

import os
from collections.abc import Iterator
from importlib import import_module
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evbench.errors import DataError
from evbench.io.failures import check_file, naming
from evbench.io.formats import StrPath, suffix
from evbench.io.options import Options
from evbench.limits import check_sensor

_DECODERS = {".aedat4": "aedat4", ".aedat": "aedat4", ".bag": "rosbag"}


class Frame(NamedTuple):
    t: int
    """Microseconds on the events' clock."""
    image: NDArray[np.uint8]
    """Grey levels, (H, W)."""


def read_frames(path: StrPath, *, stream: str | None = None) -> Iterator[Frame]:
    """The frames of an AEDAT 4 file or a rosbag, one at a time and in the file's order.

    They are those of the camera whose events `read(path, stream=stream)` gives; it may have none.
    """
    name = os.fspath(path)
    with naming(name):
        check_file(name)
        if suffix(name) not in _DECODERS:
            raise DataError("frames can be read only from AEDAT 4 files and rosbags")
        decoder = import_module(f"evbench.io.{_DECODERS[suffix(name)]}")
        yield from decoder.frames(name, Options(stream=stream))


def grey(pixels: NDArray[np.uint8], order: str) -> NDArray[np.uint8]:
    """(H, W, C) pixels, whose channels `order` names as y, rgb, bgra and so on, as luma."""
    check_sensor(pixels.shape[1], pixels.shape[0])
    if order == "y":
        return pixels[..., 0].copy()
    weights = [{"r": 0.299, "g": 0.587, "b": 0.114, "a": 0}[channel] for channel in order]
    luma: NDArray[np.uint8] = np.rint(pixels @ np.array(weights, np.float32)).astype(np.uint8)
    return luma
