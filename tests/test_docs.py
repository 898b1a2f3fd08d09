import re
import shutil
from pathlib import Path

import pytest

from tests.conftest import ROOT
from tests.documents import Sandbox
from tests.layouts import write_folder
from tests.test_packaging import SOURCES

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_every_command_and_code_block_of_the_readme_runs(tmp_path):
    sandbox = Sandbox(tmp_path, prefix="work/.venv")
    clone = sandbox.folder
    for name in (*SOURCES, "Makefile"):
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, clone / name)
    # The clone's tests stand in for these, which would otherwise start themselves for ever.
    (clone / "tests").mkdir()
    shutil.copy(ROOT / "tests" / "test_events.py", clone / "tests")
    write_folder(clone / "recordings")
    with_make, with_pip, own, recordings, _ = sandbox.follow(ROOT / "README.md")
    for printed in (with_make, with_pip):
        assert re.search(r"accuracy.*latency_ms.* passed", printed, re.DOTALL)
    assert "mine.py:Mine" in own
    assert r"\toprule" in (clone / "table.tex").read_text("utf-8")
    assert "latency_ms" in recordings


def test_the_python_page_runs(tmp_path):
    assert "voxel" in Sandbox(tmp_path).follow(ROOT / "docs" / "python.md")[-1]


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = Path(page.parent, file) if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"
