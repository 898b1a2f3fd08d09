import subprocess
import sys

import pytest

from tests.runner.executors.stage import TRAINING, Stage, outcomes


@pytest.fixture
def stage(tmp_path, monkeypatch):
    """An empty folder with the probe plugins. Its own cache keeps its locks from other tests."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("EVBENCH_CACHE", str(tmp_path / "cache"))
    stage = Stage(tmp_path)
    yield stage
    for command in stage.commands:
        command.kill()
        command.wait()


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory):
    """The outcomes of the real training sweep, run serially on one thread."""
    folder = tmp_path_factory.mktemp("undisturbed")
    command = [sys.executable, "-m", "evbench", *TRAINING, "--threads", "1", "--out", folder]
    subprocess.run(command, check=True, capture_output=True)
    return outcomes(folder)
