"""Tiny flow and frame datasets in their published layouts. They share no code with the loaders.

In each flow dataset, scattered dots move at a known velocity and fire events as they go.
"""

import struct
import zlib

import h5py
import hdf5plugin
import numpy as np
from PIL import Image

from evbench import Events
from tests.io import writers

EPOCH_US = 1_504_645_177_000_006
VELOCITY = (70.0, -40.0)  # pixels a second, x then y
FRAME_US, TRUTH_US = 31_250, 50_000
MVSEC_SIZE, DSEC_SIZE, TINY = (346, 260), (640, 480), (48, 40)
MVSEC_SEQUENCES = (
    "outdoor_day1",
    "outdoor_day2",
    "indoor_flying1",
    "indoor_flying2",
    "indoor_flying3",
)


def moving_dots(start, end, size=TINY, velocity=VELOCITY, seed=0, count=6000):
    """Events from `start` to `end` µs, both included. Dots that leave come back opposite."""
    rng = np.random.default_rng(seed)
    dots = rng.uniform(0, size, (30, 2))
    t = np.linspace(start, end, count).round().astype(np.int64)
    which = rng.integers(len(dots), size=count)
    x, y = (np.rint(dots[which] + np.outer((t - start) / 1e6, velocity)) % size).T
    return Events(x, y, t, which % 2, *size)


def uniform_flow(duration_us, size=TINY, velocity=VELOCITY):
    return np.multiply.outer(np.multiply(velocity, duration_us / 1e6), np.ones(size[::-1]))


def write_mvsec_sequence(root, name, frames=14, size=TINY, truth="hdf5", field=None, seed=0):
    """Return the times of frames and ground truth. The latter starts late and ends early.

    `truth` is hdf5, npz, compressed or None. `field(k)` gives the ground truth of interval k.
    """
    root.mkdir(parents=True, exist_ok=True)
    frame_us = EPOCH_US + FRAME_US * np.arange(frames)
    truth_us = np.arange(frame_us[0] + 11_003, frame_us[-1], TRUTH_US)
    events = moving_dots(frame_us[0], frame_us[-1], size, seed=seed, count=500 * frames)
    with h5py.File(root / f"{name}_data.hdf5", "w") as file:
        for camera, x in (("left", events.x), ("right", size[0] - 1 - events.x)):
            davis = file.create_group(f"davis/{camera}")
            davis["events"] = np.stack([x, events.y, events.t / 1e6, events.p], 1)
            davis["image_raw"] = np.zeros((frames, *size[::-1]), np.uint8)
            davis["image_raw_ts"] = frame_us / 1e6
            davis["image_raw_event_inds"] = np.searchsorted(events.t, frame_us) - 1
    field = field or (lambda k: uniform_flow(TRUTH_US, size))
    flow = np.stack([field(k) for k in range(len(truth_us))])
    if truth == "hdf5":
        with h5py.File(root / f"{name}_gt.hdf5", "w") as file:
            file["davis/left/flow_dist"], file["davis/left/flow_dist_ts"] = flow, truth_us / 1e6
    elif truth:
        save = np.savez if truth == "npz" else np.savez_compressed
        arrays = {"x_flow_dist": flow[:, 0], "y_flow_dist": flow[:, 1]}
        save(root / f"{name}_gt_flow_dist.npz", timestamps=truth_us / 1e6, **arrays)
    return frame_us, truth_us


def write_mvsec(root, sequences=MVSEC_SEQUENCES, **options):
    for seed, name in enumerate(sequences):
        write_mvsec_sequence(root / name[:-1], name, seed=seed, **options)
    return root


def write_png16(path, rgb):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + zlib.crc32(kind + data).to_bytes(4)

    header = struct.pack(">IIBBBBB", rgb.shape[1], rgb.shape[0], 16, 2, 0, 0, 0)
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in rgb)
    chunks = chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + chunks)


DSEC_OFFSET_US, DSEC_WINDOW_US = 49_599_300_523, 100_000


