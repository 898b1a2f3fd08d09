"""One trial's data: which samples train, validate and test, and how to get at them."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import astuple, dataclass, field
from itertools import chain, count
from typing import TYPE_CHECKING

from evbench.contracts.task import Examples, Splits
from evbench.data.cutting import Cut
from evbench.data.decoded import Direct
from evbench.data.examples import Side, Size, check_fit
from evbench.data.splits import SIDES, Split, hold_out
from evbench.errors import DataError, UsageError
from evbench.files import digest

if TYPE_CHECKING:
    from evbench.data.source import DataSource

Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Request:
    source: "DataSource"
    seed: int
    validation_share: float
    validation_only: bool
    test_on: "DataSource | None"


@dataclass
class _Selection:
    """Positions in the listings. With `test_on`, those of `split.test` are in the other one."""

    split: Split
    fingerprint: str
    training_fingerprint: str
    """Covers the training and validation samples alone, whatever is tested on."""
    decoded: Sequence[int]
    """What to decode of the trial's own dataset. It is the same whatever validation takes."""
    left_out: Counter[str] = field(default_factory=Counter)


class Division:
    """Describes the data without decoding it. It pickles to a few hundred bytes."""

    def __init__(self, request: Request) -> None:
        self._request = request
        selection = _select(request)
        sources = [request.source, *filter(None, [request.test_on])]
        self.name = selection.split.name
        self.fingerprint = selection.fingerprint
        self.training_fingerprint = selection.training_fingerprint
        self.sizes = dict(zip(SIDES, map(len, selection.split.sides), strict=True))
        self.subset = any(source.listing.subset for source in sources)
        self.simulated = any(source.dataset.simulated for source in sources)
        self.left_out = dict(+selection.left_out)

    def open(self, progress: Progress = lambda done, total: None) -> Splits:
        """Decode what is not cached yet, counting samples to `progress`."""
        source, other = self._request.source, self._request.test_on
        selection = _select(self._request)
        if selection.fingerprint != self.fingerprint:
            raise DataError(f"{source.name}: the files changed during the run; run it again")
        train, validation, test = selection.split.sides
        own = Opened(source, selection.decoded)
        tested = Opened(other, test) if other else own
        prepare({own, tested}, progress)
        classes = source.listing.classes
        return Splits(
            own.side(train), own.side(validation), tested.side(test), classes, bool(other)
        )


class Opened:
    """Some samples of one dataset, ready to be dealt into sides that share a sensor size."""

    def __init__(self, source: "DataSource", positions: Sequence[int]) -> None:
        self._source, self._positions = source, positions
        self.stores, self._rows = source.stores(positions)
        self._size: Size | None = None

    def side(self, positions: Sequence[int]) -> Examples:
        self._size = self._size or self._sensor()
        samples = [self._source.listing.samples[position] for position in positions]
        rows = [self._rows[position] for position in positions]
        return Cut.of(self._source.dataset).apply(Side(samples, self.stores, rows, self._size))

    def _sensor(self) -> Size:
        listing = self._source.listing
        if listing.size and any(isinstance(store, Direct) for store in self.stores.values()):
            return listing.size
        widest = highest = 1
        for position in self._positions:
            sample = listing.samples[position]
            width, height, _ = self.stores[sample.part].summary(self._rows[position])
            if listing.size:
                check_fit(sample, (width, height), listing.size)
            widest, highest = max(widest, width), max(highest, height)
        return listing.size or (widest, highest)


def prepare(datasets: Iterable[Opened], progress: Progress) -> None:
    stores = [store for dataset in datasets for store in dataset.stores.values()]
    total, done = sum(store.pending for store in stores), count(1)
    for store in stores:
        store.prepare(lambda: progress(next(done), total))


def _select(request: Request) -> _Selection:
    source, other = request.source, request.test_on
    if not 0 <= request.validation_share < 1:
        raise UsageError(f"the validation share must be below 1, not {request.validation_share}")
    split, everything = source.split(request.seed), range(len(source.listing.samples))
    left_out = Counter(source.listing.left_out)
    left_out["samples outside the split"] = len(everything) - sum(map(len, split.sides))

    name, (train, validation, test) = split.name, split.sides
    if other or request.validation_only:
        test = []
    elif not test:
        raise DataError(_no_test_data(source))
    # Where each seed splits anew, every file is training data for some seed.
    sides = [everything] if source.follows_seed else [train, validation, test]
    rule = split.name if source.follows_seed else None
    identity = [source.fingerprint(sides), rule, astuple(Cut.of(source.dataset))]
    decoded = list(chain(*sides))

    # A copy of a held-out recording must not be trained on, or chosen by.
    copies = "copies of held-out samples"
    had_training_data = bool(train)
    train = _without(source, train, source.marks(test), left_out, copies)
    validation = _without(source, validation, source.marks(test), left_out, copies)
    if not split.validation:
        train, validation = hold_out(source.listing.samples, train, request.validation_share)
    train = _without(source, train, source.marks(validation), left_out, copies)
    if had_training_data and not train:
        raise DataError(f"{source.name}: every training file is a copy of a held-out file")

    if other:
        _check_classes(source, other)
    if other and not request.validation_only:
        test, fingerprint = _test_side(other, request.seed)
        identity += [fingerprint, astuple(Cut.of(other.dataset))]
        left_out.update(other.listing.left_out)
        if not other.is_unsplit and other.listing.protocol != "official":
            name += f" → {other.listing.protocol}"
        seen = source.marks([*split.train, *split.validation])
        test = _without(other, test, seen, left_out, "test samples seen in training")
        if not test:
            raise DataError(f"{other.name}: every test file is among the training files")
    training = source.fingerprint([train, validation])
    split = Split(name, train, validation, test)
    return _Selection(split, digest(identity), training, decoded, left_out)


def _test_side(source: "DataSource", seed: int) -> tuple[Sequence[int], str]:
    """What to test on in a dataset that was not trained on, and its fingerprint."""
    everything = range(len(source.listing.samples))
    if source.is_unsplit:
        return everything, source.fingerprint([everything])
    split = source.split(seed)
    if not (test := split.test):
        raise DataError(f"{source.name}: it holds no test samples, so it cannot be tested on")
    if source.follows_seed:
        return test, digest(source.fingerprint([everything]), split.name)
    return test, source.fingerprint([test])


def _without(
    source: "DataSource",
    positions: Sequence[int],
    marks: Iterable[str],
    left_out: Counter[str],
    reason: str,
) -> Sequence[int]:
    if not (barred := set(marks)):
        return positions
    pairs = zip(positions, source.marks(positions), strict=True)
    kept = [position for position, mark in pairs if mark not in barred]
    left_out[reason] += len(positions) - len(kept)
    return kept


def _check_classes(source: "DataSource", other: "DataSource") -> None:
    ours, theirs = list(source.listing.classes), list(other.listing.classes)
    if ours and theirs and ours != theirs:
        odd = sorted(set(ours) ^ set(theirs))
        cause = f"only one has {', '.join(odd[:5])}" if odd else "they number them differently"
        raise UsageError(f"{source.name} and {other.name} must have the same classes, but {cause}")


def _no_test_data(source: "DataSource") -> str:
    if all(sample.part == "unsplit" for sample in source.listing.samples):
        return (
            f"{source.name}: too few recordings to set some aside for testing. A recording stays "
            "on one side of a split, so a class needs at least two"
        )
    return f"{source.name}: it holds no test samples. Add them, or use --validation-only"
