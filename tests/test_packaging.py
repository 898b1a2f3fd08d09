import shlex
import shutil
import subprocess

import pytest

from tests.conftest import ROOT
from tests.documents import Sandbox

SOURCES = ("evbench", "plugins", "pyproject.toml", "README.md", "LICENSE", ".gitignore")
WHERE = "import evbench, evbench_plugins; print(evbench.__file__, evbench_plugins.__file__)"


@pytest.fixture
def repository(tmp_path):
    folder = tmp_path / "repository"
    folder.mkdir()
    for name in SOURCES:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, folder / name)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init", "-q"], ["add", "."], [*author, "commit", "-qm", "Everything"]):
        subprocess.run(["git", *command], cwd=folder, check=True)
    return folder


def test_an_install_from_git_runs_outside_the_checkout(tmp_path, repository):
    """pip builds a wheel on the way, so this also shows that the wheel holds all that is needed."""
    sandbox = Sandbox(tmp_path / "user")
    sandbox.run(f"pip install -q --no-deps -I {shlex.quote(f'git+{repository.as_uri()}')}")
    shutil.rmtree(repository)
    for file in sandbox.run(WHERE, "python").stdout.split():
        assert file.startswith(str(tmp_path / "user"))
    command = "evbench run quick -d sim-shapes:train=18:test=9 -r evrepsl -b eff:width=2 --epochs 1"
    tables = sandbox.run(command).stdout
    assert "accuracy" in tables
    assert "repgen-sim.safetensors" in tables
