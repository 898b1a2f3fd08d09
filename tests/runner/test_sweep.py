import importlib
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import evbench
from evbench.runner.store import read_records
from evbench.training import TrainingTask
from tests import toys
from tests.toys import value

MINE = """
from dataclasses import dataclass
from tests.toys import Signed

@dataclass(frozen=True)
class Mine(Signed):
    def encode(self, events):
        return GAIN * super().encode(events)
"""


@pytest.fixture
def trained(monkeypatch):
    """The (seed, lr) of every trial that trains."""
    calls, train = [], TrainingTask.train

    def spy(self, trial, *plugins):
        calls.append((trial.seed, self.lr))
        return train(self, trial, *plugins)

    monkeypatch.setattr(TrainingTask, "train", spy)
    return calls


def same_rows(left, right):
    order = ["representation", "seed", "metric"]
    pd.testing.assert_frame_equal(*(f.sort_values(order, ignore_index=True) for f in (left, right)))


def test_a_run_gives_a_tidy_frame_with_a_floor(tmp_path):
    frame = toys.run(tmp_path / "a" / "b")
    columns = {
        "task",
        "dataset",
        "sequence",
        "representation",
        "backbone",
        "seed",
        "metric",
        "value",
    }
    assert columns <= set(frame)
    assert value(frame, "accuracy", representation="Signed") == 1
    assert value(frame, "val_accuracy", representation="Signed") == 1
    assert value(frame, "accuracy", representation="floor") == pytest.approx(14 / 21)
    same_rows(evbench.load_results(tmp_path), frame)


def test_only_what_is_missing_trains(tmp_path, trained):
    first = toys.run(tmp_path, seeds=[0])
    both = toys.run(tmp_path, seeds=[0, 1])
    same_rows(both[both.seed == 0], first)
    same_rows(toys.run(tmp_path, seeds=[1, 0]), both)
    assert [seed for seed, _ in trained] == [0, 1]


def test_a_seed_settles_the_result_whatever_ran_before(tmp_path):
    def curves(folder):
        return {r.seed: r.outcome.curve for r in read_records([folder]) if not r.is_floor}

    toys.run(tmp_path / "a", seeds=[0, 1], tasks="classification:hflip=true:shift=1")
    toys.run(tmp_path / "b", seeds=[1], tasks="classification:hflip=true:shift=1")
    assert curves(tmp_path / "a")[1] == curves(tmp_path / "b")[1] != curves(tmp_path / "a")[0]


def test_edited_code_reruns_and_a_revert_brings_the_old_result_back(tmp_path, trained):
    def accuracy_with(gain):
        (tmp_path / "mine.py").write_text(MINE.replace("GAIN", gain))
        toys.run(tmp_path, representations=f"{tmp_path}/mine.py:Mine")
        return value(evbench.load_results(tmp_path), "accuracy", representation="mine.py:Mine")

    assert accuracy_with("1") == 1
    assert accuracy_with("0") < 1
    assert accuracy_with("(1)") == 1
    assert len(trained) == 2


def test_a_class_with_no_file_reruns_when_it_is_redefined(tmp_path, trained, monkeypatch):
    import sys
    from types import ModuleType

    for gain in ("1", "1", "0"):
        monkeypatch.setitem(sys.modules, "notebook", notebook := ModuleType("notebook"))
        exec(MINE.replace("GAIN", gain), vars(notebook))
        toys.run(tmp_path, representations=notebook.Mine())
    assert len(trained) == 2


@dataclass(frozen=True, kw_only=True)
class Poisoned(toys.Signed):
    def encode(self, events):
        return super().encode(events) * np.nan


def test_a_failure_is_recorded_and_retried_while_the_rest_go_on(tmp_path, trained):
    for _ in range(2):
        frame = toys.run(tmp_path, representations=[Poisoned(), toys.Signed()])
    assert set(frame.representation) == {"Signed", "floor"}
    assert list(frame.attrs["failures"].values()) == [
        "the representation gave NaN or infinite values"
    ]
    (record,) = [record for record in read_records([tmp_path]) if record.status == "failed"]
    assert 'File "training/model.py"' in record.traceback
    assert len(trained) == 3


