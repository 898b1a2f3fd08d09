"""Short training runs on a GPU. They skip without one."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pytest
import torch

import evbench
from evbench import Backbone, Task, Trial, spec
from evbench.data import DataSource
from evbench.training import Replay, checkpoint, feed
from evbench_plugins.backbones.eff import Eff
from tests import toys

# The last GPU, so that a machine with several also tries one that is not the current device.
DEVICE = f"cuda:{torch.cuda.device_count() - 1}"
pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@dataclass(frozen=True, kw_only=True)
class EagerEff(Eff):
    graphable: ClassVar = False


def train(folder, task, backbone="eff:width=4", progress=lambda done, total: None):
    task = spec.single(Task, f"classification:batch_size=8:{task}").plugin
    trial = Trial(DataSource(toys.Halves()).divide().open(), 0, DEVICE, folder, progress)
    return task.train(trial, toys.Signed(), spec.single(Backbone, backbone).plugin)


def assert_same_weights(left, right, tolerance=0.0):
    weights = left.model.state_dict(), right.model.state_dict()
    torch.testing.assert_close(*weights, rtol=tolerance, atol=tolerance)


def test_a_replay_follows_its_inputs_whatever_their_shape():
    replay = Replay(lambda values: 2 * values)
    for turn, size in enumerate([4] * 6 + [3, 4]):
        with torch.inference_mode(turn < 5):
            values = torch.rand(size, device=DEVICE)
            assert torch.equal(replay(values), 2 * values)
    assert replay.recorded


@pytest.mark.parametrize("options", ["", ":zoom=16"])
def test_a_graph_trains_as_eager_steps_do(tmp_path, options):
    task = f"epochs=2:optimizer=sgd:clip=1:precision=float32{options}"
    assert_same_weights(train(tmp_path, task), train(tmp_path, task, EagerEff(width=4)), 1e-4)


def test_batches_prepared_ahead_train_as_resident_ones_do(tmp_path, monkeypatch):
    resident = train(tmp_path, "epochs=2")
    monkeypatch.setattr(feed, "_RESIDENT_GPU_SHARE", 0)
    assert_same_weights(train(tmp_path, "epochs=2"), resident)


@pytest.mark.parametrize("optimizer", ["adamw", "sgd"])
def test_an_interrupted_trial_continues_to_the_same_weights(tmp_path, monkeypatch, optimizer):
    monkeypatch.setattr(checkpoint, "_SHORTEST_INTERVAL_S", 0)
    monkeypatch.setattr(checkpoint, "_WORK_PER_SAVE", 0)
    task = f"epochs=4:shift=1:precision=float32:optimizer={optimizer}"

    def interrupt(done, total):
        if done == total // 2 + 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(tmp_path, task, progress=interrupt)
    assert (tmp_path / "checkpoint.pt").exists()
    assert_same_weights(train(tmp_path, task), train(tmp_path / "whole", task), 1e-3)


@pytest.mark.parametrize(
    ("representation", "backbone", "task"),
    [
        ("voxel", "eff", "shift=1"),
        ("voxel", "eff:width=4", "compile=true"),
        ("voxel", "resnet:dropout=0.2", "hflip=true"),
        ("evrepsl", "eff", "shift=0"),
        ("evrepsl", "resnet:dropout=0.2", "shift=1"),
        ("est", "eff", "shift=0"),
        ("matrix-lstm", "eff", "shift=0"),
    ],
)
def test_two_seeds_learn_two_classes(tmp_path, representation, backbone, task):
    frame = toys.run(
        tmp_path,
        datasets=toys.Halves(side=34),
        representations=representation,
        backbones=backbone,
        tasks=f"classification:batch_size=8:{task}",
        epochs=8,
        seeds=[0, 1],
        device=DEVICE,
    )
    assert frame.attrs["failures"] == {}
    for seed in (0, 1):
        assert toys.value(frame, "accuracy", representation=representation, seed=seed) > 0.9


@pytest.mark.parametrize("backbone", ["eff:width=4", "resnet"])
def test_flow_trains(tmp_path, backbone):
    frame = toys.run(
        tmp_path,
        datasets="sim-flow:train=60:test=9",
        representations="voxel",
        backbones=backbone,
        tasks="flow:hflip=true",
        device=DEVICE,
    )
    assert frame.attrs["failures"] == {}
    floor, aee = (toys.value(frame, "aee", representation=name) for name in ("floor", "voxel"))
    assert aee != floor
    assert aee < 1.5 * floor


def test_evrepsl_in_bfloat16_stays_close_to_the_cpu():
    evrepsl, examples = evbench.representation("evrepsl"), DataSource(toys.Halves(side=40))
    side = examples.divide().open().train
    for index in range(Replay.WARM_UP_CALLS + 3):
        expected = evrepsl(side[index].events)
        found = evrepsl.batch([side[index].events], DEVICE)[0].cpu().numpy()
        errors = np.linalg.norm(found - expected, axis=(1, 2))
        assert (errors <= 0.1 * np.linalg.norm(expected, axis=(1, 2))).all()
