"""A plugin's git repository, whose kernels can be slowed or broken from one commit to the next."""

import os
import subprocess

PROJECT = """
[project]
name = "evbench-gated"
version = "1"
entry-points.evbench.gated = "gated"
"""
HOOKS = """
import evbench

@evbench.hookimpl
def evbench_representations():
    return {"steady": "gated.steady:Steady", "edited": "gated.edited:Edited"}
"""
STEADY = """
import evbench

class Steady(evbench.Fold):
    def channel_names(self):
        return "0", "1", "2", "3", "4"

    @staticmethod
    def update(cell, event, k):
        cell[min(int(5 * event.tau), 4)] += event.p
"""
EDITED = """
from gated.steady import Steady

class Edited(Steady):
    def encode_into(self, events, out):
        for _ in range({passes}):
            super().encode_into(events, out)
        if {broken}:
            out[:] = out.sum(axis=0)
"""


def git(folder, *arguments):
    settings = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
    subprocess.run(
        ["git", *settings, *arguments], cwd=folder, env=environment, check=True, capture_output=True
    )


def write(folder, passes=10, broken=False):
    """`edited` does the work of `steady` `passes` times over; broken, it forgets time."""
    package = folder / "src" / "gated"
    package.mkdir(parents=True, exist_ok=True)
    (folder / "pyproject.toml").write_text(PROJECT)
    (package / "__init__.py").write_text(HOOKS)
    (package / "steady.py").write_text(STEADY)
    (package / "edited.py").write_text(EDITED.format(passes=passes, broken=broken))


def commit(folder, tag, **kernel):
    write(folder, **kernel)
    git(folder, "init")
    git(folder, "add", "src", "pyproject.toml")
    git(folder, "commit", "--allow-empty", "-m", tag)
    git(folder, "tag", tag)
