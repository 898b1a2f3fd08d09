import numpy as np
import pytest

import evbench
from evbench_plugins.datasets.flow_folder import FlowFolder
from tests.data.toys import ids, source
from tests.flow_layouts import write_flo, write_flow_folder, write_flow_sample
from tests.io import writers

FLOW = np.random.default_rng(0).normal(size=(2, 40, 48)).astype(np.float32)


@pytest.fixture
def sample(tmp_path):
    write_flow_sample(tmp_path / "one")
    return tmp_path / "one"


def loaded(root, **parameters):
    dataset = FlowFolder(root=root, **parameters)
    return dataset.load(dataset.listing().samples[0])


def places(root):
    return [(s.id, s.part, s.sequence) for s in FlowFolder(root=root).listing().samples]


@pytest.mark.parametrize(
    "stored",
    [FLOW, FLOW[None], FLOW.transpose(1, 2, 0), FLOW.transpose(1, 2, 0)[None].astype(">f8")],
)
def test_the_usual_axis_layouts_read_alike(sample, stored):
    np.save(sample / "flow.npy", stored)
    np.testing.assert_array_equal(loaded(sample).targets["flow"], FLOW, strict=True)


def test_flo_marks_unknown_flow_and_zero_is_known(sample):
    stored, expected = FLOW.copy(), FLOW.copy()
    stored[0, 1, 2], stored[1, 3, 4], stored[0, 5, 6] = 1e10, -np.inf, np.nan
    expected[:, [1, 3, 5], [2, 4, 6]] = np.nan
    stored[:, 0, 0] = expected[:, 0, 0] = 0
    (sample / "flow.npy").unlink()
    write_flo(sample / "frame_0001.flo", stored)
    np.testing.assert_array_equal(loaded(sample).targets["flow"], expected)


def test_reader_options_are_passed_on_and_the_flow_gives_the_size(sample):
    (sample / "events.txt").write_text("1 2 3 4\n0 3 2 7\n")
    events = loaded(sample, columns="pyxt", time_unit="ms").events
    assert events == evbench.Events([3, 2], [2, 3], [4000, 7000], [1, 0], 48, 40)


@pytest.mark.parametrize(
    ("stored", "message"),
    [
        (FLOW[0], r"shape \(40, 48\)"),
        (np.zeros((3, 40, 48)), r"shape \(3, 40, 48\)"),
        (np.zeros((2, 2, 40, 48)), "not clearly"),
        (np.zeros((2, 40, 2)), "not clearly"),
        (FLOW.transpose(0, 2, 1), "flow is 40×48, but the events beside it are on 48×40"),
        (FLOW[:, :20, :24], "flow is 24×20"),
        (np.zeros((2, 40, 48), np.uint16), "not uint16"),
        (np.array([{"flow": FLOW}]), "not one plain NumPy array"),
    ],
)
def test_flow_of_the_wrong_shape_or_kind_is_named(sample, stored, message):
    np.save(sample / "flow.npy", stored)
    with pytest.raises(evbench.DataError, match=rf"flow\.npy: .*{message}"):
        loaded(sample)


def test_flow_larger_than_the_sensor_that_a_file_states_is_refused(sample):
    (sample / "events.txt").unlink()
    writers.hdf5(sample / "take.h5", evbench.Events([1], [2], [3], [1], 24, 20))
    with pytest.raises(evbench.DataError, match=r"flow is 48×40, but .* on 24×20"):
        loaded(sample)


@pytest.mark.parametrize("name", ["flow.npy", "flow.flo"])
@pytest.mark.parametrize("length", [0, 7, 500])
def test_a_file_cut_short_is_named(sample, name, length):
    if name == "flow.flo":
        (sample / "flow.npy").unlink()
        write_flo(sample / name, FLOW)
    (sample / name).write_bytes((sample / name).read_bytes()[:length])
    with pytest.raises(evbench.DataError, match=name):
        loaded(sample)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: (f / "flow.npy").unlink(), "window1: it has no ground truth"),
        (lambda f: (f / "events.txt").unlink(), "window1: .* one file of events, .* none"),
        (lambda f: write_flo(f / "b.flo", FLOW), "one file of flow, but this has b.flo, flow.npy"),
    ],
)
def test_an_incomplete_sample_is_named(tmp_path, change, message):
    change(write_flow_folder(tmp_path) / "window1")
    with pytest.raises(evbench.DataError, match=message):
        FlowFolder(root=tmp_path).listing()


def test_a_few_samples_are_each_a_sequence_whatever_lies_around_them(tmp_path):
    write_flow_folder(tmp_path / "unzipped/data", ["w10", "w9"])
    for stray in ("info.txt", "w9/calib.txt", "w9/._flow.npy"):
        (tmp_path / "unzipped/data" / stray).write_text("1")
    assert places(tmp_path) == [("w9", "unsplit", "w9"), ("w10", "unsplit", "w10")]
    write_flow_folder(tmp_path / "many", map(str, range(9)))
    assert {sequence for *_, sequence in places(tmp_path / "many")} == {""}


def test_a_parent_folder_is_a_sequence_and_stays_on_one_side(tmp_path):
    write_flow_folder(tmp_path, [f"{walk}/{index}" for walk in "abcd" for index in range(2)])
    splits = source("flow-folder", root=tmp_path).divide().open()
    sides = (splits.train, splits.validation, splits.test)
    assert sorted(name for side in sides for name in {s.sequence for s in side.samples}) == [
        *"abcd"
    ]


def test_loose_samples_are_split_in_one_place(tmp_path):
    write_flow_folder(tmp_path, map(str, range(10)))
    splits = source("flow-folder", root=tmp_path).divide().open()
    assert (ids(splits.validation), ids(splits.test)) == (["7"], ["8", "9"])


def test_train_and_test_folders_are_the_split(tmp_path):
    write_flow_folder(tmp_path, ["test/street/0", "train/0"])
    assert places(tmp_path) == [("test/street/0", "test", "street"), ("train/0", "train", "")]
    write_flow_sample(tmp_path / "loose")
    with pytest.raises(evbench.DataError, match="some samples are in train"):
        places(tmp_path)


@pytest.mark.parametrize(
    "expected",
    [
        [("test_set/s", "test"), ("train_set/s", "train")],
        [
            (f"{scene}/{side}/s", side)
            for scene in ("city", "test_drive")
            for side in ("test", "train")
        ],
        [("city/s", "unsplit"), ("test_drive/s", "unsplit")],
    ],
)
def test_sides_are_kept_however_they_are_named_or_nested(tmp_path, expected):
    for name, _ in expected:
        write_flow_sample(tmp_path / name)
    assert [place[:2] for place in places(tmp_path)] == expected


def test_a_stated_size_counts_even_where_the_events_reach_it(sample):
    (sample / "events.txt").write_text("24 20\nt x y p\n1 0 0 1\n2 23 19 0\n")
    with pytest.raises(evbench.DataError, match="beside it are on 24×20"):
        loaded(sample)
