"""The example task behind results/flow-unsigned."""

import numpy as np

from evbench import Events, Example, Representation, Task, spec
from tests.conftest import ROOT

FILE = ROOT / "examples/unsigned_flow.py"
EVENTS = Events([1], [0], [5], [1], 3, 1)


def test_targets_lose_their_signs_and_keep_their_masks():
    task = spec.single(Task, f"{FILE}:UnsignedFlow").plugin
    signed = np.array([[[-3, 3, np.nan]], [[4, -4, np.nan]]], np.float32)
    flow, known, active = task.targets(Example(EVENTS, {"flow": signed}), None)
    assert flow.tolist() == [[[3, 3, 0]], [[4, 4, 0]]]
    assert known.tolist() == [[True, True, False]]
    assert active.tolist() == [[False, True, False]]


def test_the_control_sees_no_event():
    assert spec.single(Representation, f"{FILE}:Blank").plugin(EVENTS).tolist() == [[[0, 0, 0]]]
