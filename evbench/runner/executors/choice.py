"""Reads the options that say where trials run, for the command line and for Python alike."""

import logging
from collections.abc import Iterable
from numbers import Integral

from evbench.errors import LimitError, UsageError, suggest
from evbench.limits import MAX_THREADS, MAX_TRIALS, MAX_WORKERS
from evbench.runner.environment import check_device_name, resolve_device
from evbench.runner.executors.pool import Pool
from evbench.runner.executors.serial import Serial
from evbench.runner.executors.slurm import Slurm, SlurmExecutor
from evbench.runner.experiment import Experiment
from evbench.runner.plan import Job, plan
from evbench.runner.sweep import Executor

log = logging.getLogger(__name__)


def arrange(
    experiments: Iterable[Experiment],
    device: str,
    executor: str | Slurm,
    jobs: int | None,
    threads: int | None,
) -> tuple[list[Job], Executor]:
    """The trials to run, and what runs them."""
    check_device_name(device)
    _check_count("--jobs", jobs, MAX_WORKERS if executor == "local" else MAX_TRIALS)
    _check_count("--threads", threads, MAX_THREADS)
    if executor == "local":
        if device != "auto":
            resolve_device(device)
        return plan(experiments, device), Pool(jobs, threads) if jobs else Serial(threads)
    options = Slurm() if executor == "slurm" else executor
    if not isinstance(options, Slurm):
        choices = suggest(str(executor), ["local", "slurm"])
        raise UsageError(f"no executor is named {executor!r}. {choices}")
    cluster = SlurmExecutor(options, device, jobs, threads)
    # The device is the node's, so this machine need not have it.
    return _without_timings(plan(experiments, "cpu")), cluster


def _check_count(option: str, count: int | None, limit: int) -> None:
    if count is not None and not (isinstance(count, Integral) and count >= 1):
        raise UsageError(f"{option} {count}: give a whole number, at least 1")
    if count and count > limit:
        raise LimitError(f"{option} {count} is past the limit of {limit:,}")


def _without_timings(jobs: list[Job]) -> list[Job]:
    """A timing is keyed by hardware that is unknown until a job starts, and needs a quiet node."""
    untimed = [job for job in jobs if not job.record.timed]
    remedy = "take them with `srun --exclusive evbench run ...`, without --executor"
    if not untimed:
        raise UsageError(f"timings do not go out as Slurm jobs; {remedy}")
    if left_out := len(jobs) - len(untimed):
        log.warning("%d timed trials are left out; %s", left_out, remedy)
    return untimed
