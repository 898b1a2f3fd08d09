"""Expands experiments into trials, and refuses a grid that cannot run."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from evbench import spec
from evbench.contracts.backbone import Backbone
from evbench.contracts.dataset import Dataset
from evbench.contracts.identity import storable
from evbench.contracts.parameters import spell
from evbench.contracts.representation import Representation
from evbench.contracts.task import PretrainingTask, Task
from evbench.data import DataSource, Division
from evbench.errors import DataError, LimitError, UsageError
from evbench.files import digest
from evbench.limits import MAX_TRIALS
from evbench.runner import environment
from evbench.runner.experiment import Experiment
from evbench.runner.identity import plugin_info
from evbench.runner.record import FLOOR, DataInfo, PluginInfo, Record
from evbench.spec import Choice


@dataclass(frozen=True)
class Job:
    """One trial, with all that a worker needs to run it. It pickles small."""

    record: Record
    task: Task
    representation: Representation | None
    """None for the floor."""
    backbone: Backbone | None
    division: Division
    device: str
    """As the user named it; the machine that runs the job resolves it."""
    illustrated: bool


@dataclass(frozen=True)
class _Protocol:
    """A task with its grid of training parameters: what one table gives each representation."""

    points: Sequence[Choice[Task]]

    @property
    def task(self) -> Task:
        return self.points[0].plugin

    @property
    def grid(self) -> dict[str, list[Any]]:
        names = self.points[0].given
        return {k: list(dict.fromkeys(point.given[k] for point in self.points)) for k in names}

    @property
    def candidates(self) -> dict[str, list[Any]]:
        return {k: sorted(storable(v), key=str) for k, v in self.grid.items() if len(v) > 1}

    @property
    def label(self) -> str:
        given = {k: v[0] if len(v) == 1 else ",".join(map(spell, v)) for k, v in self.grid.items()}
        return spec.write(self.points[0].name, given)


def plan(experiments: Iterable[Experiment], device: str = "auto") -> list[Job]:
    """Every trial, once. All specs are checked before any dataset is listed or fetched."""
    environment.check_device_name(device)
    grids = [_Grid(experiment) for experiment in experiments]
    if (size := sum(grid.size for grid in grids)) > MAX_TRIALS:
        raise LimitError(f"a grid of {size:,} trials is past the limit of {MAX_TRIALS:,}")
    planner = _Planner(device)
    jobs: dict[str, Job] = {}
    for job in itertools.chain.from_iterable(map(planner.jobs, grids)):
        if jobs.setdefault(job.record.trial_id, job).record.key != job.record.key:
            label = job.record.representation.label
            raise UsageError(f"two different plugins go by one name in the trials of {label}")
    return list(jobs.values())


class _Grid:
    """An experiment with its specs expanded and checked."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        self.seeds = list(dict.fromkeys(experiment.seeds)) or [0]
        if not all(isinstance(seed, int) and 0 <= seed < 2**32 for seed in self.seeds):
            raise UsageError(f"seeds must be whole numbers from 0 to {2**32 - 1}")
        self.representations = [
            choice
            for text in experiment.representations
            for choice in spec.expand(Representation, text)
        ]
        self.backbones = [c for text in experiment.backbones for c in spec.expand(Backbone, text)]
        self.test_on = spec.single(Dataset, experiment.test_on) if experiment.test_on else None
        datasets = [c for text in experiment.datasets for c in spec.expand(Dataset, text)]
        self.pairs = _pairs(experiment, datasets)
        for protocol, dataset in self.pairs:
            self._check(protocol, dataset)

    def _check(self, protocol: _Protocol, dataset: Choice[Dataset]) -> None:
        task = protocol.task
        if isinstance(task, PretrainingTask):
            raise UsageError(
                f"{protocol.label} on {dataset.name} makes weights, not a table: use "
                "`evbench pretrain`, or name another task"
            )
        if task.uses_backbone and not self.backbones:
            raise UsageError(f"{protocol.label} needs a backbone")
        for point in protocol.points:
            point.plugin.check_dataset(dataset.plugin, dataset.name)
        if self.test_on:
            # Test data is never augmented, so only its targets matter.
            Task.check_dataset(task, self.test_on.plugin, self.test_on.name)

    def seeds_of(self, task: Task) -> Sequence[int]:
        return self.seeds if task.seeded else [0]

    def backbones_of(self, task: Task) -> Sequence[Choice[Backbone] | None]:
        return self.backbones if task.uses_backbone else [None]

    @property
    def size(self) -> int:
        return len(self.representations) * sum(
            len(p.points) * len(self.seeds_of(p.task)) * len(self.backbones_of(p.task))
            for p, _ in self.pairs
        )


