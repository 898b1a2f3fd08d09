"""Writers of each format, from its published layout. They share no code with the readers."""

import struct
import sys
from importlib import import_module

import h5py
import numpy as np
import scipy.io

from evbench import Events

WIDTH, HEIGHT = 240, 180
EPOCH_US = 1_589_163_147_368_868


def random_events(count=2000, seed=0, start=0, gap=40, width=WIDTH, height=HEIGHT):
    rng = np.random.default_rng(seed)
    x, y = rng.integers(0, width, count), rng.integers(0, height, count)
    x[-1], y[-1] = width - 1, height - 1
    t = start + np.cumsum(rng.integers(0, gap, count))
    return Events(x, y, t, rng.integers(0, 2, count), width, height)


def plain(events):
    return (*(column.astype(np.int64) for column in events.columns[:3]), (events.p > 0) * 1)


def runs(events, length):
    return (events[low : low + length] for low in range(0, len(events), length))


def nmnist(path, events):
    x, y, t, p = plain(events)
    path.write_bytes(np.stack([x, y, p << 7 | t >> 16, t >> 8, t], 1).astype(np.uint8).tobytes())


def dat_records(events):
    x, y, t, p = plain(events)
    return np.stack([t, x | y << 14 | p << 28], 1).astype("<u4").tobytes()


def dat(path, events):
    header = f"% Version 2\n% Height {events.height}\n% Width {events.width}\n\0\b"
    path.write_bytes(header.encode() + dat_records(events))


def _raw(path, name, events, words):
    size = f"height={events.height};width={events.width}"
    header = f"% evt {name}.0\n% format EVT{name};{size}\n% end\n"
    path.write_bytes(header.encode() + words.tobytes())


def _changes(values):
    return np.concatenate([[True], values[1:] != values[:-1]])


def evt2(path, events):
    x, y, t, p = plain(events)
    words = np.stack([8 << 28 | t >> 6 & 0xFFFFFFF, p << 28 | (t & 63) << 22 | x << 11 | y], 1)
    keep = np.stack([_changes(t >> 6), np.ones(len(t), bool)], 1)
    _raw(path, 2, events, words[keep].astype("<u4"))


def evt3(path, events):
    """Every third event is written as a vector with one bit set."""
    x, y, t, p = plain(events)
    vector = np.arange(len(t)) % 3 == 2
    bit = np.where(vector, x % 8, 0)
    address = np.where(vector, 0x3000, 0x2000) | p << 11 | x - bit
    words = [0x8000 | t >> 12 & 0xFFF, 0x6000 | t & 0xFFF, y, address, 0x5000 | 1 << bit]
    keep = [_changes(t >> 12), _changes(t), _changes(y), np.ones(len(t), bool), vector]
    _raw(path, 3, events, np.stack(words, 1)[np.stack(keep, 1)].astype("<u2"))


def aedat2(path, events, newline="\r\n"):
    x, y, t, p = plain(events)
    if events.width == 128:
        chip, address = (
            "ch.unizh.ini.jaer.chip.retina.DVS128",
            (127 - y) << 8 | (127 - x) << 1 | 1 - p,
        )
    else:
        chip = "eu.seebetter.ini.chips.davis.DAVIS240C"
        address = (HEIGHT - 1 - y) << 22 | (WIDTH - 1 - x) << 12 | p << 11
    header = f"#!AER-DAT2.0{newline}# AEChip: {chip}{newline}"
    path.write_bytes(header.encode() + np.stack([address, t], 1).astype(">u4").tobytes())


def aedat3(path, events, packet=500):
    parts = [b"#!AER-DAT3.1\r\n#Format: RAW\r\n#Source 1: DAVIS240C\r\n#!END-HEADER\r\n"]
    for run in runs(events, packet):
        for lap in np.unique(run.t >> 31):
            x, y, t, p = plain(run.where(run.t >> 31 == lap))
            parts.append(struct.pack("<hh6i", 1, 1, 8, 4, lap, *[len(t)] * 3))
            words = [x << 17 | y << 2 | p << 1 | 1, t & 0x7FFFFFFF]
            parts.append(np.stack(words, 1).astype("<u4").tobytes())
        parts.append(struct.pack("<hh6i", 3, 1, 36, 4, 0, 1, 1, 1) + bytes(36))  # an IMU sample
    path.write_bytes(b"".join(parts))


def _sized(data):
    return struct.pack("<I", len(data)) + data


def aedat4(path, events, codec=1, packet=500):
    import lz4.frame

    zstd = import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")
    compress = {0: bytes, 1: lz4.frame.compress, 3: zstd.compress}[codec]
    description = (
        '<dv version="2.0"><node name="outInfo" path="/outInfo/"><node name="0" path="/outInfo/0/">'
        '<attr key="typeIdentifier" type="string">EVTS</attr><node name="info" path="/i/">'
        f'<attr key="sizeX" type="int">{events.width}</attr>'
        f'<attr key="sizeY" type="int">{events.height}</attr></node></node></node></dv>'
    )
    body = []
    for run in runs(events, packet):
        x, y, t, p = plain(run)
        table = struct.pack("<I4s4HiII", 16, b"EVTS", 0, 6, 8, 4, 6, 4, len(t))
        block = compress(_sized(table + np.stack([t, x | y << 16 | p << 32], 1).tobytes()))
        body.append(struct.pack("<i", 0) + _sized(block))
    text = _sized(description.encode()) + b"\0"
    end = 18 + 44 + len(text) + sum(map(len, body))
    table = struct.pack("<I4s6x5HiiqI", 24, b"IOHE", 10, 20, 4, 8, 16, 10, codec, end, 4)
    path.write_bytes(b"#!AER-DAT4.0\r\n" + _sized(table + text) + b"".join(body))


