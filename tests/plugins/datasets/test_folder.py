import shutil

import pytest

import evbench
from tests.data.toys import by_id, ids, opened, sides, source
from tests.layouts import columns, write_bin, write_csv, write_dat, write_folder


def division(root, **parameters):
    return source("folder", root=root, **parameters).divide()


def test_formats_mix_on_the_largest_sensor(tmp_path):
    write_folder(tmp_path)
    write_dat(tmp_path / "cat/day two/wide.dat", *columns(1, 50, 10))
    write_csv(tmp_path / "dog/tall.csv", *columns(2, 10, 40))
    examples = by_id(opened("folder", root=tmp_path, time_unit="us"))
    assert {(e.events.width, e.events.height) for e in examples.values()} == {(50, 40)}
    assert examples["dog/tall.csv"].events == evbench.Events(*columns(2, 10, 40), 50, 40)
    assert "cat/day two/wide.dat" in examples


def test_reader_options_are_passed_on(tmp_path):
    for number in range(2):
        (tmp_path / "a").mkdir(exist_ok=True)
        (tmp_path / f"a/{number}.txt").write_text(f"1 2 3 {number + 4}\n0 3 2 7\n")
    spec = "folder:columns=pyxt:time_unit=ms:width=9:height=8"
    events = by_id(opened(spec, root=tmp_path))["a/0.txt"].events
    assert events == evbench.Events([3, 2], [2, 3], [4000, 7000], [1, 0], 9, 8)


def test_a_file_outside_the_given_sensor_is_named(tmp_path):
    with pytest.raises(evbench.DataError, match=r"dog/clip0\.bin.*width of 20"):
        opened("folder", root=write_folder(tmp_path), width=20, height=24)


def test_a_messy_folder_is_the_same_data(tmp_path):
    clean = division(write_folder(tmp_path / "clean", classes=["café", "dog"]))
    messy = write_folder(tmp_path / "messy" / "export" / "v2", classes=["cafe\u0301", "dog"])
    for name in ("README.txt", ".DS_Store", "dog/._clip0.bin", "__MACOSX/dog/clip0.bin"):
        write_bin(messy / name, *columns(0, 99, 99))
    for name in ("labels.csv", "dog/preview.png", "docs/plan.pdf", "splits/train.txt"):
        write_bin(messy / name, *columns(0, 99, 99))
    (messy / "dog/clip1.bin").rename(messy / "dog/clip1.BIN")
    (messy / "dog/again").symlink_to(messy / "dog")
    found = division(tmp_path / "messy")
    assert found.fingerprint == clean.fingerprint
    assert found.left_out == {"files that are not recordings of a class": 3}


@pytest.mark.parametrize(
    ("names", "protocol", "sizes"),
    [
        (["train", "test"], "folders", [18, 2, 20]),
        (["Training", "VAL", "Testing/Testing"], "folders", [20, 20, 20]),
        (["cars_train", "carsTest"], "folders", [18, 2, 20]),
        (["trainset", "testset"], "folders", [18, 2, 20]),
        (["train", "val"], "folders, tested on val", [18, 2, 20]),
        (["train"], "random 4+1, seed 0", [14, 2, 4]),
    ],
)
def test_folders_can_give_the_split(tmp_path, names, protocol, sizes):
    for seed, name in enumerate(names):
        write_folder(tmp_path / name, seed=seed)
    found = division(tmp_path)
    assert (found.name, list(found.sizes.values())) == (protocol, sizes)
    assert found.open().classes == ["cat", "dog"]


def test_a_class_may_be_called_train(tmp_path):
    write_folder(tmp_path, classes=["bus", "test", "train"])
    assert opened("folder", root=tmp_path).classes == ["bus", "test", "train"]


def test_labels_agree_when_the_test_folder_lacks_a_class(tmp_path):
    write_folder(tmp_path / "train", classes=["ant", "cat", "dog"])
    write_folder(tmp_path / "test", classes=["dog"], seed=1)
    assert {sample.label for sample in opened("folder", root=tmp_path).test.samples} == {2}


@pytest.mark.parametrize(
    ("folders", "message"),
    [
        (["train/cat", "test/Cat"], "test/Cat: .* has no class of this name"),
        (["train/cat", "test/cat", "extra/cat"], "extra: it is neither train"),
        (["train/cat", "training/cat", "test/cat"], "both .* hold train data"),
        (["val/cat", "test/cat"], "no train folder"),
        (["cat/train", "cat/test", "dog/train", "dog/test"], "go above the classes"),
        (["cat", "dog/train", "dog/val"], "dog: train and test go above the classes"),
        (["train", "test"], "test: its recordings have no class"),
        (["train/cat", "train/dog", "test"], "test: its recordings have no class"),
        (["train/cat", "train/dog", "eval/cat", "eval/dog"], "call these two train and test"),
        (["."], "expected <class>/<recordings>"),
    ],
)
def test_doubtful_layouts_are_refused(tmp_path, folders, message):
    write_folder(tmp_path, classes=folders, each=2)
    with pytest.raises(evbench.DataError, match=message):
        division(tmp_path)


@pytest.mark.parametrize("seed", range(3))
def test_copies_and_exports_stay_with_their_original(tmp_path, seed):
    for file in list(write_folder(tmp_path).glob("*/*.bin")):
        shutil.copy(file, file.with_stem(f"copy of {file.stem}"))
        events = evbench.read(file)
        write_dat(file.with_suffix(".dat"), *(c.astype(int).clip(0) for c in events.columns))
    splits = opened("folder", root=tmp_path, split_seed=seed)
    assert sum(map(len, sides(splits))) == 60
    for side in sides(splits):
        originals = {name.replace("copy of ", "")[:-4] for name in ids(side)}
        assert len(side) == 3 * len(originals) > 0


def test_a_test_folder_copied_from_the_training_folder_is_refused(tmp_path):
    shutil.copytree(write_folder(tmp_path / "train"), tmp_path / "test")
    with pytest.raises(evbench.DataError, match="every training file is a copy"):
        division(tmp_path)


def test_root_is_required():
    with pytest.raises(evbench.MissingDataError, match="needs root=PATH"):
        source("folder")


def test_the_only_class_of_a_test_folder_is_no_wrapper(tmp_path):
    write_folder(tmp_path / "train")
    write_folder(tmp_path / "test", classes=["dog/monday"], seed=1)
    assert {sample.label for sample in opened("folder", root=tmp_path).test.samples} == {1}
