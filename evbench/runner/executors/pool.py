"""Runs trials in worker processes, so that several run at once and a crash fails only one."""

import logging
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from queue import SimpleQueue
from threading import Lock, Thread

from evbench.errors import Error
from evbench.runner import environment
from evbench.runner.executors import parcel, threads
from evbench.runner.executors.serial import Backlog
from evbench.runner.plan import Job
from evbench.runner.progress import Monitor
from evbench.runner.record import Record
from evbench.runner.store import Store
from evbench.runner.trial import Progress

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Pool:
    size: int
    threads: int | None = None

    def __call__(self, jobs: Sequence[Job], store: Store, monitor: Monitor) -> Iterator[Record]:
        backlog, workers = Backlog(jobs, monitor), self._workers(jobs, store)
        answers: SimpleQueue[Record | Exception | None] = SimpleQueue()

        def serve(worker: _Worker) -> None:
            try:
                for record in backlog.work(worker.run):
                    answers.put(record)
            except Exception as error:
                answers.put(error)
            finally:
                worker.dismiss()
                answers.put(None)

        try:
            for worker in workers:
                Thread(target=serve, args=(worker,), daemon=True).start()
            for _ in workers:
                for answer in iter(answers.get, None):
                    if isinstance(answer, Exception):
                        raise answer
                    yield answer
        finally:
            backlog.abandon()
            for worker in workers:
                worker.dismiss()

    def _workers(self, jobs: Sequence[Job], store: Store) -> list["_Worker"]:
        if jobs[0].record.timed:
            return [_Worker(store, None, None)]
        # Shared out by size, however few trials are left, so that a rerun gives the same scores.
        count, gpus = self.threads or threads.share(self.size), usable_gpus(jobs[0].device)
        return [
            _Worker(store, count, gpus[index % len(gpus)] if gpus else None)
            for index in range(min(self.size, len(jobs)))
        ]


def usable_gpus(device: str) -> list[str]:
    """The GPUs that a device name allows, as `CUDA_VISIBLE_DEVICES` names them."""
    if environment.resolve_device(device) == "cpu":
        return []
    import torch

    count, visible = torch.cuda.device_count(), os.environ.get("CUDA_VISIBLE_DEVICES")
    names = visible.replace(" ", "").split(",")[:count] if visible else list(map(str, range(count)))
    index = device.partition(":")[2]
    return [names[int(index)]] if index else names


class _Worker:
    """One process, started when it is first needed, and again after it has died."""

    def __init__(self, store: Store, threads: int | None, gpu: str | None) -> None:
        self._store, self._threads, self._gpu = store, threads, gpu
        self._process: subprocess.Popen[bytes] | None = None
        self._dismissed, self._changing = False, Lock()

    def run(self, job: Job, progress: Progress, wait: bool) -> Record:
        job = replace(job, device="cuda") if self._gpu else job
        request = pickle.dumps(parcel.Parcel(job, self._store, self._threads)), wait
        process = self._start()
        record = _ask(process, request, progress)
        if record is None:
            self._stop()
            self._check_wanted()
            cause = _cause_of_death(process.returncode)
            return self._store.give_up(replace(job.record, status="failed", error=cause))
        if record.status == "failed" and self._gpu:
            # Some CUDA errors spoil every later call of their process.
            self._stop()
        return record

    def dismiss(self) -> None:
        self._dismissed = True
        self._stop()

    def _check_wanted(self) -> None:
        if self._dismissed:
            raise Error("the run was stopped")

    def _start(self) -> subprocess.Popen[bytes]:
        gpu = {"CUDA_VISIBLE_DEVICES": self._gpu} if self._gpu else {}
        with self._changing:
            self._check_wanted()
            if self._process is None or self._process.poll() is not None:
                # Not multiprocessing, which would run the user's script again in each worker.
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-u", "-m", f"{__package__}.worker"],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    env=os.environ | parcel.variables(self._threads) | gpu,
                    start_new_session=True,  # Ctrl-C then reaches this process alone
                )
            return self._process

    def _stop(self) -> None:
        with self._changing:
            if self._process:
                with suppress(BrokenPipeError), self._process:
                    self._process.kill()
                self._process.wait()
                self._process = None


def _ask(
    process: subprocess.Popen[bytes], request: tuple[bytes, bool], progress: Progress
) -> Record | None:
    """The worker's record, or None if it died."""
    assert process.stdin
    assert process.stdout
    with suppress(BrokenPipeError):
        process.stdin.write(pickle.dumps(request))
        process.stdin.flush()
    while True:
        try:
            kind, content = pickle.load(process.stdout)
        except (EOFError, pickle.UnpicklingError):
            # A process that is still on its way out has its own status to give.
            with suppress(subprocess.TimeoutExpired):
                process.wait(timeout=5)
            return None
        if kind == "progress":
            progress(*content)
        elif kind == "log":
            log.log(*content)
        elif kind == "error":
            raise content
        else:
            record: Record = content
            return record


def _cause_of_death(status: int) -> str:
    if status >= 0:
        return f"its process ended with status {status}"
    if -status == signal.SIGKILL:
        return "its process was killed, perhaps for lack of memory: try fewer --jobs"
    return f"its process died of signal {-status} ({signal.strsignal(-status)})"
