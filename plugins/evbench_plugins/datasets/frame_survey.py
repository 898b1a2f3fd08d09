"""Which of a recording's frame pairs can be used. The answer is kept, since it reads every byte."""

import logging
from collections import Counter
from dataclasses import dataclass

import msgspec
import numpy as np
from numpy.typing import NDArray

from evbench import DataError, __version__
from evbench.files import cache_folder, digest, file_digest, write_atomically
from evbench_plugins.datasets.frame_recordings import Recording

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Survey:
    times: list[int]
    """Of every frame. Pair `i` is frames `i` and `i + 1`."""
    pairs: list[int]
    left_out: dict[str, int]
    events: tuple[int, int] = (0, 0)
    """The first and last event's time."""


def survey(recording: Recording, identity: str, mend: bool) -> Survey:
    """`identity` changes with the content. `mend` passes over one frame that is out of order."""
    memo = cache_folder("surveys") / digest(identity, mend, __version__, file_digest(__file__))
    try:
        return msgspec.json.decode(memo.read_bytes(), type=Survey)
    except (FileNotFoundError, msgspec.DecodeError):
        log.info("Finding the frame pairs of %s", recording.path)
    found = _read_through(recording, mend)
    write_atomically(memo, msgspec.json.encode(found))
    return found


def _read_through(recording: Recording, mend: bool) -> Survey:
    frames = [(frame.t, frame.image.shape) for frame in recording.frames()]
    if len(frames) < 2:
        return Survey([], [], {"recordings without a pair of frames": 1})
    times = np.array([time for time, _ in frames], np.int64)
    stray = _stray_frames(recording, times, mend)

    events_before, spans = np.zeros(len(times), np.int64), []
    for chunk in recording.chunks():
        events_before += np.searchsorted(chunk.t, times)
        spans.append((chunk.start, chunk.end))
    first, last = spans[0][0], spans[-1][1]
    misfit = np.array([shape != (chunk.height, chunk.width) for _, shape in frames])
    if misfit.all():
        height, width = frames[0][1]
        raise DataError(
            f"{recording.path}: its frames are {width}×{height} but its events are "
            f"{chunk.width}×{chunk.height}; they must come from the same pixels"
        )

    uncovered = (times[:-1] < first) | (times[1:] > last) | (np.diff(events_before) == 0)
    reasons = np.select(
        [stray[:-1] | stray[1:], misfit[:-1] | misfit[1:], uncovered],
        [
            "frame pairs with a timestamp out of order",
            "frame pairs with a frame of another size",
            "frame pairs that the events do not cover",
        ],
        "",
    )
    left_out = dict(Counter(filter(None, reasons.tolist())))
    return Survey(times.tolist(), np.flatnonzero(reasons == "").tolist(), left_out, (first, last))


def _stray_frames(recording: Recording, times: NDArray[np.int64], mend: bool) -> NDArray[np.bool_]:
    stray = np.zeros(len(times), bool)
    if (rising := np.diff(times) > 0).all():
        return stray
    before = int(rising.argmin())
    if mend:
        # Either frame may be the wrong one: suspect each without which the rest are in order.
        for suspect in (before, before + 1):
            stray[suspect] = (np.diff(np.delete(times, suspect)) > 0).all()
    if not stray.any():
        raise DataError(
            f"{recording.path}: its frames are out of order: frame {before + 1} at "
            f"{times[before + 1]} µs is not later than frame {before} at {times[before]} µs. "
            "Correct the times, or leave the recording out"
        )
    return stray
