"""What every backbone must do."""

from collections.abc import Callable
from itertools import pairwise

import torch
from torch import Tensor, nn

from evbench.contracts.backbone import Backbone, Shape
from evbench.errors import Error
from evbench.testing.checks import Check, SkipError, expect

# Odd and unequal sides, as real sensors have.
_SHAPE = Shape(5, 35, 46)
_CLASSES = 7


def _built(make: Callable[[], nn.Module]) -> nn.Module:
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        return make().eval()


def _classifier(backbone: Backbone, shape: Shape = _SHAPE) -> nn.Module:
    return _built(lambda: backbone.classifier(shape, _CLASSES))


def _images(shape: Shape = _SHAPE) -> Tensor:
    return torch.randn(2, *shape, generator=torch.Generator().manual_seed(0))


def _expect_output(outputs: Tensor, *shape: int) -> None:
    expect(outputs.shape == shape, f"the shape is {tuple(outputs.shape)}, not {shape}")
    expect(outputs.isfinite().all(), "it gave NaN or infinity")


def _expect_close(ours: Tensor, theirs: Tensor) -> None:
    gap = float((ours - theirs).abs().max())
    expect(gap <= 1e-6 + 1e-3 * float(theirs.abs().max()), f"they differ by up to {gap:.3g}")


def _needs_pyramid(backbone: Backbone) -> None:
    try:
        backbone.check(dense=True)
    except Error as refusal:
        raise SkipError(str(refusal)) from None


@torch.no_grad()
def gives_a_pyramid_finest_first(backbone: Backbone) -> None:
    _needs_pyramid(backbone)
    levels = _built(lambda: backbone.pyramid(_SHAPE))(_images())
    expect(isinstance(levels, list | tuple) and levels, "it must return a list of feature maps")
    expect(
        all(level.ndim == 4 and len(level) == 2 for level in levels), "a map is not (N, C, H, W)"
    )
    ordered = all(a.shape[-1] >= b.shape[-1] for a, b in pairwise(levels))
    expect(ordered, "a coarser map comes before a finer one")


@torch.no_grad()
def classifies_any_channel_count(backbone: Backbone) -> None:
    backbone.check(dense=False)
    for shape in (_SHAPE._replace(channels=1), _SHAPE._replace(channels=20)):
        _expect_output(_classifier(backbone, shape)(_images(shape)), 2, _CLASSES)


@torch.no_grad()
def predicts_every_pixel(backbone: Backbone) -> None:
    _needs_pyramid(backbone)
    outputs = _built(lambda: backbone.dense(_SHAPE, 3))(_images())
    _expect_output(outputs, 2, 3, _SHAPE.height, _SHAPE.width)


def trains_on_empty_windows(backbone: Backbone) -> None:
    network = _classifier(backbone).train()
    with torch.random.fork_rng(devices=[]):
        network(torch.zeros(2, *_SHAPE)).sum().backward()
    gradients = [weight.grad for weight in network.parameters() if weight.grad is not None]
    expect(gradients, "no weight gets a gradient")
    expect(all(gradient.isfinite().all() for gradient in gradients), "a gradient is not finite")


@torch.no_grad()
def is_new_and_deterministic_for_a_seed(backbone: Backbone) -> None:
    first, second = _classifier(backbone), _classifier(backbone)
    shared = set(first.parameters()) & set(second.parameters())
    expect(not shared, "two networks share weights, so one trial would train the next one's")
    expect(torch.equal(first(_images()), second(_images())), "one seed gave two results")


@torch.no_grad()
def leaves_its_input_unchanged(backbone: Backbone) -> None:
    images = _images()
    _classifier(backbone)(images)
    expect(torch.equal(images, _images()), "the input changed")


@torch.no_grad()
def batch_equals_single(backbone: Backbone) -> None:
    network = _classifier(backbone)
    _expect_close(network(_images()), torch.cat([network(image[None]) for image in _images()]))


@torch.no_grad()
def cuda_equals_cpu(backbone: Backbone) -> None:
    if not torch.cuda.is_available():
        raise SkipError("no GPU")
    network = _classifier(backbone)
    on_cpu = network(_images())
    # TensorFloat-32 keeps only three digits.
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        _expect_close(network.cuda()(_images().cuda()).cpu(), on_cpu)


CHECKS: list[Check] = [
    gives_a_pyramid_finest_first,
    classifies_any_channel_count,
    predicts_every_pixel,
    trains_on_empty_windows,
    is_new_and_deterministic_for_a_seed,
    leaves_its_input_unchanged,
    batch_equals_single,
    cuda_equals_cpu,
]
