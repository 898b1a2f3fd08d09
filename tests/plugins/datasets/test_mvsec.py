import multiprocessing
import pickle
import tracemalloc

import cv2
import h5py
import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import evbench
from evbench_plugins.datasets.mvsec import Mvsec
from tests.data.toys import source
from tests.flow_layouts import (
    FRAME_US,
    MVSEC_SEQUENCES,
    MVSEC_SIZE,
    TRUTH_US,
    moving_dots,
    uniform_flow,
    write_mvsec,
    write_mvsec_sequence,
)

INDOOR = "indoor_flying1"


def windows(root, **parameters):
    dataset = Mvsec(root=root, **parameters)
    return {int(sample.id[-6:]): dataset.load(sample) for sample in dataset.listing().samples}


def replace(file, name, change):
    with h5py.File(file, "r+") as opened:
        group = opened["davis/left"]
        values = change(group[name][()])
        del group[name]
        if values is not None:
            group[name] = values


@pytest.mark.parametrize("dt", [1, 4])
@pytest.mark.parametrize("truth", ["hdf5", "npz", "compressed"])
def test_a_steady_motion_gives_its_displacement_in_pixels_over_the_window(tmp_path, truth, dt):
    write_mvsec_sequence(tmp_path, INDOOR, frames=9, size=MVSEC_SIZE, truth=truth)
    expected = uniform_flow(dt * FRAME_US, (256, 256))
    for example in windows(tmp_path, dt=dt).values():
        # The top rows move out of the image.
        np.testing.assert_allclose(example.targets["flow"][:, 5:], expected[:, 5:], atol=1e-5)
        assert example.events.duration == dt * FRAME_US


@pytest.mark.parametrize("dt", [1, 4])
def test_a_rotation_gives_its_analytic_flow(tmp_path, dt):
    y, x = np.mgrid[:260, :346]

    def rotation(duration_us):
        moved = (x - 160 + 1j * (y - 140)) * (np.exp(0.5j * duration_us / 1e6) - 1)
        return np.stack([moved.real, moved.imag])

    write_mvsec_sequence(tmp_path, INDOOR, 9, MVSEC_SIZE, field=lambda k: rotation(TRUTH_US))
    expected = rotation(dt * FRAME_US)[:, 2:258, 45:301]
    for example in windows(tmp_path, dt=dt).values():
        error = np.hypot(*(example.targets["flow"] - expected))[10:-10]
        # The protocol's nearest samples and chords for arcs each cost up to 0.03 pixels. Adding up
        # the fields without following the pixels would err by 0.2 at dt=4.
        assert np.nanmax(error) < 0.06
        assert np.isnan(error).mean() < 0.02


def reference_flow(fields, times, start, end):
    """The published procedure, step by step in seconds, sampling with OpenCV."""
    k = np.flatnonzero(times <= start)[-1]
    lengths = np.diff(times)
    if lengths[k] > end - start:
        flow = fields[k] * (end - start) / lengths[k]
    else:
        steps = [(k, (times[k + 1] - start) / lengths[k])]
        while times[(k := k + 1) + 1] < end:
            steps.append((k, 1))
        steps.append((k, (end - times[k]) / lengths[k]))
        origins = np.array(np.meshgrid(np.arange(346), np.arange(260)), np.float32)
        places, alive = origins.copy(), np.ones(origins.shape, bool)
        for index, scale in steps:
            step = np.array([cv2.remap(f, *places, cv2.INTER_NEAREST) for f in fields[index]])
            alive[step == 0] = False
            places += step * scale
        flow = np.where(alive | np.isinf(places), places - origins, 0)
    flow = flow[:, 2:258, 45:301]
    return np.where(~np.isinf(flow).any(0) & (np.hypot(*flow) > 0), flow, np.nan)


@pytest.mark.parametrize("dt", [1, 2, 4])
def test_changing_fields_with_holes_follow_the_reference_protocol(tmp_path, dt):
    rng = np.random.default_rng(0)
    fields = 60 * gaussian_filter(rng.normal(size=(6, 2, 260, 346)), (0, 0, 5, 5))
    fields[1, :, 50:90, 100:150] = fields[2, 0, 120:140] = 0
    fields[2, 1, 200:210, 60:70] = np.inf
    frames, times = write_mvsec_sequence(tmp_path, INDOOR, 10, MVSEC_SIZE, field=fields.__getitem__)
    for i, example in windows(tmp_path, dt=dt).items():
        expected = reference_flow(fields, times / 1e6, frames[i] / 1e6, frames[i + dt] / 1e6)
        same = np.isclose(example.targets["flow"], expected, atol=1e-3, equal_nan=True)
        # In float32, a few positions round to the other neighbour.
        assert same.mean() > 0.9995


