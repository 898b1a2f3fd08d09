"""Asks Slurm about its queue and its limits. Nothing here needs job accounting."""

import os
import re
import subprocess

from evbench.errors import Error, UsageError

JOB_NAME = "evbench"
_PATIENCE_S = 120


class SlurmError(Error):
    """Slurm refused a request, or gave no answer."""


def queue() -> dict[str, str]:
    """The state of each of this user's queued trials, by job id. A pending one has its reason."""
    options = ["--me", "--array", f"--name={JOB_NAME}"]
    rows = _table("squeue", *options, columns=["%i", "%T", "%r"])
    return {job: f"{state} ({why})" if state == "PENDING" else state for job, state, why in rows}


def largest_array() -> int:
    settings = _ask("scontrol", "show", "config")
    limits = re.findall(r"\b(?:MaxArraySize|max_array_tasks) *= *(\d+)", settings)
    # Zero turns arrays off, and an array of one goes out as a plain job.
    return max(1, min(map(int, limits), default=1))


def has_gpus(partition: str | None) -> bool:
    """Whether the named partitions, or else the default one, offer GPUs."""
    return any(
        "gpu" in resources
        for name, resources in _table("sinfo", columns=["%P", "%G"])
        if (name.rstrip("*") in partition.split(",") if partition else name.endswith("*"))
    )


def _table(*command: str, columns: list[str]) -> list[list[str]]:
    lines = _ask(*command, "--all", "--noheader", f"--format={'|'.join(columns)}").splitlines()
    # Under SLURM_CLUSTERS, older versions name the cluster in spite of --noheader.
    return [line.split("|", len(columns) - 1) for line in lines if "|" in line]


def _ask(*command: str) -> str:
    # A filter from the user's shell would hide jobs, which would then count as lost.
    unfiltered = {k: v for k, v in os.environ.items() if not k.startswith(("SQUEUE_", "SINFO_"))}
    try:
        answer = subprocess.run(
            command, capture_output=True, text=True, timeout=_PATIENCE_S, env=unfiltered
        )
    except FileNotFoundError:
        raise UsageError(
            f"{command[0]} is not installed here; use a login node of the cluster"
        ) from None
    except subprocess.TimeoutExpired:
        raise SlurmError(f"{command[0]} gave no answer in {_PATIENCE_S} s") from None
    if answer.returncode:
        raise SlurmError(f"{command[0]} failed: {answer.stderr.strip()}")
    return answer.stdout
