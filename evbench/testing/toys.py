"""The smallest data, representation and backbone on which any plugin can be tried."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from evbench.contracts.backbone import Backbone, Shape
from evbench.contracts.dataset import Dataset, Example, Listing, Part, Sample
from evbench.contracts.representation import Representation
from evbench.events import Events

if TYPE_CHECKING:
    from torch import nn

# Unequal, so that a swap of x and y shows.
WIDTH, HEIGHT = 40, 24
_SIZES: dict[Part, int] = {"train": 8, "validation": 2, "test": 4}


def random_events(seed: int, count: int = 600, width: int = WIDTH, height: int = HEIGHT) -> Events:
    random = np.random.default_rng(seed)
    x, y, t, p = (random.integers(limit, size=count) for limit in (width, height, 50_000, 2))
    return Events(x, y, t, p, width, height)


@dataclass(frozen=True, kw_only=True)
class ToyDataset(Dataset):
    """Noise, with a target of every kind."""

    task: ClassVar[str] = ""
    provides: ClassVar[frozenset[str]] = frozenset({"label", "flow", "box", "frames"})
    augmentations: ClassVar[frozenset[str]] = frozenset({"hflip", "vflip", "shift"})
    simulated: ClassVar[bool] = True
    cached: ClassVar[bool] = False

    def listing(self) -> Listing:
        parts = [part for part, count in _SIZES.items() for _ in range(count)]
        samples = [Sample(str(n), part, n % 2, source=n) for n, part in enumerate(parts)]
        return Listing(samples, ("even", "odd"), (WIDTH, HEIGHT))

    def load(self, sample: Sample) -> Example:
        random = np.random.default_rng(sample.source)
        targets: dict[str, NDArray[Any]] = {
            "flow": random.normal(size=(2, HEIGHT, WIDTH)).astype(np.float32),
            "box": np.array([4, 2, 30, 20], np.float32),
            "frames": random.integers(256, size=(2, HEIGHT, WIDTH), dtype=np.uint8),
        }
        return Example(random_events(sample.source), targets)


class ToyRepresentation(Representation):
    def channel_names(self) -> Sequence[str]:
        return "on", "off"

    def encode(self, events: Events) -> NDArray[Any]:
        counts = np.zeros((2, events.height, events.width))
        np.add.at(counts, ((events.p < 0).astype(int), events.y, events.x), 1)
        return counts


class ToyBackbone(Backbone):
    def pyramid(self, shape: Shape) -> nn.Module:
        from torch import nn

        class OneLevel(nn.Sequential):
            def forward(self, input: Any) -> Any:
                return [super().forward(input)]  # type: ignore[no-untyped-call]

        return OneLevel(nn.Conv2d(shape.channels, 4, 3, stride=2))
