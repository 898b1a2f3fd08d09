import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).parent.parent

# One cache for the whole test run and its subprocesses, apart from the user's own.
os.environ["EVBENCH_CACHE"] = str(ROOT / ".pytest_cache" / "evbench")
# Workers already fill the cores, and spinning thread pools would fight each other.
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ["OMP_NUM_THREADS"] = "1"

settings.register_profile("quick", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def _seeded_torch():
    """Random inputs and initial weights are the same in every run, whichever test came before."""
    if torch := sys.modules.get("torch"):
        torch.manual_seed(0)


@pytest.fixture(scope="session")
def shared():
    """The folder of real recordings and right answers, which is not part of the repository."""
    folder = ROOT.parent / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs the real recordings in ../shared")
    return folder


@pytest.fixture
def cli(tmp_path):
    """Run the `evbench` command in an empty folder, and check its exit status."""

    def run(*arguments, status=0, **options):
        result = subprocess.run(
            [sys.executable, "-m", "evbench", *map(str, arguments)],
            **{"cwd": tmp_path, "capture_output": True, "text": True, **options},
        )
        assert result.returncode == status, result.stdout + result.stderr
        return result

    return run
