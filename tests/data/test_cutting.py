import numpy as np
import pytest

import evbench
from evbench.data import cutting
from tests.data.toys import Toy, by_id, ids, opened, sides
from tests.layouts import write_bin


def pieces(tmp_path, times, **cut):
    """The test side of a folder whose recordings all have these timestamps."""
    t = np.array(times)
    for number in range(2):
        write_bin(tmp_path / f"a/{number}.bin", t * 0 + number, t * 0, t, t * 0)
    return opened("folder", root=tmp_path, **cut).test


def spans(examples):
    return [(e.events.start, e.events.end, e.events.t.tolist()) for e in examples]


def test_time_windows_lie_on_a_fixed_grid_and_gaps_are_counted(tmp_path):
    test = pieces(tmp_path, [5, 14, 15, 48, 55], window_us=10)
    assert spans(test) == [(5, 15, [5, 14]), (15, 25, [15]), (45, 55, [48]), (55, 65, [55])]
    assert test.left_out == {"windows without events": 2}


@pytest.mark.parametrize("name", ["first_us", "first_events", "window_us", "window_events"])
@pytest.mark.parametrize("times", [[7], [7, 7], [7, 9, 30]])
@pytest.mark.parametrize("length", [1000, 10**30])
def test_a_recording_shorter_than_the_cut_stays_whole(tmp_path, name, times, length):
    assert spans(pieces(tmp_path, times, **{name: length})) == [(7, times[-1], times)]


def test_shortening_comes_first_and_counts_what_it_drops(tmp_path):
    test = pieces(tmp_path, [10, 11, 12, 19, 20, 21], first_us=10, window_events=3)
    assert spans(test) == [(10, 12, [10, 11, 12]), (19, 19, [19])]
    assert test.left_out == {"events after the cut": 2}
    assert spans(pieces(tmp_path, [10, 11, 12], first_events=2)) == [(10, 11, [10, 11])]


@pytest.mark.parametrize("cut", [{"window_us": 7000}, {"window_events": 33}])
def test_windows_hold_every_event_and_never_straddle_the_split(cut):
    whole, windowed = opened(Toy(each=5)), opened(Toy(each=5, **cut))
    for recordings, windows in zip(sides(whole), sides(windowed), strict=True):
        assert [*dict.fromkeys(sample.group for sample in windows.samples)] == ids(recordings)
        for column in range(4):
            joined = [
                np.hstack([e.events.columns[column] for e in s]) for s in (recordings, windows)
            ]
            assert np.array_equal(*joined)
    assert len(by_id(windowed)) == sum(map(len, sides(windowed)))
    assert windowed.test.samples[-1].label == 2
    assert windowed.test[-1].events.width == 10


def test_too_many_windows_are_refused(monkeypatch):
    monkeypatch.setattr(cutting, "MAX_WINDOWS", 1000)
    with pytest.raises(evbench.LimitError, match="raise window_us or window_events"):
        opened(Toy(window_events=1))
