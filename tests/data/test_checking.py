import hashlib
import shutil

import pytest

import evbench
from evbench.data.checking import check
from tests.data.toys import source
from tests.layouts import write_csv, write_folder, write_scenes


def test_independent_recordings_pass(tmp_path):
    findings = check(source("folder", root=write_folder(tmp_path, each=100)))
    assert not findings.leaks
    assert findings.counts["test"] == {"cat": 20, "dog": 20}
    assert findings.events == [200] * 200


def test_a_random_split_of_repeated_scenes_leaks(tmp_path):
    findings = check(source("folder", root=write_scenes(tmp_path)))
    assert findings.leaks
    assert findings.neighbours.adjacent > 0.8 > 0.2 > findings.neighbours.adjacent_by_chance


def test_twins_are_found_whatever_their_names(tmp_path):
    def scrambled(scene, take):
        return hashlib.md5(bytes([scene, take])).hexdigest()

    findings = check(source("folder", root=write_scenes(tmp_path, name=scrambled)))
    assert findings.leaks
    assert findings.neighbours.adjacent < 0.3


@pytest.mark.parametrize(("by_scene", "leaks"), [(True, False), (False, True)])
def test_folders_leak_only_if_they_part_a_scene(tmp_path, by_scene, leaks):
    for file in list(write_scenes(tmp_path / "train").glob("*/*.bin")):
        scene, take = divmod(int(file.stem), 100)
        if (scene if by_scene else take) % 4 == 0:
            (tmp_path / "test" / file.parent.name).mkdir(parents=True, exist_ok=True)
            shutil.move(file, tmp_path / "test" / file.parent.name)
    assert check(source("folder", root=tmp_path)).leaks == leaks


def test_a_duplicate_is_found_in_another_format_and_on_another_clock(tmp_path):
    write_folder(tmp_path / "train")
    write_folder(tmp_path / "test", seed=1)
    events = evbench.read(tmp_path / "train/dog/clip2.bin")
    write_csv(tmp_path / "test/dog/new.csv", events.x, events.y, events.t + 777, events.p)
    findings = check(source("folder", root=tmp_path, time_unit="us"))
    assert findings.duplicates == [("test/dog/new.csv", "train/dog/clip2.bin")]
    assert findings.leaks


def test_ncars_passes_with_its_official_split_and_not_with_a_random_one(shared):
    assert not check(source("ncars", root=shared / "data/ncars")).leaks
    assert check(source("ncars", root=shared / "data/ncars", split="random")).leaks


def test_nmnist_passes(shared):
    assert not check(source("nmnist", root=shared / "data/nmnist")).leaks
