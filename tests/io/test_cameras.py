"""What is particular to each camera's format."""

import struct
import sys

import numpy as np
import pytest

import evbench
from evbench import Events
from evbench.io import read_frames
from tests.io import writers
from tests.io.writers import EPOCH_US, random_events


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        (tmp_path / name).write_bytes(content)
        return evbench.read(tmp_path / name, **options)

    return read


def test_a_marker_in_a_bin_file_advances_the_clock(read):
    events = read("a.bin", bytes([1, 2, 0x80, 0, 9, 0, 240, 0, 0, 0, 3, 4, 0, 0, 9]))
    assert events == Events([1, 3], [2, 4], [9, 8201], [1, 0])


def test_a_dat_header_needs_no_size_but_a_stated_one_is_checked(read):
    events = random_events()
    records = b"\0\b" + writers.dat_records(events)
    assert read("a.dat", b"% Date 2017\n" + records) == events
    with pytest.raises(evbench.DataError, match="outside the sensor's width of 120"):
        read("a.dat", b"% Width 120\n% Height 180\n" + records)
    assert read("a.dat", b"% Width 120\n% Height 180\n" + records, width=240) == events
    with pytest.raises(evbench.LimitError, match="8192"):
        read("a.dat", b"% Width 2000000000\n% Height 180\n" + records)


@pytest.mark.parametrize(
    ("name", "header", "message"),
    [
        ("a.raw", b"% format EVT21;height=720;width=1280\n", "EVT21"),
        ("a.raw", b"% evt 2.1\n", "EVT2.1"),
        ("a.raw", b"% evt 4.0\n", "EVT4"),
        ("a.raw", b"% Date 2020\n", "no encoding"),
        ("a.dat", b"% Version 2\n\x0e\b", "type 14"),
        ("a.dat", b"", "lines of %"),
        ("a.aedat", b"#!AER-DAT1.0\r\n", "AER-DAT1.0"),
        ("a.aedat", b"#!AER-DAT2.0\r\n# AEChip: Cochlea\r\n", "unknown chip, Cochlea"),
    ],
)
def test_other_encodings_are_refused_by_name(read, name, header, message):
    with pytest.raises(evbench.DataError, match=message):
        read(name, header + bytes(16))


def test_evt3_vectors_and_events_before_the_first_time(read, caplog):
    # The first word is the byte of a header's %.
    words = [0x0025, 0x2001, 0x8001, 0x6002, 0x3800 | 100, 0x4801, 0x5F81, 0xA001, 0x2005]
    events = read("a.raw", b"% evt 3.0\n" + np.array(words, "<u2").tobytes())
    assert events == Events([100, 111, 112, 119, 5], [37] * 5, [4098] * 5, [1, 1, 1, 1, 0])
    assert "left out 1 events" in caplog.text


def test_evt2_counts_events_before_the_first_time(read, caplog):
    words = [5, 1 << 28, 8 << 28 | 2, 0xA << 28, 1 << 28 | 3 << 22 | 7 << 11 | 9]
    events = read("a.raw", b"% evt 2.0\n% geometry 64x48\n" + np.array(words, "<u4").tobytes())
    assert events == Events([7], [9], [131], [1], 64, 48)
    assert "left out 2 events" in caplog.text


@pytest.mark.parametrize("newline", ["\r\n", "\n"])
@pytest.mark.parametrize("x", [0, 70, 79, 200])
def test_a_first_record_that_looks_like_a_header_line_is_an_event(tmp_path, newline, x):
    events = Events([x, 1], [39, 1], [0x0A0A0A0A] * 2, [1, 0], 240, 180)
    writers.aedat2(tmp_path / "a.aedat", events, newline)
    assert (tmp_path / "a.aedat").read_bytes()[-16] == ord("#")
    assert evbench.read(tmp_path / "a.aedat") == events


