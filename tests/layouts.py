"""Tiny made-up datasets, written byte by byte in the layouts that their authors describe.

Each `write_<dataset>(root)` returns `root`. A class lights its own band of the sensor, so that a
network can learn them. The bytes are the same on every call, since fingerprints hash them.
"""

import io
import struct

import numpy as np

DIGITS = "0123456789"
CIFAR_CLASSES = [
    "airplane",
    "automobile",
    "bird",
    "cat",
    "deer",
    "dog",
    "frog",
    "horse",
    "ship",
    "truck",
]
LETTERS = "abcdefghiklmnopqrstuvwxy"
CALTECH_CLASSES = ("BACKGROUND_Google", "Faces_easy", "accordion")
GESTURE_ROWS = [
    (label, 1_000_000 * turn, 1_000_000 * turn + 600_000)
    for turn, label in enumerate([1, 2, 3, 4, 5, 6, 7, 8, 8, 9, 10, 11], start=1)
]


def columns(seed, width, height, label=0, classes=1, count=200, duration=100_000):
    """x, y, t in microseconds, and p as 0 or 1."""
    random = np.random.default_rng(seed)
    x = random.integers(width * label // classes, width * (label + 1) // classes, count)
    t = np.sort(random.integers(0, duration, count))
    return x, random.integers(0, height, count), t, random.integers(0, 2, count)


def _save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def write_bin(path, x, y, t, p):
    rows = np.stack([x, y, p << 7 | t >> 16, t >> 8 & 255, t & 255], axis=1)
    _save(path, rows.astype(np.uint8).tobytes())


def write_dat(path, x, y, t, p):
    rows = np.stack([t, p << 28 | y << 14 | x], axis=1).astype("<u4")
    _save(path, b"% Data file containing CD events.\n% Version 2\n\x00\x08" + rows.tobytes())


def write_csv(path, x, y, t, p):
    rows = "".join(f"{a},{b},{c},{d}\n" for a, b, c, d in zip(x, y, t, p, strict=True))
    _save(path, f"x,y,t_us,p\n{rows}".encode())


def write_cifar_aedat(path, x, y, t, p):
    address = (127 - x) << 8 | (127 - y) << 1 | (1 - p)
    _save(path, b"#!AER-DAT2.0\r\n" + np.stack([address, t], axis=1).astype(">u4").tobytes())


def write_gesture_aedat(path, x, y, t, p):
    header = b"#!AER-DAT3.1\r\n#Format: RAW\r\n#Source 1: DVS128\r\n#!END-HEADER\r\n"
    packet = struct.pack("<2H6I", 1, 1, 8, 4, 0, len(t), len(t), len(t))
    rows = np.stack([x << 17 | y << 2 | p << 1 | 1, t], axis=1).astype("<u4")
    _save(path, header + packet + rows.tobytes())


def write_asl_mat(path, x, y, t, p):
    from scipy.io import savemat

    arrays = {"x": x.astype("u1"), "y": (179 - y).astype("u1"), "ts": t.astype("i4")}
    savemat(file := io.BytesIO(), arrays | {"pol": p.astype("u1")}, oned_as="column")
    # SciPy puts the time of day in the 116 bytes of text that open the file.
    _save(path, b"MATLAB 5.0 MAT-file".ljust(116) + file.getvalue()[116:])


def write_annotation(path, left, top, right, bottom):
    box = [left, top, right, top, right, bottom, left, bottom, left, top]
    _save(path, np.array([2, 5, *box, 2, 3, *box[:6]], "<i2").tobytes())


def write_nmnist(root, train=4, test=2):
    for side, (part, count) in enumerate([("Train", train), ("Test", test)]):
        for label, digit in enumerate(DIGITS):
            for number in range(count):
                events = columns([side, label, number], 34, 34, label, 10, duration=300_000)
                write_bin(root / part / digit / f"{10 * number + label + 1:05}.bin", *events)
    return root


def write_ncars(root, train=10, test=4, names=("n-cars_train", "n-cars_test")):
    for part, numbers in zip(names, [range(test, test + train), range(test)], strict=True):
        for label, name in enumerate(["background", "cars"]):
            for number in numbers:
                events = columns([label, number], 100, 40 + number % 60, label, 2)
                write_dat(root / part / name / f"obj_{number:06}_td.dat", *events)
    return root


def caltech_box(label, number):
    return 70 * label + number, 20 + number, 70 * label + 60, 150 - number


def write_ncaltech101(root, each=10, boxes=True):
    for label, name in enumerate(CALTECH_CLASSES):
        for number in range(1, each + 1):
            left, top, right, bottom = box = caltech_box(label, number)
            x, y, t, p = columns([label, number], right - left, bottom - top, duration=300_000)
            file = f"{name}/image_{number:04}.bin"
            write_bin(root / "Caltech101" / file, x + left, y + top, t, p)
            if boxes:
                file = file.replace("image", "annotation")
                write_annotation(root / "Caltech101_annotations" / file, *box)
    return root


def write_cifar10_dvs(root, each=5):
    for label, name in enumerate(CIFAR_CLASSES):
        for number in range(each):
            events = columns([label, number], 128, 128, label, 10, duration=1_200_000)
            write_cifar_aedat(root / name / f"cifar10_{name}_{number}.aedat", *events)
    return root


def write_asl_dvs(root, each=5):
    for label, letter in enumerate(LETTERS):
        for number in range(1, each + 1):
            events = columns([label, number], 240, 180, label, 24)
            write_asl_mat(root / letter / f"{letter}_{number:04}.mat", *events)
    return root


def gesture_columns(user, light):
    pieces = []
    for turn, (label, start, end) in enumerate(GESTURE_ROWS):
        x, y, t, p = columns([user, len(light), turn], 128, 128, label - 1, 11, 100, end - start)
        # The last event comes just too late to belong to the gesture.
        pieces.append((x, y, np.append(t[:-1], end - start) + start, p))
    return [np.concatenate(column) for column in zip(*pieces, strict=True)]


def write_dvs_gesture(root, users=(1, 2, 3, 24, 25), lights=("fluorescent", "led")):
    folder, trials = root / "DvsGesture", {"train": "", "test": ""}
    table = "".join(f"{label},{start},{end}\r\n" for label, start, end in GESTURE_ROWS)
    for user in users:
        for light in lights:
            name = f"user{user:02}_{light}"
            write_gesture_aedat(folder / f"{name}.aedat", *gesture_columns(user, light))
            header = "class,startTime_usec,endTime_usec\r\n"
            _save(folder / f"{name}_labels.csv", (header + table).encode())
            trials["train" if user <= 23 else "test"] += f"{name}.aedat\n"
    for part, names in trials.items():
        _save(folder / f"trials_to_{part}.txt", f"{names}\n".encode())
    return root


def write_folder(root, classes=("cat", "dog"), each=10, seed=0, size=(32, 24)):
    for label, name in enumerate(classes):
        for number in range(each):
            events = columns([seed, label, number], *size, label, len(classes))
            write_bin(root / name / f"clip{number}.bin", *events)
    return root


def write_scenes(root, scenes=12, takes=8, name=lambda scene, take: f"{scene * 100 + take}"):
    """Two classes, in which each scene was recorded several times over with little change."""
    for label in range(2):
        for scene in range(scenes):
            x, y, t, p = columns([label, scene], 64, 64, count=400)
            for take in range(takes):
                kept = np.random.default_rng([label, scene, take]).random(400) > 0.02
                file = root / f"class{label}" / f"{name(scene, take)}.bin"
                write_bin(file, x[kept], y[kept], t[kept], p[kept])
    return root
