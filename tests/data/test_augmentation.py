import numpy as np
import pytest

from evbench import Events, Example
from evbench.data import augmentation

CHANGES = {
    "mirrored": augmentation.mirrored,
    "upended": augmentation.upended,
    "transposed": augmentation.transposed,
    "turned": lambda example: augmentation.turned(example, 3),
    "cropped": lambda example: augmentation.cropped(example, 1, 1, 6, 5),
    "shifted": lambda example: augmentation.cropped(example, -2, -1, 9, 7),
}


@pytest.fixture
def example():
    """A point that moves from (2, 1) to (5, 3)."""
    flow, frames = np.zeros((2, 7, 9), np.float32), np.zeros((2, 7, 9), np.uint8)
    flow[:, 1, 2] = 3, 2
    frames[0, 1, 2] = frames[1, 3, 5] = 255
    targets = {"flow": flow, "frames": frames, "box": np.array([2, 1, 6, 4], np.float32)}
    return Example(Events([2, 5], [1, 3], [0, 10], [1, 1], 9, 7), targets)


@pytest.mark.parametrize("name", CHANGES)
def test_targets_follow_the_events(example, name):
    changed = CHANGES[name](example)
    events, targets = changed.events, changed.targets
    x, y = events.x.astype(int), events.y.astype(int)
    assert events != example.events
    assert targets["flow"].shape == targets["frames"].shape == (2, events.height, events.width)
    assert targets["flow"][:, y[0], x[0]].tolist() == [x[1] - x[0], y[1] - y[0]]
    assert targets["frames"][[0, 1], y, x].tolist() == [255, 255]
    assert targets["box"].tolist() == [x.min(), y.min(), x.max() + 1, y.max() + 1]


def test_what_leaves_the_view_is_dropped_and_what_enters_is_unknown(example):
    changed = augmentation.cropped(example, 3, 0, 9, 7)
    assert changed.events.x.tolist() == [2]
    assert (changed.events.start, changed.events.end) == (0, 10)
    assert np.isnan(changed.targets["flow"]).all((0, 1)).tolist() == [False] * 6 + [True] * 3