def test_the_aedat_version_comes_from_the_file_not_its_name(tmp_path):
    dvs128, davis = random_events(width=128, height=128), random_events()
    for write, events in [
        (writers.aedat2, dvs128),
        (writers.aedat3, davis),
        (writers.aedat4, davis),
    ]:
        for name in ("a.aedat", "a.aedat4"):
            write(tmp_path / name, events)
            assert evbench.read(tmp_path / name) == events


def test_aedat3_counts_invalid_events(read, caplog):
    packet = struct.pack("<hh6i4I", 1, 1, 8, 4, 0, 2, 2, 1, 5 << 17, 10, 6 << 17 | 3, 11)
    events = read("a.aedat", b"#!AER-DAT3.1\r\n#!END-HEADER\r\n" + packet)
    assert events == Events([6], [0], [11], [1])
    assert "left out 1 events" in caplog.text


@pytest.mark.parametrize("codec", [0, 1, 3])
def test_the_aedat4_writer_agrees_with_the_aedat_package(tmp_path, codec):
    events = random_events(50_000)
    writers.aedat4(tmp_path / "a.aedat4", events, codec, packet=40_000)
    packets = pytest.importorskip("aedat").Decoder(tmp_path / "a.aedat4")
    theirs = Events.from_table(np.concatenate([packet["events"] for packet in packets]))
    assert theirs == events == evbench.read(tmp_path / "a.aedat4")


@pytest.mark.parametrize("name", ["a.aedat4", "a.bag"])
def test_a_block_that_expands_past_the_limit_is_refused(tmp_path, monkeypatch, name):
    events = Events(*np.ones((4, 100_000), int))
    if name == "a.bag":
        writers.rosbag(tmp_path / name, events, compression="BZ2", packet=len(events))
    else:
        writers.aedat4(tmp_path / name, events, packet=len(events))
    monkeypatch.setattr("evbench.io.failures.MAX_BLOCK_BYTES", 2**19)
    with pytest.raises(evbench.LimitError, match="expanded block"):
        evbench.read(tmp_path / name)


def test_a_bag_gives_frames_on_the_events_clock(tmp_path):
    events = random_events(start=EPOCH_US)
    mono = np.random.default_rng(0).integers(0, 256, (180, 240), np.uint8)
    blue = np.full((180, 240, 3), (200, 0, 0), np.uint8)
    writers.rosbag(tmp_path / "a.bag", events, [(events.start + 7, mono), (events.end, blue)])
    first, second = read_frames(tmp_path / "a.bag")
    assert (first.t, second.t) == (events.start + 7, events.end)
    np.testing.assert_array_equal(first.image, mono)
    np.testing.assert_array_equal(second.image, np.full((180, 240), 23))


def test_several_cameras_mean_the_left_one_or_a_choice(tmp_path):
    one, other = random_events(seed=1), random_events(seed=2)
    writers.rosbag(tmp_path / "a.bag", one, topic="/right/events", others=[("/left/events", other)])
    assert evbench.read(tmp_path / "a.bag") == other
    assert evbench.read(tmp_path / "a.bag", stream="right") == one
    writers.rosbag(tmp_path / "b.bag", one, topic="/cam0/events", others=[("/cam1/events", other)])
    with pytest.raises(evbench.DataError, match=r"/cam0/events, /cam1/events.*--stream"):
        evbench.read(tmp_path / "b.bag")
    assert evbench.read(tmp_path / "b.bag", stream="/cam1/events") == other


@pytest.mark.parametrize(
    ("name", "module"), [("a.bag", "rosbags.rosbag1.reader"), ("a.aedat4", "lz4.frame")]
)
def test_a_missing_decoder_names_the_extra(tmp_path, monkeypatch, name, module):
    writers.FORMATS[name][0](tmp_path / name, random_events())
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(evbench.Error, match=r'pip install "\.\[formats\]"'):
        evbench.read(tmp_path / name)


def test_a_stream_may_be_given_as_a_number(tmp_path):
    writers.aedat4(tmp_path / "a.aedat4", random_events())
    assert evbench.read(tmp_path / "a.aedat4", stream=0) == random_events()
