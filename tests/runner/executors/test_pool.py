import os
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import evbench
from evbench.runner import environment
from evbench.runner.executors import pool, threads
from tests.runner.executors.stage import (
    CLOCK,
    PLAY,
    leftovers,
    outcomes,
    probing,
    records,
    until,
)


def is_alive(pid):
    listing = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return listing.stdout.strip()[:1] not in ("", "Z")


def test_workers_are_reused_and_agree_with_a_serial_run(stage):
    task = f"{PLAY}:steps=2"
    stage.run(tasks=task, seeds=range(6), jobs=2, threads=3, out="pool")
    starts = stage.journal("start")
    assert len({entry["pid"] for entry in starts} - {os.getpid()}) in (1, 2)
    assert [entry["threads"] for entry in starts] == ["3"] * 6
    stage.run(tasks=task, seeds=range(6), out="serial")
    assert outcomes("pool") == outcomes("serial")
    assert leftovers("pool") == []


def test_a_dying_worker_fails_only_its_own_trial(stage):
    frame = stage.run("die,exit,allocate,work", jobs=1)
    causes = {r.representation.parameters["does"]: r.error for r in records()}
    assert "killed, perhaps for lack of memory" in causes["die"]
    assert "status 3" in causes["exit"]
    assert "MemoryError" in causes["allocate"]
    assert causes["work"] == ""
    assert len(frame.attrs["failures"]) == 3
    stage.mend()
    assert stage.run("die,exit,allocate,work").attrs["failures"] == {}
    assert leftovers() == []


@pytest.mark.parametrize(("ending", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_workers_end_with_the_command_and_a_rerun_finishes(stage, ending, status):
    command = stage.start(*probing("work,linger", "--seeds", "0,1", "--jobs", 2))
    until(lambda: len(stage.journal("start")) == 4)
    os.killpg(command.pid, ending)
    assert "Traceback" not in stage.finish(command, status)
    until(lambda: not any(is_alive(entry["pid"]) for entry in stage.journal()), seconds=30)
    assert [record.status for record in records()] == ["done", "done"]
    stage.mend()
    stage.run("work,linger", seeds=[0, 1])
    assert [entry["does"] for entry in stage.journal("start")[4:]] == ["linger", "linger"]
    assert leftovers() == []


def test_a_plugin_edited_during_the_run_is_not_stored_under_the_old_key(stage):
    command = stage.start(*probing("linger,work", "--jobs", 1))
    until(lambda: stage.journal("start"))
    plugin = Path("mine.py")
    plugin.write_text(plugin.read_text().replace("np.ones", "np.zeros"))
    stage.mend()
    assert "changed after the trial was planned" in stage.finish(command, 1)
    assert [record.status for record in records()] == ["done", "failed"]


@pytest.mark.parametrize("has_file", [True, False])
def test_the_classes_of_a_script_or_a_notebook_reach_the_workers(stage, has_file):
    call = "print(evbench.run(tasks=Play(), datasets=Dots(), representations=Act(), jobs=2).shape)"
    code = f"{Path('mine.py').read_text()}\n{call}\n"
    Path("script.py").write_text(code)
    arguments = ["script.py"] if has_file else ["-c", code]
    result = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
    assert result.stdout.startswith("(2, "), result.stderr
    assert [record.status for record in records()] == ["done"]


def test_timings_come_last_alone_and_on_the_default_threads(stage, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    stage.run(tasks=[f"{CLOCK}:steps=3", f"{PLAY}:steps=3"], seeds=[0, 1], jobs=2, threads=3)
    journal = stage.journal()
    assert [entry["timed"] for entry in journal] == [False] * 4 + [True] * 4
    assert [entry["event"] for entry in journal[4:]] == ["start", "end"] * 2
    assert [entry["threads"] for entry in stage.journal("start")] == ["3", "3", "1", "1"]


@pytest.mark.parametrize(
    ("visible", "device", "expected"),
    [
        (None, "auto", ["0", "1"]),
        ("4,6", "cuda", ["4", "6"]),
        ("GPU-a, GPU-b,-1", "auto", ["GPU-a", "GPU-b"]),
        ("4,6", "cuda:1", ["6"]),
    ],
)
def test_usable_gpus(monkeypatch, visible, device, expected):
    torch = SimpleNamespace(cuda=SimpleNamespace(device_count=lambda: 2))
    monkeypatch.setitem(sys.modules, "torch", torch)
    monkeypatch.setattr(environment, "resolve_device", lambda device: "cuda:0")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if visible:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert pool.usable_gpus(device) == expected


def test_workers_take_the_gpus_in_turn(stage, monkeypatch):
    monkeypatch.setattr(pool, "usable_gpus", lambda device: ["4", "6"])
    # There is no such GPU, so the parcels are made to ask for the CPU again.
    monkeypatch.setattr(pool, "replace", lambda job, device: job)
    # Each trial holds its worker until all three have one.
    plugin, gate = Path("mine.py"), 'not Path("mended").exists() and time'
    crowd = 'Path("journal").read_text().count("start") < 3 and time'
    plugin.write_text(plugin.read_text().replace(gate, crowd))
    stage.run("linger", seeds=range(3), jobs=3, device="cpu")
    assert sorted(entry["gpu"] for entry in stage.journal("start")) == ["4", "4", "6"]


@pytest.mark.parametrize(
    ("workers", "asked", "expected"), [(1, "", 16), (3, "", 5), (32, "", 1), (2, "4", 4)]
)
def test_threads_are_shared_out(monkeypatch, workers, asked, expected):
    monkeypatch.setattr(threads, "cores", lambda: 16)
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    assert threads.share(workers) == expected


def test_a_serial_run_uses_the_threads_and_puts_them_back(stage):
    import torch

    before = torch.get_num_threads(), dict(os.environ)
    stage.run(threads=3)
    assert records()[0].environment.threads == 3
    assert (torch.get_num_threads(), dict(os.environ)) == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"jobs": 0}, "at least 1"),
        ({"jobs": 1.5}, "whole number"),
        ({"jobs": 5000}, "past the limit"),
        ({"threads": -1}, "at least 1"),
        ({"executor": "slrum"}, "Did you mean slurm"),
        ({"executor": "slurm", "device": "cuda:1"}, "Slurm picks the GPU"),
    ],
)
def test_bad_options_are_refused(stage, options, message):
    with pytest.raises(evbench.Error, match=message):
        stage.run(**options)
