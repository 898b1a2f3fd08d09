import numpy as np
import pytest

import evbench
from evbench.io import read_frames

# Events, ON events, first and last µs, Σx, Σy and the sensor, from other decoders.
EXPECTED = {
    "formats/evt2.raw": (521252, 185861, 913716224, 913812095, 128979953, 216346680, 640, 480),
    "formats/evt3.raw": (219596, 115532, 11718656, 11727457, 159113225, 85638051, 1280, 720),
    "formats/davis346.aedat4": (
        *(6676, 3563, 1589163147368868, 1589163147538809, 721626, 1424056, 346, 260),
    ),
    "formats/dvxplorer.aedat4": (
        *(111954, 55023, 1605537493718345, 1605537494308262, 18342405, 15105898, 320, 240),
    ),
    "ijrr/slider_depth/events.txt": (50000, 21147, 3811, 174156, 5741863, 5095686, 240, 180),
    # These two are the raw bit fields.
    "formats/davis240.aedat": (162771, 82944, 294976755, 297049406, 14600358, 11961336, 240, 180),
    "formats/dvs128.aedat": (15744, 7874, 0, 2210588, 1053121, 987962, 128, 128),
}


@pytest.mark.parametrize("name", EXPECTED)
def test_a_recording_decodes_to_its_row(shared, name):
    options = {"chip": "dvs128"} if "dvs128" in name else {}
    events = evbench.read(shared / "data" / name, **options)
    x, y, on = events.x, events.y, events.p == (-1 if options else 1)
    if name.endswith(".aedat"):
        x, y = events.width - 1 - x, events.height - 1 - y
    found = len(events), on.sum(), events.start, events.end, x.sum(), y.sum()
    assert (*found, events.width, events.height) == EXPECTED[name]
    windows = evbench.read_windows(shared / "data" / name, us=3000, **options)
    assert list(windows) == list(events.windows(us=3000))


@pytest.mark.parametrize(
    ("name", "file"),
    [("nmnist", "nmnist/Test/7/00001.bin"), ("ncars", "ncars/n-cars_test/cars/obj_000000_td.dat")],
)
def test_a_dataset_sample_matches_its_reference(shared, name, file):
    with np.load(shared / "expected" / f"{name}.npz") as reference:
        expected = evbench.Events(*(reference[column] for column in "xytp"))
    assert evbench.read(shared / "data" / file) == expected


@pytest.mark.parametrize("scene", ["boxes", "dynamic"])
def test_headerless_seconds_need_no_options(shared, scene):
    path = shared / "data" / "rotation-flow" / scene / "events.txt"
    t, x, y, p = np.loadtxt(path).T
    assert evbench.read(path) == evbench.Events(x, y, np.rint(t * 1e6), p)


def test_evt3_matches_the_evt3_package(shared):
    path = shared / "data" / "formats" / "evt3.raw"
    theirs = pytest.importorskip("evt3").decode_file(str(path))
    assert evbench.read(path) == evbench.Events(theirs.x, theirs.y, theirs.t, theirs.p, 1280, 720)


@pytest.mark.parametrize("name", ["davis346", "dvxplorer"])
def test_aedat4_matches_the_aedat_package(shared, name):
    path = shared / "data" / "formats" / f"{name}.aedat4"
    packets = list(pytest.importorskip("aedat").Decoder(path))
    table = np.concatenate([packet["events"] for packet in packets if "events" in packet])
    ours = evbench.read(path)
    assert ours == evbench.Events.from_table(table, ours.width, ours.height)
    frames = [packet["frame"] for packet in packets if "frame" in packet]
    for frame, theirs in zip(read_frames(path), frames, strict=True):
        assert frame.t == theirs["t"]
        np.testing.assert_array_equal(frame.image, theirs["pixels"])


def test_a_file_that_names_no_chip_asks_for_one_and_refuses_a_wrong_one(shared):
    path = shared / "data" / "formats" / "dvs128.aedat"
    with pytest.raises(evbench.DataError, match=r"names no chip.*--chip"):
        evbench.read(path)
    with pytest.raises(evbench.DataError, match="do not fit a davis240"):
        evbench.read(path, chip="davis240")
    with pytest.raises(evbench.DataError, match="do not fit a dvs128"):
        evbench.read(path.with_name("davis240.aedat"), chip="dvs128")
