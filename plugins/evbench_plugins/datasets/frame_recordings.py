"""Recordings that hold frames beside their events: one file, or a folder of text and images."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from evbench import DataError, Events
from evbench.data import text_lines
from evbench.io import Frame, read_chunks, read_frames
from evbench.limits import MAX_TIMESTAMP_US, check_sensor

EVENTS_TEXT, FRAME_LIST = "events.txt", "images.txt"


@dataclass(frozen=True)
class Container:
    """An AEDAT 4 file or a rosbag."""

    path: Path
    stream: str | None

    def files(self, frames: slice) -> tuple[str, ...]:
        """What is read for these frames and the events between them."""
        return (str(self.path),)

    def frames(self) -> Iterator[Frame]:
        return read_frames(self.path, stream=self.stream)

    def chunks(self) -> Iterator[Events]:
        return read_chunks(self.path, stream=self.stream)


@dataclass(frozen=True)
class TextFolder:
    """events.txt holds `t x y p` and images.txt `t file`, both in seconds."""

    path: Path

    def files(self, frames: slice) -> tuple[str, ...]:
        images = (image for _, image in self._listed[frames])
        return tuple(map(str, (self.path / EVENTS_TEXT, self.path / FRAME_LIST, *images)))

    def frames(self) -> Iterator[Frame]:
        return (Frame(time, _grey_levels(image)) for time, image in self._listed)

    def chunks(self) -> Iterator[Events]:
        height, width = next(self.frames()).image.shape
        file = self.path / EVENTS_TEXT
        return read_chunks(file, width=width, height=height, columns="txyp", time_unit="s")

    @cached_property
    def _listed(self) -> list[tuple[int, Path]]:
        file, listed = self.path / FRAME_LIST, []
        for number, line in text_lines(file):
            if line.startswith("#"):
                continue
            try:
                seconds, name = line.split(maxsplit=1)
                time = _microseconds(seconds)
            except (ValueError, ArithmeticError):
                raise DataError(
                    f"{file}, line {number}: expected a time in seconds and an image's path"
                ) from None
            listed.append((time, self.path / name.replace("\\", "/")))
        return listed


Recording = Container | TextFolder


def _microseconds(seconds: str) -> int:
    time = int((Decimal(seconds) * 10**6).quantize(1, ROUND_HALF_UP))
    if abs(time) > MAX_TIMESTAMP_US:
        raise OverflowError
    return time


def _grey_levels(path: Path) -> NDArray[np.uint8]:
    from PIL import Image

    try:
        with Image.open(path, formats=("PNG", "JPEG", "BMP", "PPM", "TIFF")) as image:
            check_sensor(*image.size)
            if image.mode.startswith(("I", "F")):
                raise ValueError("it has more than 8 bits a pixel")
            return np.asarray(image.convert("L"))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise DataError(f"{path}: it cannot be read as a frame: {error}") from error
