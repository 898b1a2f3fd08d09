"""What every dataset must do. Only a few samples are decoded; `evbench data check` reads all."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from evbench import registry
from evbench.contracts.dataset import Dataset, Listing, Sample
from evbench.data import DataSource
from evbench.data.decoded import load
from evbench.data.examples import check_fit
from evbench.testing.checks import Check, SkipError, expect, travelled
from evbench.testing.toys import ToyDataset

_DECODED = 4


def _source(dataset: Dataset) -> DataSource:
    if not dataset.at_hand():
        raise SkipError("its files are not on this machine")
    return DataSource(dataset)


def _few(listing: Listing) -> Sequence[Sample]:
    positions = np.linspace(0, len(listing.samples) - 1, _DECODED, dtype=int)
    return [listing.samples[position] for position in np.unique(positions)]


def declares_its_task_and_augmentations(dataset: Dataset) -> None:
    expect(getattr(dataset, "task", None), "it names no task")
    if ":" not in dataset.task:
        registry.installed().entry("task", dataset.task)
    unknown = set(dataset.augmentations) - ToyDataset.augmentations
    expect(not unknown, f"no augmentation is named {' or '.join(sorted(unknown))}")


def lists_the_same_samples_each_time(dataset: Dataset) -> None:
    first, second = (
        [(s.id, s.part, s.label, s.files) for s in _source(each).listing.samples]
        for each in (dataset, travelled(dataset))
    )
    expect(first == second, "two listings differ")
    expect(not any(Path(row[0]).is_absolute() for row in first), "an id is a path on this machine")


def can_be_split(dataset: Dataset) -> None:
    source = _source(dataset)
    # Data for pretraining has no test part.
    sizes = source.divide(validation_only=not source.split().test).sizes
    expect(sizes["test"] or sizes["validation"], "the split holds nothing out")


def gives_the_targets_it_provides(dataset: Dataset) -> None:
    listing = _source(dataset).listing
    if "label" in dataset.provides:
        expect(all(s.label is not None for s in listing.samples), "a sample has no label")
    for sample in _few(listing):
        example = load(dataset, sample)
        width, height = example.events.width, example.events.height
        if listing.size:
            check_fit(sample, (width, height), listing.size)
        planes = 2, height, width
        forms = {"flow": ("float32", planes), "frames": ("uint8", planes), "box": ("float32", (4,))}
        for name in dataset.provides - {"label"}:
            expect(name in example.targets, f"{sample.id} has no {name}")
            form = example.targets[name].dtype.name, example.targets[name].shape
            expect(form == forms.get(name, form), f"{name} is {form}, not {forms.get(name)}")


def loads_the_same_in_any_order(dataset: Dataset) -> None:
    samples, copy = _few(_source(dataset).listing), travelled(dataset)
    forwards = [load(dataset, sample) for sample in samples]
    # The copy has never listed, like the dataset in a worker process.
    for sample, first in reversed(list(zip(samples, forwards, strict=True))):
        second = load(copy, sample)
        expect(first.events == second.events, f"{sample.id} gave other events")
        for name, target in first.targets.items():
            same = np.array_equal(target, second.targets[name], equal_nan=True)
            expect(same, f"{sample.id} gave another {name}")


CHECKS: list[Check] = [
    declares_its_task_and_augmentations,
    lists_the_same_samples_each_time,
    can_be_split,
    gives_the_targets_it_provides,
    loads_the_same_in_any_order,
]
