"""The CPU threads of a trial. Torch's results on the CPU depend on their number."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from evbench.cores import allowed, cores
from evbench.runner.plan import Job


def share(workers: int) -> int:
    """The threads of each of so many workers: an even share, and at most `OMP_NUM_THREADS`."""
    return allowed(cores() // workers)


def variables(threads: int) -> dict[str, str]:
    """The environment that sizes the thread pools of libraries that are yet to load."""
    return {f"{library}_NUM_THREADS": str(threads) for library in ("OMP", "MKL", "OPENBLAS")}


@contextmanager
def using(threads: int | None, job: Job) -> Iterator[None]:
    """Run a job on this many threads, then put the caller's settings back."""
    with ExitStack() as restore:
        if threads:
            # The variables alone are not enough: torch caps them at the number of physical cores.
            if "torch" in sys.modules or (job.backbone and job.representation):
                import torch

                restore.callback(torch.set_num_threads, torch.get_num_threads())
                torch.set_num_threads(threads)
            for name, value in variables(threads).items():
                restore.callback(_put_back, name, os.environ.get(name))
                os.environ[name] = value
        yield


def _put_back(name: str, value: str | None) -> None:
    if value is None:
        del os.environ[name]
    else:
        os.environ[name] = value