def _ros_header(us):
    return struct.pack("<3I", 0, us // 10**6, us % 10**6 * 1000) + _sized(b"dvs")


def rosbag(path, events, frames=(), compression=None, topic="/dvs/events", others=(), packet=500):
    from rosbags.rosbag1 import Writer

    writer = Writer(path)
    if compression:
        writer.set_compression(Writer.CompressionFormat[compression])
    with writer:
        for name, stream in [(topic, events), *others]:
            link = writer.add_connection(
                name,
                "dvs_msgs/msg/EventArray",
                msgdef="Header header",
                md5sum="5e8beee5a6c107e504c2e78903c224b8",
            )
            for run in runs(stream, packet):
                x, y, t, p = plain(run)
                columns = [x, y, t // 10**6, t % 10**6 * 1000, p]
                records = np.rec.fromarrays(columns, "<u2,<u2,<u4,<u4,u1").tobytes()
                sizes = struct.pack("<3I", run.height, run.width, len(run))
                writer.write(link, run.end * 1000, _ros_header(run.end) + sizes + records)
        link = writer.add_connection(
            "/dvs/image_raw", "sensor_msgs/msg/Image", msgdef="", md5sum="0"
        )
        for us, image in frames:
            encoding = _sized(b"mono8" if image.ndim == 2 else b"bgr8")
            layout = (
                struct.pack("<2I", *image.shape[:2])
                + encoding
                + struct.pack("<BI", 0, image[0].size)
            )
            # Recorded later than it was taken.
            writer.write(
                link, (us + 9000) * 1000, _ros_header(us) + layout + _sized(image.tobytes())
            )


def compact(events):
    return {"x": events.x, "y": events.y, "t": events.t, "p": (events.p > 0).view(np.uint8)}


def hdf5(path, events, **storage):
    with h5py.File(path, "w") as file:
        for name, column in compact(events).items():
            file.create_dataset(f"events/{name}", data=column, **storage)
        file.attrs.update(width=events.width, height=events.height)


def mvsec(path, events):
    with h5py.File(path, "w") as file:
        file["davis/left/events"] = np.stack([events.x, events.y, events.t / 1e6, events.p], 1)
        file["davis/left/image_raw"] = np.zeros((1, events.height, events.width), np.uint8)
        file["davis/right/events"] = np.zeros((5, 4))
        file["davis/left/imu"] = np.zeros((9, 6))


def dsec(path, events):
    import hdf5plugin

    t = (events.t - events.start).astype(np.uint32)
    storage = {"chunks": (min(len(t) // 2 + 1, 40_000),), **hdf5plugin.Blosc("zstd")}
    with h5py.File(path, "w") as file:
        for name, column in (compact(events) | {"t": t}).items():
            file.create_dataset(f"events/{name}", data=column, **storage)
        file["t_offset"] = events.start
        file["ms_to_idx"] = np.searchsorted(t, np.arange(0, t[-1], 1000))


def mat(path, events, compress=True):
    x, y, t, p = (column[:, None] for column in compact(events).values())
    scipy.io.savemat(path, {"x": x, "y": y, "ts": t, "pol": p}, do_compression=compress)


def npy(path, events):
    np.save(path, np.rec.fromarrays(list(compact(events).values()), names="x,y,t,p"))


def npz(path, events):
    np.savez_compressed(path, **compact(events))


def text(path, events):
    rows = zip(*(column.tolist() for column in plain(events)), strict=True)
    lines = (f"{t // 10**6}.{t % 10**6:06}000 {x} {y} {p}\n" for x, y, t, p in rows)
    with path.open("w") as stream:
        stream.writelines(lines)


def csv(path, events):
    np.savetxt(path, np.stack(plain(events), 1), "%d", ",", header="x,y,t,p", comments="")


# By file name: its writer, and a first timestamp just before its clock wraps or else a date.
FORMATS = {
    "a.bin": (nmnist, 0),
    "a.dat": (dat, 2**32 - 100),
    "evt2.raw": (evt2, 2**34 - 100),
    "evt3.raw": (evt3, 2**24 - 100),
    "v2.aedat": (aedat2, 2**32 - 100),
    "v3.aedat": (aedat3, 2**31 - 100),
    "a.aedat4": (aedat4, EPOCH_US),
    "a.bag": (rosbag, EPOCH_US),
    "a.h5": (hdf5, EPOCH_US),
    "mvsec.hdf5": (mvsec, EPOCH_US),
    "a.mat": (mat, EPOCH_US),
    "a.npy": (npy, EPOCH_US),
    "a.npz": (npz, EPOCH_US),
    "a.txt": (text, EPOCH_US),
    "a.csv": (csv, EPOCH_US),
}
