"""docs/plugins.md, the generated package and the example package, in a venv of their own."""

import re
import shutil

import pytest

from tests.conftest import ROOT
from tests.documents import Sandbox, blocks

GUIDE = ROOT / "docs" / "plugins.md"


@pytest.fixture(scope="module")
def followed(tmp_path_factory):
    sandbox = Sandbox(tmp_path_factory.mktemp("guide"))
    shutil.copytree(ROOT / "examples", sandbox.folder / "examples")
    return sandbox, sandbox.follow(GUIDE)


def test_the_guide_gives_what_it_promises(followed):
    sandbox, (package, files, example, checked, _) = followed
    assert re.search(r"^my-bins .*\d", package, re.MULTILINE)
    assert "latest.py:Latest" in files
    assert "fading.py:Fading:tau_ms=10" in files
    assert "with plain-cnn" in example
    assert len(re.findall(r"^mean-time +1\.000", example, re.MULTILINE)) == 2
    for plugin in (
        "representation mean-time",
        "backbone plain-cnn",
        "task nearest",
        "dataset bars",
    ):
        assert plugin in checked
    assert "2 passed" in sandbox.run("cd my-bins && pytest -q").stdout


def test_a_plugin_is_short():
    (_, _, commands), *others = blocks(GUIDE)
    lengths = {name: len(text.splitlines()) for _, name, text in others}
    assert len(commands.splitlines()) == 3
    assert lengths["latest.py"] <= 10
    assert lengths["fading.py"] <= 20
