import pickle
import shutil
import tracemalloc
from itertools import pairwise

import numpy as np
import pytest
from PIL import Image

import evbench
from evbench import Events
from evbench.io import read_frames
from evbench_plugins.datasets import frame_recordings
from evbench_plugins.datasets.davis import Davis
from evbench_plugins.datasets.hqf import Hqf
from evbench_plugins.datasets.ijrr import Ijrr
from tests.data.toys import source
from tests.flow_layouts import FRAME_US, filmed, write_hqf, write_ijrr, write_text_sequence
from tests.io import writers

UNCOVERED = "frame pairs that the events do not cover"


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("EVBENCH_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(params=["text", "bag"])
def write(request, tmp_path):
    def one_recording(events, frames):
        if request.param == "text":
            write_text_sequence(tmp_path / "walk", events, frames)
            return tmp_path / "walk"
        writers.rosbag(tmp_path / "walk.bag", events, frames)
        return tmp_path / "walk.bag"

    return one_recording


def numbers(listing):
    return [int(sample.id.rpartition("/")[2]) for sample in listing.samples]


def assert_pairs(dataset, events, frames, order=list):
    for sample in order(dataset.listing().samples):
        pair, example = int(sample.id[-6:]), dataset.load(sample)
        (start, before), (end, after) = frames[pair : pair + 2]
        inside = (events.t >= start) & (events.t < end)
        columns = (column[inside] for column in events.columns)
        assert example.events == Events(*columns, events.width, events.height, start, end)
        np.testing.assert_array_equal(example.targets["frames"], [before, after])


def test_a_sample_is_two_frames_and_the_events_between_them(write):
    events, frames = filmed()
    dataset = Ijrr(root=write(events, frames))
    listing = dataset.listing()
    assert numbers(listing) == [0, 1, 2, 3, 4]
    assert {(s.part, s.sequence, s.group) for s in listing.samples} == {("train", "walk", "walk")}
    assert listing.subset
    assert_pairs(dataset, events, frames)
    assert_pairs(dataset, events, frames, order=reversed)
    assert_pairs(pickle.loads(pickle.dumps(dataset)), events, frames, lambda s: [s[3], s[3], s[1]])


def test_pairs_before_after_or_in_a_gap_of_the_events_are_counted(write):
    events, frames = filmed(frames=8)
    t, times = events.t, [time for time, _ in frames]
    events = events.where(
        (t > times[0] + 500) & (t < times[7] - 500) & ((t < times[3]) | (t >= times[4]))
    )
    dataset = Ijrr(root=write(events, frames))
    assert numbers(dataset.listing()) == [1, 2, 4, 5]
    assert dataset.listing().left_out == {UNCOVERED: 3}
    assert_pairs(dataset, events, frames)


def test_two_clocks_are_named_as_the_cause(write):
    with pytest.raises(evbench.DataError, match=r"walk.*cover no pair.*one clock"):
        Ijrr(root=write(filmed()[0], filmed(start=0)[1])).listing()


@pytest.mark.parametrize("shift", [-FRAME_US, -2 * FRAME_US])
def test_frames_out_of_order_are_named(tmp_path, shift):
    events, frames = filmed()
    frames[3] = frames[3][0] + shift, frames[3][1]
    write_text_sequence(tmp_path, events, frames)
    with pytest.raises(evbench.DataError, match=r"out of order: frame 3 at \d+ µs .* frame 2"):
        Ijrr(root=tmp_path).listing()


@pytest.mark.parametrize(
    ("shift", "kept"),
    [(-(10**9), [0, 1, 2, 5, 6, 7]), (10**9, [0, 1, 2, 5, 6, 7]), (-40_000, [0, 1, 5, 6, 7])],
)
def test_hqf_passes_over_one_stray_frame_but_not_two(tmp_path, monkeypatch, shift, kept):
    events, frames = filmed(frames=9)
    header, strays = writers._ros_header, {frames[4][0]}
    # The bag keeps its order, and only the stamp in the frame's header is wrong.
    monkeypatch.setattr(writers, "_ros_header", lambda us: header(us + shift * (us in strays)))
    writers.rosbag(tmp_path / "one.bag", events, frames)
    dataset = Hqf(root=tmp_path / "one.bag")
    assert numbers(dataset.listing()) == kept
    assert dataset.listing().left_out == {
        "frame pairs with a timestamp out of order": 8 - len(kept)
    }
    assert_pairs(dataset, events, frames)

    strays.add(frames[7][0])
    writers.rosbag(tmp_path / "two.bag", events, frames)
    with pytest.raises(evbench.DataError, match=r"two\.bag: its frames are out of order"):
        Hqf(root=tmp_path).listing()


def test_an_odd_frame_is_left_out_and_another_camera_refused(tmp_path):
    events, frames = filmed()
    writers.rosbag(tmp_path / "all.bag", events, [(t, image[:30]) for t, image in frames])
    with pytest.raises(evbench.DataError, match="frames are 48×30 but its events are 48×40"):
        Hqf(root=tmp_path / "all.bag").listing()
    frames[2] = frames[2][0], frames[2][1][:30]
    writers.rosbag(tmp_path / "one.bag", events, frames)
    assert numbers(Hqf(root=tmp_path / "one.bag").listing()) == [0, 3, 4]


def test_a_folder_validates_on_a_whole_recording_and_holds_each_once(tmp_path):
    write_hqf(tmp_path)
    shutil.copy(tmp_path / "boxes.bag", tmp_path / "z copy.bag")
    write_text_sequence(tmp_path / "desk", *filmed(seed=1))
    writers.rosbag(tmp_path / "no frames.bag", filmed()[0])
    division = source("davis", root=tmp_path).divide(validation_only=True)
    assert division.left_out == {
        "copies of a recording": 1,
        "recordings without a pair of frames": 1,
    }
    splits = division.open()
    assert [s.sequence for s in splits.train.samples] == ["boxes"] * 5 + ["desk"] * 5
    assert {s.sequence for s in splits.validation.samples} == {"engineering_posters"}


def test_the_published_zip_and_a_list_saved_on_windows_read_alike(tmp_path):
    folder = write_ijrr(tmp_path, ["urban"]) / "urban"
    listed = folder / "images.txt"
    lines = listed.read_text().replace("/", "\\").replace(" ", "\t").replace("\n", "\r\n")
    listed.write_text(f"\ufeff# t file\r\n{lines}\r\n", newline="")
    dataset = Ijrr(root=shutil.make_archive(tmp_path / "urban", "zip", folder))
    assert dataset.listing().samples[0].id == "urban/000000"
    assert_pairs(dataset, *filmed(start=0))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda f: (f / "images/frame_00000002.png").unlink(), "00002.png: No such file"),
        (lambda f: (f / "images/frame_00000002.png").write_text("?"), "00002.png: it cannot be"),
        (lambda f: Image.new("I;16", (48, 40)).save(f / "images/frame_00000002.png"), "8 bits"),
        (lambda f: (f / "images.txt").write_text("nan a.png"), "line 1: expected a time"),
        (lambda f: (f / "images.txt").write_text("1e999 a.png"), "line 1: expected a time"),
        (lambda f: (f / "images.txt").write_text(""), "no pair of frames"),
        (lambda f: (f / "images.txt").unlink(), "no recording with frames"),
        (lambda f: (f / "events.txt").unlink(), "events.txt: No such file"),
    ],
)
def test_damage_is_named(tmp_path, damage, message):
    write_text_sequence(tmp_path, *filmed())
    damage(tmp_path)
    with pytest.raises(evbench.DataError, match=message):
        Ijrr(root=tmp_path).listing()


