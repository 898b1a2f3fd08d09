"""The networks on a GPU: `pytest tests/benchmarks/test_networks_cuda.py -s`.

Each races the same network in plain eager float32, with torch's own GroupNorm and PyTorch's default
settings. The target is 3x.
"""

import copy
import time

import pytest
import torch
from torch import nn

import evbench
from evbench import Shape
from evbench.training import Replay, has_fast_bfloat16
from evbench.training.acceleration import repeatable
from evbench.training.feed import Batch
from evbench.training.model import Model
from evbench.training.step import Step
from evbench_plugins.backbones.eff import Eff
from evbench_plugins.networks.eff_blocks import ConvNorm
from evbench_plugins.tasks.classification import Classification
from tests.benchmarks.race import Report, race

DEVICE, CLASSES, CALLS_A_TURN = "cuda:0", 10, 10
pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def plain(network):
    network = copy.deepcopy(network)
    for layer in [module for module in network.modules() if isinstance(module, ConvNorm)]:
        norm = nn.GroupNorm(1, layer.norm.num_channels)
        norm.load_state_dict(layer.norm.state_dict())
        layer.norm = norm
    return network.to(DEVICE, memory_format=torch.contiguous_format)


def clock():
    torch.cuda.synchronize()
    return time.perf_counter()


def compare(work, eager, ours):
    def eager_turn():
        for _ in range(CALLS_A_TURN):
            eager()

    def our_turn():
        with repeatable(0, DEVICE):  # the cuDNN kernels that training uses
            for _ in range(CALLS_A_TURN):
                ours()

    assert CALLS_A_TURN > Replay.WARM_UP_CALLS  # so that the untimed turn records the graph
    seconds = race({"eager": eager_turn, "ours": our_turn}, seconds=2, clock=clock)
    slow, fast = (1e3 * seconds[name] / CALLS_A_TURN for name in ("eager", "ours"))
    report = Report()
    report.table(torch.cuda.get_device_name(), "work", "eager, ms", "evbench, ms", "ratio")
    report.row(work, slow, fast, report.check(work, slow / fast, least=3))


@pytest.mark.parametrize("count", [1, 64])
@torch.no_grad()
def test_repgen(count):
    stage = evbench.representation("evrepsl").stage().to(DEVICE).eval()
    eager = plain(stage.repgen)
    # RepGen turns its input channels-last, which would carry over to every layer.
    eager.encoder.register_forward_pre_hook(lambda _, inputs: inputs[0].contiguous())
    evrep = torch.rand(count, 3, 100, 120, device=DEVICE)
    compare(f"RepGen, {count} × 120×100", lambda: eager(evrep), lambda: stage(evrep))
    assert (stage(evrep) - eager(evrep)).norm() < 0.1 * eager(evrep).norm()


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize(("width", "height"), [(36, 36), (240, 180)])
def test_eff_classifier_training_step(width, height, compiled):
    task, voxel = Classification(compile=compiled), evbench.representation("voxel")
    shape = Shape(len(voxel.output_channels), height, width)
    images = torch.randn(16, *shape, device=DEVICE)
    labels = torch.arange(16, device=DEVICE) % CLASSES
    network = Eff().classifier(shape, CLASSES)

    eager = plain(network)
    optimizer = torch.optim.AdamW(eager.parameters(), task.lr)

    def eager_step():
        optimizer.zero_grad()
        nn.functional.cross_entropy(eager(images), labels).backward()
        optimizer.step()

    model = Model(network, shape, voxel, None).to(DEVICE)
    step = Step(model, task, steps=0, bfloat16=has_fast_bfloat16(DEVICE), graphable=True)
    losses = []
    compare(
        f"Eff-Classifier step, 16 × {width}×{height}, compile={str(compiled).lower()}",
        eager_step,
        lambda: losses.append(step(Batch([images], [labels]), task.lr)),
    )
    assert min(torch.stack(losses).tolist()[1:]) < losses[0].item()
