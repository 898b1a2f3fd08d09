import numpy as np
import pytest
import torch
from torch.nn import Identity
from torch.nn.functional import interpolate

from evbench import Events, Example, Shape, Splits, Task, Trial, spec
from evbench.training.feed import Encoder, Feed
from evbench.training.model import Model
from evbench.training.zoom import zoomed
from tests import toys
from tests.plugins.tasks.trials import Listed
from tests.training.test_learner import Frozen, Trainable

SHAPE = Shape(1, 16, 16)
PATTERN = np.random.default_rng(0).integers([7, 5, 1000, 2], size=(200, 4)).T


def placed(left, top):
    x, y, t, p = PATTERN
    return Example(Events(x + left, y + top, t, p, 40, 30))


def classification(options):
    return spec.single(Task, f"classification:zoom=16{options}").plugin


@pytest.mark.parametrize("side", [16, 23, 64])
def test_it_matches_torchs_resize_of_each_crop(side):
    images = torch.randn(5, 2, 30, 40, generator=torch.Generator().manual_seed(0))
    extents = [(30, 40), (1, 2), (7, 39), (16, 16), (29, 3)]
    results = zoomed(images, torch.tensor(extents), side)
    for image, (height, width), result in zip(images, extents, results, strict=True):
        crop = image[None, :, :height, :width]
        expected = interpolate(crop, (side, side), mode="bilinear", antialias=True)[0]
        torch.testing.assert_close(result, expected, atol=1e-4, rtol=0)


def test_the_network_sees_the_same_wherever_the_events_lie():
    examples = Listed([placed(0, 0), placed(33, 25), placed(9, 4)])
    feed = Feed(examples, classification(""), Encoder(toys.Signed(), "cpu"))
    images = Model(Identity(), SHAPE, toys.Signed(), 16).images(*feed.plain(np.arange(3)).inputs)
    crop = torch.from_numpy(toys.Signed()(placed(0, 0).events))[None, :, :5, :7]
    expected = interpolate(crop, (16, 16), mode="bilinear")
    torch.testing.assert_close(images, expected.expand(3, -1, -1, -1), atol=1e-4, rtol=0)


def test_a_flip_mirrors_the_zoomed_picture():
    task = classification(":hflip=true:batch_size=8")
    feed = Feed(Listed([placed(9, 4)] * 8), task, Encoder(toys.Signed(), "cpu"))
    model = Model(Identity(), SHAPE, toys.Signed(), 16)
    (plain,) = model.images(*feed.plain(np.arange(1)).inputs)
    (batch,) = feed.shuffled(seed=0, epoch=0)
    kinds = {
        (torch.allclose(image, plain, atol=1e-4), torch.allclose(image, plain.flip(2), atol=1e-4))
        for image in model.images(*batch.inputs)
    }
    assert kinds == {(True, False), (False, True)}


@pytest.mark.parametrize("representation", [toys.Signed(), Frozen(), Trainable()])
def test_it_trains_on_any_kind_of_representation_and_on_empty_samples(tmp_path, representation):
    empty = Example(Events([], [], [], [], 40, 30))
    side = Listed([placed(0, 0), empty, placed(9, 4), empty], labels=[0, 1, 0, 1])
    trial = Trial(Splits(side, side, side, ("pattern", "empty")), 0, "cpu", tmp_path)
    task = classification(":epochs=40:batch_size=4:lr=0.1:shift=1")
    outcome = task.run(trial, representation, toys.OneConv())
    assert outcome.per_sample["accuracy"] == [1, 1, 1, 1]
