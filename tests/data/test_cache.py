import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import evbench
from evbench.data import content_digests, digests
from evbench.data.pack import Pack, write_pack
from tests.conftest import ROOT
from tests.data.toys import LOADED, Toy, by_id, opened, source
from tests.layouts import columns, write_bin, write_folder

PLUGIN = """
import evbench

class Mine(evbench.ClassificationDataset):
    def listing(self):
        return evbench.Listing([evbench.Sample(str(n), label=0) for n in range(5)], "a", (9, 9))

    def load(self, sample):
        return evbench.Example(evbench.Events([X], [0], [0], [1]))
"""


def events_of(dataset, **parameters):
    return {name: e.events for name, e in by_id(opened(dataset, **parameters)).items()}


def packs(cache):
    return list(cache.glob("packs/*/*.pack"))


def test_one_decoding_serves_every_split_and_cut():
    reports = []
    source(Toy()).divide().open(progress=lambda *report: reports.append(report))
    for toy in (Toy(), Toy(split_seed=3, shares=(1, 1, 1)), Toy(window_us=9000), Toy(first_us=5)):
        source(toy).divide(validation_share=0.3).open(lambda *report: reports.append(report))
    assert len(LOADED) == 120
    assert reports == [(done, 120) for done in range(1, 121)]


def test_decoding_parameters_are_part_of_the_key(tmp_path):
    for name in ("a/1", "a/2"):
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "r.csv").write_text(f"x,y,t,p\n1,{name[-1]},5,1\n2,2,8,0\n")
    for unit, duration in (("ms", 3000), ("us", 3)):
        (tmp_path / "a/1/s.csv").write_text("x,y,t,p\n3,3,5,1\n2,2,8,0\n")
        assert opened("folder", root=tmp_path, time_unit=unit).test[0].events.duration == duration


def test_edited_plugin_code_decodes_again_and_supersedes_its_pack(tmp_path, cache):
    for x in (1, 2):
        (tmp_path / "mine.py").write_text(PLUGIN.replace("X", str(x)))
        assert opened(f"{tmp_path}/mine.py:Mine").test[0].events.x.tolist() == [x]
    assert len(packs(cache)) == 1


def test_a_file_rewritten_with_its_old_size_and_date_is_noticed(tmp_path, cache, monkeypatch):
    monkeypatch.setattr(digests, "_SETTLED_NS", 0)
    file = write_folder(tmp_path) / "cat/clip0.bin"
    before, status = events_of("folder", root=tmp_path), file.stat()
    time.sleep(0.02)
    write_bin(file, *columns(99, 32, 24))
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    after = events_of("folder", root=tmp_path)
    assert [name for name in before if before[name] != after[name]] == ["cat/clip0.bin"]
    assert len(packs(cache)) == 1


def test_unchanged_files_are_hashed_once_and_a_damaged_memo_is_ignored(
    tmp_path, cache, monkeypatch
):
    monkeypatch.setattr(digests, "_SETTLED_NS", 0)
    files = [str(file) for file in write_folder(tmp_path).rglob("*.bin")]
    first = content_digests(files)
    with monkeypatch.context() as patch:
        patch.delattr(digests, "file_digest")
        assert content_digests(files) == first
    for memo in (cache / "digests").iterdir():
        memo.write_bytes(memo.read_bytes()[:50])
    assert content_digests(files) == first


@pytest.mark.parametrize("damage", ["emptied", "cut", "first", "middle", "index", "trailer"])
def test_a_damaged_pack_is_rebuilt(cache, damage):
    wanted = {name: evbench.Events(*e.columns, 10, 6) for name, e in events_of(Toy()).items()}
    (pack,) = packs(cache)
    content = bytearray(pack.read_bytes())
    if damage in ("emptied", "cut"):
        del content[0 if damage == "emptied" else len(content) // 2 :]
    else:
        content[{"first": 0, "middle": 101_000, "index": -500, "trailer": -20}[damage]] ^= 0xFF
    pack.write_bytes(content)
    assert events_of(Toy()) == wanted
    assert len(LOADED) == 240


def test_simultaneous_commands_decode_once():
    with ThreadPoolExecutor(4) as pool:
        lengths = list(pool.map(lambda _: len(opened(Toy()).test), range(4)))
    assert lengths == [24] * 4
    assert len(LOADED) == 120


def test_what_a_killed_command_left_is_cleaned(cache):
    code = (
        "import os; from tests.data.toys import *; "
        "source(Toy()).divide().open(lambda done, total: done == 60 and os.kill(os.getpid(), 9))"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == -signal.SIGKILL
    assert list(cache.rglob("*.draft"))
    assert not packs(cache)
    opened(Toy(each=5))
    assert not list(cache.rglob("*.draft"))
    assert len(opened(Toy()).test) == 24


def test_packs_that_lie_unused_expire(cache):
    opened(Toy(each=5))
    (old,) = packs(cache)
    opened(Toy(each=6))
    os.utime(old.parent, (0, 0))
    opened(Toy(each=7))
    assert len(packs(cache)) == 2
    assert not list(cache.glob(f"packs/{old.parent.name}*"))


def test_a_bad_file_is_named_and_leaves_no_pack(tmp_path, cache):
    file = write_folder(tmp_path) / "dog/clip3.bin"
    file.write_bytes(file.read_bytes()[:-2])
    with pytest.raises(evbench.DataError, match=r"dog/clip3\.bin"):
        opened("folder", root=tmp_path)
    assert not packs(cache)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_reading_a_pack_keeps_little_of_it_resident(tmp_path):
    def resident():
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    example = evbench.Example(evbench.Events(*columns(0, 64, 64, count=40_000)))
    write_pack(tmp_path / "pack", [example] * 300)
    pack, before, peak = Pack(tmp_path / "pack", 300), resident(), 0
    first = pack[0].events
    for row in range(300):
        assert np.array_equal(pack[row].events.t, example.events.t)
        peak = max(peak, resident())
    assert peak - before < (tmp_path / "pack").stat().st_size / 3
    assert first == example.events
    (tmp_path / "pack").unlink()
