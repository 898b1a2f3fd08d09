"""Every format, written from its layout and read back: whole, in windows, cut and corrupted."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evbench
from evbench.io import read_chunks
from tests.io import writers
from tests.io.writers import EPOCH_US, random_events

FORMATS = writers.FORMATS | {
    "dsec.h5": (writers.dsec, EPOCH_US),
    "plain.mat": (lambda path, events: writers.mat(path, events, compress=False), 0),
    "plain.aedat4": (lambda path, events: writers.aedat4(path, events, codec=0), 0),
    "zstd.aedat4": (lambda path, events: writers.aedat4(path, events, codec=3), 0),
    "lz4.bag": (lambda path, events: writers.rosbag(path, events, compression="LZ4"), 0),
    "bz2.bag": (lambda path, events: writers.rosbag(path, events, compression="BZ2"), 0),
}
each_format = pytest.mark.parametrize("name", FORMATS)


def written(folder, name, count, seed=0):
    write, start = FORMATS[name]
    size = {"width": 640, "height": 480} if name == "dsec.h5" else {}
    events = random_events(count, seed, start, **size)
    events = evbench.Events(events.x, events.y, events.t - events.start + start, events.p)
    (folder / name).unlink(missing_ok=True)
    write(folder / name, events)
    return folder / name, events


@each_format
def test_what_is_written_is_read_back(tmp_path, name):
    @given(count=st.integers(1, 700), seed=st.integers(0, 2**32))
    def check(count, seed):
        path, events = written(tmp_path, name, count, seed)
        read = evbench.read(path)
        assert read == events
        assert [column.dtype for column in read.columns] == ["u2", "u2", "i8", "i1"]
        assert all(column.flags.c_contiguous for column in read.columns)

    check()


@each_format
def test_chunks_and_windows_agree_with_the_whole_file(tmp_path, small_chunks, name):
    path, events = written(tmp_path, name, 3000)
    chunks = list(read_chunks(path))
    assert len(chunks) > 1
    assert evbench.Events.concatenate(chunks) == evbench.read(path) == events
    for length in ({"us": 77}, {"us": 25_000}, {"count": 300}, {"count": 1234}):
        assert list(evbench.read_windows(path, **length)) == list(events.windows(**length))


@each_format
def test_a_damaged_copy_gives_an_error_or_valid_events(tmp_path, name):
    path, _ = written(tmp_path, name, 200)
    clean = path.read_bytes()
    for seed in range(120):
        rng, data = np.random.default_rng(seed), bytearray(clean)
        if seed % 4 == 0:
            del data[rng.integers(len(data)) :]
        else:
            for at in rng.integers(0, len(data), rng.integers(1, 6)):
                data[at] = rng.choice([0, 127, 255, rng.integers(256)])
        path.write_bytes(data)
        try:
            events = evbench.read(path)
        except evbench.Error as error:
            message = str(error)
        else:
            assert events == evbench.Events(*events.columns, events.width, events.height)
            continue
        assert message.startswith(str(path))


@each_format
def test_a_cut_or_empty_file_says_where_it_ends(tmp_path, name):
    path, _ = written(tmp_path, name, 200)
    data = path.read_bytes()[:-3]
    path.write_bytes(data)
    place = "line 20[01].*ends there" if name.endswith((".txt", ".csv")) else f"byte {len(data):,}"
    with pytest.raises(evbench.DataError, match=place):
        evbench.read(path)
    with pytest.raises(evbench.DataError, match=place):
        next(evbench.read_windows(path, count=10))
    path.write_bytes(b"")
    with pytest.raises(evbench.DataError, match="empty"):
        evbench.read(path)
