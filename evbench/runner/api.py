"""`evbench.run`, and the reading of a request that the command line shares with it."""

import operator
from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TypeAlias, TypeVar

import pandas as pd

from evbench import spec
from evbench.contracts.backbone import Backbone
from evbench.contracts.dataset import Dataset
from evbench.contracts.plugin import Plugin
from evbench.contracts.representation import Representation
from evbench.contracts.task import Task
from evbench.files import DEFAULT_RESULTS
from evbench.runner.executors.choice import arrange
from evbench.runner.executors.slurm import Slurm
from evbench.runner.experiment import Experiment
from evbench.runner.frame import to_frame
from evbench.runner.store import Store
from evbench.runner.suite import DEFAULT_SUITE, load_suite
from evbench.runner.sweep import sweep
from evbench.runner.trial import title
from evbench.seeds import parse_seeds

P = TypeVar("P", bound=Plugin)
Specs: TypeAlias = str | P | Sequence[str | P]


def run(
    suite: str | PathLike[str] | None = None,
    *,
    tasks: Specs[Task] = (),
    datasets: Specs[Dataset] = (),
    representations: Specs[Representation] = (),
    backbones: Specs[Backbone] = (),
    seeds: Iterable[int] | int | str = (),
    epochs: int | None = None,
    test_on: str | Dataset | None = None,
    validation_only: bool = False,
    device: str = "auto",
    out: str | PathLike[str] = DEFAULT_RESULTS,
    jobs: int | None = None,
    threads: int | None = None,
    executor: str | Slurm = "local",
) -> pd.DataFrame:
    """Run the trials that `out` lacks, and return one row for each number of the whole request.

    A failed trial gives no rows. It is logged, and listed in the frame's `attrs["failures"]`.
    `jobs` trials run at once, each on `threads` CPU threads. `executor` is "local", "slurm" or
    an `evbench.Slurm` with the cluster's options.
    """
    options = Experiment(
        tasks=_listed(tasks),
        datasets=_listed(datasets),
        representations=_listed(representations),
        backbones=_listed(backbones),
        seeds=_seeds(seeds),
        epochs=epochs,
        test_on=test_on,
        validation_only=validation_only,
    )
    asked = experiments(str(suite) if suite else None, options)
    planned, run_them = arrange(asked, device, executor, jobs, threads)
    records = sweep(planned, Store(Path(out)), run_them)
    frame = to_frame(records)
    frame.attrs["failures"] = {title(r): r.error for r in records if r.status == "failed"}
    return frame


def experiments(suite: str | None, options: Experiment) -> list[Experiment]:
    """A suite narrowed by the options, or else the options, completed from the default suite."""
    if suite or not (
        options.tasks or options.datasets or options.representations or options.backbones
    ):
        return load_suite(suite or DEFAULT_SUITE, options)
    defaults = load_suite(DEFAULT_SUITE, Experiment())
    options = replace(
        options,
        representations=options.representations or defaults[0].representations,
        backbones=options.backbones or defaults[0].backbones,
    )
    if options.datasets:
        return [options]
    embedded = [dataset for default in defaults for dataset in default.datasets]
    if not options.tasks:
        tested = spec.single(Dataset, options.test_on).plugin.task if options.test_on else None
        return [replace(options, datasets=[_suited(tested, embedded) if tested else embedded[0]])]
    return [replace(options, tasks=[t], datasets=[_suited(t, embedded)]) for t in options.tasks]


def _suited(task: str | Task, datasets: Sequence[str | Dataset]) -> str | Dataset:
    """The first dataset with the task's targets; else the first, whose check will fail."""
    needs = spec.expand(Task, task)[0].plugin.needs
    fitting = (d for d in datasets if needs <= spec.single(Dataset, d).plugin.provides)
    return next(fitting, datasets[0])


def _seeds(seeds: Iterable[int] | int | str) -> list[int]:
    if isinstance(seeds, str):
        return parse_seeds(seeds)
    return list(map(operator.index, seeds if isinstance(seeds, Iterable) else [seeds]))


def _listed(specs: Specs[P]) -> Sequence[str | P]:
    return [specs] if isinstance(specs, str | Plugin) else list(specs)
