import json

import numpy as np
import pytest

import evbench
from evbench.io.export import Cut, export
from tests.io import writers
from tests.io.writers import random_events

WHOLE = Cut(None, None)


def counts(events):
    image = np.zeros((1, events.height, events.width))
    np.add.at(image[0], (events.y, events.x), 1)
    return image


def test_the_command_encodes_a_file_in_windows(cli, tmp_path):
    events = random_events()
    writers.csv(tmp_path / "a.csv", events)
    cli("encode", "a.csv", "-r", "voxel:bins=3", "-o", "out.npy", "--window-us", 9000)
    voxel, windows = evbench.representation("voxel:bins=3"), list(events.windows(us=9000))
    tensors = np.load(tmp_path / "out.npy")
    assert tensors.dtype == np.float32
    np.testing.assert_array_equal(tensors, [voxel(window) for window in windows])
    index = json.loads((tmp_path / "out.npy.windows.json").read_text())
    assert index["start_us"] == [window.start for window in windows]


def test_the_command_names_the_option_that_it_needs(cli, tmp_path):
    (tmp_path / "a.txt").write_text("1 2 3 1\n2 3 4 0\n")
    assert "--columns" in cli("encode", "a.txt", "-r", "voxel", "-o", "a.npy", status=2).stderr
    cli("encode", "a.txt", "-r", "voxel", "-o", "a.npy", "--columns", "xytp", "--width", 8)
    assert np.load(tmp_path / "a.npy").shape == (5, 4, 8)


def test_a_folder_has_one_size_no_clashes_and_can_hold_its_output(tmp_path):
    wide, tall = random_events(width=50, height=9), random_events(500, width=9, height=40)
    (tmp_path / "cars").mkdir()
    writers.dat(tmp_path / "cars" / "a.dat", wide)
    writers.nmnist(tmp_path / "cars" / "a.bin", tall)
    for _ in range(2):
        export(tmp_path, tmp_path / "out", counts, 1, WHOLE, {})
    found = {path.name: np.load(path) for path in (tmp_path / "out").rglob("*.npy")}
    assert {name: (image.shape, image.sum()) for name, image in found.items()} == {
        "a.dat.npy": ((1, 40, 50), len(wide)),
        "a.bin.npy": ((1, 40, 50), len(tall)),
    }


def test_a_recording_is_never_overwritten(tmp_path):
    source, other = tmp_path / "a.npy", tmp_path / "b.npy"
    for path in (source, other):
        writers.npy(path, random_events())
    (tmp_path / "link").symlink_to(tmp_path)
    before = source.read_bytes()
    for given, out in [
        *((source, out) for out in (source, other, tmp_path, tmp_path / "link" / "a.npy")),
        (tmp_path, tmp_path),
    ]:
        with pytest.raises(evbench.UsageError, match="would be overwritten"):
            export(given, out, counts, 1, WHOLE, {})
    assert source.read_bytes() == other.read_bytes() == before


def test_a_failure_leaves_earlier_output_as_it_was(tmp_path):
    writers.dat(tmp_path / "a.dat", random_events())
    export(tmp_path / "a.dat", tmp_path / "a.npy", counts, 1, WHOLE, {})
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(ZeroDivisionError):
        export(tmp_path / "a.dat", tmp_path / "a.npy", lambda _: 1 / 0, 1, Cut(None, 9), {})
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_bad_file_or_a_full_disk_stops_before_any_output(tmp_path, monkeypatch):
    writers.dat(tmp_path / "a.dat", random_events())
    (tmp_path / "b.bin").write_bytes(bytes(7))
    with pytest.raises(evbench.DataError, match=r"b\.bin: the file is cut short"):
        export(tmp_path, tmp_path / "out", counts, 1, WHOLE, {})
    monkeypatch.setattr("evbench.io.export._free_bytes", lambda out: 10**6)
    with pytest.raises(evbench.LimitError, match="free disk space"):
        export(tmp_path, tmp_path / "out", counts, 1, Cut(1, None), {})
    assert not (tmp_path / "out").exists()


def test_a_recording_that_needs_options_is_not_overwritten(tmp_path):
    writers.dat(tmp_path / "a.dat", random_events())
    np.save(tmp_path / "a.npy", [[1, 2, 3, 1], [2, 3, 4, 0]])
    with pytest.raises(evbench.UsageError, match="would be overwritten"):
        export(tmp_path / "a.dat", tmp_path, counts, 1, WHOLE, {})
    assert len(evbench.read(tmp_path / "a.npy", columns="xytp")) == 2


def test_frames_beside_a_recording_are_not_taken_for_an_earlier_output(tmp_path):
    writers.dat(tmp_path / "a.dat", random_events())
    np.save(tmp_path / "a.npy", np.ones((5, 4, 4), np.uint8))
    with pytest.raises(evbench.UsageError, match="would be overwritten"):
        export(tmp_path, tmp_path, counts, 1, WHOLE, {})
