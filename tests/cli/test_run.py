import os
import re

import pytest

TINY = ["-d", "sim-shapes:train=36:test=9", "-b", "eff:width=2", "--epochs", "1"]
TRACING = {**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}


def heavy_imports(result):
    return set(re.findall(r"\| +(torch|numba|timm)$", result.stderr, re.MULTILINE))


@pytest.mark.parametrize("command", ["--help", "list"])
def test_help_and_list_load_nothing_heavy(cli, command):
    result = cli(command, env=TRACING)
    assert "representations" in result.stdout
    assert not heavy_imports(result)


def test_list_shows_a_plugins_parameters_and_channels(cli):
    shown = cli("list", "representation", "evrep").stdout
    assert "gaps or printed or released" in shown
    assert "integral, count, temporal" in shown


def test_a_run_prints_tables_and_repeats_without_loading_torch(cli, tmp_path):
    command = ["run", "-t", "classification", "-t", "throughput", "-r", "voxel:bins=2,3", *TINY]
    assert cli(*command, "--dry-run").stdout.count("to run") == 5
    assert not (tmp_path / "results").exists()
    first, again = cli(*command, env=TRACING), cli(*command, env=TRACING)
    for word in ("accuracy", "latency_ms", "floor", "voxel:bins=3", "simulated"):
        assert word in first.stdout
    assert again.stdout == first.stdout
    assert "torch" in heavy_imports(first)
    assert not heavy_imports(again)
    assert str(tmp_path / "results/local/report.html") in again.stderr


def test_a_dry_run_downloads_nothing(cli, tmp_path):
    nowhere = {"EVBENCH_CACHE": str(tmp_path), "EVBENCH_MIRROR": (tmp_path / "mirror").as_uri()}
    result = cli("run", "-d", "nmnist", "--dry-run", status=2, env=os.environ | nowhere)
    assert "evbench data fetch nmnist" in result.stderr


def test_a_failed_trial_exits_with_1(cli, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import evbench\n"
        "class Mine(evbench.Representation):\n"
        "    def channel_names(self): return ['a']\n"
        "    def encode(self, events): return 1 / 0\n"
    )
    result = cli("run", "-t", "throughput", "-r", "./mine.py:Mine", "-r", "voxel", *TINY, status=1)
    assert "ZeroDivisionError: division by zero (mine.py, line 4)" in result.stderr
    assert "failed" in result.stdout


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("def encode(self, events)", "import: SyntaxError: expected ':' (mine.py, line 3)"),
        ("import nunpy", "No module named 'nunpy' (mine.py, line 3)"),
        ("def encode(self, events): pass", "mine.py:Mine: define channel_names(self)"),
        ("channel_names = ['a']", "channel_names must be a method"),
    ],
)
def test_a_mistake_in_a_plugins_file_is_one_line(cli, tmp_path, body, cause):
    code = f"import evbench\nclass Mine(evbench.Representation):\n    {body}\n"
    (tmp_path / "mine.py").write_text(code)
    (line,) = cli("run", "-r", "./mine.py:Mine", status=2).stderr.splitlines()
    assert cause in line


def test_a_path_in_the_wrong_place_gets_a_remedy(cli, tmp_path):
    (tmp_path / "clips").touch()
    assert "NAME:root=clips" in cli("run", "-d", "clips", status=2).stderr
    assert "--out clips is a file" in cli("run", "--out", "clips", status=2).stderr


def test_bad_usage_is_one_line_and_debug_adds_the_traceback(cli):
    result = cli("run", "-r", "[red]voxel", status=2)
    assert result.stderr == "error: no representation is named '[red]voxel'. Did you mean voxel?\n"
    assert "Traceback" in cli("run", "-r", "voxl", "--debug", status=2).stderr


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "empty"), (bytes(7), "cut"), (bytes([200, 3, 0, 0, 1]), "outside")],
)
def test_a_bad_file_stops_the_run_with_its_name_and_the_cause(cli, tmp_path, content, cause):
    for index, name in enumerate(["Train/0/a", "Train/1/b", "Test/0/c", "Test/1/d"]):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / f"{name}.bin").write_bytes(bytes([1, 1, 0, 0, index]))
    (tmp_path / "Train/1/b.bin").write_bytes(content)
    result = cli("run", "-d", "nmnist:root=.", "-r", "voxel", status=2)
    (line,) = result.stderr.splitlines()
    assert "b.bin" in line
    assert cause in line
