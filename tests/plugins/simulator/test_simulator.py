import numpy as np
import pytest
from scipy.ndimage import map_coordinates

import evbench
from evbench_plugins.datasets.sim_flow import SimFlow
from evbench_plugins.datasets.sim_shapes import SimShapes
from evbench_plugins.simulator import textures
from evbench_plugins.simulator.motion import random_scene
from evbench_plugins.simulator.noise import Noise
from evbench_plugins.simulator.scene import Layer, Scene
from evbench_plugins.simulator.sensor import Sensor


def rng(seed=0):
    return np.random.default_rng(seed)


def sliding(speed, start=0):
    return lambda times: (start + speed * times + 0j, np.ones(len(times), complex))


@pytest.mark.parametrize("seed", range(3))
def test_clean_events_add_up_to_the_change_in_log_intensity(seed):
    scene = random_scene(rng(seed), 40, 30, speed=6, objects=2)
    events = Sensor(0.1, 0.1).record(scene, 1, 10_000, 80, rng())
    before, after = np.log(scene.render(np.array([0.0, 1.0])) + 0.05)
    integral = evbench.representation("evrep:channels=integral")(events)[0]
    assert len(events) > 1000
    assert np.abs(0.1 * integral - (after - before)).max() < 0.2
    assert np.corrcoef(integral.ravel(), (after - before).ravel())[0, 1] > 0.95


def test_timestamps_are_interpolated_between_renderings():
    ramp = np.exp(-0.05 * np.arange(64, dtype=np.float32)) * np.ones((64, 1), np.float32)
    scene = Scene(1, 1, [Layer(ramp, sliding(20, start=-40))])
    events = Sensor(0.1, 0.1, dark_level=0).record(scene, 1, 100_000, 4, rng())
    assert set(events.p) == {1}
    assert np.diff(events.t) == pytest.approx([10_000] * 9, abs=2)


@pytest.mark.parametrize("seed", range(3))
def test_flow_carries_each_frame_onto_the_next(seed):
    scene = random_scene(rng(seed), 60, 44, speed=4, objects=1)
    (before, after), (u, v) = scene.render(np.array([0.0, 1.0])), scene.flow(0, 1)
    y, x = np.mgrid[:44, :60]
    landed = map_coordinates(after, [y + v, x + u], order=3, cval=np.nan)
    assert np.nanmedian(abs(landed - before)) < 0.2 * np.median(abs(after - before))


def test_a_box_holds_the_silhouette():
    figure = Layer(np.ones((1, 1), np.float32), sliding(5, 20 + 12j), textures.ring(), radius=10)
    assert Scene(40, 30, [figure]).box(figure, 1).tolist() == [17, 4, 34, 21]


@pytest.fixture
def steady():
    """Twenty events on each of 50×40 pixels, all at one instant."""
    y, x = np.divmod(np.arange(40_000) % 2000, 50)
    return evbench.Events(x, y, np.full(len(x), 5000), np.ones(len(x)), 50, 40, 0, 10_000)


def test_each_kind_of_noise_has_its_stated_size(steady):
    assert Noise().apply(steady, rng()) == steady
    assert len(Noise(background=2).apply(steady, rng())) - 40_000 == pytest.approx(4000, rel=0.05)
    assert len(Noise(holes=0.3).apply(steady, rng())) == pytest.approx(28_000, rel=0.02)
    assert Noise(jitter_us=200).apply(steady, rng()).t.std() == pytest.approx(200, rel=0.02)
    varied = Noise(count_spread=0.5).apply(steady, rng())
    counts = evbench.representation("evrep:channels=count")(varied)
    assert counts.mean() == pytest.approx(20, rel=0.05)
    assert np.log(counts.clip(1)).std() == pytest.approx(0.5, rel=0.15)


def test_sim_flow_spans_slow_and_fast_motion_and_objects_of_their_own():
    dataset = SimFlow(train=30, test=1)
    flows = np.stack([dataset.load(sample).targets["flow"] for sample in dataset.listing().samples])
    speeds = np.median(np.hypot(flows[:, 0], flows[:, 1]), (1, 2))
    assert speeds.min() < 1 < 8 < speeds.max() < 12
    assert (np.abs(np.diff(flows)).max((1, 2, 3)) > 1).mean() > 0.3


def test_a_sample_depends_on_its_name_and_the_seed_alone():
    def first(dataset, part):
        return dataset.load(next(s for s in dataset.listing().samples if s.part == part)).events

    assert first(SimShapes(train=9), "test") == first(SimShapes(train=90), "test")
    assert first(SimShapes(), "test") != first(SimShapes(), "train")
    assert first(SimShapes(), "test") != first(SimShapes(seed=1), "test")


def test_only_timing_tells_the_directions_apart():
    dataset = SimShapes(train=9 * 40, test=1)

    def separation(name):
        """Nearest-mean accuracy on the two directions of the ring."""
        encode, samples = evbench.representation(name), dataset.listing().samples[:-1]
        images = [[encode(dataset.load(s).events).ravel() for s in samples[c::9]] for c in (0, 1)]
        known, unknown = np.split(np.sign(images), 2, axis=1)
        distances = np.linalg.norm(unknown[:, :, None] - known.mean(1), axis=-1)
        return (distances.argmin(-1) == [[0], [1]]).mean()

    assert separation("two-channel") < 0.7 < 0.9 < separation("voxel")
