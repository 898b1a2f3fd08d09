"""Sizes past which evbench refuses an input, before it allocates anything for it."""

from evbench.errors import DataError, LimitError

MAX_SENSOR_SIDE = 8192
MAX_TENSOR_VALUES = 2**29
# Events held at once: a file read whole, or one window of it.
MAX_EVENTS = 2**30
# Events held back, while a file is read in pieces, because earlier ones are still to come.
MAX_UNORDERED_EVENTS = 2**24
# One header, line of text, packet, frame or compressed block of a recording.
MAX_BLOCK_BYTES = 2**28
# The variables of a MATLAB file before version 7.3, which are all held in memory.
MAX_MATLAB_BYTES = 2**31
MAX_TRIALS = 100_000
# Worker processes on one machine, and CPU threads of one trial.
MAX_WORKERS = MAX_THREADS = 1024
MAX_SUITE_BYTES = 2**20
MAX_PICTURE_CHANNELS = 256
# Windows cut from one side of a split.
MAX_WINDOWS = 5_000_000
# What one archive may unpack to: files, and bytes for each of its own.
MAX_ARCHIVE_FILES = 2_000_000
MAX_ARCHIVE_RATIO = 200
# Any two timestamps then differ by less than an int64 holds.
MAX_TIMESTAMP_US = 2**62 - 1


def check_sensor(width: int, height: int) -> None:
    if min(width, height) < 1:
        raise DataError(f"a sensor of {width}×{height} has no pixels")
    if max(width, height) > MAX_SENSOR_SIDE:
        raise LimitError(
            f"a sensor of {width}×{height} is past the limit of {MAX_SENSOR_SIDE} pixels a side"
        )


def check_tensor(channels: int, height: int, width: int) -> None:
    if channels * height * width > MAX_TENSOR_VALUES:
        raise LimitError(
            f"a tensor of {channels}×{height}×{width} is past the limit of "
            f"{MAX_TENSOR_VALUES:,} values; use fewer channels or a smaller sensor"
        )
