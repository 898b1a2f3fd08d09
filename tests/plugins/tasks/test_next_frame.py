import numpy as np
import pytest
from safetensors import safe_open

import evbench
from evbench.data import DataSource
from evbench.runner.pretraining import pretrain
from evbench_plugins.datasets.sim_davis import SimDavis
from evbench_plugins.tasks.next_frame import NextFrame

TINY = "sim-davis:sequences=5:pairs=3:width=48:height=40"


def test_every_augmentation_keeps_events_and_frames_in_step():
    data = (
        DataSource(SimDavis(sequences=5, width=64, height=48)).divide(validation_only=True).open()
    )
    assert {s.sequence for s in data.train.samples}.isdisjoint(
        s.sequence for s in data.validation.samples
    )
    integral, rng = evbench.representation("evrep:channels=integral"), np.random.default_rng(0)
    spans = set()
    for index in [*range(len(data.train))] * 3:
        example = NextFrame(crop=40).augmented(data.train, index, rng)
        before, after = np.log(example.targets["frames"] / 255 + 0.06)
        spans.add(example.events.duration / data.train[index].events.duration)
        if (change := after - before).std() > 0.15:
            assert np.corrcoef(integral(example.events).ravel(), change.ravel())[0, 1] > 0.5
    assert spans == {1, 2, 3}


def test_pretraining_learns_and_writes_weights_that_describe_themselves(tmp_path):
    weights = tmp_path / "mine.safetensors"
    task = "next-frame:width=2:variant=released:batch_size=2:crop=36:lr=0.01"
    curve = pretrain(TINY, weights, task, epochs=4, seed=0, device="cpu").curve
    assert curve[-1]["val_mae"] < curve[0]["val_mae"]
    assert list(tmp_path.iterdir()) == [weights]
    with safe_open(weights, "pt") as file:
        about = file.metadata()
    assert (about["width"], about["variant"]) == ("2", "released")
    assert '"gain":[0.5,1.0,50.0]' in about["input_scaling"]
    assert about["command"].startswith(f"evbench pretrain -d {TINY} -t {task}:epochs=4")
    evrepsl = evbench.representation(f"evrepsl:weights={weights}")
    assert evrepsl(evbench.Events([1], [2], [3], [1], 20, 10)).shape == (5, 10, 20)


@pytest.mark.parametrize(
    ("dataset", "name", "cause"),
    [("sim-shapes", "w.safetensors", "frames and events"), (TINY, "w.pth", "ends in .safetensors")],
)
def test_a_request_that_cannot_end_well_is_refused_at_once(tmp_path, dataset, name, cause):
    with pytest.raises(evbench.UsageError, match=cause):
        pretrain(dataset, tmp_path / name, None, None, 0, "cpu")
