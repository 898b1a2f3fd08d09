"""Whether test samples have near twins among the training samples."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evbench.events import Events

CELLS = 8
SKETCH_SIZE = 2 * CELLS * CELLS
# Files this close in their class's numbering probably come from one scene.
REACH = 5
# A twin is this much nearer than a typical training sample of its class.
TWIN_RATIO = 0.2
# Past this many test samples the shares no longer move, and the cost would be quadratic.
_MOST_QUERIES = 5000
_BLOCK_VALUES = 2**22
_SMALLEST_LEAK, _FEWEST_CASES, _SIGMAS = 0.05, 4, 4


def sketch(events: Events) -> NDArray[np.float32]:
    """A coarse count image for each polarity, of unit length.

    It spans the events and not the sensor, on which a small crop would fill a single cell.
    """
    column = events.x.astype(np.int32) * CELLS // (int(events.x.max()) + 1)
    row = events.y.astype(np.int32) * CELLS // (int(events.y.max()) + 1)
    counts = np.bincount(((events.p > 0) * CELLS + row) * CELLS + column, minlength=SKETCH_SIZE)
    return np.sqrt(counts / len(events), dtype=np.float32)


@dataclass(frozen=True)
class Neighbours:
    """Shares of the test samples, by what their nearest training sample is like."""

    tested: int
    adjacent: float
    """It lies within `REACH` files in the same class."""
    adjacent_by_chance: float
    """The same, were it any training sample of its class."""
    twins: float
    same_class: float

    @property
    def leaks(self) -> bool:
        chance = self.adjacent_by_chance
        noise = _SIGMAS * math.sqrt(chance * (1 - chance) / self.tested)
        least = max(_SMALLEST_LEAK, _FEWEST_CASES / self.tested)
        # Neighbours are often a little alike, as digits by one writer are; a leak is far more.
        marked = min(3 * chance, 0.25)
        return self.adjacent - chance >= max(noise, least, marked) or self.twins >= least


def find_neighbours(
    sketches: NDArray[np.float32],
    labels: NDArray[np.int64],
    ranks: NDArray[np.int64],
    train: NDArray[np.int64],
    test: NDArray[np.int64],
) -> Neighbours:
    """`train` and `test` index the other arrays; `ranks` numbers the files within each class."""
    test = test[np.linspace(0, len(test) - 1, min(len(test), _MOST_QUERIES)).round().astype(int)]
    known, known_labels, known_ranks = sketches[train], labels[train], ranks[train]
    members = {label: np.flatnonzero(known_labels == label) for label in np.unique(labels[test])}
    totals = np.zeros(4)
    step = max(_BLOCK_VALUES // len(train), 1)
    for start in range(0, len(test), step):
        block = test[start : start + step]
        for query, likeness in zip(block, sketches[block] @ known.T, strict=True):
            nearest, peers = likeness.argmax(), members[labels[query]]
            if len(peers):
                same = known_labels[nearest] == labels[query]
                near = np.abs(known_ranks[peers] - ranks[query]) <= REACH
                # For unit vectors, 1 - likeness is half the squared distance.
                typical = 1 - np.median(likeness[peers])
                totals += (
                    same and abs(known_ranks[nearest] - ranks[query]) <= REACH,
                    same * near.mean(),
                    1 - likeness[nearest] + 1e-6 < TWIN_RATIO**2 * typical,
                    same,
                )
    return Neighbours(len(test), *map(float, totals / len(test)))
