import hashlib
import logging
import shutil
import threading
from dataclasses import dataclass
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

import evbench
from evbench.data import DataSource, Download
from evbench_plugins.datasets.nmnist import NMNIST
from tests.data.toys import source
from tests.layouts import write_nmnist


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A local server with a tiny N-MNIST, and a dataset that is published there."""
    original, served, asked = write_nmnist(tmp_path / "original"), tmp_path / "served", []
    sums = {}
    for part in ("Train", "Test"):
        shutil.make_archive(served / part, "zip", original, part)
        sums[part] = hashlib.md5((served / f"{part}.zip").read_bytes()).hexdigest()

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

        def log_error(self, *_):
            pass

        def copyfile(self, file, connection):
            connection.write(file.read(100 if site.hangs_up else -1))

    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=served))
    url = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("EVBENCH_MIRROR", raising=False)

    @dataclass(frozen=True, kw_only=True)
    class Local(NMNIST):
        def downloads(self):
            return [Download(f"{url}/{p}.zip", f"{p}.zip", p, md5, 600) for p, md5 in sums.items()]

    site = SimpleNamespace(
        dataset=Local, url=url, served=served, asked=asked, original=original, hangs_up=False
    )
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    yield site
    server.shutdown()
    server.server_close()


def visible(folder):
    return sorted(path.name for path in folder.iterdir() if path.suffix != ".lock")


def test_a_missing_dataset_is_fetched_once_after_its_size_is_told(site, caplog):
    dataset = site.dataset()
    assert not dataset.at_hand()
    assert not site.asked
    with caplog.at_level(logging.INFO, "evbench"):
        fetched = DataSource(dataset).divide()
    assert "about 1.2 GB" in caplog.records[0].message
    assert fetched.fingerprint == source("nmnist", root=site.original).divide().fingerprint
    assert dataset.at_hand()
    assert visible(dataset.folder()) == ["Test", "Train"]
    assert site.asked == ["/Train.zip", "/Test.zip"]


@pytest.mark.parametrize(("fault", "cause"), [("gone", "404"), ("changed", "published checksum")])
def test_a_failure_names_its_cause_and_the_next_try_fetches_only_the_rest(site, fault, cause):
    archive, dataset = site.served / "Test.zip", site.dataset()
    content = archive.read_bytes()
    archive.unlink() if fault == "gone" else archive.write_bytes(b"<html>Sign in</html>")
    with pytest.raises(evbench.MissingDataError, match=f"{site.url}/Test.zip.*{cause}.*root=PATH"):
        dataset.fetch()
    assert not dataset.at_hand()
    assert visible(dataset.home()) == ["Train"]
    archive.write_bytes(content)
    assert visible(dataset.fetch()) == ["Test", "Train"]
    assert site.asked.count("/Train.zip") == 1


def test_a_broken_connection_leaves_nothing(site):
    site.hangs_up = True
    with pytest.raises(evbench.MissingDataError, match=r"Train\.zip could not be fetched"):
        site.dataset().fetch()
    assert not visible(site.dataset().home())


def test_what_a_killed_download_left_is_replaced(site):
    dataset = site.dataset()
    (dataset.home() / ".Train.partial/content/0").mkdir(parents=True)
    assert visible(dataset.fetch()) == ["Test", "Train"]


def test_a_new_root_appears_only_when_it_is_complete(site, tmp_path):
    dataset = site.dataset(root=tmp_path / "disk" / "nmnist")
    (site.served / "Test.zip").rename(tmp_path / "Test.zip")
    with pytest.raises(evbench.MissingDataError):
        dataset.fetch()
    assert not dataset.root.exists()
    (tmp_path / "Test.zip").rename(site.served / "Test.zip")
    assert visible(dataset.fetch()) == ["Test", "Train"]
    assert visible(tmp_path / "disk") == ["nmnist"]


def test_a_mistyped_root_starts_no_download(site, tmp_path):
    with pytest.raises(evbench.MissingDataError, match="no such folder"):
        DataSource(site.dataset(root=tmp_path / "typo"))
    assert not site.asked


def test_a_mirror_replaces_the_publisher(site, monkeypatch):
    shutil.copytree(site.served, site.served / "mirror" / "local")
    monkeypatch.setenv("EVBENCH_MIRROR", f"{site.url}/mirror/")
    site.dataset().fetch()
    assert site.asked == ["/mirror/local/Train.zip", "/mirror/local/Test.zip"]


def test_a_folder_of_archives_fetched_by_hand_needs_no_checksum(site):
    assert len(source("nmnist", root=site.served).listing.samples) == 60
    assert visible(site.served) == ["Test.zip", "Train.zip"]
