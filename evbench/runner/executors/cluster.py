"""Asks Slurm about its queue and its limits. Nothing here needs job accounting."""

import re
import subprocess

from evbench.errors import Error, UsageError

JOB_NAME = "evbench"
_PATIENCE_S = 120


class SlurmError(Error):
    """Slurm refused a request, or gave no answer."""


def queue() -> dict[str, str]:
    """The state of each of this user's queued trials, by job id. A pending one has its reason."""
    options = ["--me", "--all", "--array", "--noheader", f"--name={JOB_NAME}"]
    rows = (line.split("|", 2) for line in _ask("squeue", *options, "--format=%i|%T|%r"))
    return {job: f"{state} ({why})" if state == "PENDING" else state for job, state, why in rows}


def largest_array() -> int:
    settings = "\n".join(_ask("scontrol", "show", "config"))
    limits = re.findall(r"\b(?:MaxArraySize|max_array_tasks) *= *(\d+)", settings)
    # Zero turns arrays off, and an array of one goes out as a plain job.
    return max(1, min(map(int, limits), default=1))


def has_gpus(partition: str | None) -> bool:
    """Whether the named partitions, or else the default one, offer GPUs."""
    rows = (line.split("|") for line in _ask("sinfo", "--all", "--noheader", "--format=%P|%G"))
    return any(
        "gpu" in resources
        for name, resources in rows
        if (name.rstrip("*") in partition.split(",") if partition else name.endswith("*"))
    )


def _ask(*command: str) -> list[str]:
    try:
        answer = subprocess.run(command, capture_output=True, text=True, timeout=_PATIENCE_S)
    except FileNotFoundError:
        raise UsageError(
            f"{command[0]} is not installed here; use a login node of the cluster"
        ) from None
    except subprocess.TimeoutExpired:
        raise SlurmError(f"{command[0]} gave no answer in {_PATIENCE_S} s") from None
    if answer.returncode:
        raise SlurmError(f"{command[0]} failed: {answer.stderr.strip()}")
    return answer.stdout.splitlines()
