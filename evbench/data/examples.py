"""One side of a split, with every example on the same sensor."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from evbench.contracts.dataset import Example, Sample
from evbench.contracts.task import Examples
from evbench.data.decoded import Direct, Packed
from evbench.errors import DataError
from evbench.events import Events

Size = tuple[int, int]
# What stands in a per-pixel target where the sample's own sensor has no pixel.
_PADDING = {"flow": np.nan, "frames": 0}


class Side:
    """Examples by position. Sample `i` is row `rows[i]` of the store for its official part."""

    def __init__(
        self,
        samples: Sequence[Sample],
        stores: Mapping[str, Packed | Direct],
        rows: Sequence[int],
        size: Size,
    ) -> None:
        self.samples, self._stores, self._rows, self._size = samples, stores, rows, size

    def __len__(self) -> int:
        return len(self.samples)

    def __iter__(self) -> Iterator[Example]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, index: int) -> Example:
        sample = self.samples[index]
        example = self._stores[sample.part][self._rows[index]]
        if (example.events.width, example.events.height) == self._size:
            return example
        return _enlarged(example, sample, *self._size)

    @property
    def left_out(self) -> Mapping[str, int]:
        total: Counter[str] = Counter()
        for sample, row in zip(self.samples, self._rows, strict=True):
            if counts := self._stores[sample.part].left_out(row):
                total.update(counts)
        return dict(+total)


def check_fit(sample: Sample, found: Size, size: Size) -> None:
    if found[0] > size[0] or found[1] > size[1]:
        raise DataError(
            f"{sample.files[0] if sample.files else sample.id}: its sensor is "
            f"{found[0]}×{found[1]}, but the dataset's is {size[0]}×{size[1]}"
        )


def _enlarged(example: Example, sample: Sample, width: int, height: int) -> Example:
    old = example.events
    check_fit(sample, (old.width, old.height), (width, height))
    events = Events.trusted(old.x, old.y, old.t, old.p, width, height, old.start, old.end)
    targets = dict(example.targets)
    for name in targets.keys() & _PADDING:
        margins = (0, 0), (0, height - old.height), (0, width - old.width)
        targets[name] = np.pad(targets[name], margins, constant_values=_PADDING[name])
    return Example(events, targets, example.left_out)


class ChangedExamples:
    """The same samples as `original`. A subclass says how each example differs."""

    def __init__(self, original: Examples) -> None:
        self.original, self.samples = original, original.samples

    @property
    def left_out(self) -> Mapping[str, int]:
        return self.original.left_out

    def __len__(self) -> int:
        return len(self.original)
