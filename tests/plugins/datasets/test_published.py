"""The published classification datasets, in their authors' layouts."""

import os
import shutil

import numpy as np
import pytest

import evbench
from evbench import Events
from tests import layouts
from tests.data.toys import by_id, opened, source
from tests.layouts import columns

WRITERS = {
    "nmnist": layouts.write_nmnist,
    "ncars": layouts.write_ncars,
    "ncaltech101": layouts.write_ncaltech101,
    "cifar10-dvs": layouts.write_cifar10_dvs,
    "asl-dvs": layouts.write_asl_dvs,
    "dvs-gesture": layouts.write_dvs_gesture,
}


@pytest.mark.parametrize(
    ("name", "sample", "label", "written", "size"),
    [
        ("nmnist", "Test/3/00014.bin", "3", ([1, 3, 1], 34, 34, 3, 10, 200, 300_000), (34, 34)),
        (
            "ncars",
            "n-cars_train/cars/obj_000005_td.dat",
            "cars",
            ([1, 5], 100, 45, 1, 2),
            (120, 100),
        ),
        (
            "cifar10-dvs",
            "cat/cifar10_cat_2.aedat",
            "cat",
            ([3, 2], 128, 128, 3, 10, 200, 1_200_000),
            (128, 128),
        ),
        ("asl-dvs", "k/k_0002.mat", "k", ([9, 2], 240, 180, 9, 24), (240, 180)),
    ],
)
def test_a_file_gives_the_events_that_were_written(tmp_path, name, sample, label, written, size):
    data = source(name, root=WRITERS[name](tmp_path))
    assert by_id(data.divide().open())[sample].events == Events(*columns(*written), *size)
    (listed,) = (entry for entry in data.listing.samples if entry.id == sample)
    assert data.listing.classes[listed.label] == label
    assert {entry.label for entry in data.listing.samples} == set(range(len(data.listing.classes)))
    assert data.listing.subset


@pytest.mark.parametrize("name", WRITERS)
def test_clutter_nesting_case_and_directory_order_change_nothing(tmp_path, name, monkeypatch):
    clean = source(name, root=WRITERS[name](tmp_path / "clean")).divide()
    messy = WRITERS[name](tmp_path / "test" / "Downloads")
    for path in list(messy.rglob("*")):
        if path.is_dir():
            for clutter in (".DS_Store", "README.txt", "Thumbs.db"):
                (path / clutter).write_text("not events")
        else:
            path.with_name(f"._{path.name}").write_text("not events")
            path.rename(path.with_suffix(path.suffix.upper()))
    shutil.copytree(messy, tmp_path / "test" / "__MACOSX")
    listdir = os.listdir
    monkeypatch.setattr(os, "listdir", lambda folder: sorted(listdir(folder), reverse=True))
    division = source(name, root=tmp_path / "test").divide()
    assert division.fingerprint == clean.fingerprint
    assert len(division.open().test) == clean.sizes["test"]


@pytest.mark.parametrize("name", WRITERS)
def test_a_folder_of_something_else_gets_the_expected_layout(tmp_path, name):
    with pytest.raises(evbench.MissingDataError, match=f"{tmp_path}.*expected"):
        source(name, root=tmp_path)


@pytest.mark.parametrize("name", ["ncars", "asl-dvs", "dvs-gesture"])
def test_a_gated_dataset_says_where_it_is(name):
    with pytest.raises(evbench.MissingDataError, match=r"https://.*root=PATH"):
        source(name)


def test_a_subset_without_a_class_keeps_the_published_labels(tmp_path):
    shutil.rmtree(layouts.write_nmnist(tmp_path) / "Train/0")
    assert opened("nmnist", root=tmp_path).train.samples[0].label == 1


def test_recordings_in_an_unknown_class_are_refused(tmp_path):
    (layouts.write_ncars(tmp_path) / "n-cars_test/cars").rename(tmp_path / "n-cars_test/car")
    with pytest.raises(evbench.DataError, match=r"n-cars_test/car: .*\(background, cars\)"):
        source("ncars", root=tmp_path)


def test_ncars_takes_both_names_for_its_folders(tmp_path):
    roots = layouts.write_ncars(tmp_path / "a"), tmp_path / "b"
    layouts.write_ncars(roots[1], names=("train", "test"))
    assert len({source("ncars", root=root).divide().fingerprint for root in roots}) == 1


def test_asl_dvs_is_read_from_its_zip_of_zips(tmp_path):
    original = layouts.write_asl_dvs(tmp_path / "original", each=2)
    for letter in layouts.LETTERS:
        shutil.make_archive(tmp_path / "outer" / f"Yin Bi - {letter}", "zip", original, letter)
    archive = shutil.make_archive(tmp_path / "ICCV2019_DVS_dataset", "zip", tmp_path / "outer")
    roots = original, archive, tmp_path / "outer"
    assert len({source("asl-dvs", root=root).divide().fingerprint for root in roots}) == 1


@pytest.mark.parametrize("inner", ["", "Caltech101"])
def test_ncaltech101_boxes_lie_on_their_events(tmp_path, inner):
    examples = by_id(opened("ncaltech101", root=layouts.write_ncaltech101(tmp_path) / inner))
    example = examples["accordion/image_0003.bin"]
    left, top, right, bottom = example.targets["box"]
    assert (left, top, right, bottom) == layouts.caltech_box(2, 3)
    assert left <= example.events.x.min() < example.events.x.max() < right
    assert (example.events.width, example.events.height) == (240, 180)
    assert np.isnan(examples["BACKGROUND_Google/image_0003.bin"].targets["box"]).all()


def test_ncaltech101_boxes_that_are_outside_missing_or_cut(tmp_path):
    folder = layouts.write_ncaltech101(tmp_path) / "Caltech101_annotations/accordion"
    layouts.write_annotation(folder / "annotation_0001.bin", -3, -1, 250, 90)
    (folder / "annotation_0002.bin").unlink()
    division = source("ncaltech101", root=tmp_path).divide()
    examples = by_id(division.open())
    assert examples["accordion/image_0001.bin"].targets["box"].tolist() == [0, 0, 240, 90]
    assert np.isnan(examples["accordion/image_0002.bin"].targets["box"]).all()
    assert division.left_out == {"boxes without an annotation file": 1}
    (folder / "annotation_0002.bin").write_bytes(b"\2\0\5\0\1")
    with pytest.raises(evbench.DataError, match=r"annotation_0002\.bin: this is cut short"):
        opened("ncaltech101", root=tmp_path)


def test_ncaltech101_classifies_without_annotations(tmp_path):
    splits = opened("ncaltech101", root=layouts.write_ncaltech101(tmp_path, boxes=False))
    assert (tuple(splits.classes), len(splits.test)) == (layouts.CALTECH_CLASSES, 6)


@pytest.mark.parametrize(("name", "train", "test"), [("nmnist", 1000, 100), ("ncars", 1000, 500)])
def test_real_recordings(shared, name, train, test):
    splits = source(name, root=shared / "data" / name).divide(validation_share=0).open()
    assert (len(splits.train), len(splits.test)) == (train, test)
    for sample, example in zip(splits.test.samples, splits.test, strict=True):
        assert splits.classes[sample.label] == sample.files[0].split(os.sep)[-2]
        assert all(
            map(np.array_equal, example.events.columns, evbench.read(sample.files[0]).columns)
        )
