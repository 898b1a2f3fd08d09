import hashlib
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from evbench_plugins.datasets import dsec, ijrr
from tests.flow_layouts import write_dsec_sequence, write_hqf


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A folder that a local server offers in the publishers' place."""
    folder = tmp_path / "mirror"
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    monkeypatch.setenv("EVBENCH_MIRROR", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("EVBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    yield folder
    server.shutdown()
    server.server_close()


def test_ijrr_is_fetched_as_bags(mirror, monkeypatch):
    bag = write_hqf(mirror / "ijrr", ["urban"]) / "urban.bag"
    monkeypatch.setattr(ijrr, "_BAG_MD5", {"urban": hashlib.md5(bag.read_bytes()).hexdigest()})
    assert not ijrr.Ijrr().at_hand()
    assert [s.sequence for s in ijrr.Ijrr().listing().samples] == ["urban"] * 5
    assert ijrr.Ijrr().at_hand()


def test_dsec_is_fetched_sequence_by_sequence(mirror, monkeypatch, tmp_path):
    monkeypatch.setattr(dsec, "WITH_FLOW", ("thun_00_a",))
    write_dsec_sequence(tmp_path / "left", tmp_path / "flow")
    prefix = mirror / "dsec/thun_00_a/thun_00_a"
    shutil.make_archive(f"{prefix}_events_left", "zip", tmp_path / "left")
    shutil.make_archive(f"{prefix}_optical_flow_forward_event", "zip", tmp_path / "flow/forward")
    windows = tmp_path / "flow/forward_timestamps.txt"
    shutil.copy(windows, f"{prefix}_optical_flow_forward_timestamps.txt")
    dataset = dsec.Dsec()
    example = dataset.load(dataset.listing().samples[3])
    assert example.targets["flow"][:, 9, 9].tolist() == [7, -4]
