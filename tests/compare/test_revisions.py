"""Each side runs its own revision, and the user's repository stays as it is."""

import shutil
import subprocess
import sys

import pytest

from evbench import UsageError
from evbench.compare.checkout import Checkout
from evbench.compare.findings import Rules, compare
from evbench.compare.revisions import measure
from evbench.compare.worker import Request
from tests.compare.repository import commit, git, write
from tests.conftest import ROOT
from tests.documents import Sandbox

RULES = Rules(0.1, 0.02)
PROBE = f"{ROOT}/examples/evbench-example/src/evbench_example/task.py:NearestMean"
BARS = f"{ROOT}/examples/evbench-example/src/evbench_example/dataset.py:Bars"


@pytest.fixture
def repository(tmp_path, monkeypatch):
    folder = tmp_path / "my plugin"
    commit(folder, "base", passes=1)
    monkeypatch.chdir(folder)
    return folder


def snapshot(folder):
    return {f: (f.stat().st_mtime_ns, f.is_file() and f.read_bytes()) for f in folder.rglob("*")}


def test_the_guide_runs(tmp_path):
    sandbox = Sandbox(tmp_path)
    commit(sandbox.folder, "slow", passes=30)
    commit(sandbox.folder, "fast", passes=1)
    revisions, folders = sandbox.follow(ROOT / "docs" / "ci.md")
    lines = [line.split()[:2] for line in revisions.splitlines()]
    assert ["edited", "latency_ms"] in lines
    assert ["steady", "events_per_s"] in lines
    assert "| voxel | latency_ms |" in folders


def test_a_broken_kernel_is_caught_though_the_working_tree_is_importable(repository, monkeypatch):
    write(repository, passes=1, broken=True)
    (repository / "gate.toml").write_text(
        f'representations = ["edited"]\n[[run]]\ntasks = ["{PROBE}"]\ndatasets = ["{BARS}"]\n'
    )
    git(repository, "add", "src")
    monkeypatch.setenv("PYTHONPATH", str(repository / "src"))
    before = snapshot(repository)
    (finding,) = compare(*measure(["base", "."], Request("gate.toml", {}, [], "cpu"), RULES), RULES)
    assert finding.verdict == "regression"
    assert finding.values[0] == 1
    assert snapshot(repository) == before


def test_a_suite_that_runs_none_of_the_code_is_refused(repository):
    request = Request("ci", {"representations": ["voxel"]}, [], "cpu")
    with pytest.raises(UsageError, match="runs no code from"):
        measure(["HEAD", "HEAD"], request, RULES)


def test_code_from_elsewhere_is_refused(repository, tmp_path):
    (repository / "untracked.py").touch()
    checkout = Checkout("base", tmp_path / "side")
    own = {"gated": str(checkout.tree / "src/gated/__init__.py"), "pytest": pytest.__file__}
    checkout.refuse_strays(own, checkout.modules)
    for module in (
        {"untracked": str(checkout.tree / "untracked.py")},
        {"gated.a": "/installed.py"},
    ):
        with pytest.raises(UsageError, match="not part of that revision"):
            checkout.refuse_strays(module, checkout.modules)


@pytest.mark.parametrize("revision", ["HEAD", "."])
def test_a_committed_link_reaches_its_data(revision, repository, tmp_path):
    (tmp_path / "recordings").mkdir()
    (repository / "data").symlink_to(tmp_path / "recordings")
    git(repository, "add", "data")
    git(repository, "commit", "-m", "link")
    assert (Checkout(revision, tmp_path / "side").tree / "data").samefile(tmp_path / "recordings")


@pytest.mark.parametrize("revision", ["absent", "--all", "HEAD~9", ""])
def test_an_unknown_revision_is_named(revision, repository, tmp_path):
    with pytest.raises(UsageError, match="has no revision"):
        Checkout(revision, tmp_path / "side")


def test_a_revision_of_evbench_replaces_the_installed_one(tmp_path, monkeypatch):
    folder = tmp_path / "evbench"
    for name in ("evbench", "plugins", "examples"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "pyproject.toml", folder)
    for command in (["init"], ["add", "."], ["commit", "-m", "copy"]):
        git(folder, *command)
    monkeypatch.chdir(folder)
    checkout = Checkout("HEAD", tmp_path / "side")
    assert [package.name for package in checkout.packages] == ["evbench"]
    code = "import evbench, evbench_plugins; print(evbench.__file__, evbench_plugins.__file__)"
    files = subprocess.check_output([sys.executable, "-Pc", code], env=checkout.environment())
    assert files.decode().count(str(checkout.tree)) == 2


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_the_workflow_is_valid():
    command = ["actionlint", ROOT / "examples" / "github-workflow.yml"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
