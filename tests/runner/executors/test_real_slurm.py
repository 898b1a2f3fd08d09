"""A sweep on a real Slurm cluster. local_slurm.sh starts one, and tells how to run this."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from evbench.runner.status import survey
from evbench.runner.store import Store
from tests.runner.executors.stage import TRAINING, leftovers, outcomes, until

pytestmark = pytest.mark.skipif(
    not os.environ.get("EVBENCH_LOCAL_SLURM"), reason="needs local_slurm.sh"
)
RESULTS = Path("results/local")


def job_with_a_checkpoint(other_than=None):
    time.sleep(0.2)
    store = Store(RESULTS)
    for standing in survey(RESULTS):
        job = store.ticket(standing.record)
        if (store.workspace(standing.record) / "checkpoint.pt").exists() and job != other_than:
            return job
    return None


def test_a_disturbed_sweep_gives_the_scores_of_a_serial_one(stage, cli, undisturbed):
    command = [*TRAINING, "--executor", "slurm", "--cpus", 1, "--jobs", 2]
    first = stage.start(*command)
    until(lambda: "do not need this command" in stage.said(first))
    assert stage.said(first).count("Slurm job") == 2
    first.send_signal(signal.SIGINT)  # the user logs out
    stage.finish(first, 130)
    assert "0 missing, 0 failed" in cli("status").stdout

    second = stage.start(*command)
    until(lambda: "do not need this command" in stage.said(second))
    killed = until(job_with_a_checkpoint)
    subprocess.run(["scancel", "--signal=KILL", killed], check=True)
    warned = until(lambda: job_with_a_checkpoint(other_than=killed))
    subprocess.run(["scancel", "--signal=USR2", warned], check=True)
    said = stage.finish(second, 1)
    assert said.count("Slurm job") == 1
    assert f"Slurm job {killed} was cancelled" in said
    assert "7 done, 0 running, 0 queued, 0 missing, 1 failed" in cli("status", status=1).stdout
    log = (RESULTS / f"work/slurm/{warned}_0_log.out").read_text()
    assert "Requeued job" in log
    assert "continuing after epoch" in log

    assert ": 1 trials" in stage.finish(stage.start(*command))
    (log,) = RESULTS.glob("work/slurm/*_log.out")
    assert "continuing after epoch" in log.read_text()
    assert len(undisturbed) == 8
    assert outcomes() == undisturbed
    assert leftovers() == ["slurm.lock"]
