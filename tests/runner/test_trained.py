import shutil
from dataclasses import dataclass, replace

import numpy as np
import pytest
import torch

import evbench
from evbench.runner.store import read_records
from evbench.training import checkpoint
from evbench.training.learner import Learner
from evbench_plugins.tasks.classification import Classification
from tests import toys


@pytest.fixture
def epochs(monkeypatch):
    """Grows by one for each epoch that is trained."""
    trained, train_epoch = [], Learner._train_epoch

    def spy(self, *arguments):
        trained.append(self.trial.seed)
        return train_epoch(self, *arguments)

    monkeypatch.setattr(Learner, "_train_epoch", spy)
    return trained


def newest(folder):
    records = [record for record in read_records([folder]) if not record.is_floor]
    return max(records, key=lambda record: record.stamp).outcome


@pytest.mark.parametrize("task", ["classification:lr=1e-3", "classification:lr=3:patience=1"])
@pytest.mark.parametrize("test", [{}, {"test_on": toys.Halves(side=10, train=0)}])
def test_another_test_set_trains_nothing_and_scores_the_same(tmp_path, epochs, task, test):
    toys.run(tmp_path / "fresh", tasks=task, **test)
    toys.run(tmp_path / "reused", tasks=task, validation_only=True)
    epochs.clear()
    toys.run(tmp_path / "reused", tasks=task, **test)
    assert not epochs
    assert newest(tmp_path / "reused") == newest(tmp_path / "fresh")


@pytest.mark.parametrize(
    "change",
    [
        {"seeds": [1]},
        {"representations": toys.Signed(gain=2)},
        {"tasks": "classification:lr=0.04:batch_size=8"},
        {"datasets": toys.Halves(train=65)},
        {"backbones": "eff:width=4"},
    ],
)
def test_any_change_to_training_trains_again(tmp_path, epochs, change):
    toys.run(tmp_path, validation_only=True)
    toys.run(tmp_path, **change)
    assert len(epochs) == 4


def test_another_thread_count_trains_again(tmp_path, epochs, monkeypatch):
    toys.run(tmp_path, validation_only=True)
    more = torch.get_num_threads() + 1
    monkeypatch.setattr(torch, "get_num_threads", lambda: more)
    toys.run(tmp_path)
    assert len(epochs) == 4


def test_deleted_weights_are_trained_again(tmp_path, epochs):
    toys.run(tmp_path, validation_only=True)
    next(tmp_path.glob("work/*/weights.safetensors")).unlink()
    toys.run(tmp_path)
    assert len(epochs) == 4


def test_weights_that_saw_a_copy_of_a_test_file_are_not_used(tmp_path, epochs):
    rng = np.random.default_rng(0)
    for part, count in (("train", 10), ("test", 2)):
        for name in ("a", "b"):
            (folder := tmp_path / "data" / part / name).mkdir(parents=True)
            for index in range(count):
                x, y, t = rng.integers(8, size=(3, 99))
                np.savez(folder / f"{index}.npz", x=x, y=y, t=np.sort(t), p=x % 2)
    shutil.copy(tmp_path / "data/train/a/0.npz", tmp_path / "data/test/a/copy.npz")
    dataset = f"folder:root={tmp_path / 'data'}"
    toys.run(tmp_path / "out", datasets=dataset, validation_only=True)
    toys.run(tmp_path / "out", datasets=dataset)
    assert len(epochs) == 4


@dataclass(frozen=True, kw_only=True)
class Twice(Classification):
    def run(self, trial, representation, backbone):
        self.train(replace(trial, seed=7), representation, backbone)
        return super().run(trial, representation, backbone)


def test_a_task_with_its_own_loop_always_trains(tmp_path, epochs):
    for withheld in (True, False):
        evbench.run(
            out=tmp_path,
            tasks=Twice(epochs=1),
            datasets=toys.Halves(),
            representations=toys.Signed(),
            backbones=toys.OneConv(),
            validation_only=withheld,
        )
    assert epochs == [7, 0, 7, 0]


@pytest.fixture
def interrupt_scoring(monkeypatch):
    """The next evaluation is interrupted, and those after it are not."""
    evaluate = Learner.evaluate

    def once(self, examples):
        monkeypatch.setattr(Learner, "evaluate", evaluate)
        raise KeyboardInterrupt

    return lambda: monkeypatch.setattr(Learner, "evaluate", once)


@pytest.mark.parametrize("task", ["classification", "robustness", Twice(epochs=2)])
def test_an_interruption_while_scoring_loses_no_training(tmp_path, epochs, interrupt_scoring, task):
    toys.run(tmp_path / "whole", tasks=task)
    interrupt_scoring()
    with pytest.raises(KeyboardInterrupt):
        toys.run(tmp_path / "broken", tasks=task)
    epochs.clear()
    toys.run(tmp_path / "broken", tasks=task)
    assert not epochs
    assert newest(tmp_path / "broken") == newest(tmp_path / "whole")


def test_a_deleted_record_trains_again_on_other_threads(tmp_path, epochs, monkeypatch):
    toys.run(tmp_path)
    shutil.rmtree(tmp_path / "trials")
    more = torch.get_num_threads() + 1
    monkeypatch.setattr(torch, "get_num_threads", lambda: more)
    toys.run(tmp_path)
    assert len(epochs) == 4


@dataclass(frozen=True, kw_only=True)
class Ensemble(Classification):
    def run(self, trial, representation, backbone):
        first = self.train(replace(trial, seed=7), representation, backbone)
        outcome = super().run(trial, representation, backbone)
        return replace(outcome, curve=first.curve + outcome.curve)


def test_each_network_of_a_trial_resumes_from_its_own_checkpoint(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint, "_SHORTEST_INTERVAL_S", 0)
    toys.run(tmp_path / "whole", tasks=Ensemble(epochs=2))
    train_epoch = Learner._train_epoch

    def interrupt_the_second_network(self, *arguments):
        if self.trial.seed == 0 and self.curve:
            raise KeyboardInterrupt
        return train_epoch(self, *arguments)

    monkeypatch.setattr(Learner, "_train_epoch", interrupt_the_second_network)
    with pytest.raises(KeyboardInterrupt):
        toys.run(tmp_path / "broken", tasks=Ensemble(epochs=2))
    monkeypatch.setattr(Learner, "_train_epoch", train_epoch)
    toys.run(tmp_path / "broken", tasks=Ensemble(epochs=2))
    assert newest(tmp_path / "broken") == newest(tmp_path / "whole")


@dataclass(frozen=True, kw_only=True)
class Pruned(Classification):
    def train(self, trial, representation, backbone):
        learner = super().train(trial, representation, backbone)
        for parameter in learner.model.parameters():
            torch.nn.init.zeros_(parameter)
        return learner


def test_a_network_changed_after_fitting_is_validated_as_changed(tmp_path):
    frame = toys.run(tmp_path, tasks=Pruned(epochs=2, lr=0.05, batch_size=8))
    rows = frame[frame.metric == "val_accuracy"]
    # It answers with class 0, and the floor with class 1.
    assert len(rows) == 2
    assert rows.value.sum() == pytest.approx(1)
