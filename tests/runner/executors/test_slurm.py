"""The Slurm executor against stand-ins for Slurm's commands. test_real_slurm.py uses real ones."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

import evbench
from evbench.runner.executors import slurm
from evbench.runner.status import survey
from evbench.runner.store import Store
from tests.runner.executors.stage import CLOCK, PLAY, outcomes, probing, records, until

COMMANDS = {
    "sbatch": """[ -e refuse ] && { echo "sbatch: error: invalid partition" >&2; exit 1; }
        env > inherited; id=$(($(ls sent | wc -l) + 1)); cp "$1" sent/$id
        echo "Submitted batch job $id" """,
    "squeue": "cat queue",
    "scontrol": 'echo "$@" >> controls; echo "MaxArraySize            = 3"',
    "sinfo": "printf 'main*|(null)\\nbig|gpu:a100:4\\n'",
    "srun": 'while [[ $1 != *python* ]]; do shift; done; exec "$@"',
}
DETACHED = evbench.Slurm(wait=False)


@pytest.fixture(autouse=True)
def _commands(stage, monkeypatch):
    for folder in ("bin", "sent"):
        Path(folder).mkdir()
    for name, script in COMMANDS.items():
        Path("bin", name).write_text(f"#!/bin/bash\n{script}\n")
        Path("bin", name).chmod(0o755)
    Path("queue").touch()
    monkeypatch.setenv("PATH", f"{stage.folder / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr(slurm, "_FIRST_PAUSE_S", 0.001)


def sent():
    """The options of each submitted script."""
    scripts = [path.read_text().splitlines() for path in sorted(Path("sent").iterdir())]
    return [{line[8:] for line in lines if line.startswith("#SBATCH")} for lines in scripts]


def start_job(array, index):
    names = ["JOB_ID", "ARRAY_JOB_ID", "ARRAY_TASK_ID"]
    ids = {f"SLURM_{name}": str(n) for name, n in zip(names, [99, array, index], strict=True)}
    return subprocess.Popen(["bash", f"sent/{array}"], env=os.environ | ids)


def states():
    return {s.record.seed: s.state for s in survey(Path("results/local"))}


def test_options_reach_sbatch_and_arrays_keep_to_the_limit(cli):
    options = ["--partition", "big", "--cpus", 3, "--memory", "8G", "--time", 30, "--jobs", 2]
    others = ["--sbatch", "account=my lab", "--sbatch", "exclusive", "--no-wait"]
    cli(*probing("work", "--seeds", "0-4", "--executor", "slurm", *options, *others))
    first, second = sent()
    assert first & second >= {
        *("--partition=big", "--gres=gpu:1", "--cpus-per-task=3", "--mem=8G", "--time=30"),
        *("--account='my lab'", "--exclusive", "--requeue"),
    }
    assert "--array=0-2%2" in first
    assert {"--array=0-1%2", "--dependency=afterany:1"} <= second


def test_only_what_is_neither_done_nor_queued_goes_out(stage):
    stage.run(seeds=[0])
    stage.run(seeds=range(4), executor=DETACHED)
    Path("queue").write_text("1_0|RUNNING|None\n1_1|PENDING|Priority\n")
    assert states() == {0: "done", 1: "running", 2: "queued", 3: "failed"}
    stage.run(seeds=range(5), executor=DETACHED)
    first, second = sent()
    assert "--array=0-2%3" in first
    assert "--array=0-1%2" in second
    assert not any("gres" in option for option in first)


def test_a_job_writes_its_own_record_on_as_many_threads_as_cpus(stage):
    stage.run("work,allocate", executor=evbench.Slurm(cpus=3, wait=False))
    assert [start_job(1, index).wait() for index in (0, 1)] == [0, 1]
    assert [record.status for record in records()] == ["failed", "done"]
    assert [entry["threads"] for entry in stage.journal("start")] == ["3", "3"]


def test_a_warned_job_requeues_itself_and_is_no_failure(stage):
    task = f"{PLAY}:steps=3"
    stage.run("linger", tasks=task, seeds=[0, 1], executor=DETACHED)
    job = start_job(1, 0)
    os.kill(until(lambda: stage.journal("start"))[0]["pid"], signal.SIGUSR2)
    job.wait()
    assert "requeue 1_0" in Path("controls").read_text()
    assert records() == []
    stage.mend()
    assert start_job(1, 0).wait() == 0
    stage.run("linger", tasks=task, out="serial")
    assert outcomes() == outcomes("serial")


def test_a_job_that_vanishes_is_a_failure_and_goes_out_again(stage):
    (cause,) = stage.run(executor="slurm").attrs["failures"].values()
    assert "Slurm job 1 was cancelled" in cause
    assert "work/slurm/1_0_log.out" in cause
    assert states() == {0: "failed"}
    stage.run(executor=DETACHED)
    assert len(sent()) == 2
    assert not list(Store(Path("results/local")).slurm_files.glob("1_*"))


def test_a_queue_that_never_answers_ends_the_wait(stage):
    Path("bin/squeue").write_text("#!/bin/bash\n[ -e sent/1 ] && echo down >&2 && exit 1; true\n")
    with pytest.raises(evbench.Error, match="squeue failed: down"):
        stage.run(executor="slurm")
    assert states() == {0: "queued"}


def test_sbatch_knows_the_cluster_but_not_the_job_it_is_called_from(stage, monkeypatch):
    monkeypatch.setenv("SLURM_CONF", "site.conf")
    monkeypatch.setenv("SLURM_MEM_PER_CPU", "100")
    stage.run(executor=DETACHED)
    assert "SLURM_CONF=site.conf" in Path("inherited").read_text()
    assert "SLURM_MEM_PER_CPU" not in Path("inherited").read_text()


def test_a_refusal_is_one_message(stage, capfd):
    Path("refuse").touch()
    with pytest.raises(evbench.Error, match=r"Slurm refused.*invalid partition"):
        stage.run(executor="slurm")
    assert "invalid partition" not in capfd.readouterr().err
    assert states() == {0: "missing"}


def test_timings_stay_off_the_cluster(stage, caplog):
    stage.run(tasks=[PLAY, CLOCK], executor=DETACHED, device="cuda")
    assert "1 timed trials are left out" in caplog.text
    assert [standing.record.timed for standing in survey(Path("results"))] == [False]
    with pytest.raises(evbench.Error, match="srun --exclusive"):
        stage.run(tasks=CLOCK, executor="slurm")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"gpus": 4}, "one GPU"),
        ({"memory": "lots"}, "such as 16G"),
        ({"minutes": 1}, "at least 3"),
        ({"cpus": 0}, "at least 1"),
        ({"partition": "a\nb"}, "one line"),
        ({"sbatch": {"array": "0-9"}}, "set by evbench"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(evbench.UsageError, match=message):
        evbench.Slurm(**options)


def test_slurm_options_need_the_slurm_executor(cli):
    assert "need --executor slurm" in cli(*probing("work", "--gpus", 1), status=2).stderr


def test_a_line_that_names_the_cluster_is_no_row(stage):
    """Under SLURM_CLUSTERS, older versions print it in spite of --noheader."""
    Path("bin/sinfo").write_text("#!/bin/bash\nprintf 'CLUSTER: east\\nmain*|gpu:4\\n'\n")
    Path("queue").write_text("CLUSTER: east\n")
    stage.run(executor=DETACHED)
    assert "--gres=gpu:1" in sent()[0]


def test_the_users_own_filters_hide_no_job(stage, monkeypatch):
    Path("bin/squeue").write_text('#!/bin/bash\n[ -n "$SQUEUE_STATES" ] || cat queue\n')
    monkeypatch.setenv("SQUEUE_STATES", "RUNNING")
    stage.run(executor=DETACHED)
    Path("queue").write_text("1|PENDING|Priority\n")
    stage.run(executor=DETACHED)
    assert len(sent()) == 1


def test_cuda_without_a_gpu_is_refused_before_anything_is_queued(stage):
    with pytest.raises(evbench.UsageError, match="--gpus 0"):
        stage.run(executor=evbench.Slurm(gpus=0, wait=False), device="cuda")
    assert not sent()
