import pickle
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import pytest

import evbench
from evbench import Backbone, Dataset, LimitError, Representation, Task, UsageError, spec

MINE = """
from dataclasses import dataclass
import numpy as np, evbench

@dataclass(frozen=True)
class Mine(evbench.Representation):
    level: int = 1
    def channel_names(self): return ["level"]
    def encode(self, events): return np.full((1, events.height, events.width), self.level)
"""


@pytest.mark.parametrize(
    ("text", "name", "parameters"),
    [
        ("voxel", "voxel", {}),
        (" voxel: bins = 3 ", "voxel", {"bins": "3"}),
        ("./mine.py:Mine:a=1", "./mine.py:Mine", {"a": "1"}),
        (
            r"ncars:root=C:\data\a,b:split=random",
            "ncars",
            {"root": r"C:\data\a,b", "split": "random"},
        ),
        ("classification:batch-size=4", "classification", {"batch_size": "4"}),
    ],
)
def test_a_colon_splits_only_before_a_key(text, name, parameters):
    assert spec.parse(text) == (name, parameters)


def test_commas_make_a_grid_without_repeats():
    choices = spec.expand(Backbone, "resnet:pretrained=true,False:depth=18,34,18")
    assert [choice.label for choice in choices] == [
        "resnet:pretrained=true:depth=18",
        "resnet:pretrained=true:depth=34",
        "resnet:pretrained=false:depth=18",
        "resnet:pretrained=false:depth=34",
    ]


def test_paths_are_never_split_on_commas():
    choices = spec.expand(Dataset, "nmnist:root=a,b/c:split=official,random")
    assert [(c.plugin.root, c.plugin.split) for c in choices] == [
        (Path("a,b/c"), "official"),
        (Path("a,b/c"), "random"),
    ]


def test_a_column_order_keeps_its_commas():
    assert spec.single(Dataset, "folder:root=a:columns=t,x,y,p").plugin.columns == "t,x,y,p"


@pytest.mark.parametrize(
    ("base", "text", "message"),
    [
        (Representation, "voxl", "Did you mean voxel"),
        (Representation, "voxel:bin=3", "Did you mean bins.*parameters are: channels, bins"),
        (Representation, "voxel:bins=2.5", "bins=2.5 is not valid: give a whole number"),
        (Representation, "voxel:bins=0", "from 1"),
        (Representation, "voxel:bins=", "not valid"),
        (Representation, "voxel:5", "voxel:key=value"),
        (Representation, "voxel:bins=3:bins=4", "given twice"),
        (Representation, "evrep:variant=new", "gaps or printed or released"),
        (Representation, "evrep:channels=count+time", "integral, count, temporal"),
        (Representation, "absent.py:Mine", "no such file"),
        (Backbone, "timm", "model= is required"),
        (Backbone, "resnet:depth=20", "18 or 34 or 50"),
        (Task, "classification:lr=nan", "lr=nan is not valid"),
        (Task, "evbench_plugins.backbones.eff:Eff", "not a subclass of evbench.Task"),
    ],
)
def test_a_bad_spec_names_the_remedy(base, text, message):
    with pytest.raises(UsageError, match=message):
        spec.expand(base, text)


def test_a_huge_grid_is_refused_before_it_is_built():
    axis = ",".join(map(str, range(1, 1000)))
    with pytest.raises(LimitError, match="past the limit"):
        spec.expand(Task, f"classification:epochs={axis}:batch_size={axis}:shift={axis}")


def test_one_representation_cannot_be_a_grid():
    with pytest.raises(UsageError, match="grid of 2"):
        evbench.representation("voxel:bins=3,5")


def test_a_loose_file_works_in_another_process_and_after_an_edit(tmp_path):
    file, events = tmp_path / "mine.py", evbench.Events([0], [0], [0], [1])
    file.write_text(MINE)
    mine = evbench.representation(f"{file}:Mine:level=7")
    script = "import pickle, sys; r, e = pickle.load(sys.stdin.buffer); print(r(e).item())"
    output = subprocess.check_output(
        [sys.executable, "-c", script], input=pickle.dumps((mine, events))
    )
    assert float(output) == 7
    file.write_text(MINE.replace("= 1", "= 2"))
    assert evbench.representation(f"{file}:Mine")(events).item() == 2


def test_parameters_without_the_decorator_are_not_silently_ignored(tmp_path):
    (tmp_path / "mine.py").write_text(MINE.replace("@dataclass(frozen=True)", ""))
    with pytest.raises(UsageError, match="needs @dataclass"):
        evbench.representation(f"{tmp_path}/mine.py:Mine")


@dataclass(frozen=True)
class Listy(Backbone):
    widths: list[int] = field(default_factory=lambda: [1, 2])


@dataclass(frozen=True)
class Mixed(Backbone):
    pair: tuple[int, float] = (1, 0.5)
    note: str = ""


def test_a_parameter_that_can_change_is_refused_with_the_remedy():
    with pytest.raises(UsageError, match=r"widths holds a list.*tuple\[int, \.\.\.\]"):
        Listy()


def test_text_is_not_passed_on_in_place_of_a_type_that_it_cannot_become():
    with pytest.raises(UsageError, match="widths=12 is not valid"):
        Listy(widths="12")


def test_a_tuple_of_fixed_length_checks_each_place():
    assert Mixed(pair="2+0.25").pair == (2, 0.25)
    with pytest.raises(UsageError, match="2 values joined by"):
        Mixed(pair="1+2+3")


def test_an_instance_is_never_a_grid():
    assert [choice.plugin.note for choice in spec.expand(Backbone, Mixed(note="a,b"))] == ["a,b"]


def test_declarations_that_would_lose_a_parameter_or_a_name_are_refused():
    class OwnInit(Representation):
        def __init__(self, bins=5):
            self.bins = bins

    class NoComma(Representation):
        def channel_names(self):
            return "count"

    class OneMetric(Task):
        metrics = evbench.Metric("score", "", "higher")

    with pytest.raises(UsageError, match="takes bins in __init__"):
        evbench.representation(OwnInit(9))
    with pytest.raises(UsageError, match=r"such as \['count'\]"):
        NoComma()
    with pytest.raises(UsageError, match="with a comma"):
        OneMetric()
    with pytest.raises(UsageError, match="higher or lower, not 'max'"):
        evbench.Metric("score", "", "max")
