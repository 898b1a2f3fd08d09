"""Sends trials to a Slurm cluster as job arrays. Each job writes its own record."""

import io
import logging
import os
import re
import shlex
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stderr
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from typing import Any

from filelock import FileLock

from evbench.errors import UsageError
from evbench.runner.executors import cluster, parcel
from evbench.runner.executors.cluster import SlurmError
from evbench.runner.plan import Job
from evbench.runner.progress import Monitor
from evbench.runner.record import Record
from evbench.runner.store import Store

_DEFAULT_CPUS = 2
_TIMEOUTS_ALLOWED = 20
# Slurm may send its warning up to a minute earlier than this.
_WARNING_S = 60
_SHORTEST_MINUTES = 3
_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 1.0, 30.0
_UNANSWERED_POLLS = 20
# A network file system can be slow to show the record of a job that has ended.
_POLLS_UNTIL_LOST = 3
_SITE_VARIABLES = ("SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_CLUSTERS", "SLURM_JWT")
_RESERVED = {"array", "job-name", "output", "error", "signal", "nodes", "ntasks", "chdir"}

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Slurm:
    """What each trial asks of the cluster. Pass it to `evbench.run` as `executor`."""

    partition: str | None = None
    gpus: int | str | None = None
    """0, 1 or such as "a100:1". By default one, if the partition has GPUs."""
    cpus: int | None = None
    """By default the trial's threads, or else 2."""
    memory: str | None = None
    """Such as "16G". By default the cluster's choice."""
    minutes: int = 240
    """A trial that needs longer is requeued, and continues from its checkpoint."""
    sbatch: Mapping[str, str] = field(default_factory=dict)
    """Other options of sbatch, such as {"account": "lab"}. An empty value makes a flag."""
    wait: bool = True

    def __post_init__(self) -> None:
        if self.gpus is not None and not re.fullmatch(r"0|([\w.-]+:)?1", str(self.gpus)):
            raise UsageError(f"--gpus {self.gpus}: a trial uses one GPU; give 0, 1 or TYPE:1")
        if self.memory and not re.fullmatch(r"(?i)\d+([KMGT]B?)?", str(self.memory)):
            raise UsageError(f"--memory {self.memory}: give a size such as 16G or 500M")
        if self.cpus is not None and self.cpus < 1:
            raise UsageError("--cpus must be at least 1")
        if self.minutes < _SHORTEST_MINUTES:
            raise UsageError(f"--time must be at least {_SHORTEST_MINUTES} minutes")
        for name, value in {"partition": self.partition, **self.sbatch}.items():
            if not (re.fullmatch(r"[a-z][a-z-]+", name) and str(value).isprintable()):
                raise UsageError(f"{name!r}: give sbatch's long name and one line, as account=lab")
            if name in _RESERVED:
                raise UsageError(f"sbatch's {name} is set by evbench")


