from tests.data.toys import source
from tests.layouts import write_folder, write_nmnist, write_scenes


def test_check_describes_a_sound_dataset(cli, tmp_path):
    write_folder(tmp_path / "data", classes=["[bold]cat", "dog"])
    output = cli("data", "check", "folder:root=data").stdout
    assert "[bold]cat 8 2" in " ".join(output.split())
    for words in ("random 4+1, seed 0", "Sensor: 32×24", "200 / 200 / 200", "No leak found"):
        assert words in output


def test_check_lists_every_unreadable_file_and_the_leak(cli, tmp_path):
    write_scenes(tmp_path / "data")
    (tmp_path / "data/class0/3.bin").write_bytes(b"")
    (tmp_path / "data/class1/5.bin").write_bytes(b"cut")
    output = cli("data", "check", "folder:root=data", status=1).stdout
    for words in ("Unreadable samples: 2", "class0/3.bin", "class1/5.bin", "This split leaks"):
        assert words in output


def test_an_exported_split_names_the_original_files_and_reads_back(cli, tmp_path):
    root, lists = write_nmnist(tmp_path / "data"), tmp_path / "lists"
    arguments = "data", "split", "nmnist:root=data:split=random:shares=4+1+1", "-o", "lists"
    cli(*arguments)
    names = [name for file in lists.iterdir() for name in file.read_text().splitlines()]
    assert sorted(root / name for name in names) == sorted(root.rglob("*.bin"))
    drawn = source("nmnist", root=root, split="random", shares=(4, 1, 1)).divide()
    assert source("nmnist", root=root, split=lists).divide().fingerprint == drawn.fingerprint
    assert "already holds something" in cli(*arguments, status=2).stderr


def test_fetch_says_where_to_get_a_gated_dataset(cli):
    error = cli("data", "fetch", "ncars", status=2).stderr
    assert "prophesee.ai" in error
    assert "root=PATH" in error


def test_check_words_a_count_of_one_like_any_other(cli, tmp_path):
    write_folder(tmp_path / "data", classes=["cat", "dog"])
    (tmp_path / "data/stray.npy").write_bytes(b"")
    output = cli("data", "check", "folder:root=data").stdout
    assert "Left out, files that are not recordings of a class: 1\n" in output
