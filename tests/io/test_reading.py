import os
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evbench
from evbench import Events
from evbench.io import is_recording, list_recordings
from tests.io import writers
from tests.io.writers import random_events


def unchecked(x, y, t, p):
    """Events in the order given, for a writer."""
    return Events.trusted(*map(np.array, (x, y, t, p)), 240, 180, 0, 0)


@pytest.mark.parametrize("name", ["a.bin", "a.npy"])
def test_events_out_of_order_are_sorted_stably_across_chunks(tmp_path, small_chunks, name):
    @given(
        jitter=st.sampled_from([0, 30, 3000, 10**6]),
        us=st.integers(20, 9999),
        seed=st.integers(0, 99),
    )
    def check(jitter, us, seed):
        x, y, t, p = random_events(1500, seed, gap=3).columns
        t = t + np.random.default_rng(seed).integers(0, jitter + 1, len(t))
        writers.FORMATS[name][0](tmp_path / name, unchecked(x, y, t, p))
        events = Events(x, y, t, p)
        assert evbench.read(tmp_path / name) == events
        assert list(evbench.read_windows(tmp_path / name, us=us)) == list(events.windows(us=us))

    check()


def test_a_clock_that_goes_far_back_is_refused_in_windows(tmp_path, small_chunks, monkeypatch):
    monkeypatch.setattr("evbench.io.reading.MAX_UNORDERED_EVENTS", 500)
    x, y, t, p = random_events().columns
    writers.nmnist(tmp_path / "a.bin", unchecked(x, y, t[::-1], p))
    with pytest.raises(evbench.LimitError, match="clock goes back"):
        list(evbench.read_windows(tmp_path / "a.bin", count=10))


def test_windows_keep_their_grid_and_lose_no_event(tmp_path):
    writers.dat(tmp_path / "a.dat", Events([1] * 4, [2] * 4, [5, 104, 105, 777], [1] * 4))
    windows = list(evbench.read_windows(tmp_path / "a.dat", us=100))
    assert [(w.start, w.end, len(w)) for w in windows] == [
        (5, 105, 2),
        (105, 205, 1),
        (705, 805, 1),
    ]


@pytest.mark.parametrize("length", [{"us": 10**9}, {"count": 10**9}])
def test_one_event_shorter_than_the_window_is_one_window(tmp_path, length):
    writers.dat(tmp_path / "a.dat", Events([1], [2], [3], [1]))
    assert [len(window) for window in evbench.read_windows(tmp_path / "a.dat", **length)] == [1]


@pytest.mark.parametrize("name", ["a.dat", "a.npz"])
def test_memory_in_windows_does_not_grow_with_the_file(tmp_path, name):
    peaks = []
    for count in (1000, 800_000, 2_400_000):  # the first loads the decoder
        steps = np.arange(count)
        writers.FORMATS[name][0](tmp_path / name, Events(steps % 9, steps % 7, steps, steps % 2))
        tracemalloc.start()
        assert sum(map(len, evbench.read_windows(tmp_path / name, us=50_000))) == count
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]


def test_a_small_file_loads_no_heavy_library(tmp_path):
    writers.nmnist(tmp_path / "a.bin", random_events())
    writers.dat(tmp_path / "a.DAT", random_events())
    code = (
        "import evbench, sys; evbench.read('a.bin'); evbench.read('a.DAT');"
        "print({'pandas', 'h5py', 'torch'} & set(sys.modules))"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True) == "set()\n"
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"width": 0}, "width must be"),
        ({"width": 2.5}, "width must be"),
        ({"height": 10**6}, "past the limit"),
        ({"width": 100}, "outside the sensor's width of 100"),
        ({"time_unit": "hours"}, "s, ms, us or ns"),
        ({"chip": "kodak"}, "dvs128"),
        ({"columns": "xyt"}, "no columns stand for p"),
    ],
)
def test_a_bad_option_is_named(tmp_path, options, message):
    writers.nmnist(tmp_path / "a.bin", random_events())
    with pytest.raises(evbench.Error, match=message):
        evbench.read(tmp_path / "a.bin", **options)


def test_what_is_not_a_recording_is_refused(tmp_path):
    (tmp_path / "a.mp4").write_text("x")
    os.mkfifo(tmp_path / "pipe.dat")
    for name, message in [("a.mp4", ".aedat4"), ("b.dat", "No such"), ("pipe.dat", "not a file")]:
        with pytest.raises(evbench.DataError, match=message):
            evbench.read(tmp_path / name)
    with pytest.raises(evbench.UsageError, match="window length"):
        evbench.read_windows(tmp_path / "a.mp4")


def test_listing_is_ordered_by_name_and_skips_clutter(tmp_path):
    wanted = ["a/2.BIN", "a/10.bin", "b/deep/x.Csv", "license/plate.dat", "z.raw"]
    clutter = ["a/._2.BIN", ".DS_Store", "__MACOSX/a/2.bin", "README.txt", "b/LICENSE.txt", "a.png"]
    for name in clutter + wanted[::-1]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "b" / "loop").symlink_to(tmp_path)
    assert list_recordings(tmp_path) == [tmp_path / name for name in wanted]
    assert not is_recording("data/ReadMe.TXT")


def test_from_table_takes_tonic_arrays_frames_and_mappings():
    events = random_events()
    x, y, t, p = events.columns
    tonic = np.rec.fromarrays([t, x, y, p > 0], formats="i8,i2,i2,?", names="t,x,y,p")
    frame = pd.DataFrame({"Polarity": p, "Y": y, "X": x, "timestamp": t, "label": "a"})
    seconds = {"x": list(x), "y": y, "time (s)": t / 1e6, "pol": p}
    for table in (tonic, np.asarray(tonic), frame, seconds):
        assert Events.from_table(table) == events
    assert Events.from_table(frame, 640, 480).width == 640
    with pytest.raises(evbench.DataError, match="no columns stand for t"):
        Events.from_table(frame.drop(columns="timestamp"))
    with pytest.raises(evbench.DataError, match="no column names"):
        Events.from_table(np.zeros((5, 4)))
    with pytest.raises(evbench.DataError, match="microseconds"):
        Events.from_table({"x": [1], "y": [1], "t": [0.5], "p": [1]})
