"""Faulty plugin packages, installed beside the built-in ones."""

import os

import pytest

HOOK = "import evbench\n@evbench.hookimpl\ndef evbench_{}s():\n    return {}\n"
PACKAGES = {
    "crashing": "import a_module_that_is_not_there",
    "exiting": "raise SystemExit(3)",
    "halfway": HOOK.format("representation", {"half": "a:B"}) + HOOK.format("task", "1 / 0"),
    "misspelt": HOOK.format("representaton", {}),
    "lazy": HOOK.format("representation", {"late": "lazy_missing:Late"}),
    "claiming": HOOK.format("representation", {"voxel": "a:B", "floor": "a:C", "x:y": "a:D"}),
    "sound": HOOK.format("dataset", {"more": "evbench_plugins.datasets.sim_shapes:SimShapes"}),
}


@pytest.fixture
def beside(tmp_path, cli):
    for name, code in PACKAGES.items():
        (tmp_path / f"{name}.py").write_text(code)
        info = tmp_path / f"{name}-1.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[evbench]\n{name} = {name}\n")
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "COLUMNS": "300"}
    return lambda *arguments, **options: cli(*arguments, env=environment, **options)


def test_faults_are_named_and_the_rest_works(beside):
    result = beside("list")
    for package in ("crashing", "exiting", "halfway", "misspelt"):
        assert f"plugin package {package} failed to load" in result.stderr
    assert "'voxel' is claimed by both evbench and claiming" in result.stderr
    assert "claiming cannot give a representation the name 'floor'" in result.stderr
    names = {line.split()[0] for line in result.stdout.splitlines() if line.strip()}
    assert {"voxel", "more", "late"} <= names
    assert not {"half", "floor", "x:y"} & names
    assert "bins" in beside("list", "representation", "voxel").stdout


def test_a_plugin_that_fails_on_use_names_its_package(beside):
    error = beside("list", "representation", "late", status=2).stderr
    assert "representation 'late' from lazy failed to import" in error


@pytest.mark.parametrize(
    ("name", "status", "words"),
    [
        ("crashing", 1, "a_module_that_is_not_there"),
        ("claiming", 1, "claimed by both"),
        ("lazy", 1, "failed to import"),
        ("sound", 0, "dataset more"),
        ("evrap", 2, "Did you mean evrep"),
        ("sound.py:evbench", 2, "is not a Representation, Backbone, Task or Dataset"),
    ],
)
def test_plugin_check(beside, name, status, words):
    result = beside("plugin", "check", name, status=status)
    assert words in (result.stderr if status == 2 else result.stdout)
