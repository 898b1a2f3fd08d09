"""Shortening recordings and cutting them into windows, after they have been split."""

from array import array
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

from evbench.contracts.dataset import ClassificationDataset, Dataset, Example, Sample
from evbench.contracts.task import Examples
from evbench.errors import LimitError
from evbench.events import Events
from evbench.limits import MAX_WINDOWS


@dataclass(frozen=True)
class Cut:
    first_us: int | None = None
    first_events: int | None = None
    window_us: int | None = None
    window_events: int | None = None

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        if not isinstance(dataset, ClassificationDataset):
            return cls()
        return cls(**{field.name: getattr(dataset, field.name) for field in fields(cls)})

    def apply(self, recordings: Examples) -> Examples:
        return recordings if self == Cut() else Pieces(recordings, self)

    def shorten(self, events: Events) -> Events:
        if self.first_us and self.first_us <= events.duration:
            events = events.between(events.start, events.start + self.first_us)
        if self.first_events and self.first_events < len(events):
            events = events[: self.first_events]
        return events

    def most_windows(self, events: Events) -> int:
        if self.window_us:
            return min(len(events), events.duration // self.window_us + 1)
        return -(-len(events) // self.window_events) if self.window_events else 1


class Pieces:
    """The windows of some recordings. Each keeps its recording's label."""

    def __init__(self, recordings: Examples, cut: Cut) -> None:
        self._recordings = recordings
        self._owners, self._numbers = array("q"), array("q")
        # Four numbers a piece: its rows and its time bounds.
        self._spans = array("q")
        self._left_out: Counter[str] = Counter()
        windowed = bool(cut.window_us or cut.window_events)
        if windowed:
            self._check_count(cut)
        for owner in range(len(recordings)):
            whole = recordings[owner].events
            events = cut.shorten(whole)
            self._left_out["events after the cut"] += len(whole) - len(events)
            if windowed and len(events):
                self._add_windows(owner, events, cut)
            else:
                self._add(owner, 0, 0, events)
        self.samples = (
            _WindowSamples(recordings.samples, self._owners, self._numbers)
            if windowed
            else recordings.samples
        )

    def _check_count(self, cut: Cut) -> None:
        count = 0
        for owner in range(len(self._recordings)):
            count += cut.most_windows(cut.shorten(self._recordings[owner].events))
            if count > MAX_WINDOWS:
                raise LimitError(
                    f"windows this short are past the limit of {MAX_WINDOWS:,} on one side of a "
                    "split; raise window_us or window_events"
                )

    def _add_windows(self, owner: int, events: Events, cut: Cut) -> None:
        # A window longer than the recording is the recording, with its own bounds.
        if cut.window_us and cut.window_us > events.duration:
            return self._add(owner, 0, 0, events)
        low = number = 0
        for number, window in enumerate(events.windows(us=cut.window_us, count=cut.window_events)):
            self._add(owner, number, low, window)
            low += len(window)
        if cut.window_us:
            on_grid = (int(events.t[-1]) - events.start) // cut.window_us
            self._left_out["windows without events"] += on_grid - number
        return None

    def _add(self, owner: int, number: int, low: int, piece: Events) -> None:
        self._owners.append(owner)
        self._numbers.append(number)
        self._spans.extend((low, low + len(piece), piece.start, piece.end))

    def __len__(self) -> int:
        return len(self._owners)

    def __iter__(self) -> Iterator[Example]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, index: int) -> Example:
        index = range(len(self))[index]
        example = self._recordings[self._owners[index]]
        low, high, start, end = self._spans[4 * index : 4 * index + 4]
        whole = example.events
        x, y, t, p = (column[low:high] for column in whole.columns)
        events = Events.trusted(x, y, t, p, whole.width, whole.height, start, end)
        return Example(events, example.targets)

    @property
    def left_out(self) -> Mapping[str, int]:
        return dict(Counter(self._recordings.left_out) + self._left_out)


class _WindowSamples(Sequence[Sample]):
    """Made on demand, since there may be millions."""

    def __init__(
        self, recordings: Sequence[Sample], owners: Sequence[int], numbers: Sequence[int]
    ) -> None:
        self._recordings, self._owners, self._numbers = recordings, owners, numbers

    def __len__(self) -> int:
        return len(self._owners)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[position] for position in range(len(self))[index]]
        whole = self._recordings[self._owners[index]]
        return replace(
            whole, id=f"{whole.id}#{self._numbers[index]}", group=whole.group or whole.id
        )
