"""HDF5, NumPy and MATLAB files."""

import io
import pickle
import struct
import subprocess
import sys
import zipfile
import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse

import evbench
from evbench.io import open_hdf5
from tests.io import writers
from tests.io.writers import EPOCH_US, random_events

EVENTS = random_events(1000)
X, Y, T, P = EVENTS.columns
MATRIX = np.stack([X, Y, T / 1e6, P], 1)
LAYOUTS = {
    "rows": {"events": MATRIX},
    "columns": {"data": np.ascontiguousarray(MATRIX.T)},
    "fortran": {"events": np.asfortranarray(MATRIX), "other": np.zeros((9, 4))},
    "txyp": {"events": np.stack([T, X, Y, P > 0], 1)},
    "spelled": {"x_pos": X, "y_pos": Y, "timestamp": T, "polarity": P > 0, "label": 3},
    "seconds": {"xs": X.astype(">i2"), "ys": Y.astype("f4"), "ts": T / 1e6, "ps": P},
    "unit": {"x": X[:, None], "y": Y[:, None], "t_ns": T[:, None] * 1000, "p": P[:, None]},
}


def save(path, arrays):
    if path.suffix == ".h5":
        with h5py.File(path, "w") as file:
            file.update(arrays)
    elif path.suffix == ".mat":
        scipy.io.savemat(path, arrays)
    else:
        np.savez_compressed(path, **arrays)
    return path


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", ["a.npz", "a.h5", "a.mat"])
def test_common_layouts_need_no_options(tmp_path, small_chunks, name, layout):
    assert evbench.read(save(tmp_path / name, LAYOUTS[layout])) == EVENTS


@pytest.mark.parametrize("name", ["a.npz", "a.h5", "a.mat"])
def test_a_few_events_with_a_stated_size(tmp_path, name):
    path = save(tmp_path / name, writers.compact(EVENTS[:5]) | {"width": 240, "height": 180})
    assert evbench.read(path) == EVENTS[:5]


def test_records_structs_and_matlab_7_3(tmp_path):
    records = np.rec.fromarrays([X, Y, T, P > 0], names="x,y,t,p")
    assert evbench.read(save(tmp_path / "a.npz", {"event_data": records})) == EVENTS
    assert evbench.read(save(tmp_path / "a.h5", {"CD/events": records})) == EVENTS
    struct_and_text = {"TD": writers.compact(EVENTS), "note": "text"}
    assert evbench.read(save(tmp_path / "a.mat", struct_and_text)) == EVENTS
    with h5py.File(tmp_path / "b.mat", "w", userblock_size=512) as file:
        file.update({name: column[None] for name, column in writers.compact(EVENTS).items()})
    with (tmp_path / "b.mat").open("r+b") as stream:
        stream.write(b"MATLAB 7.3".ljust(124) + b"\0\2IM")
    assert evbench.read(tmp_path / "b.mat") == EVENTS


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"x": X, "y": Y, "t": T[1:], "p": P}, "differ in length"),
        ({"x": X, "y": Y, "t": T, "p": np.full(len(T), 255, np.uint8)}, "polarity"),
        ({"x": X, "y": Y, "t": T, "p": np.arange(len(T), dtype="i1") % 3 - 1}, "polarity"),
        ({"x": X, "y": Y, "t": T * np.nan, "p": P}, "no finite timestamp"),
        ({"x": X, "y": Y, "t": np.float32(T / 1e6 + 1.5e9), "p": P}, "float32"),
        ({"x": X, "y": Y, "t": T / 1e3, "p": P}, "time_unit="),
        ({"x": X, "y": Y, "t": T, "p": P, "width": 10**6}, "past the limit"),
        ({"flow": np.zeros((2, 9, 9))}, r"no events are among its arrays: flow \(2, 9, 9\)"),
    ],
)
def test_unusable_arrays_say_why(tmp_path, arrays, message):
    with pytest.raises(evbench.Error, match=message):
        evbench.read(save(tmp_path / "a.npz", arrays))


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_pickles_are_never_loaded(tmp_path):
    traps = np.array([Trap(tmp_path / "ran")] * len(X))
    np.save(tmp_path / "a.npy", traps)
    np.savez(tmp_path / "a.npz", x=X, y=Y, t=T, p=traps)
    (tmp_path / "b.npy").write_bytes(pickle.dumps(traps))
    for name, message in [("a.npy", "pickled"), ("a.npz", "not numbers"), ("b.npy", "not a NumPy")]:
        with pytest.raises(evbench.DataError, match=message):
            evbench.read(tmp_path / name)
    assert not (tmp_path / "ran").exists()


def test_claimed_sizes_are_refused_before_allocation(tmp_path):
    header = io.BytesIO()
    claim = {"descr": "<f8", "fortran_order": False, "shape": (10**12, 4)}
    np.lib.format.write_array_header_1_0(header, claim)
    (tmp_path / "a.npy").write_bytes(header.getvalue())
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive:
        archive.writestr("events.npy", header.getvalue())
    for name, chunks in [("a.h5", (1000, 4)), ("b.h5", None)]:
        with h5py.File(tmp_path / name, "w") as file:
            file.create_dataset("events", (10**12, 4), "f8", chunks=chunks)
    variable = zlib.compress(struct.pack("<2I", 14, 2**32 - 8))
    element = struct.pack("<2I", 15, len(variable)) + variable
    (tmp_path / "a.mat").write_bytes(b" " * 124 + b"\0\1IM" + element)
    for name in ("a.npy", "a.npz", "a.h5", "b.h5", "a.mat"):
        with pytest.raises(evbench.Error, match=r"1000000000000, 4|past the limit"):
            evbench.read(tmp_path / name)


