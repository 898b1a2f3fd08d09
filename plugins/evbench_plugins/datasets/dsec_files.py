"""DSEC's files: where they lie, and what its window lists and flow images hold."""

import re
import struct
from collections import defaultdict
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from evbench import DataError, UsageError
from evbench.data import text_lines
from evbench.io import is_clutter, list_recordings
from evbench_plugins.datasets.flow_windows import Size, Times, keep_one

# The names below a sequence's folder. A single download has the sequence's name before its own.
_INNER_NAME = re.compile(
    r"(?:(.+?)_)??(?:events_left|(?:optical_flow_)?forward_timestamps(?:\.txt)?)"
    r"|events(?:\.h5)?|left|flow"
)
_WINDOW = re.compile(r"(\d{1,18})[\s,]+(\d{1,18})(?:[\s,]+\d+)?[\s,]*")
_PNG_HEADER = struct.Struct(">16xIIBB")
_SIXTEEN_BIT_RGB = (16, 2)
_ZERO, _STEPS_A_PIXEL = 2**15, 128


def sequence_files(root: Path) -> dict[str, dict[str, Path]]:
    """Each sequence's `events` and `windows`, as far as it has them."""
    found: dict[str, dict[str, Path]] = defaultdict(dict)
    for file in list_recordings(root):
        if file.name == "events.h5" and not file.parent.name.endswith("right"):
            keep_one(found[_sequence_of(file)], "events", file)
        elif file.name.endswith("forward_timestamps.txt"):
            keep_one(found[_sequence_of(file)], "windows", file)
    return dict(sorted(found.items()))


def _sequence_of(path: Path) -> str:
    inner = _INNER_NAME.fullmatch(path.name)
    return (inner[1] or _sequence_of(path.parent)) if inner else path.name


def read_windows(path: Path) -> tuple[Times, Times]:
    windows = []
    for number, line in text_lines(path):
        if not line.startswith("#"):
            row = _WINDOW.fullmatch(line)
            if not row or int(row[1]) >= int(row[2]):
                raise DataError(f"{path}, line {number}: expected `from, to` in microseconds")
            windows.append((int(row[1]), int(row[2])))
    if not windows:
        raise DataError(f"{path}: it lists no window, so the sequence has no ground truth")
    starts, ends = np.array(windows, np.int64).T
    if (np.diff(starts) <= 0).any():
        raise DataError(f"{path}: its windows are out of order, so they cannot be given their flow")
    return starts, ends


def flow_images(windows: Path, sequence: str) -> list[Path]:
    """The images that belong to a list of windows, in the order of their numbers."""
    names = ("forward", "optical_flow_forward_event", f"{sequence}_optical_flow_forward_event")
    places = [windows.parent]
    if windows.parent.name.endswith("timestamps"):
        places.append(windows.parent.parent)
    for folder in (place / name for place in places for name in names):
        if images := [image for image in folder.glob("*.png") if not is_clutter(image.name)]:
            return sorted(images, key=lambda image: (len(image.name), image.name))
    return []


def read_flow_image(path: Path, size: Size) -> NDArray[np.float32]:
    # Pillow keeps only 8 of the 16 bits of a colour image, which rounds all flow to 2 pixels.
    try:
        import cv2
    except ImportError:
        raise UsageError(
            "DSEC's 16-bit flow needs OpenCV, from evbench's vision extra. "
            'In your clone of evbench, run: pip install ".[vision]"'
        ) from None
    content = path.read_bytes()
    if not content.startswith(b"\x89PNG") or len(content) < _PNG_HEADER.size:
        raise DataError(f"{path}: this is not a PNG image")
    width, height, *pixel = _PNG_HEADER.unpack_from(content)
    if tuple(pixel) != _SIXTEEN_BIT_RGB:
        raise DataError(f"{path}: flow must be 16-bit RGB, as published; this copy was converted")
    if (width, height) != size:
        raise DataError(f"{path}: the flow is {width}×{height}, the sensor {size[0]}×{size[1]}")
    image = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)
    if image is None:
        raise DataError(f"{path}: the image is damaged or cut short")
    valid, down, right = image.transpose(2, 0, 1)[:3]
    if valid.max() > 1:
        raise DataError(f"{path}: blue must be 0 or 1, for valid flow; are red and blue swapped?")
    flow = (np.stack([right, down], dtype=np.float32) - _ZERO) / _STEPS_A_PIXEL
    return np.where(valid == 1, flow, np.nan).astype(np.float32, copy=False)
