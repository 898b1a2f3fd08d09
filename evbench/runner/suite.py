"""Turns a suite into experiments, narrowed by the user's options and by the data at hand."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from evbench import registry, spec
from evbench.contracts.dataset import Dataset
from evbench.contracts.task import Task
from evbench.data import RecordedDataset
from evbench.errors import LimitError, MissingDataError, UsageError, suggest
from evbench.limits import MAX_TRIALS
from evbench.runner.experiment import Experiment
from evbench.runner.suite_file import Block, Suite, listed, naming, read_suite, seeds_of
from evbench.runner.suite_notes import Notes
from evbench.runner.suite_specs import joined, parameter_names, parts

DEFAULT_SUITE = "default"

log = logging.getLogger(__name__)


class _Run(NamedTuple):
    """One task on one dataset."""

    asked: Experiment
    """As the suite has it."""
    task: str | Task
    dataset: str | Dataset


def load_suite(name: str, options: Experiment) -> list[Experiment]:
    """The experiments of a registered suite or a TOML file, narrowed by `options`."""
    suite = read_suite(name)
    blocks = suite.blocks
    if sum(len(listed(b.datasets)) * (len(listed(b.tasks)) or 1) for b in blocks) > MAX_TRIALS:
        raise LimitError(f"{name}: its runs are past the limit of {MAX_TRIALS:,} trials")
    with naming(name):
        runs = [run for block in blocks for run in _runs(block)]
        if name not in registry.installed().entries["suite"]:
            _check_published(suite, runs)
    if options.tasks:
        runs = [run for task in options.tasks for run in _with_task(runs, task, options, name)]
    if options.datasets:
        runs = [run for data in options.datasets for run in _with_dataset(runs, data, name)]
        for task in options.tasks:
            if not any(_fits(task, data) for data in options.datasets):
                raise UsageError(f"{name}: {_misfit(task, options.datasets[0])}")
    if options.test_on:
        # If none fits, planning says what the test data lacks.
        runs = [run for run in runs if _fits(run.task, options.test_on)] or runs
    experiments = []
    for run in runs if options.datasets else _at_hand(runs, options, name):
        actual = _as_run(run, options)
        experiments.append(replace(actual, suite=Notes(suite, run.asked, actual)))
    return experiments


def _runs(block: Block) -> Iterator[_Run]:
    datasets, tasks = listed(block.datasets), listed(block.tasks)
    if tasks:
        pairs = [(task, data) for task in tasks for data in datasets if _fits(task, data)]
        paired = {text for pair in pairs for text in pair}
        for task, dataset in ((task, data) for task in tasks for data in datasets):
            if not paired >= {task, dataset}:
                raise UsageError(_misfit(task, dataset))
    else:
        pairs = [(_dataset(dataset).task, dataset) for dataset in datasets]
    default = block if block.representations and block.backbones else _default_block()
    common = Experiment(
        representations=listed(block.representations or default.representations),
        backbones=listed(block.backbones or default.backbones),
        seeds=seeds_of(block),
        test_on=block.test_on,
        validation_only=bool(block.validation_only),
    )
    for task, dataset in pairs:
        name, parameters = spec.parse(task)
        if block.epochs and "epochs" in parameter_names(Task, name):
            task = joined(name, {"epochs": block.epochs} | parameters)
        yield _Run(replace(common, tasks=[task], datasets=[dataset]), task, dataset)


def _check_published(suite: Suite, runs: Sequence[_Run]) -> None:
    tasks = (spec.expand(Task, run.task)[0].plugin for run in runs)
    known = {metric.name for task in tasks for metric in task.metrics}
    for metric in (column.metric for table in suite.published for column in table.columns):
        if metric not in known:
            raise UsageError(
                f"published: no task here measures {metric!r}. {suggest(metric, known)}"
            )


@cache
def _default_block() -> Block:
    return read_suite(DEFAULT_SUITE).blocks[0]


def _with_task(
    runs: Sequence[_Run], wanted: str | Task, options: Experiment, suite: str
) -> list[_Run]:
    """The suite's runs of this task; failing those, the task on the suite's datasets."""
    name, given = parts(Task, wanted)
    if own := [run for run in runs if parts(Task, run.task)[0] == name]:
        return [run._replace(task=joined(name, parts(Task, run.task)[1] | given)) for run in own]
    task = spec.expand(Task, wanted)[0].plugin
    # A dataset from the options will take the place of the suite's, so that one need not fit.
    fitting = [run for run in runs if _fits(task, run.dataset)] or runs[: len(options.datasets)]
    if not fitting:
        raise UsageError(f"{suite}: {_misfit(task, runs[0].dataset)}")
    changed: dict[str | Dataset, _Run] = {}
    for run in fitting:
        # A task that trains as the suite's does keeps the suite's recipe.
        inherits = isinstance(task, type(spec.expand(Task, run.task)[0].plugin))
        if inherits and isinstance(wanted, str):
            changed[run.dataset] = run._replace(task=joined(name, parts(Task, run.task)[1] | given))
        changed.setdefault(run.dataset, run._replace(task=wanted))
    return list(changed.values())


def _with_dataset(runs: Sequence[_Run], wanted: str | Dataset, suite: str) -> list[_Run]:
    """The suite's runs on this dataset; failing those, the first run of each task that fits it."""
    name, given = parts(Dataset, wanted)
    own = [run for run in runs if parts(Dataset, run.dataset)[0] == name]
    if own := [run for run in own if _fits(run.task, run.dataset)]:
        return [
            run._replace(dataset=joined(name, parts(Dataset, run.dataset)[1] | given))
            for run in own
        ]
    first: dict[str, _Run] = {}
    for run in runs:
        if _fits(run.task, wanted):
            first.setdefault(parts(Task, run.task)[0], run._replace(dataset=wanted))
    if not first:
        raise UsageError(f"{suite}: {_misfit(runs[0].task, wanted)}")
    return list(first.values())