def write_dsec_sequence(events_folder, flow_folder, windows=4, size=TINY, seed=0):
    """Return the raw events. Rectifying turns them upside down and moves them 2.3 pixels right.

    The flow is unknown in its top three rows.
    """
    (width, height), starts = size, DSEC_OFFSET_US + 20_000 + DSEC_WINDOW_US * np.arange(windows)
    velocity = VELOCITY[0], -VELOCITY[1]
    raw = moving_dots(DSEC_OFFSET_US, starts[-1] + 120_000, size, velocity, seed)
    events_folder.mkdir(parents=True)
    writers.dsec(events_folder / "events.h5", raw)
    y, x = np.mgrid[:height, :width].astype(np.float32)
    with h5py.File(events_folder / "rectify_map.h5", "w") as file:
        places = np.stack([x + 2.3, height - 1.4 - y], -1)
        file.create_dataset("rectify_map", data=places, **hdf5plugin.Blosc("zstd"))
    if flow_folder:
        (flow_folder / "forward").mkdir(parents=True)
        rows = "".join(f"{start}, {start + DSEC_WINDOW_US}\n" for start in starts)
        heading = "# from_timestamp_us, to_timestamp_us\n"
        (flow_folder / "forward_timestamps.txt").write_text(heading + rows)
        right, down = uniform_flow(DSEC_WINDOW_US, size) * 128 + 2**15
        for window in range(windows):
            image = np.stack([right, down, y >= 3], -1).round()
            write_png16(flow_folder / f"forward/{2 * window + 8:06d}.png", image)
    return raw


def write_dsec(root, sequences=("thun_00_a", "zurich_city_01_a", "zurich_city_02_a"), **options):
    """As train_events.zip and train_optical_flow.zip unpack."""
    for seed, name in enumerate(sequences):
        events, flow = root / f"train_events/{name}", root / f"train_optical_flow/{name}"
        write_dsec_sequence(events / "events/left", flow / "flow", seed=seed, **options)
    return root


def write_flo(path, flow):
    header = struct.pack("<fii", 202021.25, flow.shape[2], flow.shape[1])
    path.write_bytes(header + flow.transpose(1, 2, 0).astype("<f4").tobytes())


def write_flow_sample(folder, seed=0, size=TINY):
    folder.mkdir(parents=True)
    events = moving_dots(1_000_000, 1_100_000, size, seed=seed, count=1500)
    writers.text(folder / "events.txt", events)
    np.save(folder / "flow.npy", uniform_flow(100_000, size).astype(np.float32))
    return events


def write_flow_folder(root, names=tuple(f"window{index}" for index in range(6))):
    for seed, name in enumerate(names):
        write_flow_sample(root / name, seed)
    return root


def filmed(frames=6, start=EPOCH_US, seed=0, size=TINY):
    """Events, and (time, image) frames of which they cover every pair."""
    rng = np.random.default_rng(seed)
    times = (start + 1000 + FRAME_US * np.arange(frames)).tolist()
    images = rng.integers(0, 256, (frames, *size[::-1]), np.uint8)
    events = moving_dots(start, times[-1] + 1000, size, seed=seed, count=300 * frames)
    return events, list(zip(times, images, strict=True))


def write_text_sequence(folder, events, frames):
    (folder / "images").mkdir(parents=True)
    writers.text(folder / "events.txt", events)
    lines = []
    for index, (us, image) in enumerate(frames):
        Image.fromarray(image).save(folder / f"images/frame_{index:08d}.png")
        lines.append(f"{us // 10**6}.{us % 10**6:06d}001 images/frame_{index:08d}.png\n")
    (folder / "images.txt").write_text("".join(lines))


def write_ijrr(root, sequences=("boxes_6dof", "shapes_rotation", "slider_depth")):
    for seed, name in enumerate(sequences):
        write_text_sequence(root / name, *filmed(start=0, seed=seed))
    return root


def write_hqf(root, sequences=("boxes", "desk", "engineering_posters")):
    """Bags, which is also how ijrr is downloaded."""
    root.mkdir(parents=True, exist_ok=True)
    for seed, name in enumerate(sequences):
        writers.rosbag(root / f"{name}.bag", *filmed(seed=seed))
    return root
