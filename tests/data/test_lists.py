import pytest

import evbench
from tests.data.toys import Toy, ids, opened, source
from tests.layouts import write_folder, write_ncars

TRAIN = [f"{name}/clip{number}.bin" for name in ("cat", "dog") for number in range(4)]
TEST = ["cat/clip7.bin", "dog/clip9.bin"]


@pytest.fixture
def divide(tmp_path):
    root = write_folder(tmp_path / "data")
    (tmp_path / "mine").mkdir()

    def run(**lists):
        for side, text in ({"train": "\n".join(TRAIN)} | lists).items():
            content = text if isinstance(text, bytes) else text.encode()
            (tmp_path / "mine" / f"{side}.txt").write_bytes(content)
        return source("folder", root=root, split=tmp_path / "mine").divide(validation_share=0)

    return run


@pytest.mark.parametrize(
    "text",
    [
        "cat/clip7.bin\ndog/clip9.bin\n",
        "\ufeffdog/clip9.bin\r\n\r\n  cat/clip7.bin \r\n",
        "cat/clip7.bin\rdog/clip9.bin\rdog/clip9.bin",
        "# chosen in May\ncat\\clip7.bin\n./dog//clip9.bin",
        "/home/someone/data/cat/clip7.bin\nC:\\My Data\\dog\\clip9.bin",
        'file,label\n"cat/clip7.bin",0\ndog/clip9.bin;dog\n,\n',
        "cat/clip7.bin 0\ndog/clip9.bin\t1",
        "cat/clip7\ndog/clip9",
    ],
)
def test_lists_are_read_as_people_save_them(divide, text):
    division = divide(test=text)
    assert division.name == "mine"
    assert division.left_out == {"samples outside the split": 10}
    assert (ids(division.open().train), ids(division.open().test)) == (TRAIN, TEST)
    assert division.fingerprint == divide(test="\n".join(TEST)).fingerprint


def test_a_validation_list_is_used(divide):
    assert ids(divide(test=TEST[0], Val=TEST[1]).open().validation) == [TEST[1]]


@pytest.mark.parametrize(
    ("lists", "message"),
    [
        ({}, "test.txt is missing"),
        ({"test": "\n"}, "names no sample"),
        ({"test": "cat/clip0.bin"}, "cat/clip0.bin is also in"),
        (
            {"test": "cat/clip7.bin\ncat/clip70.bin"},
            "line 2: the dataset has no sample 'cat/clip70",
        ),
        ({"test": "clip7.bin"}, "could be cat/clip7.bin or dog/clip7.bin"),
        ({"test": "cat/clip7.bin,dog/clip9.bin"}, "more than one sample"),
        ({"test": "cat/clip7.bin".encode("utf-16")}, "save it as UTF-8"),
        ({"test": TEST[0], "testing": TEST[1]}, "both test.txt and testing.txt"),
    ],
)
def test_doubtful_lists_are_refused(divide, lists, message):
    with pytest.raises(evbench.DataError, match=message):
        divide(**lists)


def test_lists_may_not_part_a_group(tmp_path):
    (tmp_path / "train.txt").write_text("0/0")
    (tmp_path / "test.txt").write_text("0/1")
    with pytest.raises(evbench.DataError, match="0/0 belongs with 0/1"):
        source(Toy(group_size=2, split=tmp_path)).divide()


def test_lists_may_use_the_folder_names_on_disk(tmp_path):
    root = write_ncars(tmp_path / "data", names=("train", "test"))
    (tmp_path / "train.txt").write_text("train/cars/obj_000004_td.dat")
    (tmp_path / "test.txt").write_text(f"{root}/test/cars/obj_000001_td.dat")
    test = opened("ncars", root=root, split=tmp_path).test
    assert ids(test) == ["n-cars_test/cars/obj_000001_td.dat"]


def test_a_misspelt_rule_is_not_taken_for_a_folder():
    with pytest.raises(evbench.UsageError, match="give official, random, or a folder"):
        source(Toy(split="randon")).divide()
