import pytest

from evbench import Error
from evbench.runner.api import experiments
from evbench.runner.experiment import Experiment
from evbench.runner.plan import plan
from tests import toys


def planned(**options):
    return [job.record for job in plan(experiments(None, Experiment(**options)))]


def keys(**options):
    request = {"datasets": ["sim-shapes"], "representations": ["voxel"]} | options
    return {record.key for record in planned(**request) if not record.is_floor}


def test_defaults_spelled_out_are_the_same_trial():
    assert (
        keys(representations=["voxel:bins=5", "voxel"], tasks=["classification:lr=3e-3"]) == keys()
    )


@pytest.mark.parametrize(
    "change",
    [
        {"representations": ["voxel:bins=4"]},
        {"representations": ["voxel:channels=bin0"]},
        {"backbones": ["eff:width=6"]},
        {"datasets": ["sim-shapes:seed=1"]},
        {"datasets": ["sim-shapes:split=random"]},
        {"datasets": ["sim-shapes:first_us=5000"]},
        {"tasks": ["classification:validation=0.2"]},
        {"test_on": "sim-shapes:seed=1"},
        {"seeds": [1]},
        {"epochs": 3},
        {"validation_only": True},
    ],
)
def test_whatever_can_change_the_number_changes_the_key(change):
    assert keys(**change).isdisjoint(keys())


def test_each_task_meets_the_datasets_that_suit_it():
    records = planned(
        tasks=["classification", "flow", "throughput"],
        datasets=["sim-shapes", "sim-flow"],
        representations=["voxel"],
        seeds=[0, 1],
    )
    trials = [(r.task.name, r.dataset.name, r.seed) for r in records if not r.is_floor]
    assert sorted(trials) == [
        ("classification", "sim-shapes", 0),
        ("classification", "sim-shapes", 1),
        ("flow", "sim-flow", 0),
        ("flow", "sim-flow", 1),
        ("throughput", "sim-flow", 0),
        ("throughput", "sim-shapes", 0),
    ]


def test_a_task_alone_finds_an_embedded_dataset():
    assert {r.dataset.name for r in planned(tasks=["flow"], representations=["voxel"])} == {
        "sim-flow"
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"representations": [toys.Signed(), "voxl"]}, "Did you mean voxel"),
        ({"backbones": [toys.OneConv(), "timm:model=resnet81"]}, "Did you mean resnet"),
        ({"tasks": "flow"}, "Halves has no flow targets"),
        ({"tasks": "classification:vflip=true"}, "vflip would falsify.*allows hflip, shift"),
        ({"tasks": "classification:lr=0.1,0.2:validation=0"}, "needs validation"),
        ({"tasks": (), "datasets": "sim-davis"}, "evbench pretrain"),
        ({"datasets": "nmnist:root=/no/such/folder"}, "/no/such/folder"),
        ({"test_on": "sim-flow"}, "sim-flow has no label targets"),
        ({"seeds": [-1]}, "seeds must be"),
        ({"seeds": range(10**5 + 1)}, "past the limit"),
        ({"device": "gpu"}, "auto, cpu, cuda"),
        ({"device": "cuda:99"}, "cuda:99 is not there"),
    ],
)
def test_the_whole_grid_is_checked_before_anything_trains(tmp_path, options, message):
    with pytest.raises(Error, match=message):
        toys.run(tmp_path, **options)
    assert not list(tmp_path.rglob("*.json"))


def test_a_grid_needs_validation_samples_and_not_only_a_share_of_them():
    request = {"tasks": ["classification:lr=0.1,0.2"], "representations": [toys.Signed()]}
    with pytest.raises(Error, match="choosing from a grid needs validation data"):
        planned(datasets=[toys.Halves(train=1)], **request)