def test_divergence_is_a_failure_and_not_a_score(tmp_path):
    frame = toys.run(tmp_path, tasks="classification:lr=1e30:optimizer=sgd:batch_size=8")
    assert set(frame.representation) == {"floor"}
    assert "diverged" in str(frame.attrs["failures"])


def test_a_damaged_record_is_named_and_run_again(tmp_path, trained, caplog):
    first = toys.run(tmp_path)
    (path,) = tmp_path.rglob("*signed*.json")
    path.write_bytes(path.read_bytes()[:100])
    same_rows(toys.run(tmp_path), first)
    assert path.name in caplog.text
    assert len(trained) == 2


def test_a_grid_of_training_parameters_reuses_trials_and_picks_by_validation(tmp_path, trained):
    toys.run(tmp_path)
    frame = toys.run(tmp_path, tasks="classification:lr=0,0.05:batch_size=8", seeds=[0])
    assert trained == [(0, 0.05), (0, 0.0)]
    assert value(frame, "accuracy", representation="Signed", settings="lr=0.05") == 1
    assert "lr=0" not in set(frame[frame.representation == "Signed"].settings)
    assert evbench.load_results(tmp_path).table.nunique() == 2


@dataclass(frozen=True, kw_only=True)
class Sealed(toys.Halves):
    def load(self, sample):
        assert sample.part != "test"
        return super().load(sample)


def test_validation_only_never_loads_a_test_sample(tmp_path):
    frame = toys.run(tmp_path, datasets=Sealed(), validation_only=True)
    assert set(frame.metric) == {"val_accuracy"}
    assert not frame.attrs["failures"]


def test_a_model_can_be_tested_on_another_dataset(tmp_path):
    frame = toys.run(tmp_path, test_on=toys.Halves(side=12, test=4))
    assert value(frame, "accuracy", representation="floor") == 0.5
    assert set(frame.dataset) == {"Halves → Halves:side=12:test=4"}


def test_an_edited_module_reruns_once_it_is_reloaded(tmp_path, trained, monkeypatch):
    def accuracy():
        frame = toys.run(tmp_path, representations=module.Mine())
        return value(frame, "accuracy", representation="Mine")

    (file := tmp_path / "reloaded.py").write_text(MINE.replace("GAIN", "1"))
    monkeypatch.syspath_prepend(tmp_path)
    module = importlib.import_module("reloaded")
    assert accuracy() == 1
    file.write_text(MINE.replace("GAIN", "0.0"))
    assert (accuracy(), len(trained)) == (1, 1)
    importlib.reload(module)
    assert accuracy() < 1


@pytest.mark.parametrize(("seeds", "expected"), [(3, {3}), ("1-2", {1, 2})])
def test_seeds_may_be_written_as_in_a_suite(tmp_path, seeds, expected):
    assert set(toys.run(tmp_path, seeds=seeds).seed) == expected


@pytest.mark.parametrize("task", ["classification:lr=0.05:batch_size=8", "complexity:seconds=0"])
@pytest.mark.parametrize("layer", ["view", "3-D"])
def test_a_backbone_that_cannot_be_channels_last_still_runs(tmp_path, task, layer):
    from torch import nn

    class Levels(nn.Module):
        def __init__(self):
            super().__init__()
            self.conv = nn.Conv2d(1, 4, 1) if layer == "view" else nn.Conv3d(1, 4, 1)

        def forward(self, images):
            if layer == "view":
                return [self.conv(images).view(len(images), -1).view(-1, 4, 8, 8)]
            return [self.conv(images[:, None])[:, :, 0]]

    class Awkward(evbench.Backbone):
        def pyramid(self, shape):
            return Levels()

    assert not toys.run(tmp_path, tasks=task, backbones=Awkward()).attrs["failures"]
