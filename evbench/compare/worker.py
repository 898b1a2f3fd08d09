"""One side of `compare --revisions`: plans a suite, then runs single trials on request.

Each side runs the copy of this file that its own revision of evbench has, so the messages, one
JSON value a line, must stay readable by other versions.
"""

import inspect
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from evbench import registry
from evbench.errors import Error
from evbench.runner.api import experiments
from evbench.runner.experiment import Experiment
from evbench.runner.plan import Job, plan
from evbench.runner.record import Record
from evbench.runner.store import Store
from evbench.runner.trial import execute

# A timed task with a `seconds` parameter runs this briefly, so that the sides alternate faster
# than the machine drifts.
_BURST_SECONDS = 0.01


@dataclass(frozen=True)
class Request:
    suite: str
    options: dict[str, list[str]]
    """Specs, by the field of `Experiment` that they narrow."""
    packages: list[str]
    """The distributions in the repository."""
    device: str


@dataclass(frozen=True)
class Reply:
    records: list[Record] = field(default_factory=list)
    """The plan in reply to the request; later, the trial whose number was sent."""
    modules: dict[str, str] = field(default_factory=dict)
    """The files of the modules imported since the last reply."""
    plugins: set[str] = field(default_factory=set)
    """With the plan, the files that define its plugins."""
    error: str = ""


def _plan(request: Request) -> list[Job]:
    entries, options = registry.installed().entries, Experiment(**request.options)  # type: ignore[arg-type]
    suite = entries["suite"].get(request.suite)
    if suite and suite.package not in request.packages and not options.representations:
        # Another package's suite cannot name the representations that are to be compared.
        own = [e.name for e in entries["representation"].values() if e.package in request.packages]
        options = replace(options, representations=own)
    return [
        replace(job, illustrated=False)
        for job in plan(experiments(request.suite, options), request.device)
        if job.representation
    ]


def _plugin_files(jobs: list[Job]) -> set[str]:
    """Datasets are left out: a change to one makes other data, not a regression."""
    plugins = (plugin for job in jobs for plugin in (job.task, job.representation, job.backbone))
    return {inspect.getfile(type(plugin)) for plugin in plugins if plugin}


def _run(job: Job) -> Record:
    if job.task.timed and "seconds" in job.task.parameters():
        job = replace(job, task=replace(job.task, seconds=_BURST_SECONDS))  # type: ignore[call-arg]
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder))
        store.create()
        return execute(job, store)


def _serve(lines: Iterator[bytes], send: Callable[[Reply], None]) -> None:
    seen: set[str] = set()

    def new_modules() -> dict[str, str]:
        fresh = {name: sys.modules[name] for name in sys.modules.keys() - seen}
        seen.update(fresh)
        files = {name: getattr(m, "__dict__", {}).get("__file__") for name, m in fresh.items()}
        # torch gives some of its made-up modules a bare file name.
        return {name: file for name, file in files.items() if file and os.path.isabs(file)}

    try:
        jobs = _plan(msgspec.json.decode(next(lines), type=Request))
    except (Error, OSError) as error:
        send(Reply(error=str(error)))
        return
    send(Reply([job.record for job in jobs], new_modules(), _plugin_files(jobs)))
    for line in lines:
        send(Reply([_run(jobs[int(line)])], new_modules()))


def main() -> None:
    with os.fdopen(os.dup(1), "wb") as pipe:
        os.dup2(2, 1)  # what a plugin prints must not be taken for a reply

        def send(reply: Reply) -> None:
            pipe.write(msgspec.json.encode(reply) + b"\n")
            pipe.flush()

        _serve(iter(sys.stdin.buffer), send)


if __name__ == "__main__":
    main()
