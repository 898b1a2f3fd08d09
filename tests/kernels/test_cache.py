import os
import subprocess
import sys
from collections import namedtuple
from types import ModuleType

import numpy as np
import pytest

from evbench.kernels import kernel
from evbench.kernels.fingerprint import fingerprint

FOLD = """
import evbench
import helpers

class Mine(evbench.Fold):
    def channel_names(self):
        return ["sum"]

    @staticmethod
    def update(cell, event, k):
        cell[0] += helpers.worth(event.p) + 10
"""
HELPERS = """
from evbench.kernels import kernel

GAIN = 1

@kernel
def worth(p):
    return GAIN * p
"""
USE = """
import sys
import evbench
from numba.core.event import install_recorder

with install_recorder("numba:compile") as compiles:
    image = evbench.representation("mine.py:Mine")(evbench.Events([0], [0], [0], [1]))
print(image.item(), "compiled" if compiles.buffer else "cached", "torch" in sys.modules)
"""


@pytest.fixture
def start(tmp_path):
    """Start a process that encodes with a fold in a loose file, on a cache of its own."""
    (tmp_path / "mine.py").write_text(FOLD)
    (tmp_path / "helpers.py").write_text(HELPERS)

    def start(**variables):
        env = os.environ | {"EVBENCH_CACHE": str(tmp_path / "cache")} | variables
        command = [sys.executable, "-B", "-c", USE]
        return subprocess.Popen(command, cwd=tmp_path, env=env, stdout=subprocess.PIPE, text=True)

    return start


def said(process):
    return process.communicate()[0].strip()


def test_a_later_process_neither_recompiles_nor_runs_stale_code(start, tmp_path):
    racing = [start(), start()]
    assert [said(process)[:4] for process in racing] == ["11.0", "11.0"]
    assert said(start()) == "11.0 cached False"
    (tmp_path / "helpers.py").write_text(HELPERS.replace("GAIN = 1", "GAIN = 2"))
    assert said(start()) == "12.0 compiled False"
    (tmp_path / "mine.py").write_text(FOLD.replace("10", "20"))
    assert said(start()) == "22.0 compiled False"
    (tmp_path / "mine.py").write_text("# A comment changes no code.\n" + FOLD)
    assert said(start()) == "12.0 cached False"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cache", "helpers.py", "mine.py"]


def test_a_fold_runs_as_plain_python_for_debugging(start):
    assert said(start(NUMBA_DISABLE_JIT="1")) == "11.0 cached False"


def double(value):
    return 2 * value


def cache_hits(function):
    return sum(function.compiled.stats.cache_hits.values())


def test_a_damaged_entry_is_replaced(tmp_path, monkeypatch):
    monkeypatch.setenv("EVBENCH_CACHE", str(tmp_path))
    assert kernel(double)(2) == 4
    (entry,) = (tmp_path / "kernels").iterdir()
    entry.write_bytes(entry.read_bytes()[:100])
    for hits in (0, 1):
        again = kernel(double)
        assert (again(2), cache_hits(again)) == (4, hits)


def test_a_named_tuple_whose_fields_move_is_compiled_again():
    for fields, value in (("a b", 1), ("b a", 2)):
        assert kernel(lambda pair: pair.a)(namedtuple("Pair", fields)(1, 2)) == value


def test_works_where_no_cache_can_be_written(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("EVBENCH_CACHE", str(tmp_path / "file"))
    assert kernel(double)(2.5) == 5


def defined(source):
    scope = {"np": np, "kernel": kernel, "namedtuple": namedtuple, "ModuleType": ModuleType}
    exec(source, scope)
    return scope["f"]


@pytest.mark.parametrize(
    "source",
    [
        "def f(): return @",
        "def f(v=@): return v",
        "def f(*, v=@): return v",
        "N = @\ndef f(): return N",
        "N = (0, (@,))\ndef f(): return [N for _ in range(1)]",
        "A = np.zeros(5000); A[2500] = @\ndef f(): return A[2500]",
        "T = np.dtype([('a@', 'f4')])\ndef f(): return np.zeros(1, T)",
        "P = namedtuple('P', 'a@')\ndef f(): return P(1)",
        "f = (lambda v: lambda: v)(@)",
        "g = kernel(lambda: @); h = kernel(lambda: g())\ndef f(): return h()",
        "m = ModuleType('m'); m.inner = ModuleType('n'); m.inner.N = @\ndef f(): return m.inner.N",
        "import numba; g = numba.njit(lambda: @)\ndef f(): return g()",
        "import numba; g = numba.vectorize(lambda v: v + @)\ndef f(): return g(1)",
        "import enum; E = enum.IntEnum('E', {'A': @})\ndef f(): return E.A",
    ],
)
def test_the_fingerprint_sees_all_that_is_compiled_in(source):
    one, again, two = (fingerprint(defined(source.replace("@", value))) for value in "112")
    assert one == again != two
