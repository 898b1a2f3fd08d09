import tomllib

import pytest

from evbench import UsageError
from evbench.testing.scaffold import write_package


@pytest.mark.parametrize(
    "name", ["", "../up", "a/b", "Upper", "9lives", "a b", "a\n", "a--b", 'a"', "é", "a" * 41]
)
def test_an_unusable_name_writes_nothing(name, tmp_path):
    with pytest.raises(UsageError, match="cannot name a plugin"):
        write_package(name, tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["voxel", "floor", "plugins"])
def test_a_taken_name_is_refused(name, tmp_path):
    with pytest.raises(UsageError, match="is taken"):
        write_package(name, tmp_path)


def test_nothing_is_overwritten(tmp_path):
    readme = write_package("mine", tmp_path) / "README.md"
    readme.write_text("edited")
    with pytest.raises(UsageError, match="already exists"):
        write_package("mine", tmp_path)
    assert readme.read_text() == "edited"


@pytest.mark.parametrize("name", ["none", "class", "my_rep-2", "annotated"])
def test_awkward_names_give_valid_code_that_asks_pip_for_nothing(name, tmp_path):
    folder = write_package(name, tmp_path)
    for file in folder.rglob("*.py"):
        compile(file.read_text(), file, "exec")
    project = tomllib.loads((folder / "pyproject.toml").read_text())["project"]
    assert project["dependencies"] == []
    assert list(project["entry-points"]["evbench"]) == [name]