def _pairs(
    experiment: Experiment, datasets: Sequence[Choice[Dataset]]
) -> list[tuple[_Protocol, Choice[Dataset]]]:
    """Each task with each dataset that has its targets. One with no partner fails its check."""
    if not experiment.tasks:
        return [(p, d) for d in datasets for p in _protocols(d.plugin.task, experiment.epochs)]
    protocols = [p for task in experiment.tasks for p in _protocols(task, experiment.epochs)]

    def fits(protocol: _Protocol, dataset: Choice[Dataset]) -> bool:
        return protocol.task.needs <= dataset.plugin.provides

    return [
        (protocol, dataset)
        for protocol, dataset in itertools.product(protocols, datasets)
        if fits(protocol, dataset)
        or not any(fits(protocol, other) for other in datasets)
        or not any(fits(other, dataset) for other in protocols)
    ]


def _protocols(task: str | Task, epochs: int | None) -> list[_Protocol]:
    groups = defaultdict(list)
    for choice in spec.expand(Task, task, epochs=epochs):
        fixed = {k: v for k, v in choice.given.items() if k not in choice.plugin.tunable}
        groups[digest(fixed)].append(choice)
    return [_Protocol(points) for points in groups.values()]


class _Planner:
    """Makes jobs, listing each dataset once however many trials use it."""

    def __init__(self, device: str) -> None:
        self._device = device
        self._source = cache(DataSource)
        self._division = cache(self._divide)

    def _divide(
        self, dataset: Dataset, test_on: Dataset | None, seed: int, share: float, withheld: bool
    ) -> Division:
        return self._source(dataset).divide(
            seed=seed,
            validation_share=share,
            validation_only=withheld,
            test_on=self._source(test_on) if test_on else None,
        )

    def jobs(self, grid: _Grid) -> Iterator[Job]:
        rows: list[tuple[Representation | None, PluginInfo]]
        rows = [(choice.plugin, plugin_info(choice)) for choice in grid.representations]
        for protocol, dataset in grid.pairs:
            task = protocol.task
            floor = [(None, PluginInfo(FLOOR, FLOOR))] if task.has_floor else []
            tables = itertools.product(
                grid.backbones_of(task), grid.seeds_of(task), protocol.points
            )
            for backbone, seed, point in tables:
                base = self._floor_job(grid, protocol, point, dataset, backbone, seed)
                leads = point is protocol.points[0]
                for representation, info in [*(floor if leads else []), *rows]:
                    record = replace(base.record, representation=info)
                    if grid.experiment.suite:
                        record = replace(record, suite=grid.experiment.suite(record))
                    illustrated = leads and seed == grid.seeds_of(task)[0]
                    yield replace(
                        base, record=record, representation=representation, illustrated=illustrated
                    )

    def _floor_job(
        self,
        grid: _Grid,
        protocol: _Protocol,
        point: Choice[Task],
        dataset: Choice[Dataset],
        backbone: Choice[Backbone] | None,
        seed: int,
    ) -> Job:
        task, test_on, withheld = point.plugin, grid.test_on, grid.experiment.validation_only
        split_seed = seed if self._source(dataset.plugin).follows_seed or test_on else 0
        data = self._division(
            dataset.plugin,
            test_on and test_on.plugin,
            split_seed,
            task.validation_share(),
            withheld,
        )
        if task.trains and not data.sizes["train"]:
            raise DataError(
                f"{dataset.name} has no training samples here. Train on another dataset, and "
                "name this one with --test-on"
            )
        if withheld and not data.sizes["validation"]:
            raise UsageError(f"--validation-only needs validation samples; {dataset.name} has none")
        if protocol.candidates and not data.sizes["validation"]:
            raise UsageError(
                f"{protocol.label}: choosing from a grid needs validation data, and "
                f"{dataset.name} has none. Raise validation=, or give one value"
            )
        # Only a timing is keyed by its hardware, so only then must the device be known now.
        device = environment.resolve_device(self._device) if task.timed else "cpu"
        record = Record(
            task=replace(plugin_info(point), label=protocol.label),
            candidates=protocol.candidates,
            dataset=plugin_info(dataset),
            test_on=plugin_info(test_on) if test_on else None,
            representation=PluginInfo(FLOOR, FLOOR),
            backbone=plugin_info(backbone) if backbone else None,
            seed=seed,
            validation_only=withheld,
            timed=task.timed,
            data=DataInfo(
                data.name, data.fingerprint, data.sizes, data.simulated, data.subset, data.left_out
            ),
            metrics=list(task.metrics),
            environment=environment.describe(device),
        )
        return Job(
            record, task, None, backbone.plugin if backbone else None, data, self._device, False
        )