def _as_run(run: _Run, options: Experiment) -> Experiment:
    asked, task = run.asked, run.task
    validation_only = options.validation_only or asked.validation_only
    if isinstance(task, str):
        name, parameters = spec.parse(task)
        if options.epochs and "epochs" in parameter_names(Task, name):
            parameters["epochs"] = str(options.epochs)
        # A paper that holds nothing out leaves nothing to score, so the task's own share returns.
        if validation_only and re.fullmatch(r"[0.]+", parameters.get("validation", "")):
            del parameters["validation"]
        task = joined(name, parameters)
    return Experiment(
        tasks=[task],
        datasets=[run.dataset],
        representations=options.representations or asked.representations,
        backbones=options.backbones or asked.backbones,
        seeds=options.seeds or asked.seeds,
        epochs=options.epochs,
        test_on=options.test_on or asked.test_on,
        validation_only=validation_only,
    )


def _at_hand(runs: Sequence[_Run], options: Experiment, suite: str) -> list[_Run]:
    """The runs that need no download. A suite never starts one unasked."""
    kept = []
    advice: dict[str, None] = {}
    for run in runs:
        needed = filter(None, [run.dataset, None if options.test_on else run.asked.test_on])
        absent = [
            c for data in needed for c in spec.expand(Dataset, data) if not c.plugin.at_hand()
        ]
        advice |= {_how_to_get(choice): None for choice in absent}
        if not absent:
            kept.append(run)
    if not kept:
        raise MissingDataError("\n  ".join([f"{suite}: none of its datasets is at hand.", *advice]))
    for line in advice:
        log.warning("skipped %s", line)
    return kept


def _how_to_get(choice: spec.Choice[Dataset]) -> str:
    name, dataset = choice.name, choice.plugin
    if not isinstance(dataset, RecordedDataset):
        return f"{name}: ask for it with -d {name}"
    if dataset.root:
        return f"{name}: {dataset.root} does not exist"
    fetch = f"`evbench data fetch {name}` downloads it." if dataset.downloads() else dataset.obtain
    return f"{name}: {fetch} With a copy on disk, add -d {name}:root=PATH"


def _dataset(given: str | Dataset) -> Dataset:
    return spec.expand(Dataset, given)[0].plugin


def _lacking(task: str | Task, dataset: str | Dataset) -> frozenset[str]:
    return spec.expand(Task, task)[0].plugin.needs - _dataset(dataset).provides


def _fits(task: str | Task, dataset: str | Dataset) -> bool:
    return not _lacking(task, dataset)


def _misfit(task: str | Task, dataset: str | Dataset) -> str:
    targets = " and ".join(sorted(_lacking(task, dataset)))
    return (
        f"{parts(Task, task)[0]} needs {targets} targets, which {parts(Dataset, dataset)[0]} lacks"
    )
