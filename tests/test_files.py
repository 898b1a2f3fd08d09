import errno
import os
from pathlib import Path

import pytest

from evbench.files import atomic, write_atomically


@pytest.mark.parametrize("number", [errno.EACCES, errno.EROFS, errno.ENOSPC])
def test_a_refused_write_names_the_target(tmp_path, monkeypatch, number):
    # Permissions do not bind root. A read-only mount refuses even to unlink what is not there.
    def refuse(path, *arguments, **options):
        raise OSError(number, os.strerror(number), str(path))

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", refuse)
        patch.setattr(Path, "unlink", refuse)
        with pytest.raises(OSError, match=r"report\.html'$") as caught:
            write_atomically(tmp_path / "report.html", b"")
    assert caught.value.errno == number


def test_a_folder_in_the_way_is_named_and_no_draft_is_left(tmp_path):
    (target := tmp_path / "report.html").mkdir()
    with pytest.raises(IsADirectoryError) as caught:
        write_atomically(target, b"")
    assert ".draft" not in str(caught.value)
    assert caught.value.filename == str(target)
    assert list(tmp_path.iterdir()) == [target]


def test_a_file_within_a_folder_is_named_as_it_would_have_been(tmp_path):
    with pytest.raises(FileNotFoundError) as caught, atomic(tmp_path / "lists") as draft:
        (draft / "train.txt").touch()
    assert caught.value.filename == str(tmp_path / "lists/train.txt")


def test_an_error_about_another_file_keeps_its_name(tmp_path):
    with pytest.raises(FileNotFoundError, match="source"), atomic(tmp_path / "copy") as draft:
        draft.write_bytes((tmp_path / "source").read_bytes())