def test_a_long_recording_is_streamed_once_in_bounded_memory(tmp_path, monkeypatch):
    _, frames = filmed(frames=60)
    events = writers.random_events(3_000_000, 0, frames[0][0] - 9, 3, 48, 40)
    writers.rosbag(tmp_path / "long.bag", events, frames, packet=20_000)
    Davis(root=tmp_path).listing()
    passes, read_chunks = [], frame_recordings.read_chunks
    monkeypatch.setattr(
        frame_recordings, "read_chunks", lambda *a, **k: passes.append(a) or read_chunks(*a, **k)
    )
    dataset = Davis(root=tmp_path)
    samples = dataset.listing().samples
    assert not passes
    tracemalloc.start()
    counts = [len(dataset.load(sample).events) for sample in samples]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(passes) == 1
    assert counts == np.diff(np.searchsorted(events.t, [t for t, _ in frames])).tolist()
    assert peak < 0.6 * 13 * len(events)


def test_the_real_text_sequence_has_three_covered_pairs(shared):
    dataset = Ijrr(root=shared / "data/ijrr")
    listing = dataset.listing()
    assert numbers(listing) == [1, 2, 3]
    assert listing.left_out == {UNCOVERED: 83}
    examples = list(map(dataset.load, listing.samples))
    assert all(a.events.end == b.events.start for a, b in pairwise(examples))
    for example in examples:
        events, (before, after) = example.events, np.log(example.targets["frames"] + 10.0)
        integral = np.zeros((180, 240))
        np.add.at(integral, (events.y, events.x), events.p)
        assert np.corrcoef(integral.ravel(), (after - before).ravel())[0, 1] > 0.5


def test_a_real_aedat4_recording(shared):
    file = shared / "data/formats/davis346.aedat4"
    assert numbers(Davis(root=file).listing()) == [1, 2]
    assert_pairs(Davis(root=file), evbench.read(file), list(read_frames(file)))
    with pytest.raises(evbench.DataError, match=r"dvxplorer.aedat4: it holds no pair of frames"):
        Davis(root=file.with_name("dvxplorer.aedat4")).listing()
