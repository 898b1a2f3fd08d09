import pickle
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import evbench
from evbench import Listing, Sample
from evbench.data import DataSource
from tests.data.toys import LOADED, Drive, Toy, UncachedDrive, by_id, ids, opened, sides, source
from tests.layouts import columns, write_bin, write_folder, write_ncaltech101, write_nmnist


def fingerprint(dataset, **parameters):
    return source(dataset, **parameters).divide().fingerprint


def test_importing_it_loads_nothing_heavy():
    code = "import sys, evbench.data; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "numba", "pandas", "pooch"} & set(modules)


def test_labels_and_splits_need_no_decoding():
    assert source(Toy()).divide().sizes["test"] == 24
    assert not LOADED


def test_the_fingerprint_follows_content_and_not_place(tmp_path):
    here = write_nmnist(tmp_path / "here")
    there = shutil.copytree(here, tmp_path / "else" / "where")
    assert fingerprint("nmnist", root=here) == fingerprint("nmnist", root=there)
    write_bin(there / "Test/3/00004.bin", *columns(99, 34, 34))
    assert fingerprint("nmnist", root=here) != fingerprint("nmnist", root=there)


def test_the_fingerprint_covers_parameters_splits_and_cuts_but_not_validation():
    changes = [{}, {"each": 21}, {"split_seed": 1}, {"split_seed": "trial"}, {"shares": (1, 1)}]
    changes += [{name: 50} for name in ("first_us", "first_events", "window_us", "window_events")]
    assert len({fingerprint(Toy(**change)) for change in changes}) == len(changes)
    assert source(Toy()).divide(seed=7, validation_share=0.3).fingerprint == fingerprint(Toy())


@pytest.mark.parametrize("split", ["official", "random"])
def test_validation_only_never_opens_a_test_file(tmp_path, split):
    root = write_nmnist(tmp_path)
    full = opened("nmnist", root=root, split=split)
    before = source("nmnist", root=root, split=split).divide(validation_only=True)
    for sample in full.test.samples:
        (root / sample.id).unlink()
        (root / sample.id).symlink_to("nowhere")
    division = source("nmnist", root=root, split=split).divide(validation_only=True)
    assert division.fingerprint == before.fingerprint
    assert [*map(ids, sides(division.open()))] == [ids(full.train), ids(full.validation), []]


def test_a_division_and_its_examples_travel_between_processes():
    division = source(Toy(each=500, window_events=150)).divide()
    message = pickle.dumps(division)
    assert len(message) < 2000
    test = pickle.loads(message).open().test
    assert pickle.loads(pickle.dumps(test))[5].events == division.open().test[5].events


def test_files_that_change_after_planning_stop_the_trial(tmp_path):
    division = source("folder", root=write_folder(tmp_path)).divide()
    write_bin(tmp_path / "cat/clip0.bin", *columns(99, 8, 8))
    for copy in (division, pickle.loads(pickle.dumps(division))):
        with pytest.raises(evbench.DataError, match="changed during the run"):
            copy.open()


@pytest.mark.parametrize("cls", [Drive, UncachedDrive])
def test_examples_keep_their_targets_on_the_largest_sensor(cls):
    splits = opened(cls())
    examples = by_id(splits)
    for sample in cls().listing().samples:
        got, wanted = examples[sample.id], cls().load(sample)
        old = wanted.events
        assert got.events == evbench.Events(*old.columns, 7, 5, old.start, old.end)
        assert np.array_equal(got.targets["box"], wanted.targets["box"])
        for name in ("flow", "frames"):
            assert got.targets[name].shape == (2, 5, 7)
            assert got.targets[name].dtype == wanted.targets[name].dtype
            assert np.array_equal(got.targets[name][..., : old.width], wanted.targets[name])
        assert np.isnan(got.targets["flow"][..., old.width :]).all()
    assert splits.test.left_out == {"events outside the image": 8}


def test_an_uncached_dataset_is_read_on_demand(cache):
    splits = opened(UncachedDrive(width=7))
    assert not LOADED
    assert len(splits.test[0].events) == 16
    assert not list(cache.rglob("*.pack"))


@pytest.mark.parametrize("cls", [Drive, UncachedDrive])
def test_a_declared_size_is_checked_against_the_data(cls):
    with pytest.raises(evbench.DataError, match="its sensor is 7×5, but the dataset's is 6×5"):
        opened(cls(width=6)).train[0]


def test_test_on_takes_all_of_an_unsplit_dataset_at_its_own_size(tmp_path):
    home = source("folder", root=write_folder(tmp_path / "a"))
    away = source("folder", root=write_folder(tmp_path / "b", seed=1, size=(64, 48)))
    division = home.divide(test_on=away)
    splits = division.open()
    assert ids(splits.train) == ids(home.divide().open().train)
    assert (len(splits.test), splits.test[0].events.width) == (20, 64)
    assert splits.train[0].events.width == 32
    assert division.fingerprint != home.divide().fingerprint


