"""Plugins so small that a whole trial takes a fraction of a second."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

import evbench


@dataclass(frozen=True, kw_only=True)
class Halves(evbench.ClassificationDataset):
    """The label is the polarity of four in five events."""

    augmentations: ClassVar = frozenset({"hflip", "shift"})
    side: int = 8
    train: int = 64
    test: int = 21

    def listing(self):
        samples = [
            evbench.Sample(f"{part}/{index}", part, label=int(index % 3 > 0), source=index)
            for part in ("train", "test")
            for index in range(getattr(self, part))
        ]
        return evbench.Listing(samples, ("off", "on"), (self.side, self.side))

    def load(self, sample):
        rng = np.random.default_rng([sample.source, sample.part == "test"])
        x, y = rng.integers(self.side, size=(2, 4 * self.side**2))
        p = (rng.random(len(x)) < 0.8) == sample.label
        t = rng.integers(10_000, size=len(x))
        return evbench.Example(evbench.Events(x, y, t, p, self.side, self.side))


@dataclass(frozen=True, kw_only=True)
class OneConv(evbench.Backbone):
    def pyramid(self, shape):
        from torch import nn

        class Levels(nn.Sequential):
            def forward(self, images):
                return [super().forward(images)]

        return Levels(nn.Conv2d(shape.channels, 4, 3, padding=1), nn.ReLU(), nn.Dropout(0.1))


@dataclass(frozen=True, kw_only=True)
class Signed(evbench.Representation):
    gain: float = 1.0

    def channel_names(self):
        return ["sum"]

    def encode(self, events):
        image = np.zeros((1, events.height, events.width))
        np.add.at(image[0], (events.y, events.x), self.gain * events.p)
        return image


def run(out, **options):
    request = {
        "tasks": "classification:lr=0.05:batch_size=8",
        "datasets": Halves(),
        "representations": Signed(),
        "backbones": OneConv(),
        "epochs": 2,
    }
    return evbench.run(out=out, **request | options)


def value(frame, metric, **columns):
    """The one number of a results frame that matches."""
    rows = frame[frame.metric == metric]
    for column, wanted in {"sequence": "all", **columns}.items():
        rows = rows[rows[column] == wanted]
    (found,) = rows.value
    return found
