"""Decoding speed beside other libraries: python -m tests.benchmarks.decoding [FILE_NAME ...]

Readers take turns on each file, and each keeps its best CPU time. A peer counts only where it is
installed and gives the right events. Real recordings are included where ../shared has them.
"""

import contextlib
import importlib.util
import logging
import sys
import tempfile
import time
import warnings
from importlib import import_module
from pathlib import Path

import numpy as np

import evbench
from tests.io import writers

EVENTS, TEXT_LINES = 2_000_000, 10_000_000
SECONDS_A_FILE = 2.5
REAL = Path(__file__).parents[3] / "shared" / "data"
REAL_FILES = ["formats/*", "nmnist/Test/7/00001.bin", "ncars/n-cars_test/cars/obj_000000_td.dat"]


def _eventcv(path, size):
    topic = {"topic": "/dvs/events"} if path.suffix == ".bag" else {}
    return import_module("eventcv").load(str(path), **topic)


def _evutils(path, size):
    return import_module("evutils.io").EventReader(path).read_all()


def _expelliarmus(path, size):
    encoding = "dat" if path.suffix == ".dat" else path.stem[:4]
    return import_module("expelliarmus").Wizard(encoding).read(path)


def _evt3(path, size):
    return import_module("evt3").decode_file(str(path))


def _aedat(path, size):
    packets = import_module("aedat").Decoder(path)
    return np.concatenate([packet["events"] for packet in packets if "events" in packet])


def _tonic(path, size):
    io = import_module("tonic.io")
    if path.suffix == ".bin":
        return io.read_mnist_file(str(path), np.dtype([(name, int) for name in "xytp"]))
    return (io.read_dvs_128 if size == (128, 128) else io.read_davis_346)(str(path))[1]


PEERS = {
    "eventcv": (_eventcv, ".dat .raw .aedat .aedat4 .bag .h5 .hdf5 .npz"),
    "evutils": (_evutils, ".dat .raw .aedat .aedat4 .h5 .npz"),
    "expelliarmus": (_expelliarmus, ".dat .raw"),
    "evt3": (_evt3, ".raw"),
    "aedat": (_aedat, ".aedat4"),
    "tonic": (_tonic, ".bin .aedat"),
}


def _is_right(result, events):
    """The same times and columns, allowing for another origin of time or a mirrored axis."""
    if hasattr(result, "numpy"):
        x, _, t, _ = result.numpy().T
    else:
        x, t = (
            (result["x"], result["t"]) if isinstance(result, np.ndarray) else (result.x, result.t)
        )
    t = np.sort(t.astype(np.int64))
    same_columns = any(
        int(x.sum()) == int(axis.sum())
        for axis in (events.x, events.width - 1 - events.x, events.height - 1 - events.y)
    )
    return same_columns and np.array_equal(t - t[0], events.t - events.start)


def _race(readers):
    best = dict.fromkeys(readers, np.inf)
    deadline, rounds = time.process_time() + SECONDS_A_FILE, 0
    while rounds < 3 or (time.process_time() < deadline and rounds < 200):
        for name, reader in readers.items():
            start = time.process_time()
            reader()
            best[name] = min(best[name], time.process_time() - start)
        rounds += 1
    return best


def _row(label, path):
    chip = "dvs128" if "dvs128" in path.name else None
    events = evbench.read(path, chip=chip)
    size = events.width, events.height
    readers, wrong = {"evbench": lambda: evbench.read(path, chip=chip)}, []
    for name, (peer, suffixes) in PEERS.items():
        if path.suffix in suffixes.split() and importlib.util.find_spec(name):
            with contextlib.suppress(Exception), contextlib.redirect_stdout(None):
                if _is_right(peer(path, size), events):
                    readers[name] = lambda peer=peer: peer(path, size)
            wrong += [] if name in readers else [name]
    with contextlib.redirect_stdout(None):
        times = _race(readers)
    ours = times.pop("evbench")
    rival = min(times, key=times.get, default=None)
    versus = f"{rival} | {times[rival] / ours:.2f}" if rival else "none | –"
    rate = len(events) / ours / 1e6
    print(f"| {label} | {len(events):,} | {rate:.0f} | {versus} | {', '.join(wrong)} |", flush=True)


def _text(folder):
    path = folder / "long.txt"
    writers.text(path, writers.random_events(TEXT_LINES // 100))
    evbench.read(path)
    lines = path.read_bytes().splitlines()
    with path.open("wb") as stream:
        for lap in range(1, 101):
            stream.write(b"".join(b"%d%s\n" % (lap, line) for line in lines))
    start = time.process_time()
    count = len(evbench.read(path))
    print(f"\n{count:,} lines of text: {time.process_time() - start:.2f} s")


def main(only):
    warnings.simplefilter("ignore")
    logging.disable()
    print("| File | Events | M events/s | Fastest right peer | Times faster | Wrong or refused |")
    print("|---|---:|---:|---|---:|---|")
    for path in sorted(path for pattern in REAL_FILES for path in REAL.glob(pattern)):
        if not only or path.name in only:
            _row(f"real {path.name}", path)
    events = writers.random_events(EVENTS, gap=4)
    with tempfile.TemporaryDirectory() as folder:
        for name, (write, start) in (writers.FORMATS | {"dsec.h5": (writers.dsec, 0)}).items():
            if not name.endswith((".txt", ".csv")) and (not only or name in only):
                shift = start if start == writers.EPOCH_US else 0
                x, y, t, p = events.columns
                write(Path(folder, name), evbench.Events(x, y, t + shift, p))
                _row(f"made {name}", Path(folder, name))
        if not only or "text" in only:
            _text(Path(folder))


if __name__ == "__main__":
    main(sys.argv[1:])
