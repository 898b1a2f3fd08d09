"""True flow, unlike any mirrored or swapped form of it, warps events into a sharp image."""

from itertools import product

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from evbench.data import augmentation
from tests.data.toys import source
from tests.flow_layouts import write_dsec, write_flow_folder, write_mvsec


def sharpness(events, flow):
    """Of the events moved back to the window's start. Unknown flow drops an event."""
    vectors = flow[:, events.y, events.x] * (events.t - events.start) / events.duration
    known = np.isfinite(vectors).all(0)
    x, y = (np.stack([events.x, events.y]) - vectors)[:, known]
    edges = [np.arange(-20, side + 20, 0.5) for side in (events.width, events.height)]
    image = np.histogram2d(x, y, edges, weights=events.p[known])[0]
    return np.square(gaussian_filter(image, 1.5)).sum()


def assert_true_flow_is_sharpest(examples):
    def total(change):
        return sum(sharpness(e.events, change(e.targets["flow"])) for e in examples)

    rivals = [
        total(lambda flow, signs=signs, order=order: flow[::order] * np.reshape(signs, (2, 1, 1)))
        for order in (1, -1)
        for signs in product((1, -1), repeat=2)
    ]
    rivals += [total(lambda flow, scale=scale: flow * scale) for scale in (0, 0.5, 2)]
    assert rivals[0] > max(rivals[1:])


def first_examples(data, count):
    return list(map(data.dataset.load, data.listing.samples[:count]))


@pytest.mark.parametrize(
    ("spec", "write"),
    [
        ("mvsec:dt=1", write_mvsec),
        ("mvsec:dt=4", write_mvsec),
        ("dsec", write_dsec),
        ("flow-folder", write_flow_folder),
    ],
)
def test_recorded_layouts_and_the_flips_that_they_allow(tmp_path, spec, write):
    data = source(spec, root=write(tmp_path))
    examples = first_examples(data, 2)
    assert_true_flow_is_sharpest(examples)
    assert data.dataset.augmentations >= {"hflip", "vflip"}
    for flip in (augmentation.mirrored, augmentation.upended):
        assert_true_flow_is_sharpest(list(map(flip, examples)))


def test_simulated_flow():
    assert_true_flow_is_sharpest(first_examples(source("sim-flow"), 12))


@pytest.mark.parametrize("window", ["boxes", "dynamic"])
def test_real_rotations(shared, window):
    data = source("flow-folder", root=shared / "data/rotation-flow" / window)
    assert_true_flow_is_sharpest(first_examples(data, 1))
