import math
import os
import re
import subprocess
import sys
import tracemalloc
from dataclasses import dataclass, make_dataclass

import numpy as np
import pytest

import evbench
from evbench.kernels import cpu, threads
from tests.conftest import ROOT
from tests.plugins.representations.cases import SPECS, assert_right, random_events


@dataclass(frozen=True)
class Everything(evbench.Fold):
    """Shows all that a step is given."""

    gain: float = 2.0

    def channel_names(self):
        return ["t", "tau", "p", "off", "number", "duration", "total", "gain", "ons"]

    def state(self):
        return "f8", 5

    def survey(self, events):
        return {"ons": int((events.p > 0).sum())}

    @staticmethod
    def update(cell, event, k):
        cell[0], cell[1], cell[2], cell[3], cell[4] = event

    @staticmethod
    def finish(cell, out, k):
        for channel in range(5):
            out[channel] = cell[channel]
        out[5], out[6], out[7], out[8] = k.duration, k.total, k.gain, k.ons


class RootCount(evbench.Fold):
    def channel_names(self):
        return ["root"]

    @staticmethod
    def update(cell, event, k):
        cell[0] += 1

    @staticmethod
    def finish(cell, out, k):
        cell[0] += 1
        out[0] = math.sqrt(cell[0])


def test_steps_see_the_event_the_window_and_the_constants():
    events = evbench.Events([1, 0, 0], [0, 0, 0], [110, 120, 125], [1, 1, 0], start=100, end=200)
    image = Everything(gain=3)(events)
    assert image[:, 0, 0].tolist() == [25, 0.25, -1, 1, 2, 100, 3, 3, 2]


@pytest.mark.parametrize("side", [3, 100], ids=["dense", "sparse"])
def test_every_pixel_is_finished_once(side):
    for seed in range(3):
        events = random_events(300, side, side, seed=seed)
        counts = evbench.representation("two-channel")(events).sum(0)
        np.testing.assert_allclose(RootCount()(events)[0], np.sqrt(counts + 1))


def test_an_index_outside_the_cell_is_caught():
    class OffByOne(RootCount):
        @staticmethod
        def update(cell, event, k):
            cell[int(event.tau * len(cell))] += 1

    with pytest.raises(IndexError):
        OffByOne()(random_events(20))


def test_a_step_that_takes_self_is_named():
    class Bound(RootCount):
        def update(self, cell, event, k):
            cell[0] += 1

    with pytest.raises(evbench.UsageError, match=r"Bound\.update must be a @staticmethod"):
        Bound()(random_events(2))


@pytest.mark.parametrize("name", ["duration", "mix"])
def test_a_parameter_cannot_take_a_name_that_folds_use(name):
    clashing = make_dataclass("Clashing", [(name, int, 1)], bases=(RootCount,), frozen=True)
    with pytest.raises(evbench.UsageError, match=f"'{name}'; rename"):
        clashing()


def test_an_output_of_the_wrong_shape_is_refused():
    with pytest.raises(evbench.UsageError, match=r"shape \(1, 5, 7\)"):
        RootCount().encode_into(random_events(20), np.zeros((1, 2, 2), np.float32))


def test_the_folds_in_the_manual_work(tmp_path):
    page = (ROOT / "docs" / "representations.md").read_text()
    blocks = [b for b in re.findall(r"```python\n(.*?)```", page, re.S) if "evbench.Fold" in b]
    (tmp_path / "manual.py").write_text("\n".join(blocks))
    events = evbench.Events([0] * 4, [0] * 4, [0, 10, 40, 50], [1, 0, 1, 1])
    recent = evbench.representation(f"{tmp_path}/manual.py:Recent:power=1")
    assert recent(events).ravel().tolist() == pytest.approx([1.8, 0.2])
    assert evbench.representation(f"{tmp_path}/manual.py:LongestGap")(
        events
    ).item() == pytest.approx(0.6)


def test_an_overridden_encode_is_used_by_calls_and_batches():
    class Doubled(RootCount):
        def encode(self, events):
            return 2 * super().encode(events)

    events = random_events(20)
    np.testing.assert_array_equal(Doubled()(events), 2 * RootCount()(events))
    np.testing.assert_array_equal(Doubled().batch([events])[0], Doubled()(events))


def test_a_tensor_past_the_limit_is_refused_before_it_is_allocated():
    events, voxel = (
        evbench.Events([], [], [], [], 8192, 8192),
        evbench.representation("voxel:bins=9"),
    )
    with pytest.raises(evbench.LimitError):
        voxel(events)
    with pytest.raises(evbench.LimitError):
        voxel.batch([events])


@pytest.mark.parametrize("spec", ["voxel", "evrep", "evrep:variant=released", "acdf:output=score"])
@pytest.mark.parametrize("sensor", [(16, 12), (40, 1), (1, 1)])
def test_bands_of_rows_on_threads_give_the_same_bits(spec, sensor, monkeypatch):
    representation, events = evbench.representation(spec), random_events(30_000, *sensor)
    hot = evbench.Events(events.x, events.y, events.t, np.ones(len(events)), *sensor)
    alone = representation(events), representation(hot)
    monkeypatch.setattr(threads, "available", lambda: 3)
    monkeypatch.setattr(cpu, "_BANDED_EVENTS", 1)
    monkeypatch.setattr(cpu, "_BANDED_BYTES", 1)
    np.testing.assert_array_equal((representation(events), representation(hot)), alone)


def test_cells_larger_than_the_processor_cache():
    assert_right("evrep", random_events(6000, 320, 240))


@pytest.mark.parametrize("spec", ["voxel", "evrep", "gaussian-polarities", "hats", "lif"])
def test_working_memory_does_not_grow_with_the_events(spec):
    representation, peaks = evbench.representation(spec), []
    for events in random_events(20_000, 64, 48), random_events(200_000, 64, 48):
        representation(events)
        tracemalloc.start()
        representation(events)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < peaks[0] + 10_000


@pytest.mark.parametrize("name", ["hats", "lif"])
def test_plain_kernels_refuse_an_output_that_is_too_small(name):
    with pytest.raises(evbench.UsageError, match="out must be"):
        evbench.representation(name).encode_into(random_events(20), np.zeros((2, 2, 2), "f4"))


def check_dense_and_sparse_windows():
    for spec in dict.fromkeys(spec.partition(":")[0] for spec in SPECS):
        # The second has more pixels than its 16-bit coordinates can count.
        for events in (random_events(70), random_events(20, 260, 260)):
            assert_right(spec, events)


def test_every_representation_runs_as_plain_python_for_debugging():
    script = f"from {__name__} import *; check_dense_and_sparse_windows()"
    env = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, env=env, check=True)


def test_off_is_a_signed_number():
    class Offs(evbench.Fold):
        def channel_names(self):
            return ["minus"]

        @staticmethod
        def update(cell, event, k):
            cell[0] += -event.off

    assert Offs()(evbench.Events([0] * 3, [0] * 3, [1, 2, 3], [0, 1, 0])).item() == -2
