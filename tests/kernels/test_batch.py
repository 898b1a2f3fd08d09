import pickle
import threading

import numpy as np
import pandas as pd
import pytest
import torch
from torch.utils.data import DataLoader

import evbench
from evbench.kernels import threads
from tests.plugins.representations.cases import random_events

RAGGED = [random_events(n, 40, 30, seed=n) for n in (90_000, 0, 1, 120_000, 17, 30_000)]


@pytest.fixture
def three_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    yield
    torch.set_num_threads(before)


@pytest.mark.usefixtures("three_threads")
@pytest.mark.parametrize(
    "spec",
    ["voxel", "evrep", "evrep:channels=temporal+count", "gaussian-polarities", "hats", "lif"],
)
def test_a_ragged_batch_equals_single_calls(spec):
    representation = evbench.representation(spec)
    images = representation.batch(RAGGED)
    assert images.dtype == torch.float32
    assert images.is_contiguous()
    np.testing.assert_array_equal(images, [representation(events) for events in RAGGED])


@pytest.mark.usefixtures("three_threads")
def test_a_plain_plugin_stays_on_the_calling_thread():
    seen = set()

    class Plain(evbench.Representation):
        def channel_names(self):
            return ["count"]

        def encode(self, events):
            seen.add(threading.current_thread())
            return np.full((1, events.height, events.width), len(events))

    assert Plain().batch(RAGGED)[:, 0, 0, 0].tolist() == list(map(len, RAGGED))
    assert seen == {threading.current_thread()}


@pytest.mark.usefixtures("three_threads")
def test_jobs_run_side_by_side_and_start_no_more_threads():
    meeting = threading.Barrier(2, timeout=60)

    def job(index):
        meeting.wait()
        return index, threads.available()

    assert threads.available() == 3
    assert threads.run(job, 4, 2) == [(0, 1), (1, 1), (2, 1), (3, 1)]


def test_a_failure_in_any_job_is_raised():
    with pytest.raises(ZeroDivisionError):
        threads.run(lambda index: 1 / (index - 5), 9, 2)


class BatchInWorker:
    def __init__(self, representation):
        self.representation = representation

    def __call__(self, windows):
        torch.set_num_threads(2)
        return self.representation.batch(windows)


@pytest.mark.usefixtures("three_threads")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_works_in_dataloader_workers_after_use_in_the_parent(method):
    evrep = evbench.representation("evrep")
    expected = evrep.batch(RAGGED)
    options = {"num_workers": 1, "multiprocessing_context": method, "timeout": 300}
    (found,) = DataLoader(RAGGED, len(RAGGED), collate_fn=BatchInWorker(evrep), **options)
    np.testing.assert_array_equal(found, expected)


def test_a_transform_takes_tonic_arrays_and_dataframes():
    voxel, events = evbench.representation("voxel"), random_events(50)
    table = np.rec.fromarrays([events.t, events.x, events.y, events.p > 0], names="t,x,y,p")
    transform = pickle.loads(pickle.dumps(voxel.transform(7, 5)))
    np.testing.assert_array_equal(transform(table), voxel(events))
    np.testing.assert_array_equal(transform(pd.DataFrame(table)), voxel(events))
    for call in (voxel, lambda one: voxel.batch([one])):
        with pytest.raises(evbench.UsageError, match=r"transform\(width, height\)"):
            call(table)


@pytest.mark.parametrize("spec", ["voxel", "est"])
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([],), "no windows"),
        (([random_events(1), random_events(1, width=9)],), "7×5, 9×5"),
        ((random_events(3),), r"batch\(\[events\]\)"),
        (([random_events(3)], "gpu"), "not a device"),
        (([random_events(3)], "cuda:99"), "no device cuda:99"),
    ],
)
def test_a_bad_batch_is_explained(spec, arguments, message):
    with pytest.raises(evbench.Error, match=message):
        evbench.representation(spec).batch(*arguments)
