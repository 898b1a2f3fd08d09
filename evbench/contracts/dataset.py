"""The Dataset contract: list samples without decoding them, then load one at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from numpy.typing import NDArray

from evbench.contracts.parameters import Range
from evbench.contracts.plugin import Plugin
from evbench.errors import UsageError
from evbench.events import Events

Part = Literal["train", "validation", "test", "unsplit"]
Count = Annotated[int, Range(1)]


@dataclass(frozen=True, slots=True)
class Sample:
    """One entry of a dataset's listing."""

    id: str
    """Unique and the same on every machine, such as the path below the dataset's root."""
    part: Part = "unsplit"
    """Its place in the official split."""
    label: int | None = None
    sequence: str = ""
    """Flow is scored per sequence, and a frame pair continues the one before it in its sequence."""
    group: str = ""
    """Samples that name the same group stay on one side of a split."""
    files: tuple[str, ...] = ()
    """Every file that `load` reads for it. Their content is the dataset's fingerprint."""
    source: Any = None
    """Whatever else `load` needs to find it."""


@dataclass(frozen=True)
class Listing:
    """A dataset's samples, in an order that keeps similar neighbours together."""

    samples: Sequence[Sample]
    classes: Sequence[str] = ()
    size: tuple[int, int] | None = None
    """(width, height); None takes the largest among the samples."""
    protocol: str = "official"
    """The name of the split in `Sample.part`, as tables show it."""
    subset: bool = False
    """Whether these are fewer samples than the published dataset has."""
    left_out: Mapping[str, int] = field(default_factory=dict)
    """Counts of what is not listed, by reason."""


@dataclass(frozen=True, slots=True)
class Example:
    """A decoded sample. `targets` may hold:

    - `flow`: float32 (2, H, W), x then y displacement in pixels over the window; NaN where unknown
    - `box`: float32 (left, top, right, bottom) in pixel edges; NaN where there is none
    - `frames`: uint8 (2, H, W), the intensity at the window's start and at its end
    """

    events: Events
    targets: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    left_out: Mapping[str, int] = field(default_factory=dict)
    """Counts of what decoding dropped, by reason."""


@dataclass(frozen=True, kw_only=True)
class Dataset(Plugin):
    """Implement `listing` and `load`. The harness splits, fingerprints and caches the result."""

    kind: ClassVar[str] = "dataset"
    task: ClassVar[str]
    """The task that runs when none is named."""
    provides: ClassVar[frozenset[str]] = frozenset()
    """Its targets: any of label, flow, box and frames."""
    augmentations: ClassVar[frozenset[str]] = frozenset()
    """Those that keep its targets true: any of hflip, vflip and shift."""
    simulated: ClassVar[bool] = False
    cached: ClassVar[bool] = True
    """False reads each sample when it is needed, for huge files that already allow that."""
    recording_files: ClassVar[int | None] = None
    """How many of a sample's `files`, from the first, hold its events, which tell copies."""
    named_by_root: ClassVar[bool] = False
    """Whether tables name the folder, because the dataset's name does not say what it holds."""

    def listing(self) -> Listing:
        raise NotImplementedError

    def load(self, sample: Sample) -> Example:
        raise NotImplementedError

    def at_hand(self) -> bool:
        """Whether `listing` works without a download. Suites skip a dataset that is not."""
        return True

    def decoding_parameters(self) -> dict[str, Any]:
        """The parameters on which `load` depends, its files apart."""
        return {name: value for name, value in self.parameters().items() if name != "root"}


@dataclass(frozen=True, kw_only=True)
class ClassificationDataset(Dataset):
    """A dataset of labelled recordings, which can be split anew and cut shorter.

    `split` is official, random, or a folder with train.txt and test.txt. A random split, which is
    also what a dataset without an official one gets, has `shares` and a `split_seed`; `trial` draws
    it anew for each seed. `first_us` and `first_events` keep the start of each recording, and
    `window_us` or `window_events` then cuts it into samples.
    """

    task: ClassVar[str] = "classification"
    provides: ClassVar[frozenset[str]] = frozenset({"label"})

    split: Literal["official", "random"] | Path = "official"
    shares: tuple[Count, ...] = (4, 1)
    split_seed: Literal["trial"] | Annotated[int, Range(0)] = 0
    first_us: Count | None = None
    first_events: Count | None = None
    window_us: Count | None = None
    window_events: Count | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.shares) not in (2, 3):
            raise UsageError("shares is train+test, such as 4+1, or train+validation+test")
        if self.window_us and self.window_events:
            raise UsageError("give window_us or window_events, not both")

    def decoding_parameters(self) -> dict[str, Any]:
        # Splitting and cutting happen after the cache, so that one decoding serves them all.
        later = {field.name for field in fields(ClassificationDataset)}
        return {k: v for k, v in super().decoding_parameters().items() if k not in later}