@pytest.mark.parametrize("kind", ["link", "soft link", "storage", "virtual"])
def test_hdf5_never_reads_another_file(tmp_path, kind):
    other = str(save(tmp_path / "other.h5", {"events": MATRIX}))
    with h5py.File(tmp_path / "a.h5", "w") as file:
        if kind == "storage":
            file.create_dataset("events", (9, 4), "u1", external=[(other, 0, 36)])
        elif kind == "virtual":
            layout = h5py.VirtualLayout(MATRIX.shape, "f8")
            layout[:] = h5py.VirtualSource(other, "events", MATRIX.shape)
            file.create_virtual_dataset("events", layout)
        else:
            file["events" if kind == "link" else "far"] = h5py.ExternalLink(other, "events")
            file["near_events"] = h5py.SoftLink("/far")
    with pytest.raises(evbench.DataError, match="another file"):
        evbench.read(tmp_path / "a.h5")


def test_a_missing_hdf5_codec_names_the_extra(tmp_path):
    writers.dsec(tmp_path / "a.h5", EVENTS)
    code = "import sys, evbench; sys.modules['hdf5plugin'] = None; evbench.read('a.h5')"
    result = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert "blosc" in result.stderr
    assert 'pip install ".[formats]"' in result.stderr


@pytest.mark.parametrize("write", [writers.mvsec, writers.dsec, writers.hdf5])
def test_time_ranges_match_the_whole_file(tmp_path, small_chunks, write):
    events = random_events(3000, start=EPOCH_US, gap=2, width=640, height=480)
    write(tmp_path / "a.h5", events)
    bounds = np.sort(np.random.default_rng(0).integers(-99, events.duration + 99, (60, 2)))
    with open_hdf5(tmp_path / "a.h5") as file, pickle.loads(pickle.dumps(file)) as copy:
        assert (file.start, file.end, len(file)) == (events.start, events.end, len(events))
        for start, end in (events.start + np.vstack([bounds, [[-9, -1], [9, 9]]])).tolist():
            assert (
                file.between(start, end) == copy.between(start, end) == events.between(start, end)
            )


def test_time_ranges_have_one_size_and_need_sorted_events(tmp_path, small_chunks):
    with open_hdf5(save(tmp_path / "a.h5", writers.compact(EVENTS))) as file:
        assert file.between(0, 100) == EVENTS.between(0, 100)
    path = save(tmp_path / "b.h5", writers.compact(EVENTS) | {"t": T[::-1]})
    with open_hdf5(path) as file, pytest.raises(evbench.DataError, match="not in order"):
        file.between(0, 100)


def test_empty_matlab_7_3_arrays_are_not_events(tmp_path):
    with h5py.File(tmp_path / "a.mat", "w", userblock_size=512) as file:
        for name in "xytp":
            file.create_dataset(name, data=[0, 1], dtype="u8").attrs["MATLAB_empty"] = 1
    with (tmp_path / "a.mat").open("r+b") as stream:
        stream.write(b"MATLAB 7.3".ljust(124) + b"\0\2IM")
    with pytest.raises(evbench.DataError, match="x is empty"):
        evbench.read(tmp_path / "a.mat")


@pytest.mark.parametrize("compress", [False, True])
@pytest.mark.parametrize("shape", ["row", "column"])
@pytest.mark.parametrize("count", [1, 2, 3, 5, 1000])
def test_matlab_files_as_scipy_writes_them(tmp_path, compress, shape, count):
    """Up to four bytes share their tag, and variables of every other kind are passed over."""
    x, y, t, p = EVENTS[:count].columns
    polarity = {"x": x, "y": y.astype("u1"), "timeStamp": t.astype("f8"), "polarity": p > 0}
    others = {
        "text": "é",
        "cell": np.array([[1, 2], "b"], object),
        "complex": np.ones((9, 4)) * 1j,
        "sparse": scipy.sparse.eye(4, format="csc"),
        "records": np.zeros(3, "f8,i2"),
        "nothing": np.zeros((0, 0)),
        "bare": {},
        "a_field_with_a_name_of_over_32_characters": 1,
    }
    variables = others | {"aedat": {"info": others, "data": {"polarity": polarity}}}
    options = {"do_compression": compress, "oned_as": shape, "long_field_names": True}
    scipy.io.savemat(tmp_path / "a.mat", variables, **options)
    assert evbench.read(tmp_path / "a.mat", width=240, height=180) == EVENTS[:count]


def test_a_matlab_scalar_with_the_name_of_a_column_is_passed_over(tmp_path):
    columns = {"x": [1, 2], "y": [3, 4], "t": [10, 20], "p": [0, 1]}
    scipy.io.savemat(tmp_path / "a.mat", columns | {"t0": 5})
    assert evbench.read(tmp_path / "a.mat") == evbench.Events(**columns)
