import shutil
import subprocess
import tarfile
import zipfile

import pytest

import evbench
from evbench.data import unpacking
from tests.data.toys import source
from tests.layouts import write_ncars

needs_bsdtar = pytest.mark.skipif(not shutil.which("bsdtar"), reason="needs bsdtar")


@pytest.fixture
def original(tmp_path):
    return write_ncars(tmp_path / "original")


def same_data(*roots):
    return len({source("ncars", root=root).divide().fingerprint for root in roots}) == 1


def refused(archive, cache, message):
    with pytest.raises(evbench.Error, match=message) as caught:
        source("ncars", root=archive)
    assert str(archive) in str(caught.value)
    assert not [path for path in cache.glob("unpacked/*") if path.is_dir()]


def seven_zip(folder):
    archive = folder.with_suffix(".7z")
    subprocess.run(["bsdtar", "-caf", archive, "-C", folder, "."], check=True)
    return archive


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "xztar"])
def test_root_may_be_an_archive(original, kind):
    assert same_data(original, shutil.make_archive(original, kind, original))


def test_archives_inside_an_archive_are_unpacked(original, tmp_path):
    for part in ("n-cars_train", "n-cars_test"):
        shutil.make_archive(tmp_path / "outer/Prophesee" / part, "zip", original, part)
    (tmp_path / "outer/__MACOSX").mkdir()
    (tmp_path / "outer/__MACOSX/._n-cars_test.zip").write_text("not an archive")
    assert same_data(original, shutil.make_archive(tmp_path / "outer", "zip", tmp_path / "outer"))


@needs_bsdtar
def test_root_may_be_a_7z(original):
    assert same_data(original, seven_zip(original))


@needs_bsdtar
def test_a_cut_7z_is_refused(original, cache):
    archive = seven_zip(original)
    archive.write_bytes(archive.read_bytes()[:3000])
    refused(archive, cache, "cannot be unpacked")


def test_a_7z_without_a_program_for_it_gets_advice(tmp_path, cache, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    (tmp_path / "cars.7z").write_bytes(b"7z")
    refused(tmp_path / "cars.7z", cache, "needs bsdtar.*unpack the archive yourself")


@pytest.mark.parametrize("kind", ["zip", "gztar", "tar"])
@pytest.mark.parametrize("length", [0, 3000, 10_240])
def test_a_cut_archive_is_refused(original, cache, kind, length):
    archive = original.parent / shutil.make_archive(original, kind, original)
    archive.write_bytes(archive.read_bytes()[:length])
    refused(archive, cache, "cannot be unpacked")


def test_a_tar_cut_between_two_files_is_not_taken_for_a_subset(original, cache):
    archive = original.parent / shutil.make_archive(original, "tar", original)
    with tarfile.open(archive) as bundle:
        offset = bundle.getmembers()[-1].offset
    archive.write_bytes(archive.read_bytes()[:offset])
    refused(archive, cache, "cannot be unpacked")


@pytest.mark.parametrize("name", ["../stray", "a/../../stray", "..\\stray", "{tmp}/stray"])
def test_nothing_lands_outside_the_folder(tmp_path, cache, name):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as bundle:
        bundle.writestr(name.format(tmp=tmp_path), "x")
    refused(tmp_path / "a.zip", cache, "outside")
    assert not [*cache.rglob("stray"), *tmp_path.rglob("stray")]


def test_links_are_refused(original, cache):
    (original / "link").symlink_to(original.parent)
    refused(shutil.make_archive(original, "tar", original), cache, "is a link")


def test_an_archive_that_swells_is_refused(tmp_path, cache, monkeypatch):
    monkeypatch.setattr(unpacking, "_ALWAYS_ALLOWED_BYTES", 0)
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as bundle:
        bundle.writestr("zeros", bytes(10**6))
    refused(tmp_path / "a.zip", cache, "past the limit")
