"""The peers. Each takes Events, converts them to its own input type, and returns a call to time."""

import math
from functools import partial
from importlib import import_module
from typing import NamedTuple

import numpy as np
import pywt


def _eventcv_loader(events):
    table = np.stack([events.x, events.y, events.t, events.p > 0], axis=1)
    sensor = events.width, events.height
    return partial(import_module("eventcv").from_numpy, table, sensor_size=sensor, time_unit="us")


def eventcv_voxel(events):
    stream = _eventcv_loader(events)()
    return lambda: stream.voxel(bins=5, window_us=max(events.duration, 1)).numpy()


def eventcv_voxel_from_table(events):
    load = _eventcv_loader(events)
    return lambda: load().voxel(bins=5, window_us=max(events.duration, 1)).numpy()


def eventcv_counts(events):
    stream = _eventcv_loader(events)()
    return lambda: stream.flatten(normalize=False).numpy()


def _evutils(name, *arguments):
    def prepare(events):
        columns = events.t.copy(), events.x.copy(), events.y.copy(), (events.p > 0).view(np.uint8)
        array = import_module("evutils.types").EventArray(*columns)
        function = getattr(import_module("evutils.dense"), name)
        return lambda: function(array, events.width, events.height, *arguments)

    return prepare


def tonic_table(events):
    table = np.empty(len(events), [(name, int) for name in "xytp"])
    table["x"], table["y"], table["t"], table["p"] = events.x, events.y, events.t, events.p > 0
    return table


def tonic_voxel(events):
    voxel = import_module("tonic.transforms").ToVoxelGrid((events.width, events.height, 2), 5)
    return partial(voxel, tonic_table(events))


def tonic_hats(events):
    table = tonic_table(events)
    hats = import_module("tonic.functional").to_averaged_timesurface_numpy
    return lambda: hats(table, (events.width, events.height, 2), 10, 7, 1e5, 1e9, "exp")


def _plain_columns(events):
    return events.x.astype(int), events.y.astype(int), (events.t - events.start) / 1e6, events.p


def numpy_four_channel(events):
    x, y, t, p = _plain_columns(events)

    def encode():
        image = np.zeros((4, events.height, events.width), np.float32)
        tau = t / (t[-1] or 1)
        for off, chosen in enumerate((p > 0, p < 0)):
            place = y[chosen], x[chosen]
            np.add.at(image[off], place, 1)
            np.maximum.at(image[2 + off], place, tau[chosen])
        return image

    return encode


def numpy_evrep(events):
    x, y, t, p = _plain_columns(events)

    def encode():
        order = np.lexsort((t, y, x))
        xs, ys = x[order], y[order]
        gaps = np.diff(t[order], prepend=0)
        gaps[np.r_[True, (np.diff(xs) != 0) | (np.diff(ys) != 0)]] = 0
        integral, count, total, squares = np.zeros((4, events.height, events.width))
        np.add.at(integral, (y, x), p)
        np.add.at(count, (y, x), 1)
        np.add.at(total, (ys, xs), gaps)
        np.add.at(squares, (ys, xs), gaps**2)
        spans = np.maximum(count - 1, 1)
        temporal = np.sqrt(np.maximum(squares / spans - (total / spans) ** 2, 0))
        return np.stack([integral, count, temporal]).astype(np.float32)

    return encode


def pywavelets_acdf(events):
    columns = events.x.tolist(), events.y.tolist(), events.p.tolist()

    def encode():
        strings = {}
        for x, y, p in zip(*columns, strict=True):
            strings.setdefault((y, x), []).append(p)
        frame = np.zeros((1, events.height, events.width), np.float32)
        for place, string in strings.items():
            u = e = output = 0.0
            outputs = []
            for p in (string + string[-1:] * 30)[:30]:
                u, e = math.exp(-0.1) * u + p, math.exp(-1) * e + 50 * output
                output = 1 / (1 + math.exp(e - u))
                outputs.append(output)
            frame[0][place] = pywt.cwt(outputs, np.arange(1, 11), "gaus1")[0].sum() < 0
        return frame

    return encode


class Peer(NamedTuple):
    spec: str
    name: str
    prepare: object
    targets: dict
    """How many times faster evbench must be, by size."""
    most_events: float = math.inf
    """Past this, the peer would take minutes."""


TWICE = dict.fromkeys("abcd", 2)
PEERS = [
    Peer("voxel", "eventcv", eventcv_voxel, {"a": 3, "b": 3, "c": 3, "d": 2}),
    Peer("two-channel", "eventcv", eventcv_counts, TWICE),
    Peer(
        "two-channel", "evutils (saturating uint8)", _evutils("histogram"), dict.fromkeys("abc", 1)
    ),
    Peer("time-surface", "evutils", _evutils("timesurface", 50_000), TWICE),
    Peer("tore:depth=4", "evutils", _evutils("tore", 4, 30_000), TWICE),
    Peer("four-channel", "NumPy", numpy_four_channel, TWICE),
    Peer("evrep", "NumPy", numpy_evrep, dict.fromkeys("abcd", 30)),
    Peer("hats", "tonic", tonic_hats, dict.fromkeys("ab", 100), 120_000),
    Peer("acdf", "PyWavelets", pywavelets_acdf, dict.fromkeys("ab", 1000), 120_000),
]
