"""Datasets that need no files, and short ways to open any dataset."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from evbench import ClassificationDataset, Dataset, Events, Example, Listing, Sample, spec
from evbench.data import DataSource
from tests.layouts import columns

LOADED = []


@dataclass(frozen=True, kw_only=True)
class Toy(ClassificationDataset):
    each: int = 20
    group_size: int = 0
    backwards: bool = False

    def listing(self):
        samples = [
            Sample(
                f"{label}/{number}",
                label=label,
                group=f"{label}/{number // self.group_size}" if self.group_size else "",
                source=number,
            )
            for label in range(3)
            for number in range(self.each * (label + 1))
        ]
        return Listing(samples[::-1] if self.backwards else samples, "abc")

    def load(self, sample):
        LOADED.append(sample.id)
        return Example(Events(*columns([sample.label, sample.source], 8 + sample.label, 6)))


@dataclass(frozen=True, kw_only=True)
class Drive(Dataset):
    """One recording with every kind of target. Odd samples have a smaller sensor."""

    task: ClassVar[str] = "flow"
    width: int = 0

    def listing(self):
        samples = [Sample(str(n), sequence="drive", group="drive", source=n) for n in range(20)]
        return Listing(samples, size=(self.width, 5) if self.width else None)

    def load(self, sample):
        LOADED.append(sample.id)
        number, width = sample.source, 7 - sample.source % 2
        x, y, t, p = columns(number, width, 5, count=number)
        random, epoch = np.random.default_rng(number), 1_700_000_000_000_000
        targets = {
            "frames": random.integers(0, 256, (2, 5, width), np.uint8),
            "flow": random.normal(size=(width, 5, 2)).astype(np.float32).T,
            "box": np.float32([0, 1, 2, number]),
        }
        events = Events(x, y, t + epoch, p, width, 5, epoch, epoch + 2**33)
        return Example(events, targets, {"events outside the image": 2})


@dataclass(frozen=True, kw_only=True)
class UncachedDrive(Drive):
    cached: ClassVar[bool] = False


def source(dataset, **parameters):
    return DataSource(spec.single(Dataset, dataset, **parameters).plugin)


def opened(dataset, **parameters):
    return source(dataset, **parameters).divide().open()


def ids(examples):
    return [sample.id for sample in examples.samples]


def sides(splits):
    return splits.train, splits.validation, splits.test


def by_id(splits):
    return {
        sample.id: example
        for side in sides(splits)
        for sample, example in zip(side.samples, side, strict=True)
    }
