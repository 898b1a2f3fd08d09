import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evbench import DataError, Error, Events

EPOCH_US = 1_700_000_000_000_000


def make(**changes):
    columns = {"x": [3, 1, 2], "y": [0, 1, 2], "t": [20, 10, 20], "p": [1, 0, 0]}
    return Events(**columns | {"width": 4, "height": 3} | changes)


def test_sorts_stably_by_time():
    events = make()
    assert [column.tolist() for column in events.columns] == [
        [1, 3, 2],
        [1, 0, 2],
        [10, 20, 20],
        [-1, 1, -1],
    ]
    assert (len(events), events.start, events.end) == (3, 10, 20)


@pytest.mark.parametrize(
    "p", [[True, False, False], [1, -1, -1], [1.0, 0.0, 0.0], np.array([1, 0, 0], np.uint8)]
)
def test_every_spelling_of_polarity_is_alike(p):
    assert make(p=p) == make()


@pytest.mark.parametrize("dtype", ["u1", "i2", ">u4", "u8", "f2", "f4", "f8"])
def test_any_whole_number_type_is_alike(dtype):
    assert make(x=np.array([3, 1, 2], dtype), t=np.array([20, 10, 20], dtype)) == make()


def test_epoch_microseconds_survive_as_floats():
    assert make(t=np.array([2, 1, 2]) + float(EPOCH_US)).t.tolist()[0] == EPOCH_US + 1


def test_neither_side_can_change_the_other():
    x = np.array([0, 1, 2], np.uint16)
    events = make(x=x, t=[1, 2, 3])
    x[0] = 999
    assert events.x[0] == 0
    with pytest.raises(ValueError, match="read-only"):
        events.x[0] = 999
    with pytest.raises(AttributeError):
        events.width = 1


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"x": [4, 1, 2]}, "event 0 has x = 4, outside the sensor's width of 4"),
        ({"y": [0, -1, 2]}, "event 1 has y = -1"),
        ({"x": [65536 + 1, 1, 2]}, "x = 65537"),
        ({"t": [0.5, 1, 2]}, "convert seconds"),
        ({"t": [np.nan, 1, 2]}, "t = nan"),
        ({"t": np.array([2**63, 1, 2], np.uint64)}, "past the limit"),
        ({"p": [1, 0, -1]}, "polarity"),
        ({"p": [1, 0, 255]}, "polarity"),
        ({"p": [1, 0]}, "differ in length"),
        ({"x": ["a", "b", "c"]}, "numbers"),
        ({"start": 15}, "does not hold"),
        ({"width": 10**6}, "past the limit"),
    ],
)
def test_bad_columns_are_refused_with_the_cause(changes, cause):
    with pytest.raises(Error, match=cause):
        make(**changes)


def test_no_events_is_valid_but_no_pixels_is_not():
    assert len(Events([], [], [], [], 4, 3)) == 0
    with pytest.raises(DataError):
        Events([], [], [], [], 0, 3)


def test_pickles_read_only_with_its_window():
    copy = pickle.loads(pickle.dumps(make(start=0, end=99)))
    assert copy == make(start=0, end=99)
    assert not copy.x.flags.writeable


@given(st.lists(st.integers(0, 10**12), min_size=1, max_size=40), st.integers(1, 10**11))
def test_time_windows_lie_on_one_grid_and_lose_nothing(times, us):
    zeros = np.zeros(len(times))
    events = Events(zeros, zeros, times, zeros)
    windows = list(events.windows(us=us))
    assert np.concatenate([window.t for window in windows]).tolist() == sorted(times)
    for window in windows:
        assert (window.start - events.start) % us == 0
        assert window.start <= window.t[0] <= window.t[-1] < window.end == window.start + us


def test_count_windows_keep_the_remainder():
    assert [len(window) for window in make().windows(count=2)] == [2, 1]


@pytest.mark.parametrize("keep", [[0, 2, 1], [True, False], True])
def test_where_takes_only_a_mask_of_every_event(keep):
    with pytest.raises(Error, match="one boolean for each of the 3 events"):
        make().where(keep)


def test_a_window_length_may_be_a_float_only_if_it_is_whole():
    assert list(make().windows(count=2.0)) == list(make().windows(count=2))
    assert list(make().windows(us=1e1)) == list(make().windows(us=10))
    with pytest.raises(Error, match=r"whole number, not 33333\.3"):
        list(make().windows(us=1e6 / 30))
