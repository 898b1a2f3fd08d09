import pickle
import shutil
import subprocess
import sys

import h5py
import numpy as np
import pytest
from PIL import Image

import evbench
from evbench_plugins.datasets.dsec import TEST, WITH_FLOW, Dsec
from tests.data.toys import source
from tests.flow_layouts import (
    DSEC_OFFSET_US,
    DSEC_SIZE,
    write_dsec,
    write_dsec_sequence,
    write_png16,
)

THUN = "thun_00_a"
IMAGE = "flow/forward/000008.png"


@pytest.fixture
def thun(tmp_path):
    write_dsec_sequence(tmp_path / THUN / "events/left", tmp_path / THUN / "flow")
    return tmp_path / THUN


def first(root):
    dataset = Dsec(root=root)
    return dataset.load(dataset.listing().samples[0])


def test_events_are_rectified_on_the_labels_clock_and_those_outside_counted(tmp_path):
    folder = tmp_path / THUN
    raw = write_dsec_sequence(folder / "events/left", folder / "flow", 1, DSEC_SIZE)
    start, end = DSEC_OFFSET_US + 20_000, DSEC_OFFSET_US + 120_000
    with h5py.File(folder / "events/left/rectify_map.h5", "r+") as file:
        file["rectify_map"][:100] = np.nan
    window = (raw.t >= start) & (raw.t < end)
    x, y, t, p = raw.where(window & (raw.x < 638) & (raw.y >= 100)).columns
    example = first(tmp_path)
    assert example.events == evbench.Events(x + 2, 479 - y, t, p, 640, 480, start, end)
    assert example.left_out == {"events rectified out of the image": window.sum() - len(t)}
    assert 0 < len(t) < window.sum()
    assert Dsec(root=tmp_path).listing().size == (640, 480)


def test_all_sixteen_bits_of_the_flow_are_read(thun):
    image = np.random.default_rng(0).integers(0, [2**16, 2**16, 2], (40, 48, 3))
    write_png16(thun / IMAGE, image)
    red, green, blue = image.transpose(2, 0, 1)
    expected = np.where(blue, [red / 128 - 256, green / 128 - 256], np.nan).astype(np.float32)
    np.testing.assert_array_equal(first(thun).targets["flow"], expected, strict=True)


def test_whole_drives_are_held_out_and_the_split_is_named(tmp_path):
    pieces = ["zurich_city_02_a", "zurich_city_02_c"]
    write_dsec(tmp_path, [THUN, "zurich_city_01_a", *pieces])
    write_dsec_sequence(tmp_path / "test_events/thun_01_a/events/left", None)
    division = source("dsec", root=tmp_path).divide()
    splits = pickle.loads(pickle.dumps(division.open()))
    sides = (splits.train, splits.validation, splits.test)
    names = [{sample.sequence for sample in side.samples} for side in sides]
    assert names == [{"zurich_city_01_a"}, set(pieces), {THUN}]
    assert len(splits.test[0].events)
    assert division.left_out == {"sequences with no public ground truth": 1}
    assert division.subset
    assert division.name == "public flow, tested on thun_00_a"
    other = source("dsec", root=tmp_path, test="zurich_city_01_a").divide()
    assert other.name == "public flow, tested on zurich_city_01_a"
    assert not {name[:-2] for name in TEST} & {n[:-2] for n in WITH_FLOW if n not in TEST}
    with pytest.raises(evbench.MissingDataError, match="thun_01_a has no ground truth"):
        source("dsec", root=tmp_path, test="thun_01_a")
    with pytest.raises(evbench.MissingDataError, match="Did you mean thun_00_a"):
        source("dsec", root=tmp_path, test="thun_00")


@pytest.mark.parametrize("layout", ["unzipped by hand", "downloaded"])
def test_single_downloads_read_as_the_whole_archives_do(thun, tmp_path_factory, layout):
    expected, root = first(thun), tmp_path_factory.mktemp("dsec")
    originals = ("events/left", "flow/forward", "flow/forward_timestamps.txt")
    for original, download in zip(originals, Dsec().downloads(), strict=False):
        target = root / (download.path if layout == "downloaded" else download.file)
        target.parent.mkdir(exist_ok=True)
        shutil.move(thun / original, str(target).removesuffix(".zip"))
    assert Dsec(root=root).listing().samples[0].id == f"{THUN}/000008"
    assert first(root).events == expected.events


def set_map(folder, shape):
    with h5py.File(folder / "events/left/rectify_map.h5", "w") as file:
        file["rectify_map"] = np.zeros(shape)


def set_windows(folder, text):
    (folder / "flow/forward_timestamps.txt").write_text(text)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda f: shutil.rmtree(f / "flow"), "thun_00_a has no ground truth"),
        (lambda f: shutil.rmtree(f / "events"), "no <sequence>/events/left/events.h5"),
        (lambda f: (f / IMAGE).unlink(), "4 windows, but .* 3 images"),
        (lambda f: Image.open(f / IMAGE).save(f / IMAGE), "must be 16-bit RGB"),
        (lambda f: (f / IMAGE).write_bytes(b""), "not a PNG"),
        (lambda f: (f / IMAGE).write_bytes((f / IMAGE).read_bytes()[:60]), "cut short"),
        (lambda f: write_png16(f / IMAGE, np.ones((20, 24, 3))), "24×20, the sensor 48×40"),
        (lambda f: write_png16(f / IMAGE, np.full((40, 48, 3), 2**15)), "blue must be 0 or 1"),
        (lambda f: (f / "events/left/rectify_map.h5").unlink(), "rectify_map.h5: No such file"),
        (lambda f: set_map(f, (2, 40, 48)), r"not \(height, width, 2\)"),
        (lambda f: set_map(f, (20, 24, 2)), "outside the sensor's"),
        (lambda f: set_windows(f, "4.96E+10, 4.96E+10"), "line 1: expected `from, to`"),
        (lambda f: set_windows(f, "3, 4\n1, 2"), "out of order"),
        (lambda f: set_windows(f, "1, 2\n2, 3\n3, 4\n4, 5"), "one clock"),
    ],
)
def test_damage_is_named(thun, damage, message):
    damage(thun)
    with pytest.raises(evbench.DataError, match=message):
        first(thun)


def test_without_opencv_the_extra_is_named(thun, monkeypatch):
    monkeypatch.setitem(sys.modules, "cv2", None)
    with pytest.raises(evbench.UsageError, match=r"\[vision\]"):
        first(thun)


def test_without_the_hdf5_codec_the_extra_is_named(thun):
    script = (
        "import sys; sys.modules['hdf5plugin'] = None\n"
        "from evbench_plugins.datasets.dsec import Dsec; Dsec(root=sys.argv[1]).listing()"
    )
    stderr = subprocess.run([sys.executable, "-c", script, thun], capture_output=True).stderr
    assert b"needs hdf5plugin" in stderr.splitlines()[-1]


def test_no_piece_of_a_tested_drive_is_trained_on(tmp_path):
    write_dsec(tmp_path, (THUN, "zurich_city_02_a", "zurich_city_02_c"))
    listing = Dsec(root=tmp_path, test=("zurich_city_02_a",)).listing()
    assert {sample.sequence for sample in listing.samples if sample.part == "train"} == {THUN}
    assert listing.left_out["windows from the drive of a test sequence"] == 4
