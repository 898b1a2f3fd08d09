"""The network's share of a CPU trial: `pytest tests/benchmarks/test_training_share.py -s`.

The target is 90% of a trial of a minute or more in the forward and backward passes. All else counts
against it: encoding, augmentation, the loss, the optimiser, checkpoints and the record's picture.
"""

import time
from collections import Counter

import pytest
import torch

import evbench
from evbench.runner.store import read_records
from evbench.training.model import Model
from tests.benchmarks.race import Report


@pytest.fixture
def spent(monkeypatch):
    """Seconds by part of the work."""
    seconds = Counter()

    def timed(part, function):
        def call(*arguments, **options):
            began = time.perf_counter()
            result = function(*arguments, **options)
            seconds[part] += time.perf_counter() - began
            return result

        return call

    build = Model.__init__

    def build_timed(model, network, representation):
        network.forward = timed("forward", network.forward)
        build(model, network, representation)

    monkeypatch.setattr(Model, "__init__", build_timed)
    monkeypatch.setattr(torch.Tensor, "backward", timed("backward", torch.Tensor.backward))
    return seconds


@pytest.mark.parametrize(("size", "epochs"), [(36, 48), (100, 16)])
def test_the_networks_share(tmp_path, spent, size, epochs):
    request = {"datasets": f"sim-shapes:size={size}", "representations": "voxel", "device": "cpu"}
    # A first trial takes the imports and the compiling, which a process pays once.
    evbench.run(**request, backbones="eff:width=1", epochs=1, out=tmp_path / "first")
    spent.clear()
    evbench.run(**request, backbones="eff", epochs=epochs, out=tmp_path / "timed")
    (record,) = (record for record in read_records([tmp_path / "timed"]) if not record.is_floor)
    assert record.status == "done"
    assert spent.keys() == {"forward", "backward"}

    report = Report()
    report.table(record.environment.hardware, "sensor side", "trial, s", "network's share, %")
    length = report.check("length", record.seconds, least=60)
    report.row(
        str(size), length, report.check("share", 100 * spent.total() / record.seconds, least=90)
    )