def test_the_left_camera_is_cropped_with_its_flow_and_the_hood_masked_outdoors(tmp_path):
    y, x = np.mgrid[:260, :346]
    field = np.stack([x, y]) * TRUTH_US / FRAME_US
    for name in (INDOOR, "outdoor_day2"):
        frames, _ = write_mvsec_sequence(tmp_path, name, 5, MVSEC_SIZE, field=lambda k: field)
    dataset = Mvsec(root=tmp_path)
    examples = {sample.id: dataset.load(sample) for sample in dataset.listing().samples}
    indoor, outdoor = examples[f"{INDOOR}/000001"], examples["outdoor_day2/000001"]
    assert dataset.listing().size == (256, 256)
    np.testing.assert_allclose(indoor.targets["flow"], np.mgrid[2:258, 45:301][::-1])
    assert np.isfinite(outdoor.targets["flow"]).all((0, 2)).tolist() == [True] * 190 + [False] * 66
    x, y, t, p = moving_dots(frames[0], frames[-1], MVSEC_SIZE, count=2500).columns
    seen = (x >= 45) & (x <= 300) & (y >= 2) & (y <= 257) & (t >= frames[1]) & (t < frames[2])
    expected = evbench.Events(x[seen] - 45, y[seen] - 2, t[seen], p[seen], 256, 256, *frames[1:3])
    assert indoor.events == outdoor.events == expected


@pytest.mark.parametrize(("dt", "last"), [(1, 10), (4, 7)])
def test_windows_outside_the_ground_truth_are_counted_and_never_scored(tmp_path, dt, last):
    write_mvsec_sequence(tmp_path, INDOOR)
    assert list(windows(tmp_path, dt=dt)) == list(range(1, last + 1))
    left_out = Mvsec(root=tmp_path, dt=dt).listing().left_out
    assert left_out == {"windows outside the ground truth": 3}


def test_windows_after_the_last_event_are_counted(tmp_path):
    write_mvsec_sequence(tmp_path, INDOOR)
    replace(tmp_path / f"{INDOOR}_data.hdf5", "events", lambda events: events[:3500])
    listing = Mvsec(root=tmp_path).listing()
    assert listing.left_out["windows that the events do not cover"] == len(listing.samples) == 5


def test_each_frame_range_and_rate_is_a_named_protocol_of_its_own(tmp_path):
    write_mvsec_sequence(tmp_path, INDOOR, frames=150)
    spans, fingerprints = {}, set()
    for dt, frames in [(1, "all"), (4, "all"), (1, "ev-flownet"), (1, "spike-flownet")]:
        data = source("mvsec", root=tmp_path, dt=dt, frames=frames)
        samples = data.listing.samples
        spans[data.listing.protocol] = int(samples[0].id[-6:]), int(samples[-1].id[-6:])
        fingerprints.add(data.fingerprint([range(len(samples))]))
    assert len(fingerprints) == 4
    assert spans == {
        "EV-FlowNet protocol, dt=1, all frames": (1, 146),
        "EV-FlowNet protocol, dt=4, all frames": (1, 143),
        "EV-FlowNet protocol, dt=1, ev-flownet frames": (128, 146),
        "EV-FlowNet protocol, dt=1, spike-flownet frames": (21, 129),
    }


def test_outdoors_trains_and_indoors_tests(tmp_path):
    write_mvsec(tmp_path, (*MVSEC_SEQUENCES, "indoor_flying4"))

    def sides(**parameters):
        splits = source("mvsec", root=tmp_path, **parameters).divide().open()
        return [sorted({s.sequence for s in side.samples}) for side in (splits.train, splits.test)]

    assert sides() == [list(MVSEC_SEQUENCES[:2]), list(MVSEC_SEQUENCES[2:])]
    assert not Mvsec(root=tmp_path).listing().subset
    chosen = sides(train="outdoor_day2", test="outdoor_day1+indoor_flying4")
    assert chosen == [["outdoor_day2"], ["indoor_flying4", "outdoor_day1"]]
    with pytest.raises(evbench.UsageError, match="outdoor_day1 is in both"):
        sides(test="outdoor_day1")
    with pytest.raises(evbench.MissingDataError, match="Did you mean indoor_flying"):
        sides(test="indoor_flying")


