import shutil
from dataclasses import dataclass, replace

import numpy as np
import pytest
import torch

import evbench
from evbench.runner.store import read_records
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
