import numpy as np
import pytest
import torch
from torch import nn

import evbench
from evbench import Backbone, Events, Example
from evbench_plugins.backbones.timm_models import ResNet
from evbench_plugins.tasks.complexity import Complexity, count_macs
from tests import layouts
from tests.plugins.tasks.trials import Listed, scores, trial

TASK = Complexity(samples=1, seconds=0)


class OneConvolution(Backbone):
    def classifier(self, shape, classes):
        return nn.Conv2d(shape.channels, classes, 3, padding=1)

    def dense(self, shape, outputs):
        return nn.Conv2d(shape.channels, outputs, 1)


def measure(workspace, representation, backbone, classes, events=None):
    events = events or Events(*layouts.columns(0, 20, 10), 20, 10)
    given = trial(workspace, Listed([Example(events)]), classes=["class"] * classes)
    return TASK.run(given, evbench.representation(representation), backbone)


def test_a_convolution_is_counted_as_by_hand(tmp_path):
    outcome = measure(tmp_path, "voxel:bins=5", OneConvolution(), classes=4)
    counted = scores(outcome)
    assert (counted["parameters"], counted["macs"]) == (5 * 4 * 9 + 4, 5 * 4 * 9 * 200)
    assert counted["latency_ms"] == pytest.approx(np.median(outcome.timings["latency_ms"]), 1e-3)


def test_a_dataset_without_classes_gets_the_flow_network(tmp_path):
    assert scores(measure(tmp_path, "voxel:bins=5", OneConvolution(), 0))["macs"] == 5 * 2 * 200


def test_resnet_18_has_its_known_size(tmp_path):
    counted = scores(measure(tmp_path, "evrep", ResNet(depth=18, size=224), classes=1000))
    assert counted["parameters"] == 11_689_512
    assert counted["macs"] == pytest.approx(1.814e9, rel=1e-3)


def test_a_learned_stage_counts_too(tmp_path):
    # Eight events on one pixel are eight steps of an LSTM with 2 inputs and 3 units.
    events = Events([1] * 8, [1] * 8, range(8), [1] * 8, 20, 10)
    counted = scores(measure(tmp_path, "matrix-lstm:hidden=3", OneConvolution(), 0, events))
    gates = 4 * 3
    assert counted["parameters"] == (3 * 2 + 2) + gates * (2 + 3 + 2)
    assert counted["macs"] == 3 * 2 * 200 + 8 * gates * (2 + 3)


def test_attention_is_counted():
    tokens = torch.zeros(1, 2, 16, 8)
    attend = nn.functional.scaled_dot_product_attention
    assert count_macs(lambda: attend(tokens, tokens, tokens)) == 2 * 2 * 16 * 16 * 8


def test_a_dataset_with_nothing_to_predict_is_refused(tmp_path):
    with pytest.raises(evbench.UsageError, match="no label or flow"):
        evbench.run(tasks="complexity", datasets="sim-davis", representations="voxel", out=tmp_path)
