from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pytest
import torch

import evbench
from evbench.runner.store import read_records
from evbench_plugins.tasks.flow import Flow
from tests import toys
from tests.toys import value


@dataclass(frozen=True, kw_only=True)
class Known(evbench.Dataset):
    """Flow of (3n, 4n) on the one pixel with an event, zero on another, and unknown elsewhere."""

    task: ClassVar = "flow"
    provides: ClassVar = frozenset({"flow"})
    tests: tuple[float, ...] = (0.2, 2, 1, -1)

    def listing(self):
        train = [evbench.Sample(f"train{i}", "train", source=1) for i in range(10)]
        test = [
            evbench.Sample(f"test{i}", "test", sequence="ab"[i // 2], source=n)
            for i, n in enumerate(self.tests)
        ]
        return evbench.Listing(train + test, size=(4, 3))

    def load(self, sample):
        flow = np.full((2, 3, 4), np.nan, np.float32)
        if sample.source > 0:
            flow[:, 2, 1], flow[:, 0, 0] = (3 * sample.source, 4 * sample.source), 0
        return evbench.Example(evbench.Events([1], [2], [0], [1], 4, 3), {"flow": flow})


def test_the_floor_is_zero_flow_and_samples_without_truth_are_counted_out(tmp_path):
    frame = toys.run(tmp_path, tasks="flow", datasets=Known())
    floor = frame[frame.representation == "floor"]
    assert value(floor, "aee") == pytest.approx((1 + 10 + 5) / 3)
    assert value(floor, "aee_dense") == pytest.approx((1 + 10 + 5) / 6)
    assert value(floor, "aee", sequence="a") == pytest.approx(5.5)
    assert value(floor, "aee", sequence="b") == pytest.approx(5)
    assert value(floor, "outliers", sequence="a") == 50
    assert value(floor, "outliers_dense", sequence="b") == 50
    assert np.isfinite(frame.value).all()
    assert len(frame) == 2 * len(floor)
    for record in read_records([tmp_path]):
        assert record.outcome.per_sample["aee"][3] is None
        assert set(record.outcome.details["left_out"].values()) == {1}


def test_no_ground_truth_at_all_is_a_failure(tmp_path):
    frame = toys.run(tmp_path, tasks="flow", datasets=Known(tests=(-1,)))
    assert frame.empty
    assert "no test sample has a valid target" in str(frame.attrs["failures"])


@pytest.mark.parametrize(("true", "error", "outlier"), [(10, 2.9, 0), (10, 3.1, 100), (100, 4, 0)])
def test_an_outlier_passes_both_thresholds(true, error, outlier):
    flow, everywhere = torch.tensor([true, 0.0]).view(1, 2, 1, 1), torch.ones(1, 1, 1, dtype=bool)
    predicted, targets = flow + torch.tensor([0, error]).view(1, 2, 1, 1), [flow, *[everywhere] * 2]
    assert Flow().measure(predicted, targets)["outliers"].item() == outlier
    assert Flow().loss(predicted, targets).item() == pytest.approx(np.hypot(error, 1e-3))