def test_test_on_takes_the_official_test_part(tmp_path):
    home = source("folder", root=write_folder(tmp_path / "a", classes="0123456789", each=3))
    division = home.divide(test_on=source("nmnist", root=write_nmnist(tmp_path / "b")))
    assert {sample.part for sample in division.open().test.samples} == {"test"}
    assert division.subset


def test_test_on_leaves_out_what_was_trained_on(tmp_path):
    root = write_folder(tmp_path)
    home = source("folder", root=root)
    division = home.divide(test_on=source("folder", root=root, first_events=10))
    assert ids(division.open().test) == ids(home.divide().open().test)
    assert division.left_out == {"test samples seen in training": 16}


def test_test_on_knows_samples_without_files_by_their_ids():
    division = source(Toy()).divide(test_on=source(Toy(first_us=10)))
    assert ids(division.open().test) == ids(opened(Toy()).test)


def test_test_on_needs_the_same_classes(tmp_path):
    home = source("folder", root=write_folder(tmp_path / "a"))
    away = source("folder", root=write_folder(tmp_path / "b", classes=["cat", "fox"]))
    with pytest.raises(evbench.UsageError, match="only one has dog, fox"):
        home.divide(test_on=away)


def test_a_copy_of_a_test_file_is_not_trained_on(tmp_path):
    root = write_nmnist(tmp_path)
    shutil.copy(root / "Test/0/00001.bin", root / "Train/0/00000.bin")
    division = source("nmnist", root=root).divide()
    assert division.left_out == {"copies of held-out samples": 1}
    assert "Train/0/00000.bin" not in by_id(division.open())


def test_a_missing_test_part_is_named(tmp_path):
    nmnist = source("nmnist", root=write_nmnist(tmp_path, test=0))
    assert nmnist.divide(validation_only=True).sizes["train"] == 30
    with pytest.raises(evbench.DataError, match="no test samples"):
        nmnist.divide()


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        ([], "no samples"),
        ([Sample("a"), Sample("a")], "two samples have the id 'a'"),
        ([Sample("a", label=2)], "has label 2, but 2 classes"),
        ([Sample("a", part="val")], "'val', which is no part"),
    ],
)
def test_a_wrong_listing_is_refused(samples, message):
    @dataclass(frozen=True)
    class Wrong(evbench.Dataset):
        def listing(self):
            return Listing(samples, "ab")

    with pytest.raises(evbench.DataError, match=message):
        DataSource(Wrong())


@dataclass(frozen=True, kw_only=True)
class Masked(evbench.ClassificationDataset):
    root: Path
    mask: Path

    def listing(self):
        file = (str(self.root / "events.bin"),)
        return Listing([Sample(part, part, 0, files=file) for part in ("train", "test")], "a")

    def load(self, sample):
        return evbench.Example(evbench.read(sample.files[0])[: int(self.mask.read_text())])


def test_a_file_that_is_a_parameter_counts_by_its_content(tmp_path):
    write_bin(tmp_path / "events.bin", *columns(0, 8, 6))
    prints = set()
    for kept in (3, 10):
        (tmp_path / "mask").write_text(str(kept))
        division = DataSource(Masked(root=tmp_path, mask=tmp_path / "mask")).divide()
        assert len(division.open().test[0].events) == kept
        prints.add(division.fingerprint)
    assert len(prints) == 2


@pytest.mark.parametrize(
    ("sample", "message"),
    [
        (Sample("a", label=0, group=0), "group must be a str, not 0"),
        (Sample(3, label=0), "id must be a str, not 3"),
        (Sample("a", label="cat"), "has label 'cat'; give its place"),
    ],
)
def test_a_sample_of_the_wrong_types_is_refused(sample, message, monkeypatch):
    monkeypatch.setattr(Toy, "listing", lambda self: Listing([sample], ["cat"]))
    with pytest.raises(evbench.DataError, match=message):
        DataSource(Toy())


def test_a_recording_is_known_again_without_its_annotation(tmp_path):
    boxed = source("ncaltech101", root=write_ncaltech101(tmp_path / "boxed"))
    bare = write_ncaltech101(tmp_path / "bare", boxes=False)
    splits = boxed.divide(test_on=source("ncaltech101", root=bare, split_seed=1)).open()
    assert not {*ids(splits.test)} & {*ids(splits.train), *ids(splits.validation)}


def test_a_training_part_alone_cannot_be_tested_on(tmp_path):
    root = write_nmnist(tmp_path / "other")
    shutil.rmtree(next(root.rglob("Test")))
    with pytest.raises(evbench.DataError, match="cannot be tested on"):
        source("nmnist", root=write_nmnist(tmp_path / "own")).divide(
            test_on=source("nmnist", root=root)
        )


def test_a_class_whose_name_is_not_utf8_is_refused_before_training(tmp_path):
    with pytest.raises(evbench.DataError, match="is not UTF-8; rename"):
        source("folder", root=write_folder(tmp_path, classes=("caf\udce9", "dog")))
