"""Samples of one dataset as examples: from a pack, or straight from the dataset."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from evbench.contracts.dataset import Dataset, Example, Sample
from evbench.data.cache import build_pack, find_pack
from evbench.data.identity import contents_of, samples_digest
from evbench.data.pack import DamagedPackError, Pack
from evbench.errors import DataError
from evbench.events import Events
from evbench.files import digest

Summary = tuple[int, int, Mapping[str, int]]

log = logging.getLogger(__name__)


def load(dataset: Dataset, sample: Sample) -> Example:
    """Decode one sample, and hold the plugin to the contract."""
    example = dataset.load(sample)
    if not (isinstance(example, Example) and isinstance(example.events, Events)):
        raise DataError(f"{type(dataset).__name__}.load must return an Example that holds Events")
    for name, target in example.targets.items():
        if not isinstance(target, np.ndarray) or target.dtype.kind not in "biuf":
            raise DataError(f"{sample.id}: the target {name!r} must be a NumPy array of numbers")
    return example


class Packed:
    """Decoded once, and again only if the pack proves damaged."""

    def __init__(
        self, dataset: Dataset, samples: Sequence[Sample], content: str, decoder: Any, origin: str
    ) -> None:
        self._dataset, self._samples, self._content = dataset, samples, content
        self._key, self._origin = digest(content, decoder), origin
        self._pack = find_pack(self._key, len(samples))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_pack": None}

    @property
    def pending(self) -> int:
        """How many samples `prepare` has to decode."""
        return 0 if self._pack else len(self._samples)

    def prepare(self, tick: Callable[[], None] = lambda: None) -> Pack:
        self._pack = self._pack or self._build(tick)
        return self._pack

    def __getitem__(self, row: int) -> Example:
        pack = self._pack or self.prepare()
        try:
            return pack[row]
        except DamagedPackError as error:
            log.warning("%s; decoding the dataset again", error)
            self._pack = self._build(lambda: None, damaged=pack)
            return self._pack[row]

    def summary(self, row: int) -> Summary:
        return self.prepare().summary(row)

    def left_out(self, row: int) -> Mapping[str, int]:
        return self.summary(row)[2]

    def _build(self, tick: Callable[[], None], damaged: Pack | None = None) -> Pack:
        return build_pack(self._key, self._origin, len(self._samples), self._decode(tick), damaged)

    def _decode(self, tick: Callable[[], None]) -> Iterator[Example]:
        for sample in self._samples:
            yield load(self._dataset, sample)
            tick()
        # Otherwise new content would be stored under the old content's key.
        if samples_digest(self._samples, contents_of(self._samples)) != self._content:
            raise DataError("the dataset's files changed during the run; run the command again")


class Direct:
    """Decoded at each use. What decoding leaves out is known once a sample has been read."""

    pending = 0

    def __init__(self, dataset: Dataset, samples: Sequence[Sample]) -> None:
        self._dataset, self._samples = dataset, samples
        self._left_out: dict[int, Mapping[str, int]] = {}

    def prepare(self, tick: Callable[[], None]) -> None:
        """There is nothing to decode ahead."""

    def __getitem__(self, row: int) -> Example:
        example = load(self._dataset, self._samples[row])
        if example.left_out:
            self._left_out[row] = example.left_out
        return example

    def summary(self, row: int) -> Summary:
        example = self[row]
        return example.events.width, example.events.height, example.left_out

    def left_out(self, row: int) -> Mapping[str, int]:
        return self._left_out.get(row, {})
