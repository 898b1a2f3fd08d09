import pytest

import evbench
from evbench.data import DataSource
from evbench_plugins.datasets.recordings import Recordings
from tests.layouts import write_folder


def test_one_file_is_cut_into_windows_that_hold_all_its_events(tmp_path):
    file = write_folder(tmp_path) / "cat" / "clip0.bin"
    windows = DataSource(Recordings(root=file, window_events=10)).divide().open().test
    assert len(windows) > 1
    assert sum(len(windows[i].events) for i in range(len(windows))) == len(evbench.read(file))


def test_a_folder_without_labels_is_timed_but_not_trained_on(tmp_path):
    dataset = f"recordings:root={write_folder(tmp_path / 'data') / 'cat'}"
    request = {"datasets": dataset, "representations": "voxel", "out": tmp_path}
    assert set(evbench.run(**request).metric) == {"latency_ms", "events_per_s"}
    with pytest.raises(evbench.UsageError, match="no label"):
        evbench.run(**request, tasks="classification")
