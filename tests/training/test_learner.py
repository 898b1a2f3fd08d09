from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

import numpy as np
import pytest
import torch

import evbench
from evbench import Sample, Splits, Task, Trial, spec
from evbench.data import DataSource
from evbench.training import Recipe, acceleration, checkpoint, feed
from tests import toys
from tests.plugins.tasks.trials import Listed


def train(folder, task="", representation=None, progress=lambda done, total: None, seed=0):
    task = spec.single(Task, f"classification:batch_size=8{task}").plugin
    trial = Trial(DataSource(toys.Halves()).divide().open(), seed, "cpu", folder, progress)
    return task.train(trial, representation or toys.Signed(), toys.OneConv())


def same_weights(left, right):
    return all(
        map(torch.equal, left.model.state_dict().values(), right.model.state_dict().values())
    )


@pytest.mark.parametrize("task", [":epochs=4:shift=1", ":epochs=4:optimizer=sgd:patience=3"])
def test_an_interrupted_trial_continues_to_the_very_same_weights(tmp_path, monkeypatch, task):
    monkeypatch.setattr(checkpoint, "_SHORTEST_INTERVAL_S", 0)
    monkeypatch.setattr(checkpoint, "_WORK_PER_SAVE", 0)

    def interrupt(done, total):
        if done == total // 2 + 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "broken", task, progress=interrupt)
    steps = []
    resumed = train(
        tmp_path / "broken", task, progress=lambda done, total: steps.append(done / total)
    )
    unbroken = train(tmp_path / "whole", task)
    assert steps[0] > 0.5
    assert resumed.curve == unbroken.curve
    assert same_weights(resumed, unbroken)
    assert [path.name for path in (tmp_path / "broken").iterdir()] == ["weights.safetensors"]


def test_early_stopping_ends_with_the_best_epoch(tmp_path):
    learner = train(tmp_path, ":epochs=60:lr=3:schedule=constant:patience=2:label_smoothing=0.3")
    losses = [entry["val_loss"] for entry in learner.curve]
    assert len(losses) == np.argmin(losses) + 3 < 60
    final = learner.evaluate(learner.trial.data.validation)["loss"].mean()
    assert final == pytest.approx(min(losses), rel=1e-5)


def test_inputs_are_standardised_from_training_data_alone(tmp_path):
    learner = train(tmp_path, ":epochs=1", toys.Signed(gain=1000))
    side = learner.trial.data.train
    images = np.stack([toys.Signed(gain=1000)(side[i].events) for i in range(len(side))])
    assert learner.model.mean.item() == pytest.approx(images.mean(), rel=1e-5)
    assert learner.model.spread.item() == pytest.approx(images.std(), rel=1e-5)


def test_measures_do_not_depend_on_the_batch_size(tmp_path):
    learner = train(tmp_path, ":epochs=1")
    before = learner.evaluate(learner.trial.data.test)
    learner.task = replace(learner.task, batch_size=5)
    np.testing.assert_allclose(
        learner.evaluate(learner.trial.data.test)["loss"], before["loss"], 1e-5
    )


def test_keeping_the_data_in_memory_changes_nothing(tmp_path, monkeypatch):
    resident = train(tmp_path, ":epochs=2")
    monkeypatch.setattr(feed, "_RESIDENT_CPU_BYTES", 0)
    assert same_weights(train(tmp_path, ":epochs=2"), resident)


def test_training_leaves_the_callers_random_state_alone(tmp_path):
    state = torch.get_rng_state()
    train(tmp_path, ":epochs=1")
    assert torch.equal(torch.get_rng_state(), state)


def test_batches_prepared_ahead_keep_their_order():
    assert list(feed.one_ahead(lambda rows: rows * 2, range(5))) == [0, 2, 4, 6, 8]