def test_test_sequences_alone_score_another_dataset_under_their_protocol(tmp_path):
    write_mvsec(tmp_path, MVSEC_SEQUENCES[2:4])
    frame = evbench.run(
        datasets=["sim-flow:train=4:test=1"],
        representations=["voxel"],
        test_on=f"mvsec:root={tmp_path}:dt=4",
        epochs=1,
        seeds=[0],
        out=tmp_path / "results",
    )
    floor = frame[(frame.representation == "floor") & (frame.metric == "aee")]
    assert set(floor.sequence) > set(MVSEC_SEQUENCES[2:4])
    np.testing.assert_allclose(floor.value, np.hypot(*uniform_flow(4 * FRAME_US)[:, 0, 0]), 1e-5)
    division = source("sim-flow").divide(test_on=source("mvsec", root=tmp_path, dt=4))
    assert "EV-FlowNet protocol, dt=4, all frames" in division.name
    assert division.subset


@pytest.mark.parametrize(
    ("file", "name", "change", "message"),
    [
        ("data", "image_raw_ts", lambda t: t[[0, 1, 3, 2, 4]], "out of order: entry 3"),
        ("data", "image_raw_ts", lambda t: t.astype(np.float32), "float32 is too coarse"),
        ("data", "image_raw_ts", lambda t: t - t[0], "one clock"),
        ("data", "image_raw_ts", lambda t: None, "no array of numbers called .*image_raw_ts"),
        ("gt", "flow_dist", lambda f: None, "no array of numbers called .*flow_dist"),
        ("gt", "flow_dist", lambda f: f.transpose(0, 2, 3, 1), r"need \(8, 2, 40, 48\)"),
        ("gt", "flow_dist", lambda f: f[:5], r"shape \(5, 2, 40, 48\), but 8 times"),
        ("gt", "flow_dist_ts", lambda t: t + 60, "only windows outside the ground truth"),
        ("gt", "flow_dist_ts", lambda t: t * np.nan, "times in seconds"),
    ],
)
def test_a_wrong_array_is_named(tmp_path, file, name, change, message):
    write_mvsec_sequence(tmp_path, INDOOR)
    replace(tmp_path / f"{INDOOR}_{file}.hdf5", name, change)
    with pytest.raises(evbench.DataError, match=f"{INDOOR}_{file}.hdf5: .*{message}"):
        Mvsec(root=tmp_path).listing()


def test_missing_or_damaged_ground_truth_is_named(tmp_path):
    with pytest.raises(evbench.MissingDataError, match=r"no <sequence>_data\.hdf5"):
        Mvsec(root=tmp_path).listing()
    write_mvsec_sequence(tmp_path, INDOOR, truth=None)
    with pytest.raises(evbench.MissingDataError, match=f"{INDOOR} has no ground truth"):
        Mvsec(root=tmp_path).listing()
    file = tmp_path / f"{INDOOR}_gt_flow_dist.npz"
    np.savez(file, x_flow_dist=np.array([{}]))
    with pytest.raises(evbench.DataError, match=r"npz: .* holds object, not numbers"):
        Mvsec(root=tmp_path).listing()
    file.write_bytes(file.read_bytes()[:100])
    with pytest.raises(evbench.DataError, match="npz: its array x_flow_dist cannot be read"):
        Mvsec(root=tmp_path).listing()


@pytest.mark.parametrize("truth", ["hdf5", "npz"])
def test_only_a_window_of_the_files_is_read(tmp_path, truth):
    write_mvsec_sequence(tmp_path, INDOOR, frames=800, truth=truth)
    windows(write_mvsec(tmp_path / ".warm-up", [INDOOR]))
    tracemalloc.start()
    dataset = Mvsec(root=tmp_path, dt=4)
    dataset.load(dataset.listing().samples[400])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < min(file.stat().st_size for file in tmp_path.glob(f"{INDOOR}*")) / 4


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_open_files_survive_pickling_and_forking(tmp_path):
    test = source("mvsec", root=write_mvsec(tmp_path)).divide().open().test
    expected = test[3]
    context = multiprocessing.get_context("fork")
    queue = context.Queue()
    child = context.Process(target=lambda: queue.put(test[3]))
    child.start()
    for example in (queue.get(timeout=60), pickle.loads(pickle.dumps(test))[3], test[3]):
        assert example.events == expected.events
        np.testing.assert_array_equal(example.targets["flow"], expected.targets["flow"])
    child.join()
