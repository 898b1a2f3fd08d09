"""The windows that benchmarks encode."""

from contextlib import suppress

import numpy as np

import evbench
from evbench import Events

_SUFFIXES = {".aedat", ".aedat4", ".bin", ".dat", ".raw"}
# events, width, height
SIZES = {
    "a": (4_000, 120, 100),
    "b": (115_000, 240, 180),
    "c": (1_000_000, 640, 480),
    "d": (10_000_000, 1280, 720),
}


def moving_edges(count, width, height, seed=0, duration=100_000, edges=12):
    """Straight edges that cross the sensor, each of one polarity, with 10% noise."""
    rng = np.random.default_rng(seed)
    t = np.sort(rng.integers(0, duration, count))
    edge = rng.integers(0, edges, count, dtype=np.uint8)
    along = rng.random(count, dtype=np.float32) - 0.5
    tau = (t / duration).astype(np.float32)
    noise = rng.random(count, dtype=np.float32) < 0.1
    coordinates = []
    for side in (width, height):
        origin, extent, speed = rng.uniform(-0.5, 0.5, (3, edges)).astype(np.float32)
        place = (origin[edge] + extent[edge] * along + speed[edge] * tau) * side
        place += rng.standard_normal(count, dtype=np.float32)
        coordinates.append(np.where(noise, rng.integers(0, side, count), place.astype(int) % side))
    p = np.where(noise, rng.integers(0, 2, count, dtype=np.uint8), edge % 2)
    return Events(*coordinates, t, p, width, height)


def recordings(folder, samples=48):
    """Windows by name: evenly spaced samples of each dataset in `folder`, and each lone file."""
    found = {}
    for entry in sorted(folder.iterdir()):
        files = [entry] if entry.is_file() else sorted(entry.rglob("*"))
        files = [file for file in files if file.suffix in _SUFFIXES]
        if len(files) < samples:
            for file in files:
                with suppress(evbench.DataError):  # it needs options, such as its chip
                    found[file.name] = [evbench.read(file)]
        else:
            read = [evbench.read(file) for file in files[:: len(files) // samples][:samples]]
            sensor = max(events.width for events in read), max(events.height for events in read)
            found[entry.name] = [Events(*events.columns, *sensor) for events in read]
    return found
