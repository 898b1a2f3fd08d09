import os
import sys
import time
from importlib import import_module, reload

import pytest

import evbench
from evbench import helper_modules
from evbench.contracts.identity import code_digest

EVENTS = evbench.Events([0], [0], [0], [1])
AT_THE_TOP = """
import numpy as np
from {helper} import GAIN
from lab_base import Base

class Mine(Base):
    def encode(self, events): return np.full((1, 1, 1), GAIN)
"""
IN_A_FUNCTION = """
import numpy as np
from lab_base import Base

class Mine(Base):
    def encode(self, events):
        from {helper} import GAIN
        return np.full((1, 1, 1), GAIN)
"""
BASE = """
import evbench

class Base(evbench.Representation):
    def channel_names(self): return ["{name}"]
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Writes a folder with a plugin and its helpers, or edits them, and loads the plugin."""
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(helper_modules, "_homes", {})
    monkeypatch.setattr(helper_modules, "_imported_late", set())

    def write_and_load(name, gain, plugin=AT_THE_TOP, helper="lab_utils"):
        file = tmp_path / name / f"{helper.replace('.', '/')}.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"GAIN = {gain}\n")
        (tmp_path / name / "lab_base.py").write_text(BASE.format(name=name))
        (tmp_path / name / "mine.py").write_text(plugin.format(helper=helper))
        return evbench.representation(f"{tmp_path / name}/mine.py:Mine")

    yield write_and_load
    for name in [name for name in sys.modules if name.startswith("lab_")]:
        del sys.modules[name]


@pytest.mark.parametrize("helper", ["lab_utils", "lab_package.utils"])
def test_each_folder_keeps_its_own_helpers_and_its_own_key(project, helper):
    first = project("a", 1, helper=helper)
    alone = code_digest(type(first))
    second = project("b", 2, helper=helper)
    assert [first(EVENTS).item(), second(EVENTS).item()] == [1, 2]
    assert [first.output_channels, second.output_channels] == [("a",), ("b",)]
    assert code_digest(type(first)) == alone != code_digest(type(second))


@pytest.mark.parametrize("plugin", [AT_THE_TOP, IN_A_FUNCTION], ids=["top", "function"])
def test_a_helper_that_is_edited_while_python_runs_is_read_again(project, plugin):
    before = project("a", 1, plugin)
    key, gain = code_digest(type(before)), before(EVENTS).item()
    after = project("a", 2, plugin)
    assert (gain, after(EVENTS).item()) == (1, 2)
    assert code_digest(type(after)) != key
    undone = project("a", 1, plugin)
    assert (undone(EVENTS).item(), code_digest(type(undone))) == (1, key)


def test_an_instance_keeps_the_key_of_the_code_that_it_runs(project):
    held = project("a", 1)
    assert code_digest(type(project("a", 2))) != code_digest(type(held))


def test_the_package_of_a_dotted_import_is_part_of_the_key(project, tmp_path):
    keys = set()
    (tmp_path / "a" / "lab_package").mkdir(parents=True)
    for scale in (1, 5):
        (tmp_path / "a" / "lab_package" / "__init__.py").write_text(f"SCALE = {scale}\n")
        plugin = project("a", 1, "import lab_package.utils" + AT_THE_TOP, "lab_package.utils")
        keys.add(code_digest(type(plugin)))
    assert len(keys) == 2


@pytest.mark.parametrize("hashed_before", [False, True])
@pytest.mark.parametrize("reloaded", [[], ["lab_mine"], ["lab_utils"], ["lab_utils", "lab_mine"]])
def test_an_imported_plugin_takes_the_key_of_an_edit_only_once_it_runs_it(
    tmp_path, monkeypatch, project, hashed_before, reloaded
):
    def imported():
        plugin = sys.modules["lab_mine"].Mine()
        return plugin(EVENTS).item(), code_digest(type(plugin))

    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "lab_base.py").write_text(BASE.format(name="gain"))
    (tmp_path / "lab_mine.py").write_text(AT_THE_TOP.format(helper="lab_utils"))
    (tmp_path / "lab_utils.py").write_text("GAIN = 1\n")
    import_module("lab_mine")
    if hashed_before:
        imported()
    time.sleep(0.02)  # a file's clock is coarse
    (tmp_path / "lab_utils.py").write_text("GAIN = 22\n")
    for name in reloaded:
        reload(sys.modules[name])
    gain, key = imported()
    for name in ("lab_mine", "lab_utils", "lab_base"):
        del sys.modules[name]
    import_module("lab_mine")
    assert (key == imported()[1]) == (gain == 22)


def test_a_module_that_the_user_imported_is_not_taken_over(project, tmp_path, monkeypatch):
    (tmp_path / "lab_utils.py").write_text("GAIN = 7\n")
    monkeypatch.syspath_prepend(tmp_path)
    import_module("lab_utils")
    with pytest.raises(evbench.UsageError, match="which is in use"):
        project("b", 2)


def test_a_name_that_a_function_imports_cannot_serve_two_folders(project):
    first = project("a", 1, IN_A_FUNCTION)
    with pytest.raises(evbench.UsageError, match="each hold a module named lab_utils"):
        project("b", 2)
    assert first(EVENTS).item() == 1


@pytest.mark.parametrize("edited", [False, True])
def test_the_users_own_import_of_a_helper_is_shared_unless_it_may_be_stale(
    project, tmp_path, edited
):
    file = tmp_path / "shared" / "lab_shared.py"
    file.parent.mkdir()
    file.write_text("VALUE = 1\n")
    if not edited:
        os.utime(file, (0, 0))
    sys.path.append(str(file.parent))
    theirs = import_module("lab_shared")
    project("shared", 1, "import lab_shared" + AT_THE_TOP)
    assert (sys.modules["lab_shared"] is theirs) != edited


def test_a_file_beside_a_plugin_does_not_shadow_an_installed_module(project, tmp_path):
    (tmp_path / "a").mkdir()
    for name in ("numpy", "json"):
        (tmp_path / "a" / f"{name}.py").write_text("raise SystemExit\n")
    assert project("a", 3, "import json" + AT_THE_TOP)(EVENTS).item() == 3