def test_no_batch_is_prepared_while_a_graph_is_recorded():
    def finds_the_turn_free():
        if free := acceleration.GPU_TURN.acquire(blocking=False):
            acceleration.GPU_TURN.release()
        return free

    def make(rows):
        with ThreadPoolExecutor(1) as recorder:
            return recorder.submit(finds_the_turn_free).result()

    assert list(feed.one_ahead(make, range(2))) == [False, False]
    assert finds_the_turn_free()


def test_a_sequence_called_all_is_kept_apart_from_the_overall_score():
    test = Listed()
    test.samples = [Sample("a", sequence="all"), Sample("b", sequence="rest")]
    task = spec.single(Task, "flow").plugin
    outcome = task.outcome(Splits(Listed(), Listed(), test), {}, {"aee": np.array([1.0, 3.0])})
    assert {s.sequence: s.value for s in outcome.scores} == {
        "all": 2,
        "all (sequence)": 1,
        "rest": 3,
    }


STAGED = []


@dataclass(frozen=True, kw_only=True)
class Frozen(evbench.LearnedRepresentation):
    def channel_names(self):
        return ["a", "b"]

    def stage_inputs(self, windows, device):
        STAGED.extend(windows)
        return [toys.Signed().batch(windows, device)]

    def stage(self):
        return torch.nn.Conv2d(1, 2, 1)


@dataclass(frozen=True, kw_only=True)
class Trainable(Frozen):
    trainable: ClassVar = True


@pytest.fixture
def stage_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("EVBENCH_CACHE", str(tmp_path / "cache"))
    STAGED.clear()
    return tmp_path / "cache" / "stages"


def test_a_frozen_stage_runs_once_for_all_seeds_epochs_and_channels(tmp_path, stage_cache):
    first = train(tmp_path, ":epochs=2", Frozen())
    train(tmp_path, ":epochs=2", Frozen(channels="b"), seed=1)
    assert len(STAGED) == 64
    next(stage_cache.glob("*/*")).write_bytes(b"cut")
    assert same_weights(train(tmp_path, ":epochs=2", Frozen()), first)
    assert len(STAGED) == 65


@dataclass(frozen=True, kw_only=True)
class FromFile(Frozen):
    bias: Path

    def stage(self):
        stage = super().stage()
        torch.nn.init.constant_(stage.bias, float(self.bias.read_text()))
        return stage


def test_a_frozen_stage_runs_again_when_its_file_changes(tmp_path, stage_cache):
    means = []
    for bias in "05":
        (tmp_path / "bias").write_text(bias)
        learner = train(tmp_path, ":epochs=1", FromFile(bias=tmp_path / "bias"))
        means.append(learner.model.mean[0].item())
    assert means[1] == pytest.approx(means[0] + 5)


def test_the_stage_cache_stays_within_its_limit(tmp_path, stage_cache, monkeypatch):
    monkeypatch.setenv("EVBENCH_STAGE_CACHE_GB", str(8000 / 2**30))
    for _ in range(2):
        train(tmp_path, ":epochs=2:hflip=true", Frozen())
        assert 0 < sum(path.stat().st_size for path in stage_cache.glob("*/*")) <= 8000


def test_a_trainable_stage_learns_with_the_task(tmp_path):
    still, moved = (train(tmp_path, f":epochs=1:lr={lr}", Trainable()) for lr in (0, 0.01))
    assert not torch.equal(still.model.stage.weight, moved.model.stage.weight)


def test_schedules_match_torch():
    for recipe, build in [
        (Recipe(schedule="cosine"), lambda o: torch.optim.lr_scheduler.CosineAnnealingLR(o, 30)),
        (
            Recipe(schedule="step", step_epochs=2),
            lambda o: torch.optim.lr_scheduler.StepLR(o, 6, 0.5),
        ),
    ]:
        optimizer = torch.optim.SGD([torch.zeros(1)], recipe.lr)
        scheduler = build(optimizer)
        for step in range(30):
            assert recipe.learning_rate(step, 3) == pytest.approx(scheduler.get_last_lr()[0])
            optimizer.step()
            scheduler.step()
