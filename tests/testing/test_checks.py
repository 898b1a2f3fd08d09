"""Each check catches the fault that it is there for."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
import torch

import evbench
from evbench import testing
from evbench.testing.toys import ToyBackbone, ToyDataset, ToyRepresentation, random_events

CALLS = itertools.count()
BUFFER = np.zeros((2, 24, 40), np.float32)
NETWORK = ToyBackbone().pyramid(evbench.Shape(5, 8, 8))


class Twins(ToyRepresentation):
    def channel_names(self):
        return "a", "a"


class Transposed(ToyRepresentation):
    def encode(self, events):
        return super().encode(events).transpose(0, 2, 1)


class NeedsAnEvent(ToyRepresentation):
    def encode(self, events):
        return super().encode(events) * events.t.max()


class DividesByDuration(ToyRepresentation):
    def encode(self, events):
        return super().encode(events) / events.duration


class Drifting(ToyRepresentation):
    def encode(self, events):
        return super().encode(events) + next(CALLS)


class OneBuffer(ToyRepresentation):
    def encode(self, events):
        BUFFER[:] = super().encode(events)
        return BUFFER


class Meddling(ToyRepresentation):
    def encode(self, events):
        torch.from_numpy(events.p).fill_(1)
        return super().encode(events)


class Uncleared(evbench.Representation):
    def channel_names(self):
        return ["count"]

    def encode_into(self, events, out):
        np.add.at(out, (0, events.y, events.x), 1)


class OtherBatch(ToyRepresentation):
    def batch(self, windows, device="cpu"):
        return super().batch(windows[::-1], device)


class SharedWeights(ToyBackbone):
    def pyramid(self, shape):
        return NETWORK


class MixesTheBatch(ToyBackbone):
    def pyramid(self, shape):
        return super().pyramid(shape).append(torch.nn.BatchNorm2d(4, track_running_stats=False))


class Counting(evbench.Task):
    metrics = (evbench.Metric("count", "", "higher"),)

    def run(self, trial, representation, backbone):
        return evbench.Outcome(
            [evbench.Score("count", len(trial.data.test[0].events) + next(CALLS))]
        )


class Namesakes(Counting):
    metrics = (evbench.Metric("count", "", "higher"), evbench.Metric("count", "", "lower"))


class Unseeded(ToyDataset):
    def load(self, sample):
        return replace(super().load(sample), events=random_events(next(CALLS)))


class FlowLast(ToyDataset):
    def load(self, sample):
        example = super().load(sample)
        return replace(example, targets=example.targets | {"flow": example.targets["flow"].T})


@pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::UserWarning")
@pytest.mark.parametrize(
    ("faulty", "complaint"),
    [
        (Twins, "two channels have one name"),
        (Transposed, r"gave shape \(2, 40, 24\)"),
        (NeedsAnEvent, "takes an empty window: ValueError"),
        (DividesByDuration, "on one event: it gave NaN"),
        (Drifting, "the same events gave another result"),
        (OneBuffer, "overwrote an earlier result"),
        (Meddling, "the events changed"),
        (Uncleared, "must clear `out`"),
        (OtherBatch, "batch equals single: they differ"),
        (SharedWeights, "two networks share weights"),
        (MixesTheBatch, "batch equals single: they differ"),
        (Counting, "one seed gave two results"),
        (Counting, "runs without the test split"),
        (Namesakes, "two metrics have one name"),
        (Unseeded, "gave other events"),
        (FlowLast, r"flow is \('float32', \(40, 24, 2\)\)"),
    ],
)
def test_a_fault_is_caught(faulty, complaint):
    with pytest.raises(testing.ConformanceError, match=complaint):
        getattr(testing, f"check_{faulty.kind}")(faulty())


def test_a_class_that_workers_cannot_import_is_caught():
    class Local(ToyRepresentation):
        pass

    with pytest.raises(AssertionError, match="survives pickling"):
        testing.check_representation(Local())
