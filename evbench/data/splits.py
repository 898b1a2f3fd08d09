"""The rules that put samples on the sides of a split. They work on positions in a listing."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

from evbench.contracts.dataset import Sample

SIDES = ("train", "validation", "test")
_MIXED = -1
# Several runs see more scenes than one, but each has two ends that touch training data.
_MOST_RUNS, _SHORTEST_RUN = 5, 100

# Samples that must stay together.
Unit = list[int]


@dataclass(frozen=True)
class Split:
    name: str
    train: Sequence[int]
    validation: Sequence[int]
    test: Sequence[int]

    @property
    def sides(self) -> tuple[Sequence[int], Sequence[int], Sequence[int]]:
        return self.train, self.validation, self.test


def official_split(samples: Sequence[Sample], name: str) -> Split:
    return Split(name, *([i for i, s in enumerate(samples) if s.part == side] for side in SIDES))


def random_split(samples: Sequence[Sample], shares: Sequence[int], seed: int, name: str) -> Split:
    """Share out each class by group. The order of `samples` has no effect."""
    train_share, *middle, test_share = shares
    total = train_share + sum(middle) + test_share
    train: list[int] = []
    validation: list[int] = []
    test: list[int] = []

    def lot(unit: Unit) -> bytes:
        # A hash, unlike a random generator, is the same in every version of every library.
        sample = samples[unit[0]]
        text = f"{seed}\0{sample.group or sample.id}"
        return hashlib.sha256(text.encode(errors="surrogatepass")).digest()

    for units in _strata(samples, range(len(samples))):
        units.sort(key=lot)
        tested = _portion(len(units), test_share / total)
        held = tested + min(_portion(len(units), sum(middle) / total), len(units) - tested - 1)
        test += chain.from_iterable(units[:tested])
        validation += chain.from_iterable(units[tested:held])
        train += chain.from_iterable(units[held:])
    return Split(name, sorted(train), sorted(validation), sorted(test))


def hold_out(
    samples: Sequence[Sample], positions: Sequence[int], share: float
) -> tuple[list[int], list[int]]:
    """Part `positions` into the rest and a share of each class, in runs of whole groups."""
    held: set[int] = set()
    for units in _strata(samples, positions):
        if len(units) > 1:
            held.update(chain.from_iterable(_runs(units, _portion(len(units), share))))
            continue
        by_label = defaultdict(list)
        for position in units[0]:
            by_label[samples[position].label].append(position)
        for members in by_label.values():
            held.update(members[len(members) - _portion(len(members), share) :])
    return [position for position in positions if position not in held], sorted(held)


def _strata(samples: Sequence[Sample], positions: Iterable[int]) -> list[list[Unit]]:
    """The units of each class in order; groups that mix classes count as one more class."""
    units: dict[str | int, Unit] = defaultdict(list)
    for position in positions:
        units[samples[position].group or position].append(position)
    strata = defaultdict(list)
    for unit in units.values():
        labels = {samples[position].label for position in unit}
        strata[labels.pop() if len(labels) == 1 else _MIXED].append(unit)
    return list(strata.values())


def _portion(count: int, share: float) -> int:
    """A share of `count`: at least one, if that leaves one."""
    return min(max(round(count * share), 1), count - 1) if share else 0


def _runs(units: list[Unit], count: int) -> Iterable[Unit]:
    """`count` units, from the ends of a few equal stretches."""
    runs = min(max(count // _SHORTEST_RUN, 1), _MOST_RUNS)
    for run in range(runs):
        end = len(units) * (run + 1) // runs
        length = count * (run + 1) // runs - count * run // runs
        yield from units[end - length : end]
