"""Kills and full disks. The long forms train for real: see docs/clusters.md."""

import os
import random
import shutil
import subprocess
import time
from pathlib import Path

import pytest

import evbench
from evbench.runner.store import Store
from tests.runner.executors.stage import (
    PLAY,
    TRAINING,
    leftovers,
    outcomes,
    probing,
    records,
    until,
)

long = pytest.mark.skipif(not os.environ.get("EVBENCH_LONG_TESTS"), reason="EVBENCH_LONG_TESTS=1")


def kill(command):
    """Whether it was still running."""
    command.kill()
    command.wait()
    records()
    return command.returncode != 0


def test_kills_change_no_score(stage):
    task, moments = f"{PLAY}:steps=15", random.Random(0)
    for jobs in ([], ["--jobs", 2], [], []):
        seen = len(stage.journal())
        command = stage.start(*probing("work", "--seeds", "0-7", *jobs, task=task))
        until(lambda: len(stage.journal()) > seen or command.poll() is not None)  # noqa: B023
        time.sleep(moments.uniform(0, 0.2))
        kill(command)
    stage.run(tasks=task, seeds=range(8))
    stage.run(tasks=task, seeds=range(8), out="calm")
    assert outcomes() == outcomes("calm")
    assert leftovers() == []


@pytest.mark.parametrize("jobs", [None, 1])
def test_a_full_disk_stops_the_run_with_one_message(stage, caplog, jobs):
    with pytest.raises(evbench.Error, match=r"no room left on the disk.*same command again"):
        stage.run("work,fill,later", jobs=jobs)
    assert [record.status for record in records()] == ["done"]
    assert "failed" not in caplog.text
    stage.mend()
    stage.run("work,fill,later")
    assert [record.status for record in records()] == ["done"] * 3


def test_what_a_killed_command_left_is_removed(stage):
    stage.run("work,allocate")
    store, (failed, done) = Store(Path("results/local")), records()
    store.announce(done)
    with store.lock(done):
        pass
    old, fresh, checkpoint = (
        folder / f".{digit * 32}.draft"
        for folder, digit in [
            (store.folder / "trials", "a"),
            (store.folder / "trials", "b"),
            (store.workspace(failed), "c"),
        ]
    )
    checkpoint.parent.mkdir(exist_ok=True)
    for draft in (old, fresh, checkpoint):
        draft.touch()
    os.utime(old, (0, 0))
    stage.mend()
    stage.run("work,allocate")
    assert leftovers() == []
    assert list(store.folder.rglob("*.draft")) == [fresh]


@long
def test_twenty_kills_of_real_training(stage, undisturbed):
    moments, kills, said = random.Random(0), 0, ""
    while kills < 20:
        jobs = ["--jobs", 2] if kills % 5 == 4 else []
        command = stage.start(*TRAINING, "--threads", 1, *jobs)
        if kills % 3 == 2:
            # Start-up would otherwise take most of the kills.
            began = time.time()
            until(lambda: command.poll() is not None or saved_since(began))  # noqa: B023
        time.sleep(moments.uniform(0, 1 if kills % 3 == 2 else 6))
        assert kill(command), f"the sweep finished after {kills} kills; give it more epochs"
        kills, said = kills + 1, said + stage.said(command)
    said += stage.finish(stage.start(*TRAINING, "--threads", 1))
    print(f"{said.count('continuing after epoch')} resumptions from a checkpoint")
    assert "continuing after epoch" in said
    assert outcomes() == undisturbed
    assert leftovers() == []


def saved_since(moment):
    found = subprocess.run(
        ["find", ".", "-name", "checkpoint.pt", "-newermt", f"@{moment}"], capture_output=True
    )
    time.sleep(0.2)
    return found.stdout


@long
def test_a_really_full_disk(stage, undisturbed):
    Path("small").mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", "small"], check=True)
    try:
        # Full before the plan is noted, then in a worker's checkpoint, then in this process's.
        for room, jobs in [(8, []), (64, ["--jobs", 2]), (64, [])]:
            Path("small/ballast").unlink(missing_ok=True)
            Path("small/ballast").write_bytes(bytes(shutil.disk_usage("small").free - room * 1024))
            said = stage.finish(stage.start(*TRAINING, "--threads", 1, "--out", "small", *jobs), 2)
            assert said.count("no room left on the disk") == 1
            assert "Traceback" not in said
            assert {record.status for record in records("small")} <= {"done"}
        Path("small/ballast").unlink()
        stage.finish(stage.start(*TRAINING, "--threads", 1, "--out", "small"))
        assert outcomes("small") == undisturbed
        assert leftovers("small") == []
    finally:
        subprocess.run(["umount", "small"], check=True)
