"""Times whose unit nothing states."""

import numpy as np
import pytest

import evbench
from tests.io.writers import EPOCH_US, random_events


def save(path, events, t):
    if path.suffix == ".npz":
        np.savez(path, x=events.x, y=events.y, t=t, p=events.p)
    else:
        rows = zip(events.x.tolist(), events.y.tolist(), t.tolist(), events.p.tolist(), strict=True)
        path.write_text("x,y,t,p\n" + "".join(",".join(map(str, row)) + "\n" for row in rows))
    return path


def jitter(t):
    return np.random.default_rng(0).integers(-400, 400, len(t))


@pytest.mark.parametrize("name", ["a.csv", "a.npz"])
@pytest.mark.parametrize(
    ("count", "gap", "start", "unit", "spell"),
    [
        pytest.param(2000, 40, 0, "ns", lambda t: t * 1000, id="ns from zero"),
        pytest.param(2000, 40, 0, "ns", lambda t: np.uint32(t * 1000), id="ns in 32 bits"),
        pytest.param(12_000, 2, 0, "ns", lambda t: t * 1000, id="ns of a fast camera"),
        pytest.param(2000, 99, 9, "ns", lambda t: t * 1000 + jitter(t), id="ns of a simulator"),
        pytest.param(20, 40, 9 * 10**9, "ns", lambda t: t * 1000, id="ns from boot"),
        pytest.param(9000, 9, 0, "ms", lambda t: t // 1000, id="whole ms"),
        pytest.param(2000, 99, 9, "ms", lambda t: (t + jitter(t) / 997) / 1000, id="fine ms"),
    ],
)
def test_times_at_no_cameras_pace_ask_for_their_unit(
    tmp_path, name, count, gap, start, unit, spell
):
    events = random_events(count, gap=gap, start=start)
    path = save(tmp_path / name, events, spell(events.t))
    with pytest.raises(evbench.DataError, match="time_unit="):
        evbench.read(path)
    assert np.abs(evbench.read(path, time_unit=unit).t - events.t).max() < 1000


@pytest.mark.parametrize("name", ["a.csv", "a.npz"])
@pytest.mark.parametrize(
    "t",
    [
        pytest.param(random_events(gap=50_000).t, id="sparse"),
        pytest.param(random_events(start=EPOCH_US).t, id="date"),
        pytest.param(random_events(start=2**36).t, id="a day in"),
        pytest.param(random_events(start=2**43, gap=3).t, id="too fast for ns"),
        pytest.param(random_events().t + np.arange(2000) // 700 * 2**32, id="pauses"),
        pytest.param(random_events(gap=3).t * 1000, id="millisecond clock"),
        pytest.param(np.arange(2000) * 10_000, id="evenly spaced"),
        pytest.param(np.arange(2000) // 50, id="fast"),
        pytest.param(np.full(2000, 7), id="equal"),
    ],
)
def test_microseconds_need_no_option(tmp_path, name, t):
    assert (evbench.read(save(tmp_path / name, random_events(), t)).t == t).all()


@pytest.mark.parametrize(
    "file",
    [
        "nmnist/Test/7/00001.bin",
        "ncars/n-cars_test/cars/obj_000000_td.dat",
        "ijrr/slider_depth/events.txt",
        "formats/evt2.raw",
        "formats/evt3.raw",
        "formats/davis240.aedat",
        "formats/davis346.aedat4",
    ],
)
def test_real_recordings_are_not_misread_in_nanoseconds(tmp_path, shared, file):
    events = evbench.read(shared / "data" / file)[:70_000]
    t = events.t - events.start
    assert (evbench.read(save(tmp_path / "a.npz", events, t)).t == t).all()
    with pytest.raises(evbench.DataError, match="could be ns"):
        evbench.read(save(tmp_path / "a.npz", events, t * 1000))