@dataclass(frozen=True)
class SlurmExecutor:
    options: Slurm
    device: str
    at_once: int | None
    threads: int | None

    def __post_init__(self) -> None:
        if not find_spec("submitit"):
            raise UsageError(
                "--executor slurm needs submitit: pip install '.[slurm]' in evbench's checkout"
            )
        if ":" in self.device:
            raise UsageError(f"--device {self.device}: Slurm picks the GPU; use --device cuda")
        if self.device == "cuda" and str(self.options.gpus) == "0":
            raise UsageError("--device cuda needs a GPU, and --gpus 0 asks for none; drop one")

    def __call__(self, jobs: Sequence[Job], store: Store, monitor: Monitor) -> Iterator[Record]:
        with FileLock(store.work / "slurm.lock"):
            queue = cluster.queue()
            queued = {job.record.trial_id for job in jobs if store.ticket(job.record) in queue}
            if queued:
                log.info("%d of the trials are in Slurm's queue already", len(queued))
            fresh = [
                job
                for job in jobs
                if job.record.trial_id not in queued and not store.ending(job.record)
            ]
            if fresh:
                self._submit(fresh, store)
                _remove_old_logs(store, queue)
        log.info("The jobs do not need this command. `evbench status` follows them")
        if self.options.wait:
            yield from _follow([job.record for job in jobs], store)

    def _submit(self, jobs: Sequence[Job], store: Store) -> None:
        import submitit

        from evbench.runner.executors.slurm_job import SlurmTrial

        if "%" in str(store.folder):
            raise UsageError(f"{store.folder}: Slurm cannot write logs to a path with % in it")
        gpus, size = self._gpus(), cluster.largest_array()
        device = self.device if self.device != "auto" else "cuda" if gpus else "cpu"
        cpus = self.options.cpus or self.threads or _DEFAULT_CPUS
        threads = self.threads or cpus
        executor = submitit.SlurmExecutor(store.slurm_files, max_num_timeout=_TIMEOUTS_ALLOWED)
        executor.update_parameters(**self._parameters(gpus, cpus, threads))
        for start in range(0, len(jobs), size):
            part = jobs[start : start + size]
            parcels = [parcel.Parcel(replace(job, device=device), store, threads) for job in part]
            executor.update_parameters(array_parallelism=self.at_once or size)
            try:
                # Submitit echoes sbatch's complaints, which its exception holds too.
                with _outside_any_job(), redirect_stderr(io.StringIO()):
                    sent = executor.map_array(SlurmTrial(), parcels)
            except submitit.core.utils.FailedJobError as error:
                raise SlurmError(f"Slurm refused the trials: {str(error).strip()}") from None
            for job, ticket in zip(part, sent, strict=True):
                store.keep_ticket(job.record, ticket.job_id)
            array = _array_of(sent[0].job_id)
            log.info("Slurm job %s: %d trials, %s, %d threads", array, len(part), device, threads)
            if self.at_once:
                # The limit holds within one array, so the arrays take turns.
                executor.update_parameters(dependency=f"afterany:{array}")

    def _gpus(self) -> str | None:
        asked = self.options.gpus
        if asked is None and self.device == "auto":
            asked = int(cluster.has_gpus(self.options.partition))
        elif asked is None:
            asked = int(self.device == "cuda")
        return None if str(asked) == "0" else f"gpu:{asked}"

    def _parameters(self, gpus: str | None, cpus: int, threads: int) -> dict[str, Any]:
        options, variables = self.options, parcel.variables(threads)
        others = {name: value or True for name, value in options.sbatch.items()}
        return {
            "job_name": cluster.JOB_NAME,
            "partition": options.partition,
            "gres": gpus,
            "cpus_per_task": cpus,
            "mem": options.memory,
            "time": options.minutes,
            "signal_delay_s": _WARNING_S,
            "wckey": None,
            "stderr_to_stdout": True,
            "additional_parameters": {"requeue": True, **others},
            "setup": [f"export {name}={shlex.quote(value)}" for name, value in variables.items()],
            # Some versions of srun do not inherit it from sbatch.
            "srun_args": [f"--cpus-per-task={cpus}"],
        }


@contextmanager
def _outside_any_job() -> Iterator[None]:
    """Hide the job that this command may itself run in, whose settings new jobs would inherit."""
    import submitit

    site = {name: os.environ[name] for name in _SITE_VARIABLES if name in os.environ}
    with submitit.helpers.clean_env():
        os.environ.update(site)
        yield


def lost(record: Record, store: Store) -> Record:
    """The failure of a trial whose job has left the queue without writing a record."""
    ticket = store.ticket(record)
    output = (store.slurm_files / f"{ticket}_0_log.out").relative_to(store.folder)
    cause = "was cancelled, crashed or ran out of memory"
    return replace(record, status="failed", error=f"Slurm job {ticket} {cause}; see {output}")


def _follow(waiting: Sequence[Record], store: Store) -> Iterator[Record]:
    tickets = {record.trial_id: store.ticket(record) for record in waiting}
    absences: Counter[str] = Counter()
    reported: set[str] = set()
    for queue in _polls():
        unfinished = []
        for record in waiting:
            if state := queue.get(tickets[record.trial_id]):
                if state.startswith("PENDING") and state not in reported:
                    reported.add(state)
                    log.info("in the queue: %s", state)
                unfinished.append(record)
            elif ending := store.ending(record):
                yield ending
            elif absences[record.trial_id] == _POLLS_UNTIL_LOST:
                # Noted beside the records, so that it can never replace one that shows up late.
                yield store.announce(lost(record, store))
            else:
                absences[record.trial_id] += 1
                unfinished.append(record)
        if not (waiting := unfinished):
            return


def _polls() -> Iterator[dict[str, str]]:
    """The queue, less and less often. A controller that restarts is given time to come back."""
    pause, unanswered = _FIRST_PAUSE_S, 0
    while True:
        time.sleep(pause)
        pause = min(pause * 1.1, _LONGEST_PAUSE_S)
        try:
            queue = cluster.queue()
        except SlurmError as error:
            if (unanswered := unanswered + 1) == _UNANSWERED_POLLS:
                raise SlurmError(f"{error}. Ask later with `evbench status`") from None
        else:
            unanswered = 0
            yield queue


def _array_of(name: str) -> str:
    return name.partition("_")[0]


def _remove_old_logs(store: Store, queue: Mapping[str, str]) -> None:
    """Remove the files of arrays that have left the queue and have no unfinished trial."""
    wanted = {_array_of(job) for job in [*queue, *store.tickets()]}
    for path in store.slurm_files.iterdir():
        if _array_of(path.name) not in wanted:
            path.unlink()
