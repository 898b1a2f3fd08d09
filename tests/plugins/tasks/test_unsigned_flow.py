"""The example task behind results/flow-unsigned."""

import pytest
import torch

import evbench
from evbench import Representation, Task, spec
from tests.conftest import ROOT

EXAMPLE = ROOT / "examples/unsigned_flow.py"


def test_only_the_sign_of_a_whole_field_is_forgiven():
    task = spec.single(Task, f"{EXAMPLE}:UnsignedFlow").plugin
    flow = torch.tensor([3.0, 4.0]).reshape(1, 2, 1, 1).repeat(3, 1, 1, 4)
    signs = torch.tensor([[1, 1, 1, 1], [-1, -1, -1, -1], [1, -1, -1, -1]]).reshape(3, 1, 1, 4)
    everywhere = torch.ones(3, 1, 4, dtype=torch.bool)
    scored = flow * signs, [flow, everywhere, everywhere]
    assert task.measure(*scored)["aee"].tolist() == [0, 0, 2.5]
    assert task.loss(*scored).tolist() == pytest.approx([0, 0, 2.5], abs=0.01)


def test_the_control_sees_no_event():
    blank = spec.single(Representation, f"{EXAMPLE}:Blank").plugin
    assert blank(evbench.Events([1], [0], [5], [1], 2, 1)).tolist() == [[[0, 0]]]
